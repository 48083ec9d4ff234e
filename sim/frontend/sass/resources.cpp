#include "sim/frontend/sass/resources.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "sim/base/numbers.hpp"
#include "sim/isa/targets.hpp"

namespace hgemmsim::sass {
namespace {

/// The numbers of the attributes that nvdisasm calls EIATTR_*.
enum Attribute : std::uint8_t {
  kMaxThreads = 0x05,
  kParameterBank = 0x0a,
  kRequiredThreads = 0x10,
  kFrameSize = 0x11,
  kMinStackSize = 0x12,
  kParameter = 0x17,
  kRegisterCount = 0x2f,
  kBlocksPerCluster = 0x3d,
  kExplicitCluster = 0x3e,
  kMaxClusterRank = 0x3f,
  kLargeParameter = 0x45,
  kBlocksAreClusters = 0x5b,
};

constexpr std::uint32_t kDefaultStackBytes = 1024;
constexpr std::uint32_t kUnknownStackBytes = 0xffff'ffff;
constexpr std::uint32_t kMaxLocalBytes = 512 * 1024;
constexpr std::uint32_t kConstantBankBytes = 64 * 1024;
constexpr int kConstantBanks = 18;

/// Calls `visit(attribute, offset of its value)` for each record of an .nv.info section.
template <class Visit>
void for_each_attribute(const SectionData& info, Visit visit) {
  constexpr int kSizedFormat = 4;
  for (std::size_t at = 0; at < info.bytes.size();) {
    visit(info.read(at + 1, 1), at + 4);
    at +=
        4 + (info.read(at, 1) == kSizedFormat ? round_up<std::size_t>(info.read(at + 2, 2), 4) : 0);
  }
}

void read_module_attributes(const Listing& listing, Program& program) {
  const SectionData info = listing.data(".nv.info");
  std::uint32_t frame_bytes = 0;
  for_each_attribute(info, [&](int attribute, std::size_t at) {
    const auto subject = info.references.find(at);
    if (subject == info.references.end() || subject->second.symbol != program.name) return;
    if (attribute == kRegisterCount) program.registers = info.read(at + 4, 4);
    if (attribute == kFrameSize) frame_bytes = info.read(at + 4, 4);
    if (attribute == kMinStackSize) program.local_bytes = info.read(at + 4, 4);
  });
  // For a recursive kernel, some releases of ptxas give kUnknownStackBytes, and others the size of
  // the kernel's own frame.
  const bool recurses = program.local_bytes == kUnknownStackBytes;
  if (recurses) program.local_bytes = std::max(frame_bytes, kDefaultStackBytes);
  if (program.registers == 0) {
    throw InputError(listing.at(0),
                     "its .nv.info section gives no register count for " + program.name);
  }
  if (program.local_bytes > kMaxLocalBytes) {
    throw InputError(listing.at(0), program.name + " needs a stack of over 512 KiB");
  }
  program.local_bytes = round_up(program.local_bytes, 16U);
  if (recurses) program.default_stack_bytes = program.local_bytes;
}

/// The compiler cannot bound the stack of recursive or indirect calls, so use the driver's default.
void allow_for_deep_calls(Program& program) {
  bool uses_stack = false;
  bool may_recurse = false;
  for (std::size_t pc = 0; pc < program.instructions.size(); ++pc) {
    const Instruction& instruction = program.instructions[pc];
    uses_stack |= instruction.address.space == Space::local;
    may_recurse |= instruction.opcode == Opcode::call && instruction.target <= pc;
  }
  if (!uses_stack || !may_recurse) return;
  program.local_bytes = std::max(program.local_bytes, kDefaultStackBytes);
  program.default_stack_bytes = program.local_bytes;
}

/// `word(i)` reads the attribute's value.
template <class ReadWord>
void read_launch_directive(int attribute, ReadWord word, Program& program) {
  LaunchDirectives& directives = program.directives;
  const auto extents = [&] { return Dim3{word(0), word(1), word(2)}; };
  if (attribute == kMaxThreads || attribute == kRequiredThreads)
    program.max_threads = word(0) * word(1) * word(2);
  if (attribute == kRequiredThreads) directives.block = extents();
  if (attribute == kBlocksPerCluster) program.cluster = extents();
  if (attribute == kMaxClusterRank) directives.max_cluster_blocks = word(0);
  directives.has_cluster_size |= attribute == kBlocksPerCluster;
  directives.needs_cluster |= attribute == kExplicitCluster;
  directives.grid_counts_clusters |= attribute == kBlocksAreClusters;
}

void read_kernel_attributes(const Listing& listing, Program& program) {
  const SectionData info = listing.data(".nv.info." + program.name);
  std::map<std::uint32_t, Parameter> by_ordinal;
  for_each_attribute(info, [&](int attribute, std::size_t at) {
    const auto word = [&](int i) -> std::uint32_t { return info.read(at + 4 * i, 4); };
    if (attribute == kParameterBank) {
      program.parameter_base = word(1) & 0xffff;
    } else if (attribute == kParameter || attribute == kLargeParameter) {
      by_ordinal[word(1) & 0xffff] = {word(1) >> 16,
                                      attribute == kParameter ? word(2) >> 18 : word(2) & 0xffff};
    } else {
      read_launch_directive(attribute, word, program);
    }
  });
  for (const auto& [ordinal, parameter] : by_ordinal) program.parameters.push_back(parameter);
}

using Addresses = std::map<std::string_view, std::uint64_t>;

/// Applies a data section's relocations. A symbol that is neither a device variable nor a
/// SystemRoutine keeps a null address.
void relocate(SectionData& data, const Addresses& addresses) {
  for (const auto& [offset, reference] : data.references) {
    const auto found = addresses.find(reference.symbol);
    if (found == addresses.end()) continue;
    data.write(offset, reference.bytes, data.read(offset, reference.bytes) + found->second);
  }
}

/// A variable extends to the next label.
std::size_t variable_end(const SectionData& data, std::size_t start) {
  std::size_t end = data.bytes.size();
  for (const auto& [label, offset] : data.labels) {
    if (offset > start) end = std::min(end, offset);
  }
  return end;
}

void add_variables(const SectionData& data, std::uint64_t base,
                   std::vector<DeviceVariable>& variables) {
  for (const auto& [label, offset] : data.labels) {
    if (label.starts_with('.')) continue;
    variables.push_back(
        {std::string(label),
         base + offset,
         {data.bytes.begin() + offset, data.bytes.begin() + variable_end(data, offset)}});
  }
}

Addresses read_device_variables(const Listing& listing, std::uint64_t first,
                                std::vector<DeviceVariable>& variables) {
  std::array sections = {listing.data(".nv.global.init"), listing.data(".nv.global")};
  Addresses addresses = {
      {"vprintf", static_cast<std::uint64_t>(SystemRoutine::print)},
      {"__assertfail", static_cast<std::uint64_t>(SystemRoutine::fail_assertion)}};
  const std::array bases = {first, first + round_up<std::uint64_t>(sections[0].bytes.size(), 256)};
  for (std::size_t i = 0; i < sections.size(); ++i) {
    for (const auto& [label, offset] : sections[i].labels) {
      if (!label.starts_with('.')) addresses[label] = bases[i] + offset;
    }
  }
  for (std::size_t i = 0; i < sections.size(); ++i) {
    relocate(sections[i], addresses);
    add_variables(sections[i], bases[i], variables);
  }
  return addresses;
}

void read_constant_banks(const Listing& listing, const Addresses& addresses, Program& program) {
  for (int bank = 1; bank < kConstantBanks; ++bank) {
    SectionData data = listing.data(fmt::format(".nv.constant{}.{}", bank, program.name));
    if (data.bytes.empty()) data = listing.data(fmt::format(".nv.constant{}", bank));
    if (data.bytes.size() > kConstantBankBytes) {
      throw InputError(listing.at(0), fmt::format("constant bank {} is larger than 64 KiB", bank));
    }
    relocate(data, addresses);
    if (!data.bytes.empty()) program.constant_banks[bank] = std::move(data.bytes);
  }
}

}  // namespace

std::vector<DeviceVariable> read_variables(const Listing& listing, std::uint64_t base) {
  std::vector<DeviceVariable> variables;
  SectionData constants = listing.data(fmt::format(".nv.constant{}", kConstantVariableBank));
  relocate(constants, read_device_variables(listing, base, variables));
  add_variables(constants, kConstantVariables, variables);
  return variables;
}

void read_resources(const Listing& listing, std::uint64_t variable_base, Program& program) {
  program.parameter_base = abi_of(program).parameter_base;
  read_module_attributes(listing, program);
  allow_for_deep_calls(program);
  read_kernel_attributes(listing, program);
  read_constant_banks(
      listing, read_device_variables(listing, variable_base, program.device_variables), program);

  // The section's size and the code's addresses include the system's shared memory, if any.
  program.shared_base = abi_of(program).shared_base;
  const std::uint32_t shared = listing.data(".nv.shared." + program.name).bytes.size();
  program.static_shared_bytes = shared - std::min(shared, program.shared_base);
}

}  // namespace hgemmsim::sass

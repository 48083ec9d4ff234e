#include "sim/cuda/capture.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cstring>

#include "sim/base/platform/files.hpp"
#include "sim/isa/launch_directives.hpp"
#include "sim/isa/types.hpp"
#include "sim/workload/npy.hpp"
#include "sim/workload/tensor_maps.hpp"

namespace hgemmsim::cuda {
namespace {

using Bytes = std::span<const std::byte>;

std::uint64_t number_in(Bytes bytes) {
  std::uint64_t value = 0;
  std::memcpy(&value, bytes.data(), std::min(bytes.size(), sizeof value));
  return value;
}

/// The allocation that an address points into. A pointer one past the end counts too.
Allocation* allocation_of(Address address, AddressSpace& memory) {
  Allocation* allocation = memory.find(address);
  if (allocation == nullptr) allocation = memory.find(address - 1);
  return allocation != nullptr && allocation->storage != nullptr ? allocation : nullptr;
}

template <class T>
std::string outermost_first(const TensorMap::Extents<T>& values, int rank) {
  return fmt::format("[{}]", fmt::join(values.rend() - rank, values.rend(), ", "));
}

class WorkloadWriter {
 public:
  WorkloadWriter(std::filesystem::path folder, AddressSpace& memory)
      : folder_(std::move(folder)), memory_(memory) {}

  void write(Function& function, const Launch& launch) {
    Module& module = *function.module;
    for (const DeviceVariable& variable : module.variables()) {
      // Skip variables that still hold their initial values: compilers and libraries define many.
      Allocation& allocation = module.memory_of(variable);
      variables_[&allocation] = &variable;
      const bool is_users = is_identifier(variable.name) && !variable.name.starts_with('_');
      if (is_users || !std::ranges::equal(allocation.data(), variable.initial)) name_of(allocation);
    }
    std::string arguments;
    for (const Parameter& parameter : function.program().parameters)
      arguments +=
          "\n  - " + argument(Bytes(launch.arguments).subspan(parameter.offset, parameter.bytes),
                              parameter.offset);
    std::string buffers;
    // Saving a buffer may add further buffers, through the pointers that it holds.
    for (std::size_t saved = 0; saved < reached_.size();) buffers += save(*reached_[saved++]);

    const CodeImage& code = module.image_of(function.program());
    const std::string source = relative(code.isa == Isa::sass ? "module.cubin" : "module.ptx");
    write_file(folder_.parent_path() / source, code.bytes);
    const auto extents = [](const Dim3& size) {
      return fmt::format("[{}, {}, {}]", size.x, size.y, size.z);
    };
    const Program& program = function.program();
    std::string text =
        fmt::format("version: 1\nsource: {}\nkernel: {}\ngrid: {}\nblock: {}\nshared_bytes: {}\n",
                    source, function.name, extents(grid_in_call(program, launch)),
                    extents(launch.block), launch.dynamic_shared_bytes);
    if (launch.has_cluster_size && !program.directives.grid_counts_clusters)
      text += fmt::format("cluster: {}\n", extents(launch.cluster));
    if (!buffers.empty()) text += "buffers:\n" + buffers;
    if (!maps_.empty()) text += fmt::format("tensor_maps:\n{}", fmt::join(maps_, ""));
    if (!arguments.empty()) text += "args:" + arguments + "\n";
    write_file(folder_.string() + ".yaml", text);
  }

 private:
  /// The path of a file in the capture folder, relative to the workload file.
  std::string relative(const std::string& file) const { return folder_.filename() / file; }

  std::string name_of(Allocation& allocation) {
    const std::size_t index = std::ranges::find(reached_, &allocation) - reached_.begin();
    if (index == reached_.size()) reached_.push_back(&allocation);
    return allocation.is_variable ? fmt::format("variable_{}", index + 1) : allocation.name;
  }

  std::string save(Allocation& allocation) {
    const std::string name = name_of(allocation);
    const Bytes data = allocation.data();
    const bool is_zero =
        std::ranges::all_of(data, [](std::byte one) { return one == std::byte{0}; });
    if (!is_zero)
      write_npy(folder_ / (name + ".npy"), {.type = ElementType::u8, .shape = {data.size()}}, data);
    const auto variable = variables_.find(&allocation);
    std::string keys = variable == variables_.end()
                           ? fmt::format("address: {:#x}", allocation.address)
                           : fmt::format("address: {:#x}, variable: {}", variable->second->address,
                                         variable->second->name);
    const std::vector<Allocation*> targets = pointed_to(data, memory_);
    for (Allocation* target : targets) name_of(*target);
    if (!targets.empty()) keys += ", holds_addresses: true";
    return fmt::format("  {}: {{type: u8, shape: [{}], init: {}, {}}}\n", name, data.size(),
                       is_zero ? "zero" : relative(name + ".npy"), keys);
  }

  /// A parameter's type is unknown, so it is written as the pointers, maps and words that it holds.
  std::string argument(Bytes bytes, std::size_t offset) {
    const std::size_t word = bytes.size() % 4 == 0 ? 4 : 1;
    const bool holds_pointers =
        bytes.size() % sizeof(Address) == 0 && offset % sizeof(Address) == 0;
    std::vector<std::string> fields;
    for (std::size_t at = 0; at < bytes.size();) {
      const Bytes rest = bytes.subspan(at);
      Allocation* allocation = holds_pointers && at % sizeof(Address) == 0
                                   ? allocation_of(number_in(rest), memory_)
                                   : nullptr;
      const bool may_be_map =
          allocation != nullptr && (at | bytes.size()) % kTensorMapAlignment == 0;
      if (const auto map = may_be_map ? tensor_map(rest, *allocation) : std::nullopt) {
        fields.push_back(*map);
        at += kTensorMapBytes;
      } else if (allocation != nullptr) {
        const std::uint64_t inside = number_in(rest) - allocation->address;
        fields.push_back(
            inside == 0 ? name_of(*allocation)
                        : fmt::format("{{address: {}, offset: {}}}", name_of(*allocation), inside));
        at += sizeof(Address);
      } else {
        const std::uint64_t value = number_in(rest.first(word));
        fields.push_back(word == 1 ? fmt::format("{{u8: {}}}", value) : std::to_string(value));
        at += word;
      }
    }
    // A bare integer could not stand for the bits of a float.
    if (bytes.size() == 4) return fmt::format("{{u32: {}}}", fields[0]);
    return fields.size() == 1 ? fields[0] : fmt::format("[{}]", fmt::join(fields, ", "));
  }

  /// If `bytes` begin with a tensor map, declares it in the workload and returns its name.
  std::optional<std::string> tensor_map(Bytes bytes, Allocation& allocation) {
    TensorMapBytes encoded{};
    if (bytes.size() < encoded.size()) return std::nullopt;
    std::ranges::copy(bytes.first(encoded.size()), encoded.begin());
    std::optional<TensorMap> map = decode_tensor_map(encoded);
    if (!map || map->interleave != 0 || encode_tensor_map(*map) != encoded) return std::nullopt;
    const int element = type_bytes(map->type);
    for (std::uint64_t& stride : map->strides) stride /= element;
    map->strides[0] = 1;
    std::string name = fmt::format("map_{}", maps_.size() + 1);
    maps_.push_back(fmt::format(
        "  {}: {{buffer: {}, type: {}, offset: {}, shape: {}, strides: {}, box: {}, "
        "element_strides: {}, swizzle: {}, fill: {}}}\n",
        name, name_of(allocation), kTensorElements[element_index(*map)].name,
        (map->address - allocation.address) / element, outermost_first(map->dims, map->rank),
        outermost_first(map->strides, map->rank), outermost_first(map->box, map->rank),
        outermost_first(map->element_strides, map->rank), map->swizzle,
        map->fill_nan ? "nan" : "zero"));
    return name;
  }

  std::filesystem::path folder_;
  AddressSpace& memory_;
  std::vector<Allocation*> reached_;
  std::map<const Allocation*, const DeviceVariable*> variables_;
  std::vector<std::string> maps_;
};

}  // namespace

std::vector<Allocation*> pointed_to(Bytes bytes, AddressSpace& memory) {
  std::vector<Allocation*> found;
  if (memory.allocations().empty()) return found;
  const Address lowest = memory.allocations().begin()->first;
  for (; bytes.size() >= sizeof(Address); bytes = bytes.subspan(sizeof(Address))) {
    const Address word = number_in(bytes);
    if (word < lowest || word >= kSharedWindow) continue;
    Allocation* allocation = allocation_of(word, memory);
    if (allocation != nullptr && std::ranges::count(found, allocation) == 0)
      found.push_back(allocation);
  }
  return found;
}

void capture_launch(const std::filesystem::path& folder, Function& function, const Launch& launch,
                    AddressSpace& memory) {
  std::error_code ignored;
  std::filesystem::create_directories(folder, ignored);
  // The workload file is written last, so its presence means that the capture is complete.
  std::filesystem::remove(folder.string() + ".yaml", ignored);
  WorkloadWriter(folder, memory).write(function, launch);
}

}  // namespace hgemmsim::cuda

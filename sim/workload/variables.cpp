#include "sim/workload/variables.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

namespace hgemmsim {

std::optional<std::uint64_t> module_base(const Workload& workload) {
  std::optional<std::uint64_t> base;
  for (const BufferSpec& buffer : workload.buffers) {
    if (buffer.variable.empty()) continue;
    if (!is_constant_variable(buffer.address))
      return buffer.address / kModuleSpacing * kModuleSpacing;
    base = kDeviceVariableBase;
  }
  return base;
}

void bind_variables(const Workload& workload, const std::vector<DeviceVariable>& variables,
                    Program& program) {
  for (const BufferSpec& spec : workload.buffers) {
    if (spec.variable.empty()) continue;
    const auto found = std::ranges::find(variables, spec.variable, &DeviceVariable::name);
    if (found == variables.end())
      throw InputError(spec.where, fmt::format("the source has no variable '{}'", spec.variable));
    if (found->address != spec.address || found->initial.size() != spec.bytes()) {
      throw InputError(spec.where,
                       fmt::format("the variable '{}' has {} bytes at {:#x}", spec.variable,
                                   found->initial.size(), found->address));
    }
    if (!is_constant_variable(spec.address)) continue;
    std::ranges::copy(Buffer(spec).bytes(), program.constant_banks[kConstantVariableBank].begin() +
                                                (spec.address - kConstantVariables));
  }
}

void move_addresses(std::span<std::byte> data, const std::vector<BufferSpec>& from,
                    const std::vector<BufferSpec>& to) {
  std::uint64_t word = 0;
  for (std::size_t at = 0; at + sizeof word <= data.size(); at += sizeof word) {
    std::memcpy(&word, &data[at], sizeof word);
    const auto home = std::ranges::find_if(
        from, [&](const BufferSpec& buffer) { return word - buffer.address < buffer.bytes(); });
    if (home == from.end()) continue;
    word += to[home - from.begin()].address - home->address;
    std::memcpy(&data[at], &word, sizeof word);
  }
}

}  // namespace hgemmsim

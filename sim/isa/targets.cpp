#include "sim/isa/targets.hpp"

#include <algorithm>
#include <charconv>

#include "sim/isa/program.hpp"

namespace hgemmsim {

int compute_capability_of(std::string_view target_name) {
  const std::string_view digits = target_name.substr(target_name.find('_') + 1);
  int capability = 0;
  std::from_chars(digits.data(), digits.data() + digits.size(), capability);
  return capability;
}

const Target* find_target(int compute_capability) {
  const auto found = std::ranges::find(kTargets, compute_capability, &Target::compute_capability);
  return found == kTargets.end() ? nullptr : &*found;
}

std::vector<std::string> described_target_names() {
  std::vector<std::string> names;
  for (const char* prefix : {"sm", "compute"}) {
    for (const Target& target : kTargets) {
      if (target.described)
        names.push_back(std::string(prefix).append(target.name.substr(target.name.find('_'))));
    }
  }
  return names;
}

const Abi& abi_of(const Program& program) {
  if (program.isa == Isa::ptx) return kPtxAbi;
  if (const Target* named = find_target(compute_capability_of(program.target))) return named->abi;
  const auto alike = std::ranges::find_if(kTargets, [&](const Target& target) {
    return target.abi.parameter_base == program.parameter_base;
  });
  return (alike == kTargets.end() ? kTargets.front() : *alike).abi;
}

}  // namespace hgemmsim

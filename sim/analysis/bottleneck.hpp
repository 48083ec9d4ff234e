#pragma once

#include <string>

#include "sim/config/keys.hpp"
#include "sim/report/report.hpp"

namespace hgemmsim::analysis {

/// The resource whose doubling should shorten a launch most.
struct Bottleneck {
  ResourceGroup resource = ResourceGroup::fixed;
  std::string reason;
  double gain = 0;  ///< The share of the time that doubling it is estimated to save.

  /// As `hgemmsim bottleneck` has it. The link to other memory is in no group, since only `exec`
  /// has one.
  std::string_view name() const {
    return resource == ResourceGroup::fixed ? "remote_link" : resource_name(resource);
  }
};

/// The latest instruction before `pc` that sets a scoreboard for which `pc` waits; null if none
/// does.
const Instruction* awaited_instruction(const Program& program, std::uint32_t pc);

/// Estimates the bottleneck from one run. More SMs or sub-cores are no candidates, since they
/// multiply every unit in them.
Bottleneck find_bottleneck(const Report& report);

}  // namespace hgemmsim::analysis

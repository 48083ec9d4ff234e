#pragma once

#include <string_view>
#include <vector>

#include "sim/config/keys.hpp"
#include "sim/report/report.hpp"

// The shared resources of a GPU, and how busy a launch kept each.
namespace hgemmsim {

struct UnitLoad {
  enum class Kind : std::uint8_t {
    instructions,   ///< It fetches, issues or executes ordinary instructions.
    tensor,         ///< It computes matrix products, or feeds them from registers.
    sm_accesses,    ///< It serves loads and stores within the SM.
    sm_transfers,   ///< It moves data into or out of one SM.
    memory_system,  ///< All SMs share it.
    dispatch,
  };

  std::string_view name;   ///< Its key in the report's `utilisation`.
  std::string title;       ///< "the tensor cores".
  std::string key;         ///< The key of a GPU description that sets its rate.
  ResourceGroup resource;  ///< The group that `hgemmsim bottleneck` scales to relieve it.
  Kind kind;
  double busy = 0;  ///< The share of the active cycles, over the whole GPU.

  bool is_in_sm() const { return kind != Kind::memory_system && kind != Kind::dispatch; }
};

std::vector<UnitLoad> unit_loads(const Statistics& statistics);

/// Converts a share of all SMs' time to a share of the time of the SMs that ran a block.
double on_used_sms(const Report& report, double share_of_all);

/// The same units, the busiest first. Sub-cores without a warp do not count for an ordinary pipe.
/// The load of a unit in an SM is that of the SMs that ran a block.
std::vector<UnitLoad> busiest_units(const Report& report);

/// A unit that is busy for this share of the time is taken to bound its launch.
constexpr double kBoundingLoad = 0.6;

}  // namespace hgemmsim

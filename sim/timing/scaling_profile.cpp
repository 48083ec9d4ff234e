#include "sim/timing/scaling_profile.hpp"

#include <algorithm>
#include <array>

namespace hgemmsim {

void ScalingProfile::add_window(double seconds, std::span<const ThreadTeam::LoopTimes> loops) {
  serial_ += seconds;
  for (const ThreadTeam::LoopTimes& loop : loops) {
    // As with work stealing, each task goes to the core that is free first.
    std::array<double, kCores> busy{};
    for (const double task : loop.task_seconds) {
      *std::ranges::min_element(busy) += task;
      parallel_ += task;
    }
    busiest_ += std::ranges::max(busy);
    serial_ -= loop.seconds;
  }
}

}  // namespace hgemmsim

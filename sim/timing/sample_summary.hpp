#pragma once

#include <cstdint>

#include "sim/base/numbers.hpp"

namespace hgemmsim {

/// Which part of a launch an estimate rests on, and how far it can be trusted.
struct SampleSummary {
  int leader_sms = 0, sms = 0;  ///< Simulated in detail, and used by the launch.
  int sampled_memory_partitions = 0, memory_partitions = 0;
  std::uint64_t blocks = 0;             ///< Those that were dispatched, to leaders and followers.
  double loop_share = 1;                ///< The share of the main loops' iterations that those ran.
  bool was_stopped = false;             ///< Whether the sample ended before its blocks did.
  std::uint64_t warp_instructions = 0;  ///< Simulated in detail.
  Cycle cycles = 0;                     ///< Simulated.
  /// The full simulation's cycles lie within this share of the estimate in nine cases of ten.
  double error = 0;
};

}  // namespace hgemmsim

#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <vector>

#include "sim/base/lanes.hpp"
#include "sim/base/numbers.hpp"
#include "sim/isa/instruction.hpp"

namespace hgemmsim {

/// What a warp did in a cycle, under Nsight Compute's names.
enum class Stall : std::uint8_t {
  selected,
  not_selected,
  wait,
  long_scoreboard,
  short_scoreboard,
  math_pipe_throttle,
  mio_throttle,
  lg_throttle,
  dispatch_stall,
  barrier,
  membar,
  branch_resolving,
  no_instruction,
  imc_miss,
  sleeping,
  gmma,
  drain,
};
constexpr int kStallCount = static_cast<int>(Stall::drain) + 1;
constexpr std::array<std::string_view, kStallCount> kStallNames = {"selected",
                                                                   "not_selected",
                                                                   "wait",
                                                                   "long_scoreboard",
                                                                   "short_scoreboard",
                                                                   "math_pipe_throttle",
                                                                   "mio_throttle",
                                                                   "lg_throttle",
                                                                   "dispatch_stall",
                                                                   "barrier",
                                                                   "membar",
                                                                   "branch_resolving",
                                                                   "no_instruction",
                                                                   "imc_miss",
                                                                   "sleeping",
                                                                   "gmma",
                                                                   "drain"};

/// Event counts, summed over the GPU. counters.def names and explains each.
struct Counters {
#define HGEMMSIM_COUNTER(name, unit, nsight_metric, meaning) std::uint64_t name = 0;
#include "sim/timing/counters.def"
#undef HGEMMSIM_COUNTER

  Counters& operator+=(const Counters& other) {
#define HGEMMSIM_COUNTER(name, unit, nsight_metric, meaning) name += other.name;
#include "sim/timing/counters.def"
#undef HGEMMSIM_COUNTER
    return *this;
  }
};

/// One access with a bank conflict. The ordering is total, so the worst is deterministic.
struct BankConflict {
  int wavefronts = 0;
  WarpMask lanes = 0;  ///< The lanes that collide in the fullest bank.

  bool operator<(const BankConflict& other) const {
    return wavefronts != other.wavefronts ? wavefronts < other.wavefronts : lanes < other.lanes;
  }
};

/// What one instruction of the program did, over all warps. A warp's cycles are charged to the
/// instruction that it was waiting to issue.
struct InstructionStatistics {
  std::uint64_t executions = 0, active_lanes = 0, enabled_lanes = 0, divergent_branches = 0;
  std::uint64_t shared_wavefronts = 0, shared_wavefronts_ideal = 0, global_sectors = 0;
  BankConflict worst_conflict;
  std::array<std::uint64_t, kStallCount> warp_cycles{};
};

/// The share of the kernel's active cycles, 0 to 1, for which each kind of unit was busy. A unit
/// that waits for its operands is idle, and the unit that supplies them is busy.
struct Utilisation {
  double issue = 0;
  std::array<double, kPipeCount> pipes{};
  double tensor_operands = 0, register_banks = 0, fetch = 0;
  double l1_and_shared = 0, l1_tags = 0, tma = 0, cluster_network = 0, sm_reads = 0, sm_writes = 0;
  double crossbar = 0, crossbar_writes = 0, l2 = 0, l2_link = 0, chiplet_link = 0, dram = 0,
         remote_link = 0;
  double block_dispatch = 0;
};

struct Statistics {
  Cycle cycles = 0;         ///< Elapsed cycles of the fastest GPC, including the launch overhead.
  Cycle active_cycles = 0;  ///< From the first block's dispatch until the last store has landed.
  double time_us = 0;
  double back_to_back_us = 0;
  double sm_clock_mhz = 0;  ///< The mean over the active cycles and the SMs that held blocks.
  double achieved_warps_per_sm = 0;  ///< Averaged over the cycles in which an SM held a block.
  Counters counters;
  std::array<std::uint64_t, kStallCount> warp_cycles{};  ///< They sum to counters.warp_cycles.
  Utilisation utilisation;
  /// Cycles, over all SMs, in which the load-store units held the banks of shared memory and L1.
  double access_bank_cycles = 0;
  std::vector<InstructionStatistics> instructions;
};

}  // namespace hgemmsim

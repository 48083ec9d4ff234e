#pragma once

#include <map>
#include <optional>
#include <vector>

#include "sim/analysis/layouts.hpp"
#include "sim/analysis/tap.hpp"

namespace hgemmsim::analysis {

struct WarpPlace {
  std::uint64_t block = 0;
  int warp = 0;

  bool operator<(const WarpPlace& other) const {
    return std::pair(block, warp) < std::pair(other.block, other.warp);
  }
};

/// One execution of a memory instruction.
struct Sample {
  std::uint32_t pc = 0;
  WarpPlace place;
  std::uint64_t execution = 0;  ///< Among those of that warp that touch this space, from 0.
  WarpAccess access;
  Cost cost;
};

/// What an instruction did over the whole launch, beyond InstructionStatistics.
struct InstructionExtras {
  std::uint64_t ideal_sectors = 0;
  Cost copy_wavefronts;  ///< Of the shared side of a cp.async.
  std::uint64_t line_wavefronts =
      0;                         ///< Its further passes, as each global line takes one at least.
  std::uint64_t idle_lanes = 0;  ///< Those that sat out while other lanes of their warp worked.
  std::uint64_t partial_executions = 0;
};

/// Counts InstructionExtras in all blocks, and keeps accesses of one.
class Sampler final : public Watcher {
 public:
  struct Choice {
    std::uint64_t block = 0;
    std::optional<int> warp;  ///< Samples come only from this warp and this execution.
    std::optional<std::uint64_t> execution;
  };

  Sampler(const GpuConfig& gpu, Choice choice)
      : banks_(gpu.shared.banks), choice_(choice), sms_(gpu.sm.count) {}

  void on_source(const TraceSource& source) override;
  std::unique_ptr<BlockWatcher> watch(std::uint64_t block, int sm) override;

  // These are for after the launch.
  std::vector<InstructionExtras> extras() const;
  std::optional<WarpPlace> first_divergent_warp() const;
  /// The first of the costliest accesses of each instruction, shared and global.
  std::vector<Sample> samples() const;
  /// Remedies for a sample's bank conflicts, tried on the block's accesses to the same array.
  std::vector<Layout> layouts_for(const Sample& sample) const;

 private:
  class Block;
  struct SmCounts {
    std::vector<InstructionExtras> extras;
    std::optional<WarpPlace> diverged;
  };
  /// The different shared accesses of one instruction, and the addresses that they span.
  struct Patterns {
    std::uint64_t low = UINT64_MAX, high = 0;
    std::map<std::uint64_t, CountedAccess> by_hash;
  };

  void keep(Sample sample);

  int banks_;
  Choice choice_;
  const TraceSource* source_ = nullptr;
  std::size_t instructions_ = 0;
  std::vector<SmCounts> sms_;
  std::map<std::pair<std::uint32_t, Space>, Sample> worst_;
  std::map<std::uint32_t, Patterns> patterns_;
};

}  // namespace hgemmsim::analysis

#pragma once

#include <map>
#include <optional>
#include <vector>

#include "sim/analysis/layouts.hpp"
#include "sim/analysis/tap.hpp"
#include "sim/timing/statistics.hpp"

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
  std::uint64_t execution = 0;  ///< Index among the warp's executions that access this space.
  WarpAccess access;
  Cost cost;
};

/// What an instruction did over the whole launch, beyond InstructionStatistics.
struct InstructionExtras {
  std::uint64_t ideal_sectors = 0;
  Cost copy_wavefronts;               ///< Wavefronts of a cp.async's shared-memory write.
  std::uint64_t line_wavefronts = 0;  ///< Extra wavefronts: at least one per global line.
  std::uint64_t idle_lanes = 0;       ///< Lanes that were inactive while their warp executed.
  std::uint64_t partial_executions = 0;
};

/// Counts InstructionExtras over all blocks, and records sample accesses of one block.
class Sampler final : public Watcher {
 public:
  struct Choice {
    std::uint64_t block = 0;  ///< Counted from TraceSource::first_block().
    std::optional<int> warp;  ///< If set, sample only this warp or this execution.
    std::optional<std::uint64_t> execution;
  };

  Sampler(const GpuConfig& gpu, Choice choice)
      : banks_(gpu.shared.banks),
        sector_bytes_(gpu.cache.sector_bytes),
        choice_(choice),
        sms_(gpu.sm.count) {}

  void on_source(const TraceSource& source) override;
  std::unique_ptr<BlockWatcher> watch(std::uint64_t block, int sm) override;

  // The results, valid after the launch.
  /// The counts of a sampled launch are scaled to the executions in `statistics`.
  std::vector<InstructionExtras> extras(const Statistics& statistics) const;
  std::optional<WarpPlace> first_divergent_warp() const;
  /// The first of the costliest accesses of each instruction, shared and global.
  std::vector<Sample> samples() const;
  /// Remedies for a sample's bank conflicts, tried on the block's accesses to the same array.
  std::vector<Layout> layouts_for(const Sample& sample) const;

 private:
  class Block;
  struct SmCounts {
    std::vector<InstructionExtras> extras;
    std::vector<std::uint64_t> executions;
    std::optional<WarpPlace> diverged;
  };
  /// The distinct shared access patterns of one instruction, and their address range.
  struct Patterns {
    std::uint64_t low = UINT64_MAX, high = 0;
    std::map<std::uint64_t, CountedAccess> by_hash;
  };

  void keep(Sample sample);

  int banks_, sector_bytes_;
  Choice choice_;
  const TraceSource* source_ = nullptr;
  std::size_t instructions_ = 0;
  std::vector<SmCounts> sms_;
  std::map<std::pair<std::uint32_t, Space>, Sample> worst_;
  std::map<std::uint32_t, Patterns> patterns_;
};

}  // namespace hgemmsim::analysis

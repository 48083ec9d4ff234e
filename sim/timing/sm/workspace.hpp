#pragma once

#include <memory>
#include <vector>

#include "sim/timing/sm/banks.hpp"
#include "sim/timing/sm/coalescer.hpp"
#include "sim/timing/statistics.hpp"
#include "sim/trace/trace_source.hpp"

namespace hgemmsim::timing {

/// The counters and scratch space of one host thread, for whichever SM it is advancing. The sums do
/// not depend on which thread counted what.
struct alignas(64) Workspace {
  explicit Workspace(std::size_t program_size)
      : instructions(program_size),
        memos(2 * program_size),
        coalescers(program_size),
        copies(program_size) {}

  Counters counters;
  /// Lane counts are stored minus a whole warp per execution, so a full warp needs no update.
  std::vector<InstructionStatistics> instructions;
  TraceChunk chunk;
  std::vector<WavefrontMemo> memos;  ///< For each instruction, a shared and a global pattern.
  /// Indexed by PC, and created on first use.
  std::vector<std::unique_ptr<Coalescer>> coalescers;
  std::vector<std::unique_ptr<CopySplitter>> copies;
};

}  // namespace hgemmsim::timing

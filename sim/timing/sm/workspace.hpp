#pragma once

#include <memory>
#include <vector>

#include "sim/timing/sm/banks.hpp"
#include "sim/timing/sm/coalescer.hpp"
#include "sim/timing/statistics.hpp"
#include "sim/trace/trace_source.hpp"

namespace hgemmsim::timing {

/// What one host thread counts into and computes in, whichever SM it is advancing. Sums do not
/// depend on which thread made them.
struct alignas(64) Workspace {
  explicit Workspace(std::size_t program_size)
      : instructions(program_size),
        memos(2 * program_size),
        coalescers(program_size),
        copies(program_size) {}

  Counters counters;
  /// Their lanes are counted less a whole warp for each execution, so most add nothing.
  std::vector<InstructionStatistics> instructions;
  TraceChunk chunk;
  std::vector<WavefrontMemo> memos;  ///< For each instruction, a shared and a global pattern.
  /// For each instruction, once it has needed one.
  std::vector<std::unique_ptr<Coalescer>> coalescers;
  std::vector<std::unique_ptr<CopySplitter>> copies;
};

}  // namespace hgemmsim::timing

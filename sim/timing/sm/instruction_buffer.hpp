#pragma once

#include <algorithm>
#include <span>
#include <utility>
#include <vector>

#include "sim/sync/mbarrier.hpp"
#include "sim/timing/host_tuning.hpp"
#include "sim/timing/sm/coalescer.hpp"
#include "sim/timing/sm/workspace.hpp"

namespace hgemmsim::timing {

/// A dynamic instruction: a trace event whose addresses are reduced to wavefronts and lines.
struct Step {
  /// Flag: a store that writes only part of some sectors. These flags extend TraceEvent::Flag.
  static constexpr std::uint16_t kPartialSectors = 0x8000;
  /// Flag: an access to local memory.
  static constexpr std::uint16_t kLocal = 0x4000;
  /// Flag: an access to another block's shared memory.
  static constexpr std::uint16_t kRemote = 0x2000;
  /// Flag, set only beside another: some lanes that have not exited are on another path.
  static constexpr std::uint16_t kDiverged = 0x1000;
  /// Flag: the access's L1 misses have already been counted.
  static constexpr std::uint16_t kCounted = 0x800;
  /// Flag: an access in which no lane takes part.
  static constexpr std::uint16_t kNoData = 0x400;

  std::uint32_t pc = 0;
  std::uint16_t flags = 0;
  /// TraceEvent::value, or the number of its signals, or a global store's mean bytes in a line.
  std::uint16_t value = 0;
  std::uint16_t wavefronts = 1;  ///< For a constant load, the number of distinct addresses.
  std::uint16_t lines = 0;       ///< The number of global or local cache lines accessed.
};

/// A warp's instruction buffer: instructions that have been executed and have yet to be issued.
class InstructionBuffer {
 public:
  /// `local_base` is where this warp's local memory lies among global addresses.
  void start(BlockTrace& trace, int warp, std::uint64_t local_base, int rank);

  bool empty() const { return next_ == end_; }
  bool finished() const { return finished_; }
  const Step& front() const { return *next_; }
  std::span<const LineAccess> front_lines() const { return {next_line_, next_->lines}; }
  /// Brings as many steps into the host's cache as a warp typically issues in a window.
  void prefetch() const {
    prefetch_bytes(next_, std::min<std::size_t>(end_ - next_, 24) * sizeof(Step));
    __builtin_prefetch(next_line_);
  }
  void pop() { next_line_ += (next_++)->lines; }

  /// The mbarrier signals and the bulk copies of the most recently issued instruction. They are
  /// valid until the next refill.
  std::span<const Signal> take_signals(std::size_t count) {
    return std::span(signals_).subspan(std::exchange(next_signal_, next_signal_ + count), count);
  }
  std::span<const BulkCopy> take_copies(std::size_t count) {
    return std::span(copies_).subspan(std::exchange(next_copy_, next_copy_ + count), count);
  }

  /// Takes the warp's next chunk from the trace, and counts what needs no timing. Returns its size.
  std::size_t refill(const Program& program, const GpuConfig& gpu, Workspace& workspace);

  /// Fills an empty buffer with `count` instructions from `pc` on, which must need nothing from the
  /// trace. The next refill skips them.
  void run_ahead(std::uint32_t pc, std::uint32_t count);

  void resolve(Cycle issued) { trace_->resolve(warp_, issued); }
  void fail_wait(LaneMask lanes) { trace_->fail_wait(warp_, lanes); }

 private:
  std::size_t take_chunk(const Program& program, const GpuConfig& gpu, Workspace& workspace);
  /// The same for a warp of 64 lanes, whose instructions have an event for each half.
  std::size_t take_wide_chunk(const Program& program, const GpuConfig& gpu, Workspace& workspace);

  const Step* next_ = nullptr;
  const Step* end_ = nullptr;
  const LineAccess* next_line_ = nullptr;
  bool finished_ = false;
  LaneMask live_ = 0;                               ///< Lanes that have run and not exited.
  std::uint32_t ahead_from_ = 0, ahead_until_ = 0;  ///< The PCs that run_ahead() has supplied.
  int warp_ = 0, rank_ = 0;
  BlockTrace* trace_ = nullptr;
  std::uint64_t local_base_ = 0;
  std::vector<Step> steps_;
  std::vector<LineAccess> lines_;
  std::vector<Signal> signals_;
  std::vector<BulkCopy> copies_;
  std::size_t next_signal_ = 0, next_copy_ = 0;
};

}  // namespace hgemmsim::timing

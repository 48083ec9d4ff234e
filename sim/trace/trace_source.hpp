#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <vector>

#include "sim/base/lanes.hpp"
#include "sim/base/numbers.hpp"
#include "sim/isa/launch.hpp"
#include "sim/isa/program.hpp"
#include "sim/trace/execution_detail.hpp"

namespace hgemmsim {

/// One instruction that a warp issued.
struct TraceEvent {
  enum Flag : std::uint16_t {
    /// The next entry of TraceChunk::addresses is this access's; cp.async has two, the global
    /// source first. Set on ld, st, atom, ldmatrix and cp.async when a lane is enabled.
    has_addresses = 1,
    /// A branch at which the warp diverged.
    diverged = 2,
    /// A block barrier that the whole warp has now reached. `value` is a packed BarrierArrival.
    arrives = 4,
    /// Its effect depends on time, and happens in resolve(), called in the cycle it issues: clock
    /// reads, strong global loads and stores, and global atomics whose result is unused.
    timed = 8,
    /// As `timed`, but resolved after the next publish(), in (cycle, SM, warp) order over the whole
    /// GPU: global atomics whose result is used.
    ordered = 16,
    /// An asynchronous operation that takes effect: a lane is enabled or, at cluster.arrive, the
    /// whole warp has come. An mbarrier operation has two entries of addresses, the barriers and
    /// each lane's operand (see sync/mbarrier.hpp). A bulk copy has `value` entries of
    /// TraceChunk::copies.
    signals = 32,
    /// An mbarrier wait that can time out. Without this flag, a wait blocks until it succeeds.
    may_fail = 64,
    /// With may_fail: the wait does not block, but fails at once if the phase is incomplete.
    at_once = 128,
    /// In a warp of 64 lanes, an instruction has an event for each half that has active lanes.
    /// `upper_half` marks that of lanes 32 to 63. If there are two, they are in one chunk, the
    /// first
    /// is `continued`, and only the second has the instruction's flags other than `has_addresses`.
    upper_half = 256,
    continued = 512,
  };

  std::uint32_t pc = 0;  ///< Index into Program::instructions.
  LaneMask active = 0;   ///< Lanes on this path.
  LaneMask enabled = 0;  ///< Active lanes whose guard is true.
  std::uint16_t flags = 0;
  /// See `arrives` and `signals`. For nanosleep, the nanoseconds, saturated; for tcgen05.mma, a
  /// packed ProductWork; for tcgen05.alloc, the columns.
  std::uint16_t value = 0;

  /// The lane of the warp that bit 0 of the masks stands for.
  int first_lane() const { return (flags & upper_half) != 0 ? kWarpSize : 0; }
  bool is_continued() const { return (flags & continued) != 0; }

  bool operator==(const TraceEvent&) const = default;
};

/// One bulk (TMA) copy. Shared addresses in a trace have the block's cluster rank in their top
/// byte.
struct BulkCopy {
  /// One of the outer dimensions of a tile.
  struct Repeat {
    std::uint32_t count = 1;
    std::uint64_t pitch = 0;

    bool operator==(const Repeat&) const = default;
  };

  // The rows of global memory that the copy accesses, clipped to the tensor's bounds.
  std::uint64_t address = 0;
  std::uint32_t row_bytes = 0;
  std::array<Repeat, 4> repeats{};

  std::uint32_t bytes = 0;      ///< The size in shared memory, which the mbarrier counts.
  std::uint32_t barrier = 0;    ///< The mbarrier's address; unused for a copy to global memory.
  std::uint32_t multicast = 0;  ///< Mask of destination ranks; 0 means the mbarrier's block.

  bool operator==(const BulkCopy&) const = default;
};

/// Consecutive events of one warp. A generic access has generic addresses, and a local access has
/// offsets within each thread's local memory.
struct TraceChunk {
  std::vector<TraceEvent> events;
  std::vector<LaneAddresses> addresses;
  std::vector<BulkCopy> copies;
  bool finished = false;              ///< The warp has exited after these events.
  ExecutionDetail* detail = nullptr;  ///< If the caller sets it, an executor appends to it.

  /// Records a shared-memory range that the last event accesses, if `detail` is set.
  void note(SharedSpan span) const {
    if (detail == nullptr) return;
    span.event = events.size() - 1;
    detail->spans.push_back(span);
  }

  void clear() {
    events.clear();
    addresses.clear();
    copies.clear();
    finished = false;
  }
};

constexpr std::size_t kChunkEvents = 192;

/// The instruction streams of the warps of one resident block (CTA).
class BlockTrace {
 public:
  virtual ~BlockTrace() = default;

  /// Replaces `chunk` by the warp's next 1 to kChunkEvents instructions. A chunk never continues
  /// past an event that is `timed` or `ordered`, that `arrives` at bar.sync or bar.red, or that
  /// waits for an mbarrier, the cluster barrier or a wgmma group. The caller asks again only when
  /// that event is resolved or that wait is over, so a source needs no barrier logic. Throws
  /// KernelFault.
  virtual void next(int warp, TraceChunk& chunk) = 0;

  /// Executes the `timed` or `ordered` event that ended the warp's last chunk.
  virtual void resolve(int warp, Cycle issued) = 0;

  /// Reports that the `may_fail` wait that ended the warp's last chunk failed for these lanes.
  virtual void fail_wait(int /*warp*/, LaneMask /*lanes*/) {}
};

/// The interface between execution and timing: the dynamic instruction stream of each warp of a
/// launch, from the executor (execution-driven) or from a file (trace-driven).
///
/// Calls that concern one SM or one cluster come from one thread at a time; others may overlap.
/// publish() and the resolving of `ordered` events overlap with nothing.
class TraceSource {
 public:
  virtual ~TraceSource() = default;

  virtual const Program& program() const = 0;
  virtual const Launch& launch() const = 0;
  /// The lowest block that is opened. A sample knows it once its first block is opened.
  virtual std::uint64_t first_block() const { return 0; }

  /// Starts the block with this linear index on an SM. Each block is opened once.
  virtual std::unique_ptr<BlockTrace> open_block(std::uint64_t block, int sm) = 0;

  /// Makes the global writes of each SM so far visible to the others, in the order of the SMs.
  /// Until then only the writing SM sees them, so no result depends on the host's threads.
  virtual void publish() = 0;
};

}  // namespace hgemmsim

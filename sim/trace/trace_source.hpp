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
    /// A branch at which the warp split.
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
    /// An mbarrier wait that fails at the time limit. Without it, a wait lasts as long as it must.
    may_fail = 64,
    /// With may_fail: it fails without waiting.
    at_once = 128,
  };

  std::uint32_t pc = 0;  ///< Index into Program::instructions.
  LaneMask active = 0;   ///< Lanes on this path.
  LaneMask enabled = 0;  ///< Active lanes whose guard is true.
  std::uint16_t flags = 0;
  std::uint16_t value = 0;  ///< See `arrives`. For nanosleep, the nanoseconds, saturated.

  bool operator==(const TraceEvent&) const = default;
};

/// What one bulk copy moves. Shared addresses in a trace have the block's rank in their top byte.
struct BulkCopy {
  /// One of the outer dimensions of a tile.
  struct Repeat {
    std::uint32_t count = 1;
    std::uint64_t pitch = 0;

    bool operator==(const Repeat&) const = default;
  };

  // The rows of global memory that it touches, without what lies out of bounds.
  std::uint64_t address = 0;
  std::uint32_t row_bytes = 0;
  std::array<Repeat, 4> repeats{};

  std::uint32_t bytes = 0;      ///< In shared memory, and so for the mbarrier to count.
  std::uint32_t barrier = 0;    ///< Unless it copies to global memory.
  std::uint32_t multicast = 0;  ///< The ranks that get the data and the signal; 0: the barrier's.

  bool operator==(const BulkCopy&) const = default;
};

/// A stretch of one warp's trace. A generic access has generic addresses, and a local one the
/// offsets within each thread's own memory.
struct TraceChunk {
  std::vector<TraceEvent> events;
  std::vector<LaneAddresses> addresses;
  std::vector<BulkCopy> copies;
  bool finished = false;              ///< The warp has exited after these events.
  ExecutionDetail* detail = nullptr;  ///< If the caller sets it, an executor appends to it.

  /// Notes what the last event touches, if `detail` is wanted.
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

/// The warps of one resident block.
class BlockTrace {
 public:
  virtual ~BlockTrace() = default;

  /// Replaces `chunk` by the warp's next 1 to kChunkEvents events. A chunk ends at the latest after
  /// an event that is `timed` or `ordered`, or that `arrives` at bar.sync or bar.red. So it does
  /// after a wait for an mbarrier, the cluster or a group of wgmma. The caller asks again only when
  /// that event is resolved or that wait is over, so a source needs no barrier logic of its own.
  /// Throws KernelFault.
  virtual void next(int warp, TraceChunk& chunk) = 0;

  /// Carries out the `timed` or `ordered` event that ended the warp's last chunk.
  virtual void resolve(int warp, Cycle issued) = 0;

  /// The wait that ended the warp's last chunk, and that `may_fail`, has failed for these lanes.
  virtual void fail_wait(int /*warp*/, LaneMask /*lanes*/) {}
};

/// What each warp of a launch does, from a live executor or from a file.
///
/// Calls that concern one SM or one cluster come from one thread at a time; others may overlap.
/// publish() and the resolving of `ordered` events overlap with nothing.
class TraceSource {
 public:
  virtual ~TraceSource() = default;

  virtual const Program& program() const = 0;
  virtual const Launch& launch() const = 0;

  /// Starts the block with this linear index on an SM. Each block is opened once.
  virtual std::unique_ptr<BlockTrace> open_block(std::uint64_t block, int sm) = 0;

  /// Makes the global writes of each SM so far visible to the others, in the order of the SMs.
  /// Until then only the writing SM sees them, so no result depends on the host's threads.
  virtual void publish() = 0;
};

}  // namespace hgemmsim

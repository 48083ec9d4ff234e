#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "sim/functional/checks/shadow_memory.hpp"
#include "sim/functional/factor_layout.hpp"
#include "sim/trace/async_groups.hpp"

namespace hgemmsim::functional {

/// A byte range of a block's shared memory, as an offset from the start of that memory.
struct SharedRange {
  U32 offset = 0, bytes = 0;

  bool overlaps(SharedRange other) const {
    return offset < other.offset + other.bytes && other.offset < offset + bytes;
  }
  bool operator==(const SharedRange&) const = default;
};

/// The destinations of copies that one wait covers. The batch is emptied when that wait ends.
using CopyBatch = std::vector<SharedRange>;

/// A product or a bulk store that may still be reading shared memory.
struct PendingRead {
  AsyncKind kind = AsyncKind::wgmma;  ///< Also for tcgen05, which no GPU has together with wgmma.
  /// The warpgroup of a wgmma, the warp of a bulk store, or as in TensorMemoryChecks::Group.
  int owner = 0;
  U32 group = 0;
  SharedRange range;
  std::optional<FactorLayout> factor;  ///< The rows within `range` that a wgmma reads.
  Hazard::Side reader;
};

/// The hazard checks' state for one block's shared memory: its undefined bytes, and the
/// asynchronous reads and writes that have not been waited for.
class SharedMemoryChecks {
 public:
  /// `base` is the shared address of the first byte.
  void reset(U32 base, U64 bytes);

  ShadowMemory& shadow() { return shadow_; }

  /// Marks the batch's destinations as defined, unless they are undefined for another reason.
  void end_copies(CopyBatch& batch);
  /// Ties the batch to an mbarrier phase: the copies complete when the phase does.
  void add_to_phase(U32 barrier, bool parity, std::shared_ptr<CopyBatch> batch);
  /// Records that a wait for this mbarrier phase succeeded, which completes its copies.
  void end_phase(U32 barrier, bool parity);

  bool has_reads() const { return !reads_.empty(); }
  void begin_read(const PendingRead& read);
  void end_reads(AsyncKind kind, int owner, U32 last_group);
  /// A conservative test for a pending read of the range. reader_of() gives the exact answer.
  bool may_be_read(SharedRange range) const;
  const PendingRead* reader_of(SharedRange range) const;

 private:
  struct CountedCopies {
    U32 barrier = 0;
    bool parity = false;
    std::shared_ptr<CopyBatch> batch;
  };

  U32 base_ = 0;
  ShadowMemory shadow_;
  std::vector<CountedCopies> counted_;  ///< Oldest first.
  std::vector<PendingRead> reads_;
};

}  // namespace hgemmsim::functional

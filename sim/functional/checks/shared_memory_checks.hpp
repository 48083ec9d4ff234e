#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "sim/functional/checks/shadow_memory.hpp"
#include "sim/functional/factor_layout.hpp"
#include "sim/trace/async_groups.hpp"

namespace hgemmsim::functional {

/// Bytes of a block's shared memory, counted from the start of that memory.
struct SharedRange {
  U32 offset = 0, bytes = 0;

  bool overlaps(SharedRange other) const {
    return offset < other.offset + other.bytes && other.offset < offset + bytes;
  }
  bool operator==(const SharedRange&) const = default;
};

/// The targets of some copies that are awaited together. It is emptied once they have been.
using CopyBatch = std::vector<SharedRange>;

/// A wgmma or a bulk store that may still be reading shared memory.
struct PendingRead {
  AsyncKind kind = AsyncKind::wgmma;
  int owner = 0;  ///< Whose wait ends it: the warpgroup of a wgmma, or else the warp.
  U32 group = 0;
  SharedRange range;
  std::optional<FactorLayout> factor;  ///< The rows within `range` that a wgmma reads.
  Hazard::Side reader;
};

/// One block's shared memory as the checks see it: its undefined bytes, and the asynchronous
/// operations that have yet to be awaited.
class SharedMemoryChecks {
 public:
  /// `base` is the shared address of the first byte.
  void reset(U32 base, U64 bytes);

  ShadowMemory& shadow() { return shadow_; }

  /// Makes the batch's targets defined again, unless something else has undefined them.
  void end_copies(CopyBatch& batch);
  /// The batch is complete when this phase of the mbarrier is.
  void add_to_phase(U32 barrier, bool parity, std::shared_ptr<CopyBatch> batch);
  /// A wait for this phase of the mbarrier has succeeded.
  void end_phase(U32 barrier, bool parity);

  bool has_reads() const { return !reads_.empty(); }
  void begin_read(const PendingRead& read);
  void end_reads(AsyncKind kind, int owner, U32 last_group);
  /// Whether any pending read comes near the range; reader_of() then has the exact answer.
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

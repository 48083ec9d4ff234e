#pragma once

#include <deque>
#include <optional>
#include <span>
#include <vector>

#include "sim/base/narrow.hpp"
#include "sim/timing/memory/request.hpp"
#include "sim/timing/memory/reservation_table.hpp"
#include "sim/timing/sm/warp.hpp"

namespace hgemmsim::timing {

/// One warp's memory instruction on its way through the load-store unit.
struct Access {
  Warp* warp = nullptr;
  const Operation* operation = nullptr;
  Step step;
  std::uint32_t id = 0;
  std::vector<LineAccess> lines;
  std::uint64_t order = 0;  ///< Rises as accesses move on; it settles ties.
  Cycle issued = 0;

  /// When it can take its next stage: leave the sub-core, enter the banks, or return its data.
  Cycle ready = 0;
  int tag_passes = 0;
  bool is_queued_hit = false;
  int missed_sectors = 0;
  std::vector<const Cycle*> awaited;  ///< Sectors that another access has asked L2 for.

  bool unanswered() const { return missed_sectors > 0 || !awaited.empty(); }
};

/// The cycles that looking up these lines takes, if each bank of tags finds one a cycle.
int tag_passes(std::span<const LineAccess> lines, const L1Config& l1);

/// L1's tags and its port to the crossbar. It is sectored and writes through.
class L1Cache {
 public:
  L1Cache(const GpuConfig& gpu, int bytes);

  /// When it can start on an access, given its bounds on misses, stores and queued requests; kNever
  /// if that takes an answer from L2.
  Cycle accepts_at(const Access& access) const;

  /// Looks up the access's lines and sends what L2 must serve. Sets its `ready` to the latest known
  /// time of its data, and notes what has no time yet.
  void start(Access& access, Cycle now, Counters& counters);

  /// The data of an access has left, and its misses no longer count.
  void finish(const Access& access) { missed_sectors_ -= access.missed_sectors; }

  void invalidate();

  /// The size of a write on the crossbar. It is partial if it leaves bytes of its sectors alone.
  std::uint8_t write_flits(SectorMask sectors, bool is_partial) const {
    return narrow<std::uint8_t>(sector_count(sectors) +
                                (is_partial ? gpu_.crossbar.byte_mask_flits : 0));
  }

  /// Queues a request at the port.
  void send(MemoryRequest request, Cycle now);
  /// When all that is queued has left, and when the queue is short enough to take more.
  Cycle port_free() const { return static_cast<Cycle>(port_free_); }
  Cycle port_opens() const { return port_free() - gpu_.crossbar.sm_queue; }

  /// Requests since the last take_answers().
  std::span<MemoryRequest> requests() { return requests_; }

  /// Once they are served, gives their times to the cache and to the accesses that asked.
  void take_answers(std::deque<Access>& accesses, Cycle now);

  /// When the last store so far is acknowledged.
  Cycle stores_done() const { return stores_done_; }

 private:
  struct Acknowledgement {
    Cycle time;
    std::int64_t sectors;  ///< Of this store and all before it.
  };

  /// A recent store, which later ones to its line can join.
  struct HeldStore {
    std::uint64_t line;
    std::size_t request;
    int bytes;
    Cycle touched;
  };

  /// Returns whether an earlier store took it in.
  bool merge_store(LineAccess line, int bytes, Cycle now);
  SectorCache::Entry touch(std::uint64_t line);
  void load(Access& access, LineAccess line, Cycle now, Counters& counters);
  void store(Access& access, LineAccess line, Cycle now);

  const GpuConfig& gpu_;
  int bytes_;
  std::optional<SectorCache> tags_;  ///< Made on first use.
  Cycle tags_free_ = 0;
  FineTime port_free_ = 0, flit_time_;
  int missed_sectors_ = 0;
  std::int64_t stored_sectors_ = 0, acknowledged_sectors_ = 0;
  Cycle stores_done_ = 0;
  std::deque<Acknowledgement> acknowledgements_;
  std::vector<MemoryRequest> requests_;
  std::vector<HeldStore> held_stores_;  ///< Oldest first.
};

}  // namespace hgemmsim::timing

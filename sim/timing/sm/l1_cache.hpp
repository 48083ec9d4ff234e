#pragma once

#include <deque>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "sim/base/narrow.hpp"
#include "sim/timing/memory/request.hpp"
#include "sim/timing/memory/reservation_table.hpp"
#include "sim/timing/sm/busy_times.hpp"
#include "sim/timing/sm/warp.hpp"

namespace hgemmsim::timing {

/// One warp's memory instruction on its way through the load-store unit.
struct alignas(kHostLineBytes) Access {
  Warp* warp = nullptr;
  const Operation* operation = nullptr;
  Step step;
  std::uint32_t id = 0;
  std::vector<LineAccess> lines;
  std::uint64_t order = 0;  ///< A sequence number that breaks ties.
  Cycle issued = 0;

  /// When the access can leave the sub-core, enter the banks or return its data.
  Cycle ready = 0;
  int tag_passes = 0;
  bool is_queued_hit = false;
  int missed_sectors = 0;
  /// Fill times of sectors that are outstanding in another access's MSHR.
  std::vector<const Cycle*> awaited;

  bool is_pending() const { return missed_sectors > 0 || !awaited.empty(); }
};

/// The cycles that looking up these lines takes, if each bank of tags finds one a cycle.
int tag_passes(std::span<const LineAccess> lines, const L1Config& l1);

/// The L1 data cache: its tags, its MSHRs, its store buffer and its crossbar port. It is sectored
/// and write-through. The MSHRs are modelled as a limit on the sectors outstanding.
class L1Cache {
 public:
  L1Cache(const GpuConfig& gpu, int bytes);

  /// When L1 can accept a load or a store, given its limits on MSHRs, outstanding stores and queued
  /// requests; kNever if it must first get a response from L2.
  Cycle accepts_load() const {
    return missed_sectors_ < gpu_.l1.max_miss_sectors ? std::max(tags_free_, port_opens()) : kNever;
  }
  Cycle accepts_store() const;

  /// Looks up the access's lines, and sends requests for its misses and stores. Sets Access::ready
  /// to the latest known arrival of its data, and records the fills whose time is not known yet.
  void start(Access& access, Cycle now, Counters& counters);

  /// Frees the MSHRs of an access whose data has returned.
  void finish(const Access& access) { missed_sectors_ -= access.missed_sectors; }

  void invalidate();

  /// The size of a write on the crossbar. A partial write covers only part of some sectors.
  std::uint8_t write_flits(SectorMask sectors, bool is_partial) const {
    return narrow<std::uint8_t>(sector_count(sectors) * gpu_.cache.sector_bytes / kFlitBytes +
                                (is_partial ? gpu_.crossbar.byte_mask_flits : 0));
  }

  /// Queues a request at the port. `common` gives all that the requests of one instruction share.
  MemoryRequest& send(const MemoryRequest& common, LineAccess line, std::uint8_t flits, Cycle now) {
    port_free_ = std::max(port_free_, static_cast<FineTime>(now)) + flits * flit_time_;
    MemoryRequest& request = requests_.emplace_back(common);
    request.line = line.line;
    request.time = static_cast<Cycle>(port_free_);
    request.sectors = static_cast<SectorMask>(line.sectors);
    request.flits = flits;
    return request;
  }
  /// When the port's queue is empty, and when it is short enough to accept a request.
  Cycle port_free() const { return static_cast<Cycle>(port_free_); }
  Cycle port_opens() const { return port_free() - gpu_.crossbar.sm_queue; }

  /// Requests since the last take_responses().
  std::span<MemoryRequest> requests() { return requests_; }

  /// Passes the arrival times of the responses to the cache lines and the waiting accesses.
  void take_responses(std::deque<Access>& accesses, Cycle now);

  /// Those of the tags, and of the SM's crossbar port in each direction.
  BusyTimes busy_times() const;

  /// When the last store so far is acknowledged.
  Cycle stores_done() const { return stores_done_; }

 private:
  struct Acknowledgement {
    Cycle time;
    std::int64_t sectors;  ///< The total of this store and all earlier ones.
  };

  /// An entry of the store buffer, with which later stores to its line can merge.
  struct HeldStore {
    std::uint64_t line;
    std::size_t request;
    int bytes;
    Cycle touched;
  };

  /// Returns whether the store was merged into an earlier one.
  bool merge_store(LineAccess line, int bytes, Cycle now);
  /// Whether a write of so many bytes covers at most half of these sectors.
  bool is_sparse(int bytes, SectorMask sectors) const {
    return 2 * bytes <= sector_count(sectors) * gpu_.cache.sector_bytes;
  }
  /// Applies a store to the line's tags: local memory is kept in L1, and global memory follows
  /// `l1.write_policy`.
  void write_tags(const Access& access, LineAccess line, Cycle now);
  SectorCache::Entry touch(std::uint64_t line);
  void load(Access& access, Cycle now, Counters& counters);
  void store(Access& access, const MemoryRequest& common, LineAccess line, Cycle now);

  const GpuConfig& gpu_;
  int bytes_;
  std::optional<SectorCache> tags_;  ///< Made on first use, as is `ready_`.
  // NOLINTNEXTLINE(modernize-avoid-c-arrays): a vector would touch every page to zero it.
  std::unique_ptr<SectorTimes[]> ready_;  ///< For each line. Only valid sectors have a time.
  Cycle tags_free_ = 0;
  std::int64_t tag_passes_ = 0, sent_flits_ = 0, read_sectors_ = 0;
  FineTime port_free_ = 0, flit_time_;
  int missed_sectors_ = 0;
  std::int64_t stored_sectors_ = 0, acknowledged_sectors_ = 0;
  Cycle stores_done_ = 0;
  std::deque<Acknowledgement> acknowledgements_;
  /// The last search of `acknowledgements_`: a count of sectors, and when it is exceeded.
  mutable std::int64_t searched_for_ = -1;
  mutable Cycle found_ = 0;
  std::vector<MemoryRequest> requests_;
  std::vector<HeldStore> held_stores_;  ///< Oldest first.
};

}  // namespace hgemmsim::timing

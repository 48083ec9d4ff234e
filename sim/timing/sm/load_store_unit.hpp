#pragma once

#include <deque>
#include <queue>
#include <tuple>
#include <vector>

#include "sim/timing/sm/access_queue.hpp"
#include "sim/timing/sm/l1_cache.hpp"
#include "sim/timing/sm/tensor_queue.hpp"

namespace hgemmsim::timing {

/// The callbacks through which the load-store unit and the asynchronous unit wake warps.
class AccessListener {
 public:
  virtual ~AccessListener() = default;
  /// One of the warp's scoreboards now has a release time, or its last access is complete.
  virtual void on_progress(Warp& warp) = 0;
  /// A fence, or a wait for an asynchronous unit, lets the warp go on at `time`.
  virtual void on_wait_over(Warp& warp, Cycle time) = 0;
  /// The copies before an arrival at an mbarrier have landed.
  virtual void on_copies_landed(Warp& warp, Cycle time) = 0;
  /// The warp's arrival at a block barrier has passed the accesses that were queued before it.
  virtual void on_barrier(const Access& arrival) = 0;
  /// A sub-core's queue is no longer full.
  virtual void on_queue_space(int sub_core) = 0;
};

/// An SM's path to shared memory and L1. An access waits in its sub-core until its operands are
/// sent and the SM's queue has room, then takes the banks for a cycle a wavefront. A global load
/// waits behind the tags for its data, or for its turn, and leaves the banks to others until then.
class LoadStoreUnit {
 public:
  LoadStoreUnit(const GpuConfig& gpu, int l1_bytes, const TensorQueue& wgmma,
                AccessListener& listener);

  /// Queues the instruction that the warp issues now. Returns whether the sub-core's queue is full.
  bool accept(Warp& warp, Cycle now);

  Cycle next_event() const { return next_event_; }
  /// Runs the cycle next_event().
  void step(Cycle now, Counters& counters);

  /// Brings the accesses that are likely to be needed soon into the host's cache.
  void prefetch() const;

  L1Cache& l1() { return l1_; }
  std::span<MemoryRequest> requests() { return l1_.requests(); }
  bool awaits_responses() { return !pending_.empty() || !requests().empty(); }
  /// Reads the responses to requests(). No response is earlier than `now`.
  void take_responses(Cycle now);

  Cycle stores_done() const { return l1_.stores_done(); }
  BusyTimes busy_times() const {
    BusyTimes busy = l1_.busy_times();
    busy.access_banks = static_cast<double>(busy_cycles_);
    busy.cluster_network = remote_time_;
    return busy;
  }

 private:
  struct Return {
    Cycle ready;
    std::uint64_t order;
    Access* access;
    bool operator<(const Return& other) const {
      return std::tie(ready, order) > std::tie(other.ready, other.order);
    }
  };

  template <class Visit>
  void for_each_queue(Visit visit);
  void send_operands(Cycle now);
  /// A global access holds its registers until it reaches the tags, others until they are sent.
  void release_operands(const Access& access, Cycle now);
  /// Grants the banks to a queued access or to returning data. Returns false if neither waits.
  bool arbitrate(Cycle now, Counters& counters);
  /// When the queue's oldest access can enter the banks. `load_time` is L1Cache::accepts_load().
  Cycle start_time(const AccessQueue& queue, Cycle load_time) const;
  void start(Access& access, Cycle now, Counters& counters);
  void start_global(Access& access, Cycle now, Counters& counters);
  void await_data(Access& access);
  void return_data(Access& access, Cycle now);
  /// Returns when the last wavefront is through.
  Cycle use_banks(const Access& access, Cycle now);
  /// As use_banks(), for passes that touch no data and so never wait for a wgmma.
  Cycle use_pipeline(int wavefronts, Cycle now);
  void complete(Access& access, Cycle time);
  Cycle find_next_event();

  Cycle next_event_ = kNever;
  Cycle operands_ready_ = kNever;  ///< When the first unsent access has its operands.
  Cycle banks_free_ = 0, busy_cycles_ = 0;
  FineTime remote_free_ = 0;  ///< When the port to other SMs' shared memory is free.
  FineTime remote_time_ = 0;  ///< How long that port has been busy.
  Cycle return_credit_ = 0;   ///< Bank time that returning data is owed.
  int queued_ = 0;            ///< Accesses in the SM's queue.
  int queued_hits_ = 0;       ///< L1 hits that wait for the banks after their tag lookup.
  std::uint64_t next_order_ = 0;
  const GpuConfig& gpu_;
  const TensorQueue& wgmma_;
  AccessListener& listener_;
  std::vector<AccessQueue> queues_;
  std::priority_queue<Return> returns_;
  std::vector<Access*> pending_, unused_;
  std::deque<Access> accesses_;
  L1Cache l1_;
};

}  // namespace hgemmsim::timing

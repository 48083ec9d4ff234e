#pragma once

#include <queue>
#include <string>
#include <tuple>
#include <vector>

#include "sim/timing/sm/block.hpp"
#include "sim/timing/sm/cluster.hpp"
#include "sim/timing/sm/copy_engine.hpp"
#include "sim/timing/sm/load_store_unit.hpp"
#include "sim/timing/sm/tcgen05_unit.hpp"

namespace hgemmsim::timing {

/// The asynchronous operations of an SM: mbarriers, TMA copies, wgmma, tcgen05 and the cluster
/// barrier. A message to another SM takes at least cluster.latency, and so arrives in a later
/// window.
class AsyncUnit final : private CopyEngine::Listener {
 public:
  /// The warp may go on at `until`; if that is kNever, the listener will be told when.
  struct Delay {
    Cycle until = 0;
    Stall reason = Stall::wait;
  };

  AsyncUnit(const GpuConfig& gpu, const Program& program, L1Cache& l1,
            std::span<TensorQueue> tensor_queues, AccessListener& listener);

  /// Issues an asynchronous instruction that has just left the warp's instruction buffer.
  Delay issue(Warp& warp, const Step& step, Cycle now, Counters& counters);
  /// The cp.async copies before the warp's oldest deferred arrival have landed.
  void note_copies_landed(Warp& warp, Cycle time);
  void note_exit(Warp& warp, Cycle now);

  Cycle next_event() const { return next_event_; }
  /// Runs the cycle next_event().
  void step(Cycle now);

  bool awaits_responses() const { return engine_.awaits_responses(); }
  /// As CopyEngine::take_responses.
  void take_responses(Cycle now);
  Cycle stores_done() const { return engine_.stores_done(); }
  BusyTimes busy_times() const {
    BusyTimes busy = tcgen05_.busy_times();
    busy.tma = engine_.busy_time();
    return busy;
  }
  std::uint64_t take_multiply_adds() { return tcgen05_.take_multiply_adds(); }

 private:
  struct Event {
    enum class Kind : std::uint8_t { signal, review, time_limit, group_read };

    Cycle time = 0;
    Kind kind = Kind::signal;
    std::shared_ptr<Cluster> cluster;
    int subject = 0;  ///< The block's rank for a review; otherwise the warp's index in the cluster.
    Signal signal;
    const Instruction* commit = nullptr;
    std::uint64_t order = 0;

    bool operator<(const Event& other) const {
      return std::tie(time, order) > std::tie(other.time, other.order);
    }
  };

  void on_read(const CopyEngine::Job& commit, Cycle time) override;
  void on_landed(const CopyEngine::Job& job) override;

  void post(Event event);
  void handle(const Event& event);
  /// Whether the event is the time limit of a wait that has already ended.
  static bool is_stale(const Event& event);
  void find_next_event();
  void send(const std::shared_ptr<Cluster>& cluster, const Signal& signal, Cycle time);
  void note_cluster_arrival(const Block& block, bool completes) const;

  void arrive(Warp& warp, const Instruction& instruction, std::span<const Signal> signals);
  Delay multiply(Warp& warp, const Instruction& instruction);
  /// Starts the first wgmma of a group in each warp of the warpgroup, if all have issued it or
  /// exited. Returns when `last` may go on, or kNever if a warp is missing.
  Cycle start_group(Warp& last);
  /// Queues a wgmma, or commits a group, or both. Returns when the queue has room again.
  Cycle start_product(Warp& warp, const Instruction& instruction);

  Delay use_tensor_memory(Warp& warp, const Instruction& instruction, const Step& step,
                          Counters& counters);
  Delay queue_tcgen05_work(Warp& warp, const Instruction& instruction, const ProductWork& work,
                           Counters& counters);
  /// Frees the block's latest allocation. A trace does not say which one a tcgen05.dealloc names.
  void deallocate(const Block& block);

  void commit_copies(Warp& warp, const Instruction& commit);
  void end_copy_group(Cluster::Member& member, const Instruction& commit);

  Delay wait(Warp& warp, const Instruction& instruction, const Step& step);
  /// When a warp may go on whose wait has just ended.
  Cycle release_time(const Cluster& cluster, int member, Opcode wait) const;
  void start_time_limit(const std::shared_ptr<Cluster>& cluster, int member, Cycle time);
  /// Releases the block's warps whose waits are over, `delay` cycles later than usual.
  void review(const std::shared_ptr<Cluster>& cluster, int rank, Cycle delay = 0);

  Cycle next_event_ = kNever;
  Cycle now_ = 0;
  const GpuConfig& gpu_;
  const Program& program_;
  AccessListener& listener_;
  CopyEngine engine_;
  std::span<TensorQueue> tensor_queues_;
  Tcgen05Unit tcgen05_;
  std::priority_queue<Event> events_;
  std::uint64_t next_order_ = 0;
};

/// One line for each warp of the block that waits on its cluster.
std::string describe_cluster_waits(const Block& block, const Program& program);

}  // namespace hgemmsim::timing

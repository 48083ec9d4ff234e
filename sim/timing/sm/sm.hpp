#pragma once

#include <vector>

#include "sim/timing/occupancy.hpp"
#include "sim/timing/sm/async_unit.hpp"
#include "sim/timing/sm/block.hpp"
#include "sim/timing/sm/fetch_cache.hpp"
#include "sim/timing/sm/load_store_unit.hpp"
#include "sim/timing/sm/sub_core.hpp"

namespace hgemmsim::timing {

/// The description of a launch that all its SMs share.
struct Kernel {
  const GpuConfig& gpu;
  TraceSource& source;
  const Program& program;
  std::vector<Operation> operations;
  Occupancy occupancy;
  std::uint64_t max_warp_instructions;
  std::uint8_t counted_counters;  ///< See Scoreboard::reset().
  SmObserver* observer;
  std::optional<int> observed_sm;
  bool is_cold = false;  ///< Whether the previous launch ran other code.
  bool uses_tcgen05 = false;
};

/// A streaming multiprocessor during one launch. It follows each warp from one instruction to the
/// next, and interacts with the rest of the GPU only between calls of advance().
class Sm final : private AccessListener {
 public:
  /// An atomic that waits for its turn among those of all SMs.
  struct OrderedEvent {
    Cycle issued;
    Warp* warp;
  };

  Sm(const Kernel& kernel, int index, FetchCache& instruction_cache);

  /// Assigns a block that starts at `arrival`, which is not before the next window. The SM must
  /// have a free slot.
  void assign(std::uint64_t block, Cycle arrival, std::shared_ptr<Cluster> cluster, int rank);

  /// Runs the cycles from `start` until `end`. The requests of the window before have been served.
  void advance(Cycle start, Cycle end, Workspace& workspace);

  /// What the SM reports after a window. It fits one line of the host's cache.
  struct alignas(64) Status {
    /// The cycle of the SM's next event; 0 if it has responses or resolved atomics to read.
    Cycle next_event = kNever;
    std::span<MemoryRequest> requests;
    std::uint64_t instructions = 0;
    std::uint64_t multiply_adds = 0;  ///< Tensor-core work issued in this window.
    Cycle tensor_cores_free = 0, empty_from = 0;
    bool has_events = false;  ///< Whether the SM has ordered events or ended blocks.
  };
  Status take_status();
  const std::vector<OrderedEvent>& ordered_events() const { return ordered_; }
  /// The blocks that have just ended. The caller clears the list.
  std::vector<EndedBlock>& ended_blocks() { return ended_; }

  /// When the SM's last block ended and its last store was acknowledged.
  Cycle done_time() const {
    return std::max({last_end_, lsu_.stores_done(), async_.stores_done()});
  }
  /// The cycles before `now` in which the SM held a block, and its sub-cores a warp.
  Cycle occupied_cycles(Cycle now) const { return blocks_resident_.cycles(now); }
  Cycle scheduler_cycles(Cycle now) const;
  BusyTimes busy_times() const {
    BusyTimes busy = lsu_.busy_times();
    busy.add(async_.busy_times());
    return busy;
  }
  Cycle fetch_cycles() const { return instruction_cache_.busy_cycles() - earlier_fetch_cycles_; }

  /// Throws KernelHang if a block is still resident. Call it once the GPU has no more events.
  void refuse_stuck_blocks() const;

 private:
  struct Arrival {
    std::uint64_t block;
    Cycle time;
    std::shared_ptr<Cluster> cluster;
    int rank;
  };

  void on_progress(Warp& warp) override;
  void on_wait_over(Warp& warp, Cycle time) override { resume(warp, time); }
  void on_copies_landed(Warp& warp, Cycle time) override { async_.note_copies_landed(warp, time); }
  void on_barrier(const Access& arrival) override;
  void on_queue_space(int sub_core) override;

  template <class SubCores>
  void run_until(Cycle end, SubCores sub_cores);
  template <class SubCores>
  Cycle next_unit_event(const SubCores& sub_cores) const;

  void start_next_block();
  void start_warp(Block& block, int index);

  /// Carries out the instruction that the warp issues now.
  void execute(Warp& warp);
  void synchronise(Warp& warp, const Step& step);
  void hold(Warp& warp, Stall reason);
  void resume(Warp& warp, Cycle time);
  void release_barriers(Block& block, Cycle time);

  /// Finds when the warp's next instruction has all that it depends on, and charges the wait.
  void schedule(Warp& warp);
  void make_ready(Warp& warp, const Operation& operation);
  bool refill(Warp& warp);
  bool await_counter(Warp& warp, std::uint32_t pc, int counter, Cycle time);
  void charge(Warp& warp, std::uint32_t pc, Cycle until, Stall reason) {
    if (until <= warp.charged) return;
    workspace_->instructions[pc].warp_cycles[static_cast<int>(reason)] += until - warp.charged;
    warp.tell(pc, reason, warp.charged, until);
    warp.charged = until;
  }

  void exit(Warp& warp);
  void retire(Warp& warp);

  Cycle now_ = 0, window_end_ = 0, next_arrival_ = kNever;
  Workspace* workspace_ = nullptr;
  const Operation* operations_;
  const Kernel& kernel_;
  int index_;
  std::vector<SubCore> sub_cores_;
  std::vector<TensorQueue> tensor_queues_;  ///< One for each sub-core.
  FetchCache& instruction_cache_;
  Cycle earlier_fetch_cycles_ = instruction_cache_.busy_cycles();
  FetchCache constant_cache_;
  LoadStoreUnit lsu_;
  AsyncUnit async_;
  std::vector<Block> blocks_;
  std::deque<Arrival> arrivals_;
  std::vector<OrderedEvent> ordered_;
  std::vector<EndedBlock> ended_;
  std::uint16_t started_blocks_ = 0;
  std::vector<Warp*> released_;
  Residency blocks_resident_;
  std::size_t next_sub_core_ = 0;
  Cycle launcher_free_ = 0, barrier_free_ = 0, last_end_ = 0;
  std::uint64_t instructions_ = 0, unreported_multiply_adds_ = 0;
  bool is_observed_ = false;
};

}  // namespace hgemmsim::timing

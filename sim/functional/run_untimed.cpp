// Blocks run in windows, as they do in the timing model. Within a window the SMs run in parallel
// and see only their own global writes. The writes are then published, and the atomics whose
// results are used take effect in a fixed order.
#include <fmt/format.h>

#include <algorithm>
#include <memory>
#include <optional>
#include <utility>

#include "sim/base/error.hpp"
#include "sim/base/platform/thread_team.hpp"
#include "sim/base/text.hpp"
#include "sim/functional/executor.hpp"
#include "sim/functional/needed_values.hpp"
#include "sim/functional/warp.hpp"
#include "sim/isa/operand_access.hpp"
#include "sim/sync/cluster_sync.hpp"
#include "sim/trace/bulk_copy.hpp"

namespace hgemmsim {
namespace {

/// The state of one SM, which one thread at a time advances.
struct alignas(64) UntimedSm {
  int index = 0;
  TraceChunk chunk;
  Cycle clock = 0;  ///< It counts instructions, so that time passes for a kernel that polls it.
  /// Whether the running cluster has written or polled global memory. That ends its window, which
  /// bounds the write log and lets the block that it may be waiting for make progress.
  bool has_communicated = false;
  std::vector<std::pair<BlockTrace*, int>> ordered;  ///< The warps that await an ordered atomic.
};

bool may_write_global(const Instruction& instruction) {
  const Opcode opcode = instruction.opcode;
  if (copies_in_bulk(opcode)) return instruction.copy_to.space == Space::global;
  return opcode == Opcode::st && functional::may_touch(instruction.address, Space::global);
}

/// Runs the warps of one block round-robin, one trace chunk at a time.
class UntimedBlock {
 public:
  UntimedBlock(TraceSource& source, UntimedSm& sm, std::uint64_t index, ClusterSync& sync,
               std::uint64_t most)
      : program_(&source.program()),
        sm_(&sm),
        sync_(&sync),
        first_member_(sync.first_member(place_of_block(source.launch(), index).rank)),
        index_(index),
        max_warp_instructions_(most),
        trace_(source.open_block(index, sm.index)),
        warps_(source.launch().warps_per_block()),
        barriers_(source.launch().warps_per_block()) {}

  bool finished() const { return barriers_.live_warps() == 0; }

  /// Runs one chunk of each ready warp, and returns whether any warp ran.
  bool run_round() {
    bool moved = false;
    for (std::size_t index = 0; index < warps_.size(); ++index) {
      if (warps_[index].finished || warps_[index].barrier || !end_wait(index)) continue;
      advance(index);
      moved = true;
    }
    return moved;
  }

  std::string describe_waits() const {
    std::string text;
    for (int index = 0; index < std::ssize(warps_); ++index) {
      if (const std::optional<int> barrier = warps_[index].barrier)
        text += fmt::format("\n  {} waits at barrier {}", describe(index), *barrier);
      if (const int member = first_member_ + index; sync_->wait_of(member) != nullptr)
        text += fmt::format("\n  {} waits {}", describe(index), sync_->describe_wait(member));
    }
    return text;
  }

 private:
  struct WarpProgress {
    bool finished = false;
    bool may_fail = false;
    std::optional<int> barrier;
    std::uint32_t pc = 0;
    std::uint64_t instructions = 0;
  };

  /// Tries to end a warp's wait in ClusterSync. Returns false if the warp must keep waiting.
  bool end_wait(int index) {
    const int member = first_member_ + index;
    if (sync_->wait_of(member) == nullptr || sync_->try_end_wait(member)) return true;
    if (!warps_[index].may_fail || !sync_->may_give_up(member)) return false;
    trace_->fail_wait(index, sync_->give_up(member));
    return true;
  }

  void signal(int index, const TraceEvent& event, const LaneAddresses* entries,
              const BulkCopy*& copies) {
    const Instruction& instruction = program_->instructions[event.pc];
    const Opcode opcode = instruction.opcode;
    const int member = first_member_ + index;
    signals_.clear();
    if (uses_mbarrier(opcode)) append_signals(instruction, event.enabled, entries, signals_);
    for (int i = 0; copies_in_bulk(opcode) && i < event.value; ++i, ++copies) {
      if (instruction.copy_to.space != Space::shared) continue;
      for_each_landing(instruction, *copies,
                       [&](const Signal& landing, int /*rank*/) { signals_.push_back(landing); });
    }
    if (opcode == Opcode::cluster_arrive) sync_->arrive(member);
    if (opcode == Opcode::wgmma_commit || instruction.modifiers.commits) sync_->commit(member);
    warps_[index].may_fail = (event.flags & TraceEvent::may_fail) != 0;
    if (awaits_others(opcode)) return sync_->begin_wait(member, instruction, signals_);
    for (const Signal& one : signals_) sync_->signal(one);
  }

  void advance(int index) {
    WarpProgress& warp = warps_[index];
    TraceChunk& chunk = sm_->chunk;
    trace_->next(index, chunk);
    sm_->clock += chunk.events.size();
    const LaneAddresses* entries = chunk.addresses.data();
    const BulkCopy* copies = chunk.copies.data();
    for (const TraceEvent& event : chunk.events) {
      warp.pc = event.pc;
      if (event.flags == 0) continue;
      const Instruction& instruction = program_->instructions[event.pc];
      if ((event.flags & TraceEvent::signals) != 0) signal(index, event, entries, copies);
      if ((event.flags & TraceEvent::has_addresses) != 0)
        entries += address_entries(instruction.opcode);
      if ((event.flags & TraceEvent::arrives) != 0) arrive(index, event);
      if ((event.flags & TraceEvent::timed) != 0) trace_->resolve(index, sm_->clock);
      if ((event.flags & TraceEvent::ordered) != 0) sm_->ordered.emplace_back(trace_.get(), index);
      sm_->has_communicated |= (event.flags & (TraceEvent::timed | TraceEvent::ordered)) != 0 ||
                               may_write_global(instruction);
    }
    warp.instructions += chunk.events.size();
    if (warp.instructions > max_warp_instructions_) {
      throw KernelHang(fmt::format("{} has issued {} instructions and seems to loop forever",
                                   describe(index), with_commas(max_warp_instructions_)));
    }
    if (!chunk.finished) return;
    warp.finished = true;
    sync_->exit(first_member_ + index);
    barriers_.exit_warp();
    release_barriers();
  }

  void arrive(int index, const TraceEvent& event) {
    const BarrierArrival arrival = BarrierArrival::unpack(event.value);
    if (program_->instructions[event.pc].opcode == Opcode::bar_arrive) {
      barriers_.arrive(arrival);
    } else {
      barriers_.arrive_and_wait(arrival, index);
      warps_[index].barrier = arrival.barrier;
    }
    release_barriers();
  }

  void release_barriers() {
    barriers_.release_completed([&](const auto& barrier) {
      for (const int index : barrier.waiters) warps_[index].barrier.reset();
    });
  }

  std::string describe(int warp) const {
    return fmt::format("warp {} of block {}, at instruction {} ({}),", warp, index_,
                       warps_[warp].pc, program_->instructions[warps_[warp].pc].original);
  }

  const Program* program_;
  UntimedSm* sm_;
  ClusterSync* sync_;
  int first_member_;
  std::vector<Signal> signals_;
  std::uint64_t index_, max_warp_instructions_;
  std::unique_ptr<BlockTrace> trace_;
  std::vector<WarpProgress> warps_;
  BlockBarriers<int> barriers_;
};

/// Runs the blocks of one cluster round-robin, and detects a deadlock among them.
class UntimedCluster {
 public:
  UntimedCluster(TraceSource& source, UntimedSm& sm, std::uint64_t index,
                 std::uint64_t max_warp_instructions)
      : program_(source.program()), sm_(sm), sync_(source.program(), source.launch()) {
    for (int rank = 0; std::cmp_less(rank, source.launch().cluster.count()); ++rank)
      blocks_.emplace_back(source, sm, block_at_place(source.launch(), {index, rank}), sync_,
                           max_warp_instructions);
  }

  bool finished() const { return std::ranges::all_of(blocks_, &UntimedBlock::finished); }

  void run_window() {
    // A long window keeps the cluster's registers and shared memory in the host's cache.
    constexpr int kMaxRounds = 64;
    sm_.has_communicated = false;
    for (int round = 0; round < kMaxRounds && !sm_.has_communicated && !finished(); ++round)
      run_round();
  }

 private:
  void run_round() {
    bool moved = false;
    for (UntimedBlock& block : blocks_) moved |= block.run_round();
    if (moved) return;
    std::string message = program_.name + " hangs:";
    for (const UntimedBlock& block : blocks_) message += block.describe_waits();
    throw KernelHang(message);
  }

  const Program& program_;
  UntimedSm& sm_;
  ClusterSync sync_;
  std::vector<UntimedBlock> blocks_;
};

/// Room for one resident cluster.
struct ClusterSlot {
  std::optional<std::uint64_t> index;       ///< Empty if the slot is free.
  std::unique_ptr<UntimedCluster> cluster;  ///< Made in the cluster's first window.

  void run_window(TraceSource& source, UntimedSm& sm, std::uint64_t max_warp_instructions) {
    if (!index) return;
    if (cluster == nullptr)
      cluster = std::make_unique<UntimedCluster>(source, sm, *index, max_warp_instructions);
    cluster->run_window();
    if (cluster->finished()) *this = {};
  }
};

}  // namespace

void run_untimed(TraceSource& source, int resident_blocks, std::uint64_t max_warp_instructions,
                 UntimedWorkers workers) {
  const std::uint64_t clusters = cluster_grid(source.launch()).count();
  const auto room =
      divide_up<std::uint64_t>(std::max(resident_blocks, 1), source.launch().cluster.count());
  const int sm_count = static_cast<int>(
      std::min<std::uint64_t>({room, clusters, static_cast<std::uint64_t>(workers.sms)}));
  std::vector<UntimedSm> sms(sm_count);
  for (int sm = 0; sm < sm_count; ++sm) sms[sm].index = sm;
  std::vector<ClusterSlot> slots(std::min(room, clusters));
  ThreadTeam team(std::max(std::min(workers.threads, sm_count), 1));
  const ThreadTeam::Task run_sm = [&](int sm, int /*member*/) {
    for (std::size_t slot = sm; slot < slots.size(); slot += sm_count)
      slots[slot].run_window(source, sms[sm], max_warp_instructions);
  };
  for (std::uint64_t next = 0;;) {
    for (ClusterSlot& slot : slots) {
      if (!slot.index && next < clusters) slot.index = next++;
    }
    if (std::ranges::none_of(slots, [](const ClusterSlot& slot) { return slot.index.has_value(); }))
      return;
    team.run(sm_count, run_sm);
    source.publish();
    for (UntimedSm& sm : sms) {
      for (const auto& [trace, warp] : sm.ordered) trace->resolve(warp, sm.clock);
      sm.ordered.clear();
    }
  }
}

}  // namespace hgemmsim

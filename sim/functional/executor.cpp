#include "sim/functional/executor.hpp"

#include <algorithm>
#include <cstring>
#include <map>
#include <mutex>
#include <utility>

#include "sim/base/error.hpp"
#include "sim/functional/lane_math.hpp"
#include "sim/functional/needed_values.hpp"
#include "sim/functional/slice_obstacles.hpp"
#include "sim/functional/warp.hpp"
#include "sim/isa/cluster.hpp"
#include "sim/isa/group_scratch.hpp"
#include "sim/isa/tensor_map.hpp"
#include "sim/sync/cluster_sync.hpp"

namespace hgemmsim {
namespace functional {
namespace {

struct BlockStorage {
  BlockState state;
  std::vector<Warp> warps;
};

/// A free list: the storage of an SM's finished blocks, which its next blocks reuse.
using SpareStorage = std::vector<std::unique_ptr<BlockStorage>>;

/// Gives the blocks of a cluster one array of shared memory, whichever of them starts first.
class ClusterMemories {
 public:
  ClusterMemories(U64 block_bytes, bool checked) : block_bytes_(block_bytes), checked_(checked) {}

  void attach(BlockState& block, U64 index) {
    const Launch& launch = block.launch->launch;
    const U64 blocks = launch.cluster.count();
    const ClusterPlace place = place_of_block(launch, index);
    block.rank = place.rank;
    block.shared_bytes = block_bytes_;
    if (blocks == 1 && block.cluster != nullptr) return reset(*block.cluster, *block.launch);

    const std::scoped_lock lock(mutex_);
    auto& [cluster, attached] = starting_[place.cluster];
    if (attached == 0) {
      cluster = std::make_shared<ClusterState>();
      reset(*cluster, *block.launch);
    }
    block.cluster = cluster;
    if (++attached == blocks) starting_.erase(place.cluster);
  }

 private:
  void reset(ClusterState& cluster, const LaunchState& launch) const {
    const U64 blocks = launch.launch.cluster.count();
    cluster.shared.assign(blocks * block_bytes_, {});
    cluster.warps.assign(blocks * launch.launch.warps_per_block(),
                         {.registers = initial_registers(launch.program)});
    cluster.exited_blocks = 0;
    cluster.tensor_memories.clear();
    cluster.tensor_checks = {};
    if (launch.has_allocator_state) reset_allocator_states(cluster, launch);
    cluster.checks.resize(checked_ ? blocks : 0);
    for (SharedMemoryChecks& checks : cluster.checks)
      checks.reset(launch.program.shared_base, block_bytes_);
  }

  static void reset_allocator_states(ClusterState& cluster, const LaunchState& launch) {
    cluster.allocator_states = {};
    Mbarrier barrier;  // The signals of one mbarrier follow each other.
    for (const Signal& signal : startup_signals(launch.program, launch.launch.cluster.count())) {
      barrier.apply(signal);
      const U64 state = barrier.state();
      const U32 offset = (signal.barrier & kSharedOffsetMask) - kAllocatorStateAddress;
      std::memcpy(&cluster.allocator_states[signal.rank()][offset], &state, sizeof state);
    }
  }

  U64 block_bytes_;
  bool checked_;
  std::mutex mutex_;
  std::map<U64, std::pair<std::shared_ptr<ClusterState>, U64>> starting_;
};

/// The functional execution of one resident block (CTA).
class RunningBlock final : public BlockTrace {
 public:
  RunningBlock(LaunchState& launch, const DecodedProgram& code, U64 index, int sm,
               std::shared_ptr<SpareStorage> spares, ClusterMemories& memories)
      : spares_(std::move(spares)) {
    if (spares_->empty()) spares_->push_back(std::make_unique<BlockStorage>());
    storage_ = std::move(spares_->back());
    spares_->pop_back();

    const std::size_t warps = launch.launch.warps_per_block();
    BlockState& state = storage_->state;
    state.launch = &launch;
    state.index = launch.launch.grid.at(index);
    state.linear_index = index;
    state.sm = sm;
    state.work_requests = 0;
    memories.attach(state, index);
    state.local.assign((warps * launch.launch.warp_size + kWarpSize) * launch.program.local_bytes,
                       {});
    storage_->warps.resize(warps);
    for (std::size_t warp = 0; warp < warps; ++warp) storage_->warps[warp].reset(code, state, warp);
  }

  ~RunningBlock() override {
    storage_->state.cluster->exited_blocks |= 1U << storage_->state.rank;
    spares_->push_back(std::move(storage_));
  }

  void next(int warp, TraceChunk& chunk) override {
    Warp& running = storage_->warps[warp];
    if (running.vote().instruction != nullptr) count_votes(running.vote());
    running.run(chunk);
  }

  void resolve(int warp, Cycle issued) override {
    Warp& running = storage_->warps[warp];
    // An ordered atomic bypasses the write logs, which may have grown since the last publish().
    if (running.awaits_order()) storage_->state.launch->global.publish();
    running.resolve(issued);
  }

  void fail_wait(int warp, LaneMask lanes) override { storage_->warps[warp].fail_wait(lanes); }

 private:
  /// Computes the result of a bar.red when its first warp resumes. All the others have voted by
  /// then.
  void count_votes(BarrierVote own) {
    const auto took_part = [&](const Warp& warp) {
      return warp.vote().instruction != nullptr && warp.vote().barrier == own.barrier;
    };
    U32 threads = 0;
    U32 true_votes = 0;
    for (const Warp& warp : storage_->warps) {
      threads += took_part(warp) ? warp.vote().threads : 0;
      true_votes += took_part(warp) ? warp.vote().true_votes : 0;
    }
    const Reduction mode = own.instruction->modifiers.reduction;
    U32 result = true_votes;
    if (mode == Reduction::all || mode == Reduction::bit_and)
      result = true_votes == threads ? 1 : 0;
    if (mode == Reduction::any || mode == Reduction::bit_or) result = true_votes != 0 ? 1 : 0;
    for (Warp& warp : storage_->warps) {
      if (took_part(warp)) warp.end_vote(result);
    }
  }

  std::shared_ptr<SpareStorage> spares_;
  std::unique_ptr<BlockStorage> storage_;
};

std::vector<bool> needed_instructions(const Program& program, Values values) {
  if (values == Values::without_data) return find_needed_values_without_data(program);
  return values == Values::for_timing ? find_needed_values(program)
                                      : std::vector<bool>(program.instructions.size(), true);
}

bool needs_maps_in_memory(const Program& program, bool maps_apart) {
  // If no parameter is large enough to hold a tensor map, the map must be in global memory.
  const auto holds_map = [](const Parameter& one) { return one.bytes >= kTensorMapBytes; };
  return may_edit_tensor_maps(program) ||
         (!maps_apart &&
          std::ranges::count(program.instructions, Opcode::cp_tensor, &Instruction::opcode) != 0 &&
          std::ranges::none_of(program.parameters, holds_map));
}

bool touches_global_data(const Program& program, const std::vector<bool>& needed, bool maps_apart) {
  if (needs_maps_in_memory(program, maps_apart)) return true;
  for (std::size_t pc = 0; pc < needed.size(); ++pc) {
    if (needed[pc] && may_touch(program.instructions[pc].address, Space::global)) return true;
  }
  return false;
}

/// The functional simulator of one launch.
class Executor final : public TraceSource {
 public:
  Executor(const Program& program, const Launch& launch, std::vector<MemoryRegion> regions,
           const GpuConfig& gpu, const std::vector<bool>& needed, Values values,
           LaunchEffects* effects, RegionFiller fill)
      : state_{program,
               launch,
               gpu,
               lane_kernels(),
               {program, launch, gpu},
               {std::move(regions), program, gpu.sm.count, std::move(fill)},
               effects,
               std::vector<std::string>(gpu.sm.count),
               std::vector<HazardLog>(gpu.sm.count),
               false,
               values == Values::without_data},
        started_(started_launch(launch)),
        prints_(effects != nullptr && std::ranges::count(program.instructions, Opcode::system_call,
                                                         &Instruction::opcode) != 0),
        code_(decode_program(state_, needed, values == Values::checked)),
        memories_(reachable_shared_bytes(program, launch), values == Values::checked),
        spares_(std::max(gpu.sm.count, 1)) {
    for (auto& spares : spares_) spares = std::make_shared<SpareStorage>();
  }

  ~Executor() override {
    if (state_.effects == nullptr) return;
    collect_prints();
    std::vector<bool>& touched = state_.effects->touched;
    for (std::size_t i = 0; i < touched.size(); ++i) touched[i] = state_.global.was_touched(i);
    HazardLog hazards;
    for (const HazardLog& of_sm : state_.hazards) hazards.merge(of_sm);
    state_.effects->hazards = hazards.by_source_line(state_.program);
  }

  const Program& program() const override { return state_.program; }
  const Launch& launch() const override { return started_; }

  std::unique_ptr<BlockTrace> open_block(std::uint64_t block, int sm) override {
    if (started_.started_clusters != 0)
      block = block_at_place(state_.launch, place_of_block(started_, block));
    return std::make_unique<RunningBlock>(state_, code_, block, sm, spares_.at(sm), memories_);
  }

  void publish() override {
    state_.global.publish();
    if (prints_) collect_prints();
  }

 private:
  void collect_prints() {
    for (std::string& text : state_.printed) state_.effects->printed += std::exchange(text, {});
  }

  LaunchState state_;
  Launch started_;
  bool prints_;
  DecodedProgram code_;
  ClusterMemories memories_;
  /// Indexed by SM. Shared, since a block may outlive the executor.
  std::vector<std::shared_ptr<SpareStorage>> spares_;
};

}  // namespace
}  // namespace functional

bool needs_global_data(const Program& program, Values values, bool maps_apart) {
  return functional::touches_global_data(program, functional::needed_instructions(program, values),
                                         maps_apart);
}

std::unique_ptr<TraceSource> make_executor(const Program& program, const Launch& launch,
                                           std::vector<MemoryRegion> regions, const GpuConfig& gpu,
                                           Values values, LaunchEffects* effects,
                                           RegionFiller fill) {
  if (program.instructions.empty()) throw InputError(program.name + " has no instructions");
  check_cluster(launch);
  if (program.uses_pairs && launch.cluster.count() % 2 != 0) {
    throw InputError(program.name +
                     " uses .cta_group::2, so it needs clusters of an even number of blocks");
  }
  if (values == Values::without_data && functional::needs_maps_in_memory(program, false))
    throw functional::SliceObstacle("its TMA descriptors lie in global memory");
  const std::vector<bool> needed = functional::needed_instructions(program, values);
  for (const MemoryRegion& region : regions) {
    if (region.data == nullptr && region.bytes != 0 &&
        functional::touches_global_data(program, needed, true)) {
      throw InputError(program.name + " needs the contents of buffer " + region.name);
    }
  }
  if (effects != nullptr) *effects = {.touched = std::vector<bool>(regions.size())};
  Launch on_gpu = launch;
  on_gpu.warp_size = gpu.isa.warp_size;
  return std::make_unique<functional::Executor>(program, on_gpu, std::move(regions), gpu, needed,
                                                values, effects, std::move(fill));
}

}  // namespace hgemmsim

#include "sim/functional/independent_warp.hpp"

#include <algorithm>
#include <utility>

#include "sim/functional/lane_math.hpp"
#include "sim/isa/cluster.hpp"
#include "sim/isa/group_scratch.hpp"

namespace hgemmsim::functional {

AddressSlice::AddressSlice(const Program& program, const Launch& launch,
                           std::vector<MemoryRegion> regions, const GpuConfig& gpu)
    : analysis_(find_timing_slice(program)),
      state_{.program = program,
             .launch = launch,
             .gpu = gpu,
             .kernels = lane_kernels(),
             .constants = {program, launch, gpu},
             .global = {std::move(regions), program, 1, {}},
             .independent_warps = true},
      cluster_(std::make_shared<ClusterState>()) {
  if (gpu.isa.warp_size != kWarpSize) throw SliceObstacle("samples need warps of 32 lanes");
  check_cluster(launch);
  code_ = decode_program(state_, analysis_.needed, false);
  cluster_->shared.resize(launch.cluster.count() * reachable_shared_bytes(program, launch));
}

IndependentWarp::IndependentWarp(AddressSlice& slice) : slice_(slice) {
  block_.launch = &slice.state_;
  block_.cluster = slice.cluster_;
  block_.shared_bytes = reachable_shared_bytes(slice.program(), slice.launch());
  block_.local.resize(std::size_t{slice.program().local_bytes} * kWarpSize *
                      slice.launch().warps_per_block());
}

void IndependentWarp::start(U64 block, int warp, std::span<const LoopJump> jumps) {
  const Launch& launch = slice_.launch();
  block_.index = launch.grid.at(block);
  block_.linear_index = block;
  block_.rank = place_of_block(launch, block).rank;
  block_.arrival_parities.clear();
  warp_.reset(slice_.code_, block_, warp);
  jumps_ = jumps;
  back_edge_.reset();
  visits_.clear();
}

void IndependentWarp::next(TraceChunk& chunk) {
  warp_.run(chunk);
  back_edge_.reset();
  if (chunk.events.empty() || !warp_.took_back_edge()) return;
  back_edge_ = chunk.events.back().pc;
  const U64 visit = ++visits(*back_edge_);
  if (jumps_.empty() || jumps_[0].back_edge != *back_edge_ || jumps_[0].visit != visit) return;
  jump(jumps_[0]);
  jumps_ = jumps_.subspan(1);
}

void IndependentWarp::restore(const Checkpoint& checkpoint) {
  warp_.restore(checkpoint.warp);
  block_.arrival_parities = checkpoint.arrival_parities;
  visits_ = checkpoint.visits;
}

U64& IndependentWarp::visits(U32 back_edge) {
  const auto known = std::ranges::find(visits_, back_edge, &std::pair<U32, U64>::first);
  return known != visits_.end() ? known->second : visits_.emplace_back(back_edge, 0).second;
}

void IndependentWarp::jump(const LoopJump& jump) {
  const auto periods = static_cast<U32>(jump.periods);
  for (const InductionStep& induction : jump.inductions) {
    Row& row = warp_.registers()[induction.index];
    for (int lane = 0; lane < kWarpSize; ++lane) row[lane] += induction.step[lane] * periods;
  }
  visits(jump.back_edge) += jump.periods * jump.period;
}

}  // namespace hgemmsim::functional

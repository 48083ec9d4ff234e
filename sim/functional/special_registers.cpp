#include "sim/functional/special_registers.hpp"

#include <algorithm>

#include "sim/functional/block_state.hpp"
#include "sim/functional/lane_math.hpp"
#include "sim/isa/cluster.hpp"

namespace hgemmsim::functional {
namespace {

U32 component(const Dim3& extent, SpecialRegister name, SpecialRegister x) {
  return std::array{extent.x, extent.y, extent.z}[static_cast<int>(name) - static_cast<int>(x)];
}

U32 cluster_value(SpecialRegister name, const BlockState& block) {
  using enum SpecialRegister;
  const Launch& launch = block.launch->launch;
  const Dim3& size = launch.cluster;
  if (name == cluster_ctarank) return block.rank;
  if (name == cluster_nctarank) return size.count();
  if (name <= cluster_ctaid_z) return component(size.at(block.rank), name, cluster_ctaid_x);
  if (name <= cluster_nctaid_z) return component(size, name, cluster_nctaid_x);
  if (name <= clusterid_z)
    return component(block.index, name, clusterid_x) / component(size, name, clusterid_x);
  return component(cluster_grid(launch), name, nclusterid_x);
}

U64 special_value(SpecialRegister name, const Frame& frame, U32 lane, const Dim3& thread) {
  using enum SpecialRegister;
  const LaunchState& state = *frame.block->launch;
  if (name <= tid_z) return component(thread, name, tid_x);
  if (name <= ntid_z) return component(state.launch.block, name, ntid_x);
  if (name <= ctaid_z) return component(frame.block->index, name, ctaid_x);
  if (name <= nctaid_z) return component(state.launch.grid, name, nctaid_x);
  switch (name) {
    case laneid:
      return frame.first_thread % state.launch.warp_size + lane;
    case warpid:
      return frame.warp;
    case smid:
      return frame.block->sm;
    case nsmid:
      return state.gpu.sm.count;
    case lanemask_eq:
      return 1U << lane;
    case lanemask_lt:
      return low_bits(lane);
    case lanemask_le:
      return low_bits(lane + 1);
    case lanemask_gt:
      return ~low_bits(lane + 1);
    case lanemask_ge:
      return ~low_bits(lane);
    case clock:
      return frame.clock;
    case global_timer:
      return frame.clock * 1000.0 / state.gpu.clocks.sm_mhz;
    case dynamic_smem_size:
      return state.launch.dynamic_shared_bytes;
    default:
      return cluster_value(name, *frame.block);
  }
}

bool differs_by_lane(SpecialRegister name) {
  using enum SpecialRegister;
  return name <= tid_z || name == laneid || (name >= lanemask_eq && name <= lanemask_ge);
}

void advance(Dim3& thread, const Dim3& block) {
  if (++thread.x < block.x) return;
  thread.x = 0;
  if (++thread.y < block.y) return;
  thread.y = 0;
  ++thread.z;
}

}  // namespace

void read_special_register(const Step& step, Frame& frame) {
  const auto name = static_cast<SpecialRegister>(step.in[0]);
  Row low;
  Row high;
  if (differs_by_lane(name)) {
    const Dim3& block = frame.block->launch->launch.block;
    Dim3 thread = block.at(frame.first_thread);
    for (int lane = 0; lane < kWarpSize; ++lane, advance(thread, block))
      low[lane] = special_value(name, frame, lane, thread);
    high.fill(0);
  } else {
    const U64 value = special_value(name, frame, 0, {});
    low.fill(value);
    high.fill(value >> 32);
  }
  frame.write(step.out[0], low);
  frame.write(next_row(step.out[0]), high);
}

bool reads_clock_or_smid(const Instruction& instruction) {
  return std::ranges::any_of(instruction.sources, [](const Operand& source) {
    const auto name = static_cast<SpecialRegister>(source.index);
    return source.kind == Operand::Kind::special &&
           (name == SpecialRegister::clock || name == SpecialRegister::global_timer ||
            name == SpecialRegister::smid);
  });
}

}  // namespace hgemmsim::functional

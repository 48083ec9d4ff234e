#include "sim/functional/warp_rules.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <span>

#include "sim/functional/block_state.hpp"
#include "sim/functional/step_builder.hpp"
#include "sim/sync/cluster_sync.hpp"

namespace hgemmsim::functional {
namespace {

std::span<WarpHistory> histories_of_block(const Frame& frame) {
  const std::size_t warps = frame.block->launch->launch.warps_per_block();
  return std::span(frame.block->cluster->warps).subspan(frame.block->rank * warps, warps);
}

WarpHistory& own_history(const Frame& frame) { return histories_of_block(frame)[frame.warp]; }

/// Throws if one warp of the warpgroup has exited with fewer wgmma than another has executed.
void check_warpgroup(const Frame& frame) {
  const std::span<WarpHistory> warps = histories_of_block(frame);
  const int first = frame.warp / kWarpgroupWarps * kWarpgroupWarps;
  const auto group =
      warps.subspan(first, std::min<std::size_t>(kWarpgroupWarps, warps.size() - first));
  const auto ahead = std::ranges::max_element(group, {}, &WarpHistory::wgmmas);
  if (ahead->wgmmas == 0) return;
  const auto fail = [&](const std::string& cause) {
    throw LaneFault{frame.first_lane(),
                    "breaks the rule that wgmma needs all four warps of a warpgroup: " + cause,
                    KernelFault::Kind::illegal_instruction};
  };
  if (group.size() < kWarpgroupWarps) {
    fail(fmt::format("a block of {} threads leaves this warpgroup only {}",
                     frame.block->launch->launch.block.count(), group.size()));
  }
  for (int i = 0; i < kWarpgroupWarps; ++i) {
    if (!group[i].finished || group[i].wgmmas == ahead->wgmmas) continue;
    fail(fmt::format("warp {} exits after {} of them, but warp {} executes {}", first + i,
                     group[i].wgmmas, first + (ahead - group.begin()), ahead->wgmmas));
  }
}

void count_wgmma(const Step& /*step*/, Frame& frame) {
  ++own_history(frame).wgmmas;
  check_warpgroup(frame);
}

/// Checks the direction of a setmaxnreg. ClusterSync keeps the block's register pool, and stalls a
/// warp that asks for too many.
void change_registers(const Step& step, Frame& frame) {
  const auto wanted = static_cast<U32>(step.instruction->sources[0].value);
  const bool increases = step.instruction->modifiers.register_change == RegisterChange::increase;
  U32& held = own_history(frame).registers;
  if (increases ? wanted < held : wanted > held) {
    throw LaneFault{frame.first_lane(),
                    fmt::format("has {} registers, which setmaxnreg.{} cannot {} to {}", held,
                                increases ? "inc" : "dec", increases ? "lower" : "raise", wanted),
                    KernelFault::Kind::illegal_instruction};
  }
  held = wanted;
}

void arrive_at_cluster_barrier(const Step& /*step*/, Frame& frame) {
  WarpHistory& own = own_history(frame);
  // A lane need not wait, if it learns in another way that the phase is over.
  const auto is_behind = [&](const WarpHistory& other) {
    return !other.finished && other.cluster_phases < own.cluster_phases;
  };
  if (const LaneMask again = frame.enabled & own.lanes_to_wait;
      again != 0 && std::ranges::any_of(frame.block->cluster->warps, is_behind)) {
    throw LaneFault{std::countr_zero(again),
                    "arrives at the cluster barrier a second time before the barrier is complete"};
  }
  if ((frame.enabled & own.lanes_in_phase) != 0) {
    ++own.cluster_phases;
    own.lanes_in_phase = 0;
  }
  own.lanes_in_phase |= frame.enabled;
  own.lanes_to_wait |= frame.enabled;
}

void wait_at_cluster_barrier(const Step& /*step*/, Frame& frame) {
  WarpHistory& own = own_history(frame);
  if (const LaneMask absent = frame.enabled & ~own.lanes_to_wait; absent != 0) {
    throw LaneFault{std::countr_zero(absent),
                    "hangs: it waits at the cluster barrier without having arrived there",
                    KernelFault::Kind::hang};
  }
  own.lanes_to_wait &= ~frame.enabled;
}

}  // namespace

void decode_warp_rules(StepBuilder& b) {
  const Opcode opcode = b.instruction.opcode;
  const auto add_rule = [&](StepFunction rule) {
    if (!b.has_independent_warps()) b.emit(rule, {}, {});
  };
  if (opcode == Opcode::wgmma && !b.instruction.destinations.empty()) add_rule(count_wgmma);
  if (opcode == Opcode::cluster_arrive) add_rule(arrive_at_cluster_barrier);
  if (opcode == Opcode::cluster_wait) add_rule(wait_at_cluster_barrier);
  if (opcode != Opcode::setmaxnreg) return;
  const U64 registers = b.immediate(0);
  require(registers >= 24 && registers <= 256 && registers % 8 == 0,
          "it takes a multiple of 8 from 24 to 256");
  if (uses_register_pool(b.instruction)) add_rule(change_registers);
  // The warp stalls until it has the registers, so the success predicate is always true.
  b.emit_logic(b.predicate_destination(0), kTrue, kTrue, kTrue, kTableA);
}

void finish_warp(const Frame& frame) {
  if (frame.block->launch->independent_warps) return;
  own_history(frame).finished = true;
  check_warpgroup(frame);
  const std::vector<TensorMemory>& memories = frame.block->cluster->tensor_memories;
  if (memories.empty() || !std::ranges::all_of(histories_of_block(frame), &WarpHistory::finished))
    return;
  if (const U32 columns = memories[frame.block->rank].allocated_columns(); columns != 0) {
    throw LaneFault{frame.first_lane(),
                    fmt::format("ends a block that has not freed {} columns of tensor memory with "
                                "tcgen05.dealloc",
                                columns)};
  }
}

}  // namespace hgemmsim::functional

#include "sim/timing/occupancy.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "sim/base/error.hpp"
#include "sim/base/narrow.hpp"
#include "sim/isa/cluster.hpp"
#include "sim/isa/operand_access.hpp"
#include "sim/isa/tcgen05.hpp"
#include "sim/timing/gpc_layout.hpp"

namespace hgemmsim {
namespace {

void require_fit(const Program& program, std::int64_t needed, std::int64_t available,
                 std::string_view what, std::string_view limit) {
  if (needed <= available) return;
  throw InputError(fmt::format("a block of {} needs {} {}, but {} allows {}", program.name, needed,
                               what, limit, available));
}

/// A warp's registers lie in its own sub-core, so each sub-core's leftovers are lost.
int blocks_by_registers(const GpuConfig& gpu, const Program& program, int warps) {
  const SmConfig& sm = gpu.sm;
  const auto per_warp = round_up<std::int64_t>(std::int64_t{program.registers} * gpu.isa.warp_size,
                                               sm.register_allocation);
  if (per_warp == 0) return Occupancy::kUnlimited;
  require_fit(program, per_warp * round_up(warps, sm.sub_cores), sm.registers,
              fmt::format("registers ({} a thread)", program.registers), "sm.registers");
  return narrow<int>(sm.registers / sm.sub_cores / per_warp * sm.sub_cores / warps);
}

int blocks_by_barriers(const SmConfig& sm, const Program& program) {
  const int used = barriers_used(program);
  if (used == 0 || sm.barriers >= kBlockBarriers * sm.max_blocks) return Occupancy::kUnlimited;
  return sm.barriers / used;
}

}  // namespace

int barriers_used(const Program& program) {
  std::uint64_t used = 0;
  for (const Instruction& instruction : program.instructions) {
    if (!is_block_barrier(instruction.opcode)) continue;
    const Operand number =
        instruction.sources.empty() ? Operand::immediate(0) : instruction.sources[0];
    if (number.kind != Operand::Kind::immediate) return kBlockBarriers;
    used = std::max(used, number.value % kBlockBarriers + 1);
  }
  return narrow<int>(used);
}

Occupancy compute_occupancy(const GpuConfig& gpu, const Program& program, const Launch& launch) {
  const auto threads = narrow<std::int64_t>(launch.block.count());
  require_fit(program, threads, gpu.sm.max_block_threads, "threads", "sm.max_block_threads");
  if (program.max_threads != 0)
    require_fit(program, threads, program.max_threads, "threads", "its __launch_bounds__");
  const int warps = narrow<int>(divide_up<std::int64_t>(threads, gpu.isa.warp_size));
  require_fit(program, warps, gpu.sm.max_warps, "warps", "sm.max_warps");

  const SharedConfig& shared = gpu.shared;
  const std::int64_t asked =
      std::int64_t{program.static_shared_bytes} + launch.dynamic_shared_bytes;
  const auto allocated =
      round_up<std::int64_t>(asked + shared.reserved_block_bytes, shared.allocation);
  require_fit(program, asked, shared.max_block_bytes, "bytes of shared memory",
              "shared.max_block_size");
  require_fit(program, allocated, shared.carve_outs.back(),
              "bytes of shared memory with the system's part", "shared.carve_outs");

  const std::array limits = {
      gpu.sm.max_warps / warps,
      blocks_by_registers(gpu, program, warps),
      allocated == 0 ? Occupancy::kUnlimited : narrow<int>(shared.carve_outs.back() / allocated),
      gpu.sm.max_blocks,
      blocks_by_barriers(gpu.sm, program),
      keeps_allocation_permit(program) ? 1 : Occupancy::kUnlimited};
  const auto least = std::ranges::min_element(limits);
  return {.blocks_per_sm = *least,
          .warps_per_sm = *least * warps,
          .limiter = kOccupancyLimiters[least - limits.begin()],
          .shared_bytes_per_block = narrow<int>(allocated),
          .shared_carve_out = *std::ranges::lower_bound(shared.carve_outs, *least * allocated),
          .limits = limits};
}

std::uint64_t resident_blocks(const GpuConfig& gpu, const Program& program, const Launch& launch) {
  std::uint64_t on_sm = 0;
  try {
    on_sm = compute_occupancy(gpu, program, launch).blocks_per_sm;
  } catch (const InputError&) {
    return 0;
  }
  const std::uint64_t size = launch.cluster.count();
  std::uint64_t blocks = 0;
  for (const std::vector<int>& gpc : timing::sms_for_clusters(gpu.sm, size)) {
    if (gpc.size() >= size) blocks += gpc.size() * on_sm / size * size;
  }
  return blocks;
}

Launch as_launched_on(const GpuConfig& gpu, const Program& program, Launch launch) {
  launch.warp_size = gpu.isa.warp_size;
  if (std::ranges::count(program.instructions, Opcode::cluster_cancel, &Instruction::opcode) == 0)
    return launch;
  check_cluster(launch);
  launch.started_clusters =
      std::min(resident_blocks(gpu, program, launch), launch.grid.count()) / launch.cluster.count();
  return launch;
}

}  // namespace hgemmsim

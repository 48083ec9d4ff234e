#include "sim/analysis/occupancy_text.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "sim/base/error.hpp"
#include "sim/base/text.hpp"
#include "sim/isa/tcgen05.hpp"

namespace hgemmsim::analysis {
namespace {

constexpr int kOccupancyBar = 32;

int warps_that_fit(const GpuConfig& gpu, const BlockNeeds& needs) try {
  return occupancy_for(gpu, needs).warps_per_sm;
} catch (const InputError&) {
  return 0;
}

std::string limit_rows(const GpuConfig& gpu, const BlockNeeds& needs, const Occupancy& occupancy,
                       Pen pen) {
  const int warps = divide_up<int>(needs.threads, gpu.isa.warp_size);
  const int warp_registers =
      round_up<int>(needs.registers * gpu.isa.warp_size, gpu.sm.register_allocation);
  const std::array<std::array<std::string, 3>, kOccupancyLimiters.size()> rows = {{
      {"warps", std::to_string(warps), std::to_string(gpu.sm.max_warps)},
      {"registers", with_commas(warps * warp_registers), with_commas(gpu.sm.registers)},
      {"shared memory", byte_size(occupancy.shared_bytes_per_block),
       byte_size(gpu.shared.carve_outs.back())},
      {"blocks", "1", std::to_string(gpu.sm.max_blocks)},
      {"barriers", std::to_string(needs.barriers), with_commas(gpu.sm.barriers)},
      {"tensor memory", "the permit", "1"},
  }};
  std::string text = pen(Ink::bold, fmt::format("{:<15}{:>14}{:>12}{:>17}", "Resource",
                                                "A block takes", "An SM has", "Blocks that fit")) +
                     "\n";
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const int limit = occupancy.limits[i];
    if ((rows[i][0] == "barriers" || rows[i][0] == "tensor memory") &&
        limit == Occupancy::kUnlimited)
      continue;
    text += fmt::format("{:<15}{:>14}{:>12}{:>17}{}\n", rows[i][0], rows[i][1], rows[i][2],
                        limit == Occupancy::kUnlimited ? "any" : std::to_string(limit),
                        limit == occupancy.blocks_per_sm ? pen(Ink::yellow, "  ← the limit") : "");
  }
  return text;
}

struct NeedRange {
  const char* title;
  std::uint32_t BlockNeeds::*need;
  std::uint32_t step, most;
};

/// A row for each run of values that give the same number of warps.
std::string step_rows(const GpuConfig& gpu, const BlockNeeds& needs, const NeedRange& range,
                      Pen pen) {
  const auto warps_at = [&](std::uint32_t value) {
    BlockNeeds changed = needs;
    changed.*range.need = value;
    return warps_that_fit(gpu, changed);
  };
  std::string text = "\n" + pen(Ink::bold, fmt::format("{:<26}Warps an SM", range.title)) + "\n";
  for (std::uint32_t first = 0, last = 0; last < range.most; first = last + 1) {
    last = std::min(range.most, last + range.step);
    const int warps = warps_at(last);
    while (last < range.most && warps_at(std::min(range.most, last + range.step)) == warps)
      last = std::min(range.most, last + range.step);
    const bool is_here = needs.*range.need >= first && needs.*range.need <= last;
    text += fmt::format(
        "  up to {:<18}{} {:>3}{}\n", with_commas(last),
        pen(is_here ? Ink::yellow : Ink::green, bar(share(warps, gpu.sm.max_warps), kOccupancyBar)),
        warps, is_here ? pen(Ink::yellow, "  ← here") : "");
  }
  return text;
}

}  // namespace

BlockNeeds needs_of(const Program& program, std::uint32_t threads,
                    std::uint32_t dynamic_shared_bytes) {
  return {threads, program.registers, program.static_shared_bytes + dynamic_shared_bytes,
          static_cast<std::uint32_t>(barriers_used(program)), keeps_allocation_permit(program)};
}

Occupancy occupancy_for(const GpuConfig& gpu, const BlockNeeds& needs) {
  Program program{.name = "this kernel", .registers = needs.registers};
  if (needs.barriers > 0)
    program.instructions = {
        {.opcode = Opcode::bar_sync, .sources = {Operand::immediate(needs.barriers - 1)}}};
  if (needs.keeps_allocation_permit) program.instructions.push_back({.opcode = Opcode::tmem_alloc});
  return compute_occupancy(gpu, program,
                           {.block = {needs.threads}, .dynamic_shared_bytes = needs.shared_bytes});
}

std::string occupancy_text(const GpuConfig& gpu, const BlockNeeds& needs, Pen pen) {
  const Occupancy occupancy = occupancy_for(gpu, needs);
  std::string text = fmt::format(
      "Blocks of {}, with {} a thread and {} of shared memory, on the {}\n{}: {} of {} warps an "
      "SM, in {}\n\n",
      counted(needs.threads, "thread"), counted(needs.registers, "register"),
      byte_size(needs.shared_bytes), gpu.name,
      pen(Ink::bold, percent(share(occupancy.warps_per_sm, gpu.sm.max_warps)) + " occupancy"),
      occupancy.warps_per_sm, gpu.sm.max_warps, counted(occupancy.blocks_per_sm, "block"));
  text += limit_rows(gpu, needs, occupancy, pen);
  const auto whole = [](int value) { return static_cast<std::uint32_t>(value); };
  for (const NeedRange& range :
       {NeedRange{"Threads a block", &BlockNeeds::threads, whole(gpu.isa.warp_size),
                  whole(gpu.sm.max_block_threads)},
        NeedRange{"Registers a thread", &BlockNeeds::registers, 1, kMaxThreadRegisters},
        NeedRange{"Shared bytes a block", &BlockNeeds::shared_bytes, whole(gpu.shared.allocation),
                  whole(gpu.shared.max_block_bytes)}})
    text += step_rows(gpu, needs, range, pen);
  return text;
}

}  // namespace hgemmsim::analysis

#include "sim/config/rules.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <bit>

namespace hgemmsim {

std::optional<BrokenRule> find_broken_rule(const GpuConfig& gpu) {
  std::optional<BrokenRule> broken;
  const auto require = [&](bool holds, std::vector<std::string> keys, std::string message) {
    if (!holds && !broken) broken = {std::move(keys), std::move(message)};
  };
  const std::vector<std::string> targets = described_target_names();
  require(std::ranges::count(targets, gpu.isa.target) == 1, {"isa.target"},
          fmt::format("isa.target is '{}', but must be one of {}", gpu.isa.target,
                      fmt::join(targets, ", ")));

  const SmConfig& sm = gpu.sm;
  require(sm.max_warps % sm.sub_cores == 0 && sm.max_warps / sm.sub_cores <= kMaxSubCoreWarps,
          {"sm.max_warps", "sm.sub_cores"},
          fmt::format("sm.max_warps ({}) must be sm.sub_cores ({}) times a whole number up to {}",
                      sm.max_warps, sm.sub_cores, kMaxSubCoreWarps));

  const auto power_of_two = [](int value) { return std::has_single_bit<unsigned>(value); };
  require(power_of_two(gpu.isa.warp_size), {"sm.warp_size"}, "sm.warp_size must be 16, 32 or 64");

  const int line = gpu.cache.line_bytes;
  const int sector = gpu.cache.sector_bytes;
  require(power_of_two(line) && power_of_two(sector) && sector <= line &&
              line <= kMaxLineSectors * sector,
          {"cache.line_size", "cache.sector_size"},
          fmt::format("cache.line_size ({} B) must be 1, 2 or 4 times cache.sector_size ({} B), "
                      "and both must be powers of two",
                      line, sector));
  require(gpu.dram.burst_bytes <= line && line <= gpu.dram.interleave_bytes,
          {"cache.line_size", "dram.burst_size", "dram.interleave"},
          fmt::format("cache.line_size ({} B) must lie between dram.burst_size ({} B) and "
                      "dram.interleave ({} B)",
                      line, gpu.dram.burst_bytes, gpu.dram.interleave_bytes));

  const std::vector<int>& carve_outs = gpu.shared.carve_outs;
  const int largest = carve_outs.empty() ? 0 : carve_outs.back();
  require(!carve_outs.empty(), {"shared.carve_outs"}, "shared.carve_outs must list a size");
  require(largest + gpu.l1.ways * line <= gpu.l1.bytes,
          {"cache.line_size", "shared.carve_outs", "l1.size", "l1.ways"},
          fmt::format("l1.size ({} B) must hold the largest of shared.carve_outs ({} B) and one "
                      "set of l1.ways ({}) lines",
                      gpu.l1.bytes, largest, gpu.l1.ways));
  require(gpu.shared.reserved_block_bytes % kLineBytes == 0, {"shared.reserved_block_size"},
          fmt::format("shared.reserved_block_size must be a multiple of {} B", kLineBytes));

  const L2Config& l2 = gpu.l2;
  require(l2.slices % l2.partitions == 0, {"l2.slices", "l2.partitions"},
          fmt::format("l2.slices ({}) must be a multiple of l2.partitions ({})", l2.slices,
                      l2.partitions));
  require(
      l2.bytes >= std::int64_t{l2.slices} * l2.ways * line,
      {"cache.line_size", "l2.size", "l2.slices", "l2.ways"},
      fmt::format("l2.size ({} B) must give each of l2.slices ({}) one set of l2.ways ({}) lines",
                  l2.bytes, l2.slices, l2.ways));

  const int chiplets = gpu.chiplets.count;
  require(l2.partitions % chiplets == 0, {"chiplets.count", "l2.partitions"},
          fmt::format("l2.partitions ({}) must be a multiple of chiplets.count ({}), so that each "
                      "chiplet has its own L2",
                      l2.partitions, chiplets));
  require(chiplets == 1 || (sm.gpcs % l2.partitions == 0 && gpu.dram.channels % l2.partitions == 0),
          {"chiplets.count", "l2.partitions", "sm.gpcs", "dram.channels"},
          fmt::format("sm.gpcs ({}) and dram.channels ({}) must be multiples of l2.partitions "
                      "({}), so that all chiplets are alike",
                      sm.gpcs, gpu.dram.channels, l2.partitions));
  require(gpu.tlb.l2_entries % gpu.tlb.l2_ways == 0, {"tlb.l2_entries", "tlb.l2_ways"},
          fmt::format("tlb.l2_entries ({}) must be a multiple of tlb.l2_ways ({})",
                      gpu.tlb.l2_entries, gpu.tlb.l2_ways));
  for (const auto& [key, bytes] : {std::pair{"chiplets.page_size", gpu.chiplets.page_bytes},
                                   {"tlb.l1_page_size", gpu.tlb.l1_page_bytes},
                                   {"tlb.l2_page_size", gpu.tlb.l2_page_bytes},
                                   {"paging.page_size", gpu.paging.page_bytes},
                                   {"paging.block_size", gpu.paging.block_bytes}})
    require(power_of_two(bytes), {key}, fmt::format("{} must be a power of two", key));
  require(gpu.paging.page_bytes <= gpu.paging.block_bytes,
          {"paging.page_size", "paging.block_size"},
          "paging.block_size must hold at least one page of paging.page_size");
  require(
      gpu.scaling.leakage_share + gpu.scaling.clock_share + gpu.scaling.dram_share <= 1,
      {"scaling.leakage_share", "scaling.clock_share", "scaling.dram_share"},
      "scaling.leakage_share, scaling.clock_share and scaling.dram_share must add up to at most 1");

  require(gpu.dram.refresh_time < gpu.dram.refresh_interval,
          {"dram.refresh_time", "dram.refresh_interval"},
          "dram.refresh_time must be less than dram.refresh_interval");
  require(gpu.dram.bus_bits >= 8 * gpu.dram.channels, {"dram.bus_width", "dram.channels"},
          fmt::format("dram.bus_width ({} bits) must give each of dram.channels ({}) 8 bits",
                      gpu.dram.bus_bits, gpu.dram.channels));
  const auto [slowest, fastest] =
      std::minmax({gpu.clocks.sm_mhz, gpu.clocks.l2_mhz, gpu.clocks.dram_mhz});
  require(fastest <= 64 * slowest, {"clocks.sm", "clocks.l2", "clocks.dram"},
          "clocks.sm, clocks.l2 and clocks.dram must be within 64 times of each other");

  require(power_of_two(gpu.dram.burst_bytes), {"dram.burst_size"},
          "dram.burst_size must be 32, 64 or 128 B");
  require(power_of_two(gpu.dram.row_bytes), {"dram.row_size"},
          "dram.row_size must be a power of two");
  require(
      power_of_two(gpu.dram.interleave_bytes) && gpu.dram.interleave_bytes <= gpu.dram.row_bytes,
      {"dram.interleave", "dram.row_size"},
      "dram.interleave must be a power of two, and at most dram.row_size");
  require(power_of_two(gpu.datapath.tensor.arithmetic.products_per_sum),
          {"tensor.products_per_sum"}, "tensor.products_per_sum must be 1, 2, 4, 8 or 16");
  return broken;
}

}  // namespace hgemmsim

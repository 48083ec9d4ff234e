#include "sim/report/units.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "sim/isa/assembly_names.hpp"
#include "sim/report/figures.hpp"

namespace hgemmsim {
namespace {

UnitLoad pipe_load(Pipe pipe, double busy) {
  using enum UnitLoad::Kind;
  const std::string_view name = spelling::kPipes[static_cast<int>(pipe)];
  // The memory pipe is shown as "lsu", since "memory" would suggest DRAM.
  if (pipe == Pipe::memory)
    return {"lsu",          "the load-store units",
            "lsu.interval", ResourceGroup::shared_bandwidth,
            sm_accesses,    busy};
  if (pipe == Pipe::tensor)
    return {name, "the tensor cores", "tensor.units", ResourceGroup::tensor_rate, tensor, busy};
  UnitLoad load{name,
                fmt::format("the {} pipe", name),
                fmt::format("pipes.{}.interval", name),
                ResourceGroup::tensor_rate,
                instructions,
                busy};
  static GpuConfig blank;
  static const std::vector<Key> keys = keys_of(blank);
  if (const auto key = std::ranges::find(keys, load.key, &Key::name); key != keys.end())
    load.resource = key->resource;
  return load;
}

}  // namespace

std::vector<UnitLoad> unit_loads(const Statistics& statistics) {
  using enum UnitLoad::Kind;
  using Group = ResourceGroup;
  const Utilisation& busy = statistics.utilisation;
  std::vector<UnitLoad> units = {
      {"issue", "the warp schedulers", "sm.issue_width", Group::issue_width, instructions,
       busy.issue},
      {"l1_and_shared", "L1 and shared memory", "shared.banks", Group::shared_bandwidth,
       sm_accesses, busy.l1_and_shared},
      {"crossbar", "the crossbar from L2", "crossbar.gpc_read_bytes_per_cycle",
       Group::crossbar_bandwidth, memory_system, busy.crossbar},
      {"l2", "the L2 slices", "l2.slices", Group::l2_bandwidth, memory_system, busy.l2},
      {"dram", "DRAM", "dram.bus_width", Group::dram_bandwidth, memory_system, busy.dram}};
  for (int pipe = 0; pipe < kPipeCount; ++pipe)
    units.push_back(pipe_load(static_cast<Pipe>(pipe), busy.pipes[pipe]));
  units.insert(
      units.end(),
      {{"mma_operands", "the tensor cores' path from the registers",
        "tensor.operand_bytes_per_cycle", Group::tensor_rate, tensor, busy.tensor_operands},
       {"register_banks", "the register banks", "sm.register_banks", Group::register_banks,
        instructions, busy.register_banks},
       {"fetch", "instruction fetch", "fetch.miss_interval", Group::instruction_fetch, instructions,
        busy.fetch},
       {"l1_tags", "L1's tags", "l1.tags_per_cycle", Group::shared_bandwidth, sm_accesses,
        busy.l1_tags},
       {"tma", "the TMA units", "tma.lines_per_cycle", Group::copy_engine_rate, sm_transfers,
        busy.tma},
       {"cluster_links", "the network between a cluster's SMs", "cluster.bytes_per_cycle",
        Group::shared_bandwidth, sm_transfers, busy.cluster_network},
       {"sm_reads", "the SMs' ports from the crossbar", "crossbar.sm_read_bytes_per_cycle",
        Group::crossbar_bandwidth, sm_transfers, busy.sm_reads},
       {"sm_writes", "the SMs' ports to the crossbar", "crossbar.sm_write_bytes_per_cycle",
        Group::crossbar_bandwidth, sm_transfers, busy.sm_writes},
       {"gpc_writes", "the crossbar to L2", "crossbar.gpc_write_bytes_per_cycle",
        Group::crossbar_bandwidth, memory_system, busy.crossbar_writes},
       {"l2_link", "the link between L2's partitions", "l2.link_bytes_per_cycle",
        Group::l2_link_bandwidth, memory_system, busy.l2_link},
       {"chiplet_link", "the link between chiplets", "chiplets.link_bytes_per_cycle",
        Group::chiplet_link_bandwidth, memory_system, busy.chiplet_link},
       {"remote_link", "the link to another GPU or the host", "peer.rate", Group::fixed,
        memory_system, busy.remote_link},
       {"block_dispatch", "the dispatch of blocks", "launch.block_interval", Group::launch_overhead,
        dispatch, busy.block_dispatch}});
  return units;
}

double on_used_sms(const Report& report, double share_of_all) {
  return std::min(
      1.0, share_of_all * std::max(1.0, share(report.gpu.sm.count, report.launch.grid.count())));
}

std::vector<UnitLoad> busiest_units(const Report& report) {
  std::vector<UnitLoad> units = unit_loads(report.statistics);
  const std::uint64_t blocks = std::min<std::uint64_t>(
      report.occupancy.blocks_per_sm,
      divide_up<std::uint64_t>(report.launch.grid.count(), report.gpu.sm.count));
  const double per_used_sub_core =
      std::max(1.0, share(report.gpu.sm.sub_cores, blocks * report.launch.warps_per_block()));
  for (UnitLoad& unit : units) {
    if (unit.kind == UnitLoad::Kind::instructions && unit.name != "fetch")
      unit.busy *= per_used_sub_core;
    if (unit.is_in_sm()) unit.busy = on_used_sms(report, unit.busy);
  }
  std::ranges::stable_sort(units, std::greater{}, &UnitLoad::busy);
  return units;
}

}  // namespace hgemmsim

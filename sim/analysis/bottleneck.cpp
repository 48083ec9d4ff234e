#include "sim/analysis/bottleneck.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "sim/isa/operand_access.hpp"
#include "sim/report/figures.hpp"
#include "sim/report/summary.hpp"
#include "sim/report/units.hpp"

namespace hgemmsim::analysis {
namespace {

double stall_share(const Statistics& statistics, std::initializer_list<Stall> reasons) {
  double cycles = 0;
  for (const Stall reason : reasons) cycles += statistics.warp_cycles[static_cast<int>(reason)];
  return share(cycles, statistics.counters.warp_cycles);
}

/// The short scoreboard also holds the results of special functions and other slow pipes.
double share_waiting_for_slow_pipes(const Report& report) {
  double cycles = 0;
  for (std::size_t pc = 0; pc < report.statistics.instructions.size(); ++pc) {
    const std::uint64_t waits =
        report.statistics.instructions[pc].warp_cycles[static_cast<int>(Stall::short_scoreboard)];
    const Instruction* producer = waits > 0 ? awaited_instruction(report.program, pc) : nullptr;
    if (producer != nullptr && producer->pipe != Pipe::memory) cycles += waits;
  }
  return share(cycles, report.statistics.counters.warp_cycles);
}

/// The share of a unit's work that lies on the critical path, which grows with its load. Issue and
/// L1's work mostly overlap other warps' waits. Products, and transfers over a link, come in
/// phases in which all warps wait for them. The exponents were chosen on the corpus of
/// bottleneck_test.cpp.
double critical_share(const UnitLoad& unit) {
  if (unit.name == "issue" || unit.kind == UnitLoad::Kind::sm_accesses)
    return unit.busy * unit.busy;
  return unit.kind == UnitLoad::Kind::instructions || unit.name == "l2" ? unit.busy
                                                                        : std::sqrt(unit.busy);
}

/// The waits that a shorter latency or more warps would shorten. Only the share `exposed` of them
/// is not hidden behind the busiest unit's work.
std::vector<Bottleneck> latency_candidates(const Report& report, double exposed) {
  using enum Stall;
  const Statistics& statistics = report.statistics;
  const Counters& counters = statistics.counters;
  // A warp at a barrier waits for whatever holds up the others.
  const double own_waits = 1 - stall_share(statistics, {barrier, not_selected});
  std::vector<Bottleneck> candidates;
  double all_waits = 0;
  const auto add = [&](ResourceGroup resource, double waits, std::string_view awaited) {
    all_waits += share(waits, own_waits);
    candidates.push_back(
        {resource, fmt::format("warps wait for {} in {} of their cycles", awaited, percent(waits)),
         exposed * share(waits, own_waits) / 2});
  };
  const double global = stall_share(statistics, {long_scoreboard, drain, membar});
  const double dram_ns = report.gpu.dram.latency / report.gpu.clocks.dram_mhz;
  const double l2_ns =
      (report.gpu.l2.latency + report.gpu.l2.link_latency) / report.gpu.clocks.l2_mhz +
      2 * report.gpu.crossbar.latency / report.gpu.clocks.sm_mhz;
  const double misses =
      share(counters.l2_miss_sectors, counters.l2_hit_sectors + counters.l2_miss_sectors);
  const double in_dram = share(misses * dram_ns, misses * dram_ns + l2_ns);
  add(ResourceGroup::l2_latency, global * (1 - in_dram), "the crossbar and L2");
  add(ResourceGroup::dram_latency, global * in_dram, "DRAM");
  const double slow_pipes = share_waiting_for_slow_pipes(report);
  add(ResourceGroup::shared_latency, stall_share(statistics, {short_scoreboard}) - slow_pipes,
      "shared memory");
  add(ResourceGroup::arithmetic_latency, stall_share(statistics, {wait}) + slow_pipes,
      "results of arithmetic");
  add(ResourceGroup::instruction_fetch, stall_share(statistics, {no_instruction, imc_miss}),
      "their code and constants");
  if (const double rounds = std::ceil(waves(report)); rounds > 1) {
    candidates.push_back({ResourceGroup::occupancy,
                          fmt::format("an SM holds {} warps, too few to hide their waits",
                                      report.occupancy.warps_per_sm),
                          exposed * all_waits * (1 - std::ceil(rounds / 2) / rounds)});
  }
  return candidates;
}

}  // namespace

const Instruction* awaited_instruction(const Program& program, std::uint32_t pc) {
  const unsigned waits = program.instructions[pc].control.wait_mask;
  while (pc-- > 0) {
    const Instruction& earlier = program.instructions[pc];
    const int counter = earlier.control.write_counter;
    if (waits_for_mbarrier(earlier.opcode) ||
        (counter != kNoCounter && (waits >> counter & 1) != 0))
      return &earlier;
    if (is_control(earlier.opcode) && waits == 0) break;
  }
  return nullptr;
}

Bottleneck find_bottleneck(const Report& report) {
  const std::vector<UnitLoad> units = busiest_units(report);
  std::vector<Bottleneck> candidates =
      latency_candidates(report, std::sqrt(1 - units.front().busy));
  for (const UnitLoad& unit : units) {
    // The further a unit's load lies below the busiest unit's, the more of its work that one hides.
    const double unhidden = share(unit.busy, units.front().busy);
    candidates.push_back({unit.resource,
                          fmt::format("the load on {} is {}", unit.title, percent(unit.busy)),
                          unhidden * critical_share(unit) * unit.busy / 2});
  }
  const double overhead = share(launch_overhead_us(report.gpu), report.statistics.time_us);
  for (Bottleneck& candidate : candidates) candidate.gain *= 1 - overhead;
  candidates.push_back({ResourceGroup::launch_overhead,
                        fmt::format("{} of the time passes outside the kernel", percent(overhead)),
                        overhead / 2});
  return std::ranges::max(candidates, {}, &Bottleneck::gain);
}

}  // namespace hgemmsim::analysis

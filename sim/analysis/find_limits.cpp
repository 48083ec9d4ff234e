#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "sim/analysis/bottleneck.hpp"
#include "sim/analysis/findings.hpp"
#include "sim/base/text.hpp"
#include "sim/report/summary.hpp"

namespace hgemmsim::analysis {
namespace {

/// Empty for a unit that a matrix product should be bound by.
std::string advice_for(const UnitLoad& unit) {
  using enum UnitLoad::Kind;
  if (unit.name == "fetch") return std::string(stall_words(Stall::no_instruction).remedy);
  if (unit.name == "issue" || unit.name == "register_banks")
    return "Issue fewer instructions: unroll, use wider accesses, or let each thread reuse its "
           "values.";
  if (unit.name == "l1_and_shared")
    return "Use each loaded value more often, by keeping a larger tile of results in registers.";
  if (unit.name == "dram") {
    return "Only moving fewer bytes helps: use narrower types, or do more with each while it is on "
           "the chip.";
  }
  switch (unit.kind) {
    case instructions:
      return "Do less of that work, or move some to another pipe.";
    case sm_accesses:
      return "Make fewer and wider accesses.";
    case sm_transfers:
    case memory_system:
      return "Reuse more within a block, with larger tiles.";
    case dispatch:
      return "Use fewer and larger blocks.";
    default:
      return "";
  }
}

Finding busiest_unit(const Report& report) {
  const UnitLoad unit = busiest_units(report).front();
  Finding busiest{
      .kind = "bound",
      .title = fmt::format("Bound by {}", unit.title),
      .detail = fmt::format(
          "No unit is busier. Unless its work shrinks, the active cycles can fall by at most {}.",
          percent(1 - unit.busy)),
      .share = unit.busy,
      .share_of = "busy"};
  const std::string advice = advice_for(unit);
  if (advice.empty()) {
    busiest.detail += " That is where a matrix product should be bound.";
    return busiest;
  }
  busiest.advice = {advice};
  const bool moves_data =
      unit.kind == UnitLoad::Kind::sm_transfers || unit.kind == UnitLoad::Kind::memory_system;
  // The estimate supposes that the advice halves the unit's work.
  busiest.gain = estimated_gain(report, unit.busy / 2,
                                moves_data ? Relieved::global_memory : Relieved::instructions);
  return busiest;
}

/// Describes a stall at `pc`. Hardware counts waits for a wgmma, an mbarrier and tensor memory
/// under the reasons of other units, but they need different advice.
StallWords words_at(const Program& program, std::uint32_t pc, Stall reason) {
  StallWords words = stall_words(reason);
  const Instruction* producer = awaited_instruction(program, pc);
  const Opcode awaited = producer != nullptr ? producer->opcode : Opcode::nop;
  if (reason == Stall::short_scoreboard && awaited == Opcode::tmem_ld) {
    words.waits_for = "loads from tensor memory";
    words.remedy = "Load more columns at once, or start the next load before using this one.";
  }
  if (reason == Stall::long_scoreboard && waits_for_mbarrier(awaited) &&
      std::ranges::count(program.instructions, Opcode::tcgen05_mma, &Instruction::opcode) > 0) {
    words.waits_for = "copies or tcgen05 products to arrive at an mbarrier";
    words.remedy =
        "That costs time only while the tensor cores idle. Keep more stages in flight, or write "
        "one tile from tensor memory while the next is summed in other columns.";
  }
  if (reason != Stall::barrier) return words;
  if (pc > 0 && program.instructions[pc - 1].opcode == Opcode::wgmma_wait) {
    words.waits_for = "their wgmma to finish";
    words.remedy =
        "That costs time only while the tensor cores idle. Start the next wgmma before waiting for "
        "this one, or let another warpgroup work meanwhile.";
  } else {
    words.waits_for = "each other at a barrier";
  }
  return words;
}

/// Whether the kernel has anything that the remedy for a stall could change.
bool has_remedy(const Profile& profile, Stall reason) {
  constexpr std::ptrdiff_t kShortestUnrolledCode = 256;
  if (reason == Stall::no_instruction)
    return std::ranges::count_if(profile.tallies, &Tally::executions) >= kShortestUnrolledCode;
  return !stall_words(reason).remedy.empty();
}

/// Stalls cost time only while they leave the busiest unit without work.
void add_stalls(const Profile& profile, const Tally& total, double slack,
                std::vector<Finding>& findings) {
  constexpr std::size_t kMaxReasons = 2;
  std::vector<Stall> reasons = total.top_stalls();
  std::erase_if(reasons, [&](Stall reason) { return !has_remedy(profile, reason); });
  reasons.resize(std::min(reasons.size(), kMaxReasons));
  for (const Stall reason : reasons) {
    const auto index = static_cast<int>(reason);
    const ProfiledLine& line = *std::ranges::max_element(
        profile.lines, {}, [&](const ProfiledLine& one) { return one.tally.stalls[index]; });
    const double part = share(total.stalls[index], total.warp_cycles());
    const std::uint32_t worst = std::ranges::max(
        line.instructions, {}, [&](std::uint32_t pc) { return profile.tallies[pc].stalls[index]; });
    const StallWords words = words_at(profile.run.report.program, worst, reason);
    findings.push_back(
        {"stall",
         fmt::format("Warps wait for {}", words.waits_for),
         fmt::format("{} of all warp cycles go to {}, {} of them on this line. A wait is charged "
                     "to the instruction that it holds up.",
                     percent(part), kStallNames[index],
                     percent(share(line.tally.stalls[index], total.stalls[index]))),
         {std::string(words.remedy)},
         worst,
         part * slack,
         "of the time is lost to it",
         estimated_gain(profile.run.report, part * slack, Relieved::none)});
  }
}

void add_occupancy(const Report& report, double slack, std::vector<Finding>& findings) {
  const Occupancy& occupancy = report.occupancy;
  const double filled = share(occupancy.warps_per_sm, report.gpu.sm.max_warps);
  const bool has_spare_blocks = waves(report) > 1;
  if (filled > 0.5 || !has_spare_blocks || report.statistics.counters.tensor_multiply_adds > 0)
    return;
  std::string limiter = occupancy.limiter;
  std::ranges::replace(limiter, '_', ' ');
  findings.push_back(
      {"occupancy",
       "Too few warps to hide the waits",
       fmt::format("An SM holds {} of its {} warps, limited by {}.", occupancy.warps_per_sm,
                   report.gpu.sm.max_warps, limiter),
       {occupancy.limiter == "blocks"
            ? "Use larger blocks."
            : fmt::format(
                  "Let a block use less of the SM's {}. `hgemmsim occupancy` shows the steps.",
                  limiter)},
       {},
       slack,
       "of the time, the busiest unit idles",
       estimated_gain(report, std::min(slack, 1 - filled), Relieved::none)});
}

void add_launch_shape(const Report& report, const Tally& total, std::vector<Finding>& findings) {
  const std::uint64_t blocks = report.launch.grid.count();
  const int sms = report.gpu.sm.count;
  const Statistics& statistics = report.statistics;
  if (const double idle = 1 - share(blocks, sms); idle > 0) {
    // Smaller blocks wait as long for memory and for their code, so only the rest of the time
    // shrinks.
    double divisible = 0;
    for (int reason = 0; reason < kStallCount; ++reason) {
      const StallGroup group = stall_words(static_cast<Stall>(reason)).group;
      if (group != StallGroup::global && group != StallGroup::fetch)
        divisible += share(total.stalls[reason], total.warp_cycles());
    }
    findings.push_back(
        {"idle_sms",
         "Too few blocks to fill the GPU",
         fmt::format("The launch has {} for {} SMs.", counted(blocks, "block"), sms),
         {report.operations ? "Use smaller tiles, or split the work along K."
                            : "Divide the work among more blocks, as smaller tiles do."},
         {},
         idle,
         "of the SMs get no block",
         estimated_gain(report, idle * divisible, Relieved::sm)});
  } else if (const double rounds = share(blocks, sms); report.occupancy.blocks_per_sm <= 2) {
    findings.push_back({"tail",
                        "The last wave leaves SMs idle",
                        fmt::format("{} blocks make {:.2f} for each SM, so the busiest runs {}.",
                                    with_commas(blocks), rounds, std::ceil(rounds)),
                        {"Choose tiles whose number is near a multiple of the SMs."},
                        {},
                        1 - rounds / std::ceil(rounds),
                        "of the SMs' time is unused",
                        estimated_gain(report, 1 - rounds / std::ceil(rounds), Relieved::sm)});
  }
  const Cycle overhead = launch_overhead_cycles(report.gpu);
  if (3 * overhead > statistics.cycles) {
    findings.push_back({"overhead",
                        "The launch itself takes much of the time",
                        fmt::format("{} of the {} cycles pass outside the kernel.",
                                    with_commas(overhead), with_commas(statistics.cycles)),
                        {"Do more in one launch, or queue launches back to back."},
                        {},
                        share(overhead, statistics.cycles),
                        "of the cycles",
                        1 - share(statistics.back_to_back_us, statistics.time_us)});
  }
}

}  // namespace

std::vector<Finding> find_limits(const Profile& profile) {
  const Report& report = profile.run.report;
  const Finding unit = busiest_unit(report);
  std::vector<Finding> findings;
  if (unit.share >= kBoundingLoad) {
    findings.push_back(unit);
  } else {
    add_occupancy(report, 1 - unit.share, findings);
  }
  Tally total;
  for (const Tally& tally : profile.tallies) total += tally;
  add_stalls(profile, total, 1 - unit.share, findings);
  add_launch_shape(report, total, findings);
  return findings;
}

}  // namespace hgemmsim::analysis

#include <fmt/format.h>

#include <algorithm>

#include "sim/analysis/access_text.hpp"
#include "sim/analysis/findings.hpp"
#include "sim/analysis/occupancy_text.hpp"
#include "sim/base/text.hpp"
#include "sim/isa/control_flow.hpp"

namespace hgemmsim::analysis {
namespace {

/// For each instruction, the innermost divergent branch that reconverges only after it.
std::vector<std::optional<std::uint32_t>> controlling_branches(const Profile& profile) {
  const ControlFlow flow = analyse_control_flow(profile.run.report.program.instructions);
  std::vector<std::vector<std::uint32_t>> regions;
  for (std::uint32_t pc = 0; pc < profile.tallies.size(); ++pc) {
    if (profile.tallies[pc].divergent_branches == 0) continue;
    const BasicBlock& home = flow.blocks[flow.block_of[pc]];
    std::vector<bool> seen(flow.blocks.size());
    std::vector<std::uint32_t>& region = regions.emplace_back(1, pc);
    for (std::vector<std::uint32_t> open = home.successors; !open.empty();) {
      const std::uint32_t next = open.back();
      open.pop_back();
      if (next == home.post_dominator || seen[next]) continue;
      seen[next] = true;
      const BasicBlock& block = flow.blocks[next];
      for (std::uint32_t inside = block.begin; inside < block.end; ++inside)
        region.push_back(inside);
      open.insert(open.end(), block.successors.begin(), block.successors.end());
    }
  }
  std::ranges::stable_sort(regions, std::greater{},
                           [](const auto& region) { return region.size(); });
  std::vector<std::optional<std::uint32_t>> branches(profile.tallies.size());
  for (const std::vector<std::uint32_t>& region : regions) {
    for (const std::uint32_t pc : std::span(region).subspan(1)) branches[pc] = region.front();
  }
  return branches;
}

class WasteFinder {
 public:
  explicit WasteFinder(const Profile& profile)
      : profile_(profile),
        report_(profile.run.report),
        statistics_(report_.statistics),
        branches_(controlling_branches(profile)) {
    for (const Tally& tally : profile.tallies) total_ += tally;
  }

  std::vector<Finding> findings() {
    for (const ProfiledLine& line : profile_.lines) {
      if (line.instructions.empty()) continue;
      if (line.number != 0) {
        examine(line);
        continue;
      }
      for (const std::uint32_t pc : line.instructions)
        examine({.instructions = {pc}, .tally = profile_.tallies[pc]});
    }
    find_narrow_loads();
    find_local_memory();
    return std::move(findings_);
  }

 private:
  void examine(const ProfiledLine& line) {
    if (line.tally.wavefronts.excess() > 0) note_conflict(line);
    if (line.tally.sectors.excess() > 0) note_uncoalesced(line);
    find_split_warps(line);
    find_predication(line);
  }

  const Instruction& instruction(std::uint32_t pc) const {
    return report_.program.instructions[pc];
  }
  double issue_share(double slots) const {
    return on_used_sms(report_, statistics_.utilisation.issue) * share(slots, total_.executions);
  }

  /// The source line's most wasteful instruction in this space, and its sample if there is one.
  std::pair<std::uint32_t, const SampleWithRemedies*> culprit(const ProfiledLine& line, Space space,
                                                              Cost Tally::*cost) const {
    for (const SampleWithRemedies& sample : profile_.samples) {
      if (sample.access.space == space && sample.cost.excess() > 0 &&
          std::ranges::binary_search(line.instructions, sample.pc))
        return {sample.pc, &sample};
    }
    return {
        std::ranges::max(line.instructions, {},
                         [&](std::uint32_t pc) { return (profile_.tallies[pc].*cost).excess(); }),
        nullptr};
  }

  void note_conflict(const ProfiledLine& line) {
    const auto [pc, sample] = culprit(line, Space::shared, &Tally::wavefronts);
    const Cost& own = profile_.tallies[pc].wavefronts;
    const Cost& cost = line.tally.wavefronts;
    Finding finding{
        .kind = "bank_conflict",
        .title = fmt::format("{:.2g}-way bank conflict in a {}", share(own.actual, own.ideal),
                             access_name(instruction(pc), Space::shared)),
        .detail = fmt::format("The line takes {} where {} would do",
                              counted(cost.actual, "wavefront"), with_commas(cost.ideal)),
        .pc = pc,
        .share = on_used_sms(
            report_, share(cost.excess(), 1.0 * statistics_.active_cycles * report_.gpu.sm.count)),
        .share_of = "of the banks' time is lost"};
    if (sample != nullptr) {
      finding.detail += ": " + collision_text(sample->access, report_.gpu.shared.banks);
      for (const Layout& layout : sample->layouts) finding.advice.push_back(layout.advice());
    }
    finding.detail += ".";
    if (finding.advice.empty())
      finding.advice = {
          "No padding or swizzle that was tried helps. Let neighbouring lanes take neighbouring "
          "words."};
    findings_.push_back(finding);
  }

  /// The cost of an unneeded sector: always L1 time, and time in L2 and DRAM only if it misses.
  double sector_cost() const {
    const Utilisation& busy = statistics_.utilisation;
    const double waiting =
        share(total_.stalls[static_cast<int>(Stall::long_scoreboard)], total_.warp_cycles());
    // Bulk copies bring sectors from L2 that no line asks L1 for.
    const double sectors = total_.sectors.actual;
    const double l2_sectors = statistics_.counters.l2_sectors;
    const double missing = std::min(share(l2_sectors, sectors), share(sectors, l2_sectors));
    return std::max(
        on_used_sms(report_, share(statistics_.access_bank_cycles,
                                   1.0 * statistics_.active_cycles * report_.gpu.sm.count)) *
            share(total_.sectors.actual, total_.sectors.actual + total_.wavefronts.actual),
        missing * std::max({busy.crossbar, busy.l2, busy.dram, waiting}));
  }

  void note_uncoalesced(const ProfiledLine& line) {
    const auto [pc, sample] = culprit(line, Space::global, &Tally::sectors);
    const Cost& cost = line.tally.sectors;
    Finding finding{
        .kind = "uncoalesced",
        .title = "Uncoalesced " + access_name(instruction(pc), Space::global),
        .detail = fmt::format("The line moves {} of 32 bytes where {} would do.",
                              counted(cost.actual, "sector"), with_commas(cost.ideal)),
        .advice = {"Let neighbouring lanes, which differ in threadIdx.x, take neighbouring "
                   "addresses. If the order cannot change, pass the data through shared memory."},
        .pc = pc,
        .share = share(cost.excess(), total_.sectors.actual) * sector_cost(),
        .share_of = "of the time goes to unwanted bytes"};
    if (sample != nullptr) {
      const WarpAccess& access = sample->access;
      const std::uint64_t stride = lane_stride(access);
      const bool is_dense = stride <= static_cast<std::uint64_t>(access.bytes);
      finding.detail += fmt::format(
          " {}, so a warp moves {} bytes to use {}.",
          is_dense
              ? "Runs of neighbouring lanes fill only parts of sectors"
              : fmt::format("Neighbouring lanes are mostly {} bytes apart", with_commas(stride)),
          with_commas(sample->cost.actual * kSectorBytes), useful_bytes(access));
      if (is_dense)
        finding.advice = {
            "Start each run on a multiple of 32 bytes, and make it at least that long, as with "
            "wider accesses."};
    } else if (instruction(pc).opcode == Opcode::cp_async && instruction(pc).modifiers.bypass_l1) {
      finding.title = "An asynchronous copy splits its sectors";
      finding.detail += " Its sources are whole sectors, whose halves land apart in shared memory.";
      finding.advice = {
          "Start each row of shared memory on a multiple of 32 bytes. Against bank conflicts, "
          "swizzle the rows instead of padding them by 16 bytes."};
    }
    findings_.push_back(finding);
  }

  void find_split_warps(const ProfiledLine& line) {
    if (line.tally.divergent_branches == 0) return;
    std::uint64_t idle = 0;
    std::uint64_t executions = 0;
    for (std::uint32_t pc = 0; pc < branches_.size(); ++pc) {
      if (!branches_[pc] || !std::ranges::binary_search(line.instructions, *branches_[pc]))
        continue;
      idle += profile_.extras[pc].idle_lanes;
      executions += profile_.tallies[pc].executions;
    }
    findings_.push_back(
        {"divergence",
         "A branch splits warps",
         fmt::format("Warps split here {}. Until their lanes meet again they issue "
                     "{}, with {:.1f} of {} lanes idle on average.",
                     counted(line.tally.divergent_branches, "time"),
                     counted(executions, "instruction"), share(idle, executions), warp_size()),
         {"Arrange the work so that the lanes of a warp go the same way, and loop "
          "equally often. Different warps may differ at no cost."},
         std::ranges::max(
             line.instructions, {},
             [&](std::uint32_t pc) { return profile_.tallies[pc].divergent_branches; }),
         issue_share(1.0 * idle / warp_size()),
         "of the issue slots go to idle lanes"});
  }

  int warp_size() const { return profile_.run.report.launch.warp_size; }

  /// Reports a predicated source line, which takes issue slots however few lanes are enabled.
  void find_predication(const ProfiledLine& line) {
    const auto idle = [&](std::uint32_t pc) {
      return branches_[pc] ? 0 : profile_.extras[pc].idle_lanes;
    };
    const std::uint32_t pc = std::ranges::max(line.instructions, {}, idle);
    if (idle(pc) == 0) return;
    const auto executions = [&](std::uint32_t one) { return profile_.tallies[one].executions; };
    const double idle_share = share(
        idle(pc), warp_size() * executions(std::ranges::max(line.instructions, {}, executions)));
    const InstructionExtras& extras = profile_.extras[pc];
    Finding finding{"divergence",
                    "Only some lanes of each warp pass a test",
                    fmt::format("In {} of {} executions the lanes disagree, and then {:.1f} of {} "
                                "idle. The line issues {} of all instructions.",
                                with_commas(extras.partial_executions), with_commas(executions(pc)),
                                share(extras.idle_lanes, extras.partial_executions), warp_size(),
                                percent(share(line.tally.executions, total_.executions))),
                    {"Give the work to neighbouring threads, so that a few warps are full and the "
                     "others skip it."},
                    pc,
                    issue_share(idle_share * line.tally.executions),
                    "of the issue slots go to idle lanes"};
    const auto takes_reciprocal = [&](std::uint32_t one) {
      return instruction(one).opcode == Opcode::rcp;
    };
    if (std::ranges::any_of(line.instructions, takes_reciprocal))
      finding.advice.emplace_back(
          "The line also divides by a variable, which takes many instructions. For a power of two, "
          "use a mask or a shift.");
    findings_.push_back(finding);
  }

  /// Whether the instruction loads one or two bytes a lane from global memory, with no gaps.
  bool is_narrow_load(std::uint32_t pc) const {
    const Tally& tally = profile_.tallies[pc];
    const std::uint64_t bytes = instruction(pc).access_bytes;
    return instruction(pc).opcode == Opcode::ld && bytes <= 2 && tally.sectors.actual > 0 &&
           tally.sectors.excess() == 0 &&
           tally.sectors.actual * profile_.run.report.gpu.cache.sector_bytes >=
               tally.executions * warp_size() * bytes;
  }

  /// Narrow loads waste no sector, but each brings little data for its wait. Only a copy into
  /// shared memory can be widened without changing which thread computes what. All such lines are
  /// one finding, since they have one cure.
  void find_narrow_loads() {
    constexpr int kWidest = 16;
    std::vector<std::uint32_t> loads;
    double lost = 0;
    for (const ProfiledLine& line : profile_.lines) {
      const auto load = std::ranges::find_if(line.instructions,
                                             [&](std::uint32_t pc) { return is_narrow_load(pc); });
      const bool is_copy = std::ranges::any_of(line.instructions, [&](std::uint32_t pc) {
        return instruction(pc).opcode == Opcode::st &&
               instruction(pc).address.space == Space::shared;
      });
      if (load == line.instructions.end() || !is_copy || line.number == 0) continue;
      loads.push_back(*load);
      lost += share(line.tally.warp_cycles(), total_.warp_cycles()) *
              (1 - share(instruction(*load).access_bytes, kWidest));
    }
    if (loads.empty()) return;
    const int bytes = instruction(loads[0]).access_bytes;
    findings_.push_back(
        {"narrow_load",
         fmt::format("Loads of only {} a lane", counted(bytes, "byte")),
         fmt::format("The copies into shared memory on {} are coalesced, but a warp waits for each "
                     "{} bytes where one load could bring {}.",
                     counted(loads.size(), "line"), bytes * warp_size(), kWidest * warp_size()),
         {"Copy 16 bytes a thread, as a uint4 or with cp.async, from rows that are aligned to 16 "
          "bytes."},
         loads[0],
         lost,
         "of the warps' time could be saved"});
  }

  void find_local_memory() {
    Tally local;
    std::uint64_t global_accesses = 0;
    std::optional<std::uint32_t> busiest;
    for (std::uint32_t pc = 0; pc < profile_.tallies.size(); ++pc) {
      if (instruction(pc).address.space != Space::local) {
        if (profile_.tallies[pc].sectors.actual > 0)
          global_accesses += profile_.tallies[pc].executions;
        continue;
      }
      local += profile_.tallies[pc];
      if (!busiest || profile_.tallies[pc].executions > profile_.tallies[*busiest].executions)
        busiest = pc;
    }
    if (local.executions == 0) return;
    // Local accesses cost their issue slots, or their part of the waits for L1 if that is more.
    const auto stalled = [&](Stall reason) { return total_.stalls[static_cast<int>(reason)]; };
    const double waiting =
        share(stalled(Stall::long_scoreboard) + stalled(Stall::lg_throttle), total_.warp_cycles());
    const bool may_have_more = report_.program.registers < kMaxThreadRegisters;
    findings_.push_back(
        {"local_memory",
         "Variables live in local memory",
         fmt::format("Each thread has {} there, which {} load or store. Local memory is as slow as "
                     "global memory.",
                     byte_size(report_.program.local_bytes),
                     counted(local.executions, "instruction")),
         {fmt::format("Index arrays only with constants, as unrolling does, or {}.",
                      may_have_more ? "allow more registers" : "keep fewer values in each thread")},
         busiest,
         std::max(share(local.executions, total_.executions),
                  waiting * share(local.executions, local.executions + global_accesses)),
         "of the warps' time goes to it"});
  }

  const Profile& profile_;
  const Report& report_;
  const Statistics& statistics_;
  std::vector<std::optional<std::uint32_t>> branches_;
  Tally total_;
  std::vector<Finding> findings_;
};

}  // namespace

std::vector<Finding> find_waste(const Profile& profile) { return WasteFinder(profile).findings(); }

}  // namespace hgemmsim::analysis

#include "sim/sampling/extrapolate.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "sim/isa/operand_access.hpp"
#include "sim/sampling/block_model.hpp"

namespace hgemmsim::sampling {
namespace {

using timing::LaunchTotals;
using Activity = timing::MemorySystem::Activity;

template <class Integer>
void scale(Integer& count, double factor) {
  count = static_cast<Integer>(std::llround(static_cast<double>(count) * factor));
}

class Extrapolation {
 public:
  Extrapolation(const SampleContext& context, const Observations& seen, LaunchTotals& totals)
      : context_(context),
        seen_(seen),
        totals_(totals),
        real_work_(context.survey.weigh(context.survey.executions())),
        has_loops_(seen.all_work.loop > 0),
        partitions_(timing::AddressMap(context.gpu).memory_partitions()) {
    if (context.plan.kept == 1) return;
    loop_stretch_ = seen.was_stopped ? context.plan.loop_stretch
                                     : ratio(seen.leaders_real_work.loop, seen.leaders_work.loop);
  }

  SampleSummary run() {
    const std::size_t size = context_.groups.sms[0].size();
    SampleSummary summary{.leader_sms = static_cast<int>(context_.plan.leaders * size),
                          .sms = static_cast<int>(context_.groups.sms.size() * size),
                          .sampled_memory_partitions = context_.plan.memory_partitions,
                          .memory_partitions = partitions_,
                          .blocks = seen_.clusters.size() * size,
                          .loop_share = 1 / loop_stretch_,
                          .was_stopped = seen_.was_stopped,
                          .cycles = totals_.active_cycles};
    for (const InstructionStatistics& one : totals_.instructions)
      summary.warp_instructions += one.executions;

    const double real = model_launch();
    const double sample =
        schedule_clusters(seen_.clusters, context_.groups.sms.size(), seen_.rates);
    add_time(real - sample);
    scale_sms();
    scale_memory();
    // The block model is trusted only as far as it reproduces the sample.
    const double misfit = std::abs(1 - ratio(sample, static_cast<double>(summary.cycles)));
    summary.error = error(misfit, std::abs(1 - ratio(static_cast<double>(summary.cycles),
                                                     static_cast<double>(totals_.active_cycles))));
    return summary;
  }

 private:
  /// The part of some work that causes reads.
  double reading(const Work& work) const { return has_loops_ ? work.loop : work.total(); }

  /// The block model runs as many of the first and last clusters as the sample has. The waves
  /// between those pass at the full rate.
  double model_launch() const {
    const LaunchSurvey& survey = context_.survey;
    const auto first = divide_up<std::uint64_t>(context_.plan.clusters, 2);
    const std::uint64_t last = survey.clusters() - (context_.plan.clusters - first);
    std::vector<Work> clusters;
    clusters.reserve(context_.plan.clusters);
    for (std::uint64_t i = 0; i < first; ++i) clusters.push_back(survey.work_of(i));
    for (std::uint64_t i = last; i < survey.clusters(); ++i) clusters.push_back(survey.work_of(i));
    const std::size_t groups = context_.groups.sms.size();
    const std::vector<double>& full = seen_.rates.later.back();
    const double busy = seen_.rates.loop_equivalent(survey.work_of(first, last)) /
                        std::accumulate(full.begin(), full.end(), 0.0);
    return schedule_clusters(clusters, groups, seen_.rates) + busy / static_cast<double>(groups);
  }

  /// The first milestone with this share of the sample's work behind it, or else the last.
  const Milestone& milestone(double share) const {
    const auto found = std::ranges::find_if(seen_.milestones, [&](const Milestone& one) {
      return reading(one.work) >= share * reading(seen_.all_work);
    });
    return found != seen_.milestones.end() ? *found : seen_.milestones.back();
  }

  void add_time(double cycles) {
    // The clock has settled by the middle of a sample, and rises again as the GPU empties.
    const Milestone& from = milestone(0.4);
    const Milestone& to = milestone(0.8);
    const double mhz = to.cycles > from.cycles ? static_cast<double>(to.cycles - from.cycles) /
                                                     (to.microseconds - from.microseconds)
                                               : context_.gpu.clocks.sm_mhz;
    const auto sampled = static_cast<double>(totals_.active_cycles);
    const Cycle added = std::llround(std::max(cycles, -sampled / 2));
    // A GPC counts extra cycles while it has no tensor work. That lasts as long as some blocks do.
    Cycle lead = totals_.fastest_gpc_cycles - totals_.active_cycles;
    const double growth = ratio(sampled + static_cast<double>(added), sampled);
    scale(lead, seen_.was_stopped ? growth : std::min(loop_stretch_, growth));
    totals_.active_cycles += added;
    totals_.fastest_gpc_cycles = totals_.active_cycles + lead;
    totals_.active_us += static_cast<double>(added) / mhz;
  }

  /// Scales one instruction's figures. `lifetime` is that of the mean warp in the sample.
  void scale_instruction(std::size_t pc, double lifetime) const {
    InstructionStatistics& one = totals_.instructions[pc];
    const double outside = ratio(real_work_.other, seen_.leaders_work.other);
    const double inside = has_loops_ ? ratio(real_work_.loop, seen_.leaders_work.loop) : outside;
    const bool is_in_loop = context_.survey.weights()[pc].other == 0;
    const auto executions = static_cast<double>(one.executions);
    for (std::uint64_t& cycles : one.warp_cycles) {
      // An idle warp can wait at one instruction for as long as the others loop.
      const bool spans_loop = static_cast<double>(cycles) > executions * lifetime / 2;
      scale(cycles, is_in_loop || spans_loop ? inside : outside);
    }

    // A survey has no spinning in it.
    const Opcode opcode = context_.slice.program().instructions[pc].opcode;
    const double real = context_.survey.executions()[pc];
    const bool may_spin = real == 0 || opcode == Opcode::bra || waits_for_mbarrier(opcode);
    const double factor =
        may_spin ? (is_in_loop ? inside : outside) : ratio(real, std::max(executions, 1.0));
    if (one.executions == 0 && !may_spin) one = {1, kWarpSize, kWarpSize};
    for (std::uint64_t* count :
         {&one.executions, &one.active_lanes, &one.enabled_lanes, &one.divergent_branches,
          &one.shared_wavefronts, &one.shared_wavefronts_ideal, &one.global_sectors})
      scale(*count, factor);
    one.warp_cycles[static_cast<int>(Stall::selected)] = one.executions;
  }

  struct InstructionSums {
    double executions = 0, cycles = 0, wavefronts = 0, loaded = 0, stored = 0;
  };
  InstructionSums add_up_instructions() const {
    InstructionSums sums;
    for (std::size_t pc = 0; pc < totals_.instructions.size(); ++pc) {
      const InstructionStatistics& one = totals_.instructions[pc];
      const Opcode opcode = context_.slice.program().instructions[pc].opcode;
      sums.executions += static_cast<double>(one.executions);
      sums.cycles += std::accumulate(one.warp_cycles.begin(), one.warp_cycles.end(), 0.0);
      sums.wavefronts += static_cast<double>(one.shared_wavefronts);
      if (opcode == Opcode::atom) continue;
      (opcode == Opcode::st ? sums.stored : sums.loaded) += static_cast<double>(one.global_sectors);
    }
    return sums;
  }

  void scale_sms() {
    const InstructionSums before = add_up_instructions();
    const Launch& launch = context_.slice.launch();
    const double warps = static_cast<double>(seen_.leaders_clusters * launch.cluster.count()) *
                         launch.warps_per_block();
    for (std::size_t pc = 0; pc < totals_.instructions.size(); ++pc)
      scale_instruction(pc, before.cycles / warps);

    const InstructionSums after = add_up_instructions();
    Counters& counters = totals_.sm_counters;
    counters.warp_cycles = 0;
    for (const InstructionStatistics& one : totals_.instructions)
      counters.warp_cycles += std::reduce(one.warp_cycles.begin(), one.warp_cycles.end());
    // An occupied SM holds as many warps as a leader did.
    const double growth = ratio(after.cycles, before.cycles);
    scale(totals_.occupied_sm_cycles, growth);
    scale(totals_.occupied_scheduler_cycles, growth);
    const GpuConfig& gpu = context_.gpu;
    totals_.occupied_scheduler_cycles =
        std::max<Cycle>(std::min(totals_.occupied_scheduler_cycles,
                                 totals_.active_cycles * gpu.sm.count * gpu.sm.sub_cores),
                        std::llround(after.executions));
    totals_.sm_busy.add(timing::BusyTimes(totals_.sm_busy),
                        ratio(after.executions, before.executions) - 1);
    // Code that fits in the instruction cache is fetched once by each SM.
    const bool code_fits =
        std::cmp_less_equal(totals_.instructions.size() * kInstructionBytes, gpu.fetch.cache_bytes);
    totals_.fetch_busy *= code_fits ? ratio(static_cast<double>(context_.groups.sms.size()),
                                            static_cast<double>(context_.plan.leaders))
                                    : ratio(after.executions, before.executions);

    scale(counters.shared_accesses, ratio(after.wavefronts, before.wavefronts));
    counters.global_store_sectors = std::llround(after.stored);
    counters.global_load_sectors = std::llround(after.loaded);
    scale(counters.l1_hit_sectors, ratio(after.loaded, before.loaded));
    scale(counters.l1_miss_sectors, ratio(after.loaded, before.loaded));
  }

  /// Extrapolates a figure that grows with the reads. The first wave finds the caches cold, so
  /// further waves add as much as the sample's later ones did.
  template <class Figure>
  double for_reads(Figure figure, bool counts_misses) const {
    const double wave = ratio(static_cast<double>(context_.groups.wave()),
                              static_cast<double>(seen_.clusters.size()));
    const Milestone& warm = milestone(std::min(wave, 0.5));
    const double sampled = reading(seen_.all_work);
    const double total = figure(seen_.memory);
    const double slope = reading(warm.work) < sampled
                             ? (total - figure(warm.memory)) / (sampled - reading(warm.work))
                             : total / std::max(sampled, 1.0);
    double missing = reading(real_work_) / loop_stretch_ - sampled;
    // A follower that repeats a longer block's reads finds the extra lines in L2.
    if (counts_misses && !seen_.was_stopped) {
      const LaunchSurvey& survey = context_.survey;
      missing = reading(survey.work_of(context_.plan.clusters, survey.clusters())) / loop_stretch_;
    }
    return std::max(0.0, total + slope * missing) * loop_stretch_ * partitions_ /
           context_.plan.memory_partitions;
  }

  /// The launch's writes over the sample's. Most kernels write only outside their main loops.
  double growth_of_writes() const {
    const LaunchSurvey& survey = context_.survey;
    const double outside = ratio(real_work_.other, seen_.all_work.other);
    const double inside = ratio(real_work_.loop, seen_.all_work.loop);
    double real = 0;
    double sampled = 0;
    for (std::size_t pc = 0; pc < survey.accesses().size(); ++pc) {
      const Instruction& access = context_.slice.program().instructions[pc];
      if (access.opcode == Opcode::ld || access.copy_to.space == Space::shared) continue;
      const double lines = survey.accesses()[pc].lines * survey.executions()[pc];
      real += lines;
      sampled += lines / (survey.weights()[pc].other > 0 ? outside : inside);
    }
    return ratio(real, sampled);
  }

  void scale_memory() {
    const double write_factor = growth_of_writes() * partitions_ / context_.plan.memory_partitions;
    const auto written = static_cast<double>(seen_.memory.written_sectors);
    // `per_write` is what a written sector adds to the counter.
    const auto extrapolated = [&](std::uint64_t Counters::*counter, double per_write = 0) {
      const auto figure = [&](const Activity& activity) {
        return static_cast<double>(activity.counters.*counter) -
               per_write * static_cast<double>(activity.written_sectors);
      };
      const double reads = for_reads(figure, counter != &Counters::l2_hit_sectors);
      return static_cast<std::uint64_t>(std::llround(reads + per_write * written * write_factor));
    };
    const L2Config& l2 = context_.gpu.l2;
    Counters counters;
    counters.l2_hit_sectors = extrapolated(&Counters::l2_hit_sectors, 1);
    counters.l2_miss_sectors = extrapolated(&Counters::l2_miss_sectors);
    counters.l2_sectors = counters.l2_hit_sectors + counters.l2_miss_sectors;
    counters.l2_cross_partition_sectors =
        extrapolated(&Counters::l2_cross_partition_sectors, 1 - 1.0 / l2.partitions);
    counters.l2_cross_chiplet_sectors =
        extrapolated(&Counters::l2_cross_chiplet_sectors, 1 - 1.0 / context_.gpu.chiplets.count);
    counters.dram_read_bytes = extrapolated(&Counters::dram_read_bytes);
    // Buffers that all fit in L2 are read once, however long the first waves go on missing.
    std::uint64_t buffer_bytes = 0;
    for (const MemoryRegion& region : context_.slice.regions()) buffer_bytes += region.bytes;
    if (std::cmp_less_equal(buffer_bytes * l2.partitions, l2.bytes))
      counters.dram_read_bytes = std::min(counters.dram_read_bytes, buffer_bytes);
    counters.dram_row_hits = extrapolated(&Counters::dram_row_hits);
    counters.dram_row_misses = extrapolated(&Counters::dram_row_misses);
    counters.dram_write_bytes = seen_.memory.counters.dram_write_bytes;
    scale(counters.dram_write_bytes, write_factor);
    if (reading(real_work_) > 1.1 * reading(seen_.all_work)) {
      // A sample may end with all its results in L2. The launch's results share L2 with its reads.
      const double results =
          static_cast<double>(seen_.memory.dirtied_sectors) * kSectorBytes * write_factor;
      const double held = static_cast<double>(l2.bytes) / l2.partitions *
                          ratio(results, results + static_cast<double>(counters.dram_read_bytes));
      counters.dram_write_bytes = std::llround(std::max(results - held, 0.0));
    }

    const Counters& sampled = seen_.memory.counters;
    const auto growth = [](std::uint64_t now, std::uint64_t before) {
      return ratio(static_cast<double>(now), static_cast<double>(before));
    };
    const double l2_growth = growth(counters.l2_sectors, sampled.l2_sectors);
    Activity& memory = totals_.memory;
    memory.counters += counters;
    memory.l2 += seen_.memory.l2 * l2_growth;
    memory.crossbar +=
        seen_.memory.crossbar * l2_growth * context_.plan.memory_partitions / partitions_;
    memory.crossbar_writes += seen_.memory.crossbar_writes * growth_of_writes();
    memory.l2_link += seen_.memory.l2_link * growth(counters.l2_cross_partition_sectors,
                                                    sampled.l2_cross_partition_sectors);
    memory.chiplet_link += seen_.memory.chiplet_link * growth(counters.l2_cross_chiplet_sectors,
                                                              sampled.l2_cross_chiplet_sectors);
    memory.dram += seen_.memory.dram * growth(counters.dram_read_bytes + counters.dram_write_bytes,
                                              sampled.dram_read_bytes + sampled.dram_write_bytes);
  }

  /// The error of everything but the sampling of SMs and memory. `added` is the share of the
  /// estimate's cycles that was not simulated.
  double error(double misfit, double added) const {
    constexpr double kOfTime = 0.02;      // Fitted, as the terms of run_sample().
    constexpr double kNineInTen = 1.645;  // Standard errors.
    return std::hypot(std::max(kOfTime, misfit) * added,
                      kNineInTen * seen_.rates.standard_error * std::max(added, 0.5),
                      kNineInTen * context_.survey.standard_error());
  }

  const SampleContext& context_;
  const Observations& seen_;
  LaunchTotals& totals_;
  Work real_work_;
  bool has_loops_;
  int partitions_;
  double loop_stretch_ = 1;
};

}  // namespace

SampleSummary extrapolate(const SampleContext& context, const Observations& observations,
                          LaunchTotals& totals) {
  return Extrapolation(context, observations, totals).run();
}

}  // namespace hgemmsim::sampling

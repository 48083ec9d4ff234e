#include "sim/estimate/estimate.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "sim/estimate/blend.hpp"
#include "sim/estimate/cluster_range.hpp"
#include "sim/estimate/plan.hpp"
#include "sim/estimate/survey.hpp"
#include "sim/report/figures.hpp"

namespace hgemmsim {
namespace estimate {
namespace {

/// Remembers the statistics at some moments of a sample, for as long as the GPU stays full.
class FullStretch {
 public:
  FullStretch(const Plan& plan, const Plan::Sample& sample)
      : plan_(plan),
        waiting_blocks_((plan.clusters - std::min(plan.clusters, sample.problem.wave())) *
                        sample.problem.launch().cluster.count()) {}

  void note(const Progress& now) {
    constexpr double kSpacing = 1.01;
    if (now.blocks_done > waiting_blocks_) return;
    if (static_cast<double>(now.warp_instructions) <= kSpacing * issued(moments_.size() - 1))
      return;
    moments_.push_back(now.so_far());
    moments_.back().instructions = {};
  }

  /// Adds the terms that make up the waves which the sample lacks, each like its latest whole ones.
  void add_waves(const Statistics& whole, std::vector<Term>& terms) const {
    // Blocks that run in step all end together. A wave is best measured from between such times.
    constexpr double kMargin = 0.2;
    // The first waves find the caches cold.
    constexpr double kLatest = 0.7;
    const double wave = static_cast<double>(whole.counters.warp_instructions) / plan_.waves;
    const double full = issued(moments_.size() - 1) / wave;
    const double end = full - std::clamp((full - 1) / 2, 0.0, kMargin);
    const double length = std::min(end, std::max(1.0, std::floor(kLatest * end)));
    const double time = share(plan_.added_waves, length);
    const double traffic = share((plan_.work - 1) * plan_.waves, length);
    add_moment(end * wave, time, traffic, terms);
    add_moment((end - length) * wave, -time, -traffic, terms);
  }

 private:
  double issued(std::size_t moment) const {
    return moment < moments_.size()
               ? static_cast<double>(moments_[moment].counters.warp_instructions)
               : 0;
  }

  /// The moment at which so many instructions had issued lies between two that are known.
  void add_moment(double instructions, double time, double traffic,
                  std::vector<Term>& terms) const {
    if (moments_.size() < 2) return;
    std::size_t after = 1;
    while (after + 1 < moments_.size() && issued(after) < instructions) ++after;
    const double near =
        std::max(0.0, share(instructions - issued(after - 1), issued(after) - issued(after - 1)));
    terms.push_back({moments_[after - 1], time * (1 - near), 0, traffic * (1 - near)});
    terms.push_back({moments_[after], time * near, 0, traffic * near});
  }

  const Plan& plan_;
  std::uint64_t waiting_blocks_;  ///< Once more than these have ended, a place stays empty.
  std::vector<Statistics> moments_;
};

/// The share of L2 that a sample's reads may use. A shorter loop reads less, so L2 shrinks with it,
/// and a line is found again by a later wave only if it would be in the real launch. But the lines
/// that blocks share at one time do not become fewer, and must still fit.
double l2_share(const Plan& plan, const Plan::Sample& sample, double bytes_of_real_wave) {
  constexpr double kInUseOfWave = 0.6;
  const L2Config& l2 = sample.problem.gpu().l2;
  const double in_use = kInUseOfWave * bytes_of_real_wave * plan.samples.back().depth;
  return std::clamp(share(in_use * l2.partitions, l2.bytes), sample.depth, 1.0);
}

double real_wave_bytes(const Plan& plan) {
  const Plan::Sample& sample = plan.samples.back();
  if (sample.depth == 1) return 0;
  const std::uint64_t wave = sample.problem.wave();
  const double bytes = bytes_read(sample.problem, std::min(plan.clusters, wave)) / sample.depth;
  return plan.clusters > wave ? bytes : bytes / plan.waves;  // Persistent blocks run all waves.
}

/// A sample may end with all of its result still in L2. The real launch cannot.
void write_back_result(const Workload& workload, Report& report) {
  if (!workload.gemm) return;
  Counters& counters = report.statistics.counters;
  const auto result = static_cast<double>(workload.buffers[workload.gemm->d.buffer].bytes());
  const double held = share(report.gpu.l2.bytes, report.gpu.l2.partitions) *
                      share(result, result + static_cast<double>(counters.dram_read_bytes));
  counters.dram_write_bytes =
      std::max<std::int64_t>(counters.dram_write_bytes, std::llround(result - held));
}

void run_samples(const Plan& plan, Report& report, TimingOptions options) {
  const auto tell = options.on_progress;
  const double wave_bytes = real_wave_bytes(plan);
  std::vector<Term> terms;
  std::vector<Counters> by_itself;  // What each sample makes of the real grid, at its own depth.
  for (const Plan::Sample& sample : plan.samples) {
    Device device(report.gpu);
    options.l2_read_share = l2_share(plan, sample, wave_bytes);
    options.on_progress = tell;
    if (report.warm) device.run(*sample.problem.source(0, plan.clusters), options);

    FullStretch stretch(plan, sample);
    options.on_progress = [&](const Progress& now) {
      if (plan.added_waves > 0) stretch.note(now);
      if (tell) tell(now);
    };
    const std::unique_ptr<TraceSource> source = sample.problem.source(0, plan.clusters);
    const Statistics whole = device.run(*source, options);
    std::vector<Term> own = {{whole, 1, plan.work, 1}};
    stretch.add_waves(whole, own);
    by_itself.push_back(blend(own, report.gpu).counters);
    for (Term& term : own) {
      for (double* weight : {&term.time, &term.work, &term.traffic}) *weight *= sample.weight;
      terms.push_back(std::move(term));
    }
    report.samples.push_back({sample.problem.workload().params, source->launch().grid.count(),
                              whole.counters.warp_instructions, whole.cycles});
  }
  report.statistics = blend(terms, report.gpu);
  // If a longer loop stores no more, a difference in what is written back is only noise.
  if (by_itself.front().global_store_sectors == by_itself.back().global_store_sectors)
    report.statistics.counters.dram_write_bytes = by_itself.front().dram_write_bytes;
}

Expectation expect_of_clusters(std::uint64_t clusters, const ClusterSource& source) {
  constexpr std::uint64_t kSurveyed = 48;
  const auto seen = survey(source, clusters, kSurveyed, kMaxClusterCost);
  return {seen ? seen->instructions * static_cast<double>(clusters) : 0};
}

}  // namespace
}  // namespace estimate

bool estimate_launch(const Workload& workload, Report& report, const TimingOptions& options,
                     std::uint64_t budget) {
  const estimate::Problem real(report, workload);
  const estimate::Plan plan = make_plan(real, static_cast<double>(budget) / (report.warm ? 2 : 1));
  report.in_full_because = plan.refusal;
  if (plan.samples.empty()) return false;
  estimate::run_samples(plan, report, options);
  estimate::write_back_result(workload, report);
  return true;
}

Expectation expect_of_launch(const Workload& workload, const Report& report) {
  const estimate::Problem real(report, workload);
  if (real.follows_data()) return {};
  const estimate::Plan plan = make_plan(real, kEstimateBudget);
  if (!plan.samples.empty()) return {plan.instructions, true};
  return estimate::expect_of_clusters(
      real.clusters(), [&](std::uint64_t cluster) { return real.source(cluster, 1); });
}

Expectation expect_of_source(const Launch& launch,
                             const std::function<std::unique_ptr<TraceSource>()>& open) {
  return estimate::expect_of_clusters(cluster_grid(launch).count(), [&](std::uint64_t cluster) {
    return std::make_unique<estimate::ClusterRange>(open(), cluster, 1);
  });
}

}  // namespace hgemmsim

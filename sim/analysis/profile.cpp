#include "sim/analysis/profile.hpp"

#include <algorithm>

#include "sim/base/platform/files.hpp"
#include "sim/workload/kernel_code.hpp"

namespace hgemmsim::analysis {
namespace {

/// These limits keep the HTML page of any launch below 5 MB.
constexpr std::size_t kPageSpans = 200'000;
constexpr PathLimits kPagePaths{.max_steps = 1500, .stop_there = true};
constexpr std::size_t kMaxSamples = 48;

constexpr std::uint32_t kContextLines = 12;

std::vector<SampleWithRemedies> samples_by_line(const Profile& profile, const Sampler& sampler) {
  const std::vector<Sample> all = sampler.samples();
  const auto weight = [&](const Sample& sample) {
    const Tally& tally = profile.tallies[sample.pc];
    const Cost& cost = sample.access.space == Space::shared ? tally.wavefronts : tally.sectors;
    return std::tuple(sample.cost.excess() > 0, cost.excess(), cost.actual);
  };
  std::vector<SampleWithRemedies> chosen;
  for (const ProfiledLine& line : profile.lines) {
    std::map<std::pair<Space, std::uint32_t>, const Sample*> worst;
    for (const Sample& sample : all) {
      if (!std::ranges::binary_search(line.instructions, sample.pc)) continue;
      const Sample*& rival = worst[{sample.access.space, line.number == 0 ? sample.pc : 0}];
      if (rival == nullptr || weight(sample) > weight(*rival)) rival = &sample;
    }
    for (const auto& [key, sample] : worst) chosen.push_back({*sample, {}});
  }
  std::ranges::stable_sort(chosen, std::greater{}, weight);
  chosen.resize(std::min(chosen.size(), kMaxSamples));
  for (SampleWithRemedies& sample : chosen) sample.layouts = sampler.layouts_for(sample);
  return chosen;
}

/// The profile's lines, whose text is looked for beside the workload's source or the trace.
std::vector<ProfiledLine> lines_of(const Profile& profile, const RunRequest& request) {
  std::filesystem::path source = request.trace() != nullptr ? request.trace()->file : "";
  std::optional<ScratchFolder> scratch;
  if (const Workload* workload = request.workload()) {
    source = workload->source;
    if (workload->source_bytes && has_ptx(*workload)) {
      source = scratch.emplace().path() / source.filename();
      write_file(source, *workload->source_bytes);
    }
  }
  return source_lines(profile.run.report.program, profile.tallies, source, kContextLines);
}

}  // namespace

Profile profile_launch(Session& session, const RunRequest& request, const ProfileOptions& options) {
  RunRequest observed = request;
  Sampler sampler(session.gpu(), {});
  RaceChecker checker;
  std::optional<TimelineRecorder> recorder;
  std::vector<Watcher*> watchers = {&sampler};
  if (options.check_races) watchers.push_back(&checker);
  TileCopyRecorder tile_copy;
  if (options.for_page) {
    watchers.push_back(&recorder.emplace(session.gpu(), observed.options.timing,
                                         TimelineWindow{.max_spans = kPageSpans}));
    watchers.push_back(&tile_copy);
  }

  Profile profile{.run = run_watched(session, observed, watchers)};
  const Report& report = profile.run.report;
  profile.extras = sampler.extras(report.statistics);
  profile.tallies = tally_instructions(report.statistics, profile.extras);
  profile.lines = lines_of(profile, request);
  profile.samples = samples_by_line(profile, sampler);
  profile.findings = find_causes(profile);
  if (options.check_races) {
    checker.add_hazards(profile.run.report);
    profile.run.report.races_checked = true;
  }
  if (!options.for_page) return profile;

  profile.timeline = recorder->finish();
  if (request.workload() == nullptr) return profile;
  profile.tile_copy = tile_copy.steps();
  profile.buffers = request.workload()->buffers;
  profile.first_divergent_warp = sampler.first_divergent_warp();
  if (profile.first_divergent_warp && !options.without_paths) {
    for (const DivergenceModel model : {DivergenceModel::stack, DivergenceModel::independent}) {
      profile.paths.push_back(
          follow_warp(session.gpu(), request, model, *profile.first_divergent_warp, kPagePaths));
    }
  }
  return profile;
}

}  // namespace hgemmsim::analysis

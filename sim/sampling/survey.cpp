#include "sim/sampling/survey.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>
#include <ranges>
#include <unordered_map>

#include "sim/base/platform/thread_team.hpp"
#include "sim/base/text.hpp"
#include "sim/isa/cluster.hpp"
#include "sim/sampling/global_accesses.hpp"
#include "sim/timing/sm/coalescer.hpp"

namespace hgemmsim::sampling {
namespace {

constexpr std::uint64_t kFirstSurveys = 12;
constexpr std::uint64_t kMaxSurveys = 2048;
/// Clusters whose work differs by less than this share count as alike.
constexpr double kAlike = 0.02;

/// Sums the traffic of each instruction over the chunks that a survey executes.
class AccessProfiler {
 public:
  AccessProfiler(const Program& program, std::vector<AccessProfile>& accesses)
      : program_(program), accesses_(accesses), executions_(program.instructions.size()) {
    accesses.assign(program.instructions.size(), {});
  }

  void add(int warp, const TraceChunk& chunk) {
    for (const TraceEvent& event : chunk.events) ++executions_[event.pc];
    for_each_global_access(
        program_, chunk,
        [&](const TraceEvent& event, const LaneAddresses& addresses) {
          add_access(profile_of(event, warp), event, addresses);
        },
        [&](const TraceEvent& event, const BulkCopy& copy) {
          double rows = 1;
          for (const BulkCopy::Repeat& repeat : copy.repeats) rows *= repeat.count;
          AccessProfile& profile = profile_of(event, warp);
          profile.lines += rows * divide_up<std::uint32_t>(copy.row_bytes, kLineBytes);
          profile.requests = profile.lines;
          if (copy.bytes > 0) profile.new_bytes += rows * copy.row_bytes;
        });
  }

  void average() {
    for (std::size_t pc = 0; pc < accesses_.size(); ++pc) {
      AccessProfile& profile = accesses_[pc];
      for (double* sum : {&profile.lines, &profile.requests, &profile.new_bytes})
        *sum /= std::max(executions_[pc], 1.0);
    }
  }

 private:
  AccessProfile& profile_of(const TraceEvent& event, int warp) {
    AccessProfile& profile = accesses_[event.pc];
    if (profile.warp < 0) profile.warp = warp;
    return profile;
  }

  void add_access(AccessProfile& profile, const TraceEvent& event, const LaneAddresses& addresses) {
    constexpr std::size_t kMaxRememberedLines = 1 << 16;
    const Instruction& instruction = program_.instructions[event.pc];
    const bool reads = instruction.opcode == Opcode::ld || instruction.opcode == Opcode::cp_async;
    lines_.clear();
    timing::coalesce(addresses, event.enabled, lines_);
    if (sectors_read_.size() > kMaxRememberedLines) sectors_read_.clear();
    for (const timing::LineAccess line : lines_) {
      timing::SectorMask fresh = line.sectors;
      if (reads) {
        timing::SectorMask& known = sectors_read_[line.line];
        fresh &= ~known;
        known |= fresh;
        profile.new_bytes += timing::sector_count(fresh) * kSectorBytes;
      }
      ++profile.lines;
      if (fresh != 0 || instruction.modifiers.bypass_l1) ++profile.requests;
    }
  }

  const Program& program_;
  std::vector<AccessProfile>& accesses_;
  std::vector<double> executions_;
  std::vector<timing::LineAccess> lines_;
  std::unordered_map<std::uint64_t, timing::SectorMask> sectors_read_;
};

/// The first and the last cluster, then others in steps near the golden section, which soon cover
/// the grid evenly and fall into step with none of its rows.
std::vector<std::uint64_t> scattered_clusters(std::uint64_t clusters, std::uint64_t count) {
  const std::uint64_t others = std::max<std::uint64_t>(clusters - 1, 1);
  auto step = static_cast<std::uint64_t>(static_cast<double>(others) / std::numbers::phi);
  while (std::gcd(step, others) > 1) ++step;
  std::vector<std::uint64_t> chosen = {0};
  while (chosen.size() < std::min(count, clusters))
    chosen.push_back(others - (chosen.size() - 1) * step % others);
  return chosen;
}

/// A warp that repeats a failed wait makes no progress.
void clear_spin_loops(const Program& program, std::vector<Work>& weights) {
  const std::vector<Instruction>& code = program.instructions;
  const auto does_work = [](const Instruction& one) {
    return !waits_for_mbarrier(one.opcode) &&
           (accesses_memory(one.opcode) || is_asynchronous(one.opcode));
  };
  for (std::uint32_t pc = 0; pc < code.size(); ++pc) {
    if (code[pc].opcode != Opcode::bra || code[pc].target > pc) continue;
    const std::span body = std::span(code).subspan(code[pc].target, pc + 1 - code[pc].target);
    if (std::ranges::any_of(body, waits_for_mbarrier, &Instruction::opcode) &&
        std::ranges::none_of(body, does_work))
      std::fill_n(weights.begin() + code[pc].target, body.size(), Work{});
  }
}

}  // namespace

ClusterSurvey survey_cluster(AddressSlice& slice, std::uint64_t cluster,
                             const SurveyOptions& options) {
  const Launch& launch = slice.launch();
  const std::size_t size = slice.program().instructions.size();
  ClusterSurvey survey{.executions = std::vector<double>(size)};
  std::optional<AccessProfiler> profiler;
  if (options.accesses != nullptr) profiler.emplace(slice.program(), *options.accesses);
  functional::IndependentWarp runner(slice);
  std::vector<double> executions;
  const int warps = launch.warps_per_block();
  for (int index = 0; std::cmp_less(index, launch.cluster.count() * warps); ++index) {
    const int multiplicity = options.multiplicities.empty() ? 1 : options.multiplicities[index];
    if (multiplicity == 0) continue;
    executions.assign(size, 0);
    runner.start(block_at_place(launch, {cluster, index / warps}), index % warps);
    functional::WarpLoops found =
        find_loops(runner, executions, options.max_instructions, [&](const TraceChunk& chunk) {
          if (profiler) profiler->add(index % warps, chunk);
        });
    survey.loops.push_back(std::move(found.loops));
    survey.executed += static_cast<double>(found.executed);
    std::uint64_t& signature = survey.signatures.emplace_back();
    for (std::size_t pc = 0; pc < size; ++pc) {
      survey.executions[pc] += executions[pc] * multiplicity;
      signature = mix_bits(signature + static_cast<std::uint64_t>(executions[pc]) + 1);
    }
    if (!found.has_ended && options.max_instructions == kMaxExecutedPerWarp) {
      throw KernelHang(fmt::format("a warp runs over {} instructions outside periodic loops",
                                   with_commas(kMaxExecutedPerWarp)));
    }
  }
  if (profiler) profiler->average();
  return survey;
}

LaunchSurvey::LaunchSurvey(AddressSlice& slice, int threads, double effort)
    : slice_(slice), threads_(threads), grid_(cluster_grid(slice.launch())) {
  survey(scattered_clusters(clusters(), 2));
  find_like_warps();
  const auto warps = static_cast<double>(multiplicities_.size());
  const auto distinct = warps - static_cast<double>(std::ranges::count(multiplicities_, 0));
  const double executed = std::max(surveys_.at(0).executed * distinct / warps, 1.0);
  const auto affordable =
      std::clamp<std::uint64_t>(static_cast<std::uint64_t>(effort / executed), 2, kMaxSurveys);
  survey(scattered_clusters(clusters(), std::min(kFirstSurveys, affordable / 2)));
  find_weights();

  const auto [least, most] = std::ranges::minmax(works_ | std::views::values, {}, &Work::total);
  if (most.total() - least.total() > kAlike * most.total()) {
    if (try_axes(affordable)) {
      model_ = Model::separable;
    } else if (try_steps()) {
      model_ = Model::stepped;
    } else {
      model_ = Model::nearest;
      survey(scattered_clusters(clusters(), affordable));
    }
    find_weights();
  }
  for (const auto& [cluster, work] : works_) {
    if (work.total() > (1 + kAlike) * works_.at(reference_).total()) reference_ = cluster;
  }
  profile_accesses();
  add_up();
}

void LaunchSurvey::survey(const std::vector<std::uint64_t>& clusters) {
  std::vector<std::pair<std::uint64_t, ClusterSurvey*>> tasks;
  for (const std::uint64_t cluster : clusters) {
    if (const auto [entry, is_new] = surveys_.try_emplace(cluster); is_new)
      tasks.emplace_back(cluster, &entry->second);
  }
  const int count = static_cast<int>(tasks.size());
  ThreadTeam(std::clamp(count, 1, threads_)).run(count, [&](int task, int /*member*/) {
    const auto [cluster, result] = tasks[task];
    *result = survey_cluster(
        slice_, cluster,
        {.multiplicities = multiplicities_, .accesses = cluster == 0 ? &accesses_ : nullptr});
  });
}

void LaunchSurvey::find_like_warps() {
  // Warps that do the same in both the first and the last cluster are taken to in every cluster.
  const std::vector<std::uint64_t>& first = surveys_.begin()->second.signatures;
  const std::vector<std::uint64_t>& last = surveys_.rbegin()->second.signatures;
  std::map<std::pair<std::uint64_t, std::uint64_t>, std::size_t> representatives;
  multiplicities_.resize(first.size());
  for (std::size_t warp = 0; warp < first.size(); ++warp)
    ++multiplicities_[representatives.try_emplace({first[warp], last[warp]}, warp).first->second];
}

bool LaunchSurvey::try_steps() {
  // Persistent blocks share out the tiles in turn, so those up to some index have one more.
  constexpr std::uint64_t kMaxPersistentClusters = 512;
  const auto total = [](const auto& entry) { return entry.second.total(); };
  if (clusters() != grid_.x || clusters() > kMaxPersistentClusters) return false;
  while (std::ranges::is_sorted(works_, std::greater(), total)) {
    std::vector<std::uint64_t> between;
    for (auto low = works_.begin(), high = std::next(low); high != works_.end(); low = high++) {
      if (total(*low) != total(*high) && low->first + 1 < high->first)
        between.push_back(std::midpoint(low->first, high->first));
    }
    if (between.empty()) return true;
    survey(between);
    find_weights();
  }
  return false;
}

void LaunchSurvey::profile_accesses() {
  constexpr int kMaxProfiles = 6;
  // The reference needs the loops of all its warps.
  if (reference_ != 0)
    surveys_[reference_] = survey_cluster(slice_, reference_, {.accesses = &accesses_});
  // Blocks at an edge of the matrices may take other paths than those inside.
  std::vector<double> covered = reference().executions;
  std::vector<AccessProfile> more;
  int profiles = 1;
  for (const auto& [cluster, survey] : surveys_) {
    bool has_new_access = false;
    for (std::size_t pc = 0; pc < covered.size(); ++pc) {
      const Instruction& instruction = slice_.program().instructions[pc];
      has_new_access |= covered[pc] == 0 && survey.executions[pc] > 0 &&
                        (accesses_memory(instruction.opcode) || copies_in_bulk(instruction.opcode));
    }
    if (!has_new_access || profiles++ >= kMaxProfiles) continue;
    survey_cluster(slice_, cluster, {.accesses = &more});
    for (std::size_t pc = 0; pc < covered.size(); ++pc) {
      if (accesses_[pc].warp < 0) accesses_[pc] = more[pc];
      covered[pc] += survey.executions[pc];
    }
  }
}

void LaunchSurvey::find_weights() {
  weights_.assign(slice_.program().instructions.size(), {});
  for (const auto& [cluster, survey] : surveys_) {
    for (std::size_t pc = 0; pc < weights_.size(); ++pc) {
      if (survey.executions[pc] > 0) weights_[pc] = {.other = 1};
    }
  }
  for (const auto& [cluster, survey] : surveys_) {
    for (const PeriodicLoop& loop : survey.loops | std::views::join) {
      if (loop.jump.periods > 0) continue;  // The same loop is also listed without a jump.
      for (const std::uint32_t pc : loop.pcs) weights_[pc] = {.loop = 1};
    }
  }
  clear_spin_loops(slice_.program(), weights_);
  for (const auto& [cluster, survey] : surveys_) works_[cluster] = weigh(survey.executions);
}

bool LaunchSurvey::try_axes(std::uint64_t max_surveys) {
  if (std::uint64_t{grid_.x} + grid_.y + grid_.z > std::min(max_surveys, clusters() / 2))
    return false;
  std::vector<std::uint64_t> on_axes;
  std::uint64_t stride = 1;
  for (const std::uint64_t extent : {grid_.x, grid_.y, grid_.z}) {
    for (std::uint64_t i = 0; i < extent; ++i) on_axes.push_back(i * stride);
    stride *= extent;
  }
  survey(on_axes);
  find_weights();
  return std::ranges::all_of(works_, [&](const auto& entry) {
    const double actual = entry.second.total();
    return std::abs(along_axes(entry.first).total() - actual) <= kAlike * actual;
  });
}

Work LaunchSurvey::along_axes(std::uint64_t cluster) const {
  const Dim3 at = grid_.at(cluster);
  const Work& origin = works_.at(0);
  Work work = works_.at(at.x);
  for (const std::uint64_t on_axis :
       {std::uint64_t{at.y} * grid_.x, std::uint64_t{at.z} * grid_.x * grid_.y}) {
    work.loop *= ratio(works_.at(on_axis).loop, origin.loop);
    work.other *= ratio(works_.at(on_axis).other, origin.other);
  }
  return work;
}

void LaunchSurvey::add_up() {
  const auto count = static_cast<double>(works_.size());
  executions_.assign(weights_.size(), 0);
  for (const auto& [cluster, survey] : surveys_) {
    for (std::size_t pc = 0; pc < executions_.size(); ++pc)
      executions_[pc] += survey.executions[pc];
  }
  const Work surveyed = weigh(executions_);
  mean_ = surveyed * (1 / count);
  const Work total = work_of(0, clusters());
  for (std::size_t pc = 0; pc < executions_.size(); ++pc) {
    executions_[pc] *= weights_[pc].other > 0 ? ratio(total.other, surveyed.other)
                                              : ratio(total.loop, surveyed.loop);
  }
  if (model_ != Model::nearest) return;
  double squares = 0;
  for (const auto& [cluster, work] : works_) squares += std::pow(work.total() - mean_.total(), 2);
  const double unsurveyed = 1 - count / static_cast<double>(clusters());
  standard_error_ = std::sqrt(squares * unsurveyed) / surveyed.total();
}

bool LaunchSurvey::has_empty_clusters() const {
  // Grids are often rounded up, which leaves a few empty blocks at the end.
  constexpr double kTolerated = 0.1;
  const auto is_empty = [&](const auto& entry) {
    for (std::size_t pc = 0; pc < accesses_.size(); ++pc) {
      if (accesses_[pc].warp >= 0 && entry.second.executions[pc] > 0) return false;
    }
    return true;
  };
  return static_cast<double>(std::ranges::count_if(surveys_, is_empty)) >
         kTolerated * static_cast<double>(surveys_.size());
}

Work LaunchSurvey::weigh(const std::vector<double>& executions) const {
  Work work;
  for (std::size_t pc = 0; pc < executions.size(); ++pc) work += weights_[pc] * executions[pc];
  return work;
}

Work LaunchSurvey::work_of(std::uint64_t cluster) const {
  if (model_ == Model::uniform) return mean_;
  // The last cluster is always surveyed.
  return model_ == Model::separable ? along_axes(cluster) : works_.lower_bound(cluster)->second;
}

Work LaunchSurvey::work_of(std::uint64_t first, std::uint64_t end) const {
  if (model_ == Model::uniform) return mean_ * static_cast<double>(end - first);
  constexpr std::uint64_t kMaxTerms = 1 << 16;
  Work sum;
  if (end == first) return sum;
  const std::vector<std::uint64_t> terms = scattered_clusters(end - first, kMaxTerms);
  for (const std::uint64_t offset : terms) sum += work_of(first + offset);
  return sum * (static_cast<double>(end - first) / static_cast<double>(terms.size()));
}

}  // namespace hgemmsim::sampling

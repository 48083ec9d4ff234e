#include "sim/timing/launch_run.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <stdexcept>
#include <utility>

#include "sim/base/error.hpp"
#include "sim/base/narrow.hpp"
#include "sim/base/stopwatch.hpp"
#include "sim/base/text.hpp"
#include "sim/isa/operand_access.hpp"
#include "sim/timing/scaling_profile.hpp"

namespace hgemmsim::timing {

LaunchRun::LaunchRun(const Kernel& kernel, int threads, SmSampler* sampler, MemorySystem& memory,
                     std::vector<FetchCache>& instruction_caches, Cycle start)
    : kernel_(kernel),
      sampler_(sampler),
      memory_(memory),
      instruction_caches_(instruction_caches),
      blocks_(kernel.source.launch().grid.count()),
      clocks_(kernel.gpu, start),
      gpc_of_sm_(gpc_of_each_sm(kernel.gpu.sm)),
      window_(std::min<Cycle>({memory.least_round_trip(clocks_.lowest_mhz()),
                               kernel.gpu.launch.block_latency, kLongestWindow})),
      dispatcher_(kernel.gpu, blocks_, kernel.occupancy.blocks_per_sm, start),
      is_asynchronous_(std::ranges::any_of(kernel.operations, is_asynchronous, &Operation::opcode)),
      start_(start) {
  int sms = narrow<int>(std::min<std::uint64_t>(kernel.gpu.sm.count, blocks_));
  if (const Launch& launch = kernel.source.launch();
      is_dispatched_in_clusters(kernel.gpu, launch)) {
    check_cluster(launch);
    clusters_.emplace(kernel.gpu, launch, kernel.occupancy.blocks_per_sm, start);
    window_ = std::min<Cycle>(window_, kernel.gpu.cluster.latency);
    sms = kernel.gpu.sm.count;
    sm_groups_ = sms_by_gpc(kernel.gpu.sm);
  } else {
    for (int sm = 0; sm < sms; ++sm) sm_groups_.push_back({sm});
    // In the order of their GPCs, most SMs run on the thread that also carries their requests.
    std::ranges::stable_sort(sm_groups_, {},
                             [&](const auto& group) { return gpc_of_sm_[group[0]]; });
  }
  if (sampler_ != nullptr) sm_groups_ = sampler_->begin(memory, start);
  create_sms(sms);
  for (int member = 0; member < std::clamp(threads, 1, std::max(narrow<int>(sms_.size()), 1));
       ++member)
    workspaces_.emplace_back(kernel.operations.size());
}

void LaunchRun::create_sms(int count) {
  const FetchConfig& fetch = kernel_.gpu.fetch;
  sm_by_index_.resize(count);
  statuses_.resize(count);
  for (const std::vector<int>& group : sm_groups_) {
    for (const int sm : group) {
      const auto sharers =
          std::count(gpc_of_sm_.begin(), gpc_of_sm_.begin() + count, gpc_of_sm_[sm]);
      // A launch of clusters has every SM, even those that get no block.
      const double shared_interval =
          fetch.gpc_miss_interval * static_cast<double>(std::min<std::uint64_t>(sharers, blocks_));
      instruction_caches_[sm].set_miss_interval(
          std::max(fetch.miss_interval, narrow<int>(std::round(shared_interval))));
      sm_by_index_[sm] = &sms_.emplace_back(kernel_, sm, instruction_caches_[sm]);
    }
  }
}

Cycle LaunchRun::run(const std::function<void(const Progress&)>& on_progress,
                     ScalingProfile* scaling) {
  ThreadTeam team(static_cast<int>(workspaces_.size()));
  const ThreadTeam::Task advance = [&](int task, int member) {
    for (const int sm : *busy_[task])
      sm_by_index_[sm]->advance(start_, start_ + window_, workspaces_[member]);
    for (const int sm : *busy_[task]) {
      statuses_[sm] = sm_by_index_[sm]->take_status();
      if (sampler_ != nullptr) sampler_->replicate(sm, statuses_[sm].requests);
    }
  };
  // A prime, so that the sampled windows fall on every phase of a loop.
  constexpr int kWindowsPerSample = 13;
  std::vector<ThreadTeam::LoopTimes> loops;
  for (std::uint64_t window = 0;; ++window) {
    std::optional<Stopwatch> sample;
    if (scaling != nullptr && window % kWindowsPerSample == 1) sample.emplace();
    team.log_times(sample ? &loops : nullptr);
    if (!open_window()) break;
    team.run(static_cast<int>(busy_.size()), advance);
    close_window(team);
    const Progress now = progress();
    require_progress(now);
    if (on_progress) on_progress(now);
    if (sample) scaling->add_window(sample->seconds(), std::exchange(loops, {}));
    if (sampler_ != nullptr && !sampler_->end_window(start_, clocks_.mhz())) return start_;
  }
  for (const Sm* sm : sm_by_index_) {
    if (sm != nullptr) sm->refuse_stuck_blocks();
  }
  if (sampler_ == nullptr && ended_ != blocks_)
    throw std::logic_error("timing stopped with blocks left");
  Cycle end = sms_.empty() ? start_ : 0;
  for (const Sm& sm : sms_) end = std::max(end, sm.done_time());
  clocks_.finish(end);
  return end;
}

bool LaunchRun::open_window() {
  Cycle next = clusters_ ? clusters_->next_event() : dispatcher_.next_event();
  if (sampler_ != nullptr) next = sampler_->next_event();
  for (const Sm::Status& sm : statuses_) next = std::min(next, sm.next_event);
  if (next >= kNever) return false;
  start_ = std::max(start_, next);
  dispatch(start_ + window_);
  busy_.clear();
  const auto has_work = [&](int sm) { return statuses_[sm].next_event < start_ + window_; };
  for (const std::vector<int>& group : sm_groups_) {
    if (std::ranges::any_of(group, has_work)) busy_.push_back(&group);
  }
  return true;
}

void LaunchRun::dispatch(Cycle horizon) {
  const Launch& launch = kernel_.source.launch();
  const auto new_cluster = [&] {
    return is_asynchronous_ ? std::make_shared<Cluster>(kernel_.program, launch) : nullptr;
  };
  const auto assign_cluster = [&](std::span<const int> sms, std::uint64_t index, Cycle arrival) {
    const std::shared_ptr<Cluster> cluster = new_cluster();
    for (int rank = 0; rank < std::ssize(sms); ++rank)
      assign(sms[rank], block_at_place(launch, {index, rank}), arrival, cluster, rank);
  };
  if (sampler_ != nullptr) return sampler_->dispatch(horizon, assign_cluster);
  if (clusters_) return clusters_->dispatch(horizon, assign_cluster);
  dispatcher_.dispatch(horizon, [&](int sm, std::uint64_t block, Cycle arrival) {
    assign(sm, block, arrival, new_cluster(), 0);
  });
}

void LaunchRun::assign(int sm, std::uint64_t block, Cycle arrival, std::shared_ptr<Cluster> cluster,
                       int rank) {
  sm_by_index_[sm]->assign(block, arrival, std::move(cluster), rank);
  statuses_[sm].next_event = std::min(statuses_[sm].next_event, arrival);
}

void LaunchRun::close_window(ThreadTeam& team) {
  requests_.clear();
  ordered_.clear();
  for (int index = 0; index < std::ssize(statuses_); ++index) {
    requests_.push_back(statuses_[index].requests);
    if (!std::exchange(statuses_[index].has_events, false)) continue;
    Sm& sm = *sm_by_index_[index];
    for (const EndedBlock& block : sm.ended_blocks()) note_end(index, block);
    ended_ += sm.ended_blocks().size();
    sm.ended_blocks().clear();

    ordered_.insert(ordered_.end(), sm.ordered_events().begin(), sm.ordered_events().end());
  }
  advance_clocks();
  share_fetched_code();
  sampler_ != nullptr ? sampler_->serve(start_, team) : memory_.serve(requests_, start_, team);
  kernel_.source.publish();
  std::stable_sort(ordered_.begin(), ordered_.end(),
                   [](const auto& a, const auto& b) { return a.issued < b.issued; });
  for (const auto& [issued, warp] : ordered_) warp->buffer.resolve(issued);
  start_ += window_;
}

void LaunchRun::share_fetched_code() {
  if (std::cmp_less_equal(kernel_.operations.size() * kInstructionBytes,
                          kernel_.gpu.fetch.preload_bytes))
    return;
  for (FetchCache& fetcher : instruction_caches_) {
    for (const FetchCache::Run run : fetcher.take_new_runs()) {
      for (FetchCache& cache : instruction_caches_) cache.note_run(run);
    }
  }
}

void LaunchRun::note_end(int sm, const EndedBlock& block) {
  if (sampler_ != nullptr) return sampler_->note_end(sm, block);
  clusters_ ? clusters_->note_end(sm, block.time) : dispatcher_.note_end(sm, block.time);
}

void LaunchRun::advance_clocks() {
  work_.assign(kernel_.gpu.sm.gpcs, {});
  for (int index = 0; index < std::ssize(statuses_); ++index) {
    const auto [leader, share] =
        sampler_ != nullptr ? sampler_->role_of(index) : SmSampler::Role{index, 1};
    if (share == 0) continue;
    const Sm::Status& sm = statuses_[leader];
    GpcClocks::Work& work = work_[gpc_of_sm_[index]];
    work.occupied_sms += sm.empty_from > start_ ? 1 : 0;
    work.tensor_busy |= sm.multiply_adds > 0 || sm.tensor_cores_free > start_;
    work.tensor_multiply_adds +=
        static_cast<std::uint64_t>(share * static_cast<double>(sm.multiply_adds));
  }
  for (Sm::Status& sm : statuses_) sm.multiply_adds = 0;
  clocks_.advance(start_, start_ + window_, work_);
  memory_.set_sm_clock(clocks_.mhz());
}

void LaunchRun::require_progress(const Progress& now) {
  if (now.blocks_done != at_last_end_.blocks_done) at_last_end_ = now;
  const std::uint64_t since = now.warp_instructions - at_last_end_.warp_instructions;
  if (since / TimingOptions::kLoopLimitWarps <= kernel_.max_warp_instructions) return;
  throw KernelHang(
      fmt::format("{} seems to loop for ever: no block has ended in {} warp instructions, {} times "
                  "the limit that --max-warp-instructions sets",
                  kernel_.program.name, with_commas(since), TimingOptions::kLoopLimitWarps));
}

Progress LaunchRun::progress() const {
  Progress progress{.blocks_done = ended_, .blocks = blocks_, .cycles = start_};
  for (const Sm::Status& sm : statuses_) progress.warp_instructions += sm.instructions;
  return progress;
}

}  // namespace hgemmsim::timing

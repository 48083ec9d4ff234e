#include "sim/sampling/sampled_launch.hpp"

#include <algorithm>
#include <utility>

#include "sim/isa/cluster.hpp"

namespace hgemmsim::sampling {

std::vector<std::vector<int>> SampledLaunch::begin(timing::MemorySystem& memory, Cycle start) {
  const GpuConfig& gpu = context_.gpu;
  const SamplePlan& plan = context_.plan;
  const std::vector<std::vector<int>>& sms = context_.groups.sms;
  memory_ = &memory;
  memory.set_sample(plan.memory_partitions, plan.l2_read_share);
  memory_at_start_ = memory.activity();
  start_ = last_window_ = start;
  requests_.resize(gpu.sm.count);
  places_.resize(gpu.sm.count);

  // Consecutive SM groups lie in different GPCs, so a leader's followers are spread over the GPU.
  // The leader comes first, and therefore gets each of its clusters before they get theirs.
  std::vector<std::vector<int>> leader_sms;
  for (int group = 0; group < std::ssize(sms); ++group) {
    if (group * std::ptrdiff_t{plan.leaders} / std::ssize(sms) == std::ssize(leaders_)) {
      leaders_.emplace_back(context_, group, memory, requests_, start);
      leader_sms.push_back(sms[group]);
    }
    groups_.push_back({&leaders_.back()});
    for (int rank = 0; rank < std::ssize(sms[group]); ++rank)
      places_[sms[group][rank]] = {group, rank};
  }
  if (launch().cluster.count() == 1) {
    dispatcher_.emplace(gpu, plan.clusters, context_.groups.slots, start);
  } else {
    LaunchConfig config = gpu.launch;
    config.block_interval *= static_cast<double>(launch().cluster.count());
    dispatcher_.emplace(config, plan.clusters, static_cast<int>(sms.size()), context_.groups.slots,
                        start);
  }
  return leader_sms;
}

std::unique_ptr<BlockTrace> SampledLaunch::open_block(std::uint64_t block, int sm) {
  return leader_of(sm).open_block(block);
}

void SampledLaunch::dispatch(Cycle horizon, const timing::ClusterDispatcher::Assign& assign) {
  dispatcher_->dispatch(horizon, [&](int index, std::uint64_t cluster, Cycle arrival) {
    Group& group = groups_[index];
    group.leader->assign(index, group.assigned++, cluster);
    ++group.resident;
    observations_.clusters.emplace_back();
    if (group.leader->group() == index) assign(context_.groups.sms[index], cluster, arrival);
  });
}

void SampledLaunch::note_end(int sm, const timing::EndedBlock& block) {
  Leader& leader = leader_of(sm);
  const Leader::Cluster* cluster = leader.note_end(block);
  if (cluster == nullptr) return;
  record_work(*cluster);
  const auto free_slot = [&](int group) {
    --groups_[group].resident;
    dispatcher_->note_end(group, cluster->end);
  };
  free_slot(leader.group());
  for (const auto& [group, index] : cluster->followers) free_slot(group);
}

void SampledLaunch::record_work(const Leader::Cluster& cluster) {
  observations_.clusters[cluster.index] = cluster.done;
  for (const auto& [group, index] : cluster.followers) observations_.clusters[index] = cluster.done;
  observations_.leaders_real_work += context_.survey.work_of(cluster.index);
  ++observations_.leaders_clusters;
}

timing::SmSampler::Role SampledLaunch::role_of(int sm) const {
  const auto [group, rank] = places_[sm];
  if (group < 0 || groups_[group].resident == 0) return {};
  const int leader = groups_[group].leader->group();
  return {context_.groups.sms[leader][rank],
          static_cast<double>(groups_[group].resident) / groups_[leader].resident};
}

void SampledLaunch::replicate(int sm, std::span<timing::MemoryRequest> requests) {
  leader_of(sm).replicate(places_[sm].rank, requests);
}

void SampledLaunch::serve(Cycle window_start, ThreadTeam& team) {
  request_spans_.clear();
  for (SampledRequests& of_sm : requests_) request_spans_.emplace_back(of_sm.requests);
  memory_->serve(request_spans_, window_start, team);
  for (Leader& leader : leaders_) leader.respond(window_start);
  for (SampledRequests& of_sm : requests_) of_sm.requests.clear();
}

bool SampledLaunch::end_window(Cycle now, double mhz) {
  constexpr double kSpacing = 1.05;
  Work work;
  double cost = 0;
  for (Leader& leader : leaders_) {
    leader.end_window(now);
    work += leader.work_with_followers();
    cost += leader.cost();
  }
  observations_.elapsed_us += static_cast<double>(now - std::exchange(last_window_, now)) / mhz;
  std::vector<Milestone>& milestones = observations_.milestones;
  if (milestones.empty() || work.total() > kSpacing * milestones.back().work.total()) {
    milestones.push_back({now - start_, observations_.elapsed_us, work,
                          memory_->activity().since(memory_at_start_)});
  }

  // A sample that cannot tell a rate yet goes on for a while.
  constexpr double kOverrun = 8;
  const std::optional<double> limit = context_.plan.max_cost;
  if (!limit || cost < *limit) return true;
  observations_.was_stopped =
      cost > kOverrun * *limit ||
      std::ranges::all_of(
          leaders_, &RateMeter::has_rate, [](Leader & one) -> auto& { return one.meter(); });
  return !observations_.was_stopped;
}

void SampledLaunch::finish(timing::LaunchTotals& totals) {
  std::vector<const RateMeter*> meters;
  for (Leader& leader : leaders_) {
    for (const Leader::Cluster* cluster : leader.resident()) record_work(*cluster);
    leader.meter().finish();
    meters.push_back(&leader.meter());
    observations_.leaders_work += leader.work();
    observations_.all_work += leader.work_with_followers();
  }
  observations_.rates = RateMeter::combine(meters);
  observations_.memory = memory_->activity().since(memory_at_start_);
  totals.memory = totals.memory.since(observations_.memory);
  summary_ = extrapolate(context_, observations_, totals);

  // The sample read less than the launch would, whose later reads would have evicted these lines.
  const L2Config& l2 = context_.gpu.l2;
  const bool overflows =
      totals.memory.counters.dram_read_bytes * l2.partitions > static_cast<std::uint64_t>(l2.bytes);
  const bool is_shorter =
      context_.plan.clusters < context_.survey.clusters() || observations_.was_stopped;
  if (overflows && is_shorter) memory_->invalidate();
}

}  // namespace hgemmsim::sampling

#include "sim/sampling/sampled_launch.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <utility>

#include "sim/isa/cluster.hpp"
#include "sim/timing/cluster_dispatcher.hpp"
#include "sim/timing/gpc_layout.hpp"

namespace hgemmsim::sampling {

std::vector<std::vector<int>> SampledLaunch::begin(timing::MemorySystem& memory, Cycle start) {
  const GpuConfig& gpu = context_.gpu;
  const SamplePlan& plan = context_.plan;
  const std::vector<std::vector<int>>& sms = context_.groups.sms;
  memory_ = &memory;
  memory.set_sample(plan.memory_partitions, plan.l2_read_share);
  memory_at_start_ = memory.activity();
  start_ = last_window_ = start;
  traffic_.by_sm.resize(gpu.sm.count);
  traffic_.min_miss_latency =
      memory.least_round_trip(gpu.clocks.sm_mhz) - gpu.crossbar.latency +
      std::llround(gpu.dram.latency * gpu.clocks.sm_mhz / gpu.clocks.dram_mhz);
  latency_sums_.resize(gpu.sm.count);
  port_loads_.resize(gpu.sm.gpcs);
  for (const int gpc : timing::gpc_of_each_sm(gpu.sm)) places_.push_back({.gpc = gpc});
  groups_.resize(sms.size());
  dispatcher_ = make_dispatcher(start);

  std::vector<std::vector<int>> leader_sms;
  for (const std::vector<int>& set : choose_leaders(first_wave_loads(), plan.leaders, plan.gpc)) {
    leaders_.emplace_back(context_, set[0], memory, traffic_, start);
    leader_sms.push_back(sms[set[0]]);
    for (const int group : set) {
      groups_[group].leader = &leaders_.back();
      for (int rank = 0; const int sm : sms[group]) {
        places_[sm].group = group;
        places_[sm].rank = rank++;
      }
    }
  }
  return leader_sms;
}

timing::BlockDispatcher SampledLaunch::make_dispatcher(Cycle start) const {
  const GpuConfig& gpu = context_.gpu;
  const SmGroups& groups = context_.groups;
  if (!timing::is_dispatched_in_clusters(gpu, launch()))
    return {gpu, context_.plan.clusters, groups.slots, start};
  LaunchConfig config = gpu.launch;
  config.block_interval *= static_cast<double>(launch().cluster.count());
  return {config, context_.plan.clusters, static_cast<int>(groups.sms.size()), groups.slots, start};
}

std::vector<FirstWaveLoad> SampledLaunch::first_wave_loads() const {
  std::vector<FirstWaveLoad> loads;
  loads.reserve(context_.groups.sms.size());
  for (const std::vector<int>& sms : context_.groups.sms) loads.push_back({places_[sms[0]].gpc});
  make_dispatcher(0).dispatch(1, [&](int group, std::uint64_t cluster, Cycle /*arrival*/) {
    ++loads[group].clusters;
    loads[group].work += context_.survey.work_of(cluster).total();
  });
  return loads;
}

std::unique_ptr<BlockTrace> SampledLaunch::open_block(std::uint64_t block, int sm) {
  return leader_of(sm).open_block(block);
}

void SampledLaunch::dispatch(Cycle horizon, const timing::ClusterDispatcher::Assign& assign) {
  // A leader's slot and its followers' come free together, so they are filled in one call.
  struct Batch {
    std::vector<Leader::Follower> clusters;
    Cycle arrival = 0;
  };
  std::map<std::pair<int, std::uint64_t>, Batch> batches;  // By leader and cluster number.
  dispatcher_->dispatch(horizon, [&](int index, std::uint64_t cluster, Cycle arrival) {
    Group& group = groups_[index];
    Batch& batch = batches[{group.leader->group(), group.assigned++}];
    if (batch.clusters.empty() || index == group.leader->group()) batch.arrival = arrival;
    batch.clusters.push_back({index, cluster});
    observations_.clusters.emplace_back();
  });
  for (auto& [key, batch] : batches)
    assign_to_leader(*groups_[key.first].leader, std::move(batch.clusters), batch.arrival, assign);
}

void SampledLaunch::assign_to_leader(Leader& leader, std::vector<Leader::Follower> clusters,
                                     Cycle arrival,
                                     const timing::ClusterDispatcher::Assign& assign) {
  // At the end of the grid, the leader's slot is filled in place of a follower's.
  auto own = std::ranges::find(clusters, leader.group(), &Leader::Follower::group);
  if (own == clusters.end()) (own = clusters.begin())->group = leader.group();
  for (const Leader::Follower& one : clusters) ++groups_[one.group].resident;

  // After the first wave, it runs the cluster whose work is nearest to the mean.
  if (own->cluster >= context_.groups.wave()) {
    const auto work = [&](const Leader::Follower& one) {
      return context_.survey.work_of(one.cluster).total();
    };
    double mean = 0;
    for (const Leader::Follower& one : clusters) mean += work(one);
    mean /= static_cast<double>(clusters.size());
    // Real SMs come free in no fixed order, and a fixed one would give each GPC a fixed stride.
    for (std::size_t i = 1; i < clusters.size(); ++i)
      std::swap(clusters[i].cluster, clusters[mix_bits(clusters[i].cluster) % (i + 1)].cluster);
    for (Leader::Follower& one : clusters) {
      if (std::abs(work(one) - mean) < std::abs(work(*own) - mean))
        std::swap(one.cluster, own->cluster);
    }
  }
  const std::uint64_t cluster = own->cluster;
  clusters.erase(own);
  const std::uint64_t block = block_at_place(launch(), {cluster, 0});
  first_block_ = std::min(first_block_.value_or(block), block);
  leader.assign(cluster, std::move(clusters), arrival);
  assign(context_.groups.sms[leader.group()], cluster, arrival);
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
  const auto [group, rank, gpc] = places_[sm];
  if (group < 0 || groups_[group].resident == 0) return {};
  const int leader = groups_[group].leader->group();
  return {context_.groups.sms[leader][rank],
          static_cast<double>(groups_[group].resident) / groups_[leader].resident};
}

void SampledLaunch::replicate(int sm, std::span<timing::MemoryRequest> requests) {
  leader_of(sm).replicate(places_[sm].rank, requests);
}

void SampledLaunch::serve(Cycle window_start, ThreadTeam& team) {
  weigh_requests();
  request_spans_.clear();
  for (SmRequests& requests : traffic_.by_sm) request_spans_.emplace_back(requests.sampled);
  memory_->serve(request_spans_, window_start, team);

  traffic_.misses.clear();
  int sectors = 0;
  for (std::size_t sm = 0; sm < traffic_.by_sm.size(); ++sm) {
    const SmRequests& requests = traffic_.by_sm[sm];
    for (std::size_t i = 0; i < requests.sampled.size(); ++i) {
      if (requests.sampled[i].kind != timing::MemoryRequest::Kind::read) continue;
      latency_sums_[sm].cycles += static_cast<double>(requests.latency(i).total);
      ++latency_sums_[sm].reads;
      sectors += timing::sector_count(requests.sampled[i].sectors);
      if (requests.latency(i).in_l2 >= traffic_.min_miss_latency)
        traffic_.misses.push_back(requests.latency(i));
    }
  }
  read_sectors_ += sectors;
  for (Leader& leader : leaders_) leader.respond(window_start);
  for (SmRequests& requests : traffic_.by_sm) {
    requests.sampled.clear();
    requests.sent.clear();
  }
}

/// A GPC's port carries its true load in each window, however many of its requests are sampled.
void SampledLaunch::weigh_requests() {
  for (std::size_t sm = 0; sm < places_.size(); ++sm) {
    auto& [made, sampled] = port_loads_[places_[sm].gpc];
    made += static_cast<double>(std::exchange(traffic_.by_sm[sm].made, 0));
    sampled += static_cast<double>(traffic_.by_sm[sm].sampled.size());
  }
  for (int gpc = 0; auto& [made, sampled] : port_loads_) {
    if (sampled > 0)
      memory_->set_request_weight(gpc, std::exchange(made, 0) / std::exchange(sampled, 0));
    ++gpc;
  }
}

void SampledLaunch::measure_port_demand(Cycle cycles, double mhz) {
  constexpr double kAveragedCycles = 5000;
  const GpuConfig& gpu = context_.gpu;
  const double bytes = std::exchange(read_sectors_, 0) * kSectorBytes *
                       timing::AddressMap(gpu).memory_partitions() /
                       context_.plan.memory_partitions;
  const double bytes_per_cycle =
      gpu.sm.gpcs * gpu.crossbar.gpc_read_bytes_per_cycle * gpu.clocks.l2_mhz / mhz;
  port_demand_ = (port_demand_ * kAveragedCycles + bytes / bytes_per_cycle) /
                 (kAveragedCycles + static_cast<double>(cycles));
}

void SampledLaunch::measure_drift(Cycle now) {
  // Progress is seen in steps, so a lag is averaged over several windows.
  constexpr double kSmoothing = 0.1;
  // Two reads can merge only while the first is outstanding.
  const auto max_lag = static_cast<double>(traffic_.min_miss_latency);
  lags_.resize(leaders_.size());
  double apart = 0;
  for (std::size_t i = 0; i < leaders_.size(); ++i) {
    const std::optional<double> lag = leaders_[i].lag_to(leaders_[(i + 1) % leaders_.size()], now);
    lags_[i] += kSmoothing * (lag.value_or(lags_[i]) - lags_[i]);
    if (std::abs(lags_[i]) > max_lag) ++apart;
  }
  // A congested port holds responses back, which lets distant reads merge and pulls SMs into step.
  constexpr double kCongested = 0.75;
  traffic_.share_apart =
      port_demand_ < kCongested ? apart / static_cast<double>(leaders_.size()) : 0;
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
  measure_port_demand(now - last_window_, mhz);
  measure_drift(now);
  observations_.elapsed_us += static_cast<double>(now - std::exchange(last_window_, now)) / mhz;
  std::vector<Milestone>& milestones = observations_.milestones;
  if (milestones.empty() || work.total() > kSpacing * milestones.back().work.total()) {
    milestones.push_back({now - start_, observations_.elapsed_us, work,
                          memory_->activity().since(memory_at_start_)});
  }

  // A sample that cannot tell a rate yet goes on for a while.
  constexpr double kMaxCostWithoutRate = 8e6;
  const std::optional<double> limit = context_.plan.max_cost;
  if (!limit || cost < *limit) return true;
  observations_.was_stopped =
      cost > *limit + kMaxCostWithoutRate ||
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

double SampledLaunch::hot_spot(std::uint64_t ChannelLoad::*requests) const {
  std::vector<double> loads(context_.gpu.dram.channels);
  for (const Leader& leader : leaders_) {
    for (const FollowerTraffic& traffic : leader.traffic()) {
      for (std::size_t i = 0; i < loads.size(); ++i)
        loads[i] += static_cast<double>(traffic.channel_loads()[i].*requests);
    }
  }
  const double mean = std::reduce(loads.begin(), loads.end()) / static_cast<double>(loads.size());
  return (std::ranges::max(loads) - 2 * mean) / static_cast<double>(summary_.cycles);
}

double SampledLaunch::latency_bias() const {
  LatencySum all;
  LatencySum of_leaders;
  for (std::size_t sm = 0; sm < places_.size(); ++sm) {
    const int group = places_[sm].group;
    const bool leads = group >= 0 && groups_[group].leader->group() == group;
    for (LatencySum* sum : {&all, leads ? &of_leaders : nullptr}) {
      if (sum == nullptr) continue;
      sum->cycles += latency_sums_[sm].cycles;
      sum->reads += latency_sums_[sm].reads;
    }
  }
  return std::abs(1 -
                  ratio(ratio(of_leaders.cycles, of_leaders.reads), ratio(all.cycles, all.reads)));
}

}  // namespace hgemmsim::sampling

#pragma once

#include <deque>
#include <optional>
#include <vector>

#include "sim/sampling/extrapolate.hpp"
#include "sim/sampling/leader.hpp"
#include "sim/sampling/leader_choice.hpp"
#include "sim/timing/block_dispatcher.hpp"
#include "sim/timing/sm_sampler.hpp"

namespace hgemmsim::sampling {

/// One run of a planned sample. To the timing model it is both the source of the leaders' traces
/// and the sampler that stands for all other SMs.
class SampledLaunch final : public TraceSource, public timing::SmSampler {
 public:
  explicit SampledLaunch(const SampleContext& context) : context_(context) {}

  const Program& program() const override { return context_.slice.program(); }
  const Launch& launch() const override { return context_.slice.launch(); }
  std::unique_ptr<BlockTrace> open_block(std::uint64_t block, int sm) override;
  std::uint64_t first_block() const override { return *first_block_; }
  void publish() override {}

  std::vector<std::vector<int>> begin(timing::MemorySystem& memory, Cycle start) override;
  Cycle next_event() const override { return dispatcher_->next_event(); }
  void dispatch(Cycle horizon, const timing::ClusterDispatcher::Assign& assign) override;
  void note_end(int sm, const timing::EndedBlock& block) override;
  Role role_of(int sm) const override;
  void replicate(int sm, std::span<timing::MemoryRequest> requests) override;
  void serve(Cycle window_start, ThreadTeam& team) override;
  bool end_window(Cycle now, double mhz) override;
  void finish(timing::LaunchTotals& totals) override;

  // These are valid after finish().
  const SampleSummary& summary() const { return summary_; }
  /// The requests a cycle that the busiest DRAM channel gets beyond twice the mean. No other
  /// channel can stand for such a hot spot.
  double hot_spot(std::uint64_t ChannelLoad::*requests) const;
  /// By what share the leaders' mean read latency differs from that of all SMs.
  double latency_bias() const;

 private:
  struct Group {
    Leader* leader = nullptr;
    std::uint64_t assigned = 0;
    int resident = 0;
  };
  struct SmPlace {
    int group = -1, rank = 0, gpc = 0;
  };

  Leader& leader_of(int sm) const { return *groups_[places_[sm].group].leader; }
  timing::BlockDispatcher make_dispatcher(Cycle start) const;
  std::vector<FirstWaveLoad> first_wave_loads() const;
  void assign_to_leader(Leader& leader, std::vector<Leader::Follower> clusters, Cycle arrival,
                        const timing::ClusterDispatcher::Assign& assign);
  void weigh_requests();
  void measure_port_demand(Cycle cycles, double mhz);
  void measure_drift(Cycle now);
  void record_work(const Leader::Cluster& cluster);

  const SampleContext& context_;
  timing::MemorySystem* memory_ = nullptr;
  timing::MemorySystem::Activity memory_at_start_;
  std::optional<timing::BlockDispatcher> dispatcher_;  ///< It deals clusters to SM groups.
  std::deque<Leader> leaders_;
  std::vector<Group> groups_;
  std::vector<SmPlace> places_;
  SharedTraffic traffic_;
  /// For each GPC, the requests made and served that no earlier weight has accounted for.
  std::vector<std::pair<double, double>> port_loads_;
  struct LatencySum {
    double cycles = 0, reads = 0;
  };
  std::vector<LatencySum> latency_sums_;  ///< By SM.
  double read_sectors_ = 0;               ///< Served in this window.
  double port_demand_ = 0;    ///< The recent reads before merging, over what the GPCs' ports carry.
  std::vector<double> lags_;  ///< Of each leader behind the next, in cycles.
  std::vector<std::span<timing::MemoryRequest>> request_spans_;
  std::optional<std::uint64_t> first_block_;
  Cycle start_ = 0, last_window_ = 0;
  Observations observations_;
  SampleSummary summary_;
};

}  // namespace hgemmsim::sampling

#pragma once

#include <deque>
#include <list>
#include <memory>
#include <optional>
#include <vector>

#include "sim/sampling/follower_traffic.hpp"
#include "sim/sampling/loop_cuts.hpp"
#include "sim/sampling/plan.hpp"
#include "sim/sampling/rates.hpp"
#include "sim/timing/sm/block.hpp"

namespace hgemmsim::sampling {

/// What all the leaders of a sample share.
struct SampleContext {
  AddressSlice& slice;
  const GpuConfig& gpu;
  const LaunchSurvey& survey;
  const SmGroups& groups;
  const SamplePlan& plan;
  AccessTable accesses{survey.accesses()};
};

/// An SM group that is simulated in detail, with the groups that follow it. The n-th cluster of a
/// follower starts and ends with the n-th cluster of the leader.
class Leader {
 public:
  struct Follower {
    int group = 0;
    std::uint64_t cluster = 0;
  };
  /// A cluster of the leader, with the clusters that follow it.
  struct Cluster : ClusterProgress {
    std::uint64_t index = 0;
    int blocks_left = 0;
    Cycle start = 0, end = 0;
    std::vector<Follower> followers;

    // These are made when the cluster starts. The last two are indexed by block rank.
    std::optional<CutCluster> cut;
    std::vector<std::vector<int>> follower_sms;
    std::vector<FollowerOffsets> offsets;
  };

  Leader(const SampleContext& context, int group, const timing::MemorySystem& memory,
         SharedTraffic& traffic, Cycle start);

  int group() const { return group_; }

  /// Takes a cluster and those that follow it. The leader must have a free slot.
  void assign(std::uint64_t cluster, std::vector<Follower> followers, Cycle start);
  std::unique_ptr<BlockTrace> open_block(std::uint64_t block);
  /// Returns the block's cluster if that has now ended too; otherwise null.
  const Cluster* note_end(const timing::EndedBlock& block);

  void replicate(int rank, std::span<timing::MemoryRequest> requests);
  void respond(Cycle window_start);
  void end_window(Cycle now);

  /// By how many cycles the oldest cluster is behind `other`'s cluster of the same
  /// number. None if there is no such pair.
  std::optional<double> lag_to(const Leader& other, Cycle now) const;

  RateMeter& meter() { return meter_; }
  const RateMeter& meter() const { return meter_; }
  std::vector<const Cluster*> resident() const;
  /// The work of the leader so far, and that of the leader and its followers.
  const Work& work() const { return work_; }
  Work work_with_followers() const;
  double cost() const;
  const std::deque<FollowerTraffic>& traffic() const { return traffic_; }

 private:
  class Block;

  Cluster& find(std::uint16_t number);
  /// For how many instructions a warp of this cluster must be known in advance.
  std::uint64_t instructions_before_stop(const Cluster& cluster) const;
  void prepare(Cluster& cluster);
  void find_offsets(Cluster& cluster, int rank);

  const SampleContext& context_;
  int group_;
  std::uint64_t assigned_ = 0;
  std::list<Cluster> clusters_;  ///< Oldest first. An ended one stays while its stores may be sent.
  std::deque<FollowerTraffic> traffic_;  ///< By block rank.
  std::vector<std::unique_ptr<functional::IndependentWarp>> spare_warps_;
  functional::IndependentWarp runner_;  ///< Executes the followers' representative warps.
  std::vector<AddressStream> streams_;
  RateMeter meter_;
  std::vector<const ClusterProgress*> started_;
  Work work_, ended_work_with_followers_;
};

}  // namespace hgemmsim::sampling

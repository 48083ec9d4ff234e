#include "sim/sampling/leader.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>
#include <utility>

#include "sim/isa/cluster.hpp"
#include "sim/sampling/global_accesses.hpp"

namespace hgemmsim::sampling {
namespace {

using functional::IndependentWarp;
using functional::LoopJump;

/// The loop work of one iteration by all the warps of a cluster.
double iteration_work(const LaunchSurvey& survey) {
  double work = 0;
  for (const std::vector<PeriodicLoop>& loops : survey.reference().loops) {
    if (!loops.empty()) work += static_cast<double>(loops[0].pcs.size()) / loops[0].jump.period;
  }
  return work;
}

std::span<const std::vector<LoopJump>> jumps_of_block(const CutCluster& cut, const Launch& launch,
                                                      int rank) {
  if (cut.jumps.empty()) return {};
  const std::size_t warps = launch.warps_per_block();
  return std::span(cut.jumps).subspan(rank * warps, warps);
}

}  // namespace

/// The trace of one block on a leader. It follows the progress of the block's cluster.
class Leader::Block final : public BlockTrace {
 public:
  Block(Leader& leader, Cluster& cluster, std::uint64_t block, int rank)
      : leader_(leader), cluster_(cluster), offsets_(cluster.offsets[rank]) {
    AddressSlice& slice = leader.context_.slice;
    const auto jumps = jumps_of_block(*cluster.cut, slice.launch(), rank);
    for (int warp = 0; warp < slice.launch().warps_per_block(); ++warp) {
      if (leader.spare_warps_.empty()) {
        warps_.push_back(std::make_unique<IndependentWarp>(slice));
      } else {
        warps_.push_back(std::move(leader.spare_warps_.back()));
        leader.spare_warps_.pop_back();
      }
      warps_.back()->start(block, warp, jumps.empty() ? std::span<const LoopJump>() : jumps[warp]);
    }
  }
  Block(const Block&) = delete;
  Block& operator=(const Block&) = delete;
  ~Block() override { std::ranges::move(warps_, std::back_inserter(leader_.spare_warps_)); }

  void next(int warp, TraceChunk& chunk) override {
    warps_[warp]->next(chunk);
    const AccessTable& accesses = leader_.context_.accesses;
    const Work* weights = leader_.context_.survey.weights().data();
    Work work;
    for (const TraceEvent& event : chunk.events) work += weights[event.pc];
    const auto note = [&](std::uint32_t pc, std::uint64_t address) {
      const int access = accesses.index_of(pc);
      if (access != AccessTable::kNone && accesses.warp_of(access) == warp)
        offsets_.note_execution(access, address);
    };
    if (std::ranges::count(accesses.warps(), warp) != 0)
      for_each_first_address(leader_.context_.slice.program(), chunk, note);
    cluster_.done += work;
    cluster_.loop_since_other = work.other > 0 ? 0 : cluster_.loop_since_other + work.loop;
    leader_.work_ += work;
  }

  /// No address or branch depends on the result of a timed instruction.
  void resolve(int /*warp*/, Cycle /*issued*/) override {}
  void fail_wait(int warp, LaneMask lanes) override { warps_[warp]->fail_wait(lanes); }

 private:
  Leader& leader_;
  Cluster& cluster_;
  FollowerOffsets& offsets_;
  std::vector<std::unique_ptr<IndependentWarp>> warps_;
};

Leader::Leader(const SampleContext& context, int group, const timing::MemorySystem& memory,
               SharedTraffic& traffic, Cycle start)
    : context_(context),
      group_(group),
      runner_(context.slice),
      meter_(context.groups.slots, iteration_work(context.survey), start) {
  for (const int sm : context.groups.sms[group]) {
    traffic_.emplace_back(context.gpu, memory, sm, context.slice.program().instructions.size(),
                          traffic);
  }
}

void Leader::assign(std::uint64_t cluster, std::vector<Follower> followers, Cycle start) {
  Cluster& led = clusters_.emplace_back();
  led.number = assigned_++;
  led.index = cluster;
  led.blocks_left = static_cast<int>(traffic_.size());
  led.start = start;
  led.followers = std::move(followers);
}

Leader::Cluster& Leader::find(std::uint16_t number) {
  const auto found = std::find_if(clusters_.rbegin(), clusters_.rend(), [&](const Cluster& one) {
    return static_cast<std::uint16_t>(one.number) == number;
  });
  // A store that outlives the record of its block moves as the oldest block's do.
  return found != clusters_.rend() ? *found : clusters_.front();
}

std::unique_ptr<BlockTrace> Leader::open_block(std::uint64_t block) {
  const ClusterPlace place = place_of_block(context_.slice.launch(), block);
  Cluster& cluster =
      *std::ranges::find(clusters_ | std::views::reverse, place.cluster, &Cluster::index);
  if (!cluster.cut) prepare(cluster);
  return std::make_unique<Block>(*this, cluster, block, place.rank);
}

std::uint64_t Leader::instructions_before_stop(const Cluster& cluster) const {
  const SamplePlan& plan = context_.plan;
  if (!plan.max_cost) return kMaxExecutedPerWarp;
  // Warps differ in length, and the sample may go on until it can tell a rate.
  constexpr double kMargin = 2.5;
  const double warps =
      context_.slice.launch().warps_per_block() * static_cast<double>(traffic_.size());
  const double work = context_.survey.work_of(cluster.index).total() / plan.loop_stretch / warps;
  const double waves =
      static_cast<double>(plan.clusters) / static_cast<double>(context_.groups.wave());
  constexpr double kMinInstructions = 10'000;
  return static_cast<std::uint64_t>(
      std::max(kMargin * work * plan.share_before_stop * std::max(waves, 1.0), kMinInstructions));
}

void Leader::prepare(Cluster& cluster) {
  cluster.cut.emplace();
  if (context_.plan.kept < 1) {
    cluster.cut = cut_loops(survey_cluster(context_.slice, cluster.index,
                                           {.max_instructions = instructions_before_stop(cluster)}),
                            context_.plan.kept);
  }
  for (int rank = 0; rank < std::ssize(traffic_); ++rank) find_offsets(cluster, rank);
  started_.push_back(&cluster);
}

void Leader::find_offsets(Cluster& cluster, int rank) {
  // Buffers lie far closer together than this.
  constexpr std::int64_t kPrivateSectors = std::int64_t{1} << 36;
  const Launch& launch = context_.slice.launch();
  std::uint64_t limit = instructions_before_stop(cluster);
  const auto jumps =
      find_jumps(runner_, context_.accesses, block_at_place(launch, {cluster.index, rank}), limit);
  const auto record = [&](std::uint64_t index, AddressStream& stream) {
    record_addresses(runner_, context_.accesses, block_at_place(launch, {index, rank}), jumps,
                     limit, stream);
  };
  // A warp that knows its jumps gets as far in half the instructions that finding them took.
  if (context_.plan.max_cost) limit /= 2;
  AddressStream own;
  record(cluster.index, own);
  // A follower's block can be longer than the leader's, or be sent past its loop's end by a jump.
  if (own.is_complete) limit = 4 * own.instructions;

  std::vector<int>& sms = cluster.follower_sms.emplace_back();
  std::vector<Offset> private_offsets;
  streams_.resize(std::max(streams_.size(), cluster.followers.size()));
  for (const auto& [group, index] : cluster.followers) {
    record(index, streams_[sms.size()]);
    const LaunchSurvey& survey = context_.survey;
    if (own.is_complete && streams_[sms.size()].instructions >= limit &&
        survey.work_of(index).total() == survey.work_of(cluster.index).total())
      throw functional::SliceObstacle("its blocks differ more than a survey of them showed");
    sms.push_back(context_.groups.sms[group][rank]);
    private_offsets.push_back({(sms.back() + 1) * kPrivateSectors, ~std::uint64_t{0}});
  }
  cluster.offsets.emplace_back(context_.accesses, own, std::span(streams_).first(sms.size()),
                               std::move(private_offsets), context_.slice.regions());
}

const Leader::Cluster* Leader::note_end(const timing::EndedBlock& block) {
  Cluster& cluster = find(block.number);
  cluster.end = std::max(cluster.end, block.time);
  if (--cluster.blocks_left > 0) return nullptr;
  std::erase(started_, &cluster);
  ended_work_with_followers_ += cluster.done * static_cast<double>(1 + cluster.followers.size());
  return &cluster;
}

void Leader::replicate(int rank, std::span<timing::MemoryRequest> requests) {
  const Cluster* cluster = nullptr;
  for (timing::MemoryRequest& request : requests) {
    if (cluster == nullptr || static_cast<std::uint16_t>(cluster->number) != request.block)
      cluster = &find(request.block);
    traffic_[rank].add(request, cluster->follower_sms[rank],
                       cluster->offsets[rank].offsets(request.pc, request.line));
  }
}

void Leader::respond(Cycle window_start) {
  for (FollowerTraffic& traffic : traffic_) traffic.respond(window_start);
}

void Leader::end_window(Cycle now) {
  // The TMA unit may still be sending a block's stores after the block has ended.
  constexpr std::size_t kEndedClustersKept = 16;
  constexpr Cycle kCyclesKept = 4000;
  meter_.observe(now, started_, work_);
  std::erase_if(clusters_, [&](const Cluster& cluster) {
    return cluster.blocks_left == 0 && cluster.number + kEndedClustersKept < assigned_ &&
           cluster.end + kCyclesKept < now;
  });
}

std::optional<double> Leader::lag_to(const Leader& other, Cycle now) const {
  if (started_.empty()) return std::nullopt;
  const auto& own = static_cast<const Cluster&>(*started_.front());
  const auto twin = std::ranges::find(other.started_, own.number, &ClusterProgress::number);
  if (twin == other.started_.end() || own.done.total() == 0) return std::nullopt;
  return ((*twin)->done.total() / own.done.total() - 1) * static_cast<double>(now - own.start);
}

std::vector<const Leader::Cluster*> Leader::resident() const {
  std::vector<const Cluster*> resident;
  for (const Cluster& cluster : clusters_) {
    if (cluster.blocks_left > 0) resident.push_back(&cluster);
  }
  return resident;
}

Work Leader::work_with_followers() const {
  Work work = ended_work_with_followers_;
  for (const ClusterProgress* progress : started_) {
    const auto& cluster = static_cast<const Cluster&>(*progress);
    work += cluster.done * static_cast<double>(1 + cluster.followers.size());
  }
  return work;
}

double Leader::cost() const {
  double cost = work_.total();
  for (const FollowerTraffic& traffic : traffic_) cost += traffic.cost();
  return cost;
}

}  // namespace hgemmsim::sampling

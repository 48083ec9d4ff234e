#pragma once

#include <array>
#include <map>
#include <memory>
#include <vector>

#include "sim/sync/block_barriers.hpp"
#include "sim/sync/cluster_barrier.hpp"
#include "sim/sync/mbarrier.hpp"
#include "sim/trace/async_groups.hpp"
#include "sim/trace/trace_source.hpp"

namespace hgemmsim::analysis {

/// A logical time of one agent: a warp, its copies, a warpgroup's wgmma, or an mbarrier's phases.
struct Epoch {
  std::uint32_t agent = 0;
  std::uint32_t time = 0;  ///< 0 is before everything.
};

/// For each agent, the latest epoch that is known to happen before the present.
class VectorClock {
 public:
  bool follows(Epoch epoch) const {
    return epoch.time == 0 || (epoch.agent < times_.size() && times_[epoch.agent] >= epoch.time);
  }
  Epoch latest(std::uint32_t agent) const {
    return {agent, agent < times_.size() ? times_[agent] : 0};
  }
  void learn(Epoch epoch);
  void learn(const VectorClock& other);

 private:
  std::vector<std::uint32_t> times_;
};

/// The happens-before order that barriers, mbarriers and waits give the warps of one cluster. A
/// member is a warp, numbered by its block's rank and then within the block.
class HappensBefore {
 public:
  HappensBefore(const Program& program, int blocks, int block_warps);

  const VectorClock& clock(int member) const { return members_[member].clock; }

  /// The warp's current epoch.
  Epoch now(int member) const { return {agent_of(member, kWarp), members_[member].time}; }
  /// The epoch that a vector clock covers once a proxy fence has followed the warp's `store`.
  static Epoch fenced(Epoch store) { return {store.agent - kWarp + kFenced, store.time}; }
  /// The epoch of an access by this instruction. For a bulk load, `barrier` is its mbarrier.
  Epoch epoch(int member, const Instruction& instruction, std::uint32_t barrier);

  /// Called before a trace chunk: the wait that ended the warp's previous chunk has completed.
  void resume(int member);
  void give_up_wait(int member) { members_[member].awaited.clear(); }
  /// Called before the instruction's accesses are checked.
  void begin(int member, const Instruction& instruction, const TraceEvent& event);
  /// Called after the instruction's accesses. `copies` describes a bulk copy's transfers.
  void end(int member, const Instruction& instruction, const TraceEvent& event,
           const LaneAddresses* entries, const BulkCopy* copies);
  void exit(int member);

  /// An atomic that can be a lock or a flag releases its address, and any read of it acquires.
  void release_at(int member, std::uint32_t address);
  void acquire_at(int member, std::uint32_t address);

 private:
  using SharedClock = std::shared_ptr<VectorClock>;
  /// The agents of a warp. The first three are its AsyncKinds, whose time is the number of a group.
  enum Role : std::uint8_t { kWarp = kAsyncKinds.size(), kFenced, kTcgen05, kRoles };

  struct Member {
    VectorClock clock;
    std::uint32_t time = 1;
    AsyncGroups groups;
    /// The time of cp.async advances at each commit, and at each arrival that follows the copies.
    std::uint32_t copy_time = 1;
    std::vector<std::uint32_t> copy_time_of_group = {0};
    std::uint32_t tcgen05_time = 1;  ///< Advances at each tcgen05.commit.
    std::vector<SharedClock> awaited;
  };
  struct Block {
    BlockBarriers<int> barriers;
    /// The joined clocks of the warps that have reached each barrier; null if none has.
    std::array<SharedClock, kBlockBarriers> arrivals;
    VectorClock exited;
  };
  struct Phases {
    Mbarrier state;
    Epoch completed;
    VectorClock arrivals;
    std::array<SharedClock, 2> ended = {std::make_shared<VectorClock>(),
                                        std::make_shared<VectorClock>()};
  };

  static std::uint32_t agent_of(int member, int role) { return member * kRoles + role; }
  Epoch group_epoch(int member, AsyncKind kind, std::uint32_t group) const;
  Epoch tcgen05_epoch(int member) const {
    return {agent_of(member, kTcgen05), members_[member].tcgen05_time};
  }
  void advance(int member);
  void pass_proxy_fence(int member);
  Phases& mbarrier(std::uint32_t address);
  void release(int member, VectorClock& into);
  void arrive(int member, const Instruction& instruction, BarrierArrival arrival);
  static void release_barriers(Block& block);
  void signal(const Signal& signal);
  void use_mbarriers(int member, const Instruction& instruction, const TraceEvent& event,
                     const LaneAddresses* entries);

  int block_warps_;
  std::vector<Member> members_;
  std::vector<Block> blocks_;
  std::map<std::uint32_t, Phases> mbarriers_;
  std::map<std::uint32_t, VectorClock> flags_;
  ClusterBarrier cluster_barrier_;
  /// The joined clocks of the arrivals at the cluster barrier, by the parity of their phase.
  std::array<SharedClock, 2> cluster_arrivals_ = {std::make_shared<VectorClock>(),
                                                  std::make_shared<VectorClock>()};
};

}  // namespace hgemmsim::analysis

#pragma once

#include <array>
#include <deque>
#include <map>
#include <memory>
#include <vector>

#include "sim/trace/signals.hpp"

namespace hgemmsim::views {

/// A moment of one agent: a warp, its copies, a warpgroup's wgmma, or an mbarrier's phases.
struct Epoch {
  std::uint32_t agent = 0;
  std::uint32_t time = 0;  ///< 0 is before everything.
};

/// The latest moment of each agent that is known to be over.
class VectorClock {
 public:
  bool follows(Epoch epoch) const {
    return epoch.time == 0 || (epoch.agent < times_.size() && times_[epoch.agent] >= epoch.time);
  }
  void learn(Epoch epoch);
  void learn(const VectorClock& other);

 private:
  std::vector<std::uint32_t> times_;
};

/// The order that barriers, mbarriers and waits give the warps of one cluster. Its members are the
/// warps of all its blocks, numbered by rank first.
class HappensBefore {
 public:
  HappensBefore(int blocks, int block_warps);

  const VectorClock& clock(int member) const { return members_[member].clock; }

  /// The moment of an access by this instruction. `barrier` counts it, if it is a bulk load.
  Epoch epoch(int member, const Instruction& instruction, std::uint32_t barrier);

  /// Before a chunk: whatever ended the last one has been waited for.
  void resume(int member);
  void give_up_wait(int member) { members_[member].awaited.clear(); }
  /// Before the instruction's accesses.
  void begin(int member, const Instruction& instruction, const TraceEvent& event);
  /// After them. `copies` are those of a bulk copy.
  void end(int member, const Instruction& instruction, const TraceEvent& event,
           const LaneAddresses* entries, const BulkCopy* copies);
  void exit(int member);

  /// An atomic that can be a lock or a flag releases its address, and any read of it acquires.
  void release_at(int member, std::uint32_t address);
  void acquire_at(int member, std::uint32_t address);

 private:
  using SharedClock = std::shared_ptr<VectorClock>;
  enum Role : std::uint8_t { kWarp, kCopies, kBulkStores, kWgmma, kRoles };

  struct Member {
    VectorClock clock;
    std::array<std::uint32_t, kRoles> times{1, 0, 0, 0};   ///< Of groups: how many were committed.
    std::array<std::deque<Epoch>, kNoCounter + 1> groups;  ///< Those that each counter holds.
    std::vector<SharedClock> awaited;
    int cluster_arrivals = 0;
  };
  struct Barrier {
    SharedClock arrivals;
    int count = 0, expected = 0;
  };
  struct Block {
    std::map<int, Barrier> barriers;
    VectorClock exited;
    int exits = 0;
  };
  struct Phases {
    Mbarrier state;
    Epoch completed;
    VectorClock arrivals;
    std::array<SharedClock, 2> ended = {std::make_shared<VectorClock>(),
                                        std::make_shared<VectorClock>()};
  };

  Epoch present(int member, Role role) const;
  Phases& mbarrier(std::uint32_t address);
  void release(int member, VectorClock& into);
  void await_groups(int member, std::uint64_t counter, std::uint64_t left);
  void commit(int member, Role role, const Control& control);
  void arrive(int member, const Instruction& instruction, int value);
  void close_if_full(Block& block, Barrier& barrier) const;
  void signal(const Signal& signal);
  void use_mbarriers(int member, const Instruction& instruction, const TraceEvent& event,
                     const LaneAddresses* entries);

  int block_warps_;
  std::vector<Member> members_;
  std::vector<Block> blocks_;
  std::map<std::uint32_t, Phases> mbarriers_;
  std::map<std::uint32_t, VectorClock> flags_;
  std::array<SharedClock, 2> cluster_barrier_ = {std::make_shared<VectorClock>(),
                                                 std::make_shared<VectorClock>()};
};

}  // namespace hgemmsim::views

// Scoreboard allocation. It runs while registers are still virtual, so the only hazards are those
// of the PTX's own variables, which the real code has too.
#include <algorithm>
#include <array>
#include <limits>
#include <map>
#include <tuple>
#include <unordered_map>
#include <vector>

#include "sim/config/instruction_cost.hpp"
#include "sim/frontend/ptx/ir/flow.hpp"
#include "sim/frontend/ptx/schedule/schedule.hpp"

namespace hgemmsim::ptx {
namespace {

/// Operations that are still pending at the end of their block have scoreboards of their own, so
/// that a prefetch from global memory delays nothing else.
constexpr std::uint8_t kLastingCounter = 4;
constexpr std::uint8_t kPrefetchCounter = 5;

constexpr std::size_t kNotInBlock = std::numeric_limits<std::size_t>::max();

using CounterMask = std::uint8_t;

constexpr CounterMask mask_of(std::uint8_t counter) {
  return counter == kNoCounter ? 0 : 1 << counter;
}

/// The data-flow state: the scoreboards that guard each register's pending writes and reads.
class Outstanding {
 public:
  CounterMask counters() const {
    CounterMask all = 0;
    for (const auto& [id, held] : registers_) all |= held.writing | held.reading;
    return all;
  }

  /// Sets the node's wait mask, and updates the state to that after the node.
  void step(Node& node) {
    CounterMask& wait = node.control.wait_mask;
    wait = 0;
    for_each_register_read(node, [&](const Operand& read) { wait |= find(read.index).writing; });
    for (const Operand& result : node.destinations) {
      wait |= find(result.index).writing | find(result.index).reading;
    }
    if (wait != 0) release(wait);
    if (const CounterMask counter = mask_of(node.control.write_counter)) {
      for (const Operand& result : node.destinations) registers_[result.index].writing |= counter;
    }
    if (const CounterMask counter = mask_of(node.control.read_counter)) {
      for_each_register_read(node, [&](const Operand& read) {
        if (read.kind == Operand::Kind::reg) registers_[read.index].reading |= counter;
      });
    }
  }

  /// Merges in another state. Returns whether this one changed.
  bool include(const Outstanding& other) {
    bool grew = false;
    for (const auto& [id, theirs] : other.registers_) {
      Held& ours = registers_[id];
      grew |= (theirs.writing & ~ours.writing) != 0 || (theirs.reading & ~ours.reading) != 0;
      ours.writing |= theirs.writing;
      ours.reading |= theirs.reading;
    }
    return grew;
  }

 private:
  struct Held {
    CounterMask writing = 0, reading = 0;
  };

  Held find(RegisterId id) const {
    const auto found = registers_.find(id);
    return found == registers_.end() ? Held() : found->second;
  }

  void release(CounterMask counters) {
    for (auto entry = registers_.begin(); entry != registers_.end();) {
      Held& held = entry->second;
      held.writing &= ~counters;
      held.reading &= ~counters;
      entry = (held.writing | held.reading) == 0 ? registers_.erase(entry) : std::next(entry);
    }
  }

  std::map<RegisterId, Held> registers_;
};

/// Sets every wait mask for the scoreboards assigned so far. Returns what is outstanding on entry
/// to each block.
std::vector<Outstanding> place_waits(Function& function) {
  std::vector<Outstanding> on_entry(function.blocks.size());
  for (bool again = true; again;) {
    again = false;
    for (BlockId id = 0; id < function.blocks.size(); ++id) {
      Outstanding outstanding = on_entry[id];
      for (Node& node : function.blocks[id].nodes) outstanding.step(node);
      for (const BlockId next : function.blocks[id].successors) {
        again |= on_entry[next].include(outstanding) && next <= id;
      }
    }
  }
  return on_entry;
}

/// A request for a scoreboard that is set and waited for within one block. `raised` and `awaited`
/// are node indices in the block.
struct Demand {
  std::uint8_t* counter;
  std::size_t raised, awaited;
  int done_cycle, awaited_cycle;
};

/// Assigns scoreboards to operations that outlast the block, and returns the block's other requests
/// in order.
std::vector<Demand> find_demands(Block& block, bool in_loop, const Datapath& datapath) {
  std::vector<Node*> nodes;
  for (Node& node : block.nodes) nodes.push_back(&node);
  std::unordered_map<RegisterId, std::size_t> next_use;
  std::unordered_map<RegisterId, std::size_t> next_write;
  const auto next = [](auto& places, const Operand& operand) {
    return places.try_emplace(operand.index, kNotInBlock).first->second;
  };
  std::vector<Demand> demands;
  for (std::size_t i = nodes.size(); i-- > 0;) {
    Node& node = *nodes[i];
    std::size_t used = kNotInBlock;
    std::size_t overwritten = kNotInBlock;
    for (const Operand& result : node.destinations) used = std::min(used, next(next_use, result));
    for_each_register_read(node, [&](const Operand& read) {
      if (read.kind == Operand::Kind::reg)
        overwritten = std::min(overwritten, next(next_write, read));
    });
    for_each_input(node, [&](RegisterId id) { next_use[id] = i; });
    for (const Operand& result : node.destinations)
      next_use[result.index] = next_write[result.index] = i;
    if (!has_variable_latency(node)) continue;

    if (used != kNotInBlock) {
      demands.push_back({&node.control.write_counter, i, used,
                         node.cycle + planned_latency(node, datapath), nodes[used]->cycle});
    } else if (!node.destinations.empty()) {
      node.control.write_counter = may_miss(node) ? kPrefetchCounter : kLastingCounter;
    }
    // Once its result has arrived, a node has read its sources.
    if (overwritten < used) {
      demands.push_back({&node.control.read_counter, i, overwritten,
                         node.cycle + pipe_occupancy(node, datapath), nodes[overwritten]->cycle});
    } else if (used == kNotInBlock && in_loop && node.address.space != Space::none) {
      node.control.read_counter = kLastingCounter;
    }
  }
  std::reverse(demands.begin(), demands.end());
  return demands;
}

/// Gives each request a free scoreboard, or else shares the one whose first waiter is delayed
/// least.
void meet_demands(const std::vector<Demand>& demands, CounterMask reserved) {
  std::array<Demand, kDependenceCounters> sharers{};
  for (const Demand& demand : demands) {
    const auto shared_with = [&](const Demand& earlier) {
      if (earlier.awaited <= demand.raised) return demand;
      Demand both = earlier.awaited < demand.awaited ? earlier : demand;
      both.done_cycle = std::max(earlier.done_cycle, demand.done_cycle);
      return both;
    };
    const auto cost = [&](std::uint8_t counter) {
      const Demand both = shared_with(sharers[counter]);
      return std::tuple((reserved & mask_of(counter)) != 0,
                        sharers[counter].awaited > demand.raised,
                        both.done_cycle - both.awaited_cycle);
    };
    std::uint8_t best = 0;
    for (std::uint8_t counter = 1; counter < kDependenceCounters; ++counter) {
      if (cost(counter) < cost(best)) best = counter;
    }
    sharers[best] = shared_with(sharers[best]);
    *demand.counter = best;
  }
}

}  // namespace

void assign_counters(Function& function, const Datapath& datapath) {
  CounterMask for_copies = 0;
  for_each_node(function, [&](const Node& node) {
    if (node.opcode == Opcode::cp_async_commit || node.opcode == Opcode::wait_counter) {
      for_copies = mask_of(kCopyCounter);
    }
  });
  const std::vector<BlockId> loops = innermost_loops(function);
  std::vector<std::vector<Demand>> demands;
  demands.reserve(function.blocks.size());
  for (BlockId id = 0; id < function.blocks.size(); ++id) {
    demands.push_back(find_demands(function.blocks[id], loops[id] != 0, datapath));
  }
  const std::vector<Outstanding> lasting = place_waits(function);
  for (BlockId id = 0; id < function.blocks.size(); ++id) {
    CounterMask reserved = for_copies | lasting[id].counters();
    for (const Node& node : function.blocks[id].nodes) {
      reserved |= mask_of(node.control.write_counter) | mask_of(node.control.read_counter);
    }
    meet_demands(demands[id], reserved);
  }
  place_waits(function);
}

}  // namespace hgemmsim::ptx

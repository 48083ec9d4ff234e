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
constexpr std::uint8_t kLiveOutScoreboard = 4;
constexpr std::uint8_t kPrefetchScoreboard = 5;

constexpr std::size_t kNotInBlock = std::numeric_limits<std::size_t>::max();

using ScoreboardMask = std::uint8_t;

constexpr ScoreboardMask mask_of(std::uint8_t scoreboard) {
  return scoreboard == kNoCounter ? 0 : 1 << scoreboard;
}

/// The data-flow state: the scoreboards that guard each register's pending writes and reads.
class Outstanding {
 public:
  ScoreboardMask scoreboards() const {
    ScoreboardMask all = 0;
    for (const auto& [id, held] : registers_) all |= held.writing | held.reading;
    return all;
  }

  /// Sets the node's wait mask, and updates the state to that after the node.
  void step(Node& node) {
    ScoreboardMask& wait = node.control.wait_mask;
    wait = 0;
    for_each_register_read(node, [&](const Operand& read) { wait |= find(read.index).writing; });
    for (const Operand& result : node.destinations) {
      wait |= find(result.index).writing | find(result.index).reading;
    }
    if (wait != 0) release(wait);
    if (const ScoreboardMask scoreboard = mask_of(node.control.write_counter)) {
      for (const Operand& result : node.destinations)
        registers_[result.index].writing |= scoreboard;
    }
    if (const ScoreboardMask scoreboard = mask_of(node.control.read_counter)) {
      for_each_register_read(node, [&](const Operand& read) {
        if (read.kind == Operand::Kind::reg) registers_[read.index].reading |= scoreboard;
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
    ScoreboardMask writing = 0, reading = 0;
  };

  Held find(RegisterId id) const {
    const auto found = registers_.find(id);
    return found == registers_.end() ? Held() : found->second;
  }

  void release(ScoreboardMask scoreboards) {
    for (auto entry = registers_.begin(); entry != registers_.end();) {
      Held& held = entry->second;
      held.writing &= ~scoreboards;
      held.reading &= ~scoreboards;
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
struct Request {
  std::uint8_t* scoreboard;
  std::size_t raised, awaited;
  int done_cycle, awaited_cycle;
};

/// Assigns scoreboards to operations that outlast the block, and returns the block's other requests
/// in order.
std::vector<Request> find_requests(Block& block, bool in_loop, const Datapath& datapath) {
  std::vector<Node*> nodes;
  for (Node& node : block.nodes) nodes.push_back(&node);
  std::unordered_map<RegisterId, std::size_t> next_use;
  std::unordered_map<RegisterId, std::size_t> next_write;
  const auto next = [](auto& indices, const Operand& operand) {
    return indices.try_emplace(operand.index, kNotInBlock).first->second;
  };
  std::vector<Request> requests;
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
      requests.push_back({&node.control.write_counter, i, used,
                          node.cycle + planned_latency(node, datapath), nodes[used]->cycle});
    } else if (!node.destinations.empty()) {
      node.control.write_counter = may_miss(node) ? kPrefetchScoreboard : kLiveOutScoreboard;
    }
    // Once its result has arrived, a node has read its sources.
    if (overwritten < used) {
      requests.push_back({&node.control.read_counter, i, overwritten,
                          node.cycle + pipe_occupancy(node, datapath), nodes[overwritten]->cycle});
    } else if (used == kNotInBlock && in_loop && node.address.space != Space::none) {
      node.control.read_counter = kLiveOutScoreboard;
    }
  }
  std::reverse(requests.begin(), requests.end());
  return requests;
}

/// Gives each request a free scoreboard, or else shares the one whose first waiter is delayed
/// least.
void grant_requests(const std::vector<Request>& requests, ScoreboardMask reserved) {
  std::array<Request, kScoreboards> sharers{};
  for (const Request& request : requests) {
    const auto shared_with = [&](const Request& earlier) {
      if (earlier.awaited <= request.raised) return request;
      Request both = earlier.awaited < request.awaited ? earlier : request;
      both.done_cycle = std::max(earlier.done_cycle, request.done_cycle);
      return both;
    };
    const auto cost = [&](std::uint8_t scoreboard) {
      const Request both = shared_with(sharers[scoreboard]);
      return std::tuple((reserved & mask_of(scoreboard)) != 0,
                        sharers[scoreboard].awaited > request.raised,
                        both.done_cycle - both.awaited_cycle);
    };
    std::uint8_t best = 0;
    for (std::uint8_t scoreboard = 1; scoreboard < kScoreboards; ++scoreboard) {
      if (cost(scoreboard) < cost(best)) best = scoreboard;
    }
    sharers[best] = shared_with(sharers[best]);
    *request.scoreboard = best;
  }
}

}  // namespace

void assign_scoreboards(Function& function, const Datapath& datapath) {
  ScoreboardMask for_copies = 0;
  for_each_node(function, [&](const Node& node) {
    if (node.opcode == Opcode::cp_async_commit || node.opcode == Opcode::wait_counter) {
      for_copies = mask_of(kCopyScoreboard);
    }
  });
  const std::vector<BlockId> loops = innermost_loops(function);
  std::vector<std::vector<Request>> requests;
  requests.reserve(function.blocks.size());
  for (BlockId id = 0; id < function.blocks.size(); ++id) {
    requests.push_back(find_requests(function.blocks[id], loops[id] != 0, datapath));
  }
  const std::vector<Outstanding> lasting = place_waits(function);
  for (BlockId id = 0; id < function.blocks.size(); ++id) {
    ScoreboardMask reserved = for_copies | lasting[id].scoreboards();
    for (const Node& node : function.blocks[id].nodes) {
      reserved |= mask_of(node.control.write_counter) | mask_of(node.control.read_counter);
    }
    grant_requests(requests[id], reserved);
  }
  place_waits(function);
}

}  // namespace hgemmsim::ptx

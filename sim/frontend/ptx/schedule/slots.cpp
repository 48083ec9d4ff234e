#include "sim/frontend/ptx/schedule/slots.hpp"

#include <algorithm>
#include <map>
#include <numeric>

#include "sim/frontend/ptx/ir/liveness.hpp"

namespace hgemmsim::ptx {
namespace {

/// A half-open interval of program points, where node i reads at 2 i and writes at 2 i + 1.
struct Interval {
  std::uint32_t begin, end;
};

/// A register's live range: its intervals, latest first.
using LiveRange = std::vector<Interval>;

std::vector<LiveRange> find_live_ranges(const Function& function) {
  const Liveness liveness(function);
  std::vector<LiveRange> ranges(function.registers.size());
  LiveSet live(function);
  std::uint32_t now = 0;
  for (const Block& block : function.blocks) now += 2 * block.nodes.size();
  for (BlockId id = function.blocks.size(); id-- > 0;) {
    const Nodes& nodes = function.blocks[id].nodes;
    const std::uint32_t start = now - 2 * nodes.size();
    const auto live_until = [&](RegisterId held, std::uint32_t end) {
      LiveRange& range = ranges[held];
      if (range.empty() || range.back().begin > end) range.push_back({start, end});
      range.back().begin = start;
      live.insert(held);
    };
    liveness.load_exit(id, live);
    for (const RegisterId held : live.members()) live_until(held, now);
    for (auto node = nodes.rbegin(); node != nodes.rend(); ++node, now -= 2) {
      for (const Operand& result : node->destinations) {
        live_until(result.index, now);
        ranges[result.index].back().begin = now - 1;
        live.erase(result.index);
      }
      for_each_input(*node, [&](RegisterId input) { live_until(input, now - 1); });
    }
  }
  return ranges;
}

/// The intervals during which each slot is occupied.
class SlotFile {
 public:
  std::uint32_t size() const { return taken_.size(); }

  /// Allocates the first slot, or the first aligned pair, that is free throughout a live range.
  std::uint32_t take(const LiveRange& range, int words) {
    std::uint32_t slot = 0;
    while (!is_free(slot, range) || (words == 2 && !is_free(slot + 1, range))) slot += words;
    taken_.resize(std::max(size(), slot + words));
    for (int word = 0; word < words; ++word) {
      for (const Interval& span : range) {
        if (span.begin < span.end) taken_[slot + word][span.end] = span.begin;
      }
    }
    return slot;
  }

 private:
  bool is_free(std::uint32_t slot, const LiveRange& range) const {
    return slot >= size() || std::all_of(range.begin(), range.end(), [&](const Interval& span) {
             const auto later = taken_[slot].upper_bound(span.begin);
             return later == taken_[slot].end() || later->second >= span.end;
           });
  }

  /// Each maps an interval's end to its begin.
  std::vector<std::map<std::uint32_t, std::uint32_t>> taken_;
};

}  // namespace

Slots allocate_slots(const Function& function) {
  const std::vector<LiveRange> ranges = find_live_ranges(function);
  std::vector<RegisterId> order(function.registers.size());
  std::iota(order.begin(), order.end(), 0);
  std::erase_if(order, [&](RegisterId id) { return ranges[id].empty(); });
  std::stable_sort(order.begin(), order.end(), [&](RegisterId a, RegisterId b) {
    return ranges[a].back().begin < ranges[b].back().begin;
  });

  Slots slots{std::vector<std::uint32_t>(function.registers.size())};
  SlotFile registers;
  SlotFile predicates;
  for (const RegisterId id : order) {
    const int words = function.registers[id].words();
    slots.first[id] = (words == 0 ? predicates : registers).take(ranges[id], std::max(words, 1));
  }
  slots.registers = registers.size();
  slots.predicates = predicates.size();
  return slots;
}

}  // namespace hgemmsim::ptx

#include "sim/frontend/ptx/ir/liveness.hpp"

#include <utility>

namespace hgemmsim::ptx {

void LiveSet::insert(RegisterId id) {
  if (contains(id)) return;
  if (members_.size() == kMaxLiveRegisters) throw TooManyLiveRegisters();
  position_[id] = members_.size();
  members_.push_back(id);
  words_ += function_.registers[id].words();
}

void LiveSet::erase(RegisterId id) {
  if (!contains(id)) return;
  position_[members_.back()] = position_[id];
  members_[position_[id]] = members_.back();
  members_.pop_back();
  words_ -= function_.registers[id].words();
}

void LiveSet::clear() {
  members_.clear();
  words_ = 0;
}

void LiveSet::step_back(const Node& node) {
  for (const Operand& destination : node.destinations) erase(destination.index);
  for_each_input(node, [&](RegisterId id) { insert(id); });
}

// Each register is traced backwards from its uses to its definitions, so the time is proportional
// to the total size of the live sets.
Liveness::Liveness(const Function& function)
    : function_(function), on_entry_(function.blocks.size()) {
  std::vector<std::vector<BlockId>> read_first(function.registers.size());
  std::vector<std::vector<BlockId>> written(function.registers.size());
  for (BlockId block = 0; block < function.blocks.size(); ++block) {
    const auto lists = [&](const std::vector<BlockId>& blocks) {
      return !blocks.empty() && blocks.back() == block;
    };
    for (const Node& node : function.blocks[block].nodes) {
      for_each_input(node, [&](RegisterId id) {
        if (!lists(written[id]) && !lists(read_first[id])) read_first[id].push_back(block);
      });
      for (const Operand& result : node.destinations) written[result.index].push_back(block);
    }
  }

  std::size_t entries = 0;
  for (RegisterId id = 0; id < function.registers.size(); ++id) {
    for (std::vector<BlockId>& pending = read_first[id]; !pending.empty();) {
      const BlockId block = pending.back();
      pending.pop_back();
      if (!on_entry_[block].empty() && on_entry_[block].back() == id) continue;
      if (++entries > kMaxLiveEntries) throw TooManyLiveRegisters();
      on_entry_[block].push_back(id);
      for (const BlockId before : function.blocks[block].predecessors) {
        if (!std::binary_search(written[id].begin(), written[id].end(), before)) {
          pending.push_back(before);
        }
      }
    }
  }
}

void Liveness::load_exit(BlockId block, LiveSet& live) const {
  live.clear();
  for (const BlockId next : function_.blocks[block].successors) {
    for (const RegisterId id : on_entry_[next]) live.insert(id);
  }
}

int Liveness::peak_words(BlockId block, LiveSet& scratch) const {
  load_exit(block, scratch);
  int peak = scratch.words();
  const Nodes& nodes = function_.blocks[block].nodes;
  std::for_each(nodes.rbegin(), nodes.rend(), [&](const Node& node) {
    scratch.step_back(node);
    peak = std::max(peak, scratch.words());
  });
  return peak;
}

}  // namespace hgemmsim::ptx

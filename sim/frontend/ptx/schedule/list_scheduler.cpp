#include <algorithm>
#include <array>
#include <tuple>
#include <vector>

#include "sim/config/instruction_cost.hpp"
#include "sim/frontend/ptx/schedule/dependences.hpp"
#include "sim/frontend/ptx/schedule/schedule.hpp"

namespace hgemmsim::ptx {
namespace {

/// Registers that scheduling may use beyond a block's pressure in source order: the minimum, and
/// the default when ptxas's register count is unknown.
constexpr int kMinSpareRegisters = 4;
constexpr int kUsualSpareRegisters = 16;

/// A list scheduler. It picks the ready node that can start soonest, and breaks ties by the longest
/// critical path. A node that would take register pressure over the budget is picked only when it
/// is the oldest ready node.
class ListScheduler {
 public:
  ListScheduler(Dependences graph, const Datapath& datapath, int live_words, int budget)
      : graph_(std::move(graph)),
        datapath_(datapath),
        live_words_(live_words),
        budget_(budget),
        states_(graph_.vertices.size()) {
    for (std::uint32_t i = states_.size(); i-- > 0;) {
      const Dependences::Vertex& vertex = graph_.vertices[i];
      int& critical_path = states_[i].critical_path;
      if (!vertex.outputs.empty()) critical_path = planned_latency(*vertex.node, datapath);
      for (const auto& [to, latency] : vertex.successors) {
        critical_path = std::max(critical_path, latency + states_[to].critical_path);
      }
      if (vertex.predecessors == 0) ready_.push_back(i);
    }
  }

  void reorder(Nodes& nodes) {
    while (!ready_.empty()) {
      const std::uint32_t next = take_best();
      issue(next);
      nodes.splice(nodes.end(), nodes, graph_.vertices[next].node);
    }
  }

 private:
  struct State {
    int critical_path = 0;
    int operands_ready = 0;
  };

  int& port_free(const Node& node) {
    return port_free_[node.pipe == Pipe::memory ? kPortCount : datapath_.pipe(node.pipe).port];
  }

  int start_of(std::uint32_t i) {
    return std::max({now_, states_[i].operands_ready, port_free(*graph_.vertices[i].node)});
  }

  int growth_of(std::uint32_t i) const {
    int growth = 0;
    for (const std::uint32_t output : graph_.vertices[i].outputs) {
      if (graph_.results[output].readers > 0) growth += graph_.results[output].words;
    }
    for (const std::uint32_t input : graph_.vertices[i].inputs) {
      if (graph_.results[input].readers == 1) growth -= graph_.results[input].words;
    }
    return growth;
  }

  std::uint32_t take_best() {
    std::uint32_t best = *std::min_element(ready_.begin(), ready_.end());
    const auto rank = [&](std::uint32_t i) {
      return std::tuple(start_of(i), -states_[i].critical_path, i);
    };
    auto best_rank = rank(best);
    for (const std::uint32_t i : ready_) {
      if (rank(i) < best_rank && growth_of(i) <= std::max(0, budget_ - live_words_)) {
        best = i;
        best_rank = rank(i);
      }
    }
    std::erase(ready_, best);
    return best;
  }

  void issue(std::uint32_t i) {
    const Dependences::Vertex& vertex = graph_.vertices[i];
    Node& node = *vertex.node;
    node.cycle = start_of(i);
    now_ = node.cycle + 1;
    port_free(node) = node.cycle + pipe_occupancy(node, datapath_);
    live_words_ += growth_of(i);
    for (const std::uint32_t input : vertex.inputs) --graph_.results[input].readers;
    for (const auto& [to, latency] : vertex.successors) {
      states_[to].operands_ready = std::max(states_[to].operands_ready, node.cycle + latency);
      if (--graph_.vertices[to].predecessors == 0) ready_.push_back(to);
    }
  }

  Dependences graph_;
  const Datapath& datapath_;
  int live_words_;
  int budget_;
  std::vector<State> states_;
  std::vector<std::uint32_t> ready_;
  std::array<int, kPortCount + 1> port_free_{};
  int now_ = 0;
};

}  // namespace

void schedule_blocks(Function& function, const Datapath& datapath, std::optional<int> registers) {
  const Liveness liveness(function);
  LiveSet live(function);
  for (BlockId id = 0; id < function.blocks.size(); ++id) {
    const int as_written = liveness.peak_words(id, live);
    const int budget = std::max(as_written + kMinSpareRegisters,
                                registers.value_or(as_written + kUsualSpareRegisters));
    int on_entry = 0;
    for (const RegisterId held : liveness.on_entry(id))
      on_entry += function.registers[held].words();
    Nodes& nodes = function.blocks[id].nodes;
    liveness.load_exit(id, live);
    ListScheduler(find_dependences(function, nodes, live, datapath), datapath, on_entry, budget)
        .reorder(nodes);
  }
}

int register_pressure(const Function& function) {
  const Liveness liveness(function);
  LiveSet live(function);
  int peak = 0;
  for (BlockId id = 0; id < function.blocks.size(); ++id)
    peak = std::max(peak, liveness.peak_words(id, live));
  return peak;
}

}  // namespace hgemmsim::ptx

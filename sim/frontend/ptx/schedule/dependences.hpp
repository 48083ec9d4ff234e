#pragma once

#include <cstdint>
#include <vector>

#include "sim/config/gpu_config.hpp"
#include "sim/frontend/ptx/ir/liveness.hpp"

namespace hgemmsim::ptx {

/// The dependence DAG of one basic block, with the values that each node defines and uses.
struct Dependences {
  struct Edge {
    std::uint32_t to;
    int latency;
  };

  struct Vertex {
    Nodes::iterator node;
    std::vector<Edge> successors;
    std::uint32_t predecessors = 0;
    std::vector<std::uint32_t> inputs;  ///< Distinct indices into `results`.
    std::vector<std::uint32_t> outputs;
  };

  /// One value: what a register holds from one write to the next.
  struct Result {
    int words = 0;
    std::uint32_t readers = 0;  ///< Its uses, plus one if it is live out of the block.
  };

  std::vector<Vertex> vertices;  ///< In the block's order.
  std::vector<Result> results;
};

Dependences find_dependences(const Function& function, Nodes& nodes, const LiveSet& live_on_exit,
                             const Datapath& datapath);

}  // namespace hgemmsim::ptx

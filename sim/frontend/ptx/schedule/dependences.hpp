#pragma once

#include <cstdint>
#include <vector>

#include "sim/config/gpu_config.hpp"
#include "sim/frontend/ptx/ir/liveness.hpp"

namespace hgemmsim::ptx {

/// What must come before what in one block, and which results each node keeps alive.
struct Dependences {
  struct Edge {
    std::uint32_t to;
    int latency;
  };

  struct Vertex {
    Nodes::iterator node;
    std::vector<Edge> followers;
    std::uint32_t leaders = 0;
    std::vector<std::uint32_t> inputs;  ///< Into `results`, each once.
    std::vector<std::uint32_t> outputs;
  };

  /// What a register holds from one write to the next.
  struct Result {
    int words = 0;
    std::uint32_t readers = 0;  ///< With one more if it outlives the block.
  };

  std::vector<Vertex> vertices;  ///< In the block's order.
  std::vector<Result> results;
};

Dependences find_dependences(const Function& function, Nodes& nodes, const LiveSet& live_on_exit,
                             const Datapath& datapath);

}  // namespace hgemmsim::ptx

#include "sim/cuda/work.hpp"

namespace hgemmsim::cuda {

std::vector<std::size_t> Graph::order() const {
  std::vector<std::vector<std::size_t>> followers(nodes.size());
  std::vector<std::size_t> awaited(nodes.size());
  std::vector<std::size_t> sorted;
  for (std::size_t node = 0; node < nodes.size(); ++node) {
    for (const std::size_t earlier : nodes[node].after) followers[earlier].push_back(node);
    awaited[node] = nodes[node].after.size();
    if (awaited[node] == 0) sorted.push_back(node);
  }
  for (std::size_t next = 0; next < sorted.size(); ++next) {
    for (const std::size_t follower : followers[sorted[next]]) {
      if (--awaited[follower] == 0) sorted.push_back(follower);
    }
  }
  return sorted;
}

}  // namespace hgemmsim::cuda

#include "sim/cuda/work.hpp"

namespace hgemmsim::cuda {

bool ValueWork::lets_pass(std::uint64_t word) const {
  const int unused_bits = 64 - 8 * bytes;
  switch (operation) {
    case Operation::at_least:  // The comparison is cyclic, so that a counter may wrap.
      return static_cast<std::int64_t>((word - value) << unused_bits) >= 0;
    case Operation::equal:
      return word == value;
    case Operation::any_bit:
      return (word & value) != 0;
    case Operation::any_bit_in_neither:
      return ~(word | value) << unused_bits != 0;
    default:
      return true;
  }
}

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

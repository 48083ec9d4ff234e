#pragma once

#include <algorithm>
#include <array>
#include <numeric>
#include <vector>

#include "sim/timing/memory/address_map.hpp"
#include "sim/timing/memory/request.hpp"
#include "sim/timing/memory/reservation_table.hpp"

namespace hgemmsim::timing {

/// A request between its GPC and a column of L2.
struct Errand {
  LineHome home;
  FineTime time = 0;  ///< When it reaches L2; once served, when its answer sets out.
  MemoryRequest::Kind kind = MemoryRequest::Kind::read;
  SectorMask sectors = 0;
  std::uint8_t flits = 1;
  bool multicast = false, fills_line = false;
  bool merged = false;    ///< It shares the answer to another read.
  std::uint8_t turn = 0;  ///< See turn_of().
  std::uint8_t gpc = 0;
};

/// The most time whose requests can be put in order.
constexpr Cycle kLongestWindow = 256;

/// Requests are served in turns of a few cycles. Those that a backlog has pushed far past the
/// window share the last.
constexpr int kTurns = 128;
constexpr std::uint8_t turn_of(Cycle since_window_start) {
  return static_cast<std::uint8_t>(
      std::min<Cycle>(since_window_start / (2 * kLongestWindow / kTurns), kTurns - 1));
}

/// A stable counting sort. `for_each(visit)` calls `visit(turn, item)` for every item.
template <class Item, class ForEach>
void sort_by_turn(std::vector<Item>& sorted, ForEach for_each) {
  std::array<std::uint32_t, kTurns + 1> next{};
  for_each([&](int turn, const Item& /*item*/) { ++next[turn + 1]; });
  std::partial_sum(next.begin(), next.end(), next.begin());
  sorted.resize(next.back());
  for_each([&](int turn, const Item& item) { sorted[next[turn]++] = item; });
}

}  // namespace hgemmsim::timing

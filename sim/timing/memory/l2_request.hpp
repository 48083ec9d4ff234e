#pragma once

#include <algorithm>
#include <array>
#include <numeric>
#include <vector>

#include "sim/timing/memory/address_map.hpp"
#include "sim/timing/memory/request.hpp"
#include "sim/timing/memory/reservation_table.hpp"

namespace hgemmsim::timing {

/// A request on its way between a GPC and a memory partition.
struct L2Request {
  LineHome home;
  FineTime time = 0;  ///< When the request reaches L2; once served, when its response leaves L2.
  MemoryRequest::Kind kind = MemoryRequest::Kind::read;
  SectorMask sectors = 0;
  std::uint8_t flits = 1;
  std::uint8_t merge_tag = 0;
  bool fills_line = false;
  bool merged = false;      ///< Whether this read shares the response to another read.
  std::uint8_t bucket = 0;  ///< See time_bucket().
  std::uint8_t gpc = 0;
};

/// The longest simulation window whose requests can be sorted by time.
constexpr Cycle kLongestWindow = 256;

/// Requests are sorted into time buckets of a few cycles. Requests that a backlog has pushed far
/// past the window share the last bucket.
constexpr int kTimeBuckets = 128;
constexpr std::uint8_t time_bucket(Cycle since_window_start) {
  return static_cast<std::uint8_t>(
      std::min<Cycle>(since_window_start / (2 * kLongestWindow / kTimeBuckets), kTimeBuckets - 1));
}

/// A stable counting sort. `for_each(visit)` calls `visit(bucket, item)` for every item.
template <class Item, class ForEach>
void sort_by_time_bucket(std::vector<Item>& sorted, ForEach for_each) {
  std::array<std::uint32_t, kTimeBuckets + 1> next{};
  for_each([&](int bucket, const Item& /*item*/) { ++next[bucket + 1]; });
  std::partial_sum(next.begin(), next.end(), next.begin());
  sorted.resize(next.back());
  for_each([&](int bucket, const Item& item) { sorted[next[bucket]++] = item; });
}

}  // namespace hgemmsim::timing

#pragma once

#include <algorithm>
#include <array>
#include <span>
#include <utility>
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
  bool fills_line : 1 = false;
  bool reads_zeros : 1 = false;
  bool is_sparse : 1 = false;
  bool merged : 1 = false;  ///< Whether this read shares the response to another read.
  std::uint8_t sm = 0;      ///< The index of the SM within its GPC, modulo 256.
  std::uint8_t bucket = 0;  ///< See time_bucket().
  std::uint8_t gpc = 0;
};

/// The longest simulation window whose requests can be sorted by time.
constexpr Cycle kLongestWindow = 256;

/// Requests are sorted into time buckets of a few cycles. Requests that a backlog has pushed far
/// past the window share the last bucket.
constexpr int kTimeBuckets = 128;
constexpr std::uint8_t time_bucket(Cycle since_window_start) {
  constexpr std::uint64_t kBucketCycles = 2 * kLongestWindow / kTimeBuckets;
  return static_cast<std::uint8_t>(std::min<std::uint64_t>(
      static_cast<std::uint64_t>(since_window_start) / kBucketCycles, kTimeBuckets - 1));
}

/// A stable counting sort by time bucket: count() every item, call start(), and then ask for each
/// item's position in the same order.
class BucketSort {
 public:
  void count(int bucket) { ++next_[bucket]; }
  /// Returns the number of items.
  std::size_t start() {
    std::uint32_t total = 0;
    for (std::uint32_t& next : next_) {
      const std::uint32_t items = std::exchange(next, total);
      total += items;
    }
    return total;
  }
  std::size_t position(int bucket) { return next_[bucket]++; }

 private:
  std::array<std::uint32_t, kTimeBuckets> next_{};
};

/// Makes a scratch vector hold at least `size` elements, and returns that many.
template <class T>
std::span<T> first_elements(std::vector<T>& scratch, std::size_t size) {
  if (scratch.size() < size) scratch.resize(size);
  return {scratch.data(), size};
}

}  // namespace hgemmsim::timing

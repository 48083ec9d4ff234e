#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "sim/base/numbers.hpp"
#include "sim/config/gpu_config.hpp"

namespace hgemmsim::timing {

/// An SM's direct-mapped cache of instructions or of constants. A launch prefetches both into the
/// level behind it, so a miss takes a fixed time.
class FetchCache {
 public:
  FetchCache(int bytes, int miss_latency, int miss_interval, int prefetch_lines)
      : entries_(bytes / kLineBytes),
        miss_latency_(miss_latency),
        miss_interval_(miss_interval),
        prefetch_lines_(std::min<int>(prefetch_lines, bytes / kLineBytes - 1)) {}

  /// Returns when a line that is requested at `now` is available.
  Cycle fetch(std::uint32_t line, Cycle now) {
    Entry& entry = request(line, now);
    if (!entry.used) {
      entry.used = true;
      for (int ahead = 1; ahead <= prefetch_lines_; ++ahead) request(line + ahead, now);
    }
    return entry.ready;
  }

  void set_miss_interval(int cycles) { miss_interval_ = cycles; }
  /// Invalidates every line. No fill arrives before `first_fill`.
  void clear(Cycle first_fill) {
    std::fill(entries_.begin(), entries_.end(), Entry{});
    first_fill_ = first_fill;
  }

 private:
  struct Entry {
    std::uint32_t line = ~0U;
    bool used = false;
    Cycle ready = 0;
  };

  Entry& request(std::uint32_t line, Cycle now) {
    const std::size_t size = entries_.size();
    Entry& entry = entries_[line < size ? line : line % size];
    if (entry.line != line) {
      last_fill_ = std::max({last_fill_ + miss_interval_, now + miss_latency_, first_fill_});
      entry = {line, false, last_fill_};
    }
    return entry;
  }

  std::vector<Entry> entries_;
  int miss_latency_, miss_interval_, prefetch_lines_;
  Cycle first_fill_ = 0, last_fill_ = -kNever;
};

}  // namespace hgemmsim::timing

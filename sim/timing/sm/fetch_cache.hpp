#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

#include "sim/base/numbers.hpp"
#include "sim/config/gpu_config.hpp"

namespace hgemmsim::timing {

/// An SM's direct-mapped cache of instructions or of constants. A launch preloads the constants and
/// the start of the code into the level behind it, so a miss on those takes a fixed time. Other
/// code first comes from DRAM, in runs of lines.
class FetchCache {
 public:
  static FetchCache for_instructions(const FetchConfig& fetch) {
    FetchCache cache(fetch.cache_bytes, fetch.miss_latency);
    cache.miss_interval_ = fetch.miss_interval;
    cache.prefetch_lines_ = std::min(fetch.prefetch_lines, fetch.cache_bytes / kLineBytes - 1);
    cache.preloaded_lines_ = fetch.preload_bytes / kLineBytes;
    cache.dram_latency_ = fetch.dram_latency;
    cache.run_lines_ = fetch.dram_lines;
    return cache;
  }
  static FetchCache for_constants(const FetchConfig& fetch, bool is_cold) {
    return {fetch.constant_bytes,
            fetch.constant_miss_latency + (is_cold ? fetch.cold_constant_latency : 0)};
  }

  /// Returns when a line that is requested at `now` is available.
  Cycle fetch(std::uint32_t line, Cycle now) {
    Entry& entry = request(line, now);
    if (!entry.used) {
      entry.used = true;
      for (int ahead = 1; ahead <= prefetch_lines_; ++ahead) request(line + ahead, now);
    }
    return entry.ready;
  }

  /// A run of lines that an SM has fetched from DRAM. The other SMs then find it in L2.
  struct Run {
    std::size_t number;
    Cycle arrives;
  };
  std::vector<Run> take_new_runs() { return std::exchange(new_runs_, {}); }
  void note_run(Run run) {
    if (run.number >= runs_.size()) runs_.resize(run.number + 1, kNever);
    runs_[run.number] = std::min(runs_[run.number], run.arrives);
  }

  /// The cycles that fills have occupied the cache's port since it was made.
  Cycle busy_cycles() const { return busy_cycles_; }
  void set_miss_interval(int cycles) { miss_interval_ = cycles; }
  /// Invalidates every line. No fill arrives before `first_fill`.
  void clear(Cycle first_fill) {
    std::fill(entries_.begin(), entries_.end(), Entry{});
    runs_.clear();
    new_runs_.clear();
    first_fill_ = first_fill;
  }

 private:
  struct Entry {
    std::uint32_t line = ~0U;
    bool used = false;
    Cycle ready = 0;
  };

  FetchCache(int bytes, int miss_latency)
      : entries_(bytes / kLineBytes), miss_latency_(miss_latency) {}

  Entry& request(std::uint32_t line, Cycle now) {
    const std::size_t size = entries_.size();
    Entry& entry = entries_[line < size ? line : line % size];
    if (entry.line != line) {
      busy_cycles_ += miss_interval_;
      last_fill_ = std::max({last_fill_ + miss_interval_, now + miss_latency_, first_fill_});
      entry = {line, false,
               line < preloaded_lines_ ? last_fill_ : std::max(last_fill_, from_dram(line, now))};
    }
    return entry;
  }

  Cycle from_dram(std::uint32_t line, Cycle now) {
    const std::size_t run = (line - preloaded_lines_) / run_lines_;
    if (run >= runs_.size() || runs_[run] == kNever)
      note_run(new_runs_.emplace_back(Run{run, now + dram_latency_}));
    return runs_[run];
  }

  std::vector<Entry> entries_;
  int miss_latency_, miss_interval_ = 0, prefetch_lines_ = 0, dram_latency_ = 0;
  std::uint32_t preloaded_lines_ = ~0U, run_lines_ = 1;
  Cycle first_fill_ = 0, last_fill_ = -kNever, busy_cycles_ = 0;
  std::vector<Cycle> runs_;  ///< When each run of lines has come from DRAM.
  std::vector<Run> new_runs_;
};

}  // namespace hgemmsim::timing

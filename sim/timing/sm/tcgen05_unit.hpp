#pragma once

#include <span>
#include <utility>
#include <vector>

#include "sim/timing/sm/busy_times.hpp"
#include "sim/timing/sm/tensor_queue.hpp"
#include "sim/timing/sm/warp.hpp"

namespace hgemmsim::timing {

/// The part of an SM that tcgen05 adds: one queue of products for all its tensor cores, and the
/// allocator of its tensor memory.
class Tcgen05Unit {
 public:
  Tcgen05Unit(const GpuConfig& gpu, std::span<TensorQueue> queues)
      : queues_(queues), free_columns_(gpu.tcgen05.columns) {}

  /// When the last product so far has made its last step.
  Cycle free() const { return queues_.front().free(); }
  /// Queues a product that starts no earlier than `start`. Returns when there is room for another.
  Cycle add(const Tcgen05Cost& cost, Cycle start);
  /// The multiply-adds that were queued since the last call.
  std::uint64_t take_multiply_adds() { return std::exchange(multiply_adds_, 0); }

  const BusyTimes& busy_times() const { return busy_; }

  /// Takes columns for a warp. If too few are free, the warp waits and the result is false.
  bool allocate(Warp& warp, int columns);
  /// Takes the columns that the other block of a pair has found free in both SMs.
  void allocate_for_pair(int columns) { free_columns_ -= columns; }
  /// Returns columns to the allocator, and calls `resume(warp)` for each warp that now has its own.
  template <class Resume>
  void deallocate(int columns, Resume resume) {
    free_columns_ += columns;
    while (!waiters_.empty() && waiters_.front().columns <= free_columns_) {
      const Waiter next = waiters_.front();
      waiters_.erase(waiters_.begin());
      free_columns_ -= next.columns;
      resume(*next.warp);
    }
  }

 private:
  struct Waiter {
    Warp* warp = nullptr;
    int columns = 0;
  };

  std::span<TensorQueue> queues_;
  std::uint64_t multiply_adds_ = 0;
  BusyTimes busy_;
  int free_columns_;
  std::vector<Waiter> waiters_;
};

}  // namespace hgemmsim::timing

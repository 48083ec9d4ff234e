#pragma once

#include <bit>
#include <vector>

#include "sim/base/narrow.hpp"
#include "sim/timing/sm/l1_cache.hpp"

namespace hgemmsim::timing {

/// One sub-core's memory accesses, oldest first: those in the SM's shared queue, then those still
/// in the sub-core's own queue.
class AccessQueue {
 public:
  /// The fields of an access that arbitration reads, copied here for locality.
  struct Entry {
    Access* access = nullptr;
    Cycle ready = kNever;  ///< When the access's operands have been sent.
    std::uint64_t order = 0;
    bool needs_tags = false, needs_store_slot = false;
  };

  explicit AccessQueue(std::size_t capacity)
      : mask_(narrow<std::uint32_t>(std::bit_ceil(capacity + 1) - 1)), ring_(mask_ + 1) {}

  int unsent() const { return static_cast<int>(end_ - sent_end_); }
  /// The oldest access in the SM's queue. Its `ready` is when this sub-core may next use the banks,
  /// or kNever if there is no such access.
  const Entry& front() const { return front_; }
  /// The oldest access in the sub-core's queue, or an entry that is never ready.
  const Entry& next_to_send() const { return next_to_send_; }

  template <class Visit>
  void for_each_access(Visit visit) const {
    for (std::uint32_t i = first_; i != end_; ++i) visit(ring_[i & mask_].access);
  }

  void push(const Entry& entry) {
    if (end_ == sent_end_) next_to_send_ = entry;
    ring_[end_++ & mask_] = entry;
    ring_[end_ & mask_].ready = kNever;
  }
  void send() {
    if (first_ == sent_end_) set_front(next_to_send_);
    next_to_send_ = ring_[++sent_end_ & mask_];
  }
  /// Removes front(). The next access may use the banks from `wavefronts_free` on.
  void pop(Cycle wavefronts_free) {
    wavefronts_free_ = wavefronts_free;
    if (++first_ == sent_end_) {
      front_ = {};
    } else {
      set_front(ring_[first_ & mask_]);
    }
  }

  Cycle operands_free = 0;

 private:
  void set_front(const Entry& entry) {
    front_ = entry;
    front_.ready = wavefronts_free_;
  }

  Entry front_, next_to_send_;
  Cycle wavefronts_free_ = 0;
  std::uint32_t mask_, first_ = 0, sent_end_ = 0, end_ = 0;
  std::vector<Entry> ring_;
};

}  // namespace hgemmsim::timing

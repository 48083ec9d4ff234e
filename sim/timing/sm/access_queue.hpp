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
    bool needs_tags = false;
  };

  explicit AccessQueue(std::size_t capacity)
      : ring_(std::bit_ceil(capacity + 1)), mask_(narrow<std::uint32_t>(ring_.size() - 1)) {}

  int unsent() const { return static_cast<int>(end_ - sent_end_); }
  bool has_sent() const { return first_ != sent_end_; }
  /// The oldest access in the SM's queue. Requires has_sent().
  const Entry& front() const { return ring_[first_ & mask_]; }
  /// The oldest access in the sub-core's queue, or an entry that is never ready.
  const Entry& next_to_send() const { return ring_[sent_end_ & mask_]; }

  void push(const Entry& entry) {
    ring_[end_++ & mask_] = entry;
    ring_[end_ & mask_].ready = kNever;
  }
  void send() { ++sent_end_; }
  void pop() { ++first_; }

  Cycle operands_free = 0;
  Cycle wavefronts_free = 0;

 private:
  std::vector<Entry> ring_;
  std::uint32_t mask_, first_ = 0, sent_end_ = 0, end_ = 0;
};

}  // namespace hgemmsim::timing

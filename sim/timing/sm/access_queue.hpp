#pragma once

#include <bit>
#include <vector>

#include "sim/base/narrow.hpp"
#include "sim/timing/sm/l1_cache.hpp"

namespace hgemmsim::timing {

/// One sub-core's accesses, oldest first: those in the SM's queue, then those still in its own.
class AccessLane {
 public:
  /// What arbitration asks of an access, so that it need not visit the access itself.
  struct Entry {
    Access* access = nullptr;
    Cycle ready = kNever;  ///< When its operands have been sent.
    std::uint64_t order = 0;
    bool needs_tags = false;
  };

  explicit AccessLane(std::size_t capacity)
      : ring_(std::bit_ceil(capacity + 1)), mask_(narrow<std::uint32_t>(ring_.size() - 1)) {}

  int unsent() const { return static_cast<int>(end_ - sent_end_); }
  bool has_sent() const { return first_ != sent_end_; }
  /// The oldest in the SM's queue, if it has_sent().
  const Entry& front() const { return ring_[first_ & mask_]; }
  /// The oldest in the sub-core. It is never ready if there is none.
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

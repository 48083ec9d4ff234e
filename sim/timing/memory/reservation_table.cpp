#include "sim/timing/memory/reservation_table.hpp"

#include <algorithm>

namespace hgemmsim::timing {

[[gnu::noinline, gnu::flatten]] FineTime ReservationTable::reserve_slowly(FineTime earliest,
                                                                          FineTime duration) {
  if (reserved_ == 0 && !knows_period_) expect(duration);
  reserved_ += duration;
  const auto first = static_cast<std::int64_t>(earliest * frequency_);
  std::int64_t full_from = first;
  FineTime left = duration;
  for (std::int64_t number = first;; ++number) {
    if (number >= full_from_ && number < full_until_) {
      full_from = std::min(full_from, full_from_);
      number = full_until_;
    }
    Period& current = period(number);
    const FineTime room = period_ - current.used;
    if (left > room) {
      left -= room;
      current.used = period_;
      continue;
    }
    current.used += left;
    if (number != first &&
        (full_from <= full_from_ || number - full_from > full_until_ - full_from_ ||
         static_cast<FineTime>(full_until_) * period_ < *now_)) {
      full_from_ = full_from;
      full_until_ = number;
    }
    return std::max(earliest + duration, static_cast<FineTime>(number) * period_ + current.used);
  }
}

void ReservationTable::expect(FineTime duration) {
  period_ = std::max(period_, duration);
  frequency_ = 1 / period_;
  knows_period_ = true;
}

ReservationTable::Period& ReservationTable::period(std::int64_t number) {
  while (true) {
    Period& entry = ring_[number & mask_];
    if (entry.number == number) return entry;
    if (is_over(entry)) return entry = {number, 0};
    grow();
  }
}

[[gnu::noinline]] void ReservationTable::grow() {
  std::vector<Period> larger(2 * ring_.size());
  for (const Period& entry : ring_) {
    if (entry.number >= 0) larger[entry.number & (larger.size() - 1)] = entry;
  }
  ring_ = std::move(larger);
  mask_ = std::ssize(ring_) - 1;
}

}  // namespace hgemmsim::timing

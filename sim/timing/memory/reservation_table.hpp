#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <vector>

namespace hgemmsim::timing {

/// A time or a duration in SM cycles, with the fraction that other clocks leave.
using FineTime = double;

/// The schedule of a resource that serves one request at a time, such as a bus. Reservations may be
/// made out of time order, so a hit is not held up by an earlier miss whose data comes later.
class ReservationTable {
 public:
  /// No reservation may start before `now`, which the owner advances.
  explicit ReservationTable(const FineTime& now) : now_(&now) {}

  /// Reserves `duration` of the first free time from `earliest` on. Returns the reservation's end.
  FineTime reserve(FineTime earliest, FineTime duration) {
    const auto number = static_cast<std::int64_t>(earliest * frequency_);
    Period& first = ring_[number & mask_];
    // Whether the period is new to the ring is unpredictable, so masks take the place of branches.
    const std::uint64_t is_held = first.number == number ? ~std::uint64_t{0} : 0;
    const FineTime used =
        std::bit_cast<FineTime>(std::bit_cast<std::uint64_t>(first.used) & is_held) + duration;
    const Period displaced{first.number | static_cast<std::int64_t>(is_held)};
    if (used > period_ || !is_over(displaced)) [[unlikely]]
      return reserve_slowly(earliest, duration);
    first = {number, used};
    reserved_ += duration;
    return std::max(earliest + duration, static_cast<FineTime>(number) * period_ + used);
  }

  /// Brings the schedule around `time` into the host's cache.
  void prefetch(FineTime time) const {
    __builtin_prefetch(&ring_[static_cast<std::int64_t>(time * frequency_) & mask_], 1);
  }

  /// Sets the length of a typical reservation, for use when the first one may be unusual.
  void expect(FineTime duration);

  /// All the time reserved so far.
  FineTime reserved() const { return reserved_; }

 private:
  struct Period {
    std::int64_t number = -1;
    FineTime used = 0;
  };

  bool is_over(const Period& entry) const {
    return static_cast<FineTime>(entry.number + 1) * period_ <= *now_;
  }
  FineTime reserve_slowly(FineTime earliest, FineTime duration);
  Period& period(std::int64_t number);
  void grow();

  const FineTime* now_;
  /// Raised to the first reservation's length, so that a slow unit needs few periods.
  FineTime period_ = 16;
  FineTime frequency_ = 1 / period_;
  std::int64_t mask_ = 63;
  std::vector<Period> ring_ = std::vector<Period>(mask_ + 1);
  std::int64_t full_from_ = 0, full_until_ = 0;  ///< A run of periods known to be full.
  FineTime reserved_ = 0;
  bool knows_period_ = false;
};

}  // namespace hgemmsim::timing

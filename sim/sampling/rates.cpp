#include "sim/sampling/rates.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

namespace hgemmsim::sampling {
namespace {

/// A loop's first iterations fill its pipeline.
constexpr double kWarmUpIterations = 2;
constexpr double kMinSteadyIterations = 4;

double sum_of(const std::vector<double>& values) {
  return std::accumulate(values.begin(), values.end(), 0.0);
}

}  // namespace

double Rates::loop_equivalent(const Work& work) const {
  // A measured weight can be negative, if one block's loop speeds up during another's epilogue.
  return std::max(work.loop + other_weight * work.other, work.loop / 2);
}

RateMeter::Span& RateMeter::Span::operator+=(const Span& more) {
  cycles += more.cycles;
  work += more.work;
  return *this;
}

RateMeter::Residency& RateMeter::Residency::operator+=(const Residency& more) {
  all += more.all;
  steady_cycles += more.steady_cycles;
  steady_work.resize(std::max(steady_work.size(), more.steady_work.size()));
  for (std::size_t i = 0; i < more.steady_work.size(); ++i) steady_work[i] += more.steady_work[i];
  return *this;
}

double RateMeter::Residency::steady_rate() const {
  return steady_cycles > 0 ? sum_of(steady_work) / steady_cycles : 0;
}

RateMeter::RateMeter(int slots, double iteration, Cycle start)
    : slots_(slots), iteration_(iteration), last_{.cycles = static_cast<double>(start)} {
  residencies_.fill(std::vector<Residency>(slots + 1));
}

void RateMeter::observe(Cycle now, std::span<const ClusterProgress* const> resident,
                        const Work& total) {
  const Span moment{static_cast<double>(now), total};
  residencies_[in_first_wave_ ? 0 : 1][residents_.size()].all +=
      {moment.cycles - last_.cycles, total - last_.work};
  last_ = moment;
  if (!std::ranges::equal(resident, residents_, {}, &ClusterProgress::number))
    note_starts(now, resident, total);

  const bool is_steady =
      !resident.empty() && iteration_ > 0 && std::ranges::all_of(resident, [&](const auto* one) {
        return one->loop_since_other >= kWarmUpIterations * iteration_;
      });
  // Between two tiles lies an epilogue, and not just a few instructions of one warp.
  const bool follows_epilogue =
      loop_starts_.empty() ||
      total.other - loop_starts_.back().work.other > loop_starts_.front().work.other / 4;
  if (is_steady && !was_steady_ && in_first_wave_ && follows_epilogue)
    loop_starts_.push_back(moment);
  was_steady_ = is_steady;
  is_steady ? extend_steady_state(now, resident) : end_steady_state();
}

void RateMeter::note_starts(Cycle now, std::span<const ClusterProgress* const> resident,
                            const Work& total) {
  end_steady_state();
  const std::size_t before = residents_.size();
  residents_.clear();
  for (const ClusterProgress* cluster : resident) residents_.push_back(cluster->number);
  if (!residents_.empty() && residents_.back() >= cluster_starts_.size())
    cluster_starts_.resize(residents_.back() + 1, {static_cast<double>(now), total});
  in_first_wave_ &= residents_.size() > before && cluster_starts_.size() == residents_.size();
}

void RateMeter::extend_steady_state(Cycle now, std::span<const ClusterProgress* const> resident) {
  Regression& sums = regression_;
  if (sums.points == 0) {
    sums.start = now;
    for (const ClusterProgress* cluster : resident) sums.first.push_back(cluster->done.loop);
    sums.last = sums.w = sums.tw = std::vector<double>(resident.size());
  }
  const auto t = static_cast<double>(now - sums.start);
  sums.end = now;
  ++sums.points;
  sums.t += t;
  sums.tt += t * t;
  for (std::size_t i = 0; i < resident.size(); ++i) {
    sums.last[i] = resident[i]->done.loop - sums.first[i];
    sums.w[i] += sums.last[i];
    sums.tw[i] += t * sums.last[i];
  }
}

void RateMeter::end_steady_state() {
  if (regression_.points == 0) return;
  const Regression sums = std::exchange(regression_, {});
  if (sums.points < 3 || sum_of(sums.last) < kMinSteadyIterations * iteration_) return;
  Residency measured{.steady_cycles = static_cast<double>(sums.end - sums.start)};
  for (std::size_t i = 0; i < sums.w.size(); ++i) {
    const double slope =
        (sums.points * sums.tw[i] - sums.t * sums.w[i]) / (sums.points * sums.tt - sums.t * sums.t);
    measured.steady_work.push_back(slope * measured.steady_cycles);
  }
  residencies_[in_first_wave_ ? 0 : 1][sums.w.size()] += measured;
}

std::optional<RateMeter::Span> RateMeter::repeating_part() const {
  const auto between = [](const Span& first, const Span& last) {
    return Span{last.cycles - first.cycles, last.work - first.work};
  };
  const std::size_t slots = slots_;
  // The second wave starts in step with the first, so it counts only if it must.
  if (const std::size_t waves = (std::max<std::size_t>(cluster_starts_.size(), 1) - 1) / slots;
      waves >= 2) {
    const std::size_t last = cluster_starts_.size() - 1;
    const std::size_t measured = waves >= 4 ? waves - 2 : waves - 1;
    return between(cluster_starts_[last - measured * slots], cluster_starts_[last]);
  }
  if (slots > 1 || loop_starts_.size() < 2) return std::nullopt;
  return between(loop_starts_[loop_starts_.size() > 2 ? 1 : 0], loop_starts_.back());
}

bool RateMeter::has_rate() const {
  constexpr double kEnoughIterations = 16;
  return repeating_part() ||
         (regression_.points > 0 && sum_of(regression_.last) >= kEnoughIterations * iteration_);
}

/// Pools the measurements of all leaders, and fills in the rates that none of them measured.
class RateMeter::Combination {
 public:
  explicit Combination(std::span<const RateMeter* const> meters)
      : slots_(meters[0]->slots_), first_(slots_ + 1), later_(slots_ + 1) {
    std::vector<double> of_leaders;
    for (const RateMeter* meter : meters) {
      for (int count = 1; count <= slots_; ++count) {
        first_[count] += meter->residencies_[0][count];
        later_[count] += meter->residencies_[1][count];
      }
      Residency full = meter->residencies_[0][slots_];
      full += meter->residencies_[1][slots_];
      const Span part = meter->repeating_part().value_or(Span{});
      repeating_ += part;
      const double rate = part.cycles > 0 ? part.work.total() / part.cycles : full.steady_rate();
      if (rate > 0) of_leaders.push_back(rate);
    }
    rates_.standard_error = relative_standard_error(of_leaders);
  }

  Rates result() {
    rates_.later.resize(slots_ + 1);
    find_full_rate();
    for (int count = slots_ - 1; count >= 1; --count) find_partial_rate(count);
    rates_.first_wave = rates_.later;
    for (int count = 1; count <= slots_; ++count) {
      const double rate = first_[count].steady_rate();
      if (rate > 0) rates_.first_wave[count] = share_out(rate, first_[count], count);
    }
    return rates_;
  }

 private:
  static double relative_standard_error(const std::vector<double>& values) {
    if (values.size() < 2) return 0;
    const auto count = static_cast<double>(values.size());
    const double mean = sum_of(values) / count;
    double squares = 0;
    for (const double value : values) squares += std::pow(value / mean - 1, 2);
    return std::sqrt(squares / (count - 1) / count);
  }

  /// Divides a group's rate among its clusters as in a measured steady state, or else equally.
  static std::vector<double> share_out(double rate, const Residency& like, int count) {
    constexpr double kMinShare = 1e-3;
    std::vector<double> shares(count, rate / count);
    if (like.steady_rate() <= 0) return shares;
    for (int i = 0; i < count; ++i)
      shares[i] = rate * std::max(like.steady_work[i] / sum_of(like.steady_work), kMinShare);
    return shares;
  }

  /// The measurements for this many clusters: those after the first wave, if they tell a rate.
  const Residency& best(int count) const {
    return later_[count].steady_rate() > 0 || first_[count].all.cycles == 0 ? later_[count]
                                                                            : first_[count];
  }

  void find_full_rate() {
    constexpr double kMinSteadyShare = 0.2;
    const Residency& full = best(slots_);
    const bool repeats = repeating_.cycles > 0 && repeating_.work.total() > 0;
    const Span& span = repeats ? repeating_ : full.all;
    double rate = full.steady_rate();
    // With many blocks on an SM, one of them is nearly always outside its main loop.
    if (rate > 0 && later_[slots_].steady_cycles >= kMinSteadyShare * later_[slots_].all.cycles) {
      if (span.work.other > 0)
        rates_.other_weight = (span.cycles * rate - span.work.loop) / span.work.other;
    } else if (repeats || rate == 0) {
      rate = std::max(span.work.total(), 1.0) / std::max(span.cycles, 1.0);
    }
    rates_.later[slots_] = share_out(rate, full, slots_);
  }

  void find_partial_rate(int count) {
    const Residency& measured = best(count);
    const double fuller = sum_of(rates_.later[count + 1]);
    const double latency_bound = fuller * count / (count + 1);
    double rate = measured.steady_rate();
    if (rate == 0) {
      // The rate lies between that of an SM which only waits and that of one which is saturated.
      rate = measured.all.cycles > 0
                 ? rates_.loop_equivalent(measured.all.work) / measured.all.cycles
                 : std::sqrt(latency_bound * fuller);
      rate = std::clamp(rate, latency_bound, fuller);
    }
    rates_.later[count] = share_out(rate, measured, count);
  }

  int slots_;
  std::vector<Residency> first_, later_;
  Span repeating_;
  Rates rates_;
};

Rates RateMeter::combine(std::span<const RateMeter* const> meters) {
  return Combination(meters).result();
}

}  // namespace hgemmsim::sampling

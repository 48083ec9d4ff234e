#include "sim/driver/progress_log.hpp"

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "sim/base/text.hpp"
#include "sim/report/figures.hpp"

namespace hgemmsim {
namespace {

constexpr double kMinute = 60;
constexpr double kHour = 60 * kMinute;
constexpr double kDay = 24 * kHour;

}  // namespace

std::string rough_time(double seconds) {
  for (const auto& [unit, name] : {std::pair{kDay, "day"}, {kHour, "hour"}, {kMinute, "minute"}}) {
    if (seconds >= 2 * unit) return counted(std::llround(seconds / unit), name);
  }
  return counted(std::llround(seconds), "second");
}

bool MessageSchedule::take(double seconds) {
  if (seconds < next_) return false;
  next_ = seconds + std::min(seconds, 10 * kMinute);
  return true;
}

StepProgress::StepProgress(std::string noun, std::uint64_t steps)
    : noun_(std::move(noun)), steps_(steps) {}

void StepProgress::note(std::uint64_t done) {
  const double seconds = start_.seconds();
  if (schedule_.take(seconds)) spdlog::info("{}", text(done, seconds));
}

std::string StepProgress::text(std::uint64_t done, double seconds) const {
  if (steps_ == 0) return fmt::format("{} done in {}", counted(done, noun_), rough_time(seconds));
  std::string so_far = fmt::format("{} of {} done in {}", with_commas(done), counted(steps_, noun_),
                                   rough_time(seconds));
  if (done == 0) return so_far;
  return fmt::format("{}; about {} left", so_far, rough_time(seconds * share(steps_ - done, done)));
}

}  // namespace hgemmsim

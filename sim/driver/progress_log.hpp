#pragma once

#include <cstdint>
#include <string>

#include "sim/base/stopwatch.hpp"

// Progress messages for a log file, at growing intervals.
namespace hgemmsim {

/// A rounded duration, such as "40 seconds" or "2 days".
std::string rough_time(double seconds);

/// Messages are due after 8 seconds, then each time the elapsed time has doubled, and at least
/// every 10 minutes.
class MessageSchedule {
 public:
  /// Whether a message is due now, `seconds` after the start. If so, it counts as sent.
  bool take(double seconds);

 private:
  double next_ = 8;
};

/// Logs the progress of a job of many similar steps, and the time that the rest should take.
class StepProgress {
 public:
  /// `noun` names one step. `steps` is 0 if their number is not known.
  StepProgress(std::string noun, std::uint64_t steps);

  /// Records that `done` steps have ended. It logs only when a message is due.
  void note(std::uint64_t done);
  std::string text(std::uint64_t done, double seconds) const;

 private:
  std::string noun_;
  std::uint64_t steps_;
  Stopwatch start_;
  MessageSchedule schedule_;
};

}  // namespace hgemmsim

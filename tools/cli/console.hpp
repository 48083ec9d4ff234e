#pragma once

#include <string>
#include <string_view>

#include "sim/driver/progress_log.hpp"
#include "sim/driver/request.hpp"

namespace hgemmsim {

/// Writes to standard output. Throws InputError if that fails, as on a full disk.
void print_result(std::string_view text);

/// Whether standard output is a terminal that shows colour, and NO_COLOR is not set.
bool results_in_colour();

/// Sends spdlog's messages to standard error, at the level named by $HGEMMSIM_LOG.
void start_logging();

/// Shows a run's progress on standard error. A terminal gets a bar once the run has lasted a
/// second, which destruction erases. A file or a pipe gets a message now and then.
class ProgressBar {
 public:
  /// `may_draw` is false for a process that shares the terminal with others.
  explicit ProgressBar(std::string label = "", bool may_draw = true);
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar();

  void show(const RunProgress& status);
  /// A listener that calls show(). It must not outlive this bar.
  ProgressListener listener();

 private:
  /// Logs the predicted duration once, if the run is a long one.
  void announce(const RunProgress& status);
  void draw(const RunProgress& status);

  std::string label_;  ///< Empty, or ending in ": ".
  bool draws_;
  bool drawn_ = false, announced_ = false;
  Stopwatch start_;
  double next_draw_ = 1;
  MessageSchedule messages_;
};

}  // namespace hgemmsim

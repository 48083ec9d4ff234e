#pragma once

#include <chrono>
#include <string>
#include <string_view>

#include "sim/timing/device.hpp"

namespace hgemmsim {

/// Writes to standard output. Throws InputError if that fails, as on a full disk.
void print_result(std::string_view text);

/// Whether standard output is a terminal that shows colour, and NO_COLOR is not set.
bool results_in_colour();

/// Sends spdlog's messages to standard error, at the level named by $HGEMMSIM_LOG.
void start_logging();

/// A line on standard error, drawn only on a terminal and once a run has lasted a second.
/// Destruction erases it.
class ProgressBar {
 public:
  explicit ProgressBar(std::string label = "");
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar();

  void show(const Progress& progress);
  /// Says how long the run will take, if that is long, whether or not there is a terminal.
  void forecast(double seconds, bool can_estimate) const;

 private:
  using Clock = std::chrono::steady_clock;

  std::string label_;
  bool on_terminal_;
  bool drawn_ = false;
  std::uint64_t blocks_done_ = 0;
  Clock::time_point start_ = Clock::now();
  Clock::time_point next_draw_ = start_ + std::chrono::seconds(1);
};

}  // namespace hgemmsim

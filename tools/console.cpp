#include "tools/console.hpp"

#include <fmt/format.h>
#include <spdlog/sinks/stdout_color_sinks.h>
#include <spdlog/spdlog.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cmath>
#include <cstdio>
#include <cstring>
#include <utility>

#include "sim/base/environment.hpp"
#include "sim/base/error.hpp"
#include "sim/base/text.hpp"
#include "sim/report/figures.hpp"

namespace hgemmsim {
namespace {

constexpr const char* kEraseLine = "\r\033[K";

bool is_terminal(int descriptor) {
  return isatty(descriptor) == 1 && environment_value("TERM") != "dumb";
}

std::string rough_time(double seconds) {
  constexpr double kMinute = 60;
  constexpr double kHour = 60 * kMinute;
  constexpr double kDay = 24 * kHour;
  for (const auto& [unit, name] : {std::pair{kDay, "day"}, {kHour, "hour"}, {kMinute, "minute"}}) {
    if (seconds >= 2 * unit) return counted(std::llround(seconds / unit), name);
  }
  return counted(std::llround(seconds), "second");
}

}  // namespace

void print_result(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0)
    throw InputError(fmt::format("cannot write the standard output: {}", std::strerror(errno)));
}

bool results_in_colour() {
  return is_terminal(STDOUT_FILENO) && environment_value("NO_COLOR").empty();
}

void start_logging() {
  const auto colour = environment_value("NO_COLOR").empty() ? spdlog::color_mode::automatic
                                                            : spdlog::color_mode::never;
  spdlog::set_default_logger(spdlog::stderr_color_mt("hgemmsim", colour));
  spdlog::set_pattern("hgemmsim: %^%l%$: %v");
  const std::string level = to_lower(environment_value("HGEMMSIM_LOG"));
  if (level.empty()) return;
  const std::vector<std::string> levels = {"debug", "info", "warning", "error"};
  if (std::ranges::find(levels, level) == levels.end())
    throw InputError({"HGEMMSIM_LOG"},
                     fmt::format("no level '{}'{}", level, suggest(level, levels)));
  spdlog::set_level(spdlog::level::from_str(level));
}

ProgressBar::ProgressBar(std::string label)
    : label_(std::move(label)), on_terminal_(is_terminal(STDERR_FILENO)) {}

ProgressBar::~ProgressBar() {
  if (drawn_) std::fputs(kEraseLine, stderr);
}

void ProgressBar::forecast(double seconds, bool can_estimate) const {
  constexpr double kLong = 15;
  if (seconds < kLong) return;
  if (drawn_) std::fputs(kEraseLine, stderr);
  spdlog::info("this run will take about {}{}", rough_time(seconds),
               can_estimate ? "; 'hgemmsim run --fast' estimates its timing in seconds" : "");
}

void ProgressBar::show(const Progress& progress) {
  if (!on_terminal_) return;
  const Clock::time_point now = Clock::now();
  // A second launch, as with --warm, starts the estimate afresh.
  if (progress.blocks_done < std::exchange(blocks_done_, progress.blocks_done)) start_ = now;
  if (now < next_draw_) return;
  next_draw_ = now + std::chrono::milliseconds(100);
  drawn_ = true;

  const double done = share(progress.blocks_done, progress.blocks);
  const double seconds = std::chrono::duration<double>(now - start_).count();
  // Wrapping is off while the line is drawn, so that a narrow terminal only cuts it short.
  fmt::print(stderr, "{}\033[?7l{}{}{} {}/{} blocks, {} cycles{}\033[?7h", kEraseLine, label_,
             label_.empty() ? "" : " ", bar(done, 24), with_commas(progress.blocks_done),
             with_commas(progress.blocks), with_commas(progress.cycles),
             done > 0 ? fmt::format(", {:.0f} s left", seconds * (1 - done) / done) : "");
}

}  // namespace hgemmsim

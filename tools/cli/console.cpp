#include "tools/cli/console.hpp"

#include <fmt/format.h>
#include <spdlog/sinks/stdout_color_sinks.h>
#include <spdlog/spdlog.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <utility>

#include "sim/base/error.hpp"
#include "sim/base/platform/environment.hpp"
#include "sim/base/text.hpp"
#include "sim/report/figures.hpp"

namespace hgemmsim {
namespace {

constexpr const char* kEraseLine = "\r\033[K";

bool is_terminal(int descriptor) {
  return isatty(descriptor) == 1 && environment_value("TERM") != "dumb";
}

std::string progress_text(const RunProgress& status) {
  std::string so_far = fmt::format("{} of {} done, {} cycles", with_commas(status.blocks_done),
                                   counted(status.blocks, "block"), with_commas(status.cycles));
  const std::string left = rough_time(status.seconds_left);
  if (status.until == RunProgress::Until::end)
    return fmt::format("{}; about {} left", so_far, left);
  if (status.until == RunProgress::Until::unknown) return so_far;
  return fmt::format("{}; unless a block ends, it is stopped as an endless loop in about {}",
                     so_far, left);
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

ProgressBar::ProgressBar(std::string label, bool may_draw)
    : label_(label.empty() ? "" : std::move(label) + ": "),
      draws_(may_draw && is_terminal(STDERR_FILENO)) {}

ProgressBar::~ProgressBar() {
  if (drawn_) std::fputs(kEraseLine, stderr);
}

ProgressListener ProgressBar::listener() {
  return {[this](const RunProgress& status) { show(status); }};
}

void ProgressBar::show(const RunProgress& status) {
  announce(status);
  if (draws_)
    draw(status);
  else if (messages_.take(start_.seconds()))
    spdlog::info("{}{}", label_, progress_text(status));
}

void ProgressBar::announce(const RunProgress& status) {
  constexpr double kLong = 15;
  const double seconds = status.seconds + status.seconds_left;
  if (announced_ || status.until != RunProgress::Until::end || seconds < kLong) return;
  announced_ = true;
  if (drawn_) std::fputs(kEraseLine, stderr);
  spdlog::info(
      "{}this run will take about {}{}", label_, rough_time(seconds),
      status.can_estimate ? "; 'hgemmsim run --fast' estimates its timing in seconds" : "");
}

void ProgressBar::draw(const RunProgress& status) {
  const double now = start_.seconds();
  if (now < next_draw_) return;
  next_draw_ = now + 0.1;
  drawn_ = true;
  const double done = status.until == RunProgress::Until::end
                          ? share(status.seconds, status.seconds + status.seconds_left)
                          : share(status.blocks_done, status.blocks);
  // Wrapping is off while the line is drawn, so that a narrow terminal only cuts it short.
  fmt::print(stderr, "{}\033[?7l{}{} {}\033[?7h", kEraseLine, label_, bar(done, 12),
             progress_text(status));
}

}  // namespace hgemmsim

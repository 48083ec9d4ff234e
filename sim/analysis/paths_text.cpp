#include <fmt/format.h>

#include <algorithm>

#include "sim/analysis/paths.hpp"

namespace hgemmsim::analysis {
namespace {

class PathPrinter {
 public:
  PathPrinter(const PathLog& log, Pen pen) : log_(log), steps_(log.steps), pen_(pen) {}

  std::string table(bool every_step) const {
    constexpr int kMaxRows = 100;
    std::string text =
        pen_(Ink::bold,
             fmt::format("{:>5} {:>5} {:>4}  {:<{}} {}", "Step", "#", "Line", "Instruction",
                         kCodeColumns, fmt::format("Lanes 0 to {}", log_.warp_size - 1))) +
        "\n";
    std::size_t step = 0;
    for (int rows = 0; step < steps_.size() && (every_step || rows < kMaxRows); ++rows) {
      const auto [count, why] = every_step ? Gap{} : gap_at(step);
      text += count == 0 ? row(step) : remark(why);
      step += std::max<std::size_t>(count, 1);
    }
    if (step < log_.instructions) text += remark(counted(log_.instructions - step, "more step"));
    return text;
  }

 private:
  static constexpr int kCodeColumns = 44;
  static constexpr int kCodeStart = 18;

  struct Gap {
    std::size_t count = 0;
    std::string why;
  };

  bool is_plain(std::size_t step) const {
    const PathStep& now = steps_[step];
    return now.event.enabled == steps_.front().event.active && now.stack.size() == 1 &&
           stack_changes(log_, step).empty() && step + 1 < steps_.size();
  }

  /// The run of steps, starting at `step`, that is shown as a single row.
  Gap gap_at(std::size_t step) const {
    constexpr std::size_t kLongestLoop = 200;
    constexpr std::size_t kContext = 2;
    std::size_t plain = 0;
    while (is_plain(step + plain)) ++plain;
    if (plain > 2 * kContext && (step == 0 || is_plain(step - 1)))
      return {plain - kContext, counted(plain - kContext, "step") + " with all lanes together"};
    for (std::size_t length = 1; length <= std::min(step, kLongestLoop); ++length) {
      std::size_t same = 0;
      while (step + same < steps_.size() && steps_[step + same] == steps_[step + same - length])
        ++same;
      if (const std::size_t rounds = same / length; rounds * length >= 2 * kContext)
        return {rounds * length, fmt::format("the last {} repeat {}", counted(length, "step"),
                                             counted(rounds, "time"))};
    }
    return {};
  }

  std::string remark(const std::string& text) const {
    return padded("", kCodeStart) + pen_(Ink::faint, "⋮ " + text) + "\n";
  }

  std::string mask(WarpMask active, WarpMask enabled, Ink ink, const char* on) const {
    std::string text;
    for (int lane = 0; lane < log_.warp_size; ++lane)
      text += (enabled >> lane & 1) != 0 ? on : (active >> lane & 1) != 0 ? "░" : "·";
    return pen_(ink, text);
  }

  std::string row(std::size_t step) const {
    const PathStep::Event& event = steps_[step].event;
    const Instruction& instruction = log_.program.instructions[event.pc];
    const std::uint32_t line = instruction.source.line;
    std::string text = fmt::format(
        "{:>5} {:>5} {:>4}  {} {} {:>2}\n", step + 1, fmt::format("#{}", event.pc),
        line == 0 ? "" : std::to_string(line),
        padded(printable(code_of(instruction), kCodeColumns), kCodeColumns),
        mask(event.active, event.enabled, Ink::green, "█"), std::popcount(event.enabled));
    const std::vector<std::string> changes = stack_changes(log_, step);
    for (const std::string& change : changes)
      text += padded("", kCodeStart + 2) + pen_(Ink::yellow, "↳ " + change) + "\n";
    if (changes.empty() || step + 1 == steps_.size()) return text;
    const std::vector<LaneGroup>& stack = steps_[step + 1].stack;
    for (auto entry = stack.rbegin(); stack.size() > 1 && entry != stack.rend(); ++entry) {
      text += fmt::format("{}{} {}\n", padded("", kCodeStart + 4),
                          pen_(Ink::cyan, padded("│ " + group_text(*entry), kCodeColumns - 4)),
                          mask(0, entry->lanes, Ink::cyan, "▪"));
    }
    return text;
  }

  const PathLog& log_;
  const std::vector<PathStep>& steps_;
  Pen pen_;
};

}  // namespace

std::string paths_text(const PathLog& log, bool every_step, Pen pen) {
  std::string text =
      fmt::format("{}: warp {} of block {}\n\n", pen(Ink::bold, model_title(log.model)),
                  log.place.warp, log.place.block);
  text += PathPrinter(log, pen).table(every_step) + "\n" + paragraph(outcome_text(log));
  return log.fault.empty() ? text : text + pen(Ink::red, paragraph(printable(log.fault)));
}

}  // namespace hgemmsim::analysis

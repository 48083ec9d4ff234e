#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <utility>

#include "sim/analysis/timeline.hpp"
#include "sim/base/text.hpp"

namespace hgemmsim::analysis {
namespace {

class TimelinePrinter {
 public:
  TimelinePrinter(const Timeline& timeline, int columns, Pen pen)
      : timeline_(timeline),
        step_(divide_up<Cycle>(timeline.until - timeline.from, columns)),
        columns_(divide_up(timeline.until - timeline.from, step_)),
        pen_(pen) {}

  std::string text() const {
    std::string text = fmt::format("{}, cycles {} to {} of {}; a column is {}\n\n",
                                   pen_(Ink::bold, fmt::format("SM {}", timeline_.sm)),
                                   with_commas(timeline_.from), with_commas(timeline_.until),
                                   with_commas(timeline_.end), counted(step_, "cycle"));
    text += ruler() + warp_rows();
    if (!timeline_.units.empty()) text += "\n";
    for (const UnitTrack& unit : timeline_.units) text += unit_row(unit);
    return text + "\n" + key();
  }

 private:
  static constexpr int kLabelColumns = 16;

  /// Calls `visit(column, cycles)` for each column that the span covers.
  template <class Visit>
  void spread(const Span& span, Visit visit) const {
    for (Cycle at = span.from - timeline_.from; at < span.until - timeline_.from;) {
      const Cycle next = std::min(span.until - timeline_.from, (at / step_ + 1) * step_);
      visit(at / step_, next - at);
      at = next;
    }
  }

  std::string ruler() const {
    constexpr int kTickColumns = 12;
    std::string text = padded("cycle", kLabelColumns);
    for (Cycle column = 0; column < columns_; column += kTickColumns)
      text =
          padded(text, kLabelColumns + column) + "|" + with_commas(timeline_.from + column * step_);
    return pen_(Ink::faint, text) + "\n";
  }

  /// The character for one column. Even an unstalled warp waits more cycles than it issues, so the
  /// largest count alone would hide issue.
  std::string mark(GroupCycles cycles) const {
    if (std::ranges::max(cycles) == 0) return " ";
    auto& issued = cycles[static_cast<int>(StallGroup::issued)];
    if (issued > 0) {
      for (const StallGroup group : {StallGroup::ready, StallGroup::dependence})
        issued += cycles[static_cast<int>(group)];
    }
    const StallGroupWords& words = kStallGroups[std::ranges::max_element(cycles) - cycles.begin()];
    return pen_(words.ink, std::string(words.mark));
  }

  std::string warp_rows() const {
    std::map<std::pair<int, int>, std::vector<const WarpTrack*>> slots;
    for (const WarpTrack& warp : timeline_.warps)
      slots[{warp.slot.sub_core, warp.slot.slot}].push_back(&warp);
    std::string text;
    int sub_core = -1;
    for (const auto& [slot, warps] : slots) {
      if (std::exchange(sub_core, slot.first) != slot.first)
        text += pen_(Ink::bold, fmt::format("sub-core {}", sub_core)) + "\n";
      std::vector<GroupCycles> cells(columns_);
      for (const WarpTrack* warp : warps) {
        for (const Span& span : warp->spans) {
          const auto group = static_cast<int>(stall_words(span.reason).group);
          spread(span, [&](Cycle column, Cycle cycles) { cells[column][group] += cycles; });
        }
      }
      const WarpTrack& first = *warps.front();
      std::string row =
          padded(fmt::format("  b{} w{}{}", first.block, first.index, warps.size() > 1 ? " …" : ""),
                 kLabelColumns);
      for (const GroupCycles& cell : cells) row += mark(cell);
      text += row.erase(row.find_last_not_of(' ') + 1) + "\n";
    }
    return text;
  }

  std::string unit_row(const UnitTrack& unit) const {
    constexpr std::array kHeights = {" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    std::vector<Cycle> cells(columns_);
    for (const Span& span : unit.spans)
      spread(span, [&](Cycle column, Cycle cycles) { cells[column] += cycles; });
    const Cycle full = unit.overlaps ? std::ranges::max(cells) : step_;
    std::string row;
    for (const Cycle busy : cells)
      row += kHeights[divide_up<Cycle>(busy * (kHeights.size() - 1), full)];
    const double mean =
        share(std::reduce(cells.begin(), cells.end()), timeline_.until - timeline_.from);
    return fmt::format(
        "{}{} {}\n", padded(unit.name, kLabelColumns), pen_(Ink::cyan, row),
        unit.overlaps ? fmt::format("{:.1f} in flight", mean) : percent(mean) + " busy");
  }

  std::string key() const {
    GroupCycles cycles{};
    for (const WarpTrack& warp : timeline_.warps) {
      for (const Span& span : warp.spans)
        cycles[static_cast<int>(stall_words(span.reason).group)] += span.until - span.from;
    }
    const std::uint64_t total = std::reduce(cycles.begin(), cycles.end());
    std::string text;
    for (std::size_t group = 0; group < cycles.size(); ++group) {
      const StallGroupWords& words = kStallGroups[group];
      text += fmt::format("{} {:<13} {:>6}{}", pen_(words.ink, std::string(words.mark)), words.name,
                          percent(share(cycles[group], total)), group % 4 == 3 ? "\n" : "    ");
    }
    return text + "\n" +
           pen_(Ink::faint,
                paragraph(
                    "A row is a place for a warp: b0 w3 is warp 3 of block 0, and … means that "
                    "later warps follow it there. A column shows what the warp mostly did."));
  }

  const Timeline& timeline_;
  Cycle step_, columns_;
  Pen pen_;
};

}  // namespace

std::string timeline_text(const Timeline& timeline, int columns, Pen pen) {
  return TimelinePrinter(timeline, columns, pen).text();
}

}  // namespace hgemmsim::analysis

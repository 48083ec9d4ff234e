#include <fmt/format.h>

#include <cctype>

#include "sim/isa/source_place.hpp"
#include "sim/report/figures.hpp"
#include "sim/report/report.hpp"

namespace hgemmsim {

void Report::set_hazards(std::vector<Hazard> found) {
  hazards = std::move(found);
  if (check && check->passed && has_hazards()) {
    check->passed = false;
    check->undefined = true;
  }
}

std::string hazards_summary(const Report& report) {
  const Hazard& first = report.hazards->front();
  std::string title = hazard_words(first, report.program, report.launch).title;
  title[0] = static_cast<char>(std::tolower(title[0]));
  const std::size_t others = report.hazards->size() - 1;
  return fmt::format("{}: {}{}", printable(place_of(report.program, first.access.pc)), title,
                     others == 0 ? "" : fmt::format(", and {}", counted(others, "more hazard")));
}

std::string hazards_text(const Report& report, bool colour) {
  constexpr std::size_t kWidth = 100;
  const Pen pen{colour};
  if (!report.has_hazards()) {
    if (!report.races_checked) return "";
    return "\n" +
           pen(Ink::green, "No races, unawaited copies or unwritten reads in shared memory.") +
           "\n";
  }
  std::string text;
  for (const Hazard& hazard : *report.hazards) {
    const HazardWords words = hazard_words(hazard, report.program, report.launch);
    text += "\n" + pen(Ink::red, words.title) + "\n" +
            hanging_row("", printable(words.detail), 3, kWidth) +
            hanging_row("   " + pen(Ink::green, "→"), words.advice, 5, kWidth);
  }
  return text;
}

}  // namespace hgemmsim

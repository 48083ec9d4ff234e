#include <fmt/format.h>

#include <algorithm>

#include "sim/analysis/bottleneck.hpp"
#include "sim/analysis/profile.hpp"
#include "sim/analysis/roofline.hpp"
#include "sim/base/text.hpp"
#include "sim/isa/source_place.hpp"

namespace hgemmsim::analysis {
namespace {

class ListingPrinter {
 public:
  ListingPrinter(const Profile& profile, const ListingChoice& choice, Pen pen)
      : profile_(profile),
        report_(profile.run.report),
        choice_(choice),
        pen_(pen),
        all_cycles_(report_.statistics.counters.warp_cycles) {}

  std::string text() const {
    std::string text =
        pen_(Ink::bold, fmt::format("Cycles {:<{}} {:>5} {:>5} {:>11} {:>11}  Stalls",
                                    " Line, and its instructions", kCodeColumns, "Runs", "Lanes",
                                    "Wavefronts", "Sectors")) +
        "\n";
    const ProfiledLine* previous = nullptr;
    for (const ProfiledLine& line : profile_.lines) {
      if (line.instructions.empty() || (choice_.line != 0 && line.number != choice_.line)) continue;
      if (!line.file.empty() && (previous == nullptr || previous->file != line.file))
        text += pen_(Ink::faint, "        " + line.file) + "\n";
      text += line_rows(line);
      previous = &line;
    }
    if (previous == nullptr && choice_.line != 0)
      throw InputError({"--line"}, fmt::format("no instruction of line {} ran", choice_.line));
    return text + "\n" +
           pen_(Ink::faint,
                paragraph("Cycles is the share of all warps' cycles. Runs counts warp "
                          "instructions, and Lanes those that work in one. Wavefronts (shared "
                          "memory) and sectors (global memory) are actual/ideal."));
  }

 private:
  static constexpr int kCodeColumns = 48;

  std::string cycles_cell(const Tally& tally) const {
    return fmt::format("{:>6}", percent(share(tally.warp_cycles(), all_cycles_)));
  }

  std::string cost_cell(const Cost& cost) const {
    const std::string text =
        cost.actual == 0 ? "" : short_count(cost.actual) + "/" + short_count(cost.ideal);
    return pen_(cost.excess() > 0 ? Ink::red : Ink::plain, fmt::format("{:>11}", text));
  }

  std::string stalls_cell(const Tally& tally) const {
    constexpr double kWorthNaming = 0.25;
    std::vector<std::string> parts;
    for (const Stall reason : tally.top_stalls()) {
      const auto index = static_cast<int>(reason);
      const double part = share(tally.stalls[index], tally.warp_cycles());
      if (choice_.line == 0 && !parts.empty() && (part < kWorthNaming || parts.size() == 2)) break;
      const Ink ink = kStallGroups[static_cast<int>(stall_words(reason).group)].ink;
      parts.push_back(pen_(ink, std::string(kStallNames[index])) + " " +
                      (choice_.line != 0 ? short_count(tally.stalls[index])
                                         : fmt::format("{:.0f}%", 100 * part)));
    }
    return fmt::format("{}", fmt::join(parts, ", "));
  }

  std::string figures_row(const std::string& cycles, const std::string& label,
                          const Tally& tally) const {
    return fmt::format(
        "{} {} {:>5} {:>5.1f} {} {}  {}\n", pen_(Ink::faint, cycles),
        pen_(Ink::faint, padded(printable("      " + label, kCodeColumns), kCodeColumns)),
        short_count(tally.executions), share(tally.enabled_lanes, tally.executions),
        cost_cell(tally.all_wavefronts()), cost_cell(tally.sectors), stalls_cell(tally));
  }

  std::vector<std::uint32_t> shown_instructions(const ProfiledLine& line) const {
    constexpr std::size_t kMaxHot = 4;
    constexpr double kHot = 0.01;
    using enum ListingChoice::Code;
    if (choice_.line != 0 || choice_.code == all ||
        (line.number == 0 && choice_.code == hot && profile_.lines.size() == 1))
      return line.instructions;
    if (choice_.code == none) return {};
    const auto heat = [&](std::uint32_t pc) {
      const bool is_named =
          std::ranges::count(profile_.findings, std::optional(pc), &Finding::pc) > 0;
      return is_named ? 1 : share(profile_.tallies[pc].warp_cycles(), all_cycles_);
    };
    std::vector<std::uint32_t> shown = line.instructions;
    std::erase_if(shown, [&](std::uint32_t pc) { return heat(pc) < kHot; });
    std::ranges::stable_sort(shown, std::greater{}, heat);
    shown.resize(std::min(shown.size(), kMaxHot));
    std::ranges::sort(shown);
    return shown;
  }

  std::string line_rows(const ProfiledLine& line) const {
    constexpr double kWarm = 0.1;
    const bool is_warm = share(line.tally.warp_cycles(), all_cycles_) >= kWarm;
    const std::string label = line.number == 0
                                  ? "      (no source line)"
                                  : fmt::format("{:>5} {}", line.number, trim(line.text));
    std::string text = pen_(is_warm ? Ink::yellow : Ink::plain, cycles_cell(line.tally)) + " " +
                       pen_(is_warm ? Ink::bold : Ink::plain, label) + "\n";
    const std::vector<std::uint32_t> shown = shown_instructions(line);
    if (shown.size() != 1 || line.instructions.size() != 1)
      text += figures_row("      ", counted(line.instructions.size(), "instruction"), line.tally);
    for (const std::uint32_t pc : shown) {
      const Tally& tally = profile_.tallies[pc];
      text +=
          figures_row(cycles_cell(tally),
                      fmt::format("#{} {}", pc, code_of(report_.program.instructions[pc])), tally);
    }
    return text;
  }

  const Profile& profile_;
  const Report& report_;
  ListingChoice choice_;
  Pen pen_;
  double all_cycles_;
};

std::string overview_rows(const Report& report, Pen pen) {
  constexpr std::size_t kLabelColumns = 14;
  const Statistics& statistics = report.statistics;
  std::string time =
      fmt::format("{}, {}", duration(statistics.time_us), counted(statistics.cycles, "cycle"));
  if (report.sample) {
    time = fmt::format("about {}, within {:.1f}%. Every figure above is an estimate", time,
                       100 * report.sample->error);
  }
  std::string text = hanging_row(pen(Ink::bold, "Time"), time, kLabelColumns, kProseWidth);
  const Bottleneck bottleneck = find_bottleneck(report);
  text += hanging_row(pen(Ink::bold, "Bottleneck"),
                      fmt::format("{}: {}", pen(Ink::cyan, std::string(bottleneck.name())),
                                  bottleneck.reason),
                      kLabelColumns, kProseWidth) +
          key_notes_text(report, pen.colour);
  const Roofline roofline = roofline_of(report);
  if (roofline.operations == 0) return text;
  std::vector<std::string> levels;
  for (const Roofline::Level& level : roofline.levels) {
    if (level.bytes > 0)
      levels.push_back(
          fmt::format("{} at {}", three_digits(roofline.intensity(level)), level.name));
  }
  const auto [name, roof] = roofline.bound();
  std::string row =
      fmt::format("{} TFLOP/s, {} of the lowest roof: {}, at {}.", three_digits(roofline.tflops),
                  percent(share(roofline.tflops, roof)), name, three_digits(roof));
  if (!levels.empty()) row += fmt::format(" Operations a byte: {}.", fmt::join(levels, ", "));
  return text + hanging_row(pen(Ink::bold, "Roofline"), row, kLabelColumns, kProseWidth);
}

std::string findings_text(const Profile& profile, Pen pen) {
  std::string text = pen(Ink::bold, "Findings") + "\n";
  if (profile.findings.empty()) return text + "Nothing stands out.\n";
  int rank = 0;
  for (const Finding& finding : profile.findings) {
    const std::string place =
        finding.pc
            ? ", at " + pen(Ink::cyan, printable(place_of(profile.run.report.program, *finding.pc)))
            : "";
    text += fmt::format("\n{}. {}{}\n   {}\n", ++rank, pen(Ink::bold, finding.title), place,
                        pen(Ink::yellow, fmt::format("{} may save {:.0f}% of the time; {:.0f}% {}",
                                                     bar(finding.gain, 10), 100 * finding.gain,
                                                     100 * finding.share, finding.share_of)));
    text += paragraph(finding.detail, 3);
    for (const std::string& advice : finding.advice)
      text += hanging_row("   " + pen(Ink::green, "→"), advice, 5, kProseWidth);
  }
  return text;
}

}  // namespace

std::string profile_text(const Profile& profile, const ListingChoice& choice, Pen pen) {
  const Report& report = profile.run.report;
  return fmt::format("{}\n{}\n{}\n{}", report_title(report, pen.colour),
                     ListingPrinter(profile, choice, pen).text(), overview_rows(report, pen),
                     findings_text(profile, pen));
}

}  // namespace hgemmsim::analysis

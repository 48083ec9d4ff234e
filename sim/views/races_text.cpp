#include <fmt/format.h>

#include "sim/isa/source_place.hpp"
#include "sim/views/races.hpp"

namespace hgemmsim::views {
namespace {

struct HazardPhrases {
  const char *title, *later, *earlier, *advice;
};
constexpr std::array<HazardPhrases, kHazardNames.size()> kHazardPhrases = {{
    {"A tile is read before its asynchronous copy was awaited", "reads", "copies into it",
     "The thread that copies must wait for its copy, and then meet the reader at a barrier. For a "
     "bulk copy, the reader waits on its mbarrier."},
    {"Race: a read may come before the write that it needs", "reads", "writes it",
     "Put a barrier between the write and the read."},
    {"Race: a write may replace a value that is still to be read", "writes", "reads it",
     "Put a barrier between the read and the next write, or write to a second buffer. An "
     "asynchronous reader must be awaited first."},
    {"Race: two writes may come in either order", "writes", "writes it too",
     "Let one thread write, put a barrier between the two, or use an atomic."},
    {"Shared memory is read that was never written", "reads", "",
     "Write it first. On a GPU it holds whatever an earlier block left there."},
}};

std::string thread_text(const Hazard::Side& side, const Launch& launch) {
  const Dim3 thread = launch.block.at(side.thread);
  const Dim3 block = launch.grid.at(side.block);
  return fmt::format("thread ({}, {}, {}) of block ({}, {}, {})", thread.x, thread.y, thread.z,
                     block.x, block.y, block.z);
}

}  // namespace

HazardWords hazard_words(const Hazard& hazard, const Report& report) {
  const HazardPhrases& phrases = kHazardPhrases[static_cast<int>(hazard.kind)];
  const auto deed = [&](const Hazard::Side& side, const char* verb) {
    return fmt::format("{}, {} {}", printable(describe_instruction(report.program, side.pc)),
                       thread_text(side, report.launch), verb);
  };
  std::string detail = fmt::format("At {} byte {} of shared memory.",
                                   deed(hazard.later, phrases.later), hazard.address);
  if (hazard.kind != Hazard::Kind::unwritten)
    detail += fmt::format(" At {}, and nothing puts the two in order.",
                          deed(hazard.earlier, phrases.earlier));
  return {phrases.title, fmt::format("{} This was seen {}.", detail, counted(hazard.count, "time")),
          phrases.advice};
}

std::string hazards_text(const std::vector<Hazard>& hazards, const Report& report, Pen pen) {
  if (hazards.empty())
    return pen(Ink::green, "No races, unawaited copies or unwritten reads in shared memory.") +
           "\n";
  std::string text;
  for (const Hazard& hazard : hazards) {
    const HazardWords words = hazard_words(hazard, report);
    text += (text.empty() ? "" : "\n") + pen(Ink::red, words.title) + "\n" +
            paragraph(words.detail, 3) +
            hanging_row("   " + pen(Ink::green, "→"), words.advice, 5, kProseWidth);
  }
  return text;
}

}  // namespace hgemmsim::views

#include "sim/trace/script.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <optional>
#include <utility>

#include "sim/base/text.hpp"
#include "sim/isa/assembly_operands.hpp"
#include "sim/trace/event_rules.hpp"

namespace hgemmsim {
namespace {

constexpr std::size_t kMaxSteps = 1 << 25;
constexpr std::uint64_t kMaxPasses = 0xffffffff;

/// The annotations of one event line: everything but its instruction.
struct EventAnnotations {
  LaneMask active = kAllLanes;
  std::optional<LaneMask> enabled;
  std::uint16_t flags = 0;
  std::optional<bool> arrives;
  std::optional<std::uint16_t> barrier, warps, nanoseconds, shape, columns;
  std::optional<AddressFormula> at, to;
  std::vector<ScriptedCopy> copies;

  /// Parses the annotation `key`. Returns false if there is no such key.
  bool read(const std::string& key, Scanner& line, int repeats) {
    const auto value = [&]() -> Scanner& {
      line.expect("=");
      return line;
    };
    if (key == "mask") {
      value().read(active);
    } else if (key == "on") {
      value().read(enabled.emplace());
    } else if (key == "at" || key == "to" || key == "with") {
      (key == "at" ? at : to).emplace(value(), repeats);
    } else if (key == "barrier") {
      arrives = !value().accept_word("none");
      if (*arrives) barrier = line.number(kBlockBarriers - 1);
    } else if (key == "warps") {
      arrives = true;
      warps = value().number(0xffff / kBlockBarriers);
    } else if (key == "ns") {
      value().read(nanoseconds.emplace());
    } else if (key == "columns") {
      columns = value().number(kTmemColumns);
    } else if (key == "shape") {
      std::string text = value().word();
      while (line.accept(".")) text += "." + line.word();
      const std::optional<ProductWork> work = ProductWork::parse(text);
      if (!work) line.fail("a shape is such as m128n256 or m256n128.bf16");
      shape = work->pack();
    } else if (const auto flag = spelling::value_of<int>(key, kFlagNames)) {
      flags |= kFlags[*flag];
    } else {
      return read_copy_annotation(key, line, repeats, copies);
    }
    return true;
  }

  TraceEvent event_of(std::uint32_t pc, const EventRule& rule) const {
    TraceEvent event = rule.usual_event(pc, active, enabled.value_or(active));
    event.flags |= flags;
    if (arrives == true) {
      event.flags |= TraceEvent::arrives;
      BarrierArrival arrival = BarrierArrival::unpack(event.value);
      arrival.barrier = barrier.value_or(arrival.barrier);
      arrival.expected_warps = warps.value_or(arrival.expected_warps);
      event.value = arrival.pack();
    } else if (arrives == false) {
      event.flags &= ~(TraceEvent::arrives | TraceEvent::signals);
      event.value = 0;
    }
    for (const auto& given : {nanoseconds, shape, columns})
      event.value = given.value_or(event.value);
    if (!copies.empty()) event.value = copies.size();
    return event;
  }

  static constexpr auto kFlagNames =
      spelling::names("diverged", "timed", "ordered", "may_fail", "at_once");
  static constexpr std::array kFlags = {TraceEvent::diverged, TraceEvent::timed,
                                        TraceEvent::ordered, TraceEvent::may_fail,
                                        TraceEvent::at_once};
};

/// Parses `5`, `2..5` or `all` into an inclusive range within 0 to count - 1.
std::pair<std::uint64_t, std::uint64_t> read_range(Scanner& line, std::uint64_t count) {
  if (line.accept_word("all")) return {0, count - 1};
  const std::uint64_t first = line.number(count - 1);
  const std::uint64_t last = line.accept("..") ? line.number(count - 1) : first;
  if (last < first) line.fail("a range goes from the lower number to the higher");
  return {first, last};
}

/// Parses a text trace, line by line, into a Script.
class ScriptParser {
 public:
  explicit ScriptParser(const std::string& file) : file_(file) {}

  void add_line(Scanner& line) {
    if (header_.may_end() && line.accept_word("warp")) {
      begin_section(line);
    } else if (!section_) {
      header_.add_line(line);
    } else if (section_->live == 0) {
      line.fail("every lane of this section has exited");
    } else if (line.accept_word("repeat")) {
      begin_repeat(line);
    } else if (line.accept_word("end")) {
      end_repeat(line);
    } else if (header_.has_listing()) {
      read_numbered_events(line);
    } else {
      read_instruction_event(line);
    }
    line.expect_end();
  }

  Script finish() {
    end_section();
    script_.header = header_.finish(file_);
    script_.sections.resize(script_.header.launch.warps_per_block());
    for (std::size_t warp = 0; warp < script_.sections.size(); ++warp) check_cover(warp);
    return std::move(script_);
  }

 private:
  struct OpenSection {
    std::pair<std::uint64_t, std::uint64_t> warps;
    Script::Section section;
    LaneMask live;  ///< The lanes that have not exited.
  };
  struct OpenRepeat {
    std::uint32_t first_step, passes;
    int line;
  };

  void begin_section(Scanner& line) {
    end_section();
    const Launch& launch = header_.launch();
    const auto warps = read_range(line, launch.warps_per_block());
    Script::Section section{.last_block = launch.grid.count() - 1, .line = line.where().line};
    if (line.accept_word("block"))
      std::tie(section.first_block, section.last_block) = read_range(line, launch.grid.count());
    section.first_step = script_.steps.size();
    section_ = {warps, section, static_cast<LaneMask>(launch.lanes_of(warps.first))};
  }

  void end_section() {
    if (!section_) return;
    Script::Section& section = section_->section;
    if (!repeats_.empty())
      throw InputError({file_, repeats_.back().line}, "this repeat has no 'end'");
    if (section_->live != 0) {
      const std::string text = fmt::format("exit; mask={}", section_->live);
      Scanner exit(text, file_, section.line);
      if (header_.has_listing()) exit.fail("this section ends before all its lanes have exited");
      read_instruction_event(exit);
    }
    section.end_step = script_.steps.size();
    script_.sections.resize(header_.launch().warps_per_block());
    for (auto warp = section_->warps.first; warp <= section_->warps.second; ++warp)
      script_.sections[warp].push_back(section);
  }

  void begin_repeat(Scanner& line) {
    if (repeats_.size() == kMaxNestedRepeats)
      line.fail(fmt::format("repeats nest at most {} deep", kMaxNestedRepeats));
    const std::uint32_t passes = line.number(kMaxPasses);
    if (passes == 0) line.fail("a repeat makes at least one pass");
    std::uint64_t all_passes = passes;
    for (const OpenRepeat& outer : repeats_) {
      all_passes *= outer.passes;
      if (all_passes > kMaxPasses) line.fail("nested repeats make fewer than 2^32 passes in all");
    }
    repeats_.push_back(
        {static_cast<std::uint32_t>(script_.steps.size()), passes, line.where().line});
  }

  void end_repeat(Scanner& line) {
    if (repeats_.empty()) line.fail("there is no repeat to end");
    const OpenRepeat repeat = repeats_.back();
    if (repeat.first_step == script_.steps.size()) line.fail("the repeat holds no event");
    if (!header_.has_listing()) {
      const std::uint32_t pc = header_.add_loop_branch(script_.steps[repeat.first_step].event.pc);
      add_step(line, {.kind = Script::Step::Kind::loop_branch,
                      .event = {pc, kAllLanes, kAllLanes},
                      .passes = repeat.passes});
    }
    repeats_.pop_back();
    add_step(line, {.kind = Script::Step::Kind::repeat_end,
                    .link = repeat.first_step,
                    .passes = repeat.passes});
  }

  void read_numbered_events(Scanner& line) {
    if (header_.code().size() == 0) line.fail("the program has no instructions");
    if (!line.at_digit()) line.fail_expecting("the number of an instruction of the program");
    const auto [first, last] = read_range(line, header_.code().size());
    line.accept(";");
    EventAnnotations annotations;
    while (!line.at_end()) {
      const std::string key = line.word();
      if (annotations.read(key, line, repeats_.size())) continue;
      spelling::refuse_name(
          line, "annotation", key,
          spelling::names("mask", "on", "at", "to", "barrier", "warps", "ns", "diverged", "timed",
                          "ordered", "with", "may_fail", "at_once", "tile", "row", "rows", "size",
                          "mbarrier", "multicast"));
    }
    if (first != last && (annotations.at || !annotations.copies.empty()))
      line.fail("an access needs a line of its own");
    for (std::uint32_t pc = first; pc <= last; ++pc) add_event(line, pc, annotations);
  }

  void read_instruction_event(Scanner& line) {
    if (line.at_digit()) line.fail("instructions have numbers only in a trace with a 'program'");
    EventAnnotations annotations;
    const std::uint32_t pc =
        header_.add_instruction(line, [&](const std::string& key, Scanner& rest) {
          return annotations.read(key, rest, repeats_.size());
        });
    if (pc < header_.code().size()) add_event(line, pc, annotations);
  }

  void add_event(const Scanner& line, std::uint32_t pc, EventAnnotations& annotations) {
    const Instruction& instruction = header_.code().at(pc);
    const EventRule rule(instruction);
    const TraceEvent event = annotations.event_of(pc, rule);
    if (const char* fault = rule.event_fault(event, kAllLanes)) line.fail(fault);
    if (annotations.nanoseconds && !rule.sleeps()) line.fail("only nanosleep takes ns=");
    if (annotations.shape.has_value() != (rule.has_shape() && event.enabled != 0))
      line.fail("a tcgen05.mma with an enabled lane takes shape=, and nothing else does");
    if (annotations.columns.has_value() != (rule.allocates() && event.enabled != 0))
      line.fail("a tcgen05.alloc with an enabled lane takes columns=, and nothing else does");
    if (rule.exits()) section_->live &= ~event.enabled;

    const int entries = event.enabled != 0 ? rule.address_count() : 0;
    if (annotations.at.has_value() != (entries >= 1) ||
        annotations.to.has_value() != (entries == 2)) {
      constexpr std::array kWanted = {"accesses no memory here, so it takes neither at= nor to=",
                                      "needs its addresses, as in at=0x100+4*lane, and no to=",
                                      "needs its source in at= and its destination in to=",
                                      "needs its mbarrier in at= and its operand in with="};
      line.fail(fmt::format("'{}' {}", instruction_text(instruction),
                            kWanted[entries == 2 && rule.has_mbarrier() ? 3 : entries]));
    }
    if (rule.copy_count(event) != std::ssize(annotations.copies))
      line.fail("a bulk copy with an enabled lane needs tile=, and nothing else takes it");
    const std::size_t link = annotations.at ? script_.formulas.size() : script_.copies.size();
    std::ranges::move(annotations.copies, std::back_inserter(script_.copies));
    add_step(line, {.event = event, .link = static_cast<std::uint32_t>(link)});
    if (annotations.at) script_.formulas.push_back(std::move(*annotations.at));
    if (annotations.to) script_.formulas.push_back(std::move(*annotations.to));
  }

  void add_step(const Scanner& line, Script::Step step) {
    if (script_.steps.size() == kMaxSteps)
      line.fail(fmt::format("a text trace lists at most {} events", with_commas(kMaxSteps)));
    step.depth = repeats_.size();
    step.line = line.where().line;
    script_.steps.push_back(step);
  }

  void check_cover(int warp) {
    std::vector<Script::Section>& sections = script_.sections[warp];
    std::ranges::stable_sort(sections, {}, &Script::Section::first_block);
    std::uint64_t covered = 0;
    for (const Script::Section& section : sections) {
      if (section.first_block > covered) break;
      if (section.first_block < covered) {
        throw InputError(
            {file_, section.line},
            fmt::format("warp {} of block {} is in two sections", warp, section.first_block));
      }
      covered = section.last_block + 1;
    }
    if (covered == script_.header.launch.grid.count()) return;
    throw InputError({file_},
                     fmt::format("warp {} of block {} has no events: the trace is cut short, "
                                 "or lacks a 'warp' section",
                                 warp, covered));
  }

  const std::string& file_;
  HeaderReader header_;
  Script script_;
  std::optional<OpenSection> section_;
  std::vector<OpenRepeat> repeats_;
};

}  // namespace

Script parse_script(std::string_view text, const std::string& file) {
  ScriptParser parser(file);
  scan_lines(text, file, [&](Scanner& line) { parser.add_line(line); });
  return parser.finish();
}

}  // namespace hgemmsim

#include <fmt/format.h>

#include <utility>

#include "sim/base/platform/files.hpp"
#include "sim/trace/copy_text.hpp"
#include "sim/trace/text_trace.hpp"

namespace hgemmsim {
namespace {

/// The annotations for the fields in which an event differs from its instruction's default.
std::string event_annotations(const TraceEvent& event, const EventRule& rule, LaneMask warp_lanes) {
  std::string text;
  if (event.active != warp_lanes) text += fmt::format(" mask={:#010x}", event.active);
  if (event.enabled != event.active)
    text += event.enabled == 0 ? " on=0" : fmt::format(" on={:#010x}", event.enabled);
  if ((event.flags & TraceEvent::diverged) != 0) text += " diverged";
  if ((event.flags & TraceEvent::timed) != 0) text += " timed";
  if ((event.flags & TraceEvent::ordered) != 0) text += " ordered";
  if ((event.flags & TraceEvent::may_fail) != 0) text += " may_fail";
  if ((event.flags & TraceEvent::at_once) != 0) text += " at_once";

  const TraceEvent usual = rule.usual_event(event.pc, event.active, event.enabled);
  if (rule.has_shape() && event.enabled != 0)
    return text + " shape=" + ProductWork::unpack(event.value).text();
  if (rule.allocates() && event.enabled != 0) return text + fmt::format(" columns={}", event.value);
  if ((usual.flags & TraceEvent::signals) != 0)
    return (event.flags & TraceEvent::signals) != 0 ? text : text + " barrier=none";
  const bool arrives = (event.flags & TraceEvent::arrives) != 0;
  if (arrives == ((usual.flags & TraceEvent::arrives) != 0) && event.value == usual.value)
    return text;
  if (arrives) {
    const BarrierArrival arrival = BarrierArrival::unpack(event.value);
    return text + fmt::format(" barrier={} warps={}", arrival.barrier, arrival.expected_warps);
  }
  return text + (rule.sleeps() ? fmt::format(" ns={}", event.value) : " barrier=none");
}

/// Formats the events of a trace as text, one warp at a time.
class TextPrinter {
 public:
  TextPrinter(const TraceFile& trace, const std::function<void(std::string_view)>& write)
      : trace_(trace), write_(write) {
    for (const Instruction& instruction : trace.header().program.instructions)
      comments_.push_back(" # " + instruction_text(instruction) + "\n");
  }

  void print_warp(WarpId id) {
    constexpr std::size_t kPieceBytes = 64 << 10;
    const auto lanes = static_cast<LaneMask>(trace_.header().launch.lanes_of(id.warp));
    const std::unique_ptr<WarpReader> reader = trace_.open_warp(id);
    text_ += fmt::format("\nwarp {} block {}\n", id.warp, id.block);
    do {
      reader->next(chunk_);
      const LaneAddresses* addresses = chunk_.addresses.data();
      const BulkCopy* copies = chunk_.copies.data();
      for (const TraceEvent& event : chunk_.events) add_event(event, lanes, addresses, copies);
      if (text_.size() >= kPieceBytes || chunk_.finished) write_(std::exchange(text_, ""));
    } while (!chunk_.finished);
  }

 private:
  void add_event(const TraceEvent& event, LaneMask lanes, const LaneAddresses*& addresses,
                 const BulkCopy*& copies) {
    const EventRule& rule = trace_.rules()[event.pc];
    std::string annotations = event_annotations(event, rule, lanes);
    if ((event.flags & TraceEvent::has_addresses) != 0) {
      const char* second = rule.has_mbarrier() ? " with=" : " to=";
      for (int entry = 0; entry < rule.address_count(); ++entry)
        annotations += (entry == 0 ? " at=" : second) + formula_text(*addresses++, event.enabled);
    }
    for (int i = 0; i < rule.copy_count(event); ++i) annotations += copy_text(*copies++);
    text_ += fmt::format("{:6}{:<28}{}", event.pc, annotations, comments_[event.pc]);
  }

  const TraceFile& trace_;
  const std::function<void(std::string_view)>& write_;
  std::vector<std::string> comments_;
  TraceChunk chunk_;
  std::string text_;
};

/// The half-open range that a filter selects: the chosen index, or all `count` indices.
std::pair<std::uint64_t, std::uint64_t> chosen_range(std::optional<std::uint64_t> chosen,
                                                     std::uint64_t count, std::string_view noun) {
  if (!chosen) return {0, count};
  if (*chosen < count) return {*chosen, *chosen + 1};
  throw InputError(fmt::format("there is no {} {}; the last is {}", noun, *chosen, count - 1));
}

}  // namespace

void check_filter(const TraceFilter& filter, const Launch& launch) {
  chosen_range(filter.block, launch.grid.count(), "block");
  chosen_range(filter.warp, launch.warps_per_block(), "warp");
}

void print_trace(const TraceFile& trace, const TraceFilter& filter,
                 const std::function<void(std::string_view)>& write) {
  const Launch& launch = trace.header().launch;
  const auto [first_block, end_block] = chosen_range(filter.block, launch.grid.count(), "block");
  const auto [first_warp, end_warp] = chosen_range(filter.warp, launch.warps_per_block(), "warp");
  write(header_text(trace.header()));
  TextPrinter printer(trace, write);
  for (std::uint64_t block = first_block; block < end_block; ++block) {
    for (std::uint64_t warp = first_warp; warp < end_warp; ++warp)
      printer.print_warp({block, static_cast<int>(warp)});
  }
}

void save_text(const TraceFile& trace, const TraceFilter& filter,
               const std::filesystem::path& path) {
  OutputFile file(path);
  std::size_t bytes = 0;
  print_trace(trace, filter, [&](std::string_view text) {
    bytes += text.size();
    if (bytes > kTextTraceLimit) {
      throw InputError({path},
                       fmt::format("a text trace is at most {} GiB; end the name in .zst to "
                                   "compress it, or choose one block",
                                   kTextTraceLimit >> 30));
    }
    file.write(text);
  });
  file.commit();
}

}  // namespace hgemmsim

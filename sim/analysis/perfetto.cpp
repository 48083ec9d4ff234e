#include <fmt/format.h>

#include <algorithm>

#include "sim/analysis/timeline.hpp"
#include "sim/isa/source_place.hpp"
#include "sim/report/perfetto_writer.hpp"

namespace hgemmsim::analysis {
namespace {

/// Each sub-core and each unit is a process, and each of its rows a thread.
class TimelineTracks {
 public:
  explicit TimelineTracks(const Program& program) {
    for (std::uint32_t pc = 0; pc < program.instructions.size(); ++pc) {
      const std::string code = code_of(program.instructions[pc]);
      const std::size_t start = code.starts_with('@') ? code.find(' ') + 1 : 0;
      mnemonics_.push_back(json_text(code.substr(start, code.find(' ', start) - start)));
      arguments_.push_back(
          json_text({{"instruction", pc}, {"code", code}, {"source", place_of(program, pc)}}));
    }
  }

  void begin_process(const std::string& name) {
    threads_.clear();
    writer_.begin_process(name);
  }

  void add_warp(const WarpTrack& warp) {
    const int row = thread(warp.slot.slot, "warp slot");
    slice(row, {warp.spans.front().from, warp.spans.back().until},
          fmt::format("\"block {} warp {}\"", warp.block, warp.index), "{}");
    for (const Span& span : warp.spans) {
      const std::string stall = fmt::format("\"{}\"", kStallNames[static_cast<int>(span.reason)]);
      slice(row, span, span.reason == Stall::selected ? mnemonics_[span.pc] : stall,
            arguments_[span.pc]);
    }
  }

  void add_unit(const UnitTrack& unit) {
    const std::vector<int> rows = stack_spans(unit.spans);
    for (std::size_t i = 0; i < rows.size(); ++i) {
      const Span& span = unit.spans[i];
      slice(thread(rows[i], unit.overlaps ? "in flight" : "busy"), span, mnemonics_[span.pc],
            arguments_[span.pc]);
    }
  }

  std::string document(const Json& metadata) const { return writer_.document(metadata); }

 private:
  int thread(int row, std::string_view kind) {
    const auto [entry, is_new] = threads_.try_emplace(row);
    if (is_new) entry->second = writer_.add_thread(fmt::format("{} {}", kind, row));
    return entry->second;
  }

  /// `name` and `arguments` are JSON text. One cycle is shown as one nanosecond.
  void slice(int thread, const Span& span, const std::string& name, const std::string& arguments) {
    writer_.add_slice(thread, span.from / 1000.0, (span.until - span.from) / 1000.0, name,
                      arguments);
  }

  PerfettoWriter writer_;
  std::vector<std::string> mnemonics_, arguments_;
  std::map<int, int> threads_;  ///< The thread ID of each row of the current process.
};

}  // namespace

std::string perfetto_trace(const Timeline& timeline, const Report& report) {
  TimelineTracks writer(report.program);
  int sub_core = -1;
  for (const WarpTrack& warp : timeline.warps) {
    if (warp.slot.sub_core != sub_core)
      writer.begin_process(fmt::format("sub-core {}", warp.slot.sub_core));
    sub_core = warp.slot.sub_core;
    writer.add_warp(warp);
  }
  for (const UnitTrack& unit : timeline.units) {
    writer.begin_process(unit.name);
    writer.add_unit(unit);
  }
  return writer.document({{"format", "hgemmsim timeline"},
                          {"version", 1},
                          {"workload", report.name},
                          {"gpu", report.gpu.name},
                          {"sm", timeline.sm},
                          {"time", "a nanosecond stands for a cycle"}});
}

}  // namespace hgemmsim::analysis

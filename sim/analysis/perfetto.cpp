#include <fmt/format.h>

#include <algorithm>

#include "sim/analysis/timeline.hpp"
#include "sim/isa/source_place.hpp"
#include "sim/report/json_text.hpp"

namespace hgemmsim::analysis {
namespace {

/// Each sub-core and each unit is a process, and each of its rows a thread.
class PerfettoWriter {
 public:
  explicit PerfettoWriter(const Program& program) {
    for (std::uint32_t pc = 0; pc < program.instructions.size(); ++pc) {
      const std::string code = code_of(program.instructions[pc]);
      const std::size_t start = code.starts_with('@') ? code.find(' ') + 1 : 0;
      mnemonics_.push_back(json_text(code.substr(start, code.find(' ', start) - start)));
      arguments_.push_back(
          json_text({{"instruction", pc}, {"code", code}, {"source", place_of(program, pc)}}));
    }
  }

  void begin_process(const std::string& name) {
    ++process_;
    threads_.clear();
    describe("process_name", 0, {{"name", name}});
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

  std::string document(const Json& metadata) const {
    return fmt::format("{{\"displayTimeUnit\":\"ns\",\"otherData\":{},\"traceEvents\":[{}\n]}}\n",
                       json_text(metadata), std::string_view(events_).substr(1));
  }

 private:
  void describe(const char* what, int thread, const Json& arguments) {
    events_ +=
        ",\n" +
        json_text(
            {{"ph", "M"}, {"name", what}, {"pid", process_}, {"tid", thread}, {"args", arguments}});
  }

  int thread(int row, std::string_view kind) {
    const auto [entry, is_new] = threads_.try_emplace(row, last_thread_ + 1);
    if (is_new)
      describe("thread_name", ++last_thread_, {{"name", fmt::format("{} {}", kind, row)}});
    return entry->second;
  }

  /// `name` and `arguments` are JSON. The format's unit is the microsecond.
  void slice(int thread, const Span& span, const std::string& name, const std::string& arguments) {
    const Cycle cycles = span.until - span.from;
    events_ += fmt::format(
        ",\n{{\"ph\":\"X\",\"name\":{},\"pid\":{},\"tid\":{},\"ts\":{}.{:03},\"dur\":{}.{:03},"
        "\"args\":{}}}",
        name, process_, thread, span.from / 1000, span.from % 1000, cycles / 1000, cycles % 1000,
        arguments);
  }

  std::vector<std::string> mnemonics_, arguments_;
  std::string events_;
  std::map<int, int> threads_;
  int process_ = 0;
  int last_thread_ = 1000;  ///< Perfetto takes a thread with a process's number for its main one.
};

}  // namespace

std::string perfetto_trace(const Timeline& timeline, const Report& report) {
  PerfettoWriter writer(report.program);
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

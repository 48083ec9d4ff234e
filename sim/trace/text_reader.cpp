#include <algorithm>
#include <utility>

#include "sim/base/platform/files.hpp"
#include "sim/trace/script.hpp"
#include "sim/trace/text_trace.hpp"

namespace hgemmsim {
namespace {

/// Replays one warp's section of a text trace, expanding its loops.
class ScriptedWarp final : public WarpReader {
 public:
  ScriptedWarp(const TraceFile& trace, const Script& script, const std::string& file, WarpId id)
      : WarpReader(trace.rules(), trace.header().launch, id),
        script_(script),
        file_(file),
        variables_{static_cast<std::uint64_t>(id.warp), id.block} {
    const Script::Section& section = *std::ranges::lower_bound(script.sections[id.warp], id.block,
                                                               {}, &Script::Section::last_block);
    next_step_ = section.first_step;
    end_step_ = section.end_step;
  }

 private:
  using Kind = Script::Step::Kind;

  std::uint64_t& counter(int depth) { return variables_[AddressFormula::kFirstCounter + depth]; }

  const Script::Step& next_event_step() {
    while (true) {
      const Script::Step& step = script_.steps[next_step_++];
      if (step.kind != Kind::repeat_end) return step;
      if (++counter(step.depth) < step.passes) {
        next_step_ = step.link;
      } else {
        counter(step.depth) = 0;
      }
    }
  }

  void append(TraceChunk& chunk) override {
    const Script::Step& step = next_event_step();
    line_ = step.line;
    TraceEvent& event = chunk.events.emplace_back(step.event);
    event.active &= lanes();
    event.enabled &= lanes();
    if (step.kind == Kind::loop_branch && counter(step.depth - 1) + 1 == step.passes)
      event.enabled = 0;
    if (event.enabled == 0) {
      event.flags &= ~(TraceEvent::has_addresses | TraceEvent::signals);
      return;
    }
    for (int i = 0; i < rules()[event.pc].copy_count(event); ++i)
      chunk.copies.push_back(script_.copies[step.link + i].evaluate(variables_));
    for (int entry = 0; entry < rules()[event.pc].address_count(); ++entry)
      script_.formulas[step.link + entry].evaluate(variables_, chunk.addresses.emplace_back());
  }

  bool at_end() const override { return next_step_ == end_step_; }
  Location where() const override { return {file_, line_}; }

  const Script& script_;
  const std::string& file_;
  AddressFormula::Variables variables_;
  std::uint32_t next_step_ = 0;
  std::uint32_t end_step_ = 0;
  int line_ = 0;
};

/// A text trace file, parsed whole when it is opened.
class TextTrace final : public TraceFile {
 public:
  TextTrace(std::string_view text, std::string file)
      : file_(std::move(file)), script_(parse_script(text, file_)) {
    set_header(std::move(script_.header));
  }

  std::unique_ptr<WarpReader> open_warp(WarpId id) const override {
    return std::make_unique<ScriptedWarp>(*this, script_, file_, id);
  }

 private:
  std::string file_;
  Script script_;
};

}  // namespace

std::unique_ptr<TraceFile> parse_text_trace(std::string_view text, const std::string& file) {
  return std::make_unique<TextTrace>(text, file);
}

std::unique_ptr<TraceFile> open_text_trace(const std::filesystem::path& path) {
  return parse_text_trace(read_text_file(path, kTextTraceLimit), path);
}

}  // namespace hgemmsim

#pragma once

#include <string>

#include "sim/base/platform/data_folder.hpp"
#include "sim/trace/text_trace.hpp"

namespace hgemmsim {

/// All of a warp's events, as one chunk.
inline TraceChunk read_whole_warp(const TraceFile& trace, WarpId id) {
  const auto reader = trace.open_warp(id);
  TraceChunk whole;
  for (TraceChunk chunk; !chunk.finished;) {
    reader->next(chunk);
    whole.events.insert(whole.events.end(), chunk.events.begin(), chunk.events.end());
    whole.addresses.insert(whole.addresses.end(), chunk.addresses.begin(), chunk.addresses.end());
  }
  return whole;
}

inline std::string printed(const TraceFile& trace, const TraceFilter& filter = {}) {
  std::string text;
  print_trace(trace, filter, [&](std::string_view piece) { text += piece; });
  return text;
}

/// A trace that has these lines after its first.
inline std::unique_ptr<TraceFile> trace_of(const std::string& lines) {
  return parse_text_trace("hgemmsim trace 1\n" + lines, "a.trace");
}

/// Files of tests/trace/samples stay as they are: every later release must read them.
inline std::filesystem::path stored_sample(const std::string& name) {
  return data_folder() / "tests/trace/samples" / name;
}

}  // namespace hgemmsim

#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>

#include "sim/trace/event_rules.hpp"
#include "sim/trace/trace_header.hpp"
#include "sim/trace/trace_source.hpp"

// Reading trace files, text or compressed. docs/traces.md describes both formats.
namespace hgemmsim {

struct WarpId {
  std::uint64_t block = 0;
  int warp = 0;
};

/// Reads one warp's events from a trace file, and validates each.
class WarpReader {
 public:
  virtual ~WarpReader() = default;

  /// As BlockTrace::next(). Throws InputError.
  void next(TraceChunk& chunk);

 protected:
  WarpReader(const EventRules& rules, const Launch& launch, WarpId id);

  const EventRules& rules() const { return rules_; }
  WarpId id() const { return id_; }
  LaneMask lanes() const { return lanes_; }

 private:
  /// Appends the next event and its addresses. The event's PC must lie in the program.
  virtual void append(TraceChunk& chunk) = 0;
  virtual bool at_end() const = 0;
  /// The location in the file of the most recently appended event.
  virtual Location where() const = 0;

  [[noreturn]] void fail(std::string_view cause) const;

  const EventRules& rules_;
  const Launch& launch_;
  WarpId id_;
  LaneMask lanes_;
};

/// An open trace. Its warps may be read in any order, more than once, and on several threads.
class TraceFile {
 public:
  virtual ~TraceFile() = default;

  const TraceHeader& header() const { return header_; }
  const EventRules& rules() const { return rules_; }

  /// The warp must lie in the launch, and the file must outlive its reader.
  virtual std::unique_ptr<WarpReader> open_warp(WarpId id) const = 0;

 protected:
  void set_header(TraceHeader header);

 private:
  TraceHeader header_;
  EventRules rules_;
};

/// Whether the file's extension or first bytes identify it as a trace.
bool is_trace_file(const std::filesystem::path& path);

/// Throws InputError if the file is damaged, cut short or not a trace.
std::unique_ptr<TraceFile> open_trace(const std::filesystem::path& path);

/// A trace source that replays the file. `program` is the header's program, possibly with different
/// control codes. Both must outlive the source.
std::unique_ptr<TraceSource> make_replay(const TraceFile& file, const Program& program,
                                         int warp_size = kWarpSize);

}  // namespace hgemmsim

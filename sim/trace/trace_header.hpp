#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "sim/config/gpu_config.hpp"
#include "sim/isa/assembly.hpp"
#include "sim/isa/launch.hpp"
#include "sim/isa/program.hpp"

namespace hgemmsim {

/// The format version of both text and compressed traces.
constexpr int kTraceVersion = 1;

/// The provenance of a trace. Every field is optional.
struct TraceOrigin {
  std::string workload;             ///< A built-in kernel's name or an absolute path.
  std::vector<std::string> params;  ///< As NAME=VALUE.
  std::uint64_t operations = 0;     ///< The operation count of the workload's GEMM.
  std::string gpu;
  std::string scheduled_for;  ///< The built-in GPU whose latencies the stall counts assume.
  std::string conditions;     ///< A hash of everything that determined the recorded run's timing.
};

/// Everything in a trace except its events. The program has no constants and no device variables.
struct TraceHeader {
  Program program;
  Launch launch;
  TraceOrigin origin;
  bool depends_on_time = false;
  /// The divergence model that ordered the paths of divergent warps; none if no warp diverged.
  std::optional<DivergenceModel> divergence;
  /// The program has no control codes yet: they are derived for the GPU that replays the trace.
  bool derive_control = false;
};

/// Formats the header, with which a text trace starts.
std::string header_text(const TraceHeader& header);

/// Parses a trace header, line by line.
class HeaderReader {
 public:
  /// Throws InputError for a line that does not belong in a header.
  void add_line(Scanner& line);
  /// Adds an instruction that is written inline as an event. Returns its PC.
  std::uint32_t add_instruction(Scanner& line, const Assembler::OtherAnnotation& other);
  /// Adds a loop's branch to `target`, guarded by a predicate reserved for loops. Returns its PC.
  std::uint32_t add_loop_branch(std::uint32_t target);

  /// Whether the first line has been read and no program listing is open.
  bool may_end() const { return started_ && !in_listing_; }
  bool has_listing() const { return keys_.contains("program"); }
  const Assembler& code() const { return code_; }
  const Launch& launch() const { return header_.launch; }

  TraceHeader finish(const std::string& file);

 private:
  void read_first_line(Scanner& line);
  void read_key(Scanner& line);

  TraceHeader header_;
  Assembler code_;
  std::set<std::string> keys_;
  std::vector<int> lines_;  ///< The line number of each instruction.
  std::vector<std::uint32_t> loop_branches_;
  bool started_ = false;
  bool in_listing_ = false;
};

/// Throws InputError, at `where`, for a version that this build cannot read.
void check_trace_version(std::uint64_t version, const Location& where);

}  // namespace hgemmsim

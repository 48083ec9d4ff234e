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

/// Of both forms of trace file.
constexpr int kTraceVersion = 1;

/// Where a trace came from. One that was written by hand may leave all of it out.
struct TraceOrigin {
  std::string workload;             ///< A built-in kernel's name or an absolute path.
  std::vector<std::string> params;  ///< As NAME=VALUE.
  std::uint64_t operations = 0;     ///< Of its GEMM.
  std::string gpu;
  std::string scheduled_for;  ///< The built-in GPU whose latencies its stall counts assume.
  std::string conditions;     ///< A hash of all that decided the recorded run's timing.
};

/// All of a trace but its events. The program has no constants and no device variables.
struct TraceHeader {
  Program program;
  Launch launch;
  TraceOrigin origin;
  bool depends_on_time = false;
  /// The model that ordered the paths of split warps; none if no warp split.
  std::optional<DivergenceModel> divergence;
  /// The program's control information is still to be worked out, for the GPU of the replay.
  bool derive_control = false;
};

/// The lines with which a text trace starts.
std::string header_text(const TraceHeader& header);

/// Reads those lines.
class HeaderReader {
 public:
  /// Throws InputError for a line that does not belong in a header.
  void add_line(Scanner& line);
  /// Adds an instruction that stands in the place of an event. Returns its index.
  std::uint32_t add_instruction(Scanner& line, const Assembler::OtherAnnotation& other);
  /// Adds a branch to `target` that is guarded by a predicate of its own. Returns its index.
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
  std::vector<int> lines_;  ///< Of each instruction.
  std::vector<std::uint32_t> loop_branches_;
  bool started_ = false;
  bool in_listing_ = false;
};

/// Throws InputError, at `where`, for a version that this build cannot read.
void check_trace_version(std::uint64_t version, const Location& where);

}  // namespace hgemmsim

#pragma once

#include <map>
#include <optional>
#include <string>

#include "sim/base/platform/files.hpp"
#include "sim/driver/session.hpp"
#include "sim/report/json_text.hpp"

// What a student has chosen and written in the lab. The page keeps it in its link, and a submission
// holds one for each challenge. It can name built-in inputs and GPUs, but no file.
namespace hgemmsim::lab {

constexpr std::size_t kMaxTextBytes = 1 << 20;

enum class InputKind : std::uint8_t {
  kernel,
  trace,
  schedule,
  access,    ///< One warp's access, from a formula.
  occupancy  ///< A block's needs, without code.
};

struct LabInput {
  std::string name;
  InputKind kind = InputKind::kernel;
};
/// Every input that an experiment may name.
std::vector<LabInput> lab_inputs();

struct Experiment {
  enum class InstructionSet : std::uint8_t { sass, ptx, as_written };
  enum class Checks : std::uint8_t { none, values, races };

  LabInput input;
  std::map<std::string, std::string> params, settings;
  std::string gpu = "h100";
  InstructionSet isa = InstructionSet::sass;
  Checks checks = Checks::none;
  bool warm = false;
  std::uint64_t max_warp_instructions = 100'000;

  // Edited texts. An empty one stands for the built-in input's own.
  std::string code;    ///< PTX, a trace or a schedule.
  std::string launch;  ///< A workload file, whose `source` is ignored.
  std::string cuda;
  std::string compiled;  ///< What the lab's server made of `cuda`: SASS, or else PTX.

  std::vector<std::string> overrides() const;
  Session session() const;
};

/// Parses JSON from a user. Throws InputError, naming `origin` and the line, if it is malformed or
/// more deeply nested than any request or submission.
Json parse_shallow_json(std::string_view text, const std::string& origin);

/// Throws InputError for anything unknown or over a limit.
Experiment read_experiment(const Json& json);
Json experiment_json(const Experiment& experiment);

/// The file of a built-in trace or schedule.
std::filesystem::path input_file(const LabInput& input);

/// The experiment's workload, with its CUDA source if that was edited, but not its other code.
Workload source_workload(const Experiment& experiment, const GpuConfig& gpu);

/// The experiment's edited texts as files, under the names that messages give them.
class EditedFiles {
 public:
  /// A kernel or a trace, ready to run.
  RunRequest request(const Experiment& experiment, const Session& session) const;
  /// Runs a schedule.
  Json schedule_report(const Experiment& experiment, Session& session) const;
  /// The file of a trace or a schedule, edited or not.
  std::filesystem::path file(const Experiment& experiment) const;
  /// The message without the folders of these files and of the built-in ones.
  std::string without_folders(std::string message) const;

 private:
  std::filesystem::path write(const std::filesystem::path& name, const std::string& text) const;

  ScratchFolder folder_;
};

}  // namespace hgemmsim::lab

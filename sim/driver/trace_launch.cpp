#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include <algorithm>

#include "sim/base/text.hpp"
#include "sim/config/load_config.hpp"
#include "sim/driver/fit_program.hpp"
#include "sim/driver/prepared_launch.hpp"

namespace hgemmsim {
namespace {

std::vector<WorkloadParam> recorded_params(const TraceOrigin& origin, const Location& where) {
  std::vector<WorkloadParam> params;
  for (const std::string& text : origin.params) {
    const std::vector<std::string_view> sides = split(text, '=');
    const auto integer = parse_integer(sides.back());
    const auto real = parse_real(sides.back());
    if (sides.size() != 2 || !(integer || real))
      throw InputError(where, fmt::format("'{}' in params is not NAME=NUMBER", text));
    params.push_back({std::string(sides[0]), integer ? Number(*integer) : Number(*real)});
  }
  return params;
}

/// A hand-written trace with any control annotation has none derived, which is easy to overlook.
void warn_if_loads_are_never_awaited(const Program& program, const std::filesystem::path& file) {
  const auto is_load = [](const Instruction& instruction) {
    return instruction.pipe == Pipe::memory && !instruction.destinations.empty();
  };
  const auto sets_scoreboard = [](const Instruction& instruction) {
    return instruction.control.write_counter != kNoCounter;
  };
  if (std::ranges::none_of(program.instructions, is_load) ||
      std::ranges::any_of(program.instructions, sets_scoreboard))
    return;
  spdlog::warn(
      "{}: no load sets a scoreboard, so nothing waits for a load; add 'derive_control yes' to "
      "have "
      "them assigned",
      file.string());
}

/// The datapath that the recorded stall counts were compiled for.
Datapath compiler_datapath(const TraceOrigin& origin, const GpuConfig& gpu, const Location& where) {
  const std::string& name = origin.scheduled_for;
  if (name.empty() || name == gpu.isa.scheduled_for) return gpu.compiler_datapath;
  const std::vector<std::string> known = built_in_gpus();
  if (std::ranges::find(known, name) != known.end()) return load_gpu(name).compiler_datapath;
  throw InputError(
      where, fmt::format("scheduled_for: no built-in GPU '{}'{}", name, suggest(name, known)));
}

class PreparedReplay final : public PreparedLaunch {
 public:
  PreparedReplay(const TraceFile& trace, const std::filesystem::path& file, const GpuConfig& gpu)
      : trace_(trace) {
    const TraceHeader& header = trace.header();
    report = {.name = file.filename(),
              .params = recorded_params(header.origin, {file}),
              .mode = RunMode::replay,
              .gpu = gpu,
              .program = header.program,
              .launch = header.launch};
    report.launch.warp_size = gpu.isa.warp_size;
    if (report.program.name.empty()) report.program.name = report.name;
    if (header.origin.operations != 0) report.operations = header.origin.operations;
    report.gpu.compiler_datapath = compiler_datapath(header.origin, gpu, {file});
    if (header.derive_control) derive_control(report.program, report.gpu.compiler_datapath);
    warn_if_loads_are_never_awaited(report.program, file);
    report.occupancy = compute_occupancy(gpu, report.program, report.launch);
  }

  std::unique_ptr<TraceSource> open() override { return open_without_data(); }
  std::unique_ptr<TraceSource> open_without_data() const override {
    return make_replay(trace_, report.program, report.launch.warp_size);
  }

 private:
  const TraceFile& trace_;
};

}  // namespace

std::unique_ptr<PreparedLaunch> prepare_replay(const TraceFile& trace,
                                               const std::filesystem::path& file,
                                               const GpuConfig& gpu) {
  return std::make_unique<PreparedReplay>(trace, file, gpu);
}

}  // namespace hgemmsim

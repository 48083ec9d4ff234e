#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "sim/config/gpu_config.hpp"
#include "sim/isa/launch.hpp"
#include "sim/isa/program.hpp"
#include "sim/timing/occupancy.hpp"
#include "sim/timing/sample_summary.hpp"
#include "sim/timing/scaling_profile.hpp"
#include "sim/timing/statistics.hpp"
#include "sim/trace/hazard.hpp"
#include "sim/workload/gemm_check.hpp"
#include "sim/workload/workload.hpp"

namespace hgemmsim {

enum class RunMode : std::uint8_t { values, timing_only, replay };

/// Host-side measurements: the only figures that differ between two runs of the same input.
struct HostFigures {
  double wall_seconds = 0;        ///< Reading, inputs, simulation and check.
  double simulation_seconds = 0;  ///< Host time to simulate the reported launch.
  int threads = 1;
  std::uint64_t peak_memory_bytes = 0;
  ScalingProfile scaling;  ///< Empty for an estimate.
};

/// All that is known about one simulated launch.
struct Report {
  std::string name;  ///< The name of the workload or trace.
  std::vector<WorkloadParam> params;
  std::optional<double> operations;  ///< The GEMM's FLOPs, counting a multiply-add as two.
  RunMode mode = RunMode::values;
  bool warm = false;

  GpuConfig gpu;
  std::vector<std::string> settings;  ///< The KEY=VALUE changes that `gpu` includes.
  Program program;
  Launch launch;

  Occupancy occupancy;
  Statistics statistics;
  std::optional<CheckResult> check;
  std::optional<std::vector<Hazard>> hazards;  ///< Absent if hazard checks were off.
  bool races_checked = false;                  ///< Whether `hazards` includes data races.
  HostFigures host;

  std::optional<SampleSummary> sample;  ///< If there is one, `statistics` is an estimate.
  std::string in_full_because;          ///< Why an estimate that was asked for was not made.

  bool has_hazards() const { return hazards && !hazards->empty(); }
  /// Records the hazards. Any hazard fails the check, even if the product matched its reference.
  void set_hazards(std::vector<Hazard> found);
};

/// The first lines of the text report: what ran, and on what.
std::string report_title(const Report& report, bool colour);

/// The rows that say which changed keys do little for the launch; empty if there are none.
std::string key_notes_text(const Report& report, bool colour);

/// One screen, at most 100 columns wide.
std::string text_report(const Report& report, bool colour);

/// One line with the location and kind of the first hazard. The report must have a hazard.
std::string hazards_summary(const Report& report);
/// A paragraph for each hazard, to follow a report; empty if there are none.
std::string hazards_text(const Report& report, bool colour);

/// The document that docs/command-line.md describes.
std::string json_report(const Report& report);

}  // namespace hgemmsim

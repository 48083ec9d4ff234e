#pragma once

#include <optional>
#include <string>
#include <vector>

#include "sim/base/yaml_file.hpp"
#include "sim/driver/session.hpp"
#include "sim/report/figures.hpp"
#include "sim/streams/timeline.hpp"

// A schedule: the launches and copies that a host program queues in streams, described in YAML in
// place of CUDA C++. docs/streams.md has the format.
namespace hgemmsim::cuda {

struct ScheduleStep {
  std::optional<Workload> kernel;  ///< None for a copy.
  bool to_device = true, pinned = true;
  std::uint64_t bytes = 0;
  int stream = 0;
  std::vector<std::size_t> after;  ///< Earlier steps of other streams, awaited as with events.
};

struct Schedule {
  std::string name, description;
  std::vector<WorkloadParam> params;
  std::vector<ScheduleStep> steps;
  bool is_graph = false;  ///< The host launches all the steps with one call.
};

/// The built-in schedules, as "lessons/schedules/NAME".
std::vector<std::string> built_in_schedules();
/// The file of a built-in schedule, or else `name` as a path.
std::filesystem::path locate_schedule(const std::string& name);

/// Each override is NAME=VALUE. Throws InputError.
Schedule read_schedule(const std::filesystem::path& file, const std::vector<std::string>& overrides,
                       int sm_count);

struct ScheduleRun {
  std::vector<Timeline::Entry> tasks;  ///< One for each step.
  double queued_us = 0;                ///< When the host has made its last call.
  double time_us = 0;                  ///< When the host has seen the GPU finish.
};

/// Times each distinct launch once, and overlaps the steps as `exec` would.
ScheduleRun run_schedule(Session& session, const Schedule& schedule, RunOptions options);

/// A row for the host and for each stream, `columns` characters long.
std::string schedule_text(const Schedule& schedule, const ScheduleRun& run, const GpuConfig& gpu,
                          int columns, Pen pen);
/// The document that docs/streams.md describes.
std::string schedule_json(const Schedule& schedule, const ScheduleRun& run, const GpuConfig& gpu);

}  // namespace hgemmsim::cuda

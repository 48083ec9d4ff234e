#include "validate/gpu/profiler.hpp"

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "sim/base/csv.hpp"
#include "sim/base/platform/child_process.hpp"
#include "sim/base/platform/files.hpp"
#include "sim/base/platform/process.hpp"
#include "sim/base/text.hpp"
#include "sim/frontend/toolchain/find_tool.hpp"
#include "sim/timing/statistics.hpp"

namespace hgemmsim {
namespace {

constexpr const char* kCyclesMetric = "sm__cycles_elapsed.max";
constexpr const char* kActiveCyclesMetric = "sm__cycles_active.max";
constexpr const char* kNanosecondsMetric = "gpu__time_duration.sum";
constexpr const char* kClockMetric = "sm__cycles_elapsed.avg.per_second";

/// The profiler's metric for each of the simulator's names.
using MetricNames = std::map<std::string, std::string>;

MetricNames counter_metrics() {
  MetricNames metrics = {
#define HGEMMSIM_COUNTER(name, unit, nsight_metric, meaning) {#name, nsight_metric},
#include "sim/timing/counters.def"
#undef HGEMMSIM_COUNTER
  };
  std::erase_if(metrics, [](const auto& entry) { return entry.second.empty(); });
  return metrics;
}

MetricNames stall_metrics() {
  MetricNames metrics;
  for (const std::string_view reason : kStallNames) {
    metrics.emplace(
        reason, fmt::format("smsp__average_warps_issue_stalled_{}_per_issue_active.ratio", reason));
  }
  return metrics;
}

/// Those of the metrics that the GPU has. GeForce Blackwell calls dram__bytes_read
/// dram__bytes_op_read.
MetricNames available_metrics(const MetricNames& wanted, const std::set<std::string>& known) {
  MetricNames available;
  for (const auto& [name, metric] : wanted) {
    const std::string with_op = std::string(metric).insert(metric.rfind('_'), "_op");
    for (const std::string& spelling : {metric, with_op}) {
      if (known.contains(spelling.substr(0, spelling.find('.')))) available.emplace(name, spelling);
    }
  }
  return available;
}

std::map<std::string, double> pick_metrics(const MetricRow& row, const MetricNames& metrics) {
  std::map<std::string, double> values;
  for (const auto& [name, metric] : metrics)
    if (row.contains(metric)) values[name] = row.at(metric);
  return values;
}

/// The profiler's errors and warnings, without its progress messages.
std::string profiler_errors(const std::string& text) {
  constexpr std::size_t kLongest = 600;
  std::string complaints;
  for (const std::string_view line : split(text, '\n')) {
    if (!line.empty() && !line.starts_with("==PROF==") && !line.starts_with('"'))
      complaints += fmt::format(" {}", line);
  }
  return complaints.substr(0, kLongest);
}

/// The profiler's command line, up to the program. The GPU's clocks are always left alone.
std::vector<std::string> profiler_command(const std::filesystem::path& ncu, CacheState state,
                                          const std::vector<std::string>& metrics) {
  // clang-format off
  return {ncu, "--clock-control", "none", "--cache-control", state == CacheState::cold ? "all" : "none",
          "--csv", "--page", "raw", "--print-units", "base",
          "--metrics", fmt::format("{}", fmt::join(metrics, ","))};
  // clang-format on
}

/// The cells of one launch, by the name of their column.
using ProfilerRow = std::map<std::string, std::string>;

std::vector<ProfilerRow> profiler_rows(std::string_view text) {
  std::vector<std::string> names;
  std::vector<ProfilerRow> rows;
  for (const std::string_view line : split(text, '\n')) {
    if (!line.starts_with('"')) continue;  // A message of the profiler or of the program.
    const std::vector<CsvRecord> records = read_csv(line);
    if (records.empty()) continue;
    const std::vector<std::string>& fields = records[0].cells;
    if (fields[0] == "ID") names = fields;
    if (fields.size() != names.size() || !parse_integer(fields[0])) continue;
    ProfilerRow& row = rows.emplace_back();
    for (std::size_t i = 0; i < fields.size(); ++i) row.emplace(names[i], fields[i]);
  }
  return rows;
}

/// A number, with or without separators of thousands.
std::optional<double> profiler_number(std::string digits) {
  std::erase(digits, ',');
  return parse_real(digits);
}

/// Reads "(128, 2, 1)".
std::optional<ProgramLaunch::Extents> profiler_extents(std::string_view text) {
  if (!text.starts_with('(') || !text.ends_with(')')) return std::nullopt;
  const std::vector<std::string_view> parts = split(text.substr(1, text.size() - 2), ',');
  ProgramLaunch::Extents extents{};
  if (parts.size() != extents.size()) return std::nullopt;
  for (std::size_t i = 0; i < extents.size(); ++i) {
    const std::int64_t extent = parse_integer(trim(parts[i])).value_or(0);
    if (extent < 1 || extent > UINT32_MAX) return std::nullopt;
    extents[i] = extent;
  }
  return extents;
}

class ProfilerRuns {
 public:
  ProfilerRuns(std::filesystem::path program, const std::vector<Workload>& workloads)
      : ncu_(require_tool("ncu", "read the GPU's counters")),
        program_(std::move(program)),
        cases_(workloads.size()) {
    write_case_list(case_list(), workloads);
  }

  /// The metrics of this GPU, without their suffixes. ncu measures nothing if it is asked for
  /// another.
  std::set<std::string> known_metrics() const {
    const ProcessResult result = run_process({ncu_, "--query-metrics"});
    if (!result.succeeded)
      throw InputError("ncu lists no metrics." + profiler_errors(result.output + result.errors));
    std::set<std::string> names;
    for (const std::string_view line : split(result.output, '\n'))
      names.emplace(line.substr(0, line.find(' ')));
    return names;
  }

  /// For each workload, the rows of `repeats` launches.
  std::vector<std::vector<MetricRow>> collect(const std::vector<std::string>& metrics,
                                              CacheState state, int repeats) const {
    const std::size_t warm_ups = state == CacheState::warm ? 1 : 0;
    const std::size_t launches = warm_ups + repeats;
    std::vector<std::string> command = profiler_command(ncu_, state, metrics);
    command.insert(command.begin(), {"/usr/bin/env", "LC_ALL=C"});
    command.insert(command.end(), {program_, "measure", "--launch-only", "--cases", case_list(),
                                   "--repeats", std::to_string(launches)});
    const ProcessResult result = run_process(command);
    const std::vector<MetricRow> rows = parse_profiler_csv(result.output);
    if (!result.succeeded || rows.size() != cases_ * launches) {
      throw InputError(fmt::format("ncu profiled {} of {} launches.{}", rows.size(),
                                   cases_ * launches,
                                   profiler_errors(result.output + result.errors)));
    }
    std::vector<std::vector<MetricRow>> grouped;
    for (auto first = rows.begin(); first != rows.end(); first += launches)
      grouped.emplace_back(first + warm_ups, first + launches);
    return grouped;
  }

 private:
  std::filesystem::path case_list() const { return scratch_.path() / "cases.yaml"; }

  std::filesystem::path ncu_, program_;
  ScratchFolder scratch_;
  std::size_t cases_;
};

Reading metric_reading(const std::vector<MetricRow>& rows, const char* metric) {
  std::vector<double> samples;
  for (const MetricRow& row : rows) {
    if (!row.contains(metric)) throw InputError(fmt::format("ncu gave no {}", metric));
    samples.push_back(row.at(metric));
  }
  return summarise(samples);
}

void add_cycles(const ProfilerRuns& runs, CacheState state, int repeats,
                std::vector<Profiles>& profiles) {
  spdlog::info("profiling cycles with {} caches", cache_state_name(state));
  const auto rows = runs.collect(
      {kCyclesMetric, kActiveCyclesMetric, kNanosecondsMetric, kClockMetric}, state, repeats);
  for (std::size_t i = 0; i < profiles.size(); ++i) {
    profiles[i][state] = {
        .cycles = metric_reading(rows[i], kCyclesMetric),
        .active_cycles = metric_reading(rows[i], kActiveCyclesMetric).median,
        .time_us = metric_reading(rows[i], kNanosecondsMetric).median / 1000,
        .sm_clock_mhz = std::round(metric_reading(rows[i], kClockMetric).median / 1e6)};
  }
}

/// Counters need many replays of a launch but hardly vary, so they are read once.
void add_counters(const ProfilerRuns& runs, CacheState state, std::vector<Profiles>& profiles) try {
  spdlog::info("profiling counters with {} caches", cache_state_name(state));
  const std::set<std::string> known = runs.known_metrics();
  const MetricNames counters = available_metrics(counter_metrics(), known);
  const MetricNames stalls = available_metrics(stall_metrics(), known);
  std::vector<std::string> metrics;
  for (const MetricNames& names : {counters, stalls})
    for (const auto& [name, metric] : names) metrics.push_back(metric);
  const auto rows = runs.collect(metrics, state, 1);
  for (std::size_t i = 0; i < profiles.size(); ++i) {
    profiles[i][state].counters = pick_metrics(rows[i][0], counters);
    profiles[i][state].warp_stalls = pick_metrics(rows[i][0], stalls);
  }
} catch (const InputError& error) {
  spdlog::warn("cycles were measured, but no other counter: {}", error.what());
}

}  // namespace

std::vector<Profiles> profile_workloads(const std::filesystem::path& program,
                                        const std::vector<Workload>& workloads,
                                        const std::vector<CacheState>& states, int repeats,
                                        bool with_counters) {
  const ProfilerRuns runs(program, workloads);
  std::vector<Profiles> profiles(workloads.size());
  for (const CacheState state : states) add_cycles(runs, state, repeats, profiles);
  if (!with_counters) return profiles;
  for (const CacheState state : states) add_counters(runs, state, profiles);
  return profiles;
}

ProgramRun profile_program(const std::vector<std::string>& command, CacheState state) {
  const ScratchFolder scratch;
  const std::filesystem::path log = scratch.path() / "log";
  const std::filesystem::path output = scratch.path() / "output";
  write_file(log, "");
  // These metrics need one pass, so no launch is replayed, and warm caches stay as they were left.
  std::vector<std::string> words = profiler_command(
      require_tool("ncu", "time a program's launches"), state, {kCyclesMetric, kNanosecondsMetric});
  words.insert(words.end(),
               {"--print-kernel-base", "mangled", "--target-processes", "all", "--log-file", log});
  words.insert(words.end(), command.begin(), command.end());
  // The locale decides how ncu writes numbers. The program inherits it.
  words.insert(words.begin(), {"/usr/bin/env", "LC_ALL=C"});
  const ProcessExit exit =
      ChildProcess(
          {.program = words[0], .arguments = words, .input = "/dev/null", .output = output})
          .wait();
  constexpr std::size_t kLongestLog = std::size_t{4} << 30;  // A launch takes over 2 KB.
  const std::string text = read_file(log, kLongestLog);
  ProgramRun run{parse_profiled_launches(text), valid_utf8(read_file(output)),
                 exit.signal != 0 ? 128 + exit.signal : exit.code};
  // The profiler also calls the program's own exit status an error.
  const bool has_failed = std::ranges::any_of(split(text, '\n'), [](std::string_view line) {
    return line.starts_with("==ERROR==") &&
           line.find("application returned an error code") == std::string_view::npos;
  });
  if (has_failed || run.launches.empty()) {
    throw InputError(fmt::format("ncu profiled {} launches of {}.{}", run.launches.size(),
                                 command[0], profiler_errors(text)));
  }
  return run;
}

std::vector<ProgramLaunch> parse_profiled_launches(std::string_view text) {
  std::vector<ProgramLaunch> launches;
  for (ProfilerRow& row : profiler_rows(text)) {
    const auto grid = profiler_extents(row["Grid Size"]);
    const auto block = profiler_extents(row["Block Size"]);
    const double cycles = profiler_number(row[kCyclesMetric]).value_or(0);
    const double nanoseconds = profiler_number(row[kNanosecondsMetric]).value_or(0);
    if (row["Kernel Name"].empty() || !grid || !block || !std::isfinite(cycles + nanoseconds) ||
        std::min(cycles, nanoseconds) <= 0) {
      throw InputError(fmt::format("ncu gave no name, shape or time for launch {} {}.{}",
                                   launches.size() + 1, row["Kernel Name"],
                                   profiler_errors(std::string(text))));
    }
    launches.push_back({row["Kernel Name"], *grid, *block, cycles, nanoseconds / 1000});
  }
  return launches;
}

std::vector<MetricRow> parse_profiler_csv(std::string_view text) {
  std::vector<MetricRow> rows;
  for (const ProfilerRow& cells : profiler_rows(text)) {
    MetricRow& row = rows.emplace_back();
    for (const auto& [name, cell] : cells) {
      if (const auto value = profiler_number(cell)) row.emplace(name, *value);
    }
  }
  return rows;
}

}  // namespace hgemmsim

#include "validate/calibration/suite.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "sim/base/csv.hpp"
#include "sim/base/platform/data_folder.hpp"
#include "sim/base/platform/files.hpp"
#include "sim/base/text.hpp"

namespace hgemmsim {
namespace {

void parse_reading(std::string_view text, Microbenchmark& benchmark, const Location& where) {
  using enum Microbenchmark::Source;
  const std::vector<std::string_view> parts = split(text, '.');
  if (const auto index = parse_integer(text)) {
    benchmark.source = element;
    benchmark.element = *index;
  } else if (parts.size() == 2 && (parts[0] == "cold" || parts[0] == "warm")) {
    benchmark.source = profiler;
    benchmark.state = parts[0] == "cold" ? CacheState::cold : CacheState::warm;
    if (parts[1] != "cycles") benchmark.counter = parts[1];
  } else if (text == "queued_ns") {
    benchmark.source = queued_ns;
    benchmark.state = CacheState::warm;
  } else if (text == "mean") {
    benchmark.source = mean;
  } else if (text != "slowest") {
    throw InputError(where, fmt::format("there is no reading '{}'", text));
  }
}

Microbenchmark parse_microbenchmark(const std::vector<std::string>& cells, const Location& where) {
  const std::optional<double> steps = cells.size() == 6 ? parse_real(cells[3]) : std::nullopt;
  if (!steps) throw InputError(where, "expected topic, workload, params, steps, reading and sets");
  const std::filesystem::path folder = std::filesystem::path(where.file).parent_path();
  Microbenchmark benchmark{.topic = cells[0],
                           .name = cells[1],
                           .launch = {folder / fmt::format("{}.yaml", cells[1])},
                           .steps = *steps,
                           .key = cells[5]};
  for (const std::string_view param : split(cells[2], ' ')) {
    if (!param.empty()) benchmark.name += " " + benchmark.launch.overrides.emplace_back(param);
  }
  if (cells[4] != "slowest") benchmark.name += fmt::format(" [{}]", cells[4]);
  parse_reading(cells[4], benchmark, where);
  return benchmark;
}

double counter_named(const Counters& counters, std::string_view wanted) {
#define HGEMMSIM_COUNTER(name, unit, nsight_metric, meaning) {#name, counters.name},
  const std::map<std::string_view, std::uint64_t> by_name = {
#include "sim/timing/counters.def"
  };
#undef HGEMMSIM_COUNTER
  if (!by_name.contains(wanted)) throw InputError(fmt::format("there is no counter '{}'", wanted));
  return static_cast<double>(by_name.at(wanted));
}

}  // namespace

double Microbenchmark::read_from(const Buffer& cycles) const {
  const std::span values(reinterpret_cast<const std::uint32_t*>(cycles.bytes().data()),
                         cycles.spec().elements());
  if (source == Source::slowest) return std::ranges::max(values) / steps;
  if (source == Source::element) return (element < values.size() ? values[element] : 0) / steps;
  const auto written =
      std::ranges::count_if(values, [](std::uint32_t value) { return value != 0; });
  return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(written) / steps;
}

std::vector<Microbenchmark> load_microbenchmarks(const std::vector<std::string>& words) {
  const std::filesystem::path file = data_folder() / "validate" / "microbenchmarks" / "suite.csv";
  std::vector<Microbenchmark> chosen;
  for (const CsvRecord& record : read_csv(read_text_file(file))) {
    if (record.line == 1) continue;  // The heading.
    Microbenchmark next = parse_microbenchmark(record.cells, {file, record.line});
    const std::string label = to_lower(fmt::format("{} {} {}", next.topic, next.name, next.key));
    const auto is_in_label = [&](const std::string& word) {
      return label.find(to_lower(word)) != std::string::npos;
    };
    if (words.empty() || std::ranges::any_of(words, is_in_label)) chosen.push_back(std::move(next));
  }
  if (chosen.empty())
    throw InputError({file}, fmt::format("no line has '{}'", fmt::join(words, "' or '")));
  return chosen;
}

double simulate_reading(const Microbenchmark& benchmark, const GpuConfig& gpu, int threads) {
  using enum Microbenchmark::Source;
  const Workload workload =
      load_workload(benchmark.launch.workload, benchmark.launch.overrides, gpu.sm.count);
  const bool from_outside = benchmark.source == queued_ns || benchmark.source == profiler;
  const RunResult result = Session(gpu).run({workload,
                                             {.timing_only = from_outside,
                                              .warm = benchmark.state == CacheState::warm,
                                              .timing = {.threads = threads}}});
  if (!from_outside) return benchmark.read_from(result.buffers[workload.buffer_index("cycles")]);
  const Statistics& statistics = result.report.statistics;
  if (benchmark.source == queued_ns) return statistics.back_to_back_us * 1000 / benchmark.steps;
  return (benchmark.counter.empty() ? static_cast<double>(statistics.cycles)
                                    : counter_named(statistics.counters, benchmark.counter)) /
         benchmark.steps;
}

}  // namespace hgemmsim

#include "sim/cuda/journal.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "sim/base/text.hpp"
#include "sim/report/figures.hpp"
#include "sim/report/perfetto_writer.hpp"
#include "sim/report/trust_report.hpp"
#include "sim/report/version.hpp"
#include "sim/workload/blas_kernels.hpp"
#include "sim/workload/kernel_code.hpp"

namespace hgemmsim::cuda {
namespace {

constexpr std::array kEffortNames = {"timed", "executed", "repeated", "faulted", "captured"};
constexpr std::array kTaskKindNames = {"marker",    "kernel",  "to_device",   "from_device",
                                       "on_device", "to_peer", "page_faults", "context_switch"};

/// "cutlass::Kernel<...>" for a name that is too long for the library to demangle.
std::string leading_names(const std::string& mangled_name) {
  std::vector<std::string> parts;
  std::size_t at = mangled_name.starts_with("_ZN") ? 3 : 2;
  while (at < mangled_name.size() &&
         std::isdigit(static_cast<unsigned char>(mangled_name[at])) != 0) {
    const std::size_t start =
        std::min(mangled_name.find_first_not_of("0123456789", at), mangled_name.size());
    parts.push_back(mangled_name.substr(start, std::strtoul(&mangled_name[at], nullptr, 10)));
    at = start + parts.back().size();
  }
  return parts.empty() ? mangled_name : fmt::format("{}<...>", fmt::join(parts, "::"));
}

/// The position after the '>' that closes the '<' at `open`.
std::size_t end_of_arguments(std::string_view name, std::size_t open) {
  int depth = 0;
  for (std::size_t at = open; at < name.size(); ++at) {
    depth += static_cast<int>(name[at] == '<') - static_cast<int>(name[at] == '>');
    if (depth == 0) return at + 1;
  }
  return name.size();
}

/// Shortens the name of a template's instance to the names that tell it from others. Libraries such
/// as PyTorch instantiate a few kernels with many functors, whose names come late in the arguments:
/// "at::map<4, at::Relu<float>, std::array<char*, 2> >" gives "map<Relu>". Numbers, namespaces,
/// parameters and names with neither a capital nor an underscore are left out.
std::string distinctive_names(std::string_view name) {
  const auto is_letter = [](unsigned char one) { return std::isalnum(one) != 0 || one == '_'; };
  std::vector<std::string_view> words;
  int parentheses = 0;
  for (std::size_t at = 0, end = 0; at < name.size(); at = std::max(end, at + 1)) {
    end = std::find_if_not(name.begin() + at, name.end(), is_letter) - name.begin();
    parentheses += static_cast<int>(name[at] == '(') - static_cast<int>(name[at] == ')');
    const std::string_view word = name.substr(at, end - at);
    const bool is_plain = std::ranges::none_of(
        word, [](unsigned char one) { return std::isupper(one) != 0 || one == '_'; });
    if (word.empty() || parentheses > 0 || name.substr(end).starts_with("::") ||
        (is_plain && !words.empty()) || std::ranges::count(words, word) != 0)
      continue;
    words.push_back(word);
  }
  if (words.size() < 2) return fmt::format("{}<...>", fmt::join(words, ""));
  return fmt::format("{}<{}>", words[0], fmt::join(words.begin() + 1, words.end(), ", "));
}

double host_time(const Journal& journal) {
  double total = 0;
  for (const ProcessRecord& process : journal.processes)
    total = journal.is_shared ? std::max(total, process.host_us) : total + process.host_us;
  return total;
}

/// The tasks of one kernel, or of one kind.
struct SummaryRow {
  std::string name;
  std::uint64_t count = 0, timed = 0;
  double time = 0;
  bool has_estimate = false;
};

/// The rows, with the largest total time first.
std::vector<SummaryRow> summary_rows(const Journal& journal) {
  std::map<std::string, SummaryRow> by_name;
  for (const ProcessRecord& process : journal.processes) {
    for (const Timeline::Entry& entry : process.tasks) {
      const Task& task = entry.task;
      if (task.kind == Task::Kind::marker) continue;
      const LaunchRecord* launch = task.launch != 0 ? &journal.launches[task.launch - 1] : nullptr;
      SummaryRow& row = by_name[launch != nullptr ? launch->kernel : task.name];
      row.name = task.name;
      ++row.count;
      row.timed += launch != nullptr && launch->effort == Effort::timed ? 1 : 0;
      row.has_estimate |= launch != nullptr && (launch->is_estimate || launch->has_typical_values);
      row.time += task.latency + entry.end - entry.start;
    }
  }
  std::vector<SummaryRow> rows;
  rows.reserve(by_name.size());
  for (const auto& [name, row] : by_name) rows.push_back(row);
  std::ranges::stable_sort(rows, std::greater{}, &SummaryRow::time);
  return rows;
}

Json task_details(const Task& task) {
  Json details = {{"kind", kTaskKindNames[static_cast<int>(task.kind)]}};
  details["gpu"] = task.gpu;
  if (task.peer != kNoGpu) details["peer"] = task.peer;
  if (task.faults != 0) details.update({{"faults", task.faults}, {"batches", task.fault_batches}});
  if (task.launch != 0) details["launch"] = task.launch;
  if (task.bytes != 0) details["bytes"] = task.bytes;
  return details;
}

/// Gives each slice of a stream a track on which it overlaps no other, since a graph's branches
/// run at once.
class StreamTracks {
 public:
  StreamTracks(PerfettoWriter& writer, bool names_gpus)
      : writer_(writer), names_gpus_(names_gpus) {}

  int place(const Task& task, double start, double end) {
    std::string name = task.stream == 0 ? "Default stream" : fmt::format("Stream {}", task.stream);
    if (task.kind == Task::Kind::context_switch) name = "Context switches";
    if (names_gpus_) name = fmt::format("GPU {}: {}", task.stream_gpu, name);
    if (task.stream == kHostStream) name = "Host";
    std::vector<Track>& tracks = tracks_[name];
    auto track = std::ranges::find_if(tracks, [&](const Track& one) { return one.end <= start; });
    if (track == tracks.end()) track = tracks.insert(track, {writer_.add_thread(name)});
    track->end = end;
    return track->id;
  }

 private:
  struct Track {
    int id;
    double end = 0;
  };

  PerfettoWriter& writer_;
  bool names_gpus_;
  std::map<std::string, std::vector<Track>> tracks_;
};

}  // namespace

void LaunchFilter::add_numbers(std::string_view list) {
  for (const std::string_view item : split(list, ',')) {
    const std::vector<std::string_view> ends = split(item, '-');
    const std::int64_t first = parse_integer(ends.front()).value_or(0);
    const std::int64_t last = parse_integer(ends.back()).value_or(0);
    if (ends.size() > 2 || first < 1 || last < first)
      throw InputError(
          fmt::format("'{}' is neither a number from 1 up nor a range such as 5-8", item));
    numbers.emplace_back(first, last);
  }
}

bool LaunchFilter::passes(std::uint64_t number, const std::string& mangled_name) const {
  const auto holds = [&](const auto& range) {
    return range.first <= number && number <= range.second;
  };
  const auto names_it = [&](const std::string& part) {
    return fmt::format("{}\n{}\n{}", short_kernel_name(mangled_name), demangle(mangled_name),
                       mangled_name)
               .find(part) != std::string::npos;
  };
  return (numbers.empty() || std::ranges::any_of(numbers, holds)) &&
         (names.empty() || std::ranges::any_of(names, names_it));
}

std::string short_kernel_name(const std::string& mangled_name) {
  constexpr std::size_t kLongestName = 64;
  constexpr std::string_view kUnnamed = "(anonymous namespace)::";
  std::string name = demangle(mangled_name);
  if (name.starts_with("_Z")) name = leading_names(name);
  if (name.starts_with("void ")) name.erase(0, 5);
  for (std::size_t at = 0; (at = name.find(kUnnamed)) != std::string::npos;)
    name.erase(at, kUnnamed.size());
  // The kernel's own parameters follow its template arguments.
  const std::size_t arguments = name.find('<');
  if (arguments < name.find('(') && name.size() > kLongestName) {
    const std::size_t end = end_of_arguments(name, arguments);
    name = end > kLongestName ? distinctive_names(name.substr(0, end)) : name.substr(0, end);
  }
  name = name.substr(0, name.find('('));
  return name.size() <= kLongestName ? name : name.substr(0, kLongestName - 3) + "...";
}

std::string launch_name(std::uint64_t number, const std::string& mangled_name) {
  std::string name = short_kernel_name(mangled_name);
  name = name.substr(0, name.find('<'));
  name.erase(0, name.rfind(':') + 1);
  std::erase_if(name,
                [](unsigned char letter) { return std::isalnum(letter) == 0 && letter != '_'; });
  return fmt::format("{:04}-{}", number, name);
}

std::string text_summary(const Journal& journal, const GpuConfig& gpu) {
  const std::vector<SummaryRow> rows = summary_rows(journal);
  const bool has_estimate = std::ranges::any_of(rows, &SummaryRow::has_estimate);
  std::string text = fmt::format(
      "The program took {}{} on {}, without its own computing.\n",
      has_estimate ? "an estimated " : "", duration(host_time(journal)),
      journal.gpus > 1 ? fmt::format("{} of the {}", journal.gpus, gpu.name) : "the " + gpu.name);
  for (std::size_t process = 0; journal.is_shared && process < journal.processes.size(); ++process)
    text += fmt::format("Process {} ended after {}.\n", process,
                        duration(journal.processes[process].host_us));
  std::size_t width = 0;
  double total = 0;
  for (const SummaryRow& row : rows) {
    width = std::max(width, row.name.size());
    total += row.time;
  }
  constexpr const char* kRow = "  {:<{}} {:>7} {:>9} {:>11} {:>11} {:>6}{}\n";
  if (!rows.empty())
    text += fmt::format(kRow, "", width, "Count", "Simulated", "Each", "In all", "Share", "");
  for (const SummaryRow& row : rows) {
    text += fmt::format(kRow, row.name, width, with_commas(row.count),
                        row.timed != 0 ? with_commas(row.timed) : "",
                        duration(row.time / row.count), duration(row.time),
                        fmt::format("{:.1f}%", total > 0 ? 100 * row.time / total : 0),
                        row.has_estimate ? "  estimated" : "");
  }
  if (std::ranges::any_of(journal.launches, is_blas_kernel, &LaunchRecord::kernel))
    text += fmt::format("hgemmsim_blas_*: {}\n", kBlasNote);
  if (std::ranges::any_of(
          rows, [](const SummaryRow& row) { return row.name.starts_with("Page faults"); }))
    text +=
        "The times of page faults follow published figures, and were not measured by this "
        "project.\n";
  return text + trust_note(gpu.name, gpu.trust);
}

std::string json_summary(const Journal& journal, const GpuConfig& gpu) {
  const auto extents = [](const Dim3& size) { return Json{size.x, size.y, size.z}; };
  Json launches = Json::array();
  for (const LaunchRecord& launch : journal.launches) {
    Json& item =
        launches.emplace_back(Json{{"number", launch.number},
                                   {"kernel", launch.kernel},
                                   {"grid", extents(launch.grid)},
                                   {"block", extents(launch.block)},
                                   {"effort", kEffortNames[static_cast<int>(launch.effort)]}});
    if (is_blas_kernel(launch.kernel)) item["note"] = kBlasNote;
    if (launch.effort == Effort::faulted || launch.effort == Effort::captured) continue;
    item.update(
        {{"timed_as", launch.timed_as}, {"cycles", launch.cycles}, {"time_us", launch.time_us}});
    if (launch.is_estimate) item["estimated"] = true;
    if (launch.has_typical_values) item["typical_values"] = true;
  }
  Json tasks = Json::array();
  Json processes = Json::array();
  for (std::size_t process = 0; process < journal.processes.size(); ++process) {
    processes.push_back({{"time_us", journal.processes[process].host_us}});
    for (const Timeline::Entry& entry : journal.processes[process].tasks) {
      if (entry.task.name.empty()) continue;
      Json& item = tasks.emplace_back(Json{{"name", entry.task.name},
                                           {"process", process},
                                           {"stream", entry.task.stream},
                                           {"queued_us", entry.queued},
                                           {"start_us", entry.start},
                                           {"end_us", entry.end}});
      item.update(task_details(entry.task));
    }
  }
  return json_text({{"format", "hgemmsim program"},
                    {"format_version", 1},
                    {"simulator_version", version()},
                    {"gpu", gpu.name},
                    {"trust", trust_json(gpu.trust)},
                    {"exit_status", journal.exit_status},
                    {"time_us", host_time(journal)},
                    {"gpus", journal.gpus},
                    {"processes", std::move(processes)},
                    {"launches", std::move(launches)},
                    {"tasks", std::move(tasks)}},
                   2) +
         "\n";
}

std::string stream_trace(const Journal& journal) {
  PerfettoWriter writer;
  for (const ProcessRecord& record : journal.processes) {
    writer.begin_process(journal.is_shared
                             ? fmt::format("Process {}", &record - journal.processes.data())
                             : "Streams");
    std::vector<Timeline::Entry> entries = record.tasks;
    std::ranges::stable_sort(entries, std::less{}, &Timeline::Entry::start);
    StreamTracks tracks(writer, journal.gpus > 1);
    for (const Timeline::Entry& entry : entries) {
      if (entry.task.name.empty()) continue;
      const int track = tracks.place(entry.task, entry.start, entry.end);
      writer.add_slice(track, entry.start, entry.end - entry.start, json_text(entry.task.name),
                       json_text(task_details(entry.task)));
    }
  }
  return writer.document();
}

}  // namespace hgemmsim::cuda

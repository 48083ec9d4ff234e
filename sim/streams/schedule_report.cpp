#include <fmt/format.h>

#include <cmath>
#include <map>

#include "sim/report/json_text.hpp"
#include "sim/streams/schedule.hpp"

namespace hgemmsim::cuda {
namespace {

struct TaskLook {
  const char *kind, *mark;
  Ink ink;
};

TaskLook look_of(const Task& task) {
  if (task.kind == Task::Kind::kernel) return {"kernel", "█", Ink::green};
  return task.kind == Task::Kind::to_device ? TaskLook{"to_device", "↓", Ink::blue}
                                            : TaskLook{"from_device", "↑", Ink::magenta};
}

}  // namespace

std::string schedule_text(const Schedule& schedule, const ScheduleRun& run, const GpuConfig& gpu,
                          int columns, Pen pen) {
  using Row = std::vector<std::string>;
  const auto draw = [&](Row& row, double from, double until, const std::string& mark) {
    row.resize(columns, " ");
    const int first = std::min<int>(from / run.time_us * columns, columns - 1);
    const int end = std::clamp<int>(std::lround(until / run.time_us * columns), first + 1, columns);
    std::fill(row.begin() + first, row.begin() + end, mark);
  };
  std::map<int, Row> streams;
  for (const Timeline::Entry& entry : run.tasks) {
    const TaskLook look = look_of(entry.task);
    draw(streams[entry.task.stream], entry.start, entry.end, pen(look.ink, look.mark));
  }
  Row host;
  draw(host, 0, run.queued_us, "+");

  std::string text = pen(Ink::bold, printable(schedule.name));
  for (const auto& [name, value] : schedule.params)
    text += fmt::format(" {}={}", name, number_text(value));
  text += fmt::format(" on the {}\n{} for {}{}. The host's calls take {}.\n\n{:<11}{}\n", gpu.name,
                      pen(Ink::bold, duration(run.time_us)), counted(run.tasks.size(), "step"),
                      schedule.is_graph ? " in one graph" : "", duration(run.queued_us), "host",
                      fmt::join(host, ""));
  for (const auto& [number, row] : streams)
    text += fmt::format("stream {:<4}{}\n", number, fmt::join(row, ""));
  return text + pen(Ink::faint, "\n+ calls   █ kernel   ↓ copy to the device   ↑ copy from it") +
         "\n";
}

std::string schedule_json(const Schedule& schedule, const ScheduleRun& run, const GpuConfig& gpu) {
  Json json = {
      {"format", "hgemmsim schedule"}, {"format_version", 1},       {"schedule", schedule.name},
      {"params", Json::object()},      {"gpu", gpu.name},           {"graph", schedule.is_graph},
      {"time_us", run.time_us},        {"queued_us", run.queued_us}};
  for (const WorkloadParam& param : schedule.params)
    std::visit([&](auto value) { json["params"][param.name] = value; }, param.value);
  for (const Timeline::Entry& entry : run.tasks) {
    json["tasks"].push_back({{"name", entry.task.name},
                             {"kind", look_of(entry.task).kind},
                             {"stream", entry.task.stream},
                             {"queued_us", entry.queued},
                             {"start_us", entry.start},
                             {"end_us", entry.end}});
  }
  return json_text(json, 2) + "\n";
}

}  // namespace hgemmsim::cuda

#include <map>

#include "sim/streams/schedule.hpp"
#include "sim/streams/task_costs.hpp"

namespace hgemmsim::cuda {

ScheduleRun run_schedule(Session& session, const Schedule& schedule, RunOptions options) {
  const GpuConfig& gpu = session.gpu();
  options.timing_only = true;
  std::map<std::string, Task> launches;
  const auto task_of = [&](const ScheduleStep& step) {
    if (!step.kernel) {
      return link_task(gpu, step.to_device ? "Copy to the device" : "Copy from the device",
                       step.to_device, step.pinned, step.bytes);
    }
    const std::string key = step.kernel->file.string() + " " + step.kernel->params_text();
    if (!launches.contains(key)) {
      const Report report = session.run({*step.kernel, options}).report;
      launches[key] = kernel_task(report.statistics, report.launch.grid.count(),
                                  resident_blocks(gpu, report.program, report.launch));
      launches[key].name = report.name;
    }
    return launches[key];
  };

  Timeline timeline;
  if (schedule.is_graph) timeline.spend(host_call_us(gpu.host, false));
  std::map<int, Timeline::Id> last_of_stream;
  for (const ScheduleStep& step : schedule.steps) {
    Task task = task_of(step);
    task.stream = step.stream;
    if (schedule.is_graph) {
      task.latency -= task.saved_in_graph;
    } else {
      timeline.spend(host_call_us(gpu.host, !step.kernel));
    }
    std::vector<Timeline::Id> after = step.after;
    if (last_of_stream.contains(step.stream)) after.push_back(last_of_stream[step.stream]);
    const Timeline::Id id = last_of_stream[step.stream] = timeline.add(std::move(task), after);
    // A call that copies pageable memory returns only when the copy is done.
    if (!step.kernel && !step.pinned && !schedule.is_graph) timeline.wait({&id, 1});
  }
  const double queued_us = timeline.host_time();
  if (timeline.wait_for_all()) timeline.spend(gpu.host.wake_ns / 1000);
  return {{timeline.entries().begin(), timeline.entries().end()}, queued_us, timeline.host_time()};
}

}  // namespace hgemmsim::cuda

#include "sim/driver/time_launch.hpp"

#include <sys/resource.h>

namespace hgemmsim {

void time_launch(Report& report, const RunOptions& options, const NextSource& next_source) {
  Device device(report.gpu);
  if (options.warm) device.run(next_source(false), options.timing);
  TraceSource& source = next_source(true);
  const Stopwatch simulation;
  report.statistics = device.run(source, options.timing);
  report.warm = options.warm;
  report.host.simulation_seconds = simulation.seconds();
  report.host.threads = options.timing.threads;
}

void finish_host_figures(Report& report, const Stopwatch& start) {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  report.host.peak_memory_bytes = usage.ru_maxrss * std::uint64_t{1024};
  report.host.wall_seconds = start.seconds();
}

}  // namespace hgemmsim

#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "sim/report/report.hpp"
#include "sim/trace/trace_source.hpp"

namespace hgemmsim::estimate {

/// A kernel on a GPU, with one choice of its workload's parameters. No buffer is allocated.
/// A block that is in no cluster counts as a cluster of its own.
class Problem {
 public:
  /// The launch of `report`, which must outlive it and all that is made from it.
  Problem(const Report& report, Workload workload);

  const Workload& workload() const { return workload_; }
  const GpuConfig& gpu() const { return report_->gpu; }
  const Program& program() const { return report_->program; }
  const Launch& launch() const { return launch_; }
  std::int64_t param(std::size_t index) const;

  /// Whether a branch or an address depends on global memory. If so, source() cannot run it.
  bool follows_data() const;

  std::uint64_t clusters() const;
  /// How many clusters the GPU holds at once, and how many blocks an SM does.
  std::uint64_t wave() const;
  int blocks_per_sm() const { return report_->occupancy.blocks_per_sm; }

  /// With another value for an integer parameter. None if the workload does not allow it, or if
  /// the code or the shape of the launch would change.
  std::optional<Problem> with(std::size_t index, std::int64_t value) const;

  /// Executes the real launch, but shows only `count` of its clusters, from `first`. This must
  /// outlive it.
  std::unique_ptr<TraceSource> source(std::uint64_t first, std::uint64_t count) const;

 private:
  const Report* report_;
  Workload workload_;
  Launch launch_;
};

}  // namespace hgemmsim::estimate

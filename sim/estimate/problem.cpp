#include "sim/estimate/problem.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "sim/estimate/cluster_range.hpp"
#include "sim/functional/executor.hpp"
#include "sim/isa/cluster.hpp"
#include "sim/timing/cluster_dispatcher.hpp"
#include "sim/workload/buffers.hpp"
#include "sim/workload/make_launch.hpp"
#include "sim/workload/tensor_maps.hpp"

namespace hgemmsim::estimate {
namespace {

bool has_same_shape(const Workload& changed, const Workload& original) {
  // The original's flags may end with some from the command line.
  return changed.grid == original.grid && changed.block == original.block &&
         changed.cluster == original.cluster && changed.shared_bytes == original.shared_bytes &&
         std::ranges::mismatch(changed.flags, original.flags).in1 == changed.flags.end();
}

}  // namespace

Problem::Problem(const Report& report, Workload workload)
    : report_(&report),
      workload_(std::move(workload)),
      launch_(make_launch(workload_, report.program)) {
  check_cluster(launch_);
}

std::int64_t Problem::param(std::size_t index) const {
  const auto* value = std::get_if<std::int64_t>(&workload_.params[index].value);
  return value != nullptr ? *value : 0;
}

bool Problem::follows_data() const {
  return needs_global_data(program(), Values::for_timing, !workload_.tensor_maps.empty());
}

std::uint64_t Problem::clusters() const { return cluster_grid(launch_).count(); }

std::uint64_t Problem::wave() const {
  if (launch_.cluster.count() == 1)
    return static_cast<std::uint64_t>(blocks_per_sm()) * gpu().sm.count;
  std::uint64_t placed = 0;
  timing::ClusterDispatcher(gpu(), launch_, blocks_per_sm(), 0)
      .dispatch(1, [&](std::span<const int>, std::uint64_t, Cycle) { ++placed; });
  return std::max<std::uint64_t>(placed, 1);
}

std::optional<Problem> Problem::with(std::size_t index, std::int64_t value) const try {
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(workload_.file, ignored)) return std::nullopt;
  std::vector<std::string> overrides = workload_.overrides;
  overrides.push_back(fmt::format("{}={}", workload_.params[index].name, value));
  Workload changed = load_workload(workload_.file.string(), overrides, gpu().sm.count);
  if (!has_same_shape(changed, workload_)) return std::nullopt;
  return Problem(*report_, std::move(changed));
} catch (const InputError&) {
  return std::nullopt;
}

std::unique_ptr<TraceSource> Problem::source(std::uint64_t first, std::uint64_t count) const {
  std::vector<TensorMapBytes> maps = encode_tensor_maps(workload_);
  std::vector<MemoryRegion> regions = memory_regions_without_data(workload_);
  add_tensor_map_regions(workload_, maps, regions);
  auto whole = make_executor(program(), launch_, std::move(regions), gpu(), Values::for_timing);
  return std::make_unique<ClusterRange>(std::move(whole), first, count, std::move(maps));
}

}  // namespace hgemmsim::estimate

#include "sim/driver/run.hpp"

#include <sched.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <atomic>
#include <memory>
#include <numeric>
#include <thread>
#include <utility>

#include "sim/base/platform/thread_team.hpp"
#include "sim/driver/forecaster.hpp"
#include "sim/driver/read_module.hpp"
#include "sim/driver/time_launch.hpp"
#include "sim/estimate/estimate.hpp"
#include "sim/functional/executor.hpp"
#include "sim/isa/unsupported_sass.hpp"
#include "sim/report/figures.hpp"
#include "sim/workload/argument_types.hpp"
#include "sim/workload/kernel_code.hpp"
#include "sim/workload/make_launch.hpp"
#include "sim/workload/tensor_maps.hpp"
#include "sim/workload/variables.hpp"

namespace hgemmsim {
namespace {

/// No timing depends on the memory's size, so the launch can still be simulated.
void warn_if_buffers_exceed_memory(const Workload& workload, const GpuConfig& gpu) {
  std::uint64_t bytes = 0;
  for (const BufferSpec& buffer : workload.buffers) bytes += buffer.bytes();
  if (std::cmp_less_equal(bytes, gpu.dram.bytes)) return;
  spdlog::warn(
      "{}: its buffers take {}, but {} has only {} of memory (dram.size), so the real GPU could "
      "not run it",
      workload.name, byte_size(bytes), gpu.name, byte_size(gpu.dram.bytes));
}

/// All of a report that is known before the launch.
Report describe_workload(const Workload& workload, const GpuConfig& gpu,
                         const RunOptions& options) {
  Report report{.name = workload.name,
                .params = workload.params,
                .mode = options.timing_only ? RunMode::timing_only : RunMode::values,
                .gpu = gpu,
                .program = load_program(workload, gpu, options.isa)};
  if (workload.gemm) report.operations = workload.gemm->operations();
  report.launch = make_launch(workload, report.program);
  check_argument_types(workload, report.program.name, gpu);
  check_box_sizes(workload, gpu.shared.carve_outs.back());
  report.occupancy = compute_occupancy(gpu, report.program, report.launch);
  warn_if_buffers_exceed_memory(workload, gpu);
  return report;
}

/// Makes buffers that take memory only once the result, as the executor's, has filled them.
RegionFiller reserve_buffers(const Workload& workload, std::vector<Buffer>& buffers) {
  for (const BufferSpec& spec : workload.buffers) buffers.push_back(Buffer::reserve(spec));
  const auto filled = std::make_shared<std::vector<std::atomic<std::uint64_t>>>(buffers.size());
  return [&workload, &buffers, filled](std::size_t region) {
    if (region >= buffers.size()) return;
    (*filled)[region] = buffers[region].spec().bytes();
    require_host_memory(workload,
                        std::accumulate(filled->begin(), filled->end(), std::uint64_t{0}));
    buffers[region].reset();
  };
}

/// Returns false if the launch must be simulated in full.
bool try_estimate(const Workload& workload, Report& report, const RunOptions& options) {
  const Stopwatch simulation;
  report.warm = options.warm;
  const TimingOptions timing = with_forecast(options, report, {}).timing;
  if (!estimate_launch(workload, report, timing, options.estimate_budget)) {
    spdlog::info("simulating {} in full: {}", report.name, report.in_full_because);
    return false;
  }
  report.host.simulation_seconds = simulation.seconds();
  report.host.threads = options.timing.threads;
  return true;
}

CheckResult check_product(const Workload& workload, const std::vector<Buffer>& buffers,
                          const Program& program, int threads) {
  return check_gemm(workload, buffers, infer_accumulator(program),
                    [&](int count, const std::function<void(int)>& task) {
                      timing::ThreadTeam(std::clamp(threads, 1, count))
                          .run(count, [&](int index, int /*member*/) { task(index); });
                    });
}

}  // namespace

int available_threads() {
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) return CPU_COUNT(&allowed);
  return std::max(1U, std::thread::hardware_concurrency());
}

Program load_program(const Workload& workload, const GpuConfig& gpu, std::optional<Isa> isa) {
  const KernelText code = load_kernel_text(workload, gpu, isa);
  const std::optional<std::uint64_t> base = module_base(workload);
  Program program = read_kernel(code, choose_kernel(workload, kernel_names(code)), gpu, base);
  if (base) bind_variables(workload, module_variables(code, *base), program);
  return program;
}

RunResult run_workload(const Workload& workload, const GpuConfig& gpu, const RunOptions& options,
                       const SourceWrapper& wrap) try {
  const Stopwatch start;
  Report report = describe_workload(workload, gpu, options);
  if (options.estimate_budget != 0 && options.timing_only && !wrap &&
      try_estimate(workload, report, options)) {
    finish_host_figures(report, start);
    return {std::move(report)};
  }

  const Values values = options.timing_only ? Values::for_timing
                        : options.checks    ? Values::checked
                                            : Values::all;
  const bool has_data = needs_global_data(report.program, values) || !options.timing_only;
  std::vector<Buffer> buffers;
  RegionFiller fill;
  if (!options.timing_only) {
    buffers = make_buffers(workload);
  } else if (has_data) {
    fill = reserve_buffers(workload, buffers);
  }
  std::vector<TensorMapBytes> tensor_maps = encode_tensor_maps(workload);
  std::vector<MemoryRegion> regions =
      has_data ? memory_regions(buffers) : memory_regions_without_data(workload);
  add_tensor_map_regions(workload, tensor_maps, regions);

  LaunchEffects effects;
  std::unique_ptr<TraceSource> executor;
  const LookAhead look_ahead = [&] { return expect_of_launch(workload, report); };
  time_launch(report, with_forecast(options, report, look_ahead),
              [&](bool reported) -> TraceSource& {
                executor.reset();
                if (reported && options.warm && !fill)
                  std::ranges::for_each(buffers, &Buffer::reset);
                executor = make_executor(report.program, report.launch, regions, gpu, values,
                                         options.timing_only ? nullptr : &effects, fill);
                return reported && wrap ? wrap(*executor) : *executor;
              });
  executor.reset();

  if (options.timing_only) {
    buffers.clear();
  } else if (workload.gemm) {
    report.check = check_product(workload, buffers, report.program, options.timing.threads);
  }
  if (values == Values::checked) report.set_hazards(std::move(effects.hazards));
  finish_host_figures(report, start);
  return {std::move(report), std::move(buffers), std::move(effects.printed)};
} catch (const UnsupportedSass& refusal) {
  if (options.isa || !has_ptx(workload)) throw;
  spdlog::warn("{}\nTrying its PTX instead, which is timed less well.",
               with_plain_names(refusal.what()));
  RunOptions as_ptx = options;
  as_ptx.isa = Isa::ptx;
  return run_workload(workload, gpu, as_ptx, wrap);
}

}  // namespace hgemmsim

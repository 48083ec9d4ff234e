#include <spdlog/spdlog.h>

#include <algorithm>
#include <atomic>
#include <memory>
#include <numeric>
#include <utility>

#include "sim/base/platform/thread_team.hpp"
#include "sim/driver/prepared_launch.hpp"
#include "sim/driver/read_module.hpp"
#include "sim/report/figures.hpp"
#include "sim/workload/argument_types.hpp"
#include "sim/workload/make_launch.hpp"
#include "sim/workload/tensor_maps.hpp"

namespace hgemmsim {
namespace {

/// Timing does not depend on the size of device memory, so the launch is still simulated.
void warn_if_buffers_exceed_memory(const Workload& workload, const GpuConfig& gpu) {
  std::uint64_t bytes = 0;
  for (const BufferSpec& buffer : workload.buffers) bytes += buffer.bytes();
  if (std::cmp_less_equal(bytes, gpu.dram.bytes)) return;
  spdlog::warn(
      "{}: its buffers take {}, but {} has only {} of memory (dram.size), so the real GPU could "
      "not run it",
      workload.name, byte_size(bytes), gpu.name, byte_size(gpu.dram.bytes));
}

/// Reads and checks the launch, and returns the part of its report that needs no simulation.
Report describe_workload(const Workload& workload, const GpuConfig& gpu,
                         const RunOptions& options) {
  Report report{.name = workload.name,
                .params = workload.params,
                .mode = options.timing_only ? RunMode::timing_only : RunMode::values,
                .gpu = gpu,
                .program = load_program(workload, gpu, options.isa, options.as_written)};
  if (workload.gemm) report.operations = workload.gemm->operations();
  report.launch = as_launched_on(gpu, report.program, make_launch(workload, report.program));
  check_argument_types(workload, report.program.name, gpu);
  check_box_sizes(workload, gpu.shared.carve_outs.back());
  report.occupancy = compute_occupancy(gpu, report.program, report.launch);
  warn_if_buffers_exceed_memory(workload, gpu);
  return report;
}

/// Reserves buffers that take no host memory until the executor calls the returned filler.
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

CheckResult check_product(const Workload& workload, const std::vector<Buffer>& buffers,
                          const Report& report, const TimingOptions& options) {
  // The tasks run in batches, between which `on_progress` may interrupt the check.
  const int batch = 2 * options.threads;
  const std::uint64_t blocks = workload.grid.count();
  const auto run_tasks = [&](int count, const std::function<void(int)>& task) {
    ThreadTeam team(std::clamp(options.threads, 1, count));
    for (int first = 0; first < count; first += batch) {
      team.run(std::min(batch, count - first),
               [&](int index, int /*member*/) { task(first + index); });
      if (options.on_progress) options.on_progress({blocks, blocks});
    }
  };
  const int fp8_bits = report.gpu.datapath.tensor.arithmetic.fp8_fraction_bits;
  return check_gemm(workload, buffers, infer_accumulator(report.program, fp8_bits), run_tasks);
}

class PreparedWorkload final : public PreparedLaunch {
 public:
  PreparedWorkload(const Workload& workload, const GpuConfig& gpu, const RunOptions& options)
      : workload_(workload), values_(values_for(options)), timing_(options.timing) {
    report = describe_workload(workload, gpu, options);
    tensor_maps_ = encode_tensor_maps(workload);
  }

  std::unique_ptr<TraceSource> open() override {
    if (values_ != Values::for_timing) {
      if (buffers_.empty())
        buffers_ = make_buffers(workload_);
      else
        std::ranges::for_each(buffers_, &Buffer::reset);
      return execute(memory_regions(buffers_), values_, &effects_);
    }
    if (!needs_global_data(report.program, values_))
      return execute(memory_regions_without_data(workload_), values_);
    buffers_.clear();
    RegionFiller fill = reserve_buffers(workload_, buffers_);
    return execute(memory_regions(buffers_), values_, nullptr, std::move(fill));
  }

  std::unique_ptr<TraceSource> open_without_data() const override {
    if (needs_global_data(report.program, Values::for_timing, !tensor_maps_.empty()))
      return nullptr;
    return execute(memory_regions_without_data(workload_), Values::for_timing);
  }

  std::optional<EstimateInput> estimate_input() const override {
    EstimateInput input{report.program, report.launch, report.gpu,
                        memory_regions_without_data(workload_)};
    add_tensor_map_regions(workload_, tensor_maps_, input.regions);
    return input;
  }

  RunResult finish() override {
    if (values_ == Values::for_timing) return {std::move(report)};
    if (workload_.gemm) report.check = check_product(workload_, buffers_, report, timing_);
    if (values_ == Values::checked) report.set_hazards(std::move(effects_.hazards));
    return {std::move(report), std::move(buffers_), std::move(effects_.printed)};
  }

 private:
  std::unique_ptr<TraceSource> execute(std::vector<MemoryRegion> regions, Values values,
                                       LaunchEffects* effects = nullptr,
                                       RegionFiller fill = {}) const {
    add_tensor_map_regions(workload_, tensor_maps_, regions);
    return make_executor(report.program, report.launch, std::move(regions), report.gpu, values,
                         effects, std::move(fill));
  }

  const Workload& workload_;
  Values values_;
  TimingOptions timing_;
  mutable std::vector<TensorMapBytes> tensor_maps_;  ///< A MemoryRegion points to writable bytes.
  std::vector<Buffer> buffers_;
  LaunchEffects effects_;
};

}  // namespace

std::unique_ptr<PreparedLaunch> prepare_workload(const Workload& workload, const GpuConfig& gpu,
                                                 const RunOptions& options) {
  return std::make_unique<PreparedWorkload>(workload, gpu, options);
}

}  // namespace hgemmsim

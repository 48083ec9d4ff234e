#include "sim/timing/device.hpp"

#include <algorithm>
#include <optional>
#include <utility>

#include "sim/isa/operand_access.hpp"
#include "sim/timing/launch_run.hpp"
#include "sim/timing/summary.hpp"

namespace hgemmsim {
namespace {

using timing::FetchCache;
using timing::Kernel;
using timing::MemorySystem;

constexpr std::uint64_t kCodeAddress = 0x5000'0000'0000;

Kernel prepare_kernel(const GpuConfig& gpu, TraceSource& source, const TimingOptions& options) {
  const Program& program = source.program();
  Kernel kernel{gpu,
                source,
                program,
                timing::decode_operations(program, gpu),
                compute_occupancy(gpu, program, source.launch()),

                options.max_warp_instructions,
                0,
                options.observer,
                options.observed_sm};
  for (const timing::Operation& operation : kernel.operations) {
    if (operation.partial_limit > 0) kernel.counted_counters |= 1 << operation.partial_counter;
    kernel.uses_tcgen05 |= is_tcgen05_work(operation.opcode);
  }
  return kernel;
}

}  // namespace

struct Device::State {
  explicit State(GpuConfig config)
      : gpu(std::move(config)),
        memory(gpu),
        instruction_caches(gpu.sm.count, FetchCache::for_instructions(gpu.fetch)) {}

  GpuConfig gpu;
  MemorySystem memory;
  std::vector<FetchCache> instruction_caches;
  std::optional<std::string> cached_code;  ///< The hash of the code in the instruction caches.
  Cycle now = 0;
};

Device::Device(const GpuConfig& gpu) : state_(std::make_unique<State>(gpu)) {}
Device::~Device() = default;

void Device::reset() { state_ = std::make_unique<State>(state_->gpu); }

Statistics Device::run(TraceSource& source, const TimingOptions& options) {
  State& state = *state_;
  Kernel kernel = prepare_kernel(state.gpu, source, options);
  const Program& program = kernel.program;
  const Cycle start = state.now + launch_overhead_cycles(state.gpu);
  kernel.is_cold = std::exchange(state.cached_code, program.code_hash) != program.code_hash;
  if (kernel.is_cold) {
    for (FetchCache& cache : state.instruction_caches)
      cache.clear(start + state.gpu.fetch.cold_latency);
  }

  state.memory.set_sm_clock(state.gpu.clocks.sm_mhz);
  state.memory.clear_sample();
  state.memory.set_remote_ranges(options.remote_ranges);
  const MemorySystem::Activity before = state.memory.activity();
  const std::uint64_t code_and_constants =
      std::min<std::uint64_t>(program.instructions.size() * kInstructionBytes,
                              state.gpu.fetch.preload_bytes) +
      program.parameter_base + source.launch().arguments.size();
  state.memory.prefetch(kCodeAddress, code_and_constants, state.now);
  if (options.observer != nullptr) options.observer->on_launch(start);

  timing::LaunchRun launch(kernel, options.threads, options.sampler, state.memory,
                           state.instruction_caches, start);
  state.now = std::max(start, launch.run(options.on_progress, options.scaling));
  timing::LaunchTotals totals = timing::add_up(kernel, launch, start, state.now);
  totals.memory = state.memory.activity().since(before);
  if (options.sampler != nullptr) options.sampler->finish(totals);
  return timing::summarise(kernel, std::move(totals));
}

}  // namespace hgemmsim

#include "sim/cuda/command_processor.hpp"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <cstring>

#include "sim/isa/grid_workspace.hpp"
#include "sim/streams/task_costs.hpp"

namespace hgemmsim::cuda {
namespace {

/// Converts GB/s to bytes per microsecond, and microseconds to nanoseconds.
constexpr double kThousand = 1000;

Error error_of_fault(const KernelFault& fault) {
  switch (fault.kind()) {
    case KernelFault::Kind::assertion:
      return Error::assertion;
    case KernelFault::Kind::out_of_bounds:
      return Error::illegal_address;
    case KernelFault::Kind::misaligned:
      return Error::misaligned_address;
    case KernelFault::Kind::illegal_instruction:
      return Error::illegal_instruction;
    case KernelFault::Kind::hang:
      return Error::launch_timeout;
    default:
      return Error::launch_failure;
  }
}

}  // namespace

Residence residence_of(Address address, AddressSpace& memory) {
  const Allocation* allocation = memory.find(address);
  if (allocation == nullptr) {
    if (AddressSpace::is_device_range(address)) return Residence::device;
    return memory.find_registered(address) != nullptr ? Residence::pinned : Residence::pageable;
  }
  const bool on_device =
      allocation->kind == Allocation::Kind::device || allocation->kind == Allocation::Kind::managed;
  return on_device ? Residence::device : Residence::pinned;
}

Task CommandProcessor::perform(const Work& work, int gpu) {
  if (fault_ != Error::none) return {};
  stream_gpu_ = gpu;
  memory_.select_variables(gpu);
  return std::visit([this](const auto& kind) { return this->task_for(kind); }, work);
}

void CommandProcessor::reset() {
  fault_ = Error::none;
  stack_limit_ = 0;
  for (Launcher& launcher : launchers_) launcher.flush_caches();
}

void CommandProcessor::fail(Error error, const std::string& message) {
  spdlog::error("{}", message);
  fault_ = error;
  (error == Error::not_supported ? journal_.refused : journal_.faulted) = true;
}

Launcher& CommandProcessor::idle_launcher(int gpu) {
  for (Launcher& launcher : launchers_) {
    if (launcher.gpu() == gpu && !busy_launchers_.contains(&launcher)) return launcher;
  }
  return launchers_.emplace_back(options_, journal_, memory_, deferred_, gpu);
}

int CommandProcessor::gpu_of(Address address) {
  const Allocation* allocation = memory_.find(address);
  return allocation != nullptr && allocation->kind == Allocation::Kind::device ? allocation->gpu
                                                                               : stream_gpu_;
}

std::unique_ptr<PollingKernel> CommandProcessor::prepare(const KernelWork& work, int gpu) {
  Launcher& launcher = idle_launcher(work.gpu.value_or(gpu));
  busy_launchers_.insert(&launcher);
  const std::shared_ptr<Launcher> lease(&launcher,
                                        [this](Launcher* done) { busy_launchers_.erase(done); });
  return std::make_unique<PollingKernel>(
      memory_,
      [this, lease, work](const ExecutorAdapter& adapter) { return launch(*lease, work, adapter); },
      [&launcher] { launcher.note_host_wait(); });
}

Task CommandProcessor::task_for(const KernelWork& work) {
  return launch(idle_launcher(work.gpu.value_or(stream_gpu_)), work, {});
}

Task CommandProcessor::launch(Launcher& launcher, const KernelWork& work,
                              const ExecutorAdapter& adapter) {
  const std::size_t number = journal_.launches.size() + 1;
  memory_.select_variables(launcher.gpu());
  launcher.set_stack_limit(stack_limit_);
  if (options_.cold_caches) launcher.flush_caches();
  try {
    return launcher.run(*work.function, work.launch, printed_, adapter);
  } catch (const KernelFault& fault) {
    const Program& program = work.function->program();
    const bool lacks_barrier = !work.launch.is_cooperative &&
                               error_of_fault(fault) == Error::launch_failure &&
                               uses_grid_workspace(program);
    const char* const advice =
        "\nThe kernel uses the grid's barrier, which traps unless it is launched with "
        "cudaLaunchCooperativeKernel or the cooperative attribute.";
    std::string cause = lacks_barrier ? advice : "";
    for (const Allocation* named : deferred_.named_by(program, work.launch)) {
      if (named->kind != Allocation::Kind::device || memory_.can_reach(launcher.gpu(), named->gpu))
        continue;
      cause = fmt::format(
          "\nThe kernel runs on GPU {}, and {} is on GPU {}. That needs "
          "cudaDeviceEnablePeerAccess.",
          launcher.gpu(), named->name, named->gpu);
    }
    fail(error_of_fault(fault),
         fmt::format("launch {}: {}{}", number, with_plain_names(fault.what()), cause));
    return {};
  }
}

Task CommandProcessor::task_for(const CopyWork& work) {
  const auto& [to, from, width, height, depth, staged] = work;
  if (staged != nullptr) {
    memory_.write(to.address, *staged);
    return transfer(work);
  }
  const bool is_dense = height == 1 || (to.pitch == width && from.pitch == width);
  std::optional<Address> unwritten;
  for (std::uint64_t slice = 0; slice < depth; ++slice) {
    for (std::uint64_t row = 0; row < (is_dense ? 1 : height); ++row) {
      const auto found = memory_.copy(to.address + slice * to.slice_pitch + row * to.pitch,
                                      from.address + slice * from.slice_pitch + row * from.pitch,
                                      is_dense ? width * height : width);
      if (!unwritten) unwritten = found;
    }
  }
  if (unwritten) warn_of_unwritten_source(*unwritten);
  return transfer(work);
}

Task CommandProcessor::transfer(const CopyWork& work) {
  const Residence target = residence_of(work.to.address, memory_);
  const Residence source =
      work.staged != nullptr ? Residence::pageable : residence_of(work.from.address, memory_);
  const int to = gpu_of(work.to.address);
  const int from = gpu_of(work.from.address);
  memory_.paging().populate(work.to.address, work.bytes(), to);
  if (target != Residence::device && source != Residence::device) return {};
  if (target == source) {
    if (from == to)
      return within_device("Copy within the device", to, work.bytes(), 2 * work.bytes());
    return peer_task(gpu_, from, to, memory_.can_reach(from, to) || memory_.can_reach(to, from),
                     work.bytes());
  }
  const bool to_device = target == Residence::device;
  Task task = link_task(gpu_, to_device ? "Copy to the device" : "Copy from the device", to_device,
                        (to_device ? source : target) == Residence::pinned, work.bytes());
  task.gpu = to_device ? to : from;
  return task;
}

Task CommandProcessor::task_for(const FillWork& work) {
  constexpr std::uint64_t kPieceBytes = 1 << 16;
  const std::uint64_t row_bytes = work.width * work.element_bytes;
  std::vector<std::byte> piece(std::min(row_bytes, kPieceBytes));
  for (std::size_t i = 0; i < piece.size(); ++i)
    piece[i] = static_cast<std::byte>(work.value >> 8 * (i & (work.element_bytes - 1)));
  for (std::uint64_t row = 0; row < work.height; ++row) {
    for (std::uint64_t at = 0; at < row_bytes; at += piece.size()) {
      memory_.write(work.to.address + row * work.to.pitch + at,
                    std::span(piece).first(std::min(row_bytes - at, kPieceBytes)));
    }
  }
  const std::uint64_t bytes = row_bytes * work.height;
  memory_.paging().populate(work.to.address, bytes, stream_gpu_);
  if (residence_of(work.to.address, memory_) == Residence::device)
    return within_device("Fill", gpu_of(work.to.address), bytes, bytes);
  Task task = link_task(gpu_, "Fill on the host", false, true, bytes);
  task.gpu = stream_gpu_;
  return task;
}

Task CommandProcessor::task_for(const PrefetchWork& work) {
  Task task = memory_.paging().prefetch(work.address, work.bytes, work.processor);
  if (work.processor == Paging::kHost) task.gpu = stream_gpu_;
  return task;
}

Task CommandProcessor::task_for(const HostWork& work) {
  flush_prints();
  client_.call_back(work.function, work.arguments);
  return {.name = "Host function", .latency = gpu_.host.wake_ns / kThousand};
}

Task CommandProcessor::task_for(const AllocateWork& work) {
  memory_.revive(work.address);
  return {};
}

Task CommandProcessor::task_for(const FreeWork& work) {
  memory_.release(work.address, {Allocation::Kind::device});
  return {};
}

Task CommandProcessor::task_for(const ValueWork& work) {
  const bool writes = work.operation == ValueWork::Operation::write;
  if (writes)
    memory_.write(work.address, std::as_bytes(std::span(&work.value, 1)).first(work.bytes));
  return {.name = writes ? "Write of a value" : "Wait for a value",
          .latency = gpu_.host.event_ns / kThousand};
}

void CommandProcessor::warn_of_unwritten_source(Address unwritten) {
  const Allocation& source = *memory_.find(unwritten);
  if (!journal_.shown_warnings.insert("a copy of unwritten bytes from " + source.name).second)
    return;
  spdlog::warn(
      "a copy reads device memory that was never written, first at byte {} of {}, which has {}. "
      "On a GPU, fresh memory may hold anything",
      unwritten - source.address, source.name, source.bytes);
}

Task CommandProcessor::within_device(std::string name, int gpu, std::uint64_t bytes,
                                     std::uint64_t traffic) {
  if (std::cmp_greater_equal(traffic, gpu_.l2.bytes)) idle_launcher(gpu).flush_caches();
  Task task{.kind = Task::Kind::on_device,
            .name = std::move(name),
            .latency = launch_overhead_us(gpu_),
            .duration = traffic / peak_dram_gb_per_s(gpu_) / kThousand,
            .bytes = bytes,
            .gpu = gpu};
  task.load_of(Resource::dram) = 1;
  return task;
}

}  // namespace hgemmsim::cuda

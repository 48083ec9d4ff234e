#include "sim/cuda/launcher.hpp"

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include <algorithm>

#include "sim/analysis/profile.hpp"
#include "sim/cuda/calls/limits.hpp"
#include "sim/cuda/capture.hpp"
#include "sim/cuda/page_recorder.hpp"
#include "sim/cuda/path_digest.hpp"
#include "sim/functional/executor.hpp"
#include "sim/functional/slice_obstacles.hpp"
#include "sim/functional/special_registers.hpp"
#include "sim/functional/typical_values.hpp"
#include "sim/streams/task_costs.hpp"
#include "sim/timing/gpc_layout.hpp"

namespace hgemmsim::cuda {
namespace {

/// Whether computing a launch's values would take far longer than its estimate.
bool outweighs_a_sample(const Statistics& statistics, std::uint64_t budget) {
  constexpr std::uint64_t kSamples = 10;
  constexpr std::uint64_t kMultiplyAddsPerInstruction = 128;
  const Counters& work = statistics.counters;
  return (work.warp_instructions + work.tensor_multiply_adds / kMultiplyAddsPerInstruction) /
             kSamples >
         budget;
}

std::string_view as_text(std::span<const std::byte> bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

/// Gives a kernel that recurses the stack that cudaLimitStackSize asks for, if that is more than
/// the default. The frames of a PTX kernel are not the GPU's, so it gets as many of them as the
/// limit would hold of the smallest.
void fit_stack(Program& program, std::uint64_t limit) {
  constexpr std::uint64_t kSmallestFrameBytes = 16;
  if (program.default_stack_bytes == 0) return;
  const std::uint64_t wanted =
      program.isa == Isa::sass ? limit : limit / kSmallestFrameBytes * program.frame_bytes;
  program.local_bytes =
      std::clamp<std::uint64_t>(wanted, program.default_stack_bytes, kMaxStackBytes);
}

/// An allocation's state before a launch that may have to be undone.
class SavedAllocation {
 public:
  explicit SavedAllocation(Allocation& allocation)
      : allocation_(&allocation), bytes_(allocation.data().begin(), allocation.data().end()) {
    if (allocation.written == nullptr) return;
    written_ = std::make_unique<WrittenBytes>(allocation.bytes);
    written_->copy(0, *allocation.written, 0, allocation.bytes);
  }

  void restore() {
    std::ranges::copy(bytes_, allocation_->data().begin());
    allocation_->written = std::move(written_);
    allocation_->known_digest.reset();
  }

 private:
  Allocation* allocation_;
  std::vector<std::byte> bytes_;
  std::unique_ptr<WrittenBytes> written_;
};

}  // namespace

Task Launcher::run(Function& function, const Launch& launch, std::string& printed,
                   const ExecutorAdapter& adapter) {
  if (options_.on_launch) options_.on_launch(journal_.launches.size());
  Program& program = function.program();
  fit_stack(program, stack_limit_);
  function.module->update_constants(program);
  memory_.import_registered();
  const std::uint64_t number = journal_.launches.size() + 1;
  LaunchRecord& record = journal_.launches.emplace_back(
      LaunchRecord{number, function.name, launch.grid, launch.block, Effort::faulted});
  const bool passes = options_.filter.passes(number, function.name);
  const auto capture = [&] {
    if (!passes || options_.capture_folder.empty()) return;
    capture_launch(options_.capture_folder / launch_name(number, function.name), function, launch,
                   memory_);
  };
  if (options_.capture_only) {
    capture();
    record.effort = Effort::captured;
    if (passes) ++journal_.chosen_launches;
    return {.kind = Task::Kind::kernel,
            .name = short_kernel_name(function.name),
            .launch = number,
            .gpu = gpu_};
  }
  History& history = history_of(function, program, launch);
  running_ = &history;
  adapter_ = adapter;
  if (!history.skips_values) deferred_.execute_for(program, launch);
  CurrentLaunch current{program, launch, history, record, passes, digest(history)};

  // A launch that is selected by its number is always timed, so that it gets its own report.
  const bool must_time = options_.time_every_launch || (passes && !options_.filter.numbers.empty());
  auto timing = history.timings.find(previous_);
  effects_.printed.clear();
  effects_.hazards.clear();
  try {
    if (must_time || timing == history.timings.end() || !reuse(current, timing->second)) {
      capture();
      timing = history.timings.insert_or_assign(previous_, simulate(current)).first;
    }
  } catch (const KernelFault&) {
    printed += effects_.printed;
    warn_of_hazards(current);
    warn_of_lost_results(current);
    flush_caches();
    throw;
  }
  printed += history.printed;
  warn_of_hazards(current);
  warn_of_lost_results(current);
  if (history.skips_values) {
    history.is_too_large
        ? deferred_.abandon(program, launch)
        : deferred_.add(history.kernel.deferred, launch, timing->second.task.slots);
    ++journal_.launches_without_values;
  }
  previous_ = &history;
  memory_.export_registered();

  const LaunchRecord& timed = timing->second.record;
  record.timed_as = timed.number;
  record.cycles = timed.cycles;
  record.time_us = timed.time_us;
  record.is_estimate = timed.is_estimate;
  record.has_typical_values = timed.has_typical_values;
  Task task = timing->second.task;
  task.launch = number;
  if (memory_.paging().is_used()) {
    Task faults = memory_.paging().serve_kernel(timing->second.pages, gpu_, task.slots);
    if (faults.faults != 0) task.prelude.push_back(std::move(faults));
  }
  return task;
}

void Launcher::warn_of_hazards(const CurrentLaunch& current) {
  const std::string& kernel = current.record.kernel;
  for (const Hazard& hazard : effects_.hazards) {
    const std::string place =
        fmt::format("{} {} {}", kernel, hazard_name(hazard.kind), hazard.access.pc);
    if (!journal_.shown_warnings.insert(place).second) continue;
    const HazardWords words = hazard_words(hazard, current.program, current.launch);
    spdlog::warn("launch {} ({}): {}. {} {}", current.record.number, short_kernel_name(kernel),
                 words.title, with_plain_names(words.detail), words.advice);
  }
}

void Launcher::warn_of_lost_results(const CurrentLaunch& current) {
  if (!options_.run.timing_only || current.history.skips_values) return;
  std::vector<Allocation*> used = pointed_to(current.launch.arguments, memory_);
  for (const Address address : current.history.touched) used.push_back(memory_.find(address));
  const auto lost = std::ranges::find_if(used, [](const Allocation* allocation) {
    return allocation != nullptr && allocation->results == Allocation::Results::lost;
  });
  if (lost == used.end() ||
      !journal_.shown_warnings.insert("lost results " + current.record.kernel).second)
    return;
  spdlog::warn(
      "launch {} ({}): its time may be wrong. Its addresses or branches depend on memory, and {} "
      "may lack the results of an earlier launch; run without --timing-only to compute them",
      current.record.number, short_kernel_name(current.record.kernel), (*lost)->name);
}

void Launcher::flush_caches() {
  session_.flush_caches();
  previous_ = nullptr;
}

std::vector<Allocation*> Launcher::allocations_for(const Launch& launch) {
  std::vector<Allocation*> allocations = pointed_to(launch.arguments, memory_);
  const std::ptrdiff_t named = std::ssize(allocations);
  for (auto& [address, allocation] : memory_.allocations()) {
    if (std::count(allocations.begin(), allocations.begin() + named, &allocation) == 0)
      allocations.push_back(&allocation);
  }
  std::erase_if(allocations, [&](const Allocation* one) {
    return one->kind == Allocation::Kind::device && !memory_.can_reach(gpu_, one->gpu);
  });
  return allocations;
}

void Launcher::find_remote_memory(const Program& program, const Launch& launch, History& history) {
  std::vector<RemoteRange>& ranges = history.remote_ranges = memory_.paging().remote_ranges(gpu_);
  if (options_.gpus == 1) return;
  const auto link = options_.gpu.peer.link == PeerLink::nvlink ? RemoteRange::Link::nvlink
                                                               : RemoteRange::Link::pcie;
  for (const Allocation* one : history.kernel.is_data_dependent
                                   ? allocations_for(launch)
                                   : deferred_.named_by(program, launch)) {
    if (one->kind != Allocation::Kind::device || one->gpu == gpu_) continue;
    ranges.push_back({one->address, one->address + one->bytes, link});
    history.peers |= 1U << one->gpu;
  }
  std::ranges::sort(ranges, {}, &RemoteRange::begin);
}

Launcher::History& Launcher::history_of(const Function& function, const Program& program,
                                        const Launch& launch) {
  const std::array shape = {launch.grid, launch.block, launch.cluster};
  const auto constants = program.constant_banks.find(kConstantVariableBank);
  std::string key = fmt::format("{} {} {} {} {} ", function.module->base(), function.name,
                                program.local_bytes, launch.has_cluster_size,
                                constants == program.constant_banks.end()
                                    ? 0
                                    : std::hash<std::string_view>()(as_text(constants->second)));
  const auto [entry, is_new] = kernels_.try_emplace(key);
  Kernel& kernel = entry->second;
  if (is_new) {
    kernel.is_data_dependent = needs_global_data(program, Values::for_timing);
    const RunOptions& run = options_.run;
    if (run.timing_only) kernel.deferred = std::make_shared<const Program>(program);
    if (run.timing_only && run.fast && kernel.is_data_dependent)
      kernel.typical = functional::with_typical_values(program);
  }
  key += fmt::format("{} {} {}{}", launch.dynamic_shared_bytes, launch.is_cooperative,
                     as_text(std::as_bytes(std::span(shape))), as_text(launch.arguments));
  History history{kernel};
  find_remote_memory(program, launch, history);
  for (const RemoteRange& range : history.remote_ranges)
    key += fmt::format(" {} {} {}", range.begin, range.end, static_cast<int>(range.link));
  // Addresses are used again after they are freed, perhaps for another kind of memory.
  for (const Allocation* named : pointed_to(launch.arguments, memory_))
    key += named->is_paged() ? fmt::format(" {}", named->bytes) : "";
  return histories_.try_emplace(key, std::move(history)).first->second;
}

std::optional<std::size_t> Launcher::digest(const History& history) {
  if (history.timings.empty()) return std::nullopt;
  std::uint64_t bytes = 0;
  std::size_t hash = 0;
  for (const Address address : history.touched) {
    Allocation* allocation = memory_.find(address);
    if (allocation == nullptr || (bytes += allocation->bytes) > history.max_digest_bytes)
      return std::nullopt;
    hash = mix_bits(hash + address) + allocation->digest();
  }
  return hash;
}

bool Launcher::reuse(CurrentLaunch& current, const Timing& earlier) {
  History& history = current.history;
  if (history.waits_for_host) return false;
  if (history.skips_values && !history.needs_timing) {
    current.record.effort = Effort::repeated;
    return true;
  }
  const bool same_contents = current.contents && current.contents == earlier.contents;
  const bool may_differ = history.needs_timing || history.kernel.is_data_dependent;
  if (current.contents && current.contents == history.fixed_point &&
      (same_contents || !may_differ)) {
    current.record.effort = Effort::repeated;
    return true;
  }
  if (history.needs_timing) return false;
  if (may_differ && !same_contents) {
    if (!takes_same_paths(current, earlier)) return false;
  } else {
    execute(current, allocations_for(current.launch), [&](TraceSource& source) {
      const TimingOptions& timing = options_.run.timing;
      run_untimed(source, earlier.task.slots, timing.max_warp_instructions,
                  {options_.gpu.sm.count, timing.threads});
    });
  }
  current.record.effort = Effort::executed;
  return true;
}

/// Executes the launch untimed, and rolls it back unless its path digest equals that of `earlier`.
bool Launcher::takes_same_paths(CurrentLaunch& current, const Timing& earlier) {
  History& history = current.history;
  if (history.paths_differ || !current.contents) return false;
  std::vector<Allocation*> allocations;
  std::vector<SavedAllocation> saved;
  saved.reserve(history.touched.size());
  for (const Address address : history.touched)
    saved.emplace_back(*allocations.emplace_back(memory_.find(address)));
  try {
    execute(current, allocations, [&](TraceSource& source) {
      current.paths = run_and_digest_paths(source, earlier.task.slots);
    });
    if (current.paths == earlier.paths) return true;
    history.paths_differ = earlier.paths.has_value();
  } catch (const KernelFault&) {
    // The fault may only be an access to an allocation that was not saved.
    history.paths_differ = true;
  }
  for (SavedAllocation& one : saved) one.restore();
  return false;
}

std::optional<Statistics> Launcher::time_without_values(
    CurrentLaunch& current, const std::vector<Allocation*>& allocations) {
  const std::optional<Program>& typical = current.history.kernel.typical;
  try {
    Statistics statistics =
        time_and_report(current, typical ? *typical : current.program, allocations);
    current.record.has_typical_values = typical.has_value();
    return statistics;
  } catch (const functional::SliceObstacle& obstacle) {
    spdlog::debug("launch {} needs its values: {}", current.record.number, obstacle.what());
  } catch (const KernelFault&) {
    // The typical values may be to blame, as when a kernel asserts that its inputs are negative.
    if (!typical) throw;
    flush_caches();
  }
  current.history.skips_values = false;
  deferred_.execute_for(current.program, current.launch);
  return std::nullopt;
}

Statistics Launcher::time_and_report(CurrentLaunch& current, const Program& program,
                                     const std::vector<Allocation*>& allocations) {
  const std::string name = launch_name(current.record.number, current.record.kernel);
  ExecutorAdapter adapter = adapter_;
  if (memory_.paging().is_used()) {
    const int page_bytes = options_.gpu.paging.page_bytes;
    if (current.history.skips_values)
      current.pages = sequential_pages(deferred_.named_by(program, current.launch), page_bytes,
                                       current.launch.grid.count());
    adapter = [&, page_bytes](std::unique_ptr<TraceSource> executor) {
      executor = record_pages(std::move(executor), memory_.paging(), page_bytes, current.pages);
      return adapter_ ? adapter_(std::move(executor)) : std::move(executor);
    };
  }
  RunRequest run{
      LiveLaunch{name, &program, current.launch, regions_of(allocations), &effects_, adapter},
      options_.run};
  run.options.timing.remote_ranges = current.history.remote_ranges;
  run.options.timing_only = current.history.skips_values;
  if (options_.progress_for) run.options.progress = options_.progress_for(name);
  const bool has_page = current.is_chosen && options_.make_pages;
  analysis::Profile profile;
  try {
    profile = has_page ? analysis::profile_launch(session_, run, {.for_page = true})
                       : analysis::Profile{session_.run(run)};
  } catch (const InputError& error) {
    throw failure_from(error, Error::not_supported);
  }
  run.options.progress = {};
  current.record.is_estimate = profile.run.report.sample.has_value();
  if (current.is_chosen && options_.on_report)
    options_.on_report(profile.run.report, has_page ? analysis::profile_page(profile) : "");
  current.power = power_demand(profile.run.report);
  return std::move(profile.run.report.statistics);
}

Launcher::Timing Launcher::simulate(CurrentLaunch& current) {
  constexpr std::uint64_t kMinDigestBytes = 1 << 20;
  constexpr std::uint64_t kBytesPerInstruction = 256;
  const auto& [program, launch, history, record, is_chosen, contents, paths, power, pages] =
      current;
  const GpuConfig& gpu = options_.gpu;
  if (is_chosen) ++journal_.chosen_launches;
  const std::vector<Allocation*> allocations = allocations_for(launch);
  std::optional<Statistics> timed;
  if (history.skips_values) timed = time_without_values(current, allocations);
  if (!timed) {
    timed = time_and_report(current, program, allocations);
    record_effects(current, allocations);
  }
  const Statistics& statistics = *timed;

  if (history.timings.empty()) {
    const std::uint64_t longest =
        std::min(options_.run.timing.max_warp_instructions, statistics.counters.warp_instructions);
    history.needs_timing =
        longest > TimingOptions().max_warp_instructions ||
        std::ranges::any_of(program.instructions, functional::reads_clock_or_smid);
  }
  history.is_too_large =
      options_.run.fast && outweighs_a_sample(statistics, options_.run.fast_budget);
  history.max_digest_bytes = kMinDigestBytes +
                             kBytesPerInstruction * statistics.counters.warp_instructions +
                             4 * kSectorBytes * statistics.counters.l2_sectors;
  record.effort = Effort::timed;
  record.cycles = statistics.cycles;
  record.time_us = statistics.time_us;
  Task task = kernel_task(statistics, launch.grid.count(), resident_blocks(gpu, program, launch));
  task.name = short_kernel_name(record.kernel);
  task.gpu = gpu_;
  task.accessed_peers = history.peers;
  task.engine_share = options_.sm_share;
  // The demand is a mean that includes the gap between launches.
  const double to_running = statistics.back_to_back_us / std::max(task.duration, 1e-9);
  task.power = {power.mhz, power.watts * to_running, power.tensor_share * to_running,
                std::min(power.dram_share * to_running, 1.0)};
  return {record, std::move(task), contents, paths, std::move(current.pages)};
}

void Launcher::execute(CurrentLaunch& current, const std::vector<Allocation*>& allocations,
                       const std::function<void(TraceSource&)>& drive) {
  std::unique_ptr<TraceSource> executor;
  try {
    executor = make_executor(current.program, current.launch, regions_of(allocations), options_.gpu,
                             options_.run.checks ? Values::checked : Values::all, &effects_);
  } catch (const InputError& error) {
    throw failure_from(error, Error::not_supported);
  }
  drive(*executor);
  executor.reset();
  record_effects(current, allocations);
}

void Launcher::record_effects(CurrentLaunch& current, const std::vector<Allocation*>& allocations) {
  History& history = current.history;
  std::vector<Address> touched;
  for (std::size_t i = 0; i < allocations.size(); ++i) {
    if (!effects_.touched[i]) continue;
    touched.push_back(allocations[i]->address);
    allocations[i]->known_digest.reset();
  }
  // The digest is void if it covered other allocations than this execution accessed.
  if (touched != std::exchange(history.touched, touched)) current.contents.reset();
  history.printed = effects_.printed;
  history.fixed_point =
      current.contents && current.contents == digest(history) ? current.contents : std::nullopt;
}

}  // namespace hgemmsim::cuda

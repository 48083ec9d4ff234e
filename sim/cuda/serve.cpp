#include "sim/cuda/serve.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <cmath>
#include <list>
#include <numeric>

#include "sim/base/platform/child_process.hpp"
#include "sim/base/platform/coroutine.hpp"
#include "sim/base/platform/environment.hpp"
#include "sim/base/platform/files.hpp"
#include "sim/base/warnings.hpp"
#include "sim/cuda/calls/call.hpp"
#include "sim/cuda/executable.hpp"

namespace hgemmsim::cuda {
namespace {

/// Fills a folder for LD_LIBRARY_PATH, where tools look for the driver's file, as Triton does to
/// compile its launcher. It must not hold our cuBLASLt, which a linker would pair with NVIDIA's
/// cuBLAS.
void link_driver_and_runtime(const std::filesystem::path& folder) {
  for (const char* name : {"libcuda.so", "libcuda.so.1", "libcudart.so", "libcudart.so.13"})
    std::filesystem::create_symlink(shim_folder() / name, folder / name);
}

/// This process's environment, with what makes each process of the program use the simulator.
std::vector<std::string> program_environment(const LocalListener& listener,
                                             const std::filesystem::path& search_folder,
                                             const ExecOptions& options) {
  const std::filesystem::path shims = shim_folder();
  // A space would split LD_PRELOAD. The audit library also finds a library by its name alone.
  const std::filesystem::path preloads = shims.string().find(' ') == std::string::npos ? shims : "";
  const bool simulates_clocks = options.host_clock == HostClock::simulated;
  std::string preloaded = preloads / kPreloadLibrary;
  if (simulates_clocks) preloaded += ":" + (preloads / kTimedWaitsLibrary).string();
  const auto before_own = [](const char* name, const std::string& first) {
    const std::string_view own = environment_value(name);
    return fmt::format("{}={}{}{}", name, first, own.empty() ? "" : ":", own);
  };
  std::vector<int> ordinals(options.gpus);
  std::iota(ordinals.begin(), ordinals.end(), 0);
  std::vector<std::string> entries = {
      fmt::format("{}={}", kSocketVariable, listener.name()),
      fmt::format("{}={}", kHostClockVariable,
                  simulates_clocks     ? "simulated"
                  : options.host_clock ? "real"
                                       : "warn"),
      before_own("LD_AUDIT", shims / kAuditLibrary), before_own("LD_PRELOAD", preloaded),
      before_own("LD_LIBRARY_PATH", search_folder),
      // PyTorch counts GPUs through NVML, which would see the real ones.
      fmt::format("CUDA_VISIBLE_DEVICES={}", fmt::join(ordinals, ",")),
      // PyTorch then prefers its own attention kernels to cuDNN's.
      "TORCH_CUDNN_SDPA_DEPRIORITIZED=1",
      // AddressSanitizer otherwise refuses to run after a preloaded library.
      before_own("ASAN_OPTIONS", "verify_asan_link_order=0")};
  const auto name_of = [](const std::string& entry) { return entry.substr(0, entry.find('=')); };
  const std::ptrdiff_t own_entries = std::ssize(entries);
  for (const std::string& entry : environment_entries()) {
    if (std::ranges::count(entries.begin(), entries.begin() + own_entries, name_of(entry),
                           name_of) == 0)
      entries.push_back(entry);
  }
  return entries;
}

/// The exit status that a shell would report.
int exit_status(const ProcessExit& exit) {
  if (exit.signal == 0) return exit.code;
  spdlog::error("the program was ended by signal {} ({})", exit.signal, exit.signal_name());
  return 128 + exit.signal;
}

Word result_of(Context& context, const CallMessage& message) try {
  const bool is_poll = std::string_view(message.function.data()) == kPollFunction;
  return is_poll ? 0 : perform_call(context, message);
} catch (const RepeatCall&) {
  return kRepeatCall;
}

/// Serves one call. Returns false if the process has ended.
bool serve_call(Context& context) {
  const std::optional<CallMessage> message = context.client.receive_call();
  if (!message) return false;
  try {
    context.streams.advance();
    const Word result = result_of(context, *message);
    context.streams.advance();
    context.hazards.publish();
    context.client.finish_call(result, context.streams.status());
  } catch (const Disconnected&) {
    return false;
  }
  return true;
}

/// Starts a program, and serves its processes until they have ended. Returns its exit status.
int serve(const std::filesystem::path& program, std::vector<std::string> words,
          const ExecOptions& options, Journal& journal, Timeline* shared_timeline) {
  constexpr int kMillisecondsBetweenLooks = 5;
  constexpr int kSharedPatienceMilliseconds = 30'000;
  const LocalListener listener;
  const ScratchFolder search_folder;
  link_driver_and_runtime(search_folder.path());
  ChildProcess child({.program = program,
                      .arguments = std::move(words),
                      .environment = program_environment(listener, search_folder.path(), options),
                      .input = options.program_output.empty() ? "" : "/dev/null",
                      .output = options.program_output});
  std::list<Context> contexts;
  while (!contexts.empty() || !child.has_ended()) {
    std::vector<const Descriptor*> sockets = {&listener.descriptor()};
    for (const Context& context : contexts) sockets.push_back(&context.client.socket());
    const int patience = shared_timeline != nullptr ? kSharedPatienceMilliseconds : -1;
    const std::vector<bool> ready =
        wait_for_input(sockets, contexts.empty() ? kMillisecondsBetweenLooks : patience);
    if (!contexts.empty() && std::ranges::count(ready, true) == 0 && shared_timeline != nullptr) {
      warn_once(
          "a program has made no CUDA call for 30 s, and the others cannot go on before it does. "
          "Programs that share a GPU must not wait for each other");
    }
    std::size_t socket = 0;
    contexts.remove_if([&](Context& context) {
      if (!ready[++socket] || serve_call(context)) return false;
      ProcessRecord record = context.streams.conclude();
      record.program = shared_timeline != nullptr ? shared_timeline->process() : 0;
      journal.processes.push_back(std::move(record));
      return true;
    });
    if (!ready[0]) continue;
    if (std::optional<LocalConnection> connection = listener.accept())
      contexts.emplace_back(options, journal, std::move(*connection), shared_timeline);
  }
  return exit_status(child.wait());
}

/// A capped process sees a GPU with fewer SMs, as it does under MPS.
ExecOptions with_cap(ExecOptions options, double sm_percent) {
  const int all = options.gpu.sm.count;
  options.gpu.sm.count = std::clamp<int>(std::ceil(all * sm_percent / 100), 1, all);
  options.sm_share = 1.0 * options.gpu.sm.count / all;
  if (options.gpu.sm.count == all) return options;
  options.gpu.trust = {TrustLevel::derived,
                       fmt::format("a cap leaves it {} of its {} SMs", options.gpu.sm.count, all)};
  return options;
}

/// One of several programs that share the GPUs. It runs only in its turns.
struct Tenant {
  Tenant(const SharingProgram& program, const ExecOptions& shared_options, Journal& journal,
         const std::shared_ptr<Engines>& engines, int number)
      : options(with_cap(shared_options, program.sm_percent)),
        timeline(engines, number, [this] { server.suspend(); }),
        server([this, &program, &journal] {
          status = serve(program.program, program.words, options, journal, &timeline);
        }) {}

  ExecOptions options;
  Timeline timeline;
  int status = 0;
  Coroutine server;
};

}  // namespace

Journal serve_program(const std::filesystem::path& program, std::vector<std::string> words,
                      const ExecOptions& options) {
  require_servable(read_linkage(program), words[0]);
  Journal journal{.gpus = options.gpus};
  journal.exit_status = serve(program, std::move(words), options, journal, nullptr);
  return journal;
}

Journal serve_sharing_programs(const std::vector<SharingProgram>& programs, Sharing sharing,
                               const ExecOptions& options) {
  for (const SharingProgram& one : programs)
    require_servable(read_linkage(one.program), one.words[0]);
  Journal journal{.gpus = options.gpus, .is_shared = true};
  const auto engines = std::make_shared<Engines>(options.gpus);
  engines->limit_power(options.gpu);
  if (sharing == Sharing::time_slices) engines->slice_time(options.gpu.sharing);
  std::deque<Tenant> tenants;
  std::vector<Timeline*> running;
  running.reserve(programs.size());
  for (const SharingProgram& one : programs)
    running.push_back(
        &tenants.emplace_back(one, options, journal, engines, tenants.size()).timeline);
  while (!running.empty()) {
    const auto next = running.begin() + Timeline::next_turn(running);
    if (tenants[(*next)->process()].server.resume()) running.erase(next);
  }
  std::ranges::stable_sort(journal.processes, {}, &ProcessRecord::program);
  for (const Tenant& tenant : tenants) {
    if (journal.exit_status == 0) journal.exit_status = tenant.status;
  }
  return journal;
}

}  // namespace hgemmsim::cuda

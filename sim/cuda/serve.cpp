#include "sim/cuda/serve.hpp"

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <list>

#include "sim/base/platform/child_process.hpp"
#include "sim/base/platform/environment.hpp"
#include "sim/base/platform/files.hpp"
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
  std::vector<std::string> entries = {
      fmt::format("{}={}", kSocketVariable, listener.name()),
      fmt::format("{}={}", kHostClockVariable,
                  simulates_clocks     ? "simulated"
                  : options.host_clock ? "real"
                                       : "warn"),
      before_own("LD_AUDIT", shims / kAuditLibrary), before_own("LD_PRELOAD", preloaded),
      before_own("LD_LIBRARY_PATH", search_folder),
      // PyTorch counts GPUs through NVML, which would see the real ones.
      "CUDA_VISIBLE_DEVICES=0",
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

void serve(const LocalListener& listener, ChildProcess& child, const ExecOptions& options,
           Journal& journal) {
  constexpr int kMillisecondsBetweenLooks = 5;
  std::list<Context> contexts;
  while (!contexts.empty() || !child.has_ended()) {
    std::vector<const Descriptor*> sockets = {&listener.descriptor()};
    for (const Context& context : contexts) sockets.push_back(&context.client.socket());
    const std::vector<bool> ready =
        wait_for_input(sockets, contexts.empty() ? kMillisecondsBetweenLooks : -1);
    std::size_t socket = 0;
    contexts.remove_if([&](Context& context) {
      if (!ready[++socket] || serve_call(context)) return false;
      journal.processes.push_back(context.streams.conclude());
      return true;
    });
    if (!ready[0]) continue;
    if (std::optional<LocalConnection> connection = listener.accept())
      contexts.emplace_back(options, journal, std::move(*connection));
  }
}

}  // namespace

Journal serve_program(const std::filesystem::path& program, std::vector<std::string> words,
                      const ExecOptions& options) {
  require_servable(read_linkage(program), words[0]);
  const LocalListener listener;
  const ScratchFolder search_folder;
  link_driver_and_runtime(search_folder.path());
  Journal journal;
  ChildProcess child({.program = program,
                      .arguments = std::move(words),
                      .environment = program_environment(listener, search_folder.path(), options),
                      .input = options.program_output.empty() ? "" : "/dev/null",
                      .output = options.program_output});
  serve(listener, child, options, journal);
  journal.exit_status = exit_status(child.wait());
  return journal;
}

}  // namespace hgemmsim::cuda

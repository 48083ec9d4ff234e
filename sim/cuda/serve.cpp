#include "sim/cuda/serve.hpp"

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include <list>

#include "sim/base/platform/child_process.hpp"
#include "sim/base/platform/environment.hpp"
#include "sim/cuda/calls/call.hpp"
#include "sim/cuda/executable.hpp"

namespace hgemmsim::cuda {
namespace {

/// This process's environment with these settings. Those of the dynamic linker go in front of the
/// search paths that their variables hold.
std::vector<std::string> environment_with(const std::map<std::string, std::string>& settings) {
  std::vector<std::string> entries = environment_entries();
  std::erase_if(entries, [&](const std::string& entry) {
    return settings.contains(entry.substr(0, entry.find('=')));
  });
  for (const auto& [name, value] : settings) {
    const std::string_view old = name.starts_with("LD_") ? environment_value(name.c_str()) : "";
    entries.push_back(fmt::format("{}={}{}{}", name, value, old.empty() ? "" : ":", old));
  }
  return entries;
}

/// The exit status that a shell would report.
int exit_status(const ProcessExit& exit) {
  if (exit.signal == 0) return exit.code;
  spdlog::error("the program was ended by signal {} ({})", exit.signal, exit.signal_name());
  return 128 + exit.signal;
}

/// Serves one call. Returns false if the process has ended.
bool serve_call(Context& context) {
  const std::optional<CallMessage> message = context.client.receive_call();
  if (!message) return false;
  try {
    const Word result = perform_call(context, *message);
    context.hazards.publish();
    context.client.finish_call(result);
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
  const std::filesystem::path shims = shim_folder();
  // The audit library decides what is loaded. The search path is for tools that look for the
  // driver's file, as Triton does before it compiles its launcher.
  const std::map<std::string, std::string> settings = {
      {kSocketVariable, listener.name()},
      {"LD_AUDIT", shims / kAuditLibrary},
      {"LD_LIBRARY_PATH", shims},
      // PyTorch counts GPUs through NVML, which would see the real ones.
      {"CUDA_VISIBLE_DEVICES", "0"},
      // PyTorch then prefers its own attention kernels to cuDNN's.
      {"TORCH_CUDNN_SDPA_DEPRIORITIZED", "1"}};
  Journal journal;
  ChildProcess child({program, std::move(words), environment_with(settings)});
  serve(listener, child, options, journal);
  journal.exit_status = exit_status(child.wait());
  return journal;
}

}  // namespace hgemmsim::cuda

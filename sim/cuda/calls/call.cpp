#include "sim/cuda/calls/call.hpp"

#include <spdlog/spdlog.h>

#include "sim/base/text.hpp"
#include "sim/cuda/executable.hpp"

namespace hgemmsim::cuda {
namespace {

bool strip_suffix(std::string_view& name, std::string_view suffix) {
  if (!name.ends_with(suffix)) return false;
  name.remove_suffix(suffix.size());
  return true;
}

bool strip_per_thread_suffix(std::string_view& name) {
  return strip_suffix(name, "_ptsz") || strip_suffix(name, "_ptds");
}

/// Refuses the driver's private tables to the file at `path`, which holds NVIDIA's own runtime.
[[noreturn]] void refuse_private_tables(const std::filesystem::path& path) {
  const std::string file = path.filename();
  // NVIDIA's compilers ask too, but work without the tables.
  if (file.starts_with("libnvrtc") || file.starts_with("libnvJitLink"))
    throw Failure{Error::not_supported};
  if (file.starts_with("libcudnn")) {
    throw Failure{Error::not_supported,
                  "cuDNN needs the real driver. PyTorch uses its own kernels for convolutions, "
                  "batch norms and RNNs after 'torch.backends.cudnn.enabled = False'."};
  }
  if (file.starts_with("libcu") || file.starts_with("libnccl"))
    throw Failure{Error::not_supported,
                  fmt::format("the program uses {}. {}", file, kLibraryAdvice)};
  throw Failure{Error::not_supported, fmt::format("{} holds NVIDIA's own CUDA runtime. {} {}",
                                                  file.empty() ? "the program" : file,
                                                  kStaticRuntimeAdvice, kLibraryAdvice)};
}

[[noreturn]] void refuse_call(Call& call, std::string_view function, const CallWords& words) {
  if (function != "cuGetExportTable") unsupported("this call");
  refuse_private_tables(words[0] == 0 ? "" : call.client.read_text(words[0]));
}

/// Logs each message once: a program that ignores errors may repeat a mistake in every iteration.
void log_once(Journal& journal, const std::string& message, bool is_refusal) {
  journal.refused |= is_refusal;
  if (journal.shown_warnings.insert(message).second)
    spdlog::log(is_refusal ? spdlog::level::err : spdlog::level::warn, "{}", message);
}

void log_once(Journal& journal, std::string_view function, const Failure& failure) {
  if (function == "__cudaLaunchKernel") function = "a launch";
  const ErrorNames& names = *find_error(failure.error);
  log_once(
      journal, fmt::format("{} fails with {}: {}", function, names.runtime, failure.why),
      failure.error == Error::not_supported || failure.error == Error::no_kernel_image_for_device);
}

/// A failure in hgemmsim's cuBLAS, which runs within the program.
void report_library_failure(Call& call, Address message, int is_refusal) {
  log_once(call.context.journal, call.client.read_text(message), is_refusal != 0);
}

/// The runtime's lazy initialisation, which precedes any call that needs a context.
void use_primary_context(Call& call) {
  call.context.is_initialised = true;
  if (!call.thread.contexts.empty()) return;
  call.thread.contexts.push_back(primary_context(0));
  call.context.driver_contexts[primary_context(0)].is_active = true;
}

}  // namespace

int Call::device() const {
  if (thread.contexts.empty()) return 0;
  const auto current = context.driver_contexts.find(thread.contexts.back());
  return current != context.driver_contexts.end() ? current->second.gpu : 0;
}

int Call::checked_device(int ordinal) const {
  require(ordinal >= 0 && ordinal < context.options.gpus, Error::invalid_device);
  return ordinal;
}

Stream& Call::stream(Handle handle) {
  constexpr Handle kLegacy = 1;
  constexpr Handle kPerThread = 2;
  if (handle <= kPerThread) require_context();
  if (handle == 0) handle = is_per_thread ? kPerThread : kLegacy;
  if (handle == kLegacy) return streams.legacy(device());
  if (handle != kPerThread) return *context.stream_handles.get(handle);
  Stream*& own = thread.own_streams[device()];
  if (own == nullptr) own = &streams.create(true, 0, device());
  return *own;
}

void Call::require_context() const {
  if (!is_driver || !context.is_initialised) return;
  if (thread.contexts.empty())
    throw Failure{Error::device_uninitialized, "this thread has no current context"};
  require(context.driver_contexts.contains(thread.contexts.back()), Error::context_is_destroyed);
}

void CallTable::add(std::string_view names, Handler handler, bool works_after_fault) {
  for (const std::string_view name : split(names, ' ')) {
    if (!entries_.emplace(name, Entry{handler, works_after_fault}).second)
      throw std::logic_error(fmt::format("{} has two handlers", name));
  }
}

const CallTable::Entry* CallTable::find(std::string_view name) const {
  strip_per_thread_suffix(name);
  auto found = entries_.find(name);
  if (found == entries_.end()) found = entries_.find(name.substr(0, name.rfind("_v")));
  return found == entries_.end() ? nullptr : &found->second;
}

const CallTable& call_table() {
  static const CallTable table = [] {
    CallTable all;
    for (const auto add :
         {add_device_calls, add_peer_calls, add_context_calls, add_entry_point_calls,
          add_tensor_map_calls, add_memory_calls, add_pointer_calls, add_copy_calls,
          add_module_calls, add_launch_calls, add_stream_calls, add_graph_calls})
      add(all);
    all.add_unfailing("hgemmsimReportFailure", report_library_failure);
    return all;
  }();
  return table;
}

Word perform_call(Context& context, const CallMessage& message) {
  std::string_view function = message.function.data();
  const bool is_driver = !function.starts_with("cuda") && !function.starts_with("__cuda");
  Call call{context, message.thread, is_driver, strip_per_thread_suffix(function)};
  try {
    const CallTable::Entry* entry = call_table().find(function);
    if (entry == nullptr) refuse_call(call, function, message.words);
    const Error fault = context.streams.noticed_fault();
    require(fault == Error::none || entry->works_after_fault, fault);
    if (!is_driver && !entry->works_after_fault) use_primary_context(call);
    context.streams.serve_host_faults_after_wait();
    return entry->handler(call, message.words);
  } catch (const Failure& failure) {
    if (!failure.why.empty()) log_once(context.journal, function, failure);
    if (!is_driver && failure.error != Error::not_ready) call.thread.last_error = failure.error;
    const bool is_known = !is_driver || !find_error(failure.error)->driver.empty();
    return static_cast<Word>(is_known ? failure.error : Error::invalid_value);
  }
}

}  // namespace hgemmsim::cuda

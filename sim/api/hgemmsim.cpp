#include "hgemmsim/hgemmsim.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "sim/config/load_config.hpp"
#include "sim/driver/run_trace.hpp"
#include "sim/estimate/estimate.hpp"
#include "sim/report/version.hpp"
#include "sim/trace/trace_file.hpp"
#include "sim/workload/kernel_code.hpp"

namespace hgemmsim {
namespace {

RunOptions options_for(const Request& request) {
  if (request.threads < 0 || request.threads > kMaxHostThreads)
    throw InputError({"threads"}, fmt::format("it must be from 0 to {}", kMaxHostThreads));
  RunOptions options{.isa = parse_isa_choice(request.isa),
                     .timing_only = request.timing_only || request.fast,
                     .warm = request.warm,
                     .estimate_budget = request.fast ? kEstimateBudget : 0};
  options.timing.threads = request.threads > 0 ? request.threads : available_threads();
  if (options.timing_only && !request.buffers.empty())
    throw InputError({"buffers"}, "a run for timing only computes no values to return");
  return options;
}

Report replay(const Request& request, const GpuConfig& gpu, const RunOptions& options) {
  if (!request.params.empty() || !request.flags.empty() || !request.buffers.empty() ||
      request.fast || options.isa)
    throw InputError({request.input}, "a trace takes no params, flags, buffers, isa or fast");
  return replay_trace(request.input, gpu, options);
}

Report execute(const Request& request, const GpuConfig& gpu, const RunOptions& options,
               Simulation& result) {
  Workload workload = load_workload(request.input, request.params, gpu.sm.count);
  add_compiler_flags(workload, request.flags, {"flags"});
  std::map<std::string, std::size_t> wanted;
  for (const std::string& name : request.buffers) wanted[name] = workload.buffer_index(name);
  RunResult run = run_workload(workload, gpu, options);
  for (const auto& [name, index] : wanted) {
    const std::span<const std::byte> bytes = run.buffers[index].bytes();
    result.buffers[name].assign(bytes.begin(), bytes.end());
  }
  return std::move(run.report);
}

std::string check_text(const std::string& report, const char* key) {
  const auto document = nlohmann::json::parse(report, nullptr, false);
  return document.contains("check") ? document["check"].value(key, "") : "";
}

}  // namespace

inline namespace v1 {

// These are no data members, so that Simulation keeps the layout that programs were built with.
std::string Simulation::check_verdict() const { return check_text(json, "verdict"); }
std::string Simulation::check_reason() const { return check_text(json, "reason"); }

Simulation simulate(const Request& request) try {
  const RunOptions options = options_for(request);
  const GpuConfig gpu = load_gpu(request.gpu, request.settings);
  Simulation result;
  Report report = is_trace_file(request.input) ? replay(request, gpu, options)
                                               : execute(request, gpu, options, result);
  report.settings = request.settings;
  result.cycles = report.statistics.cycles;
  result.time_us = report.statistics.time_us;
  result.back_to_back_us = report.statistics.back_to_back_us;
  if (report.check) result.check_passed = report.check->passed;
  if (report.has_hazards()) result.check_passed = false;
  result.text = text_report(report, false) + hazards_text(report, false);
  result.json = json_report(report);
  const auto document = nlohmann::ordered_json::parse(result.json);
  document.at("counters").get_to(result.counters);
  document.at("warp_stalls").get_to(result.warp_stalls);
  return result;
} catch (const InputError& error) {
  throw BadInput(with_plain_names(error.what()));
} catch (const KernelFault& fault) {
  throw KernelFailed(with_plain_names(fault.what()));
}

std::vector<std::string> kernels() { return built_in_kernels(); }
std::vector<std::string> gpus() { return built_in_gpus(); }
std::string release() { return std::string(version()); }

}  // namespace v1
}  // namespace hgemmsim

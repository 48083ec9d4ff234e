#include "hgemmsim/hgemmsim.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "sim/base/platform/host.hpp"
#include "sim/config/load_config.hpp"
#include "sim/driver/session.hpp"
#include "sim/report/version.hpp"
#include "sim/workload/kernel_code.hpp"

namespace hgemmsim {
namespace {

RunOptions options_for(const Request& request) {
  if (request.threads < 0 || request.threads > kMaxHostThreads)
    throw InputError({"threads"}, fmt::format("it must be from 0 to {}", kMaxHostThreads));
  RunOptions options{.isa = parse_isa_choice(request.isa),
                     .timing_only = request.timing_only || request.fast,
                     .warm = request.warm,
                     .fast = request.fast};
  options.timing.threads = request.threads > 0 ? request.threads : available_threads();
  if (options.timing_only && !request.buffers.empty())
    throw InputError({"buffers"}, "a run for timing only computes no values to return");
  return options;
}

InputChoice choice_for(const Request& request, const MemoryInputs& inputs) {
  InputChoice choice{request.input,
                     request.params,
                     request.flags,
                     {inputs.workload, inputs.source_name, inputs.source},
                     {"flags"}};
  for (const auto& [name, array] : inputs.buffers) {
    if (array.data == nullptr)
      throw InputError({"buffers"}, fmt::format("the array for '{}' is a null pointer", name));
    choice.in_memory.arrays[name] = {static_cast<const std::byte*>(array.data), array.bytes};
  }
  return choice;
}

/// The index of each buffer to return. Found before the run, so that a wrong name fails at once.
std::map<std::string, std::size_t> output_indices(const Request& request, const RunRequest& run) {
  std::map<std::string, std::size_t> indices;
  for (const std::string& name : request.buffers) {
    if (run.workload() == nullptr) throw InputError({request.input}, "a trace has no buffers");
    indices[name] = run.workload()->buffer_index(name);
  }
  return indices;
}

Simulation simulation_of(const Report& report) {
  Simulation result;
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
}

std::string check_text(const std::string& report, const char* key) {
  const auto document = nlohmann::json::parse(report, nullptr, false);
  return document.contains("check") ? document["check"].value(key, "") : "";
}

}  // namespace

inline namespace v1 {

// These are functions, not data members, so that Simulation keeps its binary layout.
std::string Simulation::check_verdict() const { return check_text(json, "verdict"); }
std::string Simulation::check_reason() const { return check_text(json, "reason"); }

Simulation simulate(const Request& request) { return simulate_with(request, {}); }

Simulation simulate_with(const Request& request, const MemoryInputs& inputs) try {
  const RunOptions options = options_for(request);
  Session session = Session::open(request.gpu, request.settings);
  const RunRequest run{session.load(choice_for(request, inputs)), options};
  const std::map<std::string, std::size_t> outputs = output_indices(request, run);
  const RunResult result = session.run(run);
  Simulation simulation = simulation_of(result.report);
  for (const auto& [name, index] : outputs) {
    const std::span<const std::byte> bytes = result.buffers[index].bytes();
    simulation.buffers[name].assign(bytes.begin(), bytes.end());
  }
  return simulation;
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

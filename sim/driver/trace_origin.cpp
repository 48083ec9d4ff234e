#include "sim/driver/trace_origin.hpp"

#include <fmt/format.h>

#include <cmath>

#include "sim/base/platform/sha256.hpp"
#include "sim/config/key_value.hpp"
#include "sim/report/version.hpp"

namespace hgemmsim {
namespace {

/// A hash of everything besides the launch that decides its timing.
std::string timing_conditions(GpuConfig gpu, bool warm) {
  std::string text = fmt::format("{} {}", version(), warm);
  for (const Key& key : keys_of(gpu)) text += " " + value_text(key);
  return sha256(text).substr(0, 16);
}

/// The name under which a replay can load the workload again; empty if there is none.
std::string lasting_name(const Workload& workload) {
  if (workload.has_in_memory_inputs) return "";
  return workload.built_in ? workload.name : std::filesystem::absolute(workload.file).string();
}

}  // namespace

TraceOrigin origin_of(const Workload& workload, const GpuConfig& gpu, bool warm) {
  TraceOrigin origin{.workload = lasting_name(workload),
                     .gpu = gpu.name,
                     .scheduled_for = gpu.isa.scheduled_for,
                     .conditions = timing_conditions(gpu, warm)};
  for (const WorkloadParam& param : workload.params)
    origin.params.push_back(param.name + "=" + number_text(param.value));
  if (workload.gemm) origin.operations = std::llround(workload.gemm->operations());
  return origin;
}

const char* reason_to_execute_again(const TraceHeader& header, const GpuConfig& gpu, bool warm) {
  if (header.divergence && header.divergence != gpu.sm.divergence)
    return "its warps split, and it was recorded with another sm.divergence";
  if (header.divergence && gpu.isa.warp_size != kWarpSize && !header.origin.workload.empty())
    return "its warps split, and it was recorded with another sm.warp_size";
  if (header.depends_on_time && header.origin.conditions != timing_conditions(gpu, warm))
    return "its events depend on time, and it was recorded with another GPU description, state of "
           "the caches or release";
  return nullptr;
}

Workload load_recorded_workload(const TraceHeader& header, const GpuConfig& gpu) {
  if (header.origin.workload.empty()) throw InputError("it names no workload");
  return load_workload(header.origin.workload, header.origin.params, gpu.sm.count);
}

void require_recorded_code(const TraceHeader& header, const Workload& workload,
                           const Program& program) {
  const Program& recorded = header.program;
  if (program.isa == recorded.isa && program.target == recorded.target &&
      program.code_hash != recorded.code_hash)
    throw InputError({workload.source}, "the kernel has changed since it was recorded");
}

}  // namespace hgemmsim

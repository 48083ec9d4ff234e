#pragma once

#include "sim/config/gpu_config.hpp"
#include "sim/trace/trace_header.hpp"
#include "sim/workload/workload.hpp"

// A trace names the workload and the conditions that it was recorded under, so that a replay can
// tell when its events no longer hold.
namespace hgemmsim {

TraceOrigin origin_of(const Workload& workload, const GpuConfig& gpu, bool warm);

/// Why the recorded events could differ from those of a run on this GPU; null if they cannot.
const char* reason_to_execute_again(const TraceHeader& header, const GpuConfig& gpu, bool warm);

/// Throws InputError if the trace names no workload, or the workload no longer loads.
Workload load_recorded_workload(const TraceHeader& header, const GpuConfig& gpu);

/// Throws InputError if `program`, read from that workload, is not the code that was recorded.
void require_recorded_code(const TraceHeader& header, const Workload& workload,
                           const Program& program);

}  // namespace hgemmsim

#pragma once

#include <filesystem>

#include "sim/driver/run.hpp"

// Recording and replaying. These throw as run_workload() does.
namespace hgemmsim {

/// Times the workload, without values, and writes what its warps did as a compressed trace.
Report record_trace(const Workload& workload, const GpuConfig& gpu, RunOptions options,
                    const std::filesystem::path& file);

/// Times a trace. If its events might have been others on this GPU, the workload that it was
/// recorded from is executed instead; InputError if that cannot be done.
Report replay_trace(const std::filesystem::path& file, const GpuConfig& gpu,
                    const RunOptions& options, const SourceWrapper& wrap = {});

}  // namespace hgemmsim

#pragma once

#include "sim/streams/timeline.hpp"
#include "sim/timing/statistics.hpp"

// What the pieces of a stream's work cost when they run alone.
namespace hgemmsim::cuda {

/// A launch of `blocks` blocks, of which the GPU holds `slots` at a time.
Task kernel_task(const Statistics& statistics, std::uint64_t blocks, std::uint64_t slots);

/// A transfer between the host's memory and the GPU's.
Task link_task(const GpuConfig& gpu, std::string name, bool to_device, bool pinned,
               std::uint64_t bytes);

/// The rate between two GPUs. Unless `is_direct`, as with peer access, data pass through the host.
double peer_gb_per_s(const GpuConfig& gpu, bool is_direct);
/// A copy from one GPU's memory to another's.
Task peer_task(const GpuConfig& gpu, int from, int to, bool is_direct, std::uint64_t bytes);

/// The host's time for the call that queues a copy, or else a kernel or a graph.
double host_call_us(const HostConfig& host, bool is_copy);

}  // namespace hgemmsim::cuda

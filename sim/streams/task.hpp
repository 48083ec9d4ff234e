#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "sim/isa/instruction.hpp"
#include "sim/report/power_limit.hpp"

namespace hgemmsim::cuda {

/// A resource of one GPU that concurrent tasks compete for. Those from `issue` on lie in the SMs,
/// and the execution pipes are numbered from `pipes`.
enum class Resource : std::uint8_t {
  host_link,
  peer_out,
  peer_in,
  crossbar,
  l2,
  l2_link,
  dram,
  issue,
  l1,
  pipes
};
constexpr int kResourceCount = static_cast<int>(Resource::pipes) + kPipeCount;

constexpr int kNoGpu = -1;
constexpr int kHostStream = -1;  ///< Task::stream of what the host does outside any stream.

/// A piece of a stream's work, as it would run alone. Times are in microseconds.
struct Task {
  /// Each kind runs on its own engine: the SMs, a copy engine, or the driver's fault handler. A
  /// marker needs no engine, and a context switch is only a record.
  enum class Kind : std::uint8_t {
    marker,
    kernel,
    to_device,
    from_device,
    on_device,
    to_peer,
    page_faults,
    context_switch
  };

  Kind kind = Kind::marker;
  std::string name;
  double latency = 0;         ///< Before the task needs its engine.
  double duration = 0;        ///< On the engine.
  double saved_in_graph = 0;  ///< The latency that a graph launch saves.
  /// The task runs in waves: `slots` of its blocks fill its share of the engine.
  std::uint64_t blocks = 1, slots = 1;
  /// The task's utilisation of each resource. For a resource in the SMs, it is that of its own
  /// share.
  std::array<float, kResourceCount> load{};
  PowerDemand power;  ///< Over `duration`.
  int stream = 0;
  int priority = 0;                  ///< A lower value is dispatched first.
  std::uint64_t bytes = 0;           ///< The size of a copy, a fill or a migration.
  std::uint64_t launch = 0;          ///< A kernel's number.
  int gpu = 0;                       ///< Whose engine it runs on.
  int peer = kNoGpu;                 ///< The GPU to which a copy goes.
  std::uint32_t accessed_peers = 0;  ///< A bit for each other GPU whose memory a kernel may access.
  int stream_gpu = 0;
  int process = 0;
  double engine_share = 1;  ///< The share of the SMs to which its process is capped.
  std::uint64_t faults = 0, fault_batches = 0;
  std::vector<Task> prelude;  ///< Tasks that run just before this one, in its stream.

  float& load_of(Resource resource) { return load[static_cast<int>(resource)]; }
};

}  // namespace hgemmsim::cuda

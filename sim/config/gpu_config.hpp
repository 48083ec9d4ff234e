#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "sim/config/features.hpp"
#include "sim/isa/instruction.hpp"

// The description of a GPU. keys.cpp gives each field its name, unit, range and meaning.
namespace hgemmsim {

constexpr int kSectorBytes = 32;
constexpr int kLineBytes = 128;
constexpr int kMaxSubCoreWarps = 64;
constexpr int kPortCount = 16;

enum class DivergenceModel : std::uint8_t { stack, independent };
enum class SchedulerPolicy : std::uint8_t {
  loose_round_robin,
  greedy_oldest,
  greedy_youngest,
  greedy_oldest_block,
  two_level
};

struct IsaConfig {
  /// "sm_90a", or "compute_75" for a GPU that takes PTX alone.
  std::string target;
  std::vector<Feature> features;
  /// The file of configs/compilers with the latencies that the compiler had in mind.
  std::string scheduled_for;

  bool has(Feature feature) const;
  bool takes_sass() const { return target.starts_with("sm_"); }
  /// 90 for "sm_90a".
  int version() const;
};

struct ClockConfig {
  double sm_mhz = 0, l2_mhz = 0, dram_mhz = 0;
  bool pinned = false;
  double tensor_drop = 0, switch_drop = 0, load_drop = 0;
  int tensor_hold = 0, switch_time = 0, load_time = 0;
};

struct LaunchConfig {
  int overhead = 0, back_to_back_overhead = 0, block_latency = 0;
  double block_interval = 0;
  int warp_interval = 0;
};

struct SmConfig {
  int count = 0, gpcs = 0, spare_count = 0, sub_cores = 0;
  int max_warps = 0, max_blocks = 0, max_block_threads = 0;
  int registers = 0, register_allocation = 0;
  int register_banks = 0, register_read_window = 0;
  bool reuse_cache = false;
  SchedulerPolicy scheduler = SchedulerPolicy::greedy_oldest;
  int two_level_active_warps = 0;
  DivergenceModel divergence = DivergenceModel::independent;
  int branch_latency = 0, barrier_latency = 0, barrier_interval = 0;
};

struct PipeConfig {
  int interval = 1;  ///< Cycles that one pass of a warp holds the pipe.
  int latency = 1;   ///< Cycles from issue until a dependent instruction may issue.
  int port = 0;      ///< Pipes with the same port cannot be busy at once.

  bool operator==(const PipeConfig&) const = default;
};

struct TensorArithmetic {
  int products_per_sum = 0, fraction_bits = 0, f16_exponent_floor = 0;

  bool operator==(const TensorArithmetic&) const = default;
};

struct TensorConfig {
  int units = 0;  ///< In a sub-core.
  int m = 0, n = 0, k = 0;
  int operand_bytes_per_cycle = 0;
  int pipeline_depth = 0;
  TensorArithmetic arithmetic;

  bool operator==(const TensorConfig&) const = default;
};

/// Everything that a compiler must know to space instructions.
struct Datapath {
  std::array<PipeConfig, kPipeCount> pipes;  ///< The tensor pipe is described by `tensor`.
  TensorConfig tensor;
  int predicate_latency = 0, cross_pipe_latency = 0;

  const PipeConfig& pipe(Pipe which) const { return pipes[static_cast<int>(which)]; }

  bool operator==(const Datapath&) const = default;
};

struct FetchConfig {
  int cache_bytes = 0, miss_latency = 0, miss_interval = 0, prefetch_lines = 0;
  double gpc_miss_interval = 0;
  int constant_bytes = 0, constant_miss_latency = 0;
};

struct LsuConfig {
  int sub_core_queue = 0, sm_queue = 0;
  int operand_bytes_per_cycle = 0, wavefront_interval = 0, release_latency = 0;
};

struct SharedConfig {
  int banks = 0, latency = 0;
  std::vector<int> carve_outs;
  int max_block_bytes = 0, reserved_block_bytes = 0, allocation = 0;
};

struct L1Config {
  int bytes = 0;  ///< Together with shared memory.
  int ways = 0, latency = 0, tags_per_cycle = 0, max_miss_sectors = 0, max_store_sectors = 0;
};

struct CrossbarConfig {
  int latency = 0, latency_spread = 0, sm_queue = 0, merged_reads = 0;
  double sm_read_bytes_per_cycle = 0, sm_write_bytes_per_cycle = 0;
  double gpc_read_bytes_per_cycle = 0, gpc_write_bytes_per_cycle = 0;
};

struct L2Config {
  std::int64_t bytes = 0;
  int partitions = 0, slices = 0, ways = 0, latency = 0;
  double slice_bytes_per_cycle = 0;
  int link_latency = 0;
  double link_bytes_per_cycle = 0;
};

struct DramConfig {
  std::int64_t bytes = 0;
  int channels = 0, bus_bits = 0, banks = 0, queue = 0;
  int row_bytes = 0, interleave_bytes = 0, burst_bytes = 0;
  int latency = 0, activate = 0, precharge = 0, turnaround = 0;
  int refresh_interval = 0, refresh_time = 0, refresh_group = 0, refresh_quiet = 0;
};

/// The link to the host, and the driver. Only whole programs meet them.
struct HostConfig {
  double to_device_gb_per_s = 0, from_device_gb_per_s = 0, duplex_gb_per_s = 0;
  double pageable_gb_per_s = 0;
  double copy_latency_ns = 0, event_ns = 0, call_ns = 0, wake_ns = 0;
};

// Each of these four is set only on a GPU that has its feature.
struct MbarrierConfig {
  int poll_interval = 0, time_limit = 0;
};

struct TmaConfig {
  int latency = 0, interval = 0;
  double lines_per_cycle = 0;
};

struct WgmmaConfig {
  int latency = 0, queue = 0;
};

struct ClusterConfig {
  int max_blocks = 1, latency = 0;
};

/// In picojoules an event, but for the first. A GPU that sets none has no estimate of energy.
struct EnergyConfig {
  double idle_watts = 0, busy_cycle = 0, instruction = 0, register_access = 0;
  double tensor_multiply_add = 0, wavefront = 0, l2_sector = 0, dram_byte = 0;
};

struct GpuConfig {
  std::string name;
  std::string description;
  IsaConfig isa;
  ClockConfig clocks;
  LaunchConfig launch;
  SmConfig sm;
  Datapath datapath;
  Datapath compiler_datapath;  ///< That of `isa.scheduled_for`, untouched by any what-if.
  FetchConfig fetch;
  LsuConfig lsu;
  SharedConfig shared;
  L1Config l1;
  CrossbarConfig crossbar;
  L2Config l2;
  DramConfig dram;
  HostConfig host;
  MbarrierConfig mbarrier;
  TmaConfig tma;
  WgmmaConfig wgmma;
  ClusterConfig cluster;
  EnergyConfig energy;
};

/// Peaks that follow from a config, counting a multiply-add as two operations.
double peak_tensor_tflops(const GpuConfig& gpu);
double peak_half_tflops(const GpuConfig& gpu);
double peak_dram_gb_per_s(const GpuConfig& gpu);

}  // namespace hgemmsim

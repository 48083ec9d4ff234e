#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "sim/base/lanes.hpp"
#include "sim/base/numbers.hpp"
#include "sim/isa/features.hpp"
#include "sim/isa/instruction.hpp"
#include "sim/isa/targets.hpp"

// The description of a GPU. keys.def gives the unit, range and meaning of every field.
namespace hgemmsim {

/// The usual sizes. The `cache` keys change them for L1 and L2, but not for the instruction caches.
constexpr int kSectorBytes = 32;
constexpr int kLineBytes = 128;
constexpr int kMaxLineSectors = 4;
constexpr int kMaxSubCoreWarps = 64;
constexpr int kPortCount = 16;

enum class DivergenceModel : std::uint8_t { stack, independent };
enum class Replacement : std::uint8_t { lru, fifo, random, bimodal };
enum class L1WritePolicy : std::uint8_t { write_through, write_evict, write_allocate };
enum class L2WritePolicy : std::uint8_t { write_back, fetch_on_write, write_through, write_around };
enum class PagePlacement : std::uint8_t { interleaved, round_robin, first_touch };
enum class PeerLink : std::uint8_t { pcie, nvlink };
/// An index into scheduler_names().
enum class SchedulerPolicy : std::uint8_t {};

struct IsaConfig {
  /// "sm_90a", or "compute_75" for a GPU that takes PTX alone.
  std::string target;
  std::vector<Feature> features;
  /// The file of configs/compilers with the latencies that the compiler assumes.
  std::string scheduled_for;
  int warp_size = kWarpSize;

  bool has(Feature feature) const;
  bool takes_sass() const { return target.starts_with("sm_") && warp_size == kWarpSize; }
  /// Why takes_sass() is false.
  std::string why_no_sass() const;
  /// The compute capability of the target: 90 for "sm_90a".
  int version() const { return compute_capability_of(target); }
  /// The row of targets.def. load_gpu() has checked that there is one.
  const Target& target_traits() const;
};

struct PipeConfig {
  int interval = 1;  ///< Initiation interval: cycles for which one pass occupies the pipe.
  int latency = 1;   ///< Cycles from issue until a dependent instruction may issue.
  int port = 0;      ///< Pipes with the same issue port cannot be busy at once.

  bool operator==(const PipeConfig&) const = default;
};

struct TensorArithmetic {
  int products_per_sum = 0, fraction_bits = 0, f16_exponent_floor = 0, fp8_fraction_bits = 0;

  bool operator==(const TensorArithmetic&) const = default;
};

/// How many multiply-adds of each type a tensor core does in the time of one with f16 inputs.
struct TensorRates {
  double bf16 = 1, tf32 = 1, f64 = 1, fp8 = 1, int8 = 1, int4 = 1;
  double sparse = 1, f32_sums = 1;  ///< These multiply the rate of the input type.

  bool operator==(const TensorRates&) const = default;
};

struct TensorConfig {
  int units = 0;  ///< Tensor cores in a sub-core.
  int m = 0, n = 0, k = 0;
  TensorRates rates;
  int operand_bytes_per_cycle = 0;
  int pipeline_depth = 0;
  TensorArithmetic arithmetic;

  bool operator==(const TensorConfig&) const = default;
};

/// The execution pipes of a sub-core: all that a compiler must know to set stall counts.
struct Datapath {
  std::array<PipeConfig, kPipeCount> pipes;  ///< The tensor pipe is described by `tensor`.
  TensorConfig tensor;
  int predicate_latency = 0, cross_pipe_latency = 0;
  int warp_size = kWarpSize;  ///< A pipe's interval is that for kWarpSize lanes.

  PipeConfig& pipe(Pipe which) { return pipes[static_cast<int>(which)]; }
  const PipeConfig& pipe(Pipe which) const { return pipes[static_cast<int>(which)]; }

  bool operator==(const Datapath&) const = default;
};

#define HGEMMSIM_SECTION(type, name, needed) struct type {
#define HGEMMSIM_KEY(type, field, ...) type field{};
#define HGEMMSIM_END_SECTION \
  }                          \
  ;
#define HGEMMSIM_BOUND_KEY(...)
#include "sim/config/keys.def"
#undef HGEMMSIM_SECTION
#undef HGEMMSIM_KEY
#undef HGEMMSIM_END_SECTION
#undef HGEMMSIM_BOUND_KEY

/// How far a description's times have been checked, from the best to the worst.
enum class TrustLevel : std::uint8_t { measured, compared, datasheet, derived };
constexpr auto kTrustLevelNames =
    std::to_array<std::string_view>({"measured", "compared", "datasheet", "derived"});

struct Trust {
  TrustLevel level = TrustLevel::datasheet;
  std::string evidence;  ///< What it was checked against, and how well it did.

  std::string_view level_name() const { return kTrustLevelNames[static_cast<int>(level)]; }
  /// One line for a reader, such as "compared with published runs: 8% mean error on 12 kernels".
  std::string text() const;
};

struct GpuConfig {
  std::string name;
  std::string description;
  Trust trust;
  IsaConfig isa;
  ClockConfig clocks;
  LaunchConfig launch;
  SmConfig sm;
  Datapath datapath;
  Datapath compiler_datapath;  ///< The datapath of `isa.scheduled_for`, which --set never changes.
  FetchConfig fetch;
  LsuConfig lsu;
  SharedConfig shared;
  CacheConfig cache;
  L1Config l1;
  CrossbarConfig crossbar;
  L2Config l2;
  ChipletConfig chiplets;
  TlbConfig tlb;
  DramConfig dram;
  HostConfig host;
  PeerConfig peer;
  PagingConfig paging;
  SharingConfig sharing;
  MbarrierConfig mbarrier;
  TmaConfig tma;
  WgmmaConfig wgmma;
  Tcgen05Config tcgen05;
  ClusterConfig cluster;
  PowerConfig power;
  EnergyConfig energy;
  AreaConfig area;
  ScalingConfig scaling;

  /// The description before its KEY=VALUE settings, and the one that `scaling.reference` names.
  /// Null stands for this description itself.
  std::shared_ptr<const GpuConfig> before_settings, reference;
};

/// The overhead of an isolated launch, in microseconds and in SM cycles.
double launch_overhead_us(const GpuConfig& gpu);
Cycle launch_overhead_cycles(const GpuConfig& gpu);

/// The peak rates of a GPU, counting a multiply-add as two operations.
double peak_tensor_tflops(const GpuConfig& gpu);
double peak_half_tflops(const GpuConfig& gpu);
double peak_dram_gb_per_s(const GpuConfig& gpu);

}  // namespace hgemmsim

#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// The rows of targets.def: what differs between compute capabilities.
namespace hgemmsim {

struct Program;

/// Where the driver describes a launch, in words as Abi defines them. Extents take three words, and
/// addresses two.
struct LaunchWords {
  std::uint16_t block, grid;
  std::optional<std::uint16_t> shared_window;
  std::uint16_t local_window, stack_pointer, dynamic_shared_bytes, sm_count;
};

struct ClusterWords {
  std::uint16_t is_explicit, extents;
  std::uint16_t reciprocals;  ///< Of the extents, as floats.
  std::uint16_t grid;         ///< The grid's extents in clusters.
  std::uint16_t blocks;
  std::uint16_t parameters;  ///< The generic address of the kernel's parameters.
};

/// The contract between the driver and compiled code. A "word" is a byte offset in constant bank 0,
/// below the parameters, where the driver leaves a value for the code.
struct Abi {
  std::uint32_t parameter_base;  ///< The offset of the kernel's parameters in constant bank 0.
  /// Bytes of the system's shared memory that come before address 0 of the kernel's own.
  std::uint32_t shared_base;
  std::uint16_t memory_descriptor_word;   ///< The descriptor that each global access names.
  std::uint16_t constant_variables_word;  ///< The global address of the __constant__ variables.
  std::uint16_t group_scratch_word;       ///< See group_scratch.hpp.
  /// The upper half of kGridWorkspace. The lower half follows it.
  std::uint16_t grid_workspace_word;
  std::optional<LaunchWords> launch_words;
  std::optional<ClusterWords> cluster_words;
};

struct Target {
  std::string_view name;   ///< With the suffix "a" if it has architecture-specific instructions.
  int compute_capability;  ///< 90 for 9.0.
  Abi abi;
  bool described;  ///< A GPU description may name it. Otherwise its code only runs on later GPUs.
  bool has_f2fp;   ///< ptxas converts f32 to a 16-bit float on the ALU, with F2FP.
  bool has_hfma2_mma;       ///< ptxas gives a part of half2 arithmetic to a second pipe.
  bool has_persisting_l2;   ///< A program may ask for lines to persist in L2.
  int memory_sync_domains;  ///< As cudaDevAttrMemSyncDomainCount.
};

#define HGEMMSIM_ABI(name, ...) inline constexpr Abi k##name##Abi{__VA_ARGS__};
#define HGEMMSIM_TARGET(...)
#include "sim/isa/targets.def"
#undef HGEMMSIM_ABI
#undef HGEMMSIM_TARGET

inline constexpr auto kTargets = std::to_array<Target>({
#define HGEMMSIM_ABI(...)
#define HGEMMSIM_TARGET(name, capability, abi, ...) {name, capability, k##abi##Abi, __VA_ARGS__},
#include "sim/isa/targets.def"
#undef HGEMMSIM_ABI
#undef HGEMMSIM_TARGET
});

/// 90 for "sm_90", "sm_90a" and "compute_90a"; 0 for a name without a number.
int compute_capability_of(std::string_view target_name);

/// Whether code for this target, such as "sm_90a", runs on no other compute capability.
inline bool is_architecture_specific(std::string_view target_name) {
  return target_name.ends_with('a');
}

/// Whether code for this target, such as "sm_100f", runs only within its own generation.
inline bool is_family_specific(std::string_view target_name) { return target_name.ends_with('f'); }

/// The row of a compute capability, or null.
const Target* find_target(int compute_capability);

/// The values that the key isa.target takes: each described target as sm_NN, then as compute_NN.
std::vector<std::string> described_target_names();

/// The ABI that a program's code follows. A trace need not name a target: its ABI is then the one
/// with its Program::parameter_base, or else the oldest.
const Abi& abi_of(const Program& program);

}  // namespace hgemmsim

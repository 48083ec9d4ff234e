#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "sim/isa/instruction.hpp"
#include "sim/isa/launch.hpp"

namespace hgemmsim {

enum class Isa : std::uint8_t { sass, ptx };

/// A kernel parameter. `offset` counts from Program::parameter_base.
struct Parameter {
  std::uint32_t offset = 0;
  std::uint32_t bytes = 0;
};

/// A __device__ variable. The readers allocate them from kDeviceVariableBase up.
struct DeviceVariable {
  std::string name;
  std::uint64_t address = 0;
  std::vector<std::byte> initial;
};
constexpr std::uint64_t kDeviceVariableBase = 0x7000'0000'0000;

/// What a kernel's directives demand of a launch, besides Program::max_threads and
/// Program::cluster. launch_directives.hpp applies them.
struct LaunchDirectives {
  std::optional<Dim3> block;             ///< .reqntid
  bool has_cluster_size = false;         ///< .reqnctapercluster gave Program::cluster.
  bool needs_cluster = false;            ///< .explicitcluster
  std::uint32_t max_cluster_blocks = 0;  ///< .maxclusterrank; 0 if there is none.
  bool grid_counts_clusters = false;     ///< .blocksareclusters, from __block_size__.
};

/// One kernel, ready to run. Execution starts at instruction 0.
struct Program {
  std::string name;
  Isa isa = Isa::sass;
  std::string target;  ///< As the PTX or SASS names it: "sm_90a".
  std::vector<Instruction> instructions;
  std::vector<std::string> files;  ///< Source files, for SourceLine.
  std::string listing_file;        ///< The name of the PTX or SASS text, for messages.

  std::uint32_t register_slots = 0;   ///< One past the highest register index.
  std::uint32_t predicate_slots = 0;  ///< One past the highest predicate index.
  /// Registers that a thread occupies, and whether that is an estimate from liveness, without
  /// ptxas.
  std::uint32_t registers = 0;
  bool registers_estimated = false;

  /// Shared addresses below `shared_base` belong to the system. Static variables follow it, and
  /// dynamic memory follows them: `static_shared_bytes` includes the padding between the two.
  std::uint32_t shared_base = 0;
  std::uint32_t static_shared_bytes = 0;
  std::uint32_t local_bytes = 0;  ///< Local memory of one thread.
  /// A recursive kernel's `local_bytes` under CUDA's default stack limit and, for PTX, the size of
  /// one stack frame. Both are 0 if the kernel cannot recurse.
  std::uint32_t default_stack_bytes = 0, frame_bytes = 0;
  std::uint32_t max_threads = 0;  ///< From __launch_bounds__; 0 if there is none.
  Dim3 cluster;                   ///< From __cluster_dims__, for Launch::cluster.
  LaunchDirectives directives;
  bool uses_pairs = false;  ///< Whether it has tcgen05 operations for pairs of blocks.

  /// Parameters lie in constant bank 0 from `parameter_base`.
  std::uint32_t parameter_base = 0;
  std::vector<Parameter> parameters;
  std::map<std::uint32_t, std::vector<std::byte>> constant_banks;  ///< All banks but bank 0.
  std::vector<DeviceVariable> device_variables;

  /// SHA-256 of the code and constants, without line information or paths.
  std::string code_hash;

  /// Whether a block's own shared addresses have its rank in their top byte; see cluster.hpp.
  bool addresses_name_rank() const { return isa == Isa::sass || uses_pairs; }
};

}  // namespace hgemmsim

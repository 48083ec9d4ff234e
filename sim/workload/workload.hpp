#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "sim/base/error.hpp"
#include "sim/config/gpu_config.hpp"
#include "sim/isa/launch.hpp"
#include "sim/isa/tensor_map.hpp"
#include "sim/workload/element_type.hpp"
#include "sim/workload/expression.hpp"

// One kernel launch, as docs/workloads.md describes it, with every expression evaluated.
namespace hgemmsim {

struct BufferSpec {
  enum class Init : std::uint8_t { zero, random, file, memory };

  std::string name;
  Location where;
  ElementType type = ElementType::f16;
  std::vector<std::uint64_t> shape;
  Init init = Init::zero;
  std::uint64_t seed = 0;
  std::filesystem::path file;
  std::span<const std::byte> contents;  ///< For Init::memory: the caller's array.
  std::uint64_t address = 0;  ///< Simulated device address. Unmapped space lies on both sides.
  std::string variable;       ///< The __device__ or __constant__ variable that it holds, if any.
  bool holds_addresses = false;

  std::uint64_t elements() const;
  std::uint64_t bytes() const { return elements() * element_traits(type).bytes; }
};

struct TensorMapSpec {
  std::string name;
  std::size_t buffer = 0;
  TensorMap map;              ///< The map's address is an offset into the buffer.
  std::uint64_t address = 0;  ///< The descriptor's address, for a kernel that takes a pointer.
};

struct Argument {
  enum class Kind : std::uint8_t { number, buffer, tensor_map, structure, padding, alignment };

  Kind kind = Kind::number;
  Location where;
  std::string text;
  Number number;
  std::size_t index = 0;         ///< Index of the buffer or the tensor map.
  std::uint32_t bytes = 0;       ///< Size; 0 to use the kernel parameter's size.
  std::uint64_t offset = 0;      ///< Added to a buffer's address.
  std::vector<Argument> fields;  ///< The fields, if the argument is a struct.
};

/// A matrix, or one for each batch, in Workload::buffers[buffer].
struct GemmOperand {
  std::size_t buffer = 0;
  bool transposed = false;
};

/// d = alpha * a * b + beta * c, where a, b and c have the values they had before the launch.
struct Gemm {
  std::string text;
  GemmOperand d, a, b;
  std::optional<GemmOperand> c;
  double alpha = 1, beta = 0;
  std::uint64_t batches = 1, m = 0, n = 0, k = 0;

  /// Floating-point operations, counting a multiply-add as two.
  double operations() const { return 2.0 * batches * m * n * k; }
};

enum class SourceKind : std::uint8_t { cuda, ptx, cubin, sass };

/// The values of a compile-time parameter for which a built-in kernel has stored listings.
struct ParamVariants {
  std::string name;
  std::vector<std::int64_t> values;
};

struct Workload {
  std::string name;  ///< The file name, without folder and extension.
  std::filesystem::path file;
  bool built_in = false;
  bool has_in_memory_inputs = false;  ///< So `file` does not describe the whole launch.
  std::string description;

  std::filesystem::path source;
  SourceKind source_kind = SourceKind::cuda;
  std::optional<std::string> source_bytes;  ///< If present, `source` is only a name.
  std::string kernel;                       ///< As written; empty if the source has one kernel.
  Location kernel_where;
  bool kernel_overridden = false;
  std::vector<std::string> flags;
  std::vector<Feature> features;  ///< Features that the GPU must have.

  std::vector<WorkloadParam> params;   ///< In file order, overrides applied.
  std::vector<std::string> overrides;  ///< As given to load_workload().
  std::vector<std::string> rules;      ///< The `requires` lines. All of them hold.
  std::vector<ParamVariants> variants;
  Dim3 grid, block, cluster;
  bool has_cluster = false;  ///< Whether the file gives `cluster`.
  std::uint32_t shared_bytes = 0;

  std::vector<BufferSpec> buffers;
  std::vector<TensorMapSpec> tensor_maps;
  std::vector<Argument> args;
  Location args_where;
  std::optional<Gemm> gemm;

  /// "M=512 N=512 K=512".
  std::string params_text() const;
  /// The named buffer's index. Throws InputError, suggesting a similar name, if there is none.
  std::size_t buffer_index(std::string_view buffer_name) const;
};

/// Parts of a workload that the caller supplies in memory, in place of files.
struct InMemoryInputs {
  std::string workload;  ///< The text of a workload file. Empty: the named workload is read.
  /// If not empty, this replaces the workload's `source`, and `source_bytes` is its content. Its
  /// extension gives the kind of code.
  std::string source_name;
  std::string source_bytes;
  /// Initial contents by buffer name: row-major, in the buffer's element type. The arrays are not
  /// copied here, so they must outlive the Workload.
  std::map<std::string, std::span<const std::byte>> arrays;

  bool empty() const {
    return workload.empty() && source_name.empty() && source_bytes.empty() && arrays.empty();
  }
};

/// Loads a built-in kernel by name, in any letter case, or a workload file. Each override is
/// NAME=VALUE or kernel=NAME, and a later one wins. Reads no source and allocates no buffer. Throws
/// InputError. With `in_memory.workload`, `name_or_file` only names the workload in messages.
Workload load_workload(const std::string& name_or_file, const std::vector<std::string>& overrides,
                       int sm_count, const InMemoryInputs& in_memory = {});

/// Adds to the workload's `flags`. Throws InputError, at `where`, for one that is not allowed.
void add_compiler_flags(Workload& workload, const std::vector<std::string>& flags,
                        const Location& where);

/// "M,N,K", "MxNxK" or one size for all three, as the overrides of M, N and K.
std::vector<std::string> mnk_overrides(std::string_view sizes);

/// The names of the workloads in kernels/, from the simplest to the most optimised.
std::vector<std::string> built_in_kernels();
/// The other built-in workloads: lessons/NAME in kernels/ and corpus/NAME in validate/.
std::vector<std::string> collection_kernels();
/// A built-in workload, once for each combination of its `variants` that its rules allow.
std::vector<Workload> load_variants(const std::string& name);
/// Whether `name` is a built-in kernel, ignoring letter case and treating `_` as `-`.
bool is_built_in_kernel(std::string_view name);

}  // namespace hgemmsim

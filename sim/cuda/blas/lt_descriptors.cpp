// cuBLASLt's handles, and the functions that make and change its descriptors.
#include "sim/cuda/blas/lt_descriptors.hpp"

#include <algorithm>
#include <cstring>
#include <map>
#include <span>
#include <string>

#include "sim/cuda/blas/handle.hpp"

namespace hgemmsim::blas {
namespace {

/// A descriptor's fields, by the numbers of their attributes.
using Fields = std::map<int, std::span<std::byte>>;

template <class T>
std::span<std::byte> field(T& value) {
  return std::as_writable_bytes(std::span(&value, 1));
}

Fields fields_of(LtLayout& layout) {
  return {{0, field(layout.type)},
          {1, field(layout.order)},
          {2, field(layout.rows)},
          {3, field(layout.columns)},
          {4, field(layout.leading_dimension)},
          {5, field(layout.batches)},
          {6, field(layout.batch_stride)},
          {7, field(layout.plane_offset)},
          {8, field(layout.has_pointer_arrays)}};
}

Fields fields_of(LtOperation& operation) {
  return {{0, field(operation.compute)},
          {1, field(operation.scale_type)},
          {2, field(operation.pointer_mode)},
          {3, field(operation.on_a)},
          {4, field(operation.on_b)},
          {5, field(operation.on_c)},
          {6, field(operation.fill_mode)},
          {7, field(operation.epilogue)},
          {8, field(operation.bias)},
          {10, field(operation.bias_batch_stride)},
          {15, field(operation.sm_count_target)},
          {17, field(operation.a_scales)},
          {18, field(operation.b_scales)},
          {20, field(operation.d_scale)},
          {25, field(operation.fast_accumulation)},
          {26, field(operation.bias_type)},
          {31, field(operation.a_scale_mode)},
          {32, field(operation.b_scale_mode)}};
}

Fields fields_of(LtPreference& preference) {
  return {{0, field(preference.search_mode)},       {1, field(preference.max_workspace_bytes)},
          {3, field(preference.reduction_schemes)}, {5, field(preference.alignments[0])},
          {6, field(preference.alignments[1])},     {7, field(preference.alignments[2])},
          {8, field(preference.alignments[3])},     {9, field(preference.max_waves)},
          {12, field(preference.implementations)}};
}

/// What cublasLtMatmulAlgoConfigGetAttribute tells of a plan.
struct LtConfiguration {
  std::int32_t id = 0, tile = 0, splits = 0, reduction_scheme = 0;
  std::uint32_t zero = 0;
  std::uint16_t inner_shape = 0, cluster_shape = 0;
};

LtConfiguration configuration_of(const Plan& plan) {
  // The numbers of cublasLtMatmulTile_t and of cublasLtClusterShape_t.
  static const std::map<std::pair<int, int>, int> tiles = {
      {{32, 32}, 11},  {{64, 32}, 13},   {{64, 64}, 15},   {{64, 128}, 17},
      {{128, 64}, 18}, {{128, 128}, 20}, {{128, 256}, 23}, {{64, 16}, 312}};
  constexpr int kSingleBlock = 2;
  constexpr int kInComputeType = 2;
  require(plan.kernel >= 0 && plan.kernel < std::ssize(kVariants), "that is not an algorithm");
  const auto tile = tiles.find({plan.variant().tile_m, plan.variant().tile_n});
  return {.id = plan.kernel,
          .tile = tile == tiles.end() ? 0 : tile->second,
          .splits = plan.splits,
          .reduction_scheme = plan.splits > 1 ? kInComputeType : 0,
          .cluster_shape = static_cast<std::uint16_t>(kSingleBlock + plan.cluster_m / 2 +
                                                      3 * (plan.cluster_n / 2))};
}

Fields fields_of(LtConfiguration& configuration) {
  return {{0, field(configuration.id)},           {1, field(configuration.tile)},
          {2, field(configuration.splits)},       {3, field(configuration.reduction_scheme)},
          {4, field(configuration.zero)},         {5, field(configuration.zero)},
          {6, field(configuration.zero)},         {7, field(configuration.inner_shape)},
          {8, field(configuration.cluster_shape)}};
}

template <class Descriptor>
std::span<std::byte> field_of(Descriptor* descriptor, int attribute) {
  require(descriptor != nullptr, "the descriptor is null");
  const Fields fields = fields_of(*descriptor);
  const auto found = fields.find(attribute);
  if (found == fields.end()) refuse("attribute " + std::to_string(attribute));
  return found->second;
}

void set_field(std::span<std::byte> to, const void* value, std::size_t bytes) {
  require(value != nullptr && bytes == to.size(), "the size is not that of the attribute");
  std::memcpy(to.data(), value, bytes);
}

/// With `bytes` of 0, the program asks only for the attribute's size.
void get_field(std::span<const std::byte> from, void* value, std::size_t bytes, std::size_t* size) {
  require(bytes == 0 ? size != nullptr : value != nullptr && bytes == from.size(),
          "the size is not that of the attribute");
  if (size != nullptr) *size = from.size();
  if (bytes != 0) std::memcpy(value, from.data(), bytes);
}

template <class Descriptor>
Status create(const char* function, Descriptor** result, const Descriptor& value) {
  return run_call(function, [&] {
    require(result != nullptr, "the pointer for the result is null");
    *result = new Descriptor(value);
  });
}

template <class Descriptor>
Status initialise(const char* function, Descriptor* place, std::size_t bytes,
                  const Descriptor& value) {
  return run_call(function, [&] {
    if (bytes < sizeof value) throw Failure{Status::alloc_failed, "the descriptor is too small"};
    set_result(place, value);
  });
}

}  // namespace

#define HGEMMSIM_DESCRIPTOR(stem, Descriptor)                                                      \
  Status stem##Destroy(std::add_pointer_t<Descriptor> descriptor) {                                \
    delete descriptor;                                                                             \
    return Status::success;                                                                        \
  }                                                                                                \
  Status stem##SetAttribute(std::add_pointer_t<Descriptor> descriptor, int attribute,              \
                            const void* value, std::size_t bytes) {                                \
    return run_call(__func__, [&] { set_field(field_of(descriptor, attribute), value, bytes); });  \
  }                                                                                                \
  Status stem##GetAttribute(std::add_pointer_t<Descriptor> descriptor, int attribute, void* value, \
                            std::size_t bytes, std::size_t* size) {                                \
    return run_call(__func__,                                                                      \
                    [&] { get_field(field_of(descriptor, attribute), value, bytes, size); });      \
  }

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {

Status cublasLtCreate(Settings** handle) { return create(__func__, handle, {}); }
Status cublasLtDestroy(Settings* handle) {
  return run_call(__func__, [&] { delete &settings_of(handle); });
}
std::size_t cublasLtGetVersion() { return kApiVersion; }
std::size_t cublasLtGetCudartVersion() { return cuda::kCudaVersion; }
Status cublasLtGetProperty(int property, int* value) {
  return run_call(__func__, [&] { set_result(value, version_part(property)); });
}
const char* cublasLtGetStatusName(Status status) { return status_name(status); }
const char* cublasLtGetStatusString(Status status) { return status_text(status); }

Status cublasLtMatrixLayoutCreate(LtLayout** layout, DataType type, std::uint64_t rows,
                                  std::uint64_t columns, std::int64_t leading_dimension) {
  return create(__func__, layout, {type, 0, rows, columns, leading_dimension});
}
Status cublasLtMatrixLayoutInit_internal(LtLayout* layout, std::size_t bytes, DataType type,
                                         std::uint64_t rows, std::uint64_t columns,
                                         std::int64_t leading_dimension) {
  return initialise(__func__, layout, bytes, {type, 0, rows, columns, leading_dimension});
}
HGEMMSIM_DESCRIPTOR(cublasLtMatrixLayout, LtLayout)

Status cublasLtMatmulDescCreate(LtOperation** operation, ComputeType compute, DataType scale_type) {
  return create(__func__, operation, {compute, scale_type});
}
Status cublasLtMatmulDescInit_internal(LtOperation* operation, std::size_t bytes,
                                       ComputeType compute, DataType scale_type) {
  return initialise(__func__, operation, bytes, {compute, scale_type});
}
HGEMMSIM_DESCRIPTOR(cublasLtMatmulDesc, LtOperation)

Status cublasLtMatmulPreferenceCreate(LtPreference** preference) {
  return create(__func__, preference, {});
}
Status cublasLtMatmulPreferenceInit_internal(LtPreference* preference, std::size_t bytes) {
  return initialise(__func__, preference, bytes, {});
}
HGEMMSIM_DESCRIPTOR(cublasLtMatmulPreference, LtPreference)

Status cublasLtMatmulAlgoConfigGetAttribute(const LtAlgorithm* algorithm, int attribute,
                                            void* value, std::size_t bytes, std::size_t* size) {
  return run_call(__func__, [&] {
    require(algorithm != nullptr, "the algorithm is null");
    LtConfiguration configuration = configuration_of(algorithm->plan);
    get_field(field_of(&configuration, attribute), value, bytes, size);
  });
}
}
// NOLINTEND(readability-identifier-naming)

}  // namespace hgemmsim::blas

// Tensor copies and bulk copies: coordinates, alignment, element types and reductions.
#pragma once

#include "cases.cuh"

enum class Copy {
  load,
  store,
  add,
  min,
  max,
  inc,
  bit_and,
  prefetch,
  bulk_load,
  bulk_store,
  bulk_add_f32,
  bulk_min_f16,
  bulk_max_bf16
};

/// The element types, in the order of CUtensorMapDataType.
struct Element {
  const char* name;
  unsigned bytes;
};
constexpr Element kElements[] = {
    {"u8", 1},  {"u16", 2}, {"u32", 4},  {"s32", 4},     {"u64", 8},  {"s64", 8},     {"f16", 2},
    {"f32", 4}, {"f64", 8}, {"bf16", 2}, {"f32-ftz", 4}, {"tf32", 4}, {"tf32-ftz", 4}};

constexpr int kBoxWords = 24;

/// Ties, the largest numbers, subnormal numbers, infinities, NaNs and zeros.
const Words kSpecialValues = {
    0x3f801fff, 0x3f801000, 0x3f803000, 0xbf801001, 0x7f7fffff, 0xff7ff000, 0x00000001, 0x80001800,
    0x007fffff, 0x00403000, 0x7f800000, 0xff800000, 0x7f800001, 0x7fc01234, 0xffffffff, 0xff802000,
    0x80000000, 0x00000000, 0x00800001, 0x7e007c01, 0x80008000, 0x00000005, 0x3c00bc00, 0x7ff80000};
const Words kOtherValues = {0x3f800001, 0x00000000, 0x33800000, 0x3f800000, 0x3f800000, 0xff7ff000,
                            0x00000002, 0x00000000, 0x00000001, 0x00800000, 0xff800000, 0x3f800000,
                            0x3f800000, 0x7fc04321, 0x00000000, 0x00000000, 0x00000000, 0x80000000,
                            0x80800000, 0x3c007e01, 0x00000000, 0x00000005, 0x7e00fe00, 0x00000001};

struct CopyRequest {
  Copy copy;
  int x = 0, y = 0;            ///< For a bulk copy, the offset in global memory and the size.
  unsigned shared_offset = 0;  ///< In bytes.
  int type = CU_TENSOR_MAP_DATA_TYPE_FLOAT16;
  bool fills_nan = false;
  unsigned first_step = 1;  ///< The element stride of dimension 0.
};

#define TENSOR_WRITE(operation)                                                               \
  asm volatile(operation " [%0, {%1, %2}], [%3];" ::"l"(&map), "r"(r.x), "r"(r.y), "r"(place) \
               : "memory")
#define TENSOR_REDUCE(how) \
  TENSOR_WRITE("cp.reduce.async.bulk.tensor.2d.global.shared::cta." how ".bulk_group")
#define BULK_WRITE(operation) \
  asm volatile(operation " [%0], [%1], %2;" ::"l"(tensor + r.x), "r"(place), "r"(r.y) : "memory")
#define BULK_REDUCE(how) BULK_WRITE("cp.reduce.async.bulk.global.shared::cta.bulk_group." how)

/// The tile starts as `initial`. A load leaves it in `out`, and after it whether all bytes came.
__global__ void copy_box(const __grid_constant__ CUtensorMap map, CopyRequest r, char* tensor,
                         const unsigned* initial, unsigned* out) {
  __shared__ alignas(1024) unsigned tile[128];
  __shared__ unsigned long long full;
#pragma unroll 1
  for (int i = 0; i < 128; ++i) tile[i] = initial[i];
  const unsigned place = shared_address(tile) + r.shared_offset, barrier = shared_address(&full);
  init_and_expect(barrier, r.copy == Copy::bulk_load ? r.y : 4 * kBoxWords);
  if (r.copy == Copy::load) {
    asm volatile(
        "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes"
        " [%0], [%1, {%2, %3}], [%4];" ::"r"(place),
        "l"(&map), "r"(r.x), "r"(r.y), "r"(barrier)
        : "memory");
  }
  if (r.copy == Copy::bulk_load) {
    asm volatile(
        "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], %2, [%3];" ::
            "r"(place),
        "l"(tensor + r.x), "r"(r.y), "r"(barrier)
        : "memory");
  }
  if (r.copy == Copy::load || r.copy == Copy::bulk_load) {
    out[kBoxWords] = wait_briefly(barrier);
#pragma unroll 1
    for (int i = 0; i < kBoxWords; ++i) out[i] = tile[i];
    return;
  }
  if (r.copy == Copy::store) TENSOR_WRITE("cp.async.bulk.tensor.2d.global.shared::cta.bulk_group");
  if (r.copy == Copy::add) TENSOR_REDUCE("add");
  if (r.copy == Copy::min) TENSOR_REDUCE("min");
  if (r.copy == Copy::max) TENSOR_REDUCE("max");
  if (r.copy == Copy::inc) TENSOR_REDUCE("inc");
  if (r.copy == Copy::bit_and) TENSOR_REDUCE("and");
  if (r.copy == Copy::prefetch) {
    asm volatile("cp.async.bulk.prefetch.tensor.2d.L2.global [%0, {%1, %2}];" ::"l"(&map), "r"(r.x),
                 "r"(r.y));
  }
  if (r.copy == Copy::bulk_store) BULK_WRITE("cp.async.bulk.global.shared::cta.bulk_group");
  if (r.copy == Copy::bulk_add_f32) BULK_REDUCE("add.f32");
  if (r.copy == Copy::bulk_min_f16) BULK_REDUCE("min.f16");
  if (r.copy == Copy::bulk_max_bf16) BULK_REDUCE("max.bf16");
  asm volatile("cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;" ::: "memory");
}

/// The tensor has 4 rows of 256 bytes, and the box is one row of kBoxWords.
inline void run_copy(const CopyRequest& r, int words_shown) {
  const bool loads = r.copy == Copy::load || r.copy == Copy::bulk_load;
  unsigned* tensor = buffer_of(loads ? kSpecialValues : kOtherValues);
  unsigned* out = buffer_of({0xdead});
  const unsigned bytes = kElements[r.type].bytes;
  const cuuint64_t extents[] = {256 / bytes, 4}, strides[] = {256};
  const cuuint32_t box[] = {4 * kBoxWords / bytes, 1}, steps[] = {r.first_step, 1};
  CUtensorMap map;
  MUST(cudaError_t(cuTensorMapEncodeTiled(
      &map, CUtensorMapDataType(r.type), 2, tensor, extents, strides, box, steps,
      CU_TENSOR_MAP_INTERLEAVE_NONE, CU_TENSOR_MAP_SWIZZLE_NONE, CU_TENSOR_MAP_L2_PROMOTION_NONE,
      CUtensorMapFloatOOBfill(r.fills_nan))));
  copy_box<<<1, 1>>>(map, r, reinterpret_cast<char*>(tensor),
                     buffer_of(loads ? kOtherValues : kSpecialValues), out);
  report(loads ? out : tensor, words_shown);
}

inline void add_copy_cases(Cases& cases) {
  const std::pair<const char*, CopyRequest> placements[] = {
      {"load-odd-column", {Copy::load, 2}},
      {"load-odd-column-outside", {Copy::load, 1001}},
      {"load-odd-column-row-outside", {Copy::load, 2, 9}},
      {"load-negative-column", {Copy::load, -8}},
      {"load-negative-row", {Copy::load, 0, -1}},
      {"load-shared-misaligned", {Copy::load, 0, 0, 64}},
      {"load-shared-outside", {Copy::load, 0, 0, 65536}},
      {"store-odd-column", {Copy::store, 3}},
      {"store-negative-column", {Copy::store, -8}},
      {"store-negative-row", {Copy::store, 0, -1}},
      {"store-outside", {Copy::store, 1000, 9}},
      {"store-shared-misaligned", {Copy::store, 0, 0, 64}},
      {"store-shared-outside", {Copy::store, 0, 0, 65536}},
      {"reduce-negative-column", {Copy::add, -8}},
      {"prefetch", {Copy::prefetch, 8}},
      {"prefetch-odd-column", {Copy::prefetch, 2}},
      {"bulk-load-empty", {Copy::bulk_load, 0, 0}},
      {"bulk-load-global-misaligned", {Copy::bulk_load, 8, 32}},
      {"bulk-load-shared-misaligned", {Copy::bulk_load, 0, 32, 8}},
      {"bulk-load-shared-outside", {Copy::bulk_load, 0, 32, 65536}},
      {"bulk-store-global-misaligned", {Copy::bulk_store, 8, 32}},
      {"bulk-store-shared-misaligned", {Copy::bulk_store, 0, 32, 8}},
      {"bulk-store-shared-outside", {Copy::bulk_store, 0, 32, 65536}},
      {"bulk-store-odd-size", {Copy::bulk_store, 0, 24}}};
  for (const auto& [name, request] : placements) cases[name] = [r = request] { run_copy(r, 8); };

  const auto add_typed = [&](const char* verb, Copy copy, std::initializer_list<int> types) {
    for (const int type : types) {
      cases[std::string(verb) + "-" + kElements[type].name] = [=] {
        run_copy({copy, 0, 0, 0, type}, kBoxWords);
      };
    }
  };
  add_typed("load", Copy::load, {10, 11, 12});
  add_typed("store", Copy::store, {10, 11, 12});
  add_typed("add", Copy::add, {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12});
  add_typed("min", Copy::min, {0, 1, 3, 4, 5, 6, 7, 8, 9, 11});
  add_typed("max", Copy::max, {6, 9});
  add_typed("inc", Copy::inc, {2, 3, 4});
  add_typed("and", Copy::bit_and, {1, 2, 3, 4, 5, 6, 7});
  cases["bulk-add-f32"] = [] { run_copy({Copy::bulk_add_f32, 0, 4 * kBoxWords}, kBoxWords); };
  cases["bulk-min-f16"] = [] { run_copy({Copy::bulk_min_f16, 0, 4 * kBoxWords}, kBoxWords); };
  cases["bulk-max-bf16"] = [] { run_copy({Copy::bulk_max_bf16, 0, 4 * kBoxWords}, kBoxWords); };
  cases["load-first-stride"] = [] { run_copy({Copy::load, 0, 0, 0, 7, false, 2}, kBoxWords + 1); };
  cases["load-tf32-nan-fill"] = [] { run_copy({Copy::load, -4, 0, 0, 11, true}, 8); };
}

// TMA descriptors: the limits of cuTensorMapEncodeTiled, and descriptors that a kernel edits.
#pragma once

#include <cstring>

#include "copies.cuh"

struct Encoding {
  int type = CU_TENSOR_MAP_DATA_TYPE_FLOAT32;
  unsigned rank = 3;
  unsigned long long address = 0;
  cuuint64_t extents[6] = {64, 4, 4, 1, 1, 1}, strides[5] = {256, 1024, 4096, 4096, 4096};
  cuuint32_t box[6] = {8, 2, 2, 1, 1, 1}, steps[6] = {1, 1, 1, 1, 1, 1};
  int interleave = 0, swizzle = 0, promotion = 0, fill = 0;

  int encode(CUtensorMap& map) const {
    return cuTensorMapEncodeTiled(&map, CUtensorMapDataType(type), rank,
                                  reinterpret_cast<void*>(address), extents, strides, box, steps,
                                  CUtensorMapInterleave(interleave), CUtensorMapSwizzle(swizzle),
                                  CUtensorMapL2promotion(promotion), CUtensorMapFloatOOBfill(fill));
  }
};

/// Prints the status of an encoding that differs from a sound one by the assignments.
#define TRY_ENCODING(...)                                   \
  do {                                                      \
    Encoding e = sound;                                     \
    __VA_ARGS__;                                            \
    std::printf("\n  %s: %d", #__VA_ARGS__, e.encode(map)); \
  } while (false)

inline void try_encodings() {
  Encoding sound;
  sound.address = reinterpret_cast<unsigned long long>(buffer_of({0}));
  CUtensorMap map;
  TRY_ENCODING(e.rank = 0);
  TRY_ENCODING(e.rank = 5);
  TRY_ENCODING(e.rank = 6);
  TRY_ENCODING(e.type = 12);
  TRY_ENCODING(e.type = 13, e.box[0] = 32);
  TRY_ENCODING(e.type = 16);
  TRY_ENCODING(e.address += 8);
  TRY_ENCODING(e.address += 16);
  TRY_ENCODING(e.address = 0);
  TRY_ENCODING(e.address = 1ull << 56);
  TRY_ENCODING(e.address = 1ull << 57);
  TRY_ENCODING(e.extents[1] = 0);
  TRY_ENCODING(e.extents[1] = 1ull << 32);
  TRY_ENCODING(e.extents[1] = (1ull << 32) + 1);
  TRY_ENCODING(e.strides[0] = 0);
  TRY_ENCODING(e.strides[0] = 16);
  TRY_ENCODING(e.strides[0] = 264);
  TRY_ENCODING(e.strides[1] = (1ull << 40) - 16);
  TRY_ENCODING(e.strides[1] = 1ull << 40);
  TRY_ENCODING(e.box[0] = 6);
  TRY_ENCODING(e.box[1] = 0);
  TRY_ENCODING(e.box[1] = 256);
  TRY_ENCODING(e.box[1] = 257);
  TRY_ENCODING(e.box[0] = 256, e.box[1] = 227, e.box[2] = 1);
  TRY_ENCODING(e.box[0] = 256, e.box[1] = 228, e.box[2] = 1);
  TRY_ENCODING(e.box[0] = 256, e.box[1] = 229, e.box[2] = 1);
  TRY_ENCODING(e.box[0] = 256, e.box[1] = 256, e.box[2] = 1);
  TRY_ENCODING(e.box[0] = 256, e.box[1] = 256, e.box[2] = 1, e.steps[1] = 2);
  TRY_ENCODING(e.box[0] = 256, e.box[1] = 256, e.box[2] = 1, e.steps[0] = 2);
  TRY_ENCODING(e.box[0] = 256, e.box[1] = 229, e.box[2] = 3, e.steps[1] = 2, e.steps[2] = 2);
  TRY_ENCODING(e.box[0] = 4, e.box[1] = 256, e.box[2] = 16, e.swizzle = 3);
  TRY_ENCODING(e.box[0] = 256, e.box[1] = 256, e.box[2] = 256);
  TRY_ENCODING(e.steps[0] = 0);
  TRY_ENCODING(e.steps[0] = 8);
  TRY_ENCODING(e.steps[0] = 9);
  TRY_ENCODING(e.steps[1] = 0);
  TRY_ENCODING(e.steps[1] = 9);
  TRY_ENCODING(e.swizzle = 1);
  TRY_ENCODING(e.swizzle = 1, e.box[0] = 12);
  TRY_ENCODING(e.swizzle = 3, e.box[0] = 36);
  TRY_ENCODING(e.swizzle = 4);
  TRY_ENCODING(e.swizzle = 7);
  TRY_ENCODING(e.promotion = 4);
  TRY_ENCODING(e.fill = 1);
  TRY_ENCODING(e.fill = 1, e.type = 2);
  TRY_ENCODING(e.fill = 2);
  TRY_ENCODING(e.interleave = 1);
  TRY_ENCODING(e.interleave = 1, e.rank = 2);
  TRY_ENCODING(e.interleave = 1, e.box[0] = 3);
  TRY_ENCODING(e.interleave = 1, e.swizzle = 1, e.box[0] = 12);
  TRY_ENCODING(e.interleave = 2);
  TRY_ENCODING(e.interleave = 2, e.swizzle = 1);
  TRY_ENCODING(e.interleave = 2, e.swizzle = 3);
  TRY_ENCODING(e.interleave = 2, e.swizzle = 1, e.address += 16);
  TRY_ENCODING(e.interleave = 2, e.swizzle = 1, e.strides[0] = 272);
  TRY_ENCODING(e.interleave = 3);
}

/// Prints the bits that tensormap.replace can set, but for the address, as the driver encodes them.
inline void print_encodings() {
  const unsigned masks[] = {0x1fff0, ~0u, ~0u, ~0u, ~0u,        0xffff, ~0u,
                            ~0u,     ~0u, ~0u, ~0u, 0xff007fff, ~0u};
  Encoding e{0,
             5,
             reinterpret_cast<unsigned long long>(buffer_of({0})),
             {1000, 2000, 3000, 4000, 5000},
             {0x1000000010, 0x2000000020, 0x3000000030, 0xf000000040},
             {16, 2, 3, 4, 5},
             {1, 2, 3, 4, 8}};
  for (e.type = 0; e.type < 13; ++e.type) {
    e.swizzle = kElements[e.type].bytes > 2 ? 3 : e.type % 3;
    e.fill = e.type >= 6 && e.type % 2 == 0;
    CUtensorMap map;
    MUST(cudaError_t(e.encode(map)));
    unsigned words[32];
    std::memcpy(words, &map, sizeof map);
    std::printf("\n  %s:", kElements[e.type].name);
    for (int i = 0; i < 13; ++i) std::printf(" %x", words[2 + i] & masks[i]);
  }
}

#define REPLACE(field, operands, ...)                                                           \
  asm volatile("tensormap.replace.tile." field ".b1024." operands ";" ::"l"(draft), __VA_ARGS__ \
               : "memory")

/// Sets every field of a descriptor, for a box of 64 bytes by 2 by 2 in a tensor of 5 dimensions.
/// The box steps over a row, and reaches outside the tensor.
template <int kType>
__device__ void set_fields(void* draft, const unsigned* tensor, unsigned element_bytes) {
  REPLACE("global_address", "b64 [%0], %1", "l"(tensor));
  REPLACE("rank", "b32 [%0], %1", "r"(4));
  REPLACE("elemtype", "b32 [%0], %1", "n"(kType));
  REPLACE("interleave_layout", "b32 [%0], %1", "n"(0));
  REPLACE("swizzle_mode", "b32 [%0], %1", "n"(kType % 2 * 2));
  REPLACE("fill_mode", "b32 [%0], %1", "n"(kType >= 6 ? 1 : 0));
#define DIMENSION(dim, extent, box, step)                       \
  REPLACE("global_dim", "b32 [%0], " #dim ", %1", "r"(extent)); \
  REPLACE("box_dim", "b32 [%0], " #dim ", %1", "r"(box));       \
  REPLACE("element_stride", "b32 [%0], " #dim ", %1", "r"(step))
  DIMENSION(0, 48 / element_bytes, 64 / element_bytes, 1);
  DIMENSION(1, 4, 4, 2);
  DIMENSION(2, 2, 1, 1);
  DIMENSION(3, 2, 1, 1);
  DIMENSION(4, 3, 2, 1);
  REPLACE("global_stride", "b64 [%0], 0, %1", "l"(80ull));
  REPLACE("global_stride", "b64 [%0], 1, %1", "l"(336ull));
  REPLACE("global_stride", "b64 [%0], 2, %1", "l"(688ull));
  REPLACE("global_stride", "b64 [%0], 3, %1", "l"(1424ull));
}

/// Builds a descriptor, in shared memory or in place, and gives a hash of the box that it loads.
template <int kType>
__global__ void load_by_own_map(unsigned* map, const unsigned* tensor, unsigned element_bytes,
                                unsigned* out) {
  constexpr bool kInPlace = kType % 3 == 0;
  __shared__ alignas(1024) unsigned tile[64];
  __shared__ alignas(128) unsigned draft[32];
  __shared__ unsigned long long full;
  draft[threadIdx.x] = 0;
  __syncwarp();
  if (threadIdx.x == 0) set_fields<kType>(kInPlace ? map : draft, tensor, element_bytes);
  __syncwarp();
  if (kInPlace) {
    asm volatile("fence.proxy.tensormap::generic.release.gpu;" ::: "memory");
  } else {
    asm volatile(
        "tensormap.cp_fenceproxy.global.shared::cta.tensormap::generic.release.gpu.sync.aligned"
        " [%0], [%1], 128;" ::"l"(map),
        "r"(shared_address(draft))
        : "memory");
  }
  asm volatile("fence.proxy.tensormap::generic.acquire.gpu [%0], 128;" ::"l"(map) : "memory");
  __syncwarp();
  if (threadIdx.x != 0) return;
  init_and_expect(shared_address(&full), sizeof tile);
  asm volatile(
      "cp.async.bulk.tensor.5d.shared::cluster.global.mbarrier::complete_tx::bytes"
      " [%0], [%1, {0, 1, 1, 1, 1}], [%2];" ::"r"(shared_address(tile)),
      "l"(map), "r"(shared_address(&full))
      : "memory");
  if (!wait_briefly(shared_address(&full))) return;
  unsigned hash = 0;
#pragma unroll 1
  for (const unsigned word : tile) hash = (hash ^ word) * 0x01000193 + (hash >> 15);
  *out = hash;
}

/// PTX numbers the element types in another order than the driver.
template <int... kTypes>
void load_by_own_maps(std::integer_sequence<int, kTypes...>) {
  const unsigned bytes[] = {1, 2, 4, 4, 8, 8, 2, 4, 4, 8, 2, 4, 4};
  const unsigned* tensor = buffer_of(kSpecialValues);
  unsigned* out = buffer_of({0xdead});
  (load_by_own_map<kTypes><<<1, 32>>>(buffer_of({0}), tensor, bytes[kTypes], out + kTypes), ...);
  report(out, sizeof...(kTypes));
}

inline void add_descriptor_cases(Cases& cases) {
  cases["encode-limits"] = try_encodings;
  cases["encode-fields"] = print_encodings;
  cases["replace-fields"] = [] { load_by_own_maps(std::make_integer_sequence<int, 13>()); };
}

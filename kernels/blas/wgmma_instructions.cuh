// The PTX instructions that the kernels with TMA copies need beyond those of the ladder.
#pragma once

#include "../hopper.cuh"
#include "../warps.cuh"

// One line of a tile under the 128-byte swizzle: chunk c of line l lies at position c ^ l % 8.
struct Line {
  uint4 chunks[8];
};

// wgmma's description of an operand that starts at `line`. Groups of 8 lines lie 1 KiB apart. If
// the lines run along M or N, each 64 elements of that dimension are a further 64 lines.
__device__ inline uint64_t descriptor_of(const Line* line) {
  constexpr uint64_t kNextPanel = 64 * sizeof(Line) / 16, kNextGroup = 8 * sizeof(Line) / 16;
  constexpr uint64_t kSwizzle = 1;
  return shared_address(line) % 0x40000 / 16 | kNextPanel << 16 | kNextGroup << 32 | kSwizzle << 62;
}

#define REGISTERS8 "%0, %1, %2, %3, %4, %5, %6, %7"
#define REGISTERS16 REGISTERS8 ", %8, %9, %10, %11, %12, %13, %14, %15"
#define TEN(tens)                                                                           \
  ", %" #tens "0, %" #tens "1, %" #tens "2, %" #tens "3, %" #tens "4, %" #tens "5, %" #tens \
  "6, %" #tens "7, %" #tens "8, %" #tens "9"
#define REGISTERS30 REGISTERS16 ", %16, %17, %18, %19" TEN(2)
#define REGISTERS60 REGISTERS30 TEN(3) TEN(4) TEN(5)
#define REGISTERS120 REGISTERS60 TEN(6) TEN(7) TEN(8) TEN(9) TEN(10) TEN(11)

#define WGMMA_OF_TYPE(type, n, registers, a_and_b, add_operand, transposes, ...)                   \
  asm volatile("{.reg .pred add; setp.ne.b32 add, " add_operand                                    \
               ", 0; wgmma.mma_async.sync.aligned.m64n" #n "k16.f32." type "." type " {" registers \
               "}, " a_and_b ", add, 1, 1, " transposes ";}"                                       \
               : __VA_ARGS__                                                                       \
               : "l"(a), "l"(b), "r"(add), "n"(int(!kAIsKMajor)), "n"(int(!kBIsKMajor)))
#define WGMMA(n, ...)                       \
  if constexpr (kCount == n / 2 && kIsBf16) \
    WGMMA_OF_TYPE("bf16", n, __VA_ARGS__);  \
  else if constexpr (kCount == n / 2)       \
  WGMMA_OF_TYPE("f16", n, __VA_ARGS__)

// Starts d = a * b, plus d if `add`, for 64 x 16 of A and 16 x (2 * kCount) of B.
template <bool kIsBf16, bool kAIsKMajor, bool kBIsKMajor, int kCount>
__device__ void start_wgmma(float (&d)[kCount], uint64_t a, uint64_t b, int add) {
  WGMMA(16, REGISTERS8, "%8, %9", "%10", "%11, %12", SUMS4(0), SUMS4(4));
  WGMMA(32, REGISTERS16, "%16, %17", "%18", "%19, %20", SUMS16(0));
  WGMMA(64, REGISTERS30 ", %30, %31", "%32, %33", "%34", "%35, %36", SUMS16(0), SUMS16(16));
  WGMMA(128, REGISTERS60 ", %60, %61, %62, %63", "%64, %65", "%66", "%67, %68", SUMS64(0));
  WGMMA(256, REGISTERS120 ", %120, %121, %122, %123, %124, %125, %126, %127", "%128, %129", "%130",
        "%131, %132", SUMS64(0), SUMS64(64));
}

__device__ inline void prefetch_map(const CUtensorMap& map) {
  asm volatile("prefetch.tensormap [%0];" ::"l"(&map) : "memory");
}

// Starts to copy the box at (x, y, z) to `to` in each block of the cluster whose bit is set, or
// only in this block if `blocks` is 0.
__device__ inline void start_box_load(Line* to, const CUtensorMap& map, int x, int y, int z,
                                      Barrier& landed, unsigned short blocks) {
#define TENSOR_LOAD "cp.async.bulk.tensor.3d.shared::cluster.global.mbarrier::complete_tx::bytes"
  asm volatile(
      "{.reg .pred alone; setp.eq.b16 alone, %6, 0;"
      " @alone " TENSOR_LOAD
      " [%0], [%1, {%2, %3, %4}], [%5];"
      " @!alone " TENSOR_LOAD
      ".multicast::cluster [%0], [%1, {%2, %3, %4}], [%5], %6;}" ::"r"(shared_address(to)),
      "l"(&map), "r"(x), "r"(y), "r"(z), "r"(shared_address(&landed)), "h"(blocks)
      : "memory");
}

// Starts a copy the other way, as a group of its own.
__device__ inline void start_box_store(const Line* from, const CUtensorMap& map, int x, int y,
                                       int z) {
  asm volatile(
      "cp.async.bulk.tensor.3d.global.shared::cta.bulk_group [%1, {%2, %3, %4}], [%0];"
      " cp.async.bulk.commit_group;" ::"r"(shared_address(from)),
      "l"(&map), "r"(x), "r"(y), "r"(z)
      : "memory");
}

// A warp writes four 8 x 8 matrices, each transposed. Every lane gives the address of one row.
__device__ inline void store_transposed(uint4* row, const unsigned (&pairs)[4]) {
  asm volatile("stmatrix.sync.aligned.m8n8.x4.trans.shared.b16 [%0], {%1, %2, %3, %4};" ::"r"(
                   shared_address(row)),
               "r"(pairs[0]), "r"(pairs[1]), "r"(pairs[2]), "r"(pairs[3])
               : "memory");
}

// Reads from the same place in the shared memory of the block with this rank in the cluster.
__device__ inline float4 load_from_block(const float* place, unsigned rank) {
  float4 v;
  asm volatile(
      "{.reg .b32 twin; mapa.shared::cluster.u32 twin, %4, %5;"
      " ld.shared::cluster.v4.f32 {%0, %1, %2, %3}, [twin];}"
      : "=f"(v.x), "=f"(v.y), "=f"(v.z), "=f"(v.w)
      : "r"(shared_address(place)), "r"(rank)
      : "memory");
  return v;
}

// As sync_cluster(), but without the fence that would wait for this thread's earlier stores.
__device__ inline void meet_cluster() {
  asm volatile("barrier.cluster.arrive.relaxed; barrier.cluster.wait;" ::: "memory");
}

// Like __syncthreads() for some threads. Barrier 0 is the block's.
template <int kThreads>
__device__ void sync_threads_at(int barrier) {
  asm volatile("bar.sync %0, %1;" ::"r"(barrier), "n"(kThreads) : "memory");
}

// Moving tiles of halves between global and shared memory, in chunks of 16 bytes.
#pragma once

#include <cuda_fp16.h>
#include <cuda_pipeline.h>

constexpr int kChunk = 8;  // Halves.

__device__ inline uint4& chunk_at(half* first) { return *reinterpret_cast<uint4*>(first); }
__device__ inline uint4 chunk_at(const half* first) {
  return *reinterpret_cast<const uint4*>(first);
}

// Calls visit(turn, row, column) for this thread's share of a tile's chunks.
template <int kRows, int kColumns, int kThreads, class Visit>
__device__ void for_my_chunks(Visit visit) {
  constexpr int kPerRow = kColumns / kChunk;
  static_assert(kRows * kPerRow % kThreads == 0 && kThreads % kPerRow == 0);
#pragma unroll
  for (int turn = 0; turn < kRows * kPerRow / kThreads; ++turn)
    visit(turn, threadIdx.x / kPerRow + turn * (kThreads / kPerRow),
          threadIdx.x % kPerRow * kChunk);
}

enum class Layout { padded, swizzled };

// A row-major tile in shared memory. All kThreads threads of the block make each copy together.
template <int kRows, int kColumns, int kThreads, Layout kLayout = Layout::padded>
struct alignas(128) Tile {
  static_assert(kLayout == Layout::padded || kColumns % 64 == 0);
  static constexpr int kPitch = kLayout == Layout::padded ? kColumns + kChunk : kColumns;
  half values[kRows * kPitch];

  __device__ half* at(int row, int column) {
    return values + row * kPitch + (kLayout == Layout::padded ? column : column ^ row % 8 * kChunk);
  }

  __device__ void load(const half* from, int pitch) {
    for_my_chunks<kRows, kColumns, kThreads>([&](int, int row, int column) {
      chunk_at(at(row, column)) = chunk_at(from + row * pitch + column);
    });
  }

  // With cp.async. The caller commits the group.
  __device__ void start_load(const half* from, int pitch) {
    for_my_chunks<kRows, kColumns, kThreads>([&](int, int row, int column) {
      __pipeline_memcpy_async(at(row, column), from + row * pitch + column, sizeof(uint4));
    });
  }

  __device__ void store(half* to, int pitch) {
    for_my_chunks<kRows, kColumns, kThreads>([&](int, int row, int column) {
      chunk_at(to + row * pitch + column) = chunk_at(at(row, column));
    });
  }
};

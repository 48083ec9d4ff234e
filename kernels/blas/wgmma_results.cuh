// The three ways in which a warpgroup of the wgmma kernel writes its sums.
//
// A warp holds 16 rows. In every eight columns, a lane has two neighbours in row lane / 4, and the
// two that lie eight rows below. D is column-major, so all three ways transpose in shared memory.
#pragma once

#include "epilogue.cuh"
#include "wgmma_tiles.cuh"

using TileSums = Sums<kTileN>;

__device__ inline void sync_consumer(int consumer) { sync_threads_at<kWarpgroup>(2 + consumer); }

__device__ inline int own_row() { return threadIdx.x / 32 % 4 * 16 + threadIdx.x % 32 / 4; }

// alpha, and the bits of the bias of this thread's two rows.
struct RowScaling {
  float alpha;
  unsigned short bias[2];
};

__device__ inline RowScaling row_scaling(const Problem& problem, const Tile& tile) {
  RowScaling scaling{value_of<float>(problem.alpha, problem.scale)};
  if (problem.bias.address == nullptr) return scaling;
  const unsigned short* first =
      global_pointer<unsigned short>(problem.bias.address) + tile.batch * problem.bias.batch_stride;
#pragma unroll
  for (int i = 0; i < 2; ++i)
    scaling.bias[i] = first[min(tile.row + own_row() + 8 * i, problem.m - 1)];
  return scaling;
}

// The quickest way, for 16-bit results with at most a bias. The TMA writes panels of 64 columns
// while the warpgroup goes on.
template <class Output>
__device__ void store_by_tma(const TileSums& sums, Shared& shared, int consumer,
                             const CUtensorMap& map, const RowScaling& scaling, const Tile& tile,
                             int& panel_index) {
  constexpr int kColumns = kTileN < 64 ? kTileN : 64;
  const unsigned thread = threadIdx.x % kWarpgroup;
  const Output* bias_bits = reinterpret_cast<const Output*>(scaling.bias);
  const float alpha = scaling.alpha, bias[2] = {float(bias_bits[0]), float(bias_bits[1])};
  const auto pair_bits = [&](int pair) {
    const float low = alpha * sums.values[2 * pair] + bias[pair % 2];
    const float high = alpha * sums.values[2 * pair + 1] + bias[pair % 2];
    unsigned bits;
    if constexpr (std::is_same_v<Output, half>)
      asm("cvt.rn.f16x2.f32 %0, %1, %2;" : "=r"(bits) : "f"(high), "f"(low));
    else
      asm("cvt.rn.bf16x2.f32 %0, %1, %2;" : "=r"(bits) : "f"(high), "f"(low));
    return bits;
  };
  const unsigned line = thread / 16 % 2 * 8 + thread % 8, chunk = thread / 32 * 2 + thread / 8 % 2;
#pragma unroll
  for (int first = 0; first < kTileN; first += kColumns, panel_index ^= 1) {
    Line* panel = shared.outgoing[consumer].panels[panel_index];
    // The copy before last must have read this panel.
    if (thread == 0) asm volatile("cp.async.bulk.wait_group.read 1;" ::: "memory");
    sync_consumer(consumer);
#pragma unroll
    for (int column = 0; column < kColumns; column += 16) {
      const int pair = (first + column) / 4;
      store_transposed(
          &panel[column + line].chunks[chunk ^ line % 8],
          {pair_bits(pair), pair_bits(pair + 1), pair_bits(pair + 2), pair_bits(pair + 3)});
    }
    fence_for_async_units();
    sync_consumer(consumer);
    if (thread == 0) start_box_store(panel, map, tile.row, tile.column + first, tile.batch);
  }
}

__device__ inline void write_strip(Strip& strip, const TileSums& sums, int index) {
  constexpr int kCount = Strip::kColumns / 2;
  float* first = &strip.columns[threadIdx.x % 4 * 2][own_row()];
#pragma unroll
  for (int i = 0; i < kCount; ++i)
    first[(i / 4 * 8 + i % 2) * (kWgmmaRows + 4) + i / 2 % 2 * 8] = sums.values[index * kCount + i];
}

// The other two ways, for any epilogue. Without a split of K, the strips pass through one buffer in
// turn. With one, each block leaves all its strips in the idle ring, and then adds up some of them
// from all the splits' shared memories, always in the same order.
__device__ inline void store_by_threads(const TileSums& sums, Shared& shared, int consumer,
                                        const Problem& problem, const Tile& tile) {
  const Cluster cluster;
  const Epilogue<float> epilogue(problem, tile.batch);
  if (cluster.splits > 1) {
    sync_threads_at<kConsumers * kWarpgroup>(1);
#pragma unroll
    for (int i = 0; i < kStrips; ++i) write_strip(shared.partial_sums[consumer][i], sums, i);
    sync_cluster();
  }
#pragma unroll 1
  for (int index = cluster.split; index < kStrips; index += cluster.splits) {
    Strip& strip =
        cluster.splits > 1 ? shared.partial_sums[consumer][index] : shared.outgoing[consumer].strip;
    if (cluster.splits == 1) {
      sync_consumer(consumer);
#pragma unroll  // Registers cannot be indexed at run time.
      for (int i = 0; i < kStrips; ++i)
        if (i == index) write_strip(strip, sums, i);
      sync_consumer(consumer);
    }
    const auto add_splits = [&](auto& quads, int row, int column, int step) {
      constexpr int kCount = sizeof quads / sizeof quads[0];
#pragma unroll
      for (Quad<float>& quad : quads) quad = {};
#pragma unroll 2
      for (unsigned split = 0; split < cluster.splits; ++split) {
        const unsigned rank = cluster.rank_of(cluster.row, cluster.column, split);
#pragma unroll
        for (int i = 0; i < kCount; ++i) {
          const float4 part = load_from_block(&strip.columns[column + i * step][row], rank);
          float(&sum)[4] = quads[i].at;
          sum[0] += part.x, sum[1] += part.y, sum[2] += part.z, sum[3] += part.w;
        }
      }
    };
    finish_tile<kWgmmaRows, Strip::kColumns, kWarpgroup, half, nv_bfloat16>(
        epilogue, threadIdx.x % kWarpgroup, tile.row, tile.column + index * Strip::kColumns,
        add_splits);
  }
}

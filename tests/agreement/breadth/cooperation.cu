// Cooperative groups, pipelines, atomics and flags between blocks. No result depends on an order.
#include <cooperative_groups.h>
#include <cooperative_groups/memcpy_async.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>
#include <cuda_pipeline.h>

#include <cub/block/block_reduce.cuh>
#include <cub/block/block_scan.cuh>
#include <cuda/atomic>
#include <cuda/barrier>
#include <cuda/pipeline>

#include "results.cuh"

namespace cg = cooperative_groups;

KERNEL(tiles) {
  const auto block = cg::this_thread_block();
  const auto warp = cg::tiled_partition<32>(block);
  const auto octet = cg::tiled_partition<8>(warp);
  put(cg::reduce(warp, a, cg::plus<U>()), cg::reduce(octet, (int)b, cg::greater<int>()));
  put(cg::reduce(warp, (float)(a % 99), cg::plus<float>()), cg::inclusive_scan(octet, c));
  put(octet.shfl((double)a, 3), octet.ballot(b & 1), octet.meta_group_rank(),
      warp.match_any((L)a % 3));
  const auto alike = cg::labeled_partition(warp, a % 3);
  put(alike.size(), alike.thread_rank(), alike.shfl(b, 0), cg::reduce(alike, c, cg::bit_xor<U>()));
  const auto side = cg::binary_partition(warp, b % 2 != 0);
  if (b % 2 != 0) side.sync();
  put(cg::exclusive_scan(side, a));
}

KERNEL(block_collectives) {
  using Reduce = cub::BlockReduce<float, kBlockThreads>;
  using Scan = cub::BlockScan<U, kBlockThreads>;
  __shared__ Reduce::TempStorage for_reduce;
  __shared__ Scan::TempStorage for_scan;
  const float sum = Reduce(for_reduce).Sum((float)(a % 1000));
  Scan(for_scan).ExclusiveSum(b, b);
  put(threadIdx.x == 0 ? sum : 0, b);
  asm volatile("bar.sync %0, 64;" ::"r"(1 + threadIdx.x / 64));
  asm volatile("bar.sync %0, %1;" ::"r"(3 + threadIdx.x / 64), "r"(blockDim.x / 2));
}

KERNEL(thread_pipelines) {
  __shared__ uint4 stages[2][kBlockThreads];
  const uint4* vectors = reinterpret_cast<const uint4*>(in);
  auto pipeline = cuda::make_pipeline();
  for (int step = 0; step < 4; ++step) {
    pipeline.producer_acquire();
    cuda::memcpy_async(&stages[step % 2][threadIdx.x], vectors + t / 8 + step,
                       cuda::aligned_size_t<16>(16), pipeline);
    pipeline.producer_commit();
    cuda::pipeline_consumer_wait_prior<0>(pipeline);
    __syncthreads();
    put(stages[step % 2][threadIdx.x ^ 37].y);
    pipeline.consumer_release();
  }
  __pipeline_memcpy_async(&stages[0][threadIdx.x], vectors + t / 2, 16, 4);
  __pipeline_commit();
  __pipeline_wait_prior(0);
  put(stages[0][threadIdx.x]);
  const auto block = cg::this_thread_block();
  block.sync();
  cg::memcpy_async(block, &stages[1][0].x, in + blockIdx.x, sizeof(U) * kBlockThreads);
  cg::wait(block);
  put((&stages[1][0].x)[a % kBlockThreads]);
}

KERNEL(block_pipelines) {
  __shared__ U stages[2][kBlockThreads];
#pragma nv_diag_suppress static_var_with_dynamic_init
  __shared__ cuda::pipeline_shared_state<cuda::thread_scope_block, 2> state;
  __shared__ cuda::barrier<cuda::thread_scope_block> barrier;
  const auto block = cg::this_thread_block();
  if (threadIdx.x == 0) init(&barrier, kBlockThreads);
  auto pipeline = cuda::make_pipeline(block, &state);
  for (int step = 0; step < 3; ++step) {
    pipeline.producer_acquire();
    cuda::memcpy_async(block, stages[step % 2], in + 64 * step + blockIdx.x, sizeof stages[0],
                       pipeline);
    pipeline.producer_commit();
    pipeline.consumer_wait();
    put(stages[step % 2][a % kBlockThreads]);
    pipeline.consumer_release();
  }
  cuda::memcpy_async(block, stages[1], in + blockIdx.x, sizeof stages[1], barrier);
  barrier.arrive_and_wait();
  put(stages[1][b % kBlockThreads]);
}

template <class T>
__device__ T* row(U* out, int index) {
  return reinterpret_cast<T*>(out + index * kThreads);
}

// The sums are of small whole numbers, so they are exact in any order.
KERNEL(split_sums) {
  const int at = t % 512;
  const float x = (int)(a % 16) - 8, y = b % 8;
  atomicAdd(row<float>(out, 0) + at, x);
  atomicAdd(row<half>(out, 1) + at, __float2half(x));
  atomicAdd(row<half2>(out, 2) + at, __floats2half2_rn(x, y));
  atomicAdd(row<double>(out, 3) + at, (double)x);
  atomicAdd(row<L>(out, 4) + at, (L)a << 8);
  atomicMin(row<S>(out, 5) + at, (S)(int)a * b);
  atomicInc(row<U>(out, 6) + a % 64, 9);
  atomicOr(row<U>(out, 7) + at, a & b & c);
  atomicAdd(row<U>(out, 8), 1);
  atomicAdd(row<nv_bfloat16>(out, 9) + at, __float2bfloat16(y));
  atomicAdd(row<nv_bfloat162>(out, 10) + at, __floats2bfloat162_rn(x, y));
  cuda::atomic_ref<float, cuda::thread_scope_device>(row<float>(out, 11)[at]).fetch_max(x);
  atomicAdd_block(row<int>(out, 12) + blockIdx.x, a);
  atomicSub_system(row<int>(out, 13) + at, b);
}

KERNEL(shared_atomics) {
  __shared__ L wide[2];
  __shared__ double sum;
  __shared__ half2 pair;
  __shared__ half single[2];
  if (threadIdx.x < 2) wide[threadIdx.x] = sum = 0, pair = half2(0, 0), single[threadIdx.x] = 0;
  __syncthreads();
  atomicAdd(wide, (L)a << 4);
  atomicMax(wide + 1, (L)a * b);
  atomicAdd(&sum, (double)a);
  atomicAdd(&pair, __floats2half2_rn(a % 4, b % 4));
  atomicAdd(single + c % 2, __float2half(a % 4));
  __syncthreads();
  put(wide[0], wide[1], sum, pair, single[t % 2]);
}

#if __CUDA_ARCH__ >= 900 && CUDA_RELEASE >= 1201
KERNEL(vector_atomics) {
  const float x = a % 16, y = b % 16;
  atomicAdd(row<float2>(out, 0) + t % 512, {x, y});
  atomicAdd(row<float4>(out, 1) + t % 512, {x, y, 1, -x});
  const U pair = as<U>(__floats2half2_rn(x, y));
  asm volatile(
      "red.global.add.noftz.v4.f16x2 [%0], {%1, %1, %2, %1};" ::"l"(row<uint4>(out, 2) + t % 512),
      "r"(pair), "r"(0x3c004000));
  float2* own = row<float2>(out, 3) + t;
  atomicAdd(own, {x, y});
  row<float2>(out, 5)[t] = atomicAdd(own, {y, 1});
}
#endif

// Each block adds to the partial tile of the block before it, once that has raised its flag.
KERNEL(stream_k) {
  U* flags = row<U>(out, 1);
  using Flag = cuda::atomic_ref<U, cuda::thread_scope_device>;
  if (blockIdx.x > 0) {
    if (threadIdx.x == 0 && blockIdx.x % 2 == 0) {
      while (Flag(flags[blockIdx.x - 1]).load(cuda::memory_order_acquire) == 0) __nanosleep(40);
    } else if (threadIdx.x == 0) {
      while (atomicCAS(flags + blockIdx.x - 1, 1, 2) != 1) continue;
      __threadfence();
    }
    __syncthreads();
    a += __ldcg(out + t - kBlockThreads);
  }
  put(a);
  __threadfence();
  __syncthreads();
  if (threadIdx.x == 0) Flag(flags[blockIdx.x]).store(1, cuda::memory_order_release);
}

// A reduction and a lock as textbooks write them, among threads of which some have left.
KERNEL(textbook_synchronisation) {
  __shared__ volatile U sums[kBlockThreads];
  __shared__ int lock;
  const U i = threadIdx.x;
  sums[i] = a;
  lock = 0;
  __syncthreads();
  if (i >= 70) return;
  if (i < 64) sums[i] = sums[i] + sums[i + 64];
  __syncthreads();
  if (i < 32) {
    for (int distance = 32; distance > 0; distance /= 2) sums[i] = sums[i] + sums[i + distance];
  }
  __syncthreads();
  while (atomicCAS(&lock, 0, 1) != 0) continue;
  sums[0] = sums[0] + b;
  __threadfence_block();
  atomicExch(&lock, 0);
  __syncthreads();
  put(sums[0]);
}

// Each half of a warp names only itself in its mask.
KERNEL(half_warps) {
  const U mask = t % 32 < 16 ? 0x0000ffff : 0xffff0000;
  put(__ballot_sync(mask, a & 1), __any_sync(mask, a < 5), __all_sync(mask, b != 0));
  put(__shfl_down_sync(mask, c, 3, 16), __match_any_sync(mask, a % 4), __shfl_xor_sync(~0U, a, 16));
}

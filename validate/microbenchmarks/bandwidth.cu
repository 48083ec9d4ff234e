// Rates of L1, the crossbar, L2 and DRAM. An iteration is 8 accesses, and each warp walks `span`
// bytes, a power of two.
#include "accesses.cuh"

__device__ void await_older_copies() {
  asm volatile("cp.async.commit_group; cp.async.wait_group 1;" ::: "memory");
}

// Lane l is `stride` * l bytes from lane 0. Runs of `group` blocks use the same addresses.
template <class Access, class Finish>
__device__ void stream(unsigned* cycles, char* data, int iterations, int stride, int span,
                       int group, Access access, Finish finish) {
  const size_t walk = (blockIdx.x / group * blockDim.x + threadIdx.x) / 32;
  char* first = data + walk * span + lane() * stride;
  unsigned total = 0;
  time_loop(cycles, iterations, [&](int i) {
    char* next = first + (i * 256 * stride & (span - 1));
    repeat<8>([&](int j) { total |= access(next + j * 32 * stride); });
    finish();
  });
  keep(cycles, total);
}
#define STREAM(access, ...)                                                                 \
  BENCHMARK(access##_rate) {                                                                \
    stream(                                                                                 \
        cycles, data, iterations, stride, span, group, [](char* at) { return access(at); }, \
        [] { __VA_ARGS__; });                                                               \
  }

// As a GEMM moves its tiles: `group` lanes share a row, and the next access goes on along the rows.
template <int kBytes, class Access, class Finish>
__device__ void tiles(unsigned* cycles, char* data, int iterations, int span, int group,
                      Access access, Finish finish) {
  const int piece = group * kBytes;
  char* first = data + static_cast<size_t>(warp()) * span + lane() / group * 8 * piece +
                lane() % group * kBytes;
  unsigned total = 0;
  time_loop(cycles, iterations, [&](int i) {
    char* next = first + (i * 256 * kBytes & (span - 1));
    repeat<8>([&](int j) { total |= access(next + j * piece); });
    finish();
  });
  keep(cycles, total);
}
#define TILES(access, bytes, ...)                                                   \
  BENCHMARK(access##_tiles) {                                                       \
    tiles<bytes>(                                                                   \
        cycles, data, iterations, span, group, [](char* at) { return access(at); }, \
        [] { __VA_ARGS__; });                                                       \
  }

STREAM(ldg32)
STREAM(ldg128)
STREAM(l2_load32)
STREAM(l2_load128)
STREAM(stg32)
STREAM(stg128)
TILES(ldg32, 4)
TILES(ldg128, 16)
TILES(l2_load128, 16)
TILES(stg32, 4)
TILES(stg64, 8)
TILES(stg128, 16)
#if __CUDA_ARCH__ >= 800
STREAM(copy128, await_older_copies())
TILES(copy128, 16, await_older_copies())
#endif

// Reads the first half of each warp's span, and writes the second.
BENCHMARK(load_and_store) {
  char* first = data + static_cast<size_t>(warp()) * span + lane() * 16;
  time_loop(cycles, iterations, [&](int i) {
    auto* next = reinterpret_cast<uint4*>(first + (i * 4096 & (span / 2 - 1)));
    uint4 values[8];
    repeat<8>([&](int j) { values[j] = __ldcg(next + 32 * j); });
    repeat<8>([&](int j) { next[span / 32 + 32 * j] = values[j]; });
  });
}

#if __CUDA_ARCH__ >= 800
// Do copies take bank cycles from loads? An iteration is two copies, in rows of 64 bytes that are
// `stride` apart, and `group` times four ldmatrix.x4.
BENCHMARK(copy_with_ldsm) {
  unsigned total = 0;
  char* mine = data + warp() * span + lane() / 4 * stride + lane() % 4 * 16;
  time_loop(cycles, iterations, [&](int i) {
    repeat<2>([&](int j) { copy128(mine + (i % 8 * 2 + j) * 8 * stride); });
    asm volatile("cp.async.commit_group; cp.async.wait_group 3;" ::: "memory");
#pragma unroll 1
    for (int k = 0; k < group; ++k)
      repeat<4>([&](int j) { total |= ldsm4(tile_address() + lane() * 16 + k * 512 + j * 4096); });
  });
  keep(cycles, total);
}

// Copies rows of 16 * `group` bytes to rows of shared memory that are `stride` bytes apart.
BENCHMARK(copy_to_rows) {
  const char* from = data + warp() * span + lane() / group * 512 + lane() % group * 16;
  const unsigned to =
      tile_address() + warp() * 4096 + lane() / group * stride + lane() % group * 16;
  time_loop(cycles, iterations, [&](int i) {
    repeat<4>([&](int j) {
      asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(to + j * 1024),
                   "l"(from + i % 4 * 8192 + j * 128)
                   : "memory");
    });
    asm volatile("cp.async.wait_all;" ::: "memory");
  });
}
#endif

// Reads or writes all warps' spans once, in scattered pieces of 16 * `group` bytes. The spans
// together are a power of two.
template <class Access>
__device__ void scatter(unsigned* cycles, char* data, int span, int group, Access access) {
  const unsigned pieces = gridDim.x * (blockDim.x / 32) * (span / 16 / group);
  unsigned total = 0;
#pragma unroll 4
  for (unsigned chunk = warp() * (span / 16) + lane(), left = span / 512; left > 0;
       chunk += 32, --left) {
    unsigned piece = chunk / group * 0x9e3779b1 & (pieces - 1);
    piece = (piece ^ piece >> 10) * 0x85ebca6b & (pieces - 1);
    total |= access(data + (piece * group + chunk % group) * 16);
  }
  keep(cycles, total);
}
BENCHMARK(scattered_loads) {
  scatter(cycles, data, span, group, [](char* at) { return l2_load128(at); });
}
BENCHMARK(scattered_stores) {
  scatter(cycles, data, span, group, [](char* at) { return stg128(at); });
}

#if __CUDA_ARCH__ >= 800
// As copy_with_ldsm, with copies through L1 from rows of 16 * `group` bytes, or with copies of
// zeros.
template <class Copy>
__device__ void copy_among_loads(unsigned* cycles, char* data, int iterations, int group,
                                 Copy copy) {
  unsigned total = 0;
  char* from = data + (warp() * 32 + lane() / group) * 128 + lane() % group * 16;
  time_loop(cycles, iterations, [&](int i) {
    copy(tile_address() + threadIdx.x * 16, from);
    asm volatile("cp.async.commit_group; cp.async.wait_group 3;" ::: "memory");
    repeat<4>(
        [&](int j) { total |= ldsm4(tile_address() + lane() * 16 + i % 2 * 512 + j * 4096); });
  });
  keep(cycles, total);
}
BENCHMARK(cached_copy_with_ldsm) {
  copy_among_loads(cycles, data, iterations, group, [](unsigned to, char* from) {
    asm volatile("cp.async.ca.shared.global [%0], [%1], 16;" ::"r"(to), "l"(from) : "memory");
  });
}
BENCHMARK(zero_copy_with_ldsm) {
  copy_among_loads(cycles, data, iterations, 8, [&](unsigned to, char* from) {
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(to), "l"(from), "r"(stride)
                 : "memory");
  });
}
#endif

// Writes half of each sector of the warps' spans, once.
BENCHMARK(half_sectors) {
  char* first = data + static_cast<size_t>(warp()) * span + lane() * 32;
  for (int done = 0; done < span; done += 1024) stg128(first + done);
}

__device__ unsigned add_float(char* address) {
  atomicAdd(reinterpret_cast<float*>(address), 1.0F);
  return 0;
}
STREAM(add_float)

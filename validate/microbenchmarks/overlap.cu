// What a running wgmma leaves to other instructions. Warpgroup 0 multiplies, for longer than
// warpgroup 1 takes to run `iterations` times 32 other instructions.
#include "../../kernels/hopper.cuh"
#include "accesses.cuh"

extern __shared__ Panel panels[];

template <int kColumns, class Other>
__device__ void overlap(unsigned* cycles, int iterations, Other other) {
  const bool multiplies = warpgroup_index() == 0;
  unsigned values[8];
  repeat<8>([&](int i) { values[i] = threadIdx.x * (i + 1); });
  clear_tile();
  for (int i = threadIdx.x; i < 5 * sizeof(Panel) / 16; i += blockDim.x) panels->chunks[0][i] = {};
  fence_for_async_units();
  time_loop(cycles, 1, [&](int) {
    if (multiplies) {
      Sums<kColumns> sums;
      for (int i = 0; i < iterations * 2048 / kColumns; ++i) {
        sums.start_product(panels[0], panels + 1, i == 0);
        sums.template wait<1>();
      }
      sums.template wait<0>();
      keep(cycles, __float_as_uint(sums.values[0]));
    } else {
#pragma unroll 1
      for (int i = 0; i < iterations; ++i) repeat<32>([&](int j) { other(values, i, j); });
    }
  });
  repeat<8>([&](int i) { keep(cycles, values[i]); });
}
#define OVERLAP(name, columns, ...)                                                            \
  BENCHMARK(name) {                                                                            \
    overlap<columns>(cycles, iterations, [&](unsigned(&x)[8], int i, int j) { __VA_ARGS__; }); \
  }

__device__ void multiply_wide(unsigned& low, unsigned& high, unsigned factor) {
  asm volatile("{.reg .b64 x; mov.b64 x, {%0, %1}; mad.wide.u32 x, %0, %2, x; mov.b64 {%0, %1}, x;}"
               : "+r"(low), "+r"(high)
               : "r"(factor));
}
__device__ unsigned row_address(int i, int j) {
  return tile_address() + lane() * 16 + j * 512 + i % 2 * 16384;
}

OVERLAP(logic, 256, asm volatile("shf.l.wrap.b32 %0, %0, %0, 3;" : "+r"(x[j % 8])))
OVERLAP(wide_multiplies, 256, multiply_wide(x[j % 2 * 2], x[j % 2 * 2 + 1], x[7]))
OVERLAP(loads_n256, 256, x[j % 8] |= ldsm4(row_address(i, j)))
OVERLAP(loads_n128, 128, x[j % 8] |= ldsm4(row_address(i, j)))
OVERLAP(stores_n256, 256, sts128(row_address(i, j)))
OVERLAP(stores_n128, 128, sts128(row_address(i, j)))
OVERLAP(shuffle_chain, 128, x[0] = __shfl_xor_sync(~0U, x[0], 1) + 1)

// Warpgroup 0 arrives at a barrier after 16 wgmma, and warpgroup 1 waits for it.
BENCHMARK(barrier_behind) {
  const bool multiplies = warpgroup_index() == 0;
  time_loop(cycles, 1, [&](int) {
    if (multiplies) {
      Sums<128> sums;
      repeat<4>([&](int i) { sums.start_product(panels[0], panels + 1, i == 0); });
      asm volatile("bar.arrive 1, 256;" ::: "memory");
      sums.wait<0>();
      keep(cycles, __float_as_uint(sums.values[0]));
    } else {
      asm volatile("bar.sync 1, 256;" ::: "memory");
    }
  });
}

// Each group of four wgmma is awaited before the next. Warp 0 is `span` cycles late for the first.
BENCHMARK(lone_groups) {
  Sums<128> sums;
  const int lateness = __shfl_sync(~0U, threadIdx.x < 32 ? span : 0, 0);
  time_loop(cycles, iterations, [&](int i) {
    const unsigned start = clock();
    while (static_cast<unsigned>(clock()) - start < lateness) {
    }
    sums.start_product(panels[0], panels + 1, i == 0);
    sums.wait<0>();
  });
  keep(cycles, __float_as_uint(sums.values[0]));
}

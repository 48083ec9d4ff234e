// The rate and the latency of wgmma with 8-bit floats or a sparse A. `group` is how many of them
// follow each other before a wait: 1 gives the latency, and 16 the rate.
#include "timer.cuh"

#define FOUR(i) "+f"(d[i]), "+f"(d[i + 1]), "+f"(d[i + 2]), "+f"(d[i + 3])
#define SIXTEEN(i) FOUR(i), FOUR(i + 4), FOUR(i + 8), FOUR(i + 12)
#define TEN(tens)                                                                           \
  ", %" #tens "0, %" #tens "1, %" #tens "2, %" #tens "3, %" #tens "4, %" #tens "5, %" #tens \
  "6, %" #tens "7, %" #tens "8, %" #tens "9"
#define SUMS16 " {%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15"
#define N32 SUMS16 "}, "
#define N128 SUMS16 ", %16, %17, %18, %19" TEN(2) TEN(3) TEN(4) TEN(5) ", %60, %61, %62, %63}, "
#define SHARED_A "%64, %64, "
#define REGISTER_A "{%65, %67, %68, %69}, %64, "

template <int kCount, class Product>
__device__ void multiply_and_wait(Product product) {
  asm volatile("wgmma.fence.sync.aligned;");
  repeat<kCount>(product);
  asm volatile("wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;");
}

// ptxas keeps the products of a group in flight together only if each group has sums of its own.
#define TIME_GROUPS(count, text)                                                              \
  {                                                                                           \
    float d[64] = {};                                                                         \
    asm volatile("" : SIXTEEN(0), SIXTEEN(16), SIXTEEN(32), SIXTEEN(48));                     \
    const auto product = [&](int) {                                                           \
      asm volatile("wgmma.mma_async" text ";"                                                 \
                   : SIXTEEN(0), SIXTEEN(16), SIXTEEN(32), SIXTEEN(48)                        \
                   : "l"(matrix), "r"(a[0]), "r"(metadata), "r"(a[1]), "r"(a[2]), "r"(a[3])); \
    };                                                                                        \
    time_loop(cycles, iterations, [&](int) { multiply_and_wait<count>(product); });           \
    asm volatile("wgmma.wait_group.sync.aligned 0;"                                           \
                 : SIXTEEN(0), SIXTEEN(16), SIXTEEN(32), SIXTEEN(48));                        \
    unsigned all = 0;                                                                         \
    for (const float sum : d) all ^= __float_as_uint(sum);                                    \
    keep(cycles, all);                                                                        \
  }

#define PRODUCTS(name, text)                                                      \
  BENCHMARK(name) {                                                               \
    extern __shared__ __align__(1024) unsigned tiles[];                           \
    for (int i = threadIdx.x; i < 4096; i += blockDim.x) tiles[i] = 0;            \
    asm volatile("fence.proxy.async.shared::cta;" ::: "memory");                  \
    const unsigned long long matrix =                                             \
        __cvta_generic_to_shared(tiles) / 16 | 64ull << 32 | 1ull << 62;          \
    const unsigned metadata = 0x44444444 + stride;                                \
    const unsigned a[4] = {tiles[lane()], tiles[lane() + 32], tiles[lane() + 64], \
                           tiles[lane() + 96]};                                   \
    if (group == 1) TIME_GROUPS(1, text) else TIME_GROUPS(16, text)               \
  }

PRODUCTS(e4m3_n128, ".sync.aligned.m64n128k32.f32.e4m3.e4m3" N128 SHARED_A "1, 1, 1")
PRODUCTS(e4m3_n32, ".sync.aligned.m64n32k32.f32.e4m3.e4m3" N32 SHARED_A "1, 1, 1")
PRODUCTS(e5m2_n32_registers, ".sync.aligned.m64n32k32.f32.e5m2.e5m2" N32 REGISTER_A "1, 1, 1")
PRODUCTS(sparse_n128,
         ".sp.sync.aligned.m64n128k32.f32.f16.f16" N128 SHARED_A "%66, 0, 1, 1, 1, 0, 0")
PRODUCTS(sparse_n32, ".sp.sync.aligned.m64n32k32.f32.f16.f16" N32 SHARED_A "%66, 0, 1, 1, 1, 0, 0")
PRODUCTS(sparse_n128_registers,
         ".sp.sync.aligned.m64n128k32.f32.f16.f16" N128 REGISTER_A "%66, 0, 1, 1, 1, 0")
PRODUCTS(sparse_e4m3_n128,
         ".sp.sync.aligned.m64n128k64.f32.e4m3.e4m3" N128 SHARED_A "%66, 0, 1, 1, 1")

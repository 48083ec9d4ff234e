// Rates and latencies of the execution pipes. An iteration is 32 steps.
#include "timer.cuh"

struct Registers {
  unsigned x[8], y[8], a[4], b[2];
  float sum[8][4];
  unsigned half_sum[8][2];
  double wide[8];
  unsigned long long address[8];
};

#define OPERATION(name, text, target, constraint, ...)              \
  __device__ void name(Registers& r, int i) {                       \
    asm volatile(text : constraint(r.target[i % 8]) : __VA_ARGS__); \
  }
OPERATION(logic, "lop3.b32 %0, %0, %1, 0x55, 0xe8;", x, "+r", "r"(r.a[0]))
OPERATION(imad, "mad.lo.u32 %0, %0, %0, 3;", y, "+r", "r"(0))
OPERATION(imad_wide, "{.reg .b32 l, h; mov.b64 {l, h}, %0; mul.wide.u32 %0, l, h;}", address, "+l",
          "r"(0))
OPERATION(imad_high, "mul.hi.u32 %0, %0, 0x7654321;", y, "+r", "r"(0))
OPERATION(fadd, "add.f32 %0, %0, 0f3f800000;", x, "+r", "r"(0))
OPERATION(ffma, "fma.rn.f32 %0, %1, %2, %0;", x, "+r", "r"(r.a[i % 4]), "r"(r.y[i % 7]))
OPERATION(ffma_reuse, "fma.rn.f32 %0, %1, %2, %0;", x, "+r", "r"(r.a[0]), "r"(r.y[i % 7]))
OPERATION(hfma, "fma.rn.f16x2 %0, %0, %1, %0;", x, "+r", "r"(r.a[0]))
OPERATION(widen, "{.reg .b16 l, h; mov.b32 {l, h}, %0; cvt.f32.f16 %0, h;}", x, "+r", "r"(0))
OPERATION(pack, "cvt.rn.f16x2.f32 %0, %0, %1;", y, "+r", "r"(r.a[0]))
OPERATION(mufu, "ex2.approx.ftz.f32 %0, %0;", x, "+r", "r"(0))
OPERATION(to_integer, "cvt.rzi.s32.f32 %0, %0;", x, "+r", "r"(0))
OPERATION(dfma, "fma.rn.f64 %0, %0, %0, %0;", wide, "+d", "r"(0))
OPERATION(shuffle, "shfl.sync.bfly.b32 %0, %0, 1, 31, -1;", x, "+r", "r"(0))
OPERATION(transpose, "movmatrix.sync.aligned.m8n8.trans.b16 %0, %0;", x, "+r", "r"(0))

__device__ void mma_k8(Registers& r, int i) {
  float(&d)[4] = r.sum[i % 8];
  asm volatile(
      "mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%5}, {%6}, "
      "{%0,%1,%2,%3};"
      : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3])
      : "r"(r.a[0]), "r"(r.a[1]), "r"(r.b[0]));
}

__device__ void mma(Registers& r, int i) {
#if __CUDA_ARCH__ < 800
  repeat<2>([&](int) { mma_k8(r, i); });
#else
  float(&d)[4] = r.sum[i % 8];
  asm volatile(
      "mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, "
      "{%0,%1,%2,%3};"
      : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3])
      : "r"(r.a[0]), "r"(r.a[1]), "r"(r.a[2]), "r"(r.a[3]), "r"(r.b[0]), "r"(r.b[1]));
#endif
}

__device__ void mma_f16(Registers& r, int i) {
  unsigned(&d)[2] = r.half_sum[i % 8];
  asm volatile(
      "mma.sync.aligned.m16n8k16.row.col.f16.f16.f16.f16 {%0,%1}, {%2,%3,%4,%5}, {%6,%7}, {%0,%1};"
      : "+r"(d[0]), "+r"(d[1])
      : "r"(r.a[0]), "r"(r.a[1]), "r"(r.a[2]), "r"(r.a[3]), "r"(r.b[0]), "r"(r.b[1]));
}

template <class Step>
__device__ void time_steps(unsigned* cycles, const char* data, int iterations, Step step) {
  Registers r;
  constexpr int kWords = sizeof r / 4;
  auto* words = reinterpret_cast<unsigned*>(&r);
  repeat<kWords>([&](int i) { words[i] = reinterpret_cast<const unsigned*>(data)[i + lane()]; });
  time_loop(cycles, iterations, [&](int) { repeat<32>([&](int i) { step(r, i); }); });
  unsigned total = 0;
  repeat<kWords>([&](int i) { total += words[i]; });
  keep(cycles, total);
}

#define STEPS(name, ...)                                                            \
  BENCHMARK(name) {                                                                 \
    time_steps(cycles, data, iterations, [](Registers& r, int i) { __VA_ARGS__; }); \
  }
#define RATE_AND_LATENCY(operation)        \
  STEPS(operation##_rate, operation(r, i)) \
  STEPS(operation##_latency, operation(r, 0))
// One `first` and `count` of `second` a step: do they overlap?
#define MIX(first, count, second)                     \
  STEPS(first##_with_##count##_##second, first(r, i); \
        repeat<count>([&](int j) { second(r, i* count + j); }))

RATE_AND_LATENCY(logic)
RATE_AND_LATENCY(imad)
RATE_AND_LATENCY(imad_wide)
RATE_AND_LATENCY(imad_high)
RATE_AND_LATENCY(fadd)
RATE_AND_LATENCY(ffma)
STEPS(ffma_reuse_rate, ffma_reuse(r, i))
RATE_AND_LATENCY(hfma)
RATE_AND_LATENCY(widen)
RATE_AND_LATENCY(mufu)
RATE_AND_LATENCY(to_integer)
RATE_AND_LATENCY(dfma)
RATE_AND_LATENCY(shuffle)
RATE_AND_LATENCY(transpose)
RATE_AND_LATENCY(mma)
RATE_AND_LATENCY(mma_k8)
MIX(logic, 1, imad)
MIX(logic, 1, imad_wide)
MIX(imad_wide, 2, fadd)
MIX(imad_wide, 4, fadd)
MIX(imad_high, 4, fadd)
MIX(imad, 4, fadd)
MIX(fadd, 1, imad)
MIX(widen, 1, imad)
MIX(mma, 1, logic)
MIX(mma, 2, logic)
MIX(mma, 4, logic)
MIX(mma, 1, imad)
MIX(mma, 2, imad)
MIX(mma, 4, imad)
MIX(mma, 2, fadd)
MIX(mma, 4, fadd)
MIX(mma, 8, fadd)
#if __CUDA_ARCH__ >= 800
RATE_AND_LATENCY(pack)
RATE_AND_LATENCY(mma_f16)
MIX(logic, 1, pack)
MIX(widen, 1, pack)
MIX(mma_f16, 4, fadd)
MIX(mma_f16, 2, imad)
#endif

BENCHMARK(short_loop) {
  Registers r{};
  time_loop(cycles, iterations, [&](int) { imad(r, 0); });
  keep(cycles, r.y[0]);
}

// Bursts of 32 products, `span` cycles apart. Its time shows what tensor work does to the clock.
BENCHMARK(mma_bursts) {
  time_steps(cycles, data, iterations, [&](Registers& r, int i) {
    mma(r, i);
    if (i < 31) return;
    const unsigned start = clock();
    while (static_cast<unsigned>(clock()) - start < span) {
    }
    __syncthreads();
  });
}

BENCHMARK(barrier) {
  time_loop(cycles, iterations, [](int) { repeat<32>([](int) { __syncthreads(); }); });
}

// Does arithmetic go on past a barrier? The other warps come `span` cycles after warp 0, which has
// 128 dependent additions between the barrier and its next access.
BENCHMARK(barrier_then_add) {
  __shared__ volatile unsigned shared;
  Registers r{};
  time_loop(cycles, iterations, [&](int i) {
    if (warp() == 0) {
      r.x[0] = __ldg(reinterpret_cast<unsigned*>(data) + i);
      asm volatile("bar.sync 1;" ::: "memory");
      repeat<128>([&](int) { fadd(r, 0); });
      shared = r.x[0];
    } else {
      const unsigned start = clock();
      while (static_cast<unsigned>(clock()) - start < span) {
      }
      asm volatile("bar.sync 1;" ::: "memory");
    }
    __syncthreads();
  });
}

// The compiler reads a special register into a uniform one where all lanes agree.
BENCHMARK(uniform_special) {
  unsigned total = 0;
  time_loop(cycles, iterations, [&](int) {
    unsigned sm;
    asm volatile("mov.u32 %0, %%smid;" : "=r"(sm));
    total += sm;
  });
  keep(cycles, total);
}

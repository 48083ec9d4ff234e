// Loops that are each bound by one unit. An iteration is kSteps steps.
constexpr int kSteps = 256;

struct State {
  unsigned word[8];
  float sum[8][4];
  double wide[8];
};

template <class Step>
__device__ void loop(unsigned* data, int iterations, Step step) {
  State state;
  auto* words = reinterpret_cast<unsigned*>(&state);
#pragma unroll
  for (int i = 0; i < sizeof state / 4; ++i) words[i] = data[threadIdx.x + i];
#pragma unroll 1
  for (int pass = 0; pass < iterations; ++pass) {
#pragma unroll
    for (int i = 0; i < kSteps; ++i) step(state, i);
  }
  unsigned total = 0;
#pragma unroll
  for (int i = 0; i < sizeof state / 4; ++i) total += words[i];
  data[threadIdx.x] = total;
}

__device__ void mma(State& s, int chain) {
  float(&d)[4] = s.sum[chain];
  asm volatile(
      "mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, "
      "{%0,%1,%2,%3};"
      : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3])
      : "r"(s.word[0]), "r"(s.word[1]), "r"(s.word[2]), "r"(s.word[3]), "r"(s.word[4]),
        "r"(s.word[5]));
}

__device__ void imad(State& s, int chain) {
  asm volatile("mad.lo.u32 %0, %0, %0, 3;" : "+r"(s.word[chain]));
}

__device__ void fadd(State& s, int chain) {
  asm volatile("add.f32 %0, %0, 0f3f800000;" : "+r"(s.word[chain]));
}

__device__ void mufu(State& s, int chain) {
  asm volatile("ex2.approx.ftz.f32 %0, %0;" : "+r"(s.word[chain]));
}

__device__ void dadd(State& s, int chain) {
  asm volatile("add.f64 %0, %0, 0d3ff0000000000000;" : "+d"(s.wide[chain]));
}

__device__ void shared(State& s, int chain) {
  __shared__ uint4 tile[32];
  float(&d)[4] = s.sum[chain];
  asm volatile("ld.volatile.shared.v4.f32 {%0,%1,%2,%3}, [%4];"
               : "=f"(d[0]), "=f"(d[1]), "=f"(d[2]), "=f"(d[3])
               : "r"(static_cast<unsigned>(__cvta_generic_to_shared(tile + threadIdx.x % 32))));
}

// Eight independent chains show a unit's rate, and one its latency.
#define KERNEL(name, step, chains)                                        \
  extern "C" __global__ void name(unsigned* data, int iterations) {       \
    loop(data, iterations, [](State& s, int i) { step(s, i % chains); }); \
  }
KERNEL(mma_rate, mma, 8)
KERNEL(mma_latency, mma, 1)
KERNEL(imad_rate, imad, 8)
KERNEL(imad_latency, imad, 1)
KERNEL(fadd_rate, fadd, 8)
KERNEL(fadd_latency, fadd, 1)
KERNEL(mufu_rate, mufu, 8)
KERNEL(dadd_rate, dadd, 8)
KERNEL(shared_rate, shared, 8)

// An iteration reads 16 KiB a block that nothing has read before.
extern "C" __global__ void stream(uint4* data, int iterations) {
  unsigned total = 0;
#pragma unroll 8
  for (int i = 0; i < iterations; ++i) {
    const uint4 value = __ldcg(data + (i * gridDim.x + blockIdx.x) * 1024 + threadIdx.x);
    total += value.x ^ value.y ^ value.z ^ value.w;
  }
  if (total == 1) data[0].x = total;
}

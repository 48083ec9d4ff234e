// Block dispatch and instruction fetch.
#include "timer.cuh"

// Each block stays for `span` cycles.
BENCHMARK(stay) {
  const unsigned start = clock();
  while (static_cast<unsigned>(clock()) - start < span) {
  }
}

BENCHMARK(nothing) {}

// Times each pass over kCount straight-line instructions; the first pass fetches them.
template <int kCount>
__device__ void straight_line(unsigned* cycles, int passes) {
  float x[8] = {};
#pragma unroll 1
  for (int pass = 0; pass < passes; ++pass) {
    const unsigned start = clock();
    repeat<kCount>([&](int i) { asm volatile("add.f32 %0, %0, 0f3f800000;" : "+f"(x[i % 8])); });
    cycles[warp() * passes + pass] = clock() - start;
  }
  repeat<8>([&](int i) { keep(cycles, __float_as_uint(x[i])); });
}

BENCHMARK(fetch_4k) { straight_line<256>(cycles, iterations); }
BENCHMARK(fetch_16k) { straight_line<1024>(cycles, iterations); }
BENCHMARK(fetch_64k) { straight_line<4096>(cycles, iterations); }
BENCHMARK(fetch_128k) { straight_line<8192>(cycles, iterations); }

// The cost of the first instruction, of a first and a second constant, and of a special register.
BENCHMARK(first_reads) {
  __shared__ volatile unsigned sink;
  unsigned times[4];
  times[0] = clock();
  sink = iterations;
  times[1] = clock();
  sink = span;
  times[2] = clock();
  unsigned thread;
  asm volatile("mov.u32 %0, %%tid.y;" : "=r"(thread));
  sink = thread;
  times[3] = clock();
  repeat<3>([&](int i) { cycles[i] = times[i + 1] - times[i]; });
}

// Jumps 24 times over kCount instructions, unless a bit of `taken` is set.
template <int kCount>
__device__ void jump(unsigned* cycles, int taken, float x) {
  repeat<24>([&](int number) {
    if ((taken >> number & 1) == 0) return;
    repeat<kCount>([&](int) { asm volatile("add.f32 %0, %0, 0f3f800000;" : "+f"(x)); });
  });
  keep(cycles, __float_as_uint(x));
}

BENCHMARK(jumps) { jump<64>(cycles, stride, span); }
BENCHMARK(far_jumps) { jump<512>(cycles, stride, span); }

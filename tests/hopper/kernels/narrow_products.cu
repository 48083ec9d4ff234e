// wgmma and mma with 8-bit floats, and sparse wgmma. Each form adds one product to the same initial
// sums, and writes its results after those of the form before.
#include <cuda_fp16.h>

constexpr int kThreads = 128, kTileBytes = 32 * 1024;

struct Layout {
  unsigned start, leading, stride, mode;

  __device__ unsigned long long descriptor(const void* tiles) const {
    return (__cvta_generic_to_shared(tiles) + start) % 0x40000 / 16 | leading / 16 << 16 |
           static_cast<unsigned long long>(stride / 16) << 32 |
           static_cast<unsigned long long>(mode) << 62;
  }
};

// Eight groups, each with two different positions in rising order; for tf32, with one pair of them.
__device__ unsigned metadata(unsigned seed, bool of_words) {
  unsigned bits = 0;
  for (int group = 0; group < 8; ++group) {
    seed = seed * 1664525 + 1013904223;
    const unsigned choice = of_words ? (seed >> 20) % 2 * 5 : (seed >> 20) % 6;
    bits |= (0xed9c84 >> 4 * choice & 0xf) << 4 * group;
  }
  return bits;
}

struct Forms {
  const unsigned* initial;
  unsigned* out;
  unsigned d[8];

  // f16 sums start from two halves that are made of each float.
  __device__ void begin(bool halves) {
    for (int i = 0; i < 8; ++i) {
      const unsigned word = initial[i * kThreads + threadIdx.x];
      const __half2 pair = __floats2half2_rn(__uint_as_float(word), -__uint_as_float(word) / 8);
      d[i] = halves ? reinterpret_cast<const unsigned&>(pair) : word;
    }
  }
  __device__ void end() {
    for (int i = 0; i < 8; ++i, out += kThreads) out[threadIdx.x] = d[i];
  }
};

#define SUMS(d) \
  "+r"(d[0]), "+r"(d[1]), "+r"(d[2]), "+r"(d[3]), "+r"(d[4]), "+r"(d[5]), "+r"(d[6]), "+r"(d[7])
#define WORDS "{%0, %1, %2, %3, %4, %5, %6, %7}, "
#define FOUR "{%0, %1, %2, %3}, "
#define TWO "{%0, %1}, "
#define SHARED_A "%8, %9, "
#define REGISTER_A "{%10, %11, %12, %13}, %9, "

#define WGMMA(halves, meta, text)                                                            \
  forms.begin(halves);                                                                       \
  asm volatile("wgmma.fence.sync.aligned; wgmma.mma_async" text                              \
               "; wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;"         \
               : SUMS(forms.d)                                                               \
               : "l"(a), "l"(b), "r"(words[0]), "r"(words[1]), "r"(words[2]), "r"(words[3]), \
                 "r"(meta)                                                                   \
               : "memory");                                                                  \
  forms.end();

#ifdef __CUDA_ARCH_FEAT_SM90_ALL
extern "C" __global__ void narrow_wgmma(const unsigned* source, const unsigned* initial,
                                        Layout of_a, Layout of_b, unsigned* out) {
  __shared__ alignas(1024) unsigned tiles[kTileBytes / 4];
  for (int i = threadIdx.x; i < kTileBytes / 4; i += kThreads) tiles[i] = source[i];
  asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
  __syncthreads();
  const unsigned long long a = of_a.descriptor(tiles), b = of_b.descriptor(tiles);
  const uint4 held = reinterpret_cast<const uint4*>(source)[threadIdx.x];
  const unsigned words[] = {held.x, held.y, held.z, held.w};
  const unsigned pairs = metadata(threadIdx.x, false), singles = metadata(threadIdx.x, true);
  Forms forms{initial, out};
  WGMMA(false, 0, ".sync.aligned.m64n16k32.f32.e4m3.e4m3 " WORDS SHARED_A "1, 1, 1")
  WGMMA(false, 0, ".sync.aligned.m64n16k32.f32.e5m2.e5m2 " WORDS SHARED_A "1, -1, 1")
  WGMMA(false, 0, ".sync.aligned.m64n16k32.f32.e4m3.e5m2 " WORDS REGISTER_A "0, 1, -1")
  WGMMA(true, 0, ".sync.aligned.m64n16k32.f16.e4m3.e4m3 " FOUR SHARED_A "1, 1, 1")
  WGMMA(true, 0, ".sync.aligned.m64n16k32.f16.e5m2.e4m3 " FOUR REGISTER_A "1, 1, 1")
  WGMMA(false, pairs,
        ".sp.sync.aligned.m64n16k32.f32.f16.f16 " WORDS SHARED_A "%14, 0, 1, 1, 1, 0, 0")
  WGMMA(false, pairs,
        ".sp.sync.aligned.m64n16k32.f32.f16.f16 " WORDS SHARED_A "%14, 1, 1, 1, 1, 1, 1")
  WGMMA(true, pairs,
        ".sp.sync.aligned.m64n16k32.f16.f16.f16 " FOUR REGISTER_A "%14, 1, 1, -1, 1, 0")
  WGMMA(false, pairs,
        ".sp.sync.aligned.m64n16k32.f32.bf16.bf16 " WORDS REGISTER_A "%14, 0, 1, 1, 1, 1")
  WGMMA(false, singles,
        ".sp.sync.aligned.m64n16k16.f32.tf32.tf32 " WORDS SHARED_A "%14, 1, 1, 1, 1")
  WGMMA(false, pairs, ".sp.sync.aligned.m64n16k64.f32.e4m3.e5m2 " WORDS SHARED_A "%14, 0, 1, 1, 1")
  WGMMA(true, pairs, ".sp.sync.aligned.m64n16k64.f16.e4m3.e4m3 " FOUR REGISTER_A "%14, 0, 1, 1, 1")
  WGMMA(false, pairs, ".sp.sync.aligned.m64n16k64.s32.s8.u8 " WORDS SHARED_A "%14, 0, 1")
}
#endif

#define MMA(halves, text)                                                                        \
  forms.begin(halves);                                                                           \
  asm volatile("mma" text ";"                                                                    \
               : SUMS(forms.d)                                                                   \
               : "r"(a.x), "r"(a.y), "r"(a.z), "r"(a.w), "r"(b.x), "r"(b.y), "r"(b.z), "r"(b.w), \
                 "r"(pairs));                                                                    \
  forms.end();

extern "C" __global__ void narrow_mma(const uint4* source, const unsigned* initial, unsigned* out) {
  const uint4 a = source[threadIdx.x], b = source[kThreads + threadIdx.x];
  const unsigned pairs = metadata(threadIdx.x, false);
  Forms forms{initial, out};
  MMA(false, ".sync.aligned.m16n8k32.row.col.f32.e4m3.e5m2.f32 " FOUR
             "{%8, %9, %10, %11}, {%12, %13}, {%0, %1, %2, %3}")
  MMA(true, ".sync.aligned.m16n8k32.row.col.f16.e5m2.e4m3.f16 " TWO
            "{%8, %9, %10, %11}, {%12, %13}, {%0, %1}")
  MMA(false,
      ".sync.aligned.m16n8k16.row.col.f32.e5m2.e5m2.f32 " FOUR "{%8, %9}, {%12}, {%0, %1, %2, %3}")
  MMA(true, ".sync.aligned.m16n8k16.row.col.f16.e4m3.e4m3.f16 " TWO "{%8, %9}, {%12}, {%0, %1}")
  MMA(false, ".sp::ordered_metadata.sync.aligned.m16n8k64.row.col.f32.e4m3.e5m2.f32 " FOUR
             "{%8, %9, %10, %11}, {%12, %13, %14, %15}, {%0, %1, %2, %3}, %16, 0")
}

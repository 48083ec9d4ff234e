// mma.sync of every factor type, dense and sparse.
#include <mma.h>

#include "results.cuh"

/// Fragments of one warp. Most warps have ordinary numbers, since one NaN would hide a whole row.
struct Fragments {
  U a[4], b[4], c[4], metadata = 0;

  /// `ordinary` keeps a word's sign and low bits, and `bias` then sets its exponents.
  __device__ Fragments(const U* in, int t, U ordinary, U bias, bool f16_sum) {
    const int style = t / 32 % 8;
    const auto word = [&](int i, U keep, U add) {
      const U raw = in[(t + 1009 * i) % (3 * kThreads)];
      const U noise = (raw + t + i) * 0x9e3779b1 ^ raw >> 7;
      if (style == 0 && noise % 16 == 0) return raw;
      if (style == 1)
        return noise & keep & (i < 4 || i >= 8 ? ~0U : 0x83ff83ff) | (i / 4 == 1 ? add : 0);
      return style == 2 && noise % 3 != 0 ? 0 : (noise & keep) + add;
    };
    for (int i = 0; i < 4; ++i) {
      a[i] = word(i, ordinary, bias);
      b[i] = word(4 + i, ordinary, bias);
      c[i] = f16_sum ? word(8 + i, 0x8fff8fff, 0x34003400) : word(8 + i, 0x83ffffff, 0x3e000000);
    }
    // Each group of four keeps two elements, in rising order; one of tf32 takes two places.
    for (int i = 0; i < 8; ++i)
      metadata |= (0xed9c84U >> 4 * (word(12 + i, ~0U, 0) / 64 % 6) & 15) << 4 * i;
  }
};

#define A1 "{%4}"
#define A2 "{%4, %5}"
#define A4 "{%4, %5, %6, %7}"
#define B1 "{%8}"
#define B2 "{%8, %9}"
#define B4 "{%8, %9, %10, %11}"
#define C2 "{%0, %1}"
#define C4 "{%0, %1, %2, %3}"

#define PUT_MMA(form, A, B, C, tail)                                                             \
  {                                                                                              \
    uint4 d = {f.c[0], f.c[1], f.c[2], f.c[3]};                                                  \
    asm volatile("mma." form " " C ", " A ", " B ", " C tail ";"                                 \
                 : "+r"(d.x), "+r"(d.y), "+r"(d.z), "+r"(d.w)                                    \
                 : "r"(f.a[0]), "r"(f.a[1]), "r"(f.a[2]), "r"(f.a[3]), "r"(f.b[0]), "r"(f.b[1]), \
                   "r"(f.b[2]), "r"(f.b[3]), "r"(f.metadata));                                   \
    put(d);                                                                                      \
  }
#define DENSE(shape, types, A, B, C) PUT_MMA("sync.aligned." shape ".row.col." types, A, B, C, "")
#if CUDA_RELEASE >= 1205
#define SP "sp::ordered_metadata"
#else
#define SP "sp"
#endif
#define SPARSE(shape, types, A, B, C, selector) \
  PUT_MMA(SP ".sync.aligned." shape ".row.col." types, A, B, C, ", %12, " #selector)

KERNEL(turing_integer_mma) {
  Fragments f(in, t, ~0U, 0, false);
  f.c[0] = a;
  DENSE("m8n8k16", "s32.s8.s8.s32", A1, B1, C2);
  DENSE("m8n8k16", "satfinite.s32.u8.s8.s32", A1, B1, C2);
  DENSE("m8n8k32", "s32.s4.u4.s32", A1, B1, C2);
}

#if __CUDA_ARCH__ >= 800
KERNEL(integer_mma) {
  Fragments f(in, t, ~0U, 0, false);
  f.c[0] = a;
  DENSE("m16n8k16", "s32.s8.u8.s32", A2, B1, C4);
  DENSE("m16n8k32", "s32.s8.s8.s32", A4, B2, C4);
  DENSE("m16n8k32", "satfinite.s32.u8.u8.s32", A4, B2, C4);
  DENSE("m16n8k32", "satfinite.s32.s8.s8.s32", A4, B2, C4);
  DENSE("m16n8k32", "s32.u4.s4.s32", A2, B1, C4);
  DENSE("m16n8k64", "s32.s4.s4.s32", A4, B2, C4);
}

KERNEL(bfloat_mma) {
  Fragments f(in, t, 0x83ff83ff, 0x3d803d80, false);
  DENSE("m16n8k8", "f32.bf16.bf16.f32", A2, B1, C4);
  DENSE("m16n8k16", "f32.bf16.bf16.f32", A4, B2, C4);
  // Sums near both ends of the range.
  f = Fragments(in, t, 0x81ff81ff, 0x1d001d00, false);
  for (U& addend : f.c) addend &= 0x8000ffff;
  DENSE("m16n8k16", "f32.bf16.bf16.f32", A4, B2, C4);
  f = Fragments(in, t, 0x81ff81ff, 0x5e005e00, false);
  DENSE("m16n8k16", "f32.bf16.bf16.f32", A4, B2, C4);
}

KERNEL(tf32_mma) {
  Fragments f(in, t, 0x83ffffff, 0x3d800000, false);
  DENSE("m16n8k4", "f32.tf32.tf32.f32", A2, B1, C4);
  DENSE("m16n8k8", "f32.tf32.tf32.f32", A4, B2, C4);
  f.metadata = 0x44444444 | (a & 0x11111111) * 10;
  SPARSE("m16n8k8", "f32.tf32.tf32.f32", A2, B2, C4, 2);
  SPARSE("m16n8k16", "f32.tf32.tf32.f32", A4, B4, C4, 1);
}

KERNEL(sparse_mma) {
  Fragments f(in, t, 0x9fff9fff, 0x28002800, false);
  SPARSE("m16n8k16", "f32.f16.f16.f32", A2, B2, C4, 0);
  SPARSE("m16n8k16", "f32.f16.f16.f32", A2, B2, C4, 3);
  SPARSE("m16n8k32", "f32.f16.f16.f32", A4, B4, C4, 0);
  SPARSE("m16n8k32", "f32.f16.f16.f32", A4, B4, C4, 1);
  f = Fragments(in, t, 0x9fff9fff, 0x28002800, true);
  SPARSE("m16n8k16", "f16.f16.f16.f16", A2, B2, C2, 1);
  SPARSE("m16n8k32", "f16.f16.f16.f16", A4, B4, C2, 0);
  f = Fragments(in, t, 0x83ff83ff, 0x3d803d80, false);
  SPARSE("m16n8k16", "f32.bf16.bf16.f32", A2, B2, C4, 2);
  SPARSE("m16n8k32", "f32.bf16.bf16.f32", A4, B4, C4, 1);
  SPARSE("m16n8k32", "s32.s8.s8.s32", A2, B2, C4, 1);
  SPARSE("m16n8k64", "s32.u8.s8.s32", A4, B4, C4, 0);
}

KERNEL(double_mma) {
  const auto number = [&](U high, U low) {
    return t < 128 ? __hiloint2double(high, low) : (int)high / (low + 1.5);
  };
  double2 d = {number(c, a), number(c, b)};
  asm volatile("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0, %1}, {%2}, {%3}, {%0, %1};"
               : "+d"(d.x), "+d"(d.y)
               : "d"(number(a, b)), "d"(number(b, c)));
  put(d);
}

template <class Factor, class Stored, class Sum, int kDepth>
__device__ void multiply_tiles(const U* in, int t, Results& put) {
  namespace wmma = nvcuda::wmma;
  constexpr int kWarps = kBlockThreads / 32;
  __shared__ alignas(32) Stored factors[kWarps][16 * 16];
  __shared__ alignas(32) Sum sums[kWarps][16 * 16];
  const int warp = threadIdx.x / 32;
  for (int i = t % 32; i < 16 * 16; i += 32)
    factors[warp][i] = Stored((int)(in[t + i] % 199 - 99) * 0.77F);
  __syncwarp();
  wmma::fragment<wmma::matrix_a, 16, 16, kDepth, Factor, wmma::row_major> a;
  wmma::fragment<wmma::matrix_b, 16, 16, kDepth, Factor, wmma::row_major> b;
  wmma::fragment<wmma::accumulator, 16, 16, kDepth, Sum> c;
  wmma::fill_fragment(c, 3);
  wmma::load_matrix_sync(a, factors[warp], 16);
  wmma::load_matrix_sync(b, factors[warp], 16);
  wmma::mma_sync(c, a, b, c);
  wmma::store_matrix_sync(sums[warp], c, 16, wmma::mem_col_major);
  __syncwarp();
  for (int i = t % 32; i < 16 * 16; i += 32) put(sums[warp][i]);
}

KERNEL(wmma_types) {
  multiply_tiles<nv_bfloat16, nv_bfloat16, float, 16>(in, t, put);
  multiply_tiles<nvcuda::wmma::precision::tf32, float, float, 8>(in, t, put);
  multiply_tiles<signed char, signed char, int, 16>(in, t, put);
}
#endif

#if __CUDA_ARCH__ >= 900
#if CUDA_RELEASE >= 1204
KERNEL(float8_mma) {
  const Fragments f(in, t, 0x9f9f9f9f, 0x28282828, false);
  DENSE("m16n8k32", "f32.e4m3.e5m2.f32", A4, B2, C4);
}
#endif

KERNEL(hopper_double_mma) {
  double x[4] = {a / 3.0, b / -7.0, c / 11.0, (int)a / 13.0}, d[4] = {x[1], x[2], x[3], x[0]};
  asm volatile(
      "mma.sync.aligned.m16n8k8.row.col.f64.f64.f64.f64 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%7, "
      "%5}, {%0, %1, %2, %3};"
      : "+d"(d[0]), "+d"(d[1]), "+d"(d[2]), "+d"(d[3])
      : "d"(x[0]), "d"(x[1]), "d"(x[2]), "d"(x[3]));
  put(d[0], d[1], d[2], d[3]);
}
#endif

// Arithmetic and conversions that operations.cu leaves out.
#include <cuda_fp8.h>

#include "results.cuh"

KERNEL(dot_products) {
  put(__dp4a(a, b, c), __dp4a((int)a, (int)b, (int)c), __dp2a_lo(a, b, c));
  put(__dp2a_hi((int)a, (int)b, (int)c), __sad(a, b, c), __usad(a, b, c));
  PUT_PTX("dp4a.u32.s32 %0, %1, %2, %3");
  PUT_PTX("dp4a.s32.u32 %0, %1, %2, %3");
  PUT_PTX("dp2a.lo.s32.u32 %0, %1, %2, %3");
  PUT_PTX("dp2a.hi.u32.s32 %0, %1, %2, %3");
  put(__mul24(a, b), __umul24(a, b), __hadd((int)a, (int)b), __urhadd(a, b));
}

KERNEL(packed_integers) {
  put(__vadd2(a, b), __vsub2(a, b), __vadd4(a, b), __vsubss4(a, b), __vaddus2(a, b));
  put(__vmaxs2(a, b), __vminu2(a, b), __vmaxu4(a, b), __vcmpgts4(a, b), __vavgu4(a, b));
  put(__vabsdiffu4(a, b), __vabsdiffs4(a, b), __vsadu4(a, b), __vsads4(a, b), __vabsdiffs2(a, b));
  put(__vimax3_s32(a, b, c), __vimin_s32_relu(a, b), __viaddmax_s32_relu(a, b, c));
  put(__viaddmin_s16x2(a, b, c), __vimax3_u16x2(a, b, c), __vimax_s16x2_relu(a, b));
  PUT_PTX("cvt.pack.sat.s8.s32.b32 %0, %1, %2, %3");
  PUT_PTX("cvt.pack.sat.u8.s32.b32 %0, %1, %2, %3");
  PUT_PTX("cvt.pack.sat.s4.s32.b32 %0, %1, %2, %3");
  PUT_PTX("cvt.pack.sat.u16.s32 %0, %1, %2");
  PUT_PTX("cvt.pack.sat.s16.s32 %0, %1, %2");
}

KERNEL(bit_fields) {
  PUT_PTX("prmt.b32.f4e %0, %1, %2, %3");
  PUT_PTX("prmt.b32.b4e %0, %1, %2, %3");
  PUT_PTX("prmt.b32.rc8 %0, %1, %2, %3");
  PUT_PTX("prmt.b32.ecl %0, %1, %2, %3");
  PUT_PTX("prmt.b32.ecr %0, %1, %2, %3");
  PUT_PTX("prmt.b32.rc16 %0, %1, %2, %3");
  PUT_PTX("bfe.s32 %0, %1, %2, %3");
  PUT_PTX("bfi.b32 %0, %1, %2, %3, 9");
  PUT_PTX("bfind.shiftamt.s32 %0, %1");
  PUT_PTX("add.sat.s32 %0, %1, %2");
  PUT_PTX("add.cc.u32 %0, %1, %2; madc.hi.cc.u32 %0, %1, %3, %0; addc.u32 %0, %0, %2");
  PUT_PTX("sub.cc.u32 %0, %1, %2; subc.u32 %0, %3, %0");
  const L x = (L)a << 32 | b;
  put(__clzll(x), __ffsll(x), __popcll(x), __brevll(x), x << (c & 63) | x >> (-c & 63));
}

KERNEL(narrow_integers) {
  const short p = a, q = b | 1;
  const unsigned char r = c, s = c >> 8 | 1;
  put((short)(p / q), (short)(p % q), (unsigned char)(r / s), (unsigned char)(r % s));
  put(p < q ? p : q, r > s ? r : s, (short)(p * q + r), (short)(p >> (r & 15)), (short)abs(p));
  put(p < (short)c, (signed char)r < (signed char)s, (unsigned short)a / 10);
  put(min(max((int)a, -128), 127), min(max((int)b, 0), 255), min(max((int)c, 0), 65535));
}

KERNEL(wide_integers) {
  const S x = (L)a << 32 | b, y = (int)c;
  put(x / (y | 2), (L)x % (c | 1), x / 1000, x % 24, llabs(x), max((L)x, (L)y));
  const unsigned __int128 product = (unsigned __int128)x * y + ((unsigned __int128)c << 70);
  put(product, product >> (c & 127));
}

KERNEL(small_conversions) {
  const char4 s = as<char4>(a);
  const uchar4 u = as<uchar4>(b);
  const short2 h = as<short2>(c);
  const float x = as<float>(a), y = as<float>(b);
  put((float)s.x, (float)s.y, (float)s.z, (float)s.w, (float)u.x, (float)u.y, (float)u.z);
  put((float)u.w, (float)h.y, (float)(unsigned short)h.y, (double)s.z, __short2half_rn(h.y));
  put(__half2short_rz(as<half>(a)), __half2ushort_rn(as<half2>(a).y), __half2ll_rz(as<half>(b)));
  put(__ll2half_rn((S)a * (int)b), __uint2half_rz(a), __int2bfloat16_rn(a));
  put(__bfloat162int_rz(as<nv_bfloat16>(a)), __double2bfloat16((int)a / 3.0),
      __float2bfloat16_rz(x));
  put(htrunc(as<half>(a)), hrint(as<half2>(b).y), hceil(as<nv_bfloat16>(c)));
  int byte;
  asm("cvt.rzi.s8.f16 %0, %1;" : "=r"(byte) : "h"(as<short>(c)));
  put((signed char)byte, (double)__half2float(as<half>(a)));
  put(make_char4(min(max(__float2int_rn(x), -128), 127), min(max(__float2int_rn(y), -128), 127), 1,
                 2));
  PUT_PTX(".reg .f32 x; mov.b32 x, %1; cvt.rni.sat.s8.f32 %0, x");
  PUT_PTX(".reg .f32 x; mov.b32 x, %1; cvt.rzi.u8.f32 %0, x");
  PUT_PTX(
      ".reg .s32 x, y; cvt.rni.s32.f32 x, %1; cvt.rni.s32.f32 y, %2;"
      "cvt.pack.sat.s8.s32.b32 %0, x, y, %3");
  PUT_PTX(
      ".reg .s32 x, y; cvt.rzi.s32.f32 x, %1; cvt.rzi.s32.f32 y, %2;"
      "cvt.pack.sat.u8.s32.b32 %0, x, y, %3");
  PUT_PTX("cvt.sat.s8.s32 %0, %1");
  PUT_PTX("cvt.sat.u16.s32 %0, %1");
  PUT_PTX("cvt.sat.u32.s32 %0, %1");
  PUT_PTX(".reg .f16 h; cvt.rn.sat.f16.f32 h, %1; mov.b32 %0, {h, h}");
  PUT_PTX(".reg .f16 l, h; mov.b32 {l, h}, %1; cvt.sat.f32.f16 %0, h");
}

KERNEL(float8_conversions) {
  const float2 x = {as<float>(a), as<float>(b)};
  put(__nv_fp8x4_e4m3(float4{x.x, x.y, as<float>(c), (int)a * 0x1p-24F}));
  for (const auto format : {__NV_E4M3, __NV_E5M2}) {
    put(__nv_cvt_float2_to_fp8x2(x, __NV_SATFINITE, format));
    put(__nv_cvt_halfraw2_to_fp8x2(as<__half2_raw>(c), __NV_SATFINITE, format));
    put(__nv_cvt_fp8x2_to_halfraw2(t * 0x9e37, format));
  }
}

KERNEL(scaled_products) {
  const float x = as<float>(a), y = as<float>(b);
  PUT_PTX(".reg .f32 x; mul.f32 x, %1, 0f3F000000; mul.f32 %0, x, %2");
  PUT_PTX(".reg .f32 x; mul.ftz.f32 x, %1, 0f40800000; mul.ftz.f32 %0, x, %2");
  PUT_PTX(".reg .f32 x; mul.f32 x, %1, %3; mul.f32 %0, x, 0f40000000");
  PUT_PTX(".reg .f32 x; mul.ftz.f32 x, %2, %3; mul.ftz.f32 %0, x, 0f3E800000");
  PUT_PTX("fma.rn.ftz.sat.f32 %0, %1, %2, %3");
  PUT_PTX("mul.rn.ftz.f32 %0, %1, %2");
  PUT_PTX("min.ftz.f32 %0, %1, %2");
  PUT_PTX("set.ltu.u32.f32 %0, %1, %2");
  PUT_PTX("slct.u32.f32 %0, %1, %2, %3");
  PUT_PTX("fma.rn.ftz.f16x2 %0, %1, %2, %3");
  put(isnan(x), isinf(x), isfinite(y), signbit(x), fdimf(x, y), nextafterf(x, y));
  put(ldexpf(x, (int)c % 200), ilogbf(x), fmodf(x, y), lroundf(x), __frcp_rd(x), __frsqrt_rn(x));
}

KERNEL(double_extremes) {
  const double x = __hiloint2double(a, b), y = __hiloint2double(b, c);
  put(fmin(x, y), fmax(x, y), fmax(x, 0.0), fmin(-x, fabs(y)), fabs(x), copysign(x, y), round(x));
  put(1 / x, __drcp_ru(x), __ddiv_rz(x, y), __dsqrt_rd(x), isnan(x), __double2float_rd(x));
  put(__double2ull_ru(x), __ll2double_rz((S)a << 32 | b), __fma_rd(x, y, 0.1));
}

KERNEL(half_scalars) {
  const half x = as<half>(a), y = as<half2>(b).y;
  const nv_bfloat16 p = as<nv_bfloat16>(a), q = as<nv_bfloat162>(b).y;
  put(__hadd_sat(x, y), __hmul_rn(x, y), __hmax(x, __float2half(0)), x < y ? x : y, __hisnan(x));
  put(__hisinf(y), __hneg(y), __heq2(as<half2>(a), as<half2>(c)), __hmin_nan(x, y));
  put(__hadd_rn(p, q), __hmul_rn(p, q), p > q, __habs(q), __hmax(p, q));
  put(__hmax2_nan(as<half2>(a), as<half2>(b)), __hcmadd(as<half2>(a), as<half2>(b), as<half2>(c)));
}

#if __CUDA_ARCH__ >= 800 && CUDA_RELEASE >= 1201
KERNEL(ampere_floats) {
  put(__hfma(as<nv_bfloat16>(a), as<nv_bfloat162>(b).y, as<nv_bfloat16>(c)));
  PUT_PTX("min.NaN.f32 %0, %1, %2");
  PUT_PTX("max.NaN.ftz.f32 %0, %1, %2");
  PUT_PTX("max.NaN.bf16x2 %0, %1, %2");
  PUT_PTX("cvt.rna.tf32.f32 %0, %1");
  PUT_PTX("cvt.rn.relu.f16x2.f32 %0, %1, %2");
  PUT_PTX("cvt.rz.relu.bf16x2.f32 %0, %1, %2");
  PUT_PTX("cvt.rn.satfinite.f16x2.f32 %0, %1, %2");
  PUT_PTX("cvt.rn.satfinite.bf16x2.f32 %0, %1, %2");
}
#endif

#if __CUDA_ARCH__ >= 900
KERNEL(hopper_floats) {
  PUT_PTX("min.xorsign.abs.f32 %0, %1, %2");
  PUT_PTX("max.NaN.xorsign.abs.f16x2 %0, %1, %2");
  PUT_PTX("cvt.rn.tf32.f32 %0, %1");
  PUT_PTX("cvt.rz.relu.tf32.f32 %0, %1");
}
#endif

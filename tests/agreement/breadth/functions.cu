// The special-function unit, alone and within the mathematical library and common epilogues.
#include "results.cuh"

KERNEL(special_function_unit) {
  PUT_PTX("rcp.approx.ftz.f32 %0, %1");
  PUT_PTX("rsqrt.approx.ftz.f32 %0, %1");
  PUT_PTX("sqrt.approx.ftz.f32 %0, %1");
  PUT_PTX("ex2.approx.ftz.f32 %0, %1");
  PUT_PTX("lg2.approx.ftz.f32 %0, %1");
  PUT_PTX("rcp.approx.f32 %0, %1");
  PUT_PTX("rsqrt.approx.f32 %0, %1");
  PUT_PTX("sqrt.approx.f32 %0, %1");
  PUT_PTX("ex2.approx.f32 %0, %1");
  PUT_PTX("lg2.approx.f32 %0, %1");
  PUT_PTX("div.approx.f32 %0, %1, %2");
  PUT_PTX("div.approx.ftz.f32 %0, %1, %2");
  PUT_PTX("div.full.f32 %0, %1, %2");
  PUT_PTX("div.full.ftz.f32 %0, %1, %2");
}

KERNEL(sines) {
  PUT_PTX("sin.approx.f32 %0, %1");
  PUT_PTX("cos.approx.ftz.f32 %0, %1");
}

KERNEL(hyperbolic_tangents) {
  PUT_PTX("tanh.approx.f32 %0, %1");
  PUT_PTX("tanh.approx.f16x2 %0, %1");
}

KERNEL(half_functions) {
  const half x = as<half>(a), y = as<half>(b);
  PUT_PTX("ex2.approx.f16x2 %0, %1");
  put(hexp(x), hlog(x), hsqrt(x), hrsqrt(x), hrcp(x), __hdiv(x, y), h2exp2(as<half2>(c)));
}

#if __CUDA_ARCH__ >= 900
KERNEL(bfloat_functions) {
  PUT_PTX("ex2.approx.ftz.bf16x2 %0, %1");
  PUT_PTX("tanh.approx.bf16x2 %0, %1");
}
#endif

KERNEL(library_functions) {
  const float x = (int)a * 0x1p-28F, y = as<float>(b);
  put(expf(x), expf(y), logf(y), tanhf(x), erff(x), powf(y, x), sinf(y), cbrtf(y), atan2f(x, y));
  put(log1pf(x), rsqrtf(y), hypotf(x, y));
}

KERNEL(double_functions) {
  const double x = (int)a * 0x1p-28, y = __hiloint2double(b, c);
  put(exp(x), log(y), tanh(x), rsqrt(y), pow(y, x), sin(x));
}

KERNEL(activations) {
  const float x = (int)a * 0x1p-28F;
  put(1 / (1 + expf(-x)), __fdividef(x, 1 + __expf(-x)), x > 0 ? x : 0.01F * x);
  put(0.5F * x * (1 + tanhf(0.7978846F * fmaf(0.044715F * x * x, x, x))));
  float largest = x;
  for (int lanes = 16; lanes > 0; lanes /= 2)
    largest = fmaxf(largest, __shfl_xor_sync(~0U, largest, lanes));
  const float weight = __expf(x - largest);
  float sum = weight;
  for (int lanes = 16; lanes > 0; lanes /= 2) sum += __shfl_xor_sync(~0U, sum, lanes);
  put(weight / sum, x * rsqrtf(sum + 1e-5F), __logf(sum));
}

// Ordinary operations on corner values. Each kernel maps three words a thread to a list of results.
// From the project's root:
//   nvcc -O3 -I. -arch=sm_90a -cubin tests/sass/operations/operations.cu -o operations.cubin
//   nvdisasm -hex operations.cubin | tr -s ' \t' ' ' > tests/sass/operations/operations.sass
// Built as a program instead, it writes each kernel's results on a real GPU to KERNEL.bin.
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <cstdio>
#include <string>

#include "tests/sass/operations/inputs.hpp"

using namespace hgemmsim::operations;
using U = unsigned;
using L = unsigned long long;
using S = long long;

struct Results {
  U* next;

  template <class T>
  __device__ void operator()(T value) {
    U words[2] = {};
    memcpy(words, &value, sizeof value);
    for (int i = 0; i < (sizeof value + 3) / 4; ++i, next += kThreads) *next = words[i];
  }
};

extern "C" __global__ void integers(const U* in, U* out) {
  const int t = blockIdx.x * blockDim.x + threadIdx.x;
  const U a = in[t], b = in[kThreads + t], c = in[2 * kThreads + t];
  Results put{out + t};
  int i = a, j = b, k = c;
  L x = (L)a << 32 | b, y = (L)c << (a & 31) ^ b;
  put(a / b);
  put(a % b);
  put(i / j);
  put(i % j);
  put(i / 7);
  put(__mulhi(i, j));
  put(__umulhi(a, b) + c);
  put(min(i + j, k));
  put(max(a + b, c));
  put(abs(i));
  put(__clz(i));
  put(__ffs(i));
  put(__popc(a));
  put(__brev(a));
  put(__byte_perm(a, b, c));
  put(__funnelshift_l(a, b, c));
  put(__funnelshift_rc(a, b, c & 63));
  put(i >> (c & 31));
  put((short)a * (signed char)b);
  put(i << 20 >> 20);
  put(a & b | ~c);
  put(c - (a << 3));
  put(x + y);
  put(x - y);
  put(-x);
  put(x * y);
  put(__umul64hi(x, y));
  put(__mul64hi(x, y));
  put(x / (y | 1));
  put((S)x % (S)(y | 1));
  put(x << (c & 63));
  put((S)x >> (c & 63));
  put(x >> (c & 63));
  put(y - x * 8);
  put(y + (S)i * 16);
  put(x + y + c);
  put(min((S)x, (S)y));
  put(x < y);
  put((S)x >= (S)y);
  put(x == y);
  put((S)i * j + y);
  put(y - (L)a * b);
  put(min(min(i, j), k));
  put((a & 1) && (b & 2) || (c & 4));
}

extern "C" __global__ void floats(const U* in, U* out) {
  const int t = blockIdx.x * blockDim.x + threadIdx.x;
  const U a = in[t], b = in[kThreads + t], c = in[2 * kThreads + t];
  Results put{out + t};
  float x = __uint_as_float(a), y = __uint_as_float(b), z = __uint_as_float(c);
  put(__fadd_rn(x, y));
  put(__fmul_rn(x, y));
  put(fmaf(x, y, z));
  put(__fadd_rd(x, y));
  put(__fmul_ru(x, y));
  put(__fmaf_rz(x, y, z));
  put(x / y);
  put(sqrtf(x));
  put(1 / x);
  put(fminf(x, y));
  put(fmaxf(x, y));
  put(-x);
  put(fabsf(x));
  put(__saturatef(x));
  put(floorf(x));
  put(ceilf(x));
  put(rintf(x));
  put(truncf(x));
  put(roundf(x));
  put((int)x);
  put((U)x);
  put(__float2int_rn(x));
  put(__float2int_rd(x));
  put((S)x);
  put((L)x);
  put((float)(int)a);
  put((float)a);
  put(__int2float_rz(a));
  put(__uint2float_ru(a));
  put((float)((S)a << 32 | b));
  put((float)(short)a);
  put(x < y);
  put(!(x >= y));
  put(x > y ? 1.f : 0.f);
  put(copysignf(x, y));
  put(__half_as_ushort(__float2half(x)));
  put(__half_as_ushort(__float2half_rz(x)));
  put(__half_as_ushort(__float2half_ru(x)));
  put(__bfloat16_as_ushort(__float2bfloat16(x)));
  put(__floats2half2_rn(x, y));
  put(__floats2bfloat162_rn(x, y));
  put(__fdiv_rz(x, y));
  put(__fsqrt_ru(x));
  put(x * 2.f);
  put(__fmul_rn(x, y) * 0.5f);
}

extern "C" __global__ void doubles(const U* in, U* out) {
  const int t = blockIdx.x * blockDim.x + threadIdx.x;
  const U a = in[t], b = in[kThreads + t], c = in[2 * kThreads + t];
  Results put{out + t};
  double x = __hiloint2double(a, b), y = __hiloint2double(b, c), z = __hiloint2double(c, a);
  put(__dadd_rn(x, y));
  put(__dmul_rn(x, y));
  put(fma(x, y, z));
  put(__dadd_ru(x, y));
  put(x / y);
  put(sqrt(x));
  put(-x);
  put(floor(x));
  put((float)x);
  put((double)__uint_as_float(a));
  put((int)x);
  put((U)x);
  put((S)x);
  put((double)(int)a);
  put((double)((L)a << 32 | b));
  put(x < y);
  put(__half_as_ushort(__double2half(x)));
}

extern "C" __global__ void halves(const U* in, U* out) {
  const int t = blockIdx.x * blockDim.x + threadIdx.x;
  const U a = in[t], b = in[kThreads + t], c = in[2 * kThreads + t];
  Results put{out + t};
  half2 x = *(half2*)&a, y = *(half2*)&b, z = *(half2*)&c;
  __nv_bfloat162 p = *(__nv_bfloat162*)&a, q = *(__nv_bfloat162*)&b, r = *(__nv_bfloat162*)&c;
  put(__hadd2_rn(x, y));
  put(__hsub2_rn(x, y));
  put(__hmul2_rn(x, y));
  put(__hfma2(x, y, z));
  put(__hfma2_sat(x, y, z));
  put(__hfma2_relu(x, y, z));
  put(__hneg2(x));
  put(__habs2(x));
  put(__hmin2(x, y));
  put(__hmax2(x, y));
  put(__hlt2(x, y));
  put(__hgeu2_mask(x, y));
  put(__hblt2(x, y));
  put(__hgt(x.y, y.x));
  put(__hadd2_rn(__lowhigh2highlow(x), y));
  put(__hmul2_rn(x, __floats2half2_rn(2.5f, -3)));
  put(__high2float(x));
  put(__low2float(x));
  put(__half2int_rz(x.x));
  put(__half_as_ushort(__int2half_rn(a)));
  put(__half_as_ushort(hfloor(x.y)));
  put(__half_as_ushort(__hfma(x.y, y.x, z.y)));
  put(__hadd2_rn(p, q));
  put(__hmul2_rn(p, q));
  put(__hfma2(p, q, r));
  put(__hmax2(p, q));
  put(__hlt2(p, q));
  put(__high2float(p));
  put(__hfma2_relu(p, q, r));
}

extern "C" __global__ void lanes(const U* in, U* out) {
  const int t = blockIdx.x * blockDim.x + threadIdx.x;
  const U a = in[t], b = in[kThreads + t], c = in[2 * kThreads + t];
  Results put{out + t};
  __shared__ U s[32];
  __shared__ float f[4];
  if (threadIdx.x < 32) s[threadIdx.x] = 0, f[threadIdx.x & 3] = 0;
  __syncthreads();
  put(__shfl_sync(~0u, a, b, 8));
  put(__shfl_up_sync(~0u, a, b & 7, 16));
  put(__shfl_down_sync(~0u, a, b & 31));
  put(__shfl_xor_sync(~0u, a, b & 31, 8));
  put(__ballot_sync(~0u, a & 1));
  put(__all_sync(~0u, a & 255));
  put(__any_sync(~0u, a < 9999));
  put(__match_any_sync(~0u, a & 3));
  put(__reduce_add_sync(~0u, a));
  put(__reduce_min_sync(~0u, (int)a));
  put(__reduce_and_sync(~0u, a | b));
  put(__syncthreads_count(a & 4));
  put(__syncthreads_or(a == 77));
  put(__syncthreads_and(a != 1));
  U m = __ballot_sync(~0u, a & 2), v = 0;
  if (a & 2) v = __shfl_sync(m, b, __ffs(m) - 1);
  put(v);
  int pr;
  put(__match_all_sync(~0u, t >> 5, &pr));
  put(pr);
  atomicAdd(s + (a & 7), b);
  atomicMax((int*)s + 8 + (a & 7), (int)b);
  atomicAdd(s + 16 + (a & 7), 1);
  atomicXor(s + 24 + (a & 7), c);
  atomicAdd(f + (a & 3), (float)(b & 255));
  __syncthreads();
  put(s[t & 31]);
  put(f[t & 3]);
  U loc[9];
  for (int i = 0; i < 9; i++) loc[i] = a * i;
  loc[b % 9] = c;
  put(loc[c % 9]);
  U sum = 0;
  for (U i = 0; i < (a & 15); i++) {
    if ((b >> i & 7) == 0) break;
    if (c >> i & 1) continue;
    sum += in[(t + i) % kThreads];
  }
  put(sum);
  U w = 0;
  if (a & 1) w += b;
  if (a & 2) w ^= c;
  if (a & 4) w *= 3;
  if (a & 8) w -= b;
  if (a & 16) w += c * b;
  put(w);
}

extern "C" __global__ void approximations(const U* in, U* out) {
  const int t = blockIdx.x * blockDim.x + threadIdx.x;
  const U a = in[t], b = in[kThreads + t], c = in[2 * kThreads + t];
  Results put{out + t};
  float x = (int)a * 0x1p-28f, y = (b >> 8) * 0x1p-20f + 0.1f;
  put(__expf(x));
  put(__logf(y));
  put(__sinf(x));
  put(__cosf(x));
  put(rsqrtf(y));
  put(__fdividef(x, y));
  put(expf(x));
  put(tanhf(x));
  put(erff(x));
  put(logf(y));
  put(powf(y, x));
  put(sinf(x));
  put(__half2float(hexp(__float2half(x))));
}

#define RECORD(kernel) record(kernel, #kernel)

bool record(void (*kernel)(const U*, U*), const std::string& name) {
  const std::vector<U> words = inputs();
  U *in, *out;
  cudaMallocManaged(&in, words.size() * sizeof(U));
  cudaMallocManaged(&out, kMaxResults * kThreads * sizeof(U));
  memcpy(in, words.data(), words.size() * sizeof(U));
  memset(out, 0, kMaxResults * kThreads * sizeof(U));
  kernel<<<kBlocks, kBlockThreads>>>(in, out);
  if (cudaDeviceSynchronize() != cudaSuccess) return false;
  FILE* file = fopen((name + ".bin").c_str(), "wb");
  return file && fwrite(out, kThreads * sizeof(U), kMaxResults, file) && fclose(file) == 0;
}

int main() {
  return !(RECORD(integers) && RECORD(floats) && RECORD(doubles) && RECORD(halves) &&
           RECORD(lanes) && RECORD(approximations));
}

// What every generated kernel includes. Nothing here has a result that CUDA leaves open.
#include <cuda_bf16.h>
#include <cuda_fp16.h>

using u32 = unsigned;
using u64 = unsigned long long;
using i64 = long long;

constexpr u32 kBlockThreads = 64, kThreads = 2 * kBlockThreads, kAll = 0xffffffff;

#define INLINE __device__ __forceinline__

// The payload and the sign of a NaN depend on the instructions that the compiler picks.
INLINE u32 bits(u32 x) { return x; }
INLINE u32 bits(u64 x) { return u32(x) + u32(x >> 32) * 0x9e3779b1; }
INLINE u32 bits(float x) { return x == x ? __float_as_uint(x) : kAll; }
INLINE u32 bits(double x) { return x == x ? bits(u64(__double_as_longlong(x))) : kAll; }
template <class Pair>
INLINE u32 bits(Pair x) {
  return reinterpret_cast<u32&>(x) | __hneu2_mask(x, x);
}

template <class To>
INLINE To as(u32 word) {
  return reinterpret_cast<To&>(word);
}

INLINE u64 join(u32 low, u32 high) { return u64(high) << 32 | low; }

/// Neither 0 nor -1.
template <class Integer>
INLINE Integer divisor(Integer x) {
  return (x | 1) & ~Integer(2);
}

INLINE u32 carry_chain(u32 a, u32 b, u32 c) {
  u32 sum;
  asm("{.reg .u32 t; add.cc.u32 t, %1, %2; madc.hi.cc.u32 t, t, %3, %1; addc.u32 %0, t, %2;}"
      : "=r"(sum)
      : "r"(a), "r"(b), "r"(c));
  return sum;
}

INLINE u32 borrow_chain(u32 a, u32 b, u32 c) {
  u32 rest;
  asm("{.reg .u32 t; sub.cc.u32 t, %1, %2; subc.cc.u32 t, t, %3; subc.u32 %0, t, %1;}"
      : "=r"(rest)
      : "r"(a), "r"(b), "r"(c));
  return rest;
}

__constant__ u32 constants[8] = {3, 0x80000000, 0xffff, 7, 0x3f800000, 0xdeadbeef, 0, kAll};
__device__ u32 variables[4] = {0x12345678, 1, 0xfffffffe, 0x7fffffff};

struct Record {
  u64 wide;
  u32 word;
  short narrow;
  char tiny;
};

__device__ __noinline__ Record shuffle_fields(Record record, u32 turns) {
  for (u32 i = 0; i < turns % 3; ++i) record.wide = record.wide * 5 + record.narrow;
  return {record.wide + record.word, record.word ^ record.tiny, short(record.wide), char(turns)};
}

INLINE u64 call_with_record(u64 wide, u32 a, u32 b) {
  const Record result = shuffle_fields({wide, a, short(b), char(b >> 8)}, b);
  return result.wide + result.word + result.narrow + result.tiny;
}

__device__ __noinline__ u32 exchange(u32* generic, u32 value) {
  const u32 old = *generic;
  *generic = old * 3 + value;
  return old;
}

__device__ __noinline__ u32 recurse(u32 depth, u32 value) {
  if (depth < 2) return value + depth;
  return recurse(depth - 1, value * 3) * 5 ^ recurse(depth - 2, value + 1);
}

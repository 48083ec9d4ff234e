// wgmma on shared memory full of random numbers. Any descriptor then gives some product, so the
// cases can try layouts freely, and the sums are written out as they lie in the registers.
#include "../../../kernels/hopper.cuh"

constexpr int kTileBytes = 40 * 1024;

// The fields of a matrix descriptor. Distances are in bytes; `mode` is that of the swizzle.
struct Layout {
  unsigned start, leading, stride, base_offset, mode;
};

struct Operands {
  const uint4* tiles;
  const unsigned* initial;
  Layout a, b;
};

struct Descriptors {
  unsigned long long a, b;
};

__device__ unsigned long long describe(const Layout& layout, const void* tiles) {
  const unsigned long long high = layout.stride / 16 | layout.base_offset << 17 | layout.mode << 30;
  return (shared_address(tiles) + layout.start) % 0x40000 / 16 | layout.leading / 16 << 16 |
         high << 32;
}

__device__ Descriptors fill_tiles(const Operands& operands) {
  __shared__ alignas(1024) uint4 tiles[kTileBytes / 16];
  for (int i = threadIdx.x; i < kTileBytes / 16; i += blockDim.x) tiles[i] = operands.tiles[i];
  fence_for_async_units();
  __syncthreads();
  return {describe(operands.a, tiles), describe(operands.b, tiles)};
}

template <int kCount>
struct Words {
  unsigned at[kCount];

  __device__ explicit Words(const void* from) {
#pragma unroll
    for (int i = 0; i < kCount; ++i)
      at[i] = static_cast<const unsigned*>(from)[i * blockDim.x + threadIdx.x];
    pin();
  }

  // Keeps the compiler from moving any access to them across this point.
  __device__ void pin() {
#pragma unroll
    for (unsigned& word : at) asm volatile("" : "+r"(word)::"memory");
  }

  __device__ void append_to(unsigned*& out) {
    pin();
#pragma unroll
    for (int i = 0; i < kCount; ++i) out[i * blockDim.x + threadIdx.x] = at[i];
    out += kCount * blockDim.x;
  }
};

#define LIST4 "{%0, %1, %2, %3} "
#define LIST12 "{%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11} "
#define LIST16 "{%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15} "
#define LIST32                                                                                  \
  "{%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15, %16, %17, %18, %19, " \
  "%20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31} "
#define LIST52                                                                                  \
  "{%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15, %16, %17, %18, %19, " \
  "%20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31, %32, %33, %34, %35, %36, %37, "  \
  "%38, %39, %40, %41, %42, %43, %44, %45, %46, %47, %48, %49, %50, %51} "
#define LIST100                                                                                 \
  "{%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15, %16, %17, %18, %19, " \
  "%20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31, %32, %33, %34, %35, %36, %37, "  \
  "%38, %39, %40, %41, %42, %43, %44, %45, %46, %47, %48, %49, %50, %51, %52, %53, %54, %55, "  \
  "%56, %57, %58, %59, %60, %61, %62, %63, %64, %65, %66, %67, %68, %69, %70, %71, %72, %73, "  \
  "%74, %75, %76, %77, %78, %79, %80, %81, %82, %83, %84, %85, %86, %87, %88, %89, %90, %91, "  \
  "%92, %93, %94, %95, %96, %97, %98, %99} "
#define WORDS4(d, i) "+r"(d.at[i]), "+r"(d.at[i + 1]), "+r"(d.at[i + 2]), "+r"(d.at[i + 3])
#define WORDS12(d, i) WORDS4(d, i), WORDS4(d, i + 4), WORDS4(d, i + 8)
#define WORDS16(d, i) WORDS12(d, i), WORDS4(d, i + 12)
#define WORDS32(d, i) WORDS16(d, i), WORDS16(d, i + 16)
#define WORDS52(d, i) WORDS32(d, i), WORDS16(d, i + 32), WORDS4(d, i + 48)
#define WORDS100(d, i) WORDS52(d, i), WORDS32(d, i + 52), WORDS16(d, i + 84)

#define WGMMA(form, count, d, rest, ...)                                          \
  asm volatile("wgmma.mma_async.sync.aligned." form " " LIST##count ", " rest ";" \
               : WORDS##count(d, 0)                                               \
               : __VA_ARGS__)
#define FENCE() asm volatile("wgmma.fence.sync.aligned;" ::: "memory")
#define COMMIT() asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory")
#define WAIT(pending) asm volatile("wgmma.wait_group.sync.aligned " #pending ";" ::: "memory")

// One product, added to the words at `initial` and appended to `out`.
#define PRODUCT(form, count, initial, ...) \
  {                                        \
    Words<count> d(initial);               \
    FENCE();                               \
    WGMMA(form, count, d, __VA_ARGS__);    \
    COMMIT();                              \
    WAIT(0);                               \
    d.append_to(out);                      \
  }
#define SHARED_A "l"(a), "l"(b)
#define REGISTER_A "r"(left.at[0]), "r"(left.at[1]), "r"(left.at[2]), "r"(left.at[3]), "l"(b)

extern "C" __global__ void widths(Operands in, unsigned* out) {
  const auto [a, b] = fill_tiles(in);
  PRODUCT("m64n8k16.f32.f16.f16", 4, in.initial, "%4, %5, 1, 1, 1, 0, 0", SHARED_A)
  PRODUCT("m64n24k16.f32.f16.f16", 12, in.initial, "%12, %13, 1, 1, 1, 0, 0", SHARED_A)
  PRODUCT("m64n24k16.f32.f16.f16", 12, in.initial, "%12, %13, 1, 1, 1, 0, 1", SHARED_A)
  PRODUCT("m64n104k16.f32.f16.f16", 52, in.initial, "%52, %53, 1, 1, 1, 0, 1", SHARED_A)
  PRODUCT("m64n200k16.f32.f16.f16", 100, in.initial, "%100, %101, 1, 1, 1, 0, 0", SHARED_A)
}

extern "C" __global__ void transposes(Operands in, unsigned* out) {
  const auto [a, b] = fill_tiles(in);
  PRODUCT("m64n64k16.f32.f16.f16", 32, in.initial, "%32, %33, 1, 1, 1, 0, 0", SHARED_A)
  PRODUCT("m64n64k16.f32.f16.f16", 32, in.initial, "%32, %33, 1, 1, 1, 0, 1", SHARED_A)
  PRODUCT("m64n64k16.f32.f16.f16", 32, in.initial, "%32, %33, 1, 1, 1, 1, 0", SHARED_A)
  PRODUCT("m64n64k16.f32.f16.f16", 32, in.initial, "%32, %33, 1, 1, 1, 1, 1", SHARED_A)
}

// A from registers, negated operands, sums that are replaced, sums in f16, and bf16 inputs.
extern "C" __global__ void forms(Operands in, unsigned* out) {
  const auto [a, b] = fill_tiles(in);
  const Words<4> left(in.tiles + 100);
  PRODUCT("m64n32k16.f32.f16.f16", 16, in.initial, "{%16, %17, %18, %19}, %20, 1, 1, 1, 0",
          REGISTER_A)
  PRODUCT("m64n32k16.f32.f16.f16", 16, in.initial, "{%16, %17, %18, %19}, %20, 1, -1, 1, 1",
          REGISTER_A)
  PRODUCT("m64n32k16.f32.f16.f16", 16, in.initial, "%16, %17, 1, -1, 1, 0, 0", SHARED_A)
  PRODUCT("m64n32k16.f32.f16.f16", 16, in.initial, "%16, %17, 0, 1, -1, 0, 0", SHARED_A)
  PRODUCT("m64n64k16.f16.f16.f16", 16, in.tiles, "%16, %17, 1, 1, 1, 0, 0", SHARED_A)
  PRODUCT("m64n64k16.f16.f16.f16", 16, in.tiles, "{%16, %17, %18, %19}, %20, 1, 1, 1, 1",
          REGISTER_A)
  PRODUCT("m64n32k16.f32.bf16.bf16", 16, in.initial, "%16, %17, 0, 1, 1, 1, 0", SHARED_A)
}

// Inputs of 32 and of 8 bits.
extern "C" __global__ void other_types(Operands in, unsigned* out) {
  const auto [a, b] = fill_tiles(in);
  const Words<4> left(in.tiles + 100);
  PRODUCT("m64n32k8.f32.tf32.tf32", 16, in.initial, "%16, %17, 0, 1, 1", SHARED_A)
  PRODUCT("m64n32k8.f32.tf32.tf32", 16, in.initial, "{%16, %17, %18, %19}, %20, 1, 1, 1",
          REGISTER_A)
  PRODUCT("m64n32k32.s32.s8.s8", 16, in.initial, "%16, %17, 1", SHARED_A)
  PRODUCT("m64n32k32.s32.u8.s8", 16, in.initial, "{%16, %17, %18, %19}, %20, 1", REGISTER_A)
}

// Each warpgroup has two groups in flight, and reads the older while the newer runs.
extern "C" __global__ void groups(Operands in, unsigned* out) {
  auto [a, b] = fill_tiles(in);
  a += warpgroup_index() * 8192 / 16;
  Words<16> older(in.initial), newer(in.initial + 1);
  FENCE();
#pragma unroll
  for (int k = 0; k < 4; ++k) {
    WGMMA("m64n32k16.f32.f16.f16", 16, older, "%16, %17, 1, 1, 1, 0, 0", "l"(a + 2 * k),
          "l"(b + 2 * k));
  }
  COMMIT();
  WGMMA("m64n32k16.f32.f16.f16", 16, newer, "%16, %17, 1, 1, 1, 0, 0", "l"(b), "l"(a));
  COMMIT();
  WAIT(1);
  older.append_to(out);
  WAIT(0);
  newer.append_to(out);
}

// Each warp multiplies a 16 x 32 matrix A by four matrices of 32 x 8, again and again. In every
// group of four elements of A, two are zeros, so `kept` holds only the other two. The four bits of
// `metadata` give their positions in the group, two bits each, the first in the low bits.
extern "C" __global__ void two_of_four(const uint4* kept, const uint4* b, float4* d,
                                       unsigned metadata, int rounds) {
  const int lane = threadIdx.x % 32;
  const uint4 a = kept[lane];
  uint4 right[4];
  for (int i = 0; i < 4; ++i) right[i] = b[32 * i + lane];
  float sums[4][4] = {};
#if SPARSE
#pragma unroll 1
  for (int round = 0; round < rounds; ++round) {
    for (int i = 0; i < 4; ++i) {
      asm volatile(
          "mma.sp::ordered_metadata.sync.aligned.m16n8k32.row.col.f32.f16.f16.f32 {%0, %1, %2, %3},"
          " {%4, %5, %6, %7}, {%8, %9, %10, %11}, {%0, %1, %2, %3}, %12, 0;"
          : "+f"(sums[i][0]), "+f"(sums[i][1]), "+f"(sums[i][2]), "+f"(sums[i][3])
          : "r"(a.x), "r"(a.y), "r"(a.z), "r"(a.w), "r"(right[i].x), "r"(right[i].y),
            "r"(right[i].z), "r"(right[i].w), "r"(metadata * 0x11111111));
    }
  }
#else
  // The dense instruction needs the zeros. This gives a lane its two elements of one group.
  const auto with_zeros = [&](unsigned stored, int eighth) {
    const unsigned pair = __shfl_sync(~0U, stored, lane / 4 * 4 + 2 * eighth + lane % 4 / 2);
    const unsigned long long group =
        (pair & 0xffffULL) << 16 * (metadata & 3) | (pair + 0ULL) >> 16 << 16 * (metadata >> 2);
    return static_cast<unsigned>(group >> 32 * (lane % 2));
  };
  const uint4 dense[2] = {
      {with_zeros(a.x, 0), with_zeros(a.y, 0), with_zeros(a.x, 1), with_zeros(a.y, 1)},
      {with_zeros(a.z, 0), with_zeros(a.w, 0), with_zeros(a.z, 1), with_zeros(a.w, 1)}};
#pragma unroll 1
  for (int round = 0; round < rounds; ++round) {
    for (int step = 0; step < 8; ++step) {
      const int half = step / 4, i = step % 4;
      asm volatile(
          "mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0, %1, %2, %3}, {%4, %5, %6, %7},"
          " {%8, %9}, {%0, %1, %2, %3};"
          : "+f"(sums[i][0]), "+f"(sums[i][1]), "+f"(sums[i][2]), "+f"(sums[i][3])
          : "r"(dense[half].x), "r"(dense[half].y), "r"(dense[half].z), "r"(dense[half].w),
            "r"(half ? right[i].z : right[i].x), "r"(half ? right[i].w : right[i].y));
    }
  }
#endif
  for (int i = 0; i < 4; ++i) {
    d[(4 * blockIdx.x + i) * blockDim.x + threadIdx.x] =
        make_float4(sums[i][0], sums[i][1], sums[i][2], sums[i][3]);
  }
}

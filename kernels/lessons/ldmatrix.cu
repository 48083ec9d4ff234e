// Stores a tile of 64 x 64 halves, and reads it back as the tensor cores need it: 16 x 16 at a
// time. Rows are `pitch` bytes apart. With a `swizzle` of 7, each row's 16-byte chunks are shuffled
// too.
extern "C" __global__ void fragments(const uint4* in, unsigned* out, int pitch, int swizzle) {
  extern __shared__ __align__(128) char tile[];
  const auto place = [&](int row, int chunk) {
    return tile + row * pitch + (chunk ^ (row & swizzle)) * 16;
  };
  const int t = threadIdx.x, lane = t % 32;
  *reinterpret_cast<uint4*>(place(t / 8, t % 8)) = in[t];
  __syncthreads();

  unsigned sum = 0;
#pragma unroll 4
  for (int part = 0; part < 16; ++part) {
    // Each lane names one row of 16 bytes. Eight lanes name a matrix, and x4 loads four.
    const char* row = place(part / 4 * 16 + lane % 16, part % 4 * 2 + lane / 16);
    unsigned a, b, c, d;
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(a), "=r"(b), "=r"(c), "=r"(d)
                 : "r"(static_cast<unsigned>(__cvta_generic_to_shared(row))));
    sum += a + b + c + d;
  }
  out[blockIdx.x * blockDim.x + t] = sum;
}

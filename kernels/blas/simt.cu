// The library's kernel without tensor cores: for f32 and f64, and for bf16 before Ampere. It takes
// any strides.
//
// A block computes one square tile, and each thread one or four 4 x 4 pieces of it. The next step's
// operands are read into registers while this step's are multiplied.
#include "epilogue.cuh"

using Input = Stored<Element::INPUT>;
using Sum = SumOf<Input>;

constexpr int kTile = TILE_M, kTileK = 4 * kSimtThreads / kTile, kPieces = kTile / 64;

// One operand of one step. The padding spreads a K-major operand's stores over the banks.
struct alignas(16) Slab {
  Sum at[kTileK][kTile + 4];
};

// A thread's four elements of each slab. Neighbouring threads read neighbouring addresses.
class Loader {
 public:
  __device__ Loader(const Matrix& matrix, int origin, int extent, int k)
      : advance_(kTileK * matrix.column_stride) {
    const bool is_k_major = matrix.column_stride == 1;
    index_ = is_k_major ? threadIdx.x / kTileK : threadIdx.x % kTile;
    depth_ = is_k_major ? threadIdx.x % kTileK : threadIdx.x / kTile;
    index_step_ = is_k_major ? kSimtThreads / kTileK : 0;
    depth_step_ = is_k_major ? 0 : kSimtThreads / kTile;
    source_ = element_at<Input>(matrix, blockIdx.z, origin + index_, depth_);
    step_ = index_step_ * matrix.row_stride + depth_step_ * matrix.column_stride;
    indices_left_ = extent - origin - index_;
    depth_left_ = k - depth_;
  }

  __device__ void start() {
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      const bool is_inside = i * index_step_ < indices_left_ && i * depth_step_ < depth_left_;
      held_[i] = is_inside ? source_[i * step_] : Input{};
    }
    source_ += advance_;
    depth_left_ -= kTileK;
  }

  __device__ void finish(Slab& slab) const {
#pragma unroll
    for (int i = 0; i < 4; ++i)
      slab.at[depth_ + i * depth_step_][index_ + i * index_step_] = Sum(held_[i]);
  }

 private:
  const Input* source_;
  int64_t advance_, step_;
  int index_, depth_, index_step_, depth_step_, indices_left_, depth_left_;
  Input held_[4];
};

// sums[i][j][c] is column c of the piece in row i and column j of this thread's pieces.
using ThreadSums = Quad<Sum>[kPieces][kPieces][4];

__device__ void multiply(ThreadSums& sums, const Slab& a, const Slab& b, int row, int column) {
#pragma unroll
  for (int k = 0; k < kTileK; ++k) {
    Quad<Sum> from_a[kPieces], from_b[kPieces];
#pragma unroll
    for (int i = 0; i < kPieces; ++i) {
      from_a[i] = *reinterpret_cast<const Quad<Sum>*>(&a.at[k][row + 64 * i]);
      from_b[i] = *reinterpret_cast<const Quad<Sum>*>(&b.at[k][column + 64 * i]);
    }
#pragma unroll
    for (int r = 0; r < 4 * kPieces; ++r) {
#pragma unroll
      for (int c = 0; c < 4 * kPieces; ++c)
        sums[r / 4][c / 4][c % 4].at[r % 4] += from_a[r / 4].at[r % 4] * from_b[c / 4].at[c % 4];
    }
  }
}

extern "C" __global__ void __launch_bounds__(kSimtThreads, 2)
    KERNEL(const __grid_constant__ Problem problem) {
  __shared__ Slab slabs_of_a[2], slabs_of_b[2];
  const int2 origin = tile_origin<kTile, kTile>(problem);
  const int row = threadIdx.x % 16 * 4, column = threadIdx.x / 16 * 4;
  Loader a(problem.a, origin.x, problem.m, problem.k), b(problem.b, origin.y, problem.n, problem.k);
  ThreadSums sums = {};

  const int steps = (problem.k + kTileK - 1) / kTileK;
  a.start();
  b.start();
#pragma unroll 1
  for (int step = 0; step < steps; ++step) {
    a.finish(slabs_of_a[step % 2]);
    b.finish(slabs_of_b[step % 2]);
    __syncthreads();
    a.start();
    b.start();
    multiply(sums, slabs_of_a[step % 2], slabs_of_b[step % 2], row, column);
  }

  const Epilogue<Sum> epilogue(problem, blockIdx.z);
#pragma unroll 1
  for (int index = 0; index < kPieces * kPieces; ++index) {
    Quad<Sum> piece[4];
#pragma unroll  // Registers cannot be indexed at run time.
    for (int i = 0; i < 4 * kPieces * kPieces; ++i)
      if (i < 4 || i / 4 == index) piece[i % 4] = sums[i / 4 % kPieces][i / 4 / kPieces][i % 4];
    epilogue.store<Input>(piece, origin.x + row + index % kPieces * 64,
                          origin.y + column + index / kPieces * 64, 1);
  }
}

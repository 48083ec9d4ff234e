// The library's tensor-core kernel for every GPU from Volta on, with any alignment. Hopper uses it
// for tf32, for pointer arrays, and for operands that the TMA cannot read.
//
// A block computes one square tile. Its operands pass through a ring of stages in padded shared
// memory, in the layout that they have in global memory.
#include <mma.h>

#include "epilogue.cuh"

namespace wmma = nvcuda::wmma;

constexpr Element kInput = Element::INPUT;
using Input = Stored<kInput>;

#if __CUDA_ARCH__ >= 800
using Operand = std::conditional_t<kInput == Element::tf32, wmma::precision::tf32, Input>;
constexpr int kSmVersion = 80;
#else
using Operand = Input;
constexpr int kSmVersion = 75;
#endif
constexpr bool kHasCpAsync = kSmVersion >= 80;
constexpr int kTile = TILE_M, kThreads = wmma_threads(kTile), kStages = wmma_stages(kSmVersion);
constexpr int kChunk = 16 / sizeof(Input);  // The elements that one access moves.
constexpr int kTileK = 8192 / sizeof(Input) / kTile, kFragmentK = 32 / sizeof(Input);
constexpr int kWarpRows = kTile / 2, kWarpColumns = kTile / (kThreads / 64);

using SumFragment = wmma::fragment<wmma::accumulator, 16, 16, kFragmentK, float>;
using WarpSums = SumFragment[kWarpRows / 16][kWarpColumns / 16];

struct Stage {
  Input a[kWmmaOperandBytes / sizeof(Input)], b[kWmmaOperandBytes / sizeof(Input)];
};

union alignas(32) Shared {
  Stage stages[kStages];
  float strips[kThreads / 32][16][kWarpRows + 4];  // 16 columns of each warp's sums.
};
static_assert(sizeof(Shared) == sizeof(Stage) * kStages);

// A thread's part in copying one operand, stage after stage. A line is a run of contiguous
// elements.
class Loader {
 public:
  __device__ Loader(const Matrix& matrix, int origin, int extent, int k)
      : is_k_major_(matrix.column_stride == 1),
        pitch_(is_k_major_ ? matrix.row_stride : matrix.column_stride) {
    const int width = is_k_major_ ? kTileK : kTile, shift = __ffs(width / kChunk) - 1;
    const int line = threadIdx.x >> shift, offset = (threadIdx.x * kChunk) & (width - 1);
    line_step_ = kThreads >> shift;
    place_ = line * (width + kChunk) + offset;
    place_step_ = line_step_ * (width + kChunk);
    lines_left_ = (is_k_major_ ? extent - origin : k) - line;
    elements_left_ = (is_k_major_ ? k : extent - origin) - offset;
    const Input* first = element_at<Input>(matrix, blockIdx.z, origin, 0);
    source_ = first + line * pitch_ + offset;
    // Only cp.async can read part of a chunk.
    is_aligned_ = reinterpret_cast<uintptr_t>(first) % 16 == 0 && pitch_ % kChunk == 0 &&
                  (kHasCpAsync || (is_k_major_ ? k : extent) % kChunk == 0);
  }

  // Starts to read the next stage: into `tile` by cp.async, or else into registers.
  __device__ void start(Input* tile) {
    if (!is_aligned_) {
      Input elements[kChunks][kChunk];
      for_each_chunk([&](int i, const Input* from, int count) {
#pragma unroll
        for (int j = 0; j < kChunk; ++j) elements[i][j] = j < count ? from[j] : Input{};
      });
      memcpy(held_, elements, sizeof held_);
    } else if constexpr (kHasCpAsync) {
      for_each_chunk([&](int i, const Input* from, int count) {
        const unsigned to = __cvta_generic_to_shared(tile + place_ + i * place_step_);
        asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(to), "l"(from),
                     "r"(count * int(sizeof(Input)))
                     : "memory");
      });
    } else {
      for_each_chunk([&](int i, const Input* from, int count) {
        held_[i] = count > 0 ? *reinterpret_cast<const Chunk*>(from) : Chunk{};
      });
    }
    source_ += is_k_major_ ? kTileK : kTileK * pitch_;
    elements_left_ -= is_k_major_ ? kTileK : 0;
    lines_left_ -= is_k_major_ ? 0 : kTileK;
  }

  __device__ void finish(Input* tile) const {
    if (kHasCpAsync && is_aligned_) return;
#pragma unroll
    for (int i = 0; i < kChunks; ++i)
      *reinterpret_cast<Chunk*>(tile + place_ + i * place_step_) = held_[i];
  }

 private:
  static constexpr int kChunks = kTile * kTileK / kChunk / kThreads;
  using Chunk = uint4;

  // Calls visit(i, address, count), where `count` of the chunk's elements lie within the matrix.
  template <class Visit>
  __device__ void for_each_chunk(Visit visit) const {
    const int count = max(0, min(elements_left_, kChunk));
#pragma unroll
    for (int i = 0; i < kChunks; ++i)
      visit(i, source_ + i * line_step_ * pitch_, i * line_step_ < lines_left_ ? count : 0);
  }

  bool is_k_major_, is_aligned_;
  int64_t pitch_;
  const Input* source_;
  int line_step_, place_, place_step_, lines_left_, elements_left_;
  Chunk held_[kChunks];
};

// Loads the fragment that starts at row (of A) or column (of B) `index`, and at depth k.
template <bool kIsKMajor, class Fragment>
__device__ void load_fragment(Fragment& fragment, const Input* tile, int index, int k) {
  constexpr int kPitch = (kIsKMajor ? kTileK : kTile) + kChunk;
  wmma::load_matrix_sync(fragment, tile + (kIsKMajor ? index * kPitch + k : k * kPitch + index),
                         kPitch);
#if __CUDA_ARCH__ >= 800
  if constexpr (kInput == Element::tf32) {
#pragma unroll
    for (auto& element : fragment.x) element = wmma::__float_to_tf32(element);
  }
#endif
}

template <bool kAIsKMajor, bool kBIsKMajor>
__device__ void multiply(WarpSums& sums, const Stage& stage, int row, int column) {
  using LayoutOfA = std::conditional_t<kAIsKMajor, wmma::row_major, wmma::col_major>;
  using LayoutOfB = std::conditional_t<kBIsKMajor, wmma::col_major, wmma::row_major>;
#pragma unroll
  for (int k = 0; k < kTileK; k += kFragmentK) {
    wmma::fragment<wmma::matrix_b, 16, 16, kFragmentK, Operand, LayoutOfB> b[kWarpColumns / 16];
#pragma unroll
    for (int j = 0; j < kWarpColumns / 16; ++j)
      load_fragment<kBIsKMajor>(b[j], stage.b, column + j * 16, k);
#pragma unroll
    for (int i = 0; i < kWarpRows / 16; ++i) {
      wmma::fragment<wmma::matrix_a, 16, 16, kFragmentK, Operand, LayoutOfA> a;
      load_fragment<kAIsKMajor>(a, stage.a, row + i * 16, k);
#pragma unroll
      for (int j = 0; j < kWarpColumns / 16; ++j) wmma::mma_sync(sums[i][j], a, b[j], sums[i][j]);
    }
  }
}

__device__ void store_sums(const WarpSums& sums, Shared& shared, const Problem& problem, int row,
                           int column) {
  const Epilogue<float> epilogue(problem, blockIdx.z);
  auto& strip = shared.strips[threadIdx.x / 32];
#pragma unroll 1
  for (int index = 0; index < kWarpColumns / 16; ++index) {
    __syncwarp();
#pragma unroll  // Registers cannot be indexed at run time.
    for (int j = 0; j < kWarpColumns / 16; ++j) {
#pragma unroll
      for (int i = 0; i < kWarpRows / 16 && j == index; ++i)
        wmma::store_matrix_sync(&strip[0][i * 16], sums[i][j], kWarpRows + 4, wmma::mem_col_major);
    }
    __syncwarp();
    const auto read = [&](auto& quads, int r, int c, int step) {
#pragma unroll
      for (Quad<float>& quad : quads) {
        quad = *reinterpret_cast<const Quad<float>*>(&strip[c][r]);
        c += step;
      }
    };
    finish_tile<kWarpRows, 16, 32, Input>(epilogue, threadIdx.x % 32, row, column + index * 16,
                                          read);
  }
}

extern "C" __global__ void __launch_bounds__(kThreads, 2)
    KERNEL(const __grid_constant__ Problem problem) {
  extern __shared__ Shared shared[];
  const int2 origin = tile_origin<kTile, kTile>(problem);
  const int row = threadIdx.x / 32 % 2 * kWarpRows, column = threadIdx.x / 64 * kWarpColumns;
  Loader a(problem.a, origin.x, problem.m, problem.k), b(problem.b, origin.y, problem.n, problem.k);
  WarpSums sums;
#pragma unroll
  for (auto& row_of_sums : sums) {
#pragma unroll
    for (SumFragment& sum : row_of_sums) wmma::fill_fragment(sum, 0);
  }

  // The first steps only fill the ring, and the last ones only drain it.
  const int steps = (problem.k + kTileK - 1) / kTileK;
#pragma unroll 1
  for (int step = 1 - kStages; step < steps; ++step) {
    if constexpr (kHasCpAsync)
      asm volatile("cp.async.wait_group %0;" ::"n"(kStages - 2) : "memory");
    __syncthreads();
    const bool loads = step + kStages - 1 < steps;
    Stage& next = shared->stages[unsigned(step + kStages - 1) % kStages];
    if (loads) {
      a.start(next.a);
      b.start(next.b);
    }
    if constexpr (kHasCpAsync) asm volatile("cp.async.commit_group;" ::: "memory");
    if (step >= 0) {
      const Stage& stage = shared->stages[unsigned(step) % kStages];
      if (problem.a.column_stride == 1 && problem.b.column_stride == 1)
        multiply<true, true>(sums, stage, row, column);
      else if (problem.a.column_stride == 1)
        multiply<true, false>(sums, stage, row, column);
      else if (problem.b.column_stride == 1)
        multiply<false, true>(sums, stage, row, column);
      else
        multiply<false, false>(sums, stage, row, column);
    }
    if (loads) {
      a.finish(next.a);
      b.finish(next.b);
    }
  }
  __syncthreads();
  store_sums(sums, *shared, problem, origin.x + row, origin.y + column);
}

// A * B^T with cp.async, ldmatrix and mma.sync. N and K are multiples of 8.
#include "problem.cuh"

// kCopy is the bytes of one cp.async, and kKeepsInL1 chooses .ca over .cg.
template <int kM, int kN, int kK, int kWarpsM, int kWarpsN, int kStages, int kPadding, int kCopy,
          bool kKeepsInL1>
struct Pipelined {
  static constexpr int kThreads = 32 * kWarpsM * kWarpsN;
  static constexpr int kPitch = 2 * (kK + kPadding), kStageBytes = (kM + kN) * kPitch;
  static constexpr int kDown = kM / kWarpsM / 16, kAcross = kN / kWarpsN / 8;

  template <int kRows>
  static __device__ void copy(unsigned to, const half* from, int top, int rows, int depth, int k) {
    constexpr int kPerRow = 2 * kK / kCopy;
#pragma unroll
    for (int done = 0; done < kRows * kPerRow; done += kThreads) {
      const int i = done + threadIdx.x, row = i / kPerRow, column = i % kPerRow * kCopy / 2;
      if (kRows * kPerRow % kThreads != 0 && row >= kRows) break;
      const bool is_inside = top + row < rows && depth + column < k;
      const half* source = from + (is_inside ? (top + row) * k + depth + column : 0);
      const unsigned target = to + row * kPitch + 2 * column, bytes = is_inside ? kCopy : 0;
      if constexpr (kKeepsInL1) {
        asm volatile("cp.async.ca.shared.global [%0], [%1], %2, %3;" ::"r"(target), "l"(source),
                     "n"(kCopy), "r"(bytes));
      } else {
        asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(target), "l"(source),
                     "r"(bytes));
      }
    }
  }

  static __device__ void load(unsigned (&to)[4], unsigned from) {
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(to[0]), "=r"(to[1]), "=r"(to[2]), "=r"(to[3])
                 : "r"(from));
  }

  static __device__ void multiply(float (&sums)[kDown][kAcross][4], unsigned left, unsigned right) {
    unsigned x[kDown][4], y[kAcross / 2][4];
    for (int i = 0; i < kDown; ++i) load(x[i], left + 16 * i * kPitch);
    for (int j = 0; j < kAcross / 2; ++j) load(y[j], right + 16 * j * kPitch);
#pragma unroll
    for (int i = 0; i < kDown; ++i) {
#pragma unroll
      for (int j = 0; j < kAcross; ++j) {
        float(&sum)[4] = sums[i][j];
        asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0, %1, %2, %3}, "
            "{%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
            : "+f"(sum[0]), "+f"(sum[1]), "+f"(sum[2]), "+f"(sum[3])
            : "r"(x[i][0]), "r"(x[i][1]), "r"(x[i][2]), "r"(x[i][3]), "r"(y[j / 2][j % 2]),
              "r"(y[j / 2][j % 2 + 2]));
      }
    }
  }

  static __device__ void run(const half* a, const half* b, half* c, int m, int n, int k) {
    extern __shared__ __align__(16) char stages[];
    const unsigned base = __cvta_generic_to_shared(stages);
    const int top = blockIdx.y * kM, first = blockIdx.x * kN, steps = tiles(k, kK);
    const int lane = threadIdx.x % 32, warp = threadIdx.x / 32;
    const int y = warp / kWarpsN * 16 * kDown, x = warp % kWarpsN * 8 * kAcross;
    const auto fetch = [&](int step) {
      const unsigned stage = base + step % kStages * kStageBytes;
      if (step < steps) {
        copy<kM>(stage, a, top, m, step * kK, k);
        copy<kN>(stage + kM * kPitch, b, first, n, step * kK, k);
      }
      asm volatile("cp.async.commit_group;");
    };
    float sums[kDown][kAcross][4] = {};
    for (int step = 0; step < kStages - 1; ++step) fetch(step);
    for (int step = 0; step < steps; ++step) {
      asm volatile("cp.async.wait_group %0;" ::"n"(kStages - 2));
      __syncthreads();
      fetch(step + kStages - 1);
      const unsigned row =
          base + step % kStages * kStageBytes + lane % 16 * kPitch + lane / 16 * 16;
#pragma unroll
      for (int depth = 0; depth < kK; depth += 16)
        multiply(sums, row + y * kPitch + 2 * depth, row + (kM + x) * kPitch + 2 * depth);
    }
#pragma unroll
    for (int i = 0; i < 2 * kDown; ++i) {
#pragma unroll
      for (int j = 0; j < kAcross; ++j) {
        const int row = top + y + 8 * i + lane / 4, column = first + x + 8 * j + lane % 4 * 2;
        const float* pair = sums[i / 2][j] + i % 2 * 2;
        if (row < m && column < n)
          *reinterpret_cast<half2*>(c + row * n + column) = __floats2half2_rn(pair[0], pair[1]);
      }
    }
  }
};

template <class Design>
__global__ void __launch_bounds__(Design::kThreads)
    pipelined_kernel(const half* a, const half* b, half* c, int m, int n, int k) {
  Design::run(a, b, c, m, n, k);
}

template <int kM, int kN, int kK, int kWarpsM, int kWarpsN, int kStages, int kPadding, int kCopy,
          bool kKeepsInL1>
int pipelined(const Problem& p) {
  using Design = Pipelined<kM, kN, kK, kWarpsM, kWarpsN, kStages, kPadding, kCopy, kKeepsInL1>;
  return start(pipelined_kernel<Design>, {tiles(p.n, kN), tiles(p.m, kM)}, Design::kThreads, p,
               kStages * Design::kStageBytes);
}

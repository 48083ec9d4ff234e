// Products through CUTLASS 2's interface, which has the kernels of the GPUs before Hopper.
#include <cutlass/gemm/device/gemm.h>

#include "problem.cuh"

using cutlass::half_t;
using cutlass::gemm::GemmShape;
using N = cutlass::layout::RowMajor;
using T = cutlass::layout::ColumnMajor;

template <class A, class B, class Units, class Arch, class Tile, class Warp, class Instruction,
          int kStages, int kStoredAtOnce>
int product(const Problem& p) {
  using Gemm = cutlass::gemm::device::Gemm<
      half_t, A, half_t, B, half_t, N, float, Units, Arch, Tile, Warp, Instruction,
      cutlass::epilogue::thread::LinearCombination<half_t, kStoredAtOnce, float, float>,
      cutlass::gemm::threadblock::GemmIdentityThreadblockSwizzle<4>, kStages>;
  half_t* c = static_cast<half_t*>(p.c);
  return int(Gemm()({{p.m, p.n, p.k},
                     {static_cast<half_t*>(p.a), A::packed({p.m, p.k})},
                     {static_cast<half_t*>(p.b), B::packed({p.k, p.n})},
                     {c, p.n},
                     {c, p.n},
                     {1.0F, 0.0F}}));
}

template <class A, class B, int kM, int kN, int kK, int kWarpM, int kWarpN, int kStages>
int multistage(const Problem& p) {
  return product<A, B, cutlass::arch::OpClassTensorOp, cutlass::arch::Sm80, GemmShape<kM, kN, kK>,
                 GemmShape<kWarpM, kWarpN, kK>, GemmShape<16, 8, 16>, kStages, 8>(p);
}

// Two stages, which pass through registers.
template <class A, class B, int kM, int kN, int kWarpM, int kWarpN>
int turing(const Problem& p) {
  return product<A, B, cutlass::arch::OpClassTensorOp, cutlass::arch::Sm75, GemmShape<kM, kN, 32>,
                 GemmShape<kWarpM, kWarpN, 32>, GemmShape<16, 8, 8>, 2, 8>(p);
}

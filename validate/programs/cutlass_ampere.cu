// A multistage CUTLASS HGEMM in Ampere's style: cp.async, ldmatrix and mma.sync.
#include <cutlass/gemm/device/gemm.h>

#include "cutlass_main.cuh"

using cutlass::gemm::GemmShape;

constexpr int kStages = 4;

using Gemm = cutlass::gemm::device::Gemm<
    Half, RowMajor, Half, ColumnMajor, Half, RowMajor, float, cutlass::arch::OpClassTensorOp,
    cutlass::arch::Sm80, GemmShape<128, 128, 32>, GemmShape<64, 64, 32>, GemmShape<16, 8, 16>,
    cutlass::epilogue::thread::LinearCombination<Half, kHalvesPerAccess, float, float>,
    cutlass::gemm::threadblock::GemmIdentityThreadblockSwizzle<>, kStages>;

int main(int argc, char** argv) {
  return gemm_main<Gemm>(argc, argv, [](int n, Half* a, Half* b, Half* c) {
    return Gemm::Arguments({n, n, n}, {a, n}, {b, n}, {c, n}, {c, n}, {1.0F, 0.0F});
  });
}

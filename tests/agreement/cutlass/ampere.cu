// A multistage CUTLASS HGEMM for sm_80: cp.async, ldmatrix and mma.sync.

#include <cutlass/gemm/device/gemm.h>

using Half = cutlass::half_t;
using RowMajor = cutlass::layout::RowMajor;
using cutlass::gemm::GemmShape;

constexpr int kStages = 3;
constexpr int kHalvesPerAccess = 8;

using Gemm = cutlass::gemm::device::Gemm<
    Half, RowMajor, Half, cutlass::layout::ColumnMajor, Half, RowMajor, float,
    cutlass::arch::OpClassTensorOp, cutlass::arch::Sm80, GemmShape<64, 64, 32>,
    GemmShape<32, 32, 32>, GemmShape<16, 8, 16>,
    cutlass::epilogue::thread::LinearCombination<Half, kHalvesPerAccess, float, float>,
    cutlass::gemm::threadblock::GemmIdentityThreadblockSwizzle<>, kStages, kHalvesPerAccess,
    kHalvesPerAccess, /*SplitKSerial=*/true>;

template __global__ void cutlass::Kernel<Gemm::GemmKernel>(Gemm::GemmKernel::Params);

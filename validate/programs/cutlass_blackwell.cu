// A persistent CUTLASS HGEMM for the B200: tcgen05 on pairs of blocks, TMA multicast, and tiles
// that are handed out by cluster launch control.
#include <cutlass/cutlass.h>
#include <cutlass/gemm/device/gemm_universal_adapter.h>

#include <cutlass/epilogue/collective/collective_builder.hpp>
#include <cutlass/gemm/collective/collective_builder.hpp>
#include <cutlass/gemm/kernel/gemm_universal.hpp>

#include "cutlass_main.cuh"

#ifndef TILE
#define TILE cute::_256, cute::_128, cute::_64
#define CLUSTER cute::_2, cute::_2, cute::_1
#endif
using Tile = cute::Shape<TILE>;
using Cluster = cute::Shape<CLUSTER>;

using Epilogue = cutlass::epilogue::collective::CollectiveBuilder<
    cutlass::arch::Sm100, cutlass::arch::OpClassTensorOp, Tile, Cluster,
    cutlass::epilogue::collective::EpilogueTileAuto, float, float, Half, RowMajor, kHalvesPerAccess,
    Half, RowMajor, kHalvesPerAccess,
    cutlass::epilogue::collective::EpilogueScheduleAuto>::CollectiveOp;

using MainLoop = cutlass::gemm::collective::CollectiveBuilder<
    cutlass::arch::Sm100, cutlass::arch::OpClassTensorOp, Half, RowMajor, kHalvesPerAccess, Half,
    ColumnMajor, kHalvesPerAccess, float, Tile, Cluster,
    cutlass::gemm::collective::StageCountAutoCarveout<sizeof(Epilogue::SharedStorage)>,
    cutlass::gemm::collective::KernelScheduleAuto>::CollectiveOp;

using Kernel =
    cutlass::gemm::kernel::GemmUniversal<cute::Shape<int, int, int, int>, MainLoop, Epilogue>;
using Gemm = cutlass::gemm::device::GemmUniversalAdapter<Kernel>;

int main(int argc, char** argv) {
  return gemm_main<Gemm>(argc, argv, [](int n, Half* a, Half* b, Half* c) {
    const Kernel::StrideA rows{int64_t{n}, cute::_1{}, int64_t{0}};
    return Gemm::Arguments{cutlass::gemm::GemmUniversalMode::kGemm,
                           {n, n, n, 1},
                           {a, rows, b, rows},
                           {{1.0F, 0.0F}, c, rows, c, rows}};
  });
}

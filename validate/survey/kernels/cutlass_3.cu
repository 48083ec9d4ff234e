// Warp-specialised products through CUTLASS 3's builders.
#include <cutlass/cutlass.h>
#include <cutlass/gemm/device/gemm_universal_adapter.h>

#include <cutlass/epilogue/collective/collective_builder.hpp>
#include <cutlass/gemm/collective/collective_builder.hpp>
#include <cutlass/gemm/kernel/gemm_universal.hpp>

#include "problem.cuh"

using cute::Int;
using cutlass::half_t;
using N = cutlass::layout::RowMajor;
using T = cutlass::layout::ColumnMajor;

// The stride that CUTLASS does not know to be 1 is the leading one.
template <class Stride>
Stride packed(int rows, int columns) {
  Stride stride{};
  if constexpr (cute::is_static_v<decltype(cute::get<0>(Stride{}))>) {
    cute::get<1>(stride) = rows;
  } else {
    cute::get<0>(stride) = columns;
  }
  return stride;
}

template <class Schedule, class EpilogueSchedule, class A, class B, int kM, int kN, int kClusterM,
          int kClusterN>
int product(const Problem& p) {
  using Tile = cute::Shape<Int<kM>, Int<kN>, Int<64>>;
  using Cluster = cute::Shape<Int<kClusterM>, Int<kClusterN>, Int<1>>;
  using Epilogue = typename cutlass::epilogue::collective::CollectiveBuilder<
      cutlass::arch::Sm90, cutlass::arch::OpClassTensorOp, Tile, Cluster,
      cutlass::epilogue::collective::EpilogueTileAuto, float, float, void, N, 8, half_t, N, 8,
      EpilogueSchedule>::CollectiveOp;
  using MainLoop = typename cutlass::gemm::collective::CollectiveBuilder<
      cutlass::arch::Sm90, cutlass::arch::OpClassTensorOp, half_t, A, 8, half_t, B, 8, float, Tile,
      Cluster,
      cutlass::gemm::collective::StageCountAutoCarveout<sizeof(typename Epilogue::SharedStorage)>,
      Schedule>::CollectiveOp;
  using Kernel =
      cutlass::gemm::kernel::GemmUniversal<cute::Shape<int, int, int>, MainLoop, Epilogue>;
  const auto result = packed<typename Kernel::StrideD>(p.m, p.n);
  return int(cutlass::gemm::device::GemmUniversalAdapter<Kernel>().run(
      {cutlass::gemm::GemmUniversalMode::kGemm,
       {p.m, p.n, p.k},
       {static_cast<half_t*>(p.a), packed<typename Kernel::StrideA>(p.m, p.k),
        static_cast<half_t*>(p.b), packed<typename Kernel::StrideB>(p.n, p.k)},
       {{1.0F, 0.0F}, nullptr, result, static_cast<half_t*>(p.c), result}}));
}

// Two warpgroups share each tile.
template <class A, class B, int... kSizes>
int cooperative(const Problem& p) {
  return product<cutlass::gemm::KernelTmaWarpSpecializedCooperative,
                 cutlass::epilogue::TmaWarpSpecializedCooperative, A, B, kSizes...>(p);
}

// Two warpgroups take turns at the tensor cores, each with tiles of its own.
template <class A, class B, int... kSizes>
int pingpong(const Problem& p) {
  return product<cutlass::gemm::KernelTmaWarpSpecializedPingpong,
                 cutlass::epilogue::TmaWarpSpecialized, A, B, kSizes...>(p);
}

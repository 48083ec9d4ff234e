#include "validate/gpu/cublas.hpp"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <limits>
#include <map>

#include "sim/base/platform/environment.hpp"
#include "sim/frontend/toolchain/find_tool.hpp"

namespace hgemmsim {
namespace {

constexpr std::size_t kCublasWorkspaceBytes = 32 << 20;
constexpr int kComputeInF32 = 68;
constexpr int kDefaultAlgorithm = -1;

std::vector<std::string> cublas_library_names() {
  if (const std::string chosen(environment_value("HGEMMSIM_LIBCUBLAS")); !chosen.empty())
    return {chosen};
  std::vector<std::string> names = {"libcublas.so", "libcublas.so.13", "libcublas.so.12"};
  if (const auto nvcc = find_tool("nvcc"))
    names.push_back(std::filesystem::canonical(*nvcc).parent_path() / "../lib64/libcublas.so");
  return names;
}

/// A matrix in cuBLAS's terms.
struct CublasMatrix {
  void* address = nullptr;
  int type = 0, transposed = 0, pitch = 0;
  long long batch_stride = 0;
};

std::optional<CublasMatrix> cublas_matrix(const Workload& workload, const DeviceLaunch& launch,
                                          std::size_t buffer, bool transposed) {
  const std::map<ElementType, int> types = {
      {ElementType::f32, 0}, {ElementType::f16, 2}, {ElementType::bf16, 14}};
  const BufferSpec& spec = workload.buffers[buffer];
  if (!types.contains(spec.type) || std::ranges::max(spec.shape) > std::numeric_limits<int>::max())
    return std::nullopt;
  const bool batched = spec.shape.size() == 3 && spec.shape[0] > 1;
  return CublasMatrix{launch.address(buffer), types.at(spec.type), transposed ? 1 : 0,
                      static_cast<int>(spec.shape.back()),
                      static_cast<long long>(batched ? spec.shape[1] * spec.shape[2] : 0)};
}

}  // namespace

Cublas::Cublas(const RealGpu& gpu) : gpu_(gpu), library_(cublas_library_names()) {
  void* handle = nullptr;
  if (!library_.loaded() || library_.call("cublasCreate_v2", &handle) != 0) {
    spdlog::warn("cuBLAS could not be loaded, so its times are left out");
    return;
  }
  handle_ = {handle, [this](void* object) { library_.call("cublasDestroy_v2", object); }};
  library_.call("cublasSetStream_v2", handle, gpu.stream());
  // Without a workspace of ours, cuBLAS would put allocations into the timed graph.
  workspace_ = gpu.allocate(kCublasWorkspaceBytes);
  library_.call("cublasSetWorkspace_v2", handle, workspace_.get(), kCublasWorkspaceBytes);
}

std::optional<double> Cublas::time_gemm(const Workload& workload, const DeviceLaunch& launch,
                                        int repeats) const {
  if (handle_ == nullptr || !workload.gemm || !enqueue(workload, launch)) return std::nullopt;
  gpu_.synchronise();
  return gpu_.time_back_to_back([&] { enqueue(workload, launch); }, repeats).median;
}

bool Cublas::enqueue(const Workload& workload, const DeviceLaunch& launch) const {
  // cuBLAS is column-major, so it sees each buffer transposed, and computes D^T = B^T * A^T.
  // If the result is itself stored transposed, it computes D = A * B.
  const Gemm& gemm = *workload.gemm;
  const bool flip = gemm.d.transposed;
  const GemmOperand first = flip ? gemm.a : gemm.b;
  const GemmOperand second = flip ? gemm.b : gemm.a;
  const auto a = cublas_matrix(workload, launch, first.buffer, first.transposed != flip);
  const auto b = cublas_matrix(workload, launch, second.buffer, second.transposed != flip);
  const auto d = cublas_matrix(workload, launch, gemm.d.buffer, false);
  if (!a || !b || !d) return false;
  const auto alpha = static_cast<float>(gemm.alpha);
  const auto beta = static_cast<float>(gemm.beta);
  return library_.call("cublasGemmStridedBatchedEx", handle_.get(), a->transposed, b->transposed,
                       static_cast<int>(flip ? gemm.m : gemm.n),
                       static_cast<int>(flip ? gemm.n : gemm.m), static_cast<int>(gemm.k), &alpha,
                       a->address, a->type, a->pitch, a->batch_stride, b->address, b->type,
                       b->pitch, b->batch_stride, &beta, d->address, d->type, d->pitch,
                       d->batch_stride, static_cast<int>(gemm.batches), kComputeInF32,
                       kDefaultAlgorithm) == 0;
}

}  // namespace hgemmsim

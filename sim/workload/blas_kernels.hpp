#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "sim/workload/workload.hpp"

// The kernels of hgemmsim's own cuBLAS, in kernels/blas.
namespace hgemmsim {

/// What every report on these kernels says.
constexpr std::string_view kBlasNote =
    "The time is that of hgemmsim's own cuBLAS kernels, not NVIDIA's.";

bool is_blas_kernel(std::string_view kernel_name);

struct BlasKernel {
  Workload code;  ///< Only its source and flags. The library makes the launches.
  std::string target;
};

std::vector<BlasKernel> blas_kernels();

}  // namespace hgemmsim

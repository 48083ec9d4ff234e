#include "sim/workload/blas_kernels.hpp"

#include <fmt/format.h>

#include "kernels/blas/variants.hpp"
#include "sim/base/platform/data_folder.hpp"

namespace hgemmsim {

bool is_blas_kernel(std::string_view kernel_name) {
  return kernel_name.starts_with(blas::kKernelPrefix);
}

std::vector<BlasKernel> blas_kernels() {
  std::vector<BlasKernel> kernels;
  for (const blas::Variant& variant : blas::kVariants) {
    Workload code{.name = fmt::format("blas/{}", variant.name), .built_in = true};
    code.source = data_folder() / "kernels" / "blas" / fmt::format("{}.cu", variant.family_name);
    code.flags = {fmt::format("-DKERNEL={}{}", blas::kKernelPrefix, variant.name),
                  fmt::format("-DINPUT={}", variant.input_name),
                  fmt::format("-DTILE_M={}", variant.tile_m),
                  fmt::format("-DTILE_N={}", variant.tile_n)};
    if (variant.batches == blas::Batches::pointers) code.flags.emplace_back("-DPOINTER_ARRAYS");
    kernels.push_back({std::move(code), std::string(variant.target)});
  }
  return kernels;
}

}  // namespace hgemmsim

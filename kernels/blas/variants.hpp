// The table of the library's kernels.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "kernels/blas/problem.hpp"

namespace hgemmsim::blas {

enum class Family : std::uint8_t { wgmma, wmma, simt, gemv, tcgen05, wgmma8, mma8 };
enum class Batches : std::uint8_t { strided, pointers };

/// A row of variants.def.
struct Variant {
  Family family;
  Element input;
  int tile_m, tile_n;
  Batches batches;
  std::string_view family_name, input_name, target;
  std::string_view name;  ///< Of its listing. The kernel's name is kKernelPrefix and this.

  /// 90 for sm_90a.
  constexpr int sm_version() const {
    int version = 0;
    for (const char letter : target)
      version = letter >= '0' && letter <= '9' ? 10 * version + letter - '0' : version;
    return version;
  }
};

constexpr std::string_view kKernelPrefix = "hgemmsim_blas_";

#define HGEMMSIM_BLAS_SUFFIX_strided ""
#define HGEMMSIM_BLAS_SUFFIX_pointers "_pointers"
#define HGEMMSIM_BLAS_INFIX_wgmma(input) ""
#define HGEMMSIM_BLAS_INFIX_tcgen05(input) #input "_"
#define HGEMMSIM_BLAS_INFIX_wgmma8(input) ""
#define HGEMMSIM_BLAS_INFIX_mma8(input) ""
#define HGEMMSIM_BLAS_INFIX_wmma(input) #input "_"
#define HGEMMSIM_BLAS_INFIX_simt(input) #input "_"
#define HGEMMSIM_BLAS_INFIX_gemv(input) #input "_"
#define HGEMMSIM_BLAS_KERNEL(family, input, m, n, target, batches) \
  Variant{Family::family,                                          \
          Element::input,                                          \
          m,                                                       \
          n,                                                       \
          Batches::batches,                                        \
          #family,                                                 \
          #input,                                                  \
          #target,                                                 \
          #family "_" HGEMMSIM_BLAS_INFIX_##family(input) #m       \
          "x" #n HGEMMSIM_BLAS_SUFFIX_##batches},
inline constexpr std::array kVariants = {
#include "kernels/blas/variants.def"
};
#undef HGEMMSIM_BLAS_KERNEL

}  // namespace hgemmsim::blas

#pragma once

#include <cstdint>
#include <optional>

#include "sim/workload/gemm_check.hpp"
#include "sim/workload/gemm_reference.hpp"
#include "sim/workload/gemm_tolerance.hpp"

// Compares one tile of a kernel's result with the host's product, element by element.
namespace hgemmsim {

struct CheckedGemm {
  const Gemm& gemm;
  const Buffer &a, &b;  ///< The operands as they were before the launch.
  const Buffer* c;      ///< C before the launch; null if it is not added.
  const Buffer& output;
  GemmTolerance tolerance;
  bool single_precision;  ///< Whether the reference is computed in f32.
};

/// A row, column or square of the result whose error is as large as a missing term would make it.
struct NoisyRegion {
  ResultTile place;
  double terms = 0;  ///< The RMS of its errors over the RMS of its dot products' terms.
};

struct TileFindings {
  double error_squares = 0, reference_squares = 0;
  std::uint64_t wrong_elements = 0;
  double tolerance_used = 0;
  WrongElement worst;                ///< The element with the largest error over tolerance.
  std::optional<NoisyRegion> noise;  ///< The noisiest region, if there is one.
  bool product_matters = false;      ///< Some element would be wrong without A * B.

  void add(const TileFindings& other);
};

TileFindings check_tile(const CheckedGemm& checked, const ResultTile& tile);

}  // namespace hgemmsim

#pragma once

#include <algorithm>
#include <cstdint>

#include "sim/workload/element_type.hpp"

namespace hgemmsim {

/// The magnitudes that bound the rounding error of one element of a correct GEMM.
struct ElementScale {
  double product = 0;  ///< |alpha * a . b|
  double terms = 0;    ///< |alpha| times the Euclidean norm of the dot product's terms.
  double addend = 0;   ///< |beta * c|
};

/// The error allowed for an element, whatever order the kernel adds in.
class GemmTolerance {
 public:
  GemmTolerance(ElementType accumulator, ElementType output, std::uint64_t k, double alpha);

  double operator()(const ElementScale& scale) const {
    const double result = scale.product + scale.addend;
    return accumulation_ * (scale.terms + result / 2) + output_ * (result + scale.terms) +
           underflow_;
  }

  /// The part of an error that two roundings of a result of this size in the output's type cannot
  /// explain.
  double beyond_output_rounding(double error, double result) const {
    return std::max(0.0, error - output_ / 2 * result - underflow_);
  }

 private:
  double accumulation_ = 0, output_ = 0, underflow_ = 0;
};

}  // namespace hgemmsim

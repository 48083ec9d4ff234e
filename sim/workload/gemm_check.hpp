#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "sim/isa/program.hpp"
#include "sim/workload/buffers.hpp"
#include "sim/workload/workload.hpp"

namespace hgemmsim {

struct WrongElement {
  std::uint64_t batch = 0, row = 0, column = 0;
  double value = 0, expected = 0;
};

struct CheckResult {
  bool passed = false;
  /// The norm of the error over the norm of the reference. Projections estimate both.
  double relative_error = 0;
  /// The largest error of an element compared on its own, over its tolerance: at most 1 passes.
  double tolerance_used = 0;
  ElementType accumulator = ElementType::f32;
  /// "full": every element against a double-precision product. "projections": every run of up to
  /// 32 elements of a row by a randomly signed sum, and then each element of a run that stands out.
  std::string method;
  std::uint64_t compared_elements = 0;  ///< On their own.
  std::optional<WrongElement> worst;    ///< Of those, if it failed.

  /// One line for a person: the verdict, the error, the method, and the worst element if it failed.
  std::string summary() const;
};

/// The least precise type in which the program multiplies and adds.
ElementType infer_accumulator(const Program& program);

/// Checks the buffers as a launch left them against the workload's `gemm`, which must be present.
CheckResult check_gemm(const Workload& workload, const std::vector<Buffer>& buffers,
                       ElementType accumulator);

}  // namespace hgemmsim

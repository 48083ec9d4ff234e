#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "sim/isa/program.hpp"
#include "sim/workload/buffers.hpp"
#include "sim/workload/workload.hpp"

namespace hgemmsim {

struct WrongElement {
  std::uint64_t batch = 0, row = 0, column = 0;
  double value = 0, expected = 0;
};

/// The result of comparing every element of a kernel's product with the host's.
struct CheckResult {
  /// No element is outside its tolerance. That holds for an inconclusive check too.
  bool passed = false;
  /// If not empty, the reason why a wrong product could also have passed the check.
  std::string inconclusive_because;
  /// No element is wrong, but the kernel has a hazard, and so the check has not passed.
  bool undefined = false;
  /// The norm of the error over the norm of the reference.
  double relative_error = 0;
  /// The worst element's error divided by its tolerance. Values up to 1 pass.
  double tolerance_used = 0;
  ElementType accumulator = ElementType::f32;
  std::uint64_t compared_elements = 0, wrong_elements = 0;
  std::optional<WrongElement> worst;  ///< The worst element, if the check failed.

  bool inconclusive() const { return passed && !inconclusive_because.empty(); }
  /// "correct", "wrong", "inconclusive" or "undefined".
  std::string_view verdict() const;
  /// A one-line summary: the verdict, the error, and the worst element or why it is inconclusive.
  std::string summary() const;
};

/// The least precise type in which the program multiplies and adds, on a GPU that keeps so many
/// bits of a sum of 8-bit floats.
ElementType infer_accumulator(const Program& program, int fp8_fraction_bits);

/// Calls `task` with 0 to `count` - 1, in any order and on any threads, and waits for them.
using ParallelFor = std::function<void(int count, const std::function<void(int)>& task)>;

/// Checks the buffers as a launch left them against the workload's `gemm`, which must be present.
/// The result does not depend on how `parallel_for` runs the tasks.
CheckResult check_gemm(const Workload& workload, const std::vector<Buffer>& buffers,
                       ElementType accumulator, const ParallelFor& parallel_for);

}  // namespace hgemmsim

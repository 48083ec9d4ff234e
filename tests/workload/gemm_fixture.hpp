#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <string>
#include <vector>

#include "sim/base/half.hpp"
#include "sim/workload/gemm_check.hpp"
#include "tests/workload/workload_test.hpp"

namespace hgemmsim {

inline float rounded_to_half(float value) { return half_to_float(float_to_half(value)); }

/// Plays the part of a kernel on buffers A and B of halves, and C of halves or floats.
class GemmFixture : public WorkloadFolder {
 protected:
  void prepare(const std::string& a, const std::string& b, const std::string& c,
               const std::string& line, const char* output = "f16") {
    workload =
        load_launch(fmt::format("buffers:\n  A: {{type: f16, shape: [{}], init: random, seed: 1}}\n"
                                "  B: {{type: f16, shape: [{}], init: random, seed: 2}}\n"
                                "  C: {{type: {}, shape: [{}], init: random, seed: 3}}\ngemm: {}",
                                a, b, output, c, line));
    buffers = make_buffers(workload);
  }

  void multiply(int m, int n, int k, ElementType accumulator, const char* output = "f16") {
    prepare(fmt::format("{}, {}", m, k), fmt::format("{}, {}", k, n), fmt::format("{}, {}", m, n),
            "C = A * B", output);
    std::vector<float> b(buffers[1].spec().elements());
    decode_elements(ElementType::f16, buffers[1].bytes().data(), 0, b);
    for (int row = 0; row < m; ++row) {
      std::vector<float> sums(n);
      for (int i = 0; i < k; ++i) {
        const float a = get(0, row * k + i);
        for (int j = 0; j < n; ++j) sums[j] += a * b[i * n + j];
        if (accumulator == ElementType::f16)
          std::ranges::transform(sums, sums.begin(), rounded_to_half);
      }
      for (int j = 0; j < n; ++j) set(row * n + j, sums[j]);
    }
  }

  template <class T>
  T* elements(int buffer) {
    return reinterpret_cast<T*>(buffers[buffer].bytes().data());
  }
  float get(int buffer, int index) const {
    return static_cast<float>(
        decode_element(buffers[buffer].spec().type, buffers[buffer].bytes().data(), index));
  }
  void set(int index, float value) {
    if (buffers[2].spec().type == ElementType::f32)
      elements<float>(2)[index] = value;
    else
      elements<std::uint16_t>(2)[index] = float_to_half(value);
  }

  /// The tiles are checked last to first, since no order is promised.
  CheckResult check(ElementType accumulator = ElementType::f32) const {
    return check_gemm(workload, buffers, accumulator, [](int count, const auto& task) {
      while (count > 0) task(--count);
    });
  }

  Workload workload;
  std::vector<Buffer> buffers;
};

}  // namespace hgemmsim

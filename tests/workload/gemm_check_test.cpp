#include "sim/workload/gemm_check.hpp"

#include <fmt/format.h>

#include <cmath>
#include <limits>

#include "sim/base/half.hpp"
#include "tests/workload/workload_test.hpp"

namespace hgemmsim {
namespace {

float rounded_to_half(float value) { return half_to_float(float_to_half(value)); }

/// Plays the part of a kernel on buffers A, B and C of halves.
class GemmCheck : public WorkloadFolder {
 protected:
  void prepare(const std::string& a, const std::string& b, const std::string& c,
               const std::string& line) {
    workload =
        load_launch(fmt::format("buffers:\n  A: {{type: f16, shape: [{}], init: random, seed: 1}}\n"
                                "  B: {{type: f16, shape: [{}], init: random, seed: 2}}\n"
                                "  C: {{type: f16, shape: [{}], init: random, seed: 3}}\ngemm: {}",
                                a, b, c, line));
    buffers = make_buffers(workload);
  }

  void multiply(int m, int n, int k, ElementType accumulator) {
    prepare(fmt::format("{}, {}", m, k), fmt::format("{}, {}", k, n), fmt::format("{}, {}", m, n),
            "C = A * B");
    for (int row = 0; row < m; ++row) {
      std::vector<float> sums(n);
      for (int i = 0; i < k; ++i) {
        const float a = get(0, row * k + i);
        const std::uint16_t* b = halves(1) + i * n;
        for (int j = 0; j < n; ++j) sums[j] += a * half_to_float(b[j]);
        if (accumulator == ElementType::f16)
          std::ranges::transform(sums, sums.begin(), rounded_to_half);
      }
      for (int j = 0; j < n; ++j) set(row * n + j, sums[j]);
    }
  }

  std::uint16_t* halves(int buffer) {
    return reinterpret_cast<std::uint16_t*>(buffers[buffer].bytes().data());
  }
  float get(int buffer, int index) { return half_to_float(halves(buffer)[index]); }
  void set(int index, float value) { halves(2)[index] = float_to_half(value); }
  CheckResult check(ElementType accumulator = ElementType::f32) const {
    return check_gemm(workload, buffers, accumulator);
  }

  /// Whether the check finds the element once it is off by `error`.
  bool finds(int index, float error, ElementType accumulator) {
    const float right = get(2, index);
    set(index, right + error);
    const CheckResult result = check(accumulator);
    set(index, right);
    return !result.passed &&
           static_cast<int>(result.worst->row * workload.gemm->n + result.worst->column) == index;
  }

  Workload workload;
  std::vector<Buffer> buffers;
};

TEST_F(GemmCheck, ComparesEveryElementOfASmallProduct) {
  for (const auto& [m, n, k] : {std::tuple{1, 1, 1}, {2, 4, 3}, {17, 33, 65}}) {
    multiply(m, n, k, ElementType::f32);
    const CheckResult result = check();
    EXPECT_TRUE(result.passed) << result.summary();
    EXPECT_EQ(result.method, "full");
    EXPECT_EQ(result.compared_elements, static_cast<std::uint64_t>(m * n));
    EXPECT_TRUE(finds(m * n - 1, 0.05, ElementType::f32));
  }
}

TEST_F(GemmCheck, FindsOneWrongElementOfALargeProduct) {
  constexpr int kM = 520;
  constexpr int kN = 530;
  // Elements are about 11 in size.
  for (const auto& [accumulator, error, relative] :
       {std::tuple{ElementType::f32, 0.2F, 2.1e-4}, {ElementType::f16, 3.0F, 4.7e-3}}) {
    multiply(kM, kN, 1024, accumulator);
    const CheckResult result = check(accumulator);
    EXPECT_TRUE(result.passed) << result.summary();
    EXPECT_EQ(result.method, "projections");
    EXPECT_NEAR(result.relative_error, relative, relative / 10);
    EXPECT_LT(result.compared_elements, kM * kN / 20U);
    for (const int index : {0, 123'456, kM * kN - 1})
      EXPECT_TRUE(finds(index, error, accumulator)) << index;
    EXPECT_TRUE(finds(777, std::numeric_limits<float>::quiet_NaN(), accumulator));
    EXPECT_TRUE(finds(777, std::numeric_limits<float>::infinity(), accumulator));
  }
}

TEST_F(GemmCheck, TheToleranceFollowsTheAccumulatorAndK) {
  for (const int k : {4, 64, 4096}) {
    multiply(64, 64, k, ElementType::f16);
    EXPECT_TRUE(check(ElementType::f16).passed) << k;
    EXPECT_GT(check(ElementType::f16).tolerance_used, 0.1) << k;
  }
  EXPECT_FALSE(check(ElementType::f32).passed);
}

TEST_F(GemmCheck, AcceptsPartialSumsThatPassedThroughTheOutput) {
  constexpr int kSide = 64;
  constexpr int kDepth = 256;
  prepare("64, 256", "256, 64", "64, 64", "C = A * B");
  for (int index = 0; index < kSide * kSide; ++index) {
    float sum = 0;
    for (int i = 0; i < kDepth; ++i) {
      if (i % (kDepth / 4) == 0) sum = rounded_to_half(sum);
      sum += get(0, index / kSide * kDepth + i) * get(1, i * kSide + index % kSide);
    }
    set(index, sum);
  }
  EXPECT_TRUE(check().passed) << check().summary();
}

TEST_F(GemmCheck, FailsAnOutputThatWasNotWritten) {
  prepare("64, 64", "64, 64", "64, 64", "C = A * B");
  EXPECT_THAT(check(ElementType::f16).summary(), testing::StartsWith("WRONG: row"));
}

TEST_F(GemmCheck, UsesTransposesScalesBatchesAndTheInitialValues) {
  // Two batches of A^T, 3 x 5, share one B^T, 5 x 4.
  prepare("2, 5, 3", "4, 5", "2, 3, 4", "C = -1.5 * A^T * B^T + 0.25 * C");
  for (int at = 0; at < 24; ++at) {
    float sum = 0;
    for (int i = 0; i < 5; ++i)
      sum += get(0, at / 12 * 15 + i * 3 + at / 4 % 3) * get(1, at % 4 * 5 + i);
    set(at, -1.5F * sum + 0.25F * get(2, at));
  }
  halves(0)[0] = 0;
  EXPECT_TRUE(check().passed) << check().summary();
  set(23, 9);
  EXPECT_THAT(check().summary(), testing::HasSubstr("batch 1, row 2, column 3 is 9,"));
}

TEST_F(GemmCheck, AcceptsInfinityWhereTheOutputOverflows) {
  prepare("1, 1", "1, 1", "1, 1", "C = 1e9 * A * B");
  set(0, 1e9F * get(0, 0) * get(1, 0));
  ASSERT_TRUE(std::isinf(get(2, 0)));
  EXPECT_TRUE(check().passed);
  set(0, -get(2, 0));
  EXPECT_FALSE(check().passed);
}

TEST(Accumulator, IsTheLeastPreciseTypeThatAdds) {
  const Operand r = Operand::reg(1);
  const Instruction single{.opcode = Opcode::fma, .type = Type::f32, .sources = {r, r, r}};
  const Instruction packed{.opcode = Opcode::fma, .type = Type::f16x2, .sources = {r, r, r}};
  const Instruction conversion{
      .opcode = Opcode::add, .type = Type::f16, .sources = {Operand::immediate(0), r}};
  const Instruction tensor{
      .opcode = Opcode::mma, .type = Type::f32, .source_type = Type::f16, .destinations = {r}};
  const Instruction warpgroup{.opcode = Opcode::wgmma, .type = Type::f32, .destinations = {r}};
  const Instruction group_end{.opcode = Opcode::wgmma, .type = Type::f16};
  const Instruction atomic{.opcode = Opcode::atom, .type = Type::f16};
  EXPECT_EQ(infer_accumulator({.instructions = {single, conversion}}), ElementType::f32);
  EXPECT_EQ(infer_accumulator({.instructions = {single, packed}}), ElementType::f16);
  EXPECT_EQ(infer_accumulator({.instructions = {tensor, packed}}), ElementType::f32);
  EXPECT_EQ(infer_accumulator({.instructions = {tensor, atomic}}), ElementType::f16);
  EXPECT_EQ(infer_accumulator({.instructions = {warpgroup, group_end, packed}}), ElementType::f32);
}

}  // namespace
}  // namespace hgemmsim

#include "sim/workload/gemm_check.hpp"

#include <fmt/format.h>

#include <cmath>
#include <limits>

#include "tests/workload/gemm_fixture.hpp"

namespace hgemmsim {
namespace {

class GemmCheck : public GemmFixture {
 protected:
  /// Whether the check finds the element once it is off by `error`.
  bool finds(int index, float error, ElementType accumulator) {
    const float right = get(2, index);
    set(index, right + error);
    const CheckResult result = check(accumulator);
    set(index, right);
    return !result.passed &&
           static_cast<int>(result.worst->row * workload.gemm->n + result.worst->column) == index;
  }
};

TEST_F(GemmCheck, ComparesEveryElementOfASmallProduct) {
  for (const auto& [m, n, k] : {std::tuple{1, 1, 1}, {2, 4, 3}, {17, 33, 65}}) {
    multiply(m, n, k, ElementType::f32);
    const CheckResult result = check();
    EXPECT_TRUE(result.passed) << result.summary();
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
    EXPECT_NEAR(result.relative_error, relative, relative / 10);
    EXPECT_EQ(result.compared_elements, kM * kN);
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

TEST_F(GemmCheck, IsInconclusiveWhereRoundingIsAsLargeAsATerm) {
  multiply(32, 32, 8192, ElementType::f16);
  const CheckResult result = check(ElementType::f16);
  EXPECT_TRUE(result.passed);
  EXPECT_EQ(result.verdict(), "inconclusive");
  EXPECT_THAT(result.summary(), testing::HasSubstr("f16 sums of 8,192 terms is too wide"));
  // The tolerance of such long f32 sums is wider than a term too, but their errors are small.
  multiply(8, 8, 65'536, ElementType::f32);
  EXPECT_EQ(check().verdict(), "correct");
}

TEST_F(GemmCheck, TellsAShortLoopFromTheRoundingOfF16Sums) {
  constexpr int kSide = 32;
  constexpr int kDepth = 2048;
  multiply(kSide, kSide, kDepth, ElementType::f16);
  EXPECT_EQ(check(ElementType::f16).verdict(), "correct");
  for (int at = 0; at < kSide * kSide; ++at) {
    const float last =
        get(0, at / kSide * kDepth + kDepth - 1) * get(1, (kDepth - 1) * kSide + at % kSide);
    set(at, get(2, at) - last);
  }
  EXPECT_EQ(check(ElementType::f16).verdict(), "inconclusive");
}

TEST_F(GemmCheck, IsInconclusiveIfAnUnwrittenResultWouldPass) {
  prepare("8, 8", "8, 8", "8, 8", "C = 1e-12 * A * B");
  std::ranges::fill(buffers[2].bytes(), std::byte{0});
  EXPECT_THAT(check().summary(), testing::StartsWith("inconclusive: no element of the product"));
  workload.gemm->alpha = 1;
  workload.buffers[1].init = BufferSpec::Init::zero;
  EXPECT_THAT(check().summary(), testing::StartsWith("inconclusive: B is all zeros"));
  workload.gemm->alpha = 0;
  EXPECT_EQ(check().verdict(), "correct");
}

TEST_F(GemmCheck, FindsAnElementInAnyTileOfAnyBatch) {
  multiply(1030, 1030, 2, ElementType::f32);
  for (const int index : {1023 * 1030 + 1023, 1023 * 1030 + 1024, 1024 * 1030, 1030 * 1030 - 1})
    EXPECT_TRUE(finds(index, 0.05, ElementType::f32)) << index;
  // More tiles than are checked at once.
  prepare("4100, 1, 1", "1, 1", "4100, 1, 1", "C = A * B");
  for (int batch = 0; batch < 4100; ++batch) set(batch, get(0, batch) * get(1, 0));
  EXPECT_EQ(check().verdict(), "correct");
  set(4097, 9);
  EXPECT_THAT(check().summary(), testing::HasSubstr("batch 4097, row 0, column 0 is 9,"));
}

TEST_F(GemmCheck, ReadsLargeTransposedOperands) {
  constexpr int kM = 70;
  constexpr int kN = 66;
  constexpr int kK = 300;
  prepare("300, 70", "66, 300", "66, 70", "C^T = A^T * B^T");
  for (int at = 0; at < kM * kN; ++at) {
    float sum = 0;
    for (int i = 0; i < kK; ++i) sum += get(0, i * kM + at % kM) * get(1, at / kM * kK + i);
    set(at, sum);
  }
  EXPECT_EQ(check().verdict(), "correct") << check().summary();
  set(65 * kM + 3, 99);
  EXPECT_THAT(check().summary(), testing::HasSubstr("row 3, column 65 is 99,"));
}

TEST_F(GemmCheck, KeepsItsToleranceForValuesWhoseSquaresNoFloatHolds) {
  constexpr int kDepth = 4096;
  for (const float scale : {1e15F, 1e-15F}) {
    workload = load_launch(
        "buffers:\n  A: {type: f32, shape: [1, 4096], init: random}\n"
        "  C: {type: f32, shape: [1, 1]}\ngemm: C = A * A^T");
    buffers = make_buffers(workload);
    double sum = 0;
    for (float& value : std::span(elements<float>(0), kDepth)) sum += std::pow(value *= scale, 2);
    const ScratchFolder folder;
    workload.buffers[0].init = BufferSpec::Init::file;
    buffers[0].dump(workload.buffers[0].file = folder.path() / "a.npy");
    *elements<float>(1) = static_cast<float>(sum);
    EXPECT_EQ(check().verdict(), "correct") << scale;
    *elements<float>(1) *= 1.01F;
    EXPECT_EQ(check().verdict(), "wrong") << scale;
  }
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
  elements<std::uint16_t>(0)[0] = 0;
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
  EXPECT_EQ(infer_accumulator({.instructions = {single, conversion}}, 13), ElementType::f32);
  EXPECT_EQ(infer_accumulator({.instructions = {single, packed}}, 13), ElementType::f16);
  EXPECT_EQ(infer_accumulator({.instructions = {tensor, packed}}, 13), ElementType::f32);
  Instruction narrow_product = tensor;
  narrow_product.source_type = Type::e4m3;
  EXPECT_EQ(infer_accumulator({.instructions = {narrow_product}}, 13), ElementType::f16);
  EXPECT_EQ(infer_accumulator({.instructions = {narrow_product}}, 25), ElementType::f32);
  EXPECT_EQ(infer_accumulator({.instructions = {tensor, atomic}}, 13), ElementType::f16);
  EXPECT_EQ(infer_accumulator({.instructions = {warpgroup, group_end, packed}}, 13),
            ElementType::f32);
}

}  // namespace
}  // namespace hgemmsim

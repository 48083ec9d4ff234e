#include <filesystem>
#include <random>

#include "sim/base/half.hpp"
#include "sim/base/platform/data_folder.hpp"
#include "sim/base/platform/files.hpp"
#include "sim/base/text.hpp"
#include "sim/functional/lane_kernels.hpp"
#include "tests/functional/machine.hpp"

namespace hgemmsim::test {
namespace {

using functional::MmaOperands;
using functional::MmaResult;
using functional::Row;

constexpr MatrixShape kM8n8k4{8, 8, 4, 2, 2};
constexpr MatrixShape kM16n8k8{16, 8, 8, 2, 1};
constexpr MatrixShape kM16n8k16{16, 8, 16, 4, 2};

struct Fragments {
  std::array<Row, 4> a{}, b{}, c{};

  MmaOperands operands(const MatrixShape& shape, Type accumulator) const {
    MmaOperands result{shape, accumulator};
    for (int i = 0; i < 4; ++i) {
      result.a[i] = &a[i];
      result.b[i % 2] = &b[i % 2];
      result.c[i] = &c[i];
    }
    return result;
  }
};

std::vector<std::uint32_t> hex_list(std::string_view text) {
  std::vector<std::uint32_t> values;
  for (const std::string_view word : split(text, ' ')) {
    values.push_back(std::stoul(std::string(word), nullptr, 16));
  }
  return values;
}

/// Puts the factors in row 0 of A and column 0 of B, whose product is lane 0's first value.
Fragments first_element(const std::vector<std::uint32_t>& a, const std::vector<std::uint32_t>& b) {
  Fragments fragments;
  for (std::size_t k = 0; k < a.size(); ++k) {
    const std::size_t lane = k % 8 / 2;
    fragments.a[k / 8 * 2][lane] |= a[k] << 16 * (k % 2);
    fragments.b[k / 8][lane] |= b[k] << 16 * (k % 2);
  }
  return fragments;
}

// validate/dot_products/check.py checks other GPUs against records that are not in the project.
TEST(TensorArithmetic, MatchesTheH100) {
  const TensorArithmetic arithmetic = load_gpu("h100").datapath.tensor.arithmetic;
  const std::string text = read_text_file(data_folder() / "tests/data/dot-products-h100.csv");
  const std::vector<std::string_view> lines = split(trim(text), '\n');
  ASSERT_GT(lines.size(), 1000U);
  for_each_host_target([&] {
    std::size_t vector_rows = 0;
    for (const std::string_view line : std::span(lines).subspan(1)) {
      const auto cells = split(line, ',');
      const auto a = hex_list(cells[0]);
      const auto b = hex_list(cells[1]);
      Fragments fragments = first_element(a, b);
      for (const auto& [type, cell, mask] :
           {std::tuple{Type::f32, 2, ~0U}, {Type::f16, 4, 0xffffU}}) {
        const std::uint32_t c = fragments.c[0][0] = hex_list(cells[cell])[0];
        const std::uint32_t expected = hex_list(cells[cell + 1])[0];
        ASSERT_EQ(functional::tensor_dot(a, b, c, type, arithmetic), expected) << line;
        MmaResult d;
        if (!functional::lane_kernels().try_mma(fragments.operands(kM16n8k16, type), arithmetic, d))
          continue;
        ASSERT_EQ(d[0][0] & mask, expected) << line;
        ++vector_rows;
      }
    }
    EXPECT_GT(vector_rows, lines.size());
  });
}

/// Finite factors of several kinds: any, tiny, all of the greatest size (whose sum needs 33 bits),
/// zeros, and those of a typical GEMM.
Fragments random_fragments(std::mt19937& random, int kind) {
  Fragments fragments;
  for (int i = 0; i < 4; ++i) {
    for (int lane = 0; lane < kWarpSize; ++lane) {
      for (Row* factor : {&fragments.a[i], &fragments.b[i]}) {
        const std::uint32_t bits = random();
        (*factor)[lane] = std::array{bits & 0xbfffbfff, bits & 0x84038403, 0x3fff3fffU, 0U,
                                     (bits & 0x8fff8fff) + 0x2c002c00}[kind];
      }
      fragments.c[i][lane] = kind == 2 ? 0x3fff3fff : random() & (lane % 2 == 0 ? ~0U : 0xb7ff87ff);
      if (kind == 4) fragments.c[i][lane] = (random() & 0x87ffbfff) + 0x3c000000;
    }
  }
  return fragments;
}

TEST(TensorArithmetic, TheVectorFormEqualsTheScalarFormOnWholeFragments) {
  std::vector<MatrixShape> shapes = {kM16n8k16, kM16n8k8};
  for (std::uint8_t i = 0; i < 4; ++i) shapes.push_back({8, 8, 4, 2, 2, i, i % 2 == 0, i / 2 == 0});
  for_each_host_target([&] {
    std::mt19937 random(3);
    for (int round = 0; round < 40; ++round) {
      const Fragments fragments = random_fragments(random, round % 5);
      const auto arithmetic = std::array<TensorArithmetic, 4>{
          {{16, 25, -21}, {8, 24, -20}, {4, 23, -19}, {5, 25, -21}}}[round % 4];
      const Type type = round < 20 ? Type::f32 : Type::f16;
      for (MatrixShape shape : shapes) {
        if (type == Type::f16) shape.step %= 2;
        MmaResult scalar;
        MmaResult vector;
        functional::tensor_mma(fragments.operands(shape, type), arithmetic, scalar);
        ASSERT_TRUE(functional::lane_kernels().try_mma(fragments.operands(shape, type), arithmetic,
                                                       vector));
        for (int r = 0; r < (type == Type::f32 && shape.m == 16 ? 4 : 2); ++r) {
          ASSERT_EQ(scalar[r], vector[r]) << "round " << round << ", k " << int{shape.k};
        }
      }
    }
  });
}

TEST(TensorArithmetic, VoltaStepsFollowTheFragmentLayout) {
  // Row m of A is (m, 1, 0, 0) and column n of B is (8, n, 0, 0), so D is 8m + n.
  Fragments fragments;
  for (int lane = 0; lane < kWarpSize; ++lane) {
    const float line = lane % 4 + lane / 16 * 4;  // NOLINT(bugprone-integer-division)
    fragments.a[0][lane] = float_to_half(line) | float_to_half(1) << 16;
    fragments.b[0][lane] = float_to_half(8) | float_to_half(line) << 16;
  }
  MatrixShape shape = kM8n8k4;
  shape.step = 3;
  MmaResult d;
  functional::tensor_mma(fragments.operands(shape, Type::f32), {4, 23, -19}, d);
  EXPECT_EQ(std::bit_cast<float>(d[0][0]), 8 * 2 + 4);
  EXPECT_EQ(std::bit_cast<float>(d[1][19]), 8 * 7 + 7);
}

}  // namespace
}  // namespace hgemmsim::test

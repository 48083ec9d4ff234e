#include <fmt/format.h>
#include <gmock/gmock.h>

#include <array>
#include <bit>
#include <cstring>
#include <random>

#include "sim/base/half.hpp"
#include "tests/ptx/ptx_harness.hpp"

namespace hgemmsim::ptx_test {
namespace {

std::string registers(int first, int count) {
  std::string text = "{";
  for (int i = 0; i < count; ++i) text += fmt::format("{}%r{}", i == 0 ? "" : ", ", first + i);
  return text + "}";
}

constexpr int kStride = 40;
constexpr int kMatrixBytes = 32 * kStride * 4;

/// One of four matrices in a buffer. Its elements are small whole numbers, so every sum is exact.
struct TestMatrix {
  int place;
  int rows, columns;
  bool row_major;
  bool single;

  std::string_view layout() const { return row_major ? "row" : "col"; }
  std::string_view type() const { return single ? "f32" : "f16"; }
  std::string fragment() const { return registers(8 * place, place < 2 || single ? 8 : 4); }
  float value(int row, int column) const { return (row * 7 + column * column + place) % 9 - 4; }

  void put(Words& buffer, int row, int column, float number) const {
    const int index = row_major ? row * kStride + column : column * kStride + row;
    const std::uint32_t bits =
        single ? std::bit_cast<std::uint32_t>(number) : float_to_half(number);
    const int bytes = single ? 4 : 2;
    std::memcpy(reinterpret_cast<char*>(buffer.data()) + place * kMatrixBytes + index * bytes,
                &bits, bytes);
  }
};

using WmmaCase = std::array<TestMatrix, 4>;

std::string copy_loop(std::string_view label, std::string_view copy) {
  return fmt::format(
      "mul.wide.u32 %rd1, %thread, 16; {0}: add.u64 %rd2, %buffer, %rd1; add.u64 %rd3, %rd0, %rd1;"
      "{1} add.u64 %rd1, %rd1, 512; setp.lt.u64 %p0, %rd1, {2}; @%p0 bra {0}; bar.sync 0;",
      label, copy, 4 * kMatrixBytes);
}

/// `space` is ".global", ".shared" or, for generic addresses of shared memory, empty.
std::string wmma_body(const WmmaCase& matrices, std::string_view space) {
  const auto& [a, b, c, d] = matrices;
  const std::string shape = fmt::format("m{}n{}k16", d.rows, d.columns);
  const auto suffixes = [&](const TestMatrix& matrix) {
    return fmt::format("{}.sync.aligned.{}.{}{}.{}", "abcd"[matrix.place], matrix.layout(), shape,
                       space, matrix.type());
  };
  std::string body;
  for (const TestMatrix& matrix : {a, b, c}) {
    body += fmt::format("wmma.load.{} {}, [%rd4+{}], {};\n", suffixes(matrix), matrix.fragment(),
                        matrix.place * kMatrixBytes, kStride);
  }
  body += fmt::format("wmma.mma.sync.aligned.{}.{}.{}.{}.{} {}, {}, {}, {};\n", a.layout(),
                      b.layout(), shape, d.type(), c.type(), d.fragment(), a.fragment(),
                      b.fragment(), c.fragment());
  body += fmt::format("wmma.store.{} [%rd4+{}], {}, {};\n", suffixes(d), 3 * kMatrixBytes,
                      d.fragment(), kStride);
  if (space == ".global") return "mov.u64 %rd4, %buffer;" + body;
  return fmt::format(
      ".shared .align 32 .b8 s[{}]; .reg .v4 .u32 v; mov.u64 %rd0, s; {}.u64 %rd4, s; {} {} "
      "bar.sync 0; {}",
      4 * kMatrixBytes, space.empty() ? "cvta.shared" : "mov",
      copy_loop("in", "ld.global.v4.u32 v, [%rd2]; st.shared.v4.u32 [%rd3], v;"), body,
      copy_loop("out", "ld.shared.v4.u32 v, [%rd3]; st.global.v4.u32 [%rd2], v;"));
}

void check_wmma(const WmmaCase& matrices, std::string_view space, const std::string& gpu) {
  const auto& [a, b, c, d] = matrices;
  Words buffer(kMatrixBytes);
  for (const TestMatrix& matrix : {a, b, c}) {
    for (int i = 0; i < matrix.rows * matrix.columns; ++i) {
      const int row = i / matrix.columns;
      matrix.put(buffer, row, i % matrix.columns, matrix.value(row, i % matrix.columns));
    }
  }
  Words expected = buffer;
  for (int row = 0; row < d.rows; ++row) {
    for (int column = 0; column < d.columns; ++column) {
      float sum = c.value(row, column);
      for (int k = 0; k < 16; ++k) sum += a.value(row, k) * b.value(k, column);
      d.put(expected, row, column, sum);
    }
  }
  const std::string body = wmma_body(matrices, space);
  ASSERT_TRUE(run_program(read_body(body, gpu), buffer, 32, gpu) == expected) << body;
}

class PtxWmma : public testing::TestWithParam<std::string> {};

TEST_P(PtxWmma, EveryShapeLayoutTypeAndSpaceGivesTheProduct) {
  for (const auto& [m, n] : {std::pair{16, 16}, {32, 8}, {8, 32}}) {
    for (int choice = 0; choice < 64 && !HasFailure(); ++choice) {
      const auto bit = [&](int i) { return (choice >> i & 1) != 0; };
      const WmmaCase matrices = {{{0, m, 16, bit(0), false},
                                  {1, 16, n, bit(1), false},
                                  {2, m, n, bit(2), bit(3)},
                                  {3, m, n, bit(4), bit(5)}}};
      for (const std::string_view space : {".global", ".shared", ""}) {
        check_wmma(matrices, space, GetParam());
      }
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Gpus, PtxWmma, testing::Values("v100", "t4", "h100"));

TEST(PtxMatrices, WmmaBecomesTheTargetsInstructions) {
  const WmmaCase matrices = {{{0, 16, 16, true, false},
                              {1, 16, 16, true, false},
                              {2, 16, 16, true, true},
                              {3, 16, 16, true, true}}};
  const auto counts = [&](std::string_view space, const std::string& gpu) {
    const Program program = read_body(wmma_body(matrices, space), gpu);
    return std::array{count_of(program, Opcode::mma), count_of(program, Opcode::ldmatrix),
                      count_of(program, Opcode::movmatrix)};
  };
  EXPECT_THAT(counts(".shared", "h100"), testing::ElementsAre(2, 2, 0));
  EXPECT_THAT(counts(".global", "h100"), testing::ElementsAre(2, 0, 4));
  EXPECT_THAT(counts(".shared", "t4"), testing::ElementsAre(4, 4, 0));
  EXPECT_THAT(counts(".shared", "v100"), testing::ElementsAre(16, 0, 0));
}

/// Each lane loads 12 words: A, B and C. It stores D over C.
std::string m8n8k4_body(std::string_view layouts, int d_words, int c_words) {
  const auto type = [](int words) { return words == 8 ? "f32" : "f16"; };
  return fmt::format(
      "mad.wide.u32 %rd0, %thread, 48, %buffer; ld.global.v4.u32 {}, [%rd0];"
      "ld.global.v4.u32 {}, [%rd0+16]; ld.global.v4.u32 {}, [%rd0+32];"
      "mma.sync.aligned.m8n8k4.{}.{}.f16.f16.{} {}, {}, {}, {};"
      "st.global.v4.u32 [%rd0+16], {}; st.global.v4.u32 [%rd0+32], {};",
      registers(0, 4), registers(4, 4), registers(8, 4), layouts, type(d_words), type(c_words),
      registers(4, d_words), registers(0, 2), registers(2, 2), registers(4, c_words),
      registers(4, 4), registers(8, 4));
}

TEST(PtxMatrices, M8n8k4WithoutItsFeatureAgreesWithTheSteps) {
  std::mt19937 random(3);
  const auto small = [&] { return static_cast<float>(1 + random() % 9); };
  for (const std::string_view layouts : {"row.col", "row.row", "col.col", "col.row"}) {
    for (const auto& [d_words, c_words] : {std::pair{4, 4}, {8, 8}, {8, 4}}) {
      Words buffer(32 * 12);
      for (std::size_t i = 0; i < buffer.size(); ++i) {
        buffer[i] = i % 12 >= 4 && c_words == 8
                        ? std::bit_cast<std::uint32_t>(small())
                        : float_to_half(small()) * 0x10000 + float_to_half(small());
      }
      const std::string body = m8n8k4_body(layouts, d_words, c_words);
      const Program emulated = read_body(body, "h100");
      EXPECT_EQ(count_of(emulated, Opcode::mma), 0);
      EXPECT_EQ(run_program(emulated, buffer, 32),
                run_program(read_body(body, "v100"), buffer, 32, "v100"))
          << body;
    }
  }
}

}  // namespace
}  // namespace hgemmsim::ptx_test

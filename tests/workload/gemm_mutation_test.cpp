// Seeded faults in a right product, which the check must never call correct.
#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <random>

#include "tests/workload/gemm_fixture.hpp"

namespace hgemmsim {
namespace {

struct Rectangle {
  int row = 0, column = 0, rows = 0, columns = 0;
};

struct MutationCase {
  int m, n, k;
  ElementType accumulator = ElementType::f32;
  const char* output = "f16";
};

// NOLINTNEXTLINE(readability-identifier-naming): GoogleTest looks for this name.
void PrintTo(const MutationCase& given, std::ostream* out) {
  *out << fmt::format("{}x{}x{}_{}_to_{}", given.m, given.n, given.k,
                      element_traits(given.accumulator).name, given.output);
}

class GemmMutation : public GemmFixture, public testing::WithParamInterface<MutationCase> {
 protected:
  void SetUp() override {
    const auto [m, n, k, accumulator, output] = GetParam();
    multiply(m, n, k, accumulator, output);
    right_.resize(static_cast<std::size_t>(m) * n);
    for (int i = 0; i < m * n; ++i) right_[i] = get(2, i);
  }

  int below(int limit) { return static_cast<int>(random_() % limit); }

  /// Somewhere in the result, and cut to its size.
  Rectangle place(int rows, int columns) {
    rows = std::min(rows, GetParam().m);
    columns = std::min(columns, GetParam().n);
    return {below(GetParam().m - rows + 1), below(GetParam().n - columns + 1), rows, columns};
  }

  float right(int row, int column) const { return right_[row * GetParam().n + column]; }

  float terms(int row, int column, int first, int count, int b_first) {
    float sum = 0;
    for (int i = 0; i < count; ++i)
      sum += get(0, row * GetParam().k + first + i) * get(1, (b_first + i) * GetParam().n + column);
    return sum;
  }

  using Mutant = std::function<float(int row, int column)>;

  static double rms(const Rectangle& area, const Mutant& value) {
    double squares = 0;
    for (int i = 0; i < area.rows * area.columns; ++i)
      squares += std::pow(value(area.row + i / area.columns, area.column + i % area.columns), 2);
    return std::sqrt(squares / area.rows / area.columns);
  }

  CheckResult check_with(const Rectangle& area, const Mutant& mutant) {
    const auto fill = [&](const Mutant& value) {
      for (int row = area.row; row < area.row + area.rows; ++row) {
        for (int column = area.column; column < area.column + area.columns; ++column)
          set(row * GetParam().n + column, value(row, column));
      }
    };
    fill(mutant);
    CheckResult result = check(GetParam().accumulator);
    fill([&](int row, int column) { return right(row, column); });
    return result;
  }

  void expect_wrong(const char* fault, const Rectangle& area, const Mutant& mutant) {
    const CheckResult result = check_with(area, mutant);
    ASSERT_EQ(result.verdict(), "wrong") << fault << ": " << result.summary();
    EXPECT_LT(result.worst->row - area.row, area.rows) << fault;
    EXPECT_LT(result.worst->column - area.column, area.columns) << fault;
    EXPECT_LE(result.wrong_elements, area.rows * area.columns) << fault;
  }

  /// A row, a column and a tile.
  std::vector<Rectangle> areas() { return {place(1, kAll), place(kAll, 1), place(16, 16)}; }

  static constexpr int kAll = 1 << 30;

 private:
  std::mt19937 random_{13};
  std::vector<float> right_;
};

TEST_P(GemmMutation, FindsMisplacedDroppedAndStaleValues) {
  const CheckResult unchanged = check(GetParam().accumulator);
  EXPECT_EQ(unchanged.verdict(), "correct") << unchanged.summary();

  const auto rotate = [&](const char* fault, const Rectangle& area, int down, int across) {
    expect_wrong(fault, area, [&](int row, int column) {
      return right(area.row + (row - area.row + down) % area.rows,
                   area.column + (column - area.column + across) % area.columns);
    });
  };
  rotate("exchanged rows", place(2, kAll), 1, 0);
  rotate("exchanged columns", place(kAll, 2), 0, 1);
  rotate("exchanged tiles", place(16, 32), 0, 16);
  rotate("rotated rows", place(3, kAll), 1, 0);
  rotate("rotated columns", place(kAll, 3), 0, 1);
  rotate("a rotated tile", place(16, 16), 1, 1);
  for (const Rectangle& area : areas()) {
    expect_wrong("dropped", area, [](int, int) { return 0; });
    expect_wrong("stale", area, [&](int row, int column) {
      return right((row + 1) % GetParam().m, (column + 1) % GetParam().n);
    });
  }
}

TEST_P(GemmMutation, FindsOneWrongElementAndErrorsThatCancel) {
  // A third of a typical element with f16 sums, and a twentieth with wider ones.
  const float error =
      std::sqrt(GetParam().k) / (GetParam().accumulator == ElementType::f16 ? 9 : 60);
  const Rectangle last{GetParam().m - 1, GetParam().n - 1, 1, 1};
  for (const Rectangle& one : {Rectangle{0, 0, 1, 1}, place(1, 1), last})
    expect_wrong("one element", one,
                 [&](int row, int column) { return right(row, column) + error; });
  const CheckResult result = check_with(place(2, 2), [&](int row, int column) {
    return right(row, column) + ((row + column) % 2 == 0 ? error : -error);
  });
  EXPECT_EQ(result.wrong_elements, 4);
}

TEST_P(GemmMutation, NeverCallsAFaultyStepOfKCorrect) {
  // What each fault adds to an element, if it hits `step` terms from `k` on.
  using Change = std::function<float(int i, int j, int k, int step)>;
  const Change repeated = [&](int i, int j, int k, int step) { return terms(i, j, k, step, k); };
  const Change dropped = [&](int i, int j, int k, int step) { return -repeated(i, j, k, step); };
  const Change stale = [&](int i, int j, int k, int step) {
    return terms(i, j, k + step, step, k) + dropped(i, j, k + step, step);
  };
  const Change exchanged = [&](int i, int j, int k, int step) {
    return stale(i, j, k, step) + terms(i, j, k, step, k + step) + dropped(i, j, k, step);
  };
  const bool must_fail = GetParam().accumulator != ElementType::f16;
  for (const auto& fault : {std::pair{"dropped", dropped},
                            {"repeated", repeated},
                            {"stale B", stale},
                            {"exchanged in B", exchanged}}) {
    for (const int step : {1, 8}) {
      for (const Rectangle& area : areas()) {
        int k = 0;
        const Mutant change = [&](int i, int j) { return fault.second(i, j, k, step); };
        // A fault in one row hardly changes it if that row's factor is near zero. The RMS of a
        // typical term is 1/3.
        for (int tries = 0; tries == 0 || (tries < 50 && rms(area, change) < 0.25); ++tries)
          k = step * below(GetParam().k / step - 1);
        const CheckResult result =
            check_with(area, [&](int i, int j) { return right(i, j) + change(i, j); });
        EXPECT_TRUE(must_fail ? result.verdict() == "wrong" : result.verdict() != "correct")
            << fault.first << ", " << step << " terms, " << area.rows << " x " << area.columns
            << ": " << result.summary();
      }
    }
  }
}

// The check works in tiles of 1024 x 1024, blocks of 258 rows, panels of 64 columns and steps of
// 256 terms. It takes the terms' norm from 256, 1,024, ... terms, and for an f32 result it changes
// from double to single precision near K = 2,000.
INSTANTIATE_TEST_SUITE_P(AroundEveryThreshold, GemmMutation,
                         testing::Values(MutationCase{33, 63, 16}, MutationCase{258, 64, 255},
                                         MutationCase{259, 65, 257}, MutationCase{272, 272, 240},
                                         MutationCase{1024, 40, 32}, MutationCase{1025, 40, 32},
                                         MutationCase{40, 1024, 32}, MutationCase{40, 1025, 32},
                                         MutationCase{48, 48, 1024}, MutationCase{48, 48, 1025},
                                         MutationCase{32, 48, 1900, ElementType::f32, "f32"},
                                         MutationCase{32, 48, 2100, ElementType::f32, "f32"},
                                         MutationCase{64, 64, 256, ElementType::f16},
                                         MutationCase{64, 64, 1024, ElementType::f16},
                                         MutationCase{64, 64, 2048, ElementType::f16}));

}  // namespace
}  // namespace hgemmsim

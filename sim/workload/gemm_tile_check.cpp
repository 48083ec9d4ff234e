#include "sim/workload/gemm_tile_check.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <vector>

#include "sim/base/numbers.hpp"
#include "sim/workload/panel_product.hpp"

namespace hgemmsim {
namespace {

/// Whether `value` is the correct result of overflow in the output type.
bool overflows_to(double value, double expected, double tolerance, ElementType type) {
  const ElementTraits& traits = element_traits(type);
  const double largest =
      std::ldexp(2 - std::ldexp(1.0, 1 - traits.precision), 1 - traits.min_exponent);
  return std::isinf(value) && (value > 0) == (expected > 0) &&
         std::abs(expected) + tolerance > largest;
}

/// Finds the rows, columns and squares of a tile in which a missing term could hide. The tolerance
/// must allow for the unluckiest element, so with long 16-bit sums it is wider than a term. But a
/// fault in a kernel's loop touches many elements, and raises their RMS error to that of a term.
class NoiseMeter {
 public:
  explicit NoiseMeter(const ResultTile& tile)
      : tile_(tile),
        across_(divide_up(tile.columns, kSide)),
        rows_(tile.rows),
        columns_(tile.columns),
        squares_(divide_up(tile.rows, kSide) * across_) {}

  void add(std::size_t row, std::size_t column, double error_square, double term_square) {
    for (Sums* sums :
         {&rows_[row], &columns_[column], &squares_[row / kSide * across_ + column / kSide]}) {
      sums->errors += error_square;
      sums->terms += term_square;
    }
  }

  std::optional<NoisyRegion> noisiest() const {
    NoisyRegion found{.terms = kMaxErrorInTerms};
    const auto consider = [&](const Sums& sums, std::size_t row, std::size_t column,
                              std::size_t rows, std::size_t columns) {
      if (sums.errors <= found.terms * found.terms * sums.terms) return;
      found = {{tile_.batch, tile_.row + row, tile_.column + column,
                std::min(rows, tile_.rows - row), std::min(columns, tile_.columns - column)},
               std::sqrt(sums.errors / sums.terms)};
    };
    for (std::size_t i = 0; i < rows_.size(); ++i) consider(rows_[i], i, 0, 1, tile_.columns);
    for (std::size_t i = 0; i < columns_.size(); ++i) consider(columns_[i], 0, i, tile_.rows, 1);
    for (std::size_t i = 0; i < squares_.size(); ++i)
      consider(squares_[i], i / across_ * kSide, i % across_ * kSide, kSide, kSide);
    return found.place.rows == 0 ? std::nullopt : std::optional(found);
  }

 private:
  static constexpr std::size_t kSide = 16;
  static constexpr double kMaxErrorInTerms = 0.5;

  struct Sums {
    double errors = 0, terms = 0;  ///< Sums of squares.
  };

  ResultTile tile_;
  std::size_t across_;
  std::vector<Sums> rows_, columns_, squares_;
};

/// One element of the result, and what is known of its dot product.
struct ElementFigures {
  double value = 0, c = 0;
  double sum = 0, squares = 0;  ///< Sums of the dot product's terms and of their squares.
};

struct ElementError {
  double expected = 0, error = 0, tolerance = 0;
};

template <class T>
class TileChecker {
 public:
  TileChecker(const CheckedGemm& checked, const ResultTile& tile)
      : checked_(checked),
        gemm_(checked.gemm),
        tile_(tile),
        a_(checked.a, gemm_.a.transposed, tile.batch),
        b_(checked.b, gemm_.b.transposed, tile.batch),
        d_(checked.output, gemm_.d.transposed, tile.batch),
        sums_(a_, b_, tile, TileSums<T>::Of::terms),
        squares_(a_, b_, tile, TileSums<T>::Of::squared_terms) {
    if (checked.c != nullptr && gemm_.c) c_.emplace(*checked.c, gemm_.c->transposed, tile.batch);
  }

  /// The tolerance grows with the sum of the terms' squares, which costs a second product. A tile
  /// that passes with the smaller tolerance from its first terms is spared the rest.
  TileFindings check() {
    constexpr std::uint64_t kFirstTerms = 256;
    sums_.extend(gemm_.k);
    for (std::uint64_t depth = kFirstTerms;; depth *= 4) {
      squares_.extend(std::min(depth, gemm_.k));
      TileFindings findings = compare_elements();
      if (depth < gemm_.k && (findings.wrong_elements > 0 || findings.noise)) continue;
      refine_worst(findings);
      return findings;
    }
  }

 private:
  /// The element's error. A NaN or infinity has error 0 if it is expected, else an infinite error.
  ElementError measure(const ElementFigures& element) const {
    const double product = gemm_.alpha * element.sum;
    const double addend = gemm_.beta * element.c;
    const double expected = product + addend;
    const double tolerance = checked_.tolerance(
        {std::abs(product), std::abs(gemm_.alpha) * std::sqrt(element.squares), std::abs(addend)});
    const double error = std::abs(element.value - expected);
    if (std::isfinite(error)) [[likely]]
      return {expected, error, tolerance};
    const bool is_right =
        element.value == expected || (std::isnan(element.value) && std::isnan(expected)) ||
        overflows_to(element.value, expected, tolerance, checked_.output.spec().type);
    return {expected, is_right ? 0 : std::numeric_limits<double>::infinity(), 1};
  }

  TileFindings compare_elements() const {
    TileFindings findings;
    NoiseMeter noise(tile_);
    const double term_scale = gemm_.alpha * gemm_.alpha / static_cast<double>(squares_.depth());
    std::array<double, kPanelColumns> values{};
    std::array<double, kPanelColumns> c{};
    for (std::size_t row = 0; row < tile_.rows; ++row) {
      for (std::size_t first = 0; first < tile_.columns; first += kPanelColumns) {
        const std::size_t count = std::min(kPanelColumns, tile_.columns - first);
        d_.read(tile_.row + row, tile_.column + first, 1, count, values.data(), count);
        if (c_) c_->read(tile_.row + row, tile_.column + first, 1, count, c.data(), count);
        const T* sums = sums_.at(row, first);
        const T* squares = squares_.at(row, first);
        for (std::size_t i = 0; i < count; ++i) {
          const ElementFigures element{values[i], c[i], sums[i], squares[i]};
          const ElementError measured = measure(element);
          note_error(findings, row, first + i, element.value, measured);
          if (!std::isfinite(element.value - measured.expected)) continue;
          const double product = std::abs(gemm_.alpha * element.sum);
          findings.reference_squares += measured.expected * measured.expected;
          findings.product_matters |= product > measured.tolerance;
          const double excess = checked_.tolerance.beyond_output_rounding(
              measured.error, product + std::abs(gemm_.beta * element.c));
          noise.add(row, first + i, excess * excess, term_scale * element.squares);
        }
      }
    }
    findings.noise = noise.noisiest();
    return findings;
  }

  void note_error(TileFindings& findings, std::size_t row, std::size_t column, double value,
                  const ElementError& measured) const {
    findings.error_squares += measured.error * measured.error;
    findings.wrong_elements += measured.error > measured.tolerance ? 1 : 0;
    if (!(measured.error > findings.tolerance_used * measured.tolerance)) return;
    findings.tolerance_used = measured.error / measured.tolerance;
    findings.worst = {tile_.batch, tile_.row + row, tile_.column + column, value,
                      measured.expected};
  }

  /// Computes the worst element again, in double precision and with its whole tolerance.
  void refine_worst(TileFindings& findings) const {
    if (findings.tolerance_used == 0) return;
    WrongElement& worst = findings.worst;
    ElementFigures element{.value = worst.value};
    if (c_) c_->read(worst.row, worst.column, 1, 1, &element.c, 1);
    std::vector<double> a(gemm_.k);
    std::vector<double> b(gemm_.k);
    a_.read(worst.row, 0, 1, gemm_.k, a.data(), gemm_.k);
    b_.read(0, worst.column, gemm_.k, 1, b.data(), 1);
    for (std::size_t k = 0; k < gemm_.k; ++k) {
      element.sum += a[k] * b[k];
      element.squares += a[k] * b[k] * a[k] * b[k];
    }
    const ElementError measured = measure(element);
    worst.expected = measured.expected;
    if (findings.wrong_elements == 0)
      findings.tolerance_used = std::min(1.0, measured.error / measured.tolerance);
  }

  const CheckedGemm& checked_;
  const Gemm& gemm_;
  ResultTile tile_;
  MatrixView a_, b_, d_;
  std::optional<MatrixView> c_;
  TileSums<T> sums_, squares_;
};

}  // namespace

void TileFindings::add(const TileFindings& other) {
  error_squares += other.error_squares;
  reference_squares += other.reference_squares;
  wrong_elements += other.wrong_elements;
  product_matters |= other.product_matters;
  if (other.tolerance_used > tolerance_used) {
    tolerance_used = other.tolerance_used;
    worst = other.worst;
  }
  if (other.noise && (!noise || other.noise->terms > noise->terms)) noise = other.noise;
}

TileFindings check_tile(const CheckedGemm& checked, const ResultTile& tile) {
  return checked.single_precision ? TileChecker<float>(checked, tile).check()
                                  : TileChecker<double>(checked, tile).check();
}

}  // namespace hgemmsim

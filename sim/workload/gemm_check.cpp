#include "sim/workload/gemm_check.hpp"

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "sim/base/numbers.hpp"
#include "sim/workload/gemm_tolerance.hpp"

// A run of neighbouring columns of B is folded into one by a randomly signed sum, and so is the
// same run of the result. That divides the cost of the reference product by the run's length and
// still covers every element. A run whose folded error stands out is then compared element by
// element, and only that comparison can fail the check. With runs of one, the product is full.
namespace hgemmsim {
namespace {

constexpr double kFullProductLimit = 1 << 24;  // Multiply-adds.
constexpr std::uint64_t kLongestRun = 32;
constexpr std::uint64_t kRunsPerPanel = 16;

/// One matrix of a batch, as the `gemm` line sees it.
class MatrixView {
 public:
  MatrixView(const Buffer& buffer, bool transposed, std::uint64_t batch)
      : type_(buffer.spec().type), data_(buffer.bytes().data()) {
    const std::vector<std::uint64_t>& shape = buffer.spec().shape;
    row_stride_ = transposed ? 1 : shape.back();
    column_stride_ = transposed ? shape.back() : 1;
    if (shape.size() == 3 && shape[0] > 1) first_ = batch * shape[1] * shape[2];
  }

  void read_row(std::uint64_t row, std::uint64_t column, std::span<double> values) const {
    decode_elements(type_, data_, first_ + row * row_stride_ + column * column_stride_,
                    column_stride_, values);
  }

 private:
  ElementType type_;
  const std::byte* data_;
  std::uint64_t first_ = 0, row_stride_ = 0, column_stride_ = 0;
};

/// Dot products of a row of A with some columns, and the sums of their terms' squares.
template <std::size_t kColumns>
struct DotProducts {
  std::array<double, kColumns> sums{}, squares{};
};

using Folded = DotProducts<kRunsPerPanel>;

/// The sums and the squares go in turn, so that either fits the host's registers.
Folded multiply_row(std::span<const double> a, const Folded* b) {
  const auto column_sums = [&](auto member, auto weight) {
    std::array<double, kRunsPerPanel> total{};
    for (std::size_t k = 0; k < a.size(); ++k) {
      const double factor = weight(a[k]);
      for (std::size_t run = 0; run < kRunsPerPanel; ++run)
        total[run] += factor * (b[k].*member)[run];
    }
    return total;
  };
  return {column_sums(&Folded::sums, [](double x) { return x; }),
          column_sums(&Folded::squares, [](double x) { return x * x; })};
}

/// The inputs as they were before the launch, which may have overwritten them.
struct InitialOperands {
  Buffer a, b;
  std::optional<Buffer> c;
};

std::uint64_t run_length_for(const Gemm& gemm) {
  std::uint64_t length = 1;
  while (length < std::min(kLongestRun, gemm.n) &&
         gemm.operations() / 2 / length > kFullProductLimit)
    length *= 2;
  return length;
}

/// What the output type makes of a value too large for it.
bool overflows_to(double value, double expected, double tolerance, ElementType type) {
  const ElementTraits& traits = element_traits(type);
  const double largest =
      std::ldexp(2 - std::ldexp(1.0, 1 - traits.precision), 1 - traits.min_exponent);
  return std::isinf(value) && (value > 0) == (expected > 0) &&
         std::abs(expected) + tolerance > largest;
}

class GemmChecker {
 public:
  GemmChecker(const Gemm& gemm, const Buffer& output, const InitialOperands& inputs,
              ElementType accumulator)
      : gemm_(gemm),
        output_(output),
        inputs_(inputs),
        tolerance_(accumulator, output.spec().type, gemm.k, gemm.alpha),
        run_(run_length_for(gemm)),
        result_{.accumulator = accumulator, .method = run_ == 1 ? "full" : "projections"},
        a_row_(gemm.k),
        folded_b_(gemm.k) {}

  CheckResult check() {
    for (batch_ = 0; batch_ < gemm_.batches; ++batch_) {
      for (std::uint64_t column = 0; column < gemm_.n; column += run_ * kRunsPerPanel)
        check_panel(column, std::min(run_ * kRunsPerPanel, gemm_.n - column));
    }
    result_.passed = !result_.worst;
    result_.relative_error =
        error_squares_ == 0 ? 0 : std::sqrt(error_squares_ / reference_squares_);
    return result_;
  }

 private:
  MatrixView view(const Buffer& buffer, const GemmOperand& operand) const {
    return {buffer, operand.transposed, batch_};
  }

  /// The signed sum of each run of `values`, and the sum of its squares.
  Folded fold(std::span<const double> values) const {
    Folded folded;
    for (std::size_t first = 0, run = 0; first < values.size(); first += run_, ++run) {
      for (std::size_t i = first; i < std::min(first + run_, values.size()); ++i) {
        folded.sums[run] += signs_[i] * values[i];
        folded.squares[run] += values[i] * values[i];
      }
    }
    return folded;
  }

  void check_panel(std::uint64_t column, std::uint64_t width) {
    d_row_.resize(width);
    c_row_.assign(width, 0);
    signs_.resize(width);
    for (std::uint64_t i = 0; i < width; ++i)
      signs_[i] = mix_bits(column + i + 1) % 2 == 0 ? 1 : -1;
    std::vector<double> b_row(width);
    for (std::uint64_t k = 0; k < gemm_.k; ++k) {
      view(inputs_.b, gemm_.b).read_row(k, column, b_row);
      folded_b_[k] = fold(b_row);
    }
    for (std::uint64_t row = 0; row < gemm_.m; ++row) {
      view(inputs_.a, gemm_.a).read_row(row, 0, a_row_);
      view(output_, gemm_.d).read_row(row, column, d_row_);
      // With beta = 0, C is not read, so a NaN in it does no harm.
      if (gemm_.beta != 0) view(*inputs_.c, *gemm_.c).read_row(row, column, c_row_);
      check_row(row, column);
    }
  }

  void check_row(std::uint64_t row, std::uint64_t column) {
    const Folded product = multiply_row(a_row_, folded_b_.data());
    const Folded c = fold(c_row_);
    const Folded d = fold(d_row_);
    for (std::uint64_t first = 0, run = 0; first < d_row_.size(); first += run_, ++run) {
      const double expected = gemm_.alpha * product.sums[run] + gemm_.beta * c.sums[run];
      const double error = d.sums[run] - expected;
      if (std::isfinite(error)) {
        error_squares_ += error * error;
        reference_squares_ += expected * expected;
      }
      const std::uint64_t length = std::min(run_, d_row_.size() - first);
      if (run_ == 1) {
        compare(row, column, first, signs_[first] * product.sums[run], product.squares[run]);
      } else if (!result_.worst &&
                 stands_out(error, length, product.squares[run], c.squares[run], d.squares[run])) {
        compare_run(row, column, first, length);
      }
    }
  }

  /// Honest errors add up to about a tenth of sqrt(length) tolerances, so few runs stand out, while
  /// one element that is off by more than about three tolerances makes its run do so.
  bool stands_out(double error, std::uint64_t length, double term_squares, double c_squares,
                  double d_squares) const {
    const auto typical = [&](double squares) { return std::sqrt(squares / length); };
    const double tolerance =
        tolerance_({typical(d_squares), std::abs(gemm_.alpha) * typical(term_squares),
                    std::abs(gemm_.beta) * typical(c_squares)});
    return !std::isfinite(error) || std::abs(error) > tolerance * std::sqrt(length) / 3;
  }

  void compare_run(std::uint64_t row, std::uint64_t column, std::uint64_t first,
                   std::uint64_t length) {
    const MatrixView b = view(inputs_.b, gemm_.b);
    DotProducts<kLongestRun> product;
    std::array<double, kLongestRun> b_row{};
    for (std::uint64_t k = 0; k < gemm_.k; ++k) {
      b.read_row(k, column + first, {b_row.data(), length});
      for (std::uint64_t i = 0; i < length; ++i) {
        const double term = a_row_[k] * b_row[i];
        product.sums[i] += term;
        product.squares[i] += term * term;
      }
    }
    for (std::uint64_t i = 0; i < length; ++i)
      compare(row, column, first + i, product.sums[i], product.squares[i]);
  }

  void compare(std::uint64_t row, std::uint64_t column, std::uint64_t offset, double sum,
               double squares) {
    const double value = d_row_[offset];
    const double product = gemm_.alpha * sum;
    const double addend = gemm_.beta * c_row_[offset];
    const double expected = product + addend;
    const double tolerance = tolerance_(
        {std::abs(product), std::abs(gemm_.alpha) * std::sqrt(squares), std::abs(addend)});
    ++result_.compared_elements;
    double used = std::abs(value - expected) / tolerance;
    if (!std::isfinite(value) || !std::isfinite(expected)) {
      if (value == expected || (std::isnan(value) && std::isnan(expected)) ||
          overflows_to(value, expected, tolerance, output_.spec().type))
        return;
      used = error_squares_ = std::numeric_limits<double>::infinity();
    }
    if (used <= result_.tolerance_used) return;
    result_.tolerance_used = used;
    if (used > 1) result_.worst = WrongElement{batch_, row, column + offset, value, expected};
  }

  const Gemm& gemm_;
  const Buffer& output_;
  const InitialOperands& inputs_;
  GemmTolerance tolerance_;
  std::uint64_t run_;
  CheckResult result_;
  double error_squares_ = 0, reference_squares_ = 0;

  std::uint64_t batch_ = 0;
  std::vector<double> a_row_, c_row_, d_row_, signs_;
  std::vector<Folded> folded_b_;
};

}  // namespace

std::string CheckResult::summary() const {
  const std::string how = fmt::format("relative error {:.1e}, {} accumulator, {}", relative_error,
                                      element_traits(accumulator).name,
                                      method == "full" ? "full product" : "random projections");
  if (!worst) return fmt::format("correct ({})", how);
  return fmt::format("WRONG: {}row {}, column {} is {:.6g}, not {:.6g} ({})",
                     worst->batch == 0 ? "" : fmt::format("batch {}, ", worst->batch), worst->row,
                     worst->column, worst->value, worst->expected, how);
}

CheckResult check_gemm(const Workload& workload, const std::vector<Buffer>& buffers,
                       ElementType accumulator) {
  const Gemm& gemm = workload.gemm.value();
  for (const GemmOperand& factor : {gemm.a, gemm.b}) {
    const BufferSpec& buffer = workload.buffers[factor.buffer];
    if (buffer.init != BufferSpec::Init::zero) continue;
    spdlog::warn(
        "{}: {} is all zeros, so the check says nothing of the product; give it 'init: random'",
        buffer.where.text(), buffer.name);
  }
  InitialOperands inputs{Buffer(workload.buffers[gemm.a.buffer]),
                         Buffer(workload.buffers[gemm.b.buffer])};
  if (gemm.c) inputs.c.emplace(workload.buffers[gemm.c->buffer]);
  return GemmChecker(gemm, buffers[gemm.d.buffer], inputs, accumulator).check();
}

}  // namespace hgemmsim

#include <fmt/format.h>

#include "sim/base/text.hpp"
#include "sim/workload/read_buffers.hpp"

namespace hgemmsim {
namespace {

struct MatrixExtents {
  std::uint64_t batches, rows, columns;
};

class GemmReader {
 public:
  GemmReader(const YamlValue& line, const ParamScope& scope, const std::vector<BufferSpec>& buffers)
      : line_(line), scope_(scope), buffers_(buffers) {}

  Gemm read() const {
    const std::vector<std::string_view> sides = split(line_.scalar(), '=');
    if (sides.size() != 2) fail_form();
    Gemm gemm{.text = line_.text, .d = operand(sides[0])};
    const std::size_t sign = find_sign(sides[1]);
    const auto product = scaled_term(sides[1].substr(0, sign), 2, gemm.alpha);
    gemm.a = product[0];
    gemm.b = product[1];
    if (sign != std::string_view::npos) {
      gemm.c = scaled_term(sides[1].substr(sign + 1), 1, gemm.beta)[0];
      if (sides[1][sign] == '-') gemm.beta = -gemm.beta;
    }
    set_sizes(gemm);
    return gemm;
  }

 private:
  [[noreturn]] void fail(const std::string& cause) const {
    throw InputError(line_.where, fmt::format("in '{}': {}", line_.text, cause));
  }
  [[noreturn]] void fail_form() const {
    fail("expected a form such as 'C = A * B^T' or 'D = alpha * A * B + beta * C'");
  }

  /// The position of the + or - between the two terms. A sign in the first factor is part of a
  /// number.
  static std::size_t find_sign(std::string_view sum) {
    return sum.find_first_of("+-", sum.find('*'));
  }

  GemmOperand operand(std::string_view text) const {
    const std::vector<std::string_view> parts = split(text, '^');
    const bool transposed = parts.size() == 2 && to_lower(parts[1]) == "t";
    if (!is_identifier(parts[0]) || (parts.size() > 1 && !transposed)) fail_form();
    return {find_buffer(buffers_, parts[0], line_.where), transposed};
  }

  std::vector<GemmOperand> scaled_term(std::string_view text, std::size_t matrices,
                                       double& scale) const {
    const std::vector<std::string_view> factors = split(text, '*');
    if (factors.size() != matrices && factors.size() != matrices + 1) fail_form();
    const std::size_t first = factors.size() - matrices;
    scale = first == 0 ? 1 : to_double(scope_.number(factors[0], line_.where));
    std::vector<GemmOperand> operands;
    for (std::size_t i = first; i < factors.size(); ++i) operands.push_back(operand(factors[i]));
    return operands;
  }

  MatrixExtents extents(const GemmOperand& matrix) const {
    const BufferSpec& buffer = buffers_[matrix.buffer];
    const std::size_t rank = buffer.shape.size();
    if (rank != 2 && rank != 3)
      fail(fmt::format("{} must have 2 extents, or 3 with the batch first", buffer.name));
    MatrixExtents result{rank == 3 ? buffer.shape[0] : 1, buffer.shape[rank - 2],
                         buffer.shape[rank - 1]};
    if (matrix.transposed) std::swap(result.rows, result.columns);
    return result;
  }

  void require_extents(const GemmOperand& matrix, const MatrixExtents& wanted) const {
    const MatrixExtents found = extents(matrix);
    const std::string name = buffers_[matrix.buffer].name + (matrix.transposed ? "^T" : "");
    if (found.rows != wanted.rows || found.columns != wanted.columns) {
      fail(fmt::format("{} is {} x {}, but the others need {} x {}", name, found.rows,
                       found.columns, wanted.rows, wanted.columns));
    }
    if (found.batches != wanted.batches && found.batches != 1) {
      fail(fmt::format("{} has {} batches, but the result has {}", name, found.batches,
                       wanted.batches));
    }
  }

  void set_sizes(Gemm& gemm) const {
    const MatrixExtents result = extents(gemm.d);
    gemm.batches = result.batches;
    gemm.m = result.rows;
    gemm.n = result.columns;
    gemm.k = extents(gemm.a).columns;
    require_extents(gemm.a, {gemm.batches, gemm.m, gemm.k});
    require_extents(gemm.b, {gemm.batches, gemm.k, gemm.n});
    if (gemm.c) require_extents(*gemm.c, result);
  }

  const YamlValue& line_;
  const ParamScope& scope_;
  const std::vector<BufferSpec>& buffers_;
};

}  // namespace

Gemm read_gemm(const YamlValue& line, const ParamScope& scope,
               const std::vector<BufferSpec>& buffers) {
  return GemmReader(line, scope, buffers).read();
}

}  // namespace hgemmsim

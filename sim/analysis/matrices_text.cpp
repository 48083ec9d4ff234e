#include <fmt/format.h>

#include <cmath>

#include "sim/analysis/matrices.hpp"
#include "sim/analysis/words.hpp"
#include "sim/isa/assembly_names.hpp"

namespace hgemmsim::analysis {
namespace {

constexpr int kMaxColumns = 16;

std::string holder_text(const MatrixElement& element) {
  if (!element.is_stored) return "·";
  if (element.lanes == 0) return std::to_string(*element.address);
  std::string lanes;
  for_each_bit(element.lanes, [&](int lane) {
    if (std::ranges::count(lanes, ',') < 2) lanes += fmt::format("{},", lane);
  });
  lanes.pop_back();
  return lanes;
}

/// The values of a matrix, and under them the lane or the shared address of each.
std::string matrix_text(const ViewedMatrix& matrix, Pen pen) {
  const int columns = std::min(matrix.columns, kMaxColumns);
  const bool in_registers = std::ranges::any_of(matrix.elements, &MatrixElement::lanes);
  std::string text =
      pen(Ink::bold, matrix.name) +
      fmt::format(": {} x {} of {}{}. Under each value is its {}.\n", matrix.rows, matrix.columns,
                  spelling::name_of(matrix.type, spelling::kTypes),
                  columns < matrix.columns ? fmt::format(", first {} columns", columns) : "",
                  in_registers ? "lane" : "address in shared memory");
  for (int row = 0; row < matrix.rows; ++row) {
    std::string holders;
    for (int column = 0; column < columns; ++column) {
      const double value = matrix.value(row, column);
      text += !matrix.at(row, column).is_stored ? "     0"
              : std::abs(value) < 9.995         ? fmt::format("{:6.2f}", value)
                                                : fmt::format(" {:5.0f}", value);
      holders += fmt::format(" {:>5}", holder_text(matrix.at(row, column)));
    }
    text += "\n" + pen(Ink::faint, holders) + "\n";
  }
  return text + "\n";
}

/// The binary digits of a magnitude from 2^top down, with a bar before those below 2^unit.
std::string aligned_bits(double value, int top, int unit, Pen pen) {
  constexpr int kLostBits = 8;
  if (!std::isfinite(value)) return "";
  const auto digits = [&](int from, int to) {
    std::string text;
    for (int bit = from; bit >= to; --bit)
      text += std::fmod(std::ldexp(std::abs(value), -bit), 2) >= 1 ? '1' : '0';
    return text;
  };
  const std::string lost = digits(unit - 1, unit - kLostBits);
  return digits(top, unit) + "|" +
         pen(lost.find('1') == std::string::npos ? Ink::faint : Ink::red, lost);
}

std::string sum_text(const ExplainedSum& sum, Type type, int row, int column, Pen pen) {
  std::vector<std::pair<std::string, double>> lines = {
      {"the sum so far", number_value(sum.terms[0])}};
  for (std::size_t i = 0; i < sum.depths.size(); ++i) {
    lines.emplace_back(fmt::format("A[{0}][{1}] x B[{1}][{2}]", row, sum.depths[i], column),
                       number_value(sum.terms[i + 1]));
  }
  lines.emplace_back("their sum", number_value(sum.total));
  lines.emplace_back(type == Type::f16 ? "rounded to f16" : "truncated to f32",
                     number_value(functional::unpack(sum.result, type)));
  int top = sum.unit;
  for (const auto& [name, value] : lines) {
    if (std::isnormal(value)) top = std::max(top, std::ilogb(value));
  }
  std::string text =
      fmt::format("Each term is cut to a multiple of 2^{}, at the bar. The first digit is 2^{}.\n",
                  sum.unit, top);
  for (const auto& [name, value] : lines)
    text += fmt::format("  {:<22}{:>17.10g}  {}\n", name, value,
                        aligned_bits(value, top, sum.unit, pen));
  return text;
}

}  // namespace

std::string matrices_text(const MatrixLog& log, std::size_t operation, int row, int column,
                          Pen pen) {
  const MatrixOperation& chosen = log.operations[operation];
  std::string text = fmt::format(
      "Warp {} of block {}, matrix operation {} of 0 to {}\n{}, #{}: {}\n{}\n", log.place.warp,
      log.place.block, operation, log.operations.size() - 1, chosen.place, chosen.pc,
      pen(Ink::bold, printable(chosen.code, kProseWidth - 30)), paragraph(chosen.note));
  for (const ViewedMatrix& matrix : chosen.matrices) text += matrix_text(matrix, pen);
  if (chosen.steps.empty()) return text;

  const ViewedMatrix& result = chosen.matrices[MatrixOperation::kD];
  if (row >= result.rows || column >= result.columns) {
    throw InputError({"--element"}, fmt::format("D has {} rows and {} columns, numbered from 0",
                                                result.rows, result.columns));
  }
  const std::vector<ExplainedSum> sums = explain_element(chosen, row, column, log.arithmetic);
  text += fmt::format("The product has {}. D[{}][{}] takes {}, and has the bits {:#x}.\n",
                      counted(chosen.steps.size(), "part"), row, column,
                      counted(sums.size(), "fused sum"), result.at(row, column).bits);
  for (const ProductStep& step : chosen.steps) {
    if (std::ranges::count(step.rows, row) == 0 || std::ranges::count(step.columns, column) == 0 ||
        step.sum >= std::ssize(sums))
      continue;
    text += fmt::format("\n{}: {} x {} x {}\n{}", pen(Ink::bold, step.label), step.rows.size(),
                        step.columns.size(), sums[step.sum].depths.size(),
                        sum_text(sums[step.sum], result.type, row, column, pen));
  }
  return text;
}

}  // namespace hgemmsim::analysis

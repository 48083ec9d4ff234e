#pragma once

#include <optional>
#include <string>
#include <vector>

#include "sim/analysis/sampler.hpp"
#include "sim/functional/tensor_arithmetic.hpp"
#include "sim/report/figures.hpp"

// One warp's matrix instructions, seen as matrices: their values, the lanes that hold them, and the
// steps in which the tensor core multiplies them.
namespace hgemmsim::analysis {

struct MatrixElement {
  std::uint64_t bits = 0;
  bool is_stored = false;                ///< False for the zeros that a sparse A leaves out.
  LaneMask lanes = 0;                    ///< The lanes that hold it in a register.
  int index = 0;                         ///< Its index among the elements of those lanes.
  std::optional<std::uint32_t> address;  ///< In shared memory, if it is read from there.
};

struct ViewedMatrix {
  ViewedMatrix(std::string matrix_name, Type element_type, int row_count, int column_count)
      : name(std::move(matrix_name)),
        type(element_type),
        rows(row_count),
        columns(column_count),
        elements(static_cast<std::size_t>(rows) * columns) {}

  MatrixElement& at(int row, int column) { return elements[row * columns + column]; }
  const MatrixElement& at(int row, int column) const { return elements[row * columns + column]; }
  double value(int row, int column) const;

  std::string name;
  Type type;
  int rows, columns;
  std::vector<MatrixElement> elements;
};

/// A part of a product: each of these elements of D gains its fused sum number `sum`.
struct ProductStep {
  std::string label;
  std::vector<int> rows, columns;
  int sum = 0;
};

struct MatrixOperation {
  enum Matrix : std::uint8_t { kA, kB, kC, kD };

  std::uint32_t pc = 0;
  std::string place, code;
  std::string note;  ///< What the instruction does, in a few sentences.
  bool is_product = false;
  std::vector<ViewedMatrix> matrices;  ///< A, B, C and D, or the matrices of an ldmatrix.
  std::vector<ProductStep> steps;      ///< Empty for integers and f64, which have no fused sums.
  int instruction_depth = 0;           ///< The products of one element in one instruction.
};

struct MatrixLog {
  WarpPlace place;
  TensorArithmetic arithmetic;
  std::vector<MatrixOperation> operations;  ///< In program order.

  /// The operation with this index, or else the first product. Throws InputError if there is none.
  std::size_t choose(std::optional<std::size_t> index) const;
};

constexpr std::size_t kMaxMatrixOperations = 256;

/// Runs a workload with values, until the warp has exited or has done kMaxMatrixOperations.
MatrixLog follow_matrices(Session& session, RunRequest request, WarpPlace place);

/// A fused sum, and the values of k that its products have.
struct ExplainedSum : functional::FusedSum {
  std::vector<int> depths;
};
/// The fused sums that lead from an element of C to that of D.
std::vector<ExplainedSum> explain_element(const MatrixOperation& product, int row, int column,
                                          const TensorArithmetic& arithmetic);

/// Exact, for any value that a tensor core reads or forms.
double number_value(const functional::Number& number);

/// The warp's operations, the matrices of one, and the sums of one element of its result.
std::string matrices_text(const MatrixLog& log, std::size_t operation, int row, int column,
                          Pen pen);

}  // namespace hgemmsim::analysis

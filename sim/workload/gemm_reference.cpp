#include "sim/workload/gemm_reference.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <new>

#include "sim/base/numbers.hpp"
#include "sim/workload/panel_product.hpp"

namespace hgemmsim {
namespace {

// A block of A and a panel of B fit the host's L2 together.
constexpr std::uint64_t kDepthBlock = 256;
constexpr std::size_t kRowBlock = 43 * kPanelRowMultiple;

template <class T>
auto aligned_zeros(std::size_t count) {
  auto values = hwy::AllocateAligned<T>(count);
  if (values == nullptr) throw std::bad_alloc();
  std::fill_n(values.get(), count, T{0});
  return values;
}

}  // namespace

MatrixView::MatrixView(const Buffer& buffer, bool transposed, std::uint64_t batch)
    : type_(buffer.spec().type),
      data_(buffer.bytes().data()),
      transposed_(transposed),
      pitch_(buffer.spec().shape.back()) {
  const std::vector<std::uint64_t>& shape = buffer.spec().shape;
  if (shape.size() == 3 && shape[0] > 1) first_ = batch * shape[1] * shape[2];
}

template <class T>
void MatrixView::read(std::uint64_t row, std::uint64_t column, std::size_t rows,
                      std::size_t columns, T* to, std::size_t pitch) const {
  if (!transposed_) {
    for (std::size_t i = 0; i < rows; ++i)
      decode_elements(type_, data_, first_ + (row + i) * pitch_ + column,
                      {to + i * pitch, columns});
    return;
  }
  // The buffer is read in storage order, in pieces whose destinations stay in the host's L1.
  std::array<T, 32> piece;
  for (std::size_t top = 0; top < rows; top += piece.size()) {
    const std::size_t count = std::min(piece.size(), rows - top);
    for (std::size_t j = 0; j < columns; ++j) {
      decode_elements(type_, data_, first_ + (column + j) * pitch_ + row + top,
                      {piece.data(), count});
      for (std::size_t i = 0; i < count; ++i) to[(top + i) * pitch + j] = piece[i];
    }
  }
}

template <class T>
TileSums<T>::TileSums(const MatrixView& a, const MatrixView& b, const ResultTile& tile, Of what)
    : a_(a),
      b_(b),
      tile_(tile),
      what_(what),
      padded_rows_(round_up(tile.rows, kPanelRowMultiple)),
      padded_columns_(round_up(tile.columns, kPanelColumns)),
      sums_(aligned_zeros<T>(padded_rows_ * padded_columns_)) {}

/// The sums are stored panel by panel.
template <class T>
std::size_t TileSums<T>::index(std::size_t row, std::size_t column) const {
  return (column / kPanelColumns * padded_rows_ + row) * kPanelColumns + column % kPanelColumns;
}

template <class T>
void TileSums<T>::extend(std::uint64_t depth) {
  const std::size_t longest = std::min(kDepthBlock, depth - depth_);
  const auto a = aligned_zeros<T>(std::min(kRowBlock, padded_rows_) * longest);
  const auto b = aligned_zeros<T>(longest * padded_columns_);
  const auto square_if_asked = [&](T* values, std::size_t rows, std::size_t columns,
                                   std::size_t pitch) {
    for (std::size_t i = 0; what_ == Of::squared_terms && i < rows; ++i)
      std::for_each_n(values + i * pitch, columns, [](T& value) { value *= value; });
  };
  while (depth_ < depth) {
    const std::size_t terms = std::min(kDepthBlock, depth - depth_);
    // B is read in the order of its buffer: row by row, or if transposed panel by panel.
    const std::size_t at_once = b_.transposed() ? terms : 1;
    for (std::size_t k = 0; k < terms; k += at_once) {
      for (std::size_t column = 0; column < tile_.columns; column += kPanelColumns) {
        const std::size_t columns = std::min(kPanelColumns, tile_.columns - column);
        T* to = &b[column * longest + k * kPanelColumns];
        b_.read(depth_ + k, tile_.column + column, at_once, columns, to, kPanelColumns);
        square_if_asked(to, at_once, columns, kPanelColumns);
      }
    }
    for (std::size_t row = 0; row < tile_.rows; row += kRowBlock) {
      const std::size_t rows = std::min(kRowBlock, tile_.rows - row);
      a_.read(tile_.row + row, depth_, rows, terms, a.get(), terms);
      square_if_asked(a.get(), rows, terms, terms);
      for (std::size_t column = 0; column < tile_.columns; column += kPanelColumns) {
        multiply_panel(PanelProduct<T>{a.get(), &b[column * longest], &sums_[index(row, column)],
                                       round_up(rows, kPanelRowMultiple), terms});
      }
    }
    depth_ += terms;
  }
}

bool squares_fit_float(const Buffer& buffer) {
  constexpr double kMaxMagnitude = 0x1p26;
  constexpr double kMinMagnitude = 0x1p-31;
  const BufferSpec& spec = buffer.spec();
  if (spec.type == ElementType::f16) return true;
  const auto is_outside = [](double value) {
    return value != 0 && (std::abs(value) < kMinMagnitude || std::abs(value) > kMaxMagnitude);
  };
  std::array<double, 1024> storage;
  for (std::uint64_t first = 0; first < spec.elements(); first += storage.size()) {
    const std::span values(storage.data(),
                           std::min<std::uint64_t>(storage.size(), spec.elements() - first));
    decode_elements(spec.type, buffer.bytes().data(), first, values);
    if (std::ranges::any_of(values, is_outside)) return false;
  }
  return true;
}

template void MatrixView::read(std::uint64_t, std::uint64_t, std::size_t, std::size_t, double*,
                               std::size_t) const;
template class TileSums<float>;
template class TileSums<double>;

}  // namespace hgemmsim

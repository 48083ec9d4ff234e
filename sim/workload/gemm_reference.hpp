#pragma once

#include <hwy/aligned_allocator.h>

#include <cstdint>
#include <span>

#include "sim/workload/buffers.hpp"

// The product that the host computes to check a kernel's, one tile of the result at a time.
namespace hgemmsim {

/// One matrix of a batch, as the `gemm` line sees it. The buffer must outlive it.
class MatrixView {
 public:
  MatrixView(const Buffer& buffer, bool transposed, std::uint64_t batch);

  bool transposed() const { return transposed_; }

  /// Copies `rows` x `columns` elements, from (`row`, `column`) on, to rows that lie `pitch`
  /// elements apart. T is float or double.
  template <class T>
  void read(std::uint64_t row, std::uint64_t column, std::size_t rows, std::size_t columns, T* to,
            std::size_t pitch) const;

 private:
  ElementType type_;
  const std::byte* data_;
  bool transposed_;
  std::uint64_t first_ = 0, pitch_;
};

/// A rectangle of the result.
struct ResultTile {
  std::uint64_t batch = 0, row = 0, column = 0;
  std::size_t rows = 0, columns = 0;
};

/// For each element of a tile, a sum over the terms of its dot product. T is float or double.
template <class T>
class TileSums {
 public:
  enum class Of : std::uint8_t { terms, squared_terms };

  /// All sums start at zero.
  TileSums(const MatrixView& a, const MatrixView& b, const ResultTile& tile, Of what);

  /// Adds the terms from depth() up to `depth`.
  void extend(std::uint64_t depth);
  /// The number of terms added to each sum so far.
  std::uint64_t depth() const { return depth_; }

  /// The sums from (`row`, `column`) on, contiguous up to the next multiple of kPanelColumns.
  const T* at(std::size_t row, std::size_t column) const { return &sums_[index(row, column)]; }

 private:
  std::size_t index(std::size_t row, std::size_t column) const;

  MatrixView a_, b_;
  ResultTile tile_;
  Of what_;
  std::uint64_t depth_ = 0;
  std::size_t padded_rows_, padded_columns_;
  hwy::AlignedFreeUniquePtr<T[]> sums_;  // NOLINT(*-avoid-c-arrays)
};

/// Whether the squares of products of such elements neither overflow nor underflow a float.
bool squares_fit_float(const Buffer& buffer);

}  // namespace hgemmsim

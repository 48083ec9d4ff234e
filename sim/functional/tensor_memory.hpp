#pragma once

#include <bit>
#include <span>
#include <vector>

#include "sim/functional/step.hpp"
#include "sim/isa/tcgen05.hpp"

namespace hgemmsim::functional {

/// A cell of tensor memory.
struct TmemCell {
  U32 lane = 0, column = 0;

  /// The hardware ignores the bits above an address's seven for the lane.
  static TmemCell at(U32 address) {
    return {(address >> kTmemLaneShift) % kTmemLanes, address % (1U << kTmemLaneShift)};
  }
};

/// The values in one block's tensor memory, and its allocations. Each block has all 512 columns to
/// itself here, so that no value depends on its neighbours; timing shares the SM's among them.
class TensorMemory {
 public:
  static constexpr U32 kTileLanes = 16, kTileColumns = 8;

  /// Returns the first of `units` free units, aligned to their number. Throws LaneFault.
  U32 allocate(U32 units, int lane);
  /// Takes the units that the other block of a pair was given.
  void allocate_at(U32 first, U32 units);
  void deallocate(U32 unit_mask, int lane);
  void relinquish() { may_allocate_ = false; }
  U32 allocated_columns() const { return std::popcount(allocated_) * kTmemUnitColumns; }
  /// Throws LaneFault unless these columns are all allocated.
  void require_allocated(U32 first, U32 columns, int lane) const;

  U32& at(TmemCell cell) {
    const U32 row = cell.lane % kTileLanes / 8 * 2 + cell.column % 2;
    return tile(cell)[row][cell.lane % 8 * 4 + cell.column % kTileColumns / 2];
  }
  /// The 16 lanes by 8 columns around a cell. They are stored as the accumulator fragments of
  /// mma.sync, so that a product works on them in place.
  std::span<Row, 4> tile(TmemCell cell) {
    const U32 index =
        cell.column / kTileColumns * (kTmemLanes / kTileLanes) + cell.lane / kTileLanes;
    return std::span<Row, 4>(&rows_[4 * index], 4);
  }

 private:
  std::vector<Row> rows_;
  U32 allocated_ = 0;  ///< A bit for each unit.
  bool may_allocate_ = true;
};

/// The tensor memory of a block of the frame's cluster.
TensorMemory& tensor_memory_of(const Frame& frame, int rank);

/// The first rank, and one past the last, of the blocks in which a tcgen05 operation acts.
std::pair<int, int> acting_ranks(const Instruction& instruction, const Frame& frame);

}  // namespace hgemmsim::functional

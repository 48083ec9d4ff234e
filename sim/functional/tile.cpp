#include "sim/functional/tile.hpp"

#include "sim/isa/cluster.hpp"
#include "sim/isa/types.hpp"

namespace hgemmsim::functional {

Tile::Tile(const TensorMap& map, std::span<const S32> corner)
    : rank_(map.rank), swizzle_(map.swizzle) {
  const U32 element = type_bytes(map.type);
  bool any_inside = true;
  footprint_.address = map.address;
  for (int dim = 0; dim < map.rank; ++dim) {
    const S64 step = dim == 0 ? 1 : map.element_strides[dim];
    const auto count = divide_up<S64>(map.box[dim], step);
    const auto steps_to = [&](S64 coordinate) {
      return std::min(count, divide_up(std::max<S64>(coordinate - corner[dim], 0), step));
    };
    const S64 first = steps_to(0);
    const auto inside = static_cast<U32>(steps_to(static_cast<S64>(map.dims[dim])) - first);
    any_inside &= inside > 0;
    footprint_.address += (corner[dim] + first * step) * (dim == 0 ? element : map.strides[dim]);
    if (dim == 0) {
      row_bytes_ = count * element;
      first_inside_ = first * element;
      footprint_.row_bytes = inside * element;
    } else {
      rows_ = std::min<U64>(U64{rows_} * count, kSharedOffsetMask);
      counts_[dim - 1] = count;
      skipped_[dim - 1] = first;
      footprint_.repeats[dim - 1] = {inside, step * map.strides[dim]};
    }
  }
  if (!any_inside) footprint_ = {};
  footprint_.bytes = rows_ * row_bytes_;
}

U64 Tile::span_bytes() const {
  U64 bytes = footprint_.row_bytes;
  for (const auto& [count, pitch] : footprint_.repeats) bytes += (count - 1) * pitch;
  return bytes;
}

U64 Tile::row_offset(U32 row) const {
  if (footprint_.row_bytes == 0) return kOutside;
  U64 offset = 0;
  for (int dim = 0; dim + 1 < rank_; row /= counts_[dim++]) {
    const U32 index = row % counts_[dim] - skipped_[dim];
    if (index >= footprint_.repeats[dim].count) return kOutside;
    offset += index * footprint_.repeats[dim].pitch;
  }
  return offset;
}

}  // namespace hgemmsim::functional

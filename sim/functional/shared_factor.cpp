#include "sim/functional/shared_factor.hpp"

#include <cstring>

#include "sim/functional/lane_math.hpp"
#include "sim/functional/memory_areas.hpp"
#include "sim/isa/types.hpp"
#include "sim/sync/mbarrier.hpp"

namespace hgemmsim::functional {
namespace {

Row transposed_halves(const Row& core) {
  using Halves = std::array<std::array<std::uint16_t, kCoreRows>, kCoreRows>;
  const auto from = std::bit_cast<Halves>(core);
  Halves to;
  for (int row = 0; row < kCoreRows; ++row) {
    for (int column = 0; column < kCoreRows; ++column) to[row][column] = from[column][row];
  }
  return std::bit_cast<Row>(to);
}

}  // namespace

Row SharedFactor::fragment(U32 eighth, U32 part) const {
  if (!layout_.transposed()) return core_matrix(eighth, part);
  if (layout_.group_lines() == kCoreRows) return transposed_halves(core_matrix(eighth, part));
  // A transposed core matrix of bytes has 16 lines, and half of the fragment's values along K.
  using Bytes = std::array<std::array<std::uint8_t, kGranuleBytes>, kCoreRows>;
  Bytes to;
  for (U32 half = 0; half < 2; ++half) {
    const auto from = std::bit_cast<Bytes>(core_matrix(eighth / 2, 2 * part + half));
    for (int line = 0; line < kCoreRows; ++line) {
      for (int k = 0; k < kCoreRows; ++k)
        to[line][half * kCoreRows + k] = from[k][eighth % 2 * kCoreRows + line];
    }
  }
  return std::bit_cast<Row>(to);
}

inline Row SharedFactor::core_matrix(U32 group, U32 depth) const {
  Row core;
  const U32 start = layout_.core_start(group, depth);
  for (U32 row = 0; row < kCoreRows; ++row)
    std::memcpy(&core[4 * row], row_at(layout_.row_address(start, row)), kGranuleBytes);
  return core;
}

inline const std::byte* SharedFactor::row_at(U32 address) const {
  frame_.chunk->note({0, address_in_block(rank_, address), kGranuleBytes});
  const U64 offset = U64{address} - frame_.block->launch->program.shared_base;
  if (offset < memory_.size() && memory_.size() - offset >= kGranuleBytes) return &memory_[offset];
  const int lane = frame_.first_lane();
  return find_bytes(frame_, Space::shared, {lane, address, kGranuleBytes, 1, "reads"})
      .place(lane, address);
}

FactorLayout tcgen05_layout(U64 descriptor, const FactorShape& shape, int lane) {
  constexpr int kAbsoluteLeadingBit = 52;
  constexpr int kWideAtomBit = 61;
  if ((descriptor >> kAbsoluteLeadingBit & 1) != 0 || (descriptor >> kWideAtomBit & 1) != 0) {
    throw LaneFault{lane,
                    "gives a matrix descriptor with an absolute leading address or a swizzle of "
                    "32-byte atoms, which are not supported",
                    KernelFault::Kind::illegal_instruction};
  }
  return {descriptor, shape};
}

void negate_fragment(Row& fragment, Type type) {
  U32 signs = kSignBit;
  for (int bits = 16; bits >= type_bits(type); bits /= 2) signs |= signs >> bits;
  for (U32& word : fragment) word ^= signs;
}

}  // namespace hgemmsim::functional

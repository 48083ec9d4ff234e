#pragma once

#include <cstdint>

// Where the H100 keeps each field in the 128 bytes of a TMA descriptor. Machine code edits a
// descriptor with plain loads and stores, so the simulator has to use the same layout. The layout
// is that of the code which ptxas makes for tensormap.replace.
namespace hgemmsim::tensor_map_field {

/// Some bits of one 32-bit word of the descriptor.
struct Field {
  int word, shift, bits;

  constexpr std::uint32_t mask() const { return ~0U >> (32 - bits) << shift; }
};

constexpr Field kAddressLow{0, 0, 32}, kAddressHigh{1, 0, 32};
constexpr Field kRank{2, 4, 3};  ///< The number of dimensions, less one.
constexpr Field kType{2, 7, 4};  ///< PTX's elemtype, from 0 (u8) to 10 (bf16).
constexpr Field kInterleave{2, 11, 2}, kSwizzle{2, 13, 2}, kFill{2, 15, 1};
constexpr Field kRoundToTf32{2, 16, 1};

/// tf32 and tf32.ftz are stored as the two f32 types, with kRoundToTf32.
constexpr std::uint32_t kF32Code = 7, kF32FtzCode = 8, kTf32Code = 11, kTf32FtzCode = 12;

/// The stride of dimension 1 to 4, in units of 16 bytes.
constexpr Field stride_low(int dim) { return {2 + dim, 0, 32}; }
constexpr Field stride_high(int dim) { return {7, 4 * (dim - 1), 4}; }

/// The extent, the box's extent and the element stride are stored minus one.
constexpr Field extent(int dim) { return {8 + dim, 0, 32}; }
constexpr Field element_stride(int dim) { return {13, 3 * dim, 3}; }
constexpr Field box(int dim) { return dim == 0 ? Field{13, 24, 8} : Field{14, 8 * (dim - 1), 8}; }

}  // namespace hgemmsim::tensor_map_field

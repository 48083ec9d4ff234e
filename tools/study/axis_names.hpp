#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <string_view>

// How the headings and titles of shape lists name M, N and K.
namespace hgemmsim::study {

/// The positions of M, N and K among three sizes.
using AxisOrder = std::array<std::size_t, 3>;
constexpr AxisOrder kMnkOrder = {0, 1, 2};

/// 0, 1 or 2 for a heading that names only M, N or K, as "dim_m", "sizeK" and "N (columns)" do.
std::optional<std::size_t> axis_named_by(std::string_view heading);

/// The axis order of a text that names each axis once, such as "MxKxN", "# m k n" or
/// "dim_m,dim_k,dim_n".
std::optional<AxisOrder> axis_order_in(std::string_view text);

/// Whether the text has a word for a matrix's extent, such as "M", "rows" or "depth".
bool mentions_extent(std::string_view text);

}  // namespace hgemmsim::study

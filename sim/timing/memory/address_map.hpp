#pragma once

#include <bit>
#include <cstdint>
#include <numeric>

#include "sim/timing/sector_cache.hpp"

namespace hgemmsim::timing {

/// Where a line lies beyond the crossbar.
struct LineHome {
  std::uint32_t column = 0;
  std::uint32_t channel =
      0;  ///< Among those of its column; its partition is this modulo their count.
  std::uint64_t piece = 0;   ///< Its run of `dram.interleave` bytes, among those of the channel.
  std::uint64_t number = 0;  ///< Among the lines of its column.
};

/// L2 slices are tied to DRAM channels. A column is the smallest group of channels, with their
/// slices in every partition, that shares nothing with the rest.
class AddressMap {
 public:
  explicit AddressMap(const GpuConfig& gpu)
      : channels_(gpu.dram.channels),
        partitions_(gpu.l2.partitions),
        columns_(channels_ % partitions_ != 0 ? 1
                                              : std::gcd(channels_, gpu.l2.slices) / partitions_),
        piece_shift_(std::countr_zero<unsigned>(gpu.dram.interleave_bytes / kLineBytes)) {}

  int columns() const { return static_cast<int>(columns_); }

  LineHome locate(std::uint64_t line) const {
    const auto [channel, piece] = spread(line >> piece_shift_, channels_);
    const std::uint32_t each = channels_ / columns_;
    const std::uint64_t in_piece = line & ((1U << piece_shift_) - 1);
    return {channel / each, channel % each, piece,
            (piece * each + channel % each) << piece_shift_ | in_piece};
  }

 private:
  std::uint32_t channels_, partitions_, columns_;
  int piece_shift_;
};

}  // namespace hgemmsim::timing

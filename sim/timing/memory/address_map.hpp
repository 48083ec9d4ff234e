#pragma once

#include <bit>
#include <cstdint>
#include <numeric>

#include "sim/timing/sector_cache.hpp"

namespace hgemmsim::timing {

/// The location of a cache line in L2 and DRAM.
struct LineHome {
  std::uint32_t memory_partition = 0;
  /// The DRAM channel within the memory partition. Modulo the number of L2 partitions, it gives the
  /// line's home L2 partition.
  std::uint32_t channel = 0;
  std::uint64_t piece = 0;
  std::uint64_t number = 0;  ///< The index of the line within the memory partition.
};

/// Maps addresses to memory partitions and DRAM channels. A memory partition is the smallest group
/// of channels that shares nothing with the rest, with their L2 slices in every L2 partition.
class AddressMap {
 public:
  explicit AddressMap(const GpuConfig& gpu)
      : channels_(gpu.dram.channels),
        l2_partitions_(gpu.l2.partitions),
        memory_partitions_(channels_ % l2_partitions_ != 0
                               ? 1
                               : std::gcd(channels_, gpu.l2.slices) / l2_partitions_),
        piece_shift_(std::countr_zero<unsigned>(gpu.dram.interleave_bytes / kLineBytes)) {}

  int memory_partitions() const { return static_cast<int>(memory_partitions_); }

  /// The line's DRAM channel, among all the GPU's.
  std::uint32_t channel_of(std::uint64_t line) const {
    return spread(line >> piece_shift_, channels_).place;
  }

  LineHome locate(std::uint64_t line) const {
    const auto [channel, piece] = spread(line >> piece_shift_, channels_);
    const std::uint32_t each = channels_ / memory_partitions_;
    const std::uint64_t in_piece = line & ((1U << piece_shift_) - 1);
    return {channel / each, channel % each, piece,
            (piece * each + channel % each) << piece_shift_ | in_piece};
  }

 private:
  std::uint32_t channels_, l2_partitions_, memory_partitions_;
  int piece_shift_;
};

}  // namespace hgemmsim::timing

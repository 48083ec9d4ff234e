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
  std::uint64_t number = 0;  ///< The index of the line within the memory partition.
};

/// Maps addresses to memory partitions and DRAM channels. A memory partition is the smallest group
/// of channels that shares nothing with the rest, with their L2 slices in every L2 partition.
class AddressMap {
 public:
  explicit AddressMap(const GpuConfig& gpu)
      : channels_(gpu.dram.channels),
        memory_partitions_(gpu.dram.channels % gpu.l2.partitions != 0
                               ? 1
                               : std::gcd(gpu.dram.channels, gpu.l2.slices) / gpu.l2.partitions),
        partition_channels_(gpu.dram.channels / memory_partitions()),
        chunk_shift_(std::countr_zero<unsigned>(gpu.dram.interleave_bytes / gpu.cache.line_bytes)) {
  }

  int memory_partitions() const { return static_cast<int>(memory_partitions_.value()); }

  /// The line's DRAM channel, among all the GPU's. Those of a memory partition are consecutive.
  std::uint32_t channel_of(std::uint64_t line) const {
    const auto [channel, partition] =
        memory_partitions_.divide(channels_.locate(line >> chunk_shift_).unit);
    return static_cast<std::uint32_t>(partition * partition_channels_.value() + channel);
  }

  /// Consecutive chunks go to different memory partitions, and so to different L2 slices.
  LineHome locate(std::uint64_t line) const {
    const auto [turn, chunk] = channels_.locate(line >> chunk_shift_);
    const auto [channel, partition] = memory_partitions_.divide(turn);
    const std::uint64_t in_chunk = line & ((1U << chunk_shift_) - 1);
    return {static_cast<std::uint32_t>(partition), static_cast<std::uint32_t>(channel),
            (chunk * partition_channels_.value() + channel) << chunk_shift_ | in_chunk};
  }

  /// The index of the line's chunk of `dram.interleave` bytes within its DRAM channel.
  std::uint64_t chunk_of(const LineHome& line) const {
    return partition_channels_.divide(line.number >> chunk_shift_).quotient;
  }

 private:
  Interleaving channels_;
  Divisor memory_partitions_, partition_channels_;
  int chunk_shift_;
};

}  // namespace hgemmsim::timing

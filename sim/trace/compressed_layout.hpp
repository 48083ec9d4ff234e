#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>

#include "sim/trace/trace_header.hpp"

namespace hgemmsim {

/// The first bytes of a compressed trace, laid out as a zstd skippable frame. Checksummed frames
/// follow: the header's text, the index, and each warp's records in warp order.
struct TracePreamble {
  std::uint32_t skippable_frame = 0x184D2A50;
  std::uint32_t following_bytes = 32;
  std::array<char, 16> signature{"hgemmsim trace"};
  std::uint64_t version = kTraceVersion;
  std::uint32_t header_bytes = 0;
  std::uint32_t index_bytes = 0;
};
static_assert(sizeof(TracePreamble) == 40 && std::endian::native == std::endian::little);

/// A frame is closed once its uncompressed records reach this size.
constexpr std::size_t kFrameRecordBytes = 16 << 10;

}  // namespace hgemmsim

#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>

#include "sim/trace/trace_header.hpp"

namespace hgemmsim {

/// The start of a compressed trace. zstd takes it for a frame to skip. Frames with checksums
/// follow: the header's text, the index, and each warp's records in the order of the warps.
struct TracePreamble {
  std::uint32_t skippable_frame = 0x184D2A50;
  std::uint32_t following_bytes = 32;
  std::array<char, 16> signature{"hgemmsim trace"};
  std::uint64_t version = kTraceVersion;
  std::uint32_t header_bytes = 0;
  std::uint32_t index_bytes = 0;
};
static_assert(sizeof(TracePreamble) == 40 && std::endian::native == std::endian::little);

/// A warp's frame ends with the record that brings it to this many bytes, before compression.
constexpr std::size_t kFrameRecordBytes = 16 << 10;

}  // namespace hgemmsim

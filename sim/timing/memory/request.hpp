#pragma once

#include <cstdint>

#include "sim/timing/sector_cache.hpp"

namespace hgemmsim::timing {

/// A request from an SM for sectors of one L2 line.
struct MemoryRequest {
  /// A reduction is an atomic that returns no data.
  enum class Kind : std::uint8_t { read, write, atomic, reduction };
  static constexpr std::uint32_t kNoAccess = ~0U;
  static constexpr std::uint8_t kMulticast = 255;

  std::uint64_t line = 0;  ///< The byte address divided by the size of a line.
  /// When the request leaves the SM; once served, when its response arrives.
  Cycle time = 0;
  Kind kind = Kind::read;
  SectorMask sectors = 0;
  /// The request's size on the crossbar, in units of kFlitBytes. A write of partial sectors also
  /// carries a byte mask.
  std::uint8_t flits = 1;

  /// A read does not merge with one that has the same nonzero tag, nor with one tagged kMulticast,
  /// whose response already goes to several SMs.
  std::uint8_t merge_tag = 0;
  bool fills_line : 1 = false;  ///< See Modifiers::fills_line.
  /// Whether the TMA unit reads zeros for a row outside a tensor. `line` then only numbers such
  /// reads.
  bool reads_zeros : 1 = false;
  /// Whether a write covers at most half of its sectors' bytes.
  bool is_sparse : 1 = false;

  // Only the sending SM uses the remaining fields.
  bool bulk = false;        ///< Whether the TMA unit sent the request.
  std::uint16_t block = 0;  ///< See Block::number.
  std::uint32_t pc = 0;
  /// In a sample, the memory system replaces this by the cycles until the response left L2.
  std::uint32_t access = kNoAccess;
  SectorTimes* fill = nullptr;
};

}  // namespace hgemmsim::timing

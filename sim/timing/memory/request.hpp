#pragma once

#include <cstdint>

#include "sim/timing/sector_cache.hpp"

namespace hgemmsim::timing {

/// What an SM asks of one line of L2.
struct MemoryRequest {
  enum class Kind : std::uint8_t { read, write, atomic };
  static constexpr std::uint32_t kNoAccess = ~0U;

  std::uint64_t line = 0;  ///< The address over kLineBytes.
  Cycle time = 0;          ///< When it leaves the SM; once served, when the answer is back there.
  Kind kind = Kind::read;
  SectorMask sectors = 0;
  /// Its size on the way to L2, in units of kSectorBytes. A write that leaves some bytes of its
  /// sectors alone also carries their byte mask.
  std::uint8_t flits = 1;

  bool multicast = false;   ///< Its answer already goes to several SMs, and is shared no further.
  bool fills_line = false;  ///< See Modifiers::fills_line.

  // The sender's own notes.
  bool bulk = false;  ///< From the copy engine, which takes up its answer.
  std::uint32_t access = kNoAccess;
  SectorCache::Line* fill = nullptr;
};

}  // namespace hgemmsim::timing

#pragma once

#include <span>
#include <string>
#include <vector>

#include "sim/analysis/access.hpp"

// Other ways to lay out a shared array, each tried on the bank model.
namespace hgemmsim::analysis {

struct CountedAccess {
  WarpAccess access;
  std::uint64_t count = 1;
};

/// A layout of a shared array that starts at `base`, with rows of `pitch` bytes in chunks of
/// `chunk`.
struct Layout {
  std::uint64_t base = 0, pitch = 0, chunk = 0;
  std::uint64_t padding = 0;           ///< Bytes after each row.
  std::uint64_t rows = 1, period = 1;  ///< Chunk c of a row moves to c ^ (row / rows % period).
  Cost before, after;                  ///< Cost of all the array's accesses.

  WarpAccess applied_to(WarpAccess access) const;
  /// The change to make, as "Pad each row of 128 bytes to 144."
  std::string instruction() const;
  /// The change to make, and how many wavefronts it saves.
  std::string advice() const;
};

/// The best padding and the best swizzle for the array that `conflict` belongs to, best first.
/// `array` is all its accesses. A layout that saves less than half of their excess is left out.
std::vector<Layout> suggest_layouts(const WarpAccess& conflict,
                                    std::span<const CountedAccess> array, int banks);

}  // namespace hgemmsim::analysis

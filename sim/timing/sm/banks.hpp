#pragma once

#include <cstdint>

#include "sim/base/lanes.hpp"

namespace hgemmsim::timing {

/// The passes that one warp's access makes through the banks.
struct Wavefronts {
  int actual = 0;
  int ideal = 0;  ///< The wavefronts that the access would need without bank conflicts.

  WarpMask colliding = 0;  ///< The lanes in the fullest bank of the worst group, if it conflicts.

  bool operator==(const Wavefronts&) const = default;
};

enum class BankAccess : std::uint8_t {
  shared_load,  ///< Lanes that read in pairs share a wavefront with twice as many others.
  plain,        ///< Stores, global loads, and the rows of ldmatrix.
  unmerged,     ///< Atomics and copies: even lanes at one address take turns.
};

/// Consecutive lanes go in groups that span the banks once.
int lanes_in_group(WarpAddresses addresses, WarpMask lanes, int bytes, BankAccess access,
                   int banks);

/// A group costs as many wavefronts as there are distinct words in its fullest bank.
Wavefronts count_wavefronts(WarpAddresses addresses, WarpMask lanes, int bytes, BankAccess access,
                            int banks);

/// Caches the last address pattern of one instruction. Moving a pattern by whole words only rotates
/// the banks, so later iterations of a loop hit here.
class WavefrontMemo {
 public:
  Wavefronts count(const LaneAddresses& addresses, LaneMask lanes, int bytes, BankAccess access,
                   int banks);

 private:
  LaneAddresses offsets_;
  LaneMask lanes_ = 0;
  Wavefronts answer_;
};

}  // namespace hgemmsim::timing

#pragma once

#include <unordered_map>
#include <vector>

#include "sim/functional/checks/undefined.hpp"

namespace hgemmsim::functional {

/// Which bytes of a block's shared or local memory are undefined, and why. Offsets count from the
/// start of that memory. An access has at most 16 bytes, and lies within one granule of 16.
class ShadowMemory {
 public:
  /// Makes every byte unwritten. A read of such a byte is a hazard of this kind.
  void reset(U64 bytes, Hazard::Kind unwritten_kind);

  bool all_defined() const { return undefined_granules_ == 0; }
  /// Whether a range of any length is defined. It may answer no for the bytes around the range.
  bool is_defined(U64 offset, U64 bytes);
  ByteMask undefined_bytes(U64 offset, U32 bytes) const {
    const U32 state = states_[offset / 16];
    return (state | state >> kInFlightShift) % (1U << 16) >> offset % 16 & first_bytes(bytes);
  }
  /// The lanes whose granule has an undefined byte. A lane's offset is `address + lane * pitch -
  /// start`.
  LaneMask suspect_lanes(const LaneAddresses& addresses, LaneMask lanes, U64 start,
                         U64 pitch) const;

  ShadowBytes read(U64 offset, U32 bytes) const;
  /// Why the byte at `offset` is undefined, for a thread that reads it.
  Origin origin(U64 offset, const Hazard::Side& reader) const;

  /// An ordinary write. Bytes that a copy in flight will write as well become undefined.
  void write(U64 offset, U32 bytes, const Hazard::Side& writer) {
    const U32 state = states_[offset / 16];
    const U32 mask = first_bytes(bytes) << offset % 16;
    if ((state >> kInFlightShift & mask) != 0) return write_under_copy(offset, bytes, writer);
    set_state(offset / 16, state & ~mask);
  }
  /// Makes bytes undefined that were just written, or that a copy has just begun to write.
  void taint(U64 offset, const ShadowBytes& shadow, const Origin& origin);

  /// An asynchronous copy begins to write these bytes. They are undefined until it ends.
  void begin_copy(U64 offset, U32 bytes, const Hazard::Side& copier) {
    const U32 mask = first_bytes(bytes) << offset % 16;
    set_state(offset / 16, (states_[offset / 16] & ~mask) | mask << kInFlightShift);
    copiers_[offset / 16] = copier;
    may_be_undefined_[offset / kRegionBytes] = 1;
  }
  void end_copy(U64 offset, U32 bytes) {
    const U32 mask = first_bytes(bytes) << offset % 16;
    set_state(offset / 16, states_[offset / 16] & ~(mask << kInFlightShift));
  }

 private:
  static constexpr int kInFlightShift = 16;
  static constexpr U64 kRegionBytes = 512;

  /// The undefined bytes of a granule that were computed from other undefined values.
  struct Tainted {
    ShadowBytes shadow;
    Origin origin;
  };

  void set_state(U64 granule, U32 state) {
    undefined_granules_ += (state != 0 ? 1 : 0) - (states_[granule] != 0 ? 1 : 0);
    states_[granule] = state;
  }
  void write_under_copy(U64 offset, U32 bytes, const Hazard::Side& writer);
  const Tainted* tainted_at(U64 granule) const;

  Hazard::Kind unwritten_kind_ = Hazard::Kind::unwritten;
  /// For each granule: its undefined bytes in the low half, and those in flight in the high half.
  std::vector<U32> states_;
  S64 undefined_granules_ = 0;
  std::vector<Hazard::Side> copiers_;           ///< For each granule that has bytes in flight.
  std::vector<std::uint8_t> may_be_undefined_;  ///< For each region; is_defined() clears it.
  std::unordered_map<U64, Tainted> tainted_;    ///< By granule.
};

}  // namespace hgemmsim::functional

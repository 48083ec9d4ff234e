#pragma once

#include <unordered_map>
#include <vector>

#include "sim/functional/checks/undefined.hpp"

namespace hgemmsim::functional {

/// Byte-level shadow state of shared or local memory, as in Valgrind's Memcheck: which bytes are
/// undefined, and why. Offsets count from the start of that memory. An access lies within one
/// granule, an aligned unit of 16 bytes.
class ShadowMemory {
 public:
  /// Marks every byte as unwritten. A read of such a byte is a hazard of kind `unwritten_kind`.
  void reset(U64 bytes, Hazard::Kind unwritten_kind);

  bool all_defined() const { return undefined_granules_ == 0; }
  /// Whether a range of any length is defined. It is conservative: an undefined byte in a granule
  /// that the range only partly covers also makes it false.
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

  /// Records an ordinary write. Bytes that a copy in flight also writes become undefined.
  void write(U64 offset, U32 bytes, const Hazard::Side& writer) {
    const U32 state = states_[offset / 16];
    const U32 mask = first_bytes(bytes) << offset % 16;
    if ((state >> kInFlightShift & mask) != 0) return write_under_copy(offset, bytes, writer);
    set_state(offset / 16, state & ~mask);
  }
  /// Marks bytes as undefined that were just written, or that a copy has just begun to write.
  void taint(U64 offset, const ShadowBytes& shadow, const Origin& origin);

  /// Records the start of an asynchronous copy to these bytes. They are undefined until end_copy().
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
  /// The copying thread of each granule that has bytes in flight.
  std::vector<Hazard::Side> copiers_;
  /// A coarse filter, one flag per kRegionBytes. is_defined() clears stale flags.
  std::vector<std::uint8_t> may_be_undefined_;
  std::unordered_map<U64, Tainted> tainted_;  ///< By granule.
};

}  // namespace hgemmsim::functional

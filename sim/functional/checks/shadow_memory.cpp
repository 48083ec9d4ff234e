#include "sim/functional/checks/shadow_memory.hpp"

#include <algorithm>

namespace hgemmsim::functional {

void ShadowMemory::reset(U64 bytes, Hazard::Kind unwritten_kind) {
  unwritten_kind_ = unwritten_kind;
  states_.assign(divide_up<U64>(bytes, 16), first_bytes(16));
  undefined_granules_ = std::ssize(states_);
  if (unwritten_kind == Hazard::Kind::unwritten) copiers_.resize(states_.size());
  may_be_undefined_.assign(divide_up(bytes, kRegionBytes), 1);
  tainted_.clear();
}

bool ShadowMemory::is_defined(U64 offset, U64 bytes) {
  constexpr U64 kGranules = kRegionBytes / 16;
  const U64 end = std::min<U64>(divide_up(offset + bytes, kRegionBytes), may_be_undefined_.size());
  for (U64 region = offset / kRegionBytes; region < end; ++region) {
    if (may_be_undefined_[region] == 0) continue;
    const auto any_between = [&](U64 first, U64 last) {
      U32 states = 0;
      for (U64 granule = first; granule < std::min<U64>(last, states_.size()); ++granule)
        states |= states_[granule];
      return states != 0;
    };
    const U64 first = region * kGranules;
    if (!any_between(first, first + kGranules)) {
      may_be_undefined_[region] = 0;
    } else if (any_between(std::max(first, offset / 16),
                           std::min(first + kGranules, divide_up<U64>(offset + bytes, 16)))) {
      return false;
    }
  }
  return true;
}

LaneMask ShadowMemory::suspect_lanes(const LaneAddresses& addresses, LaneMask lanes, U64 start,
                                     U64 pitch) const {
  if (lanes == kAllLanes && pitch == 0) {
    U32 any = 0;
    for (const U64 address : addresses) any |= states_[(address - start) / 16];
    if (any == 0) return 0;
  }
  LaneMask suspects = 0;
  for_each_bit(lanes, [&](int lane) {
    suspects |= (states_[(addresses[lane] + lane * pitch - start) / 16] != 0 ? 1U : 0U) << lane;
  });
  return suspects;
}

const ShadowMemory::Tainted* ShadowMemory::tainted_at(U64 granule) const {
  const auto found = tainted_.find(granule);
  return found == tainted_.end() ? nullptr : &found->second;
}

ShadowBytes ShadowMemory::read(U64 offset, U32 bytes) const {
  ShadowBytes shadow = ShadowBytes::poison(undefined_bytes(offset, bytes), offset);
  if (const Tainted* tainted = tainted_at(offset / 16)) {
    const ByteMask landed = ~(states_[offset / 16] >> kInFlightShift);
    for_each_bit(shadow.undefined & (tainted->shadow.undefined & landed) >> offset % 16,
                 [&](int i) { shadow.bytes[i] = tainted->shadow.bytes[offset % 16 + i]; });
  }
  return shadow;
}

Origin ShadowMemory::origin(U64 offset, const Hazard::Side& reader) const {
  const ByteMask byte = 1U << offset % 16;
  if ((states_[offset / 16] >> kInFlightShift & byte) != 0)
    return {Hazard::Kind::unawaited_copy, reader, copiers_[offset / 16], offset};
  const Tainted* tainted = tainted_at(offset / 16);
  if (tainted != nullptr && (tainted->shadow.undefined & byte) != 0) return tainted->origin;
  return {unwritten_kind_, reader, std::nullopt, offset};
}

void ShadowMemory::write_under_copy(U64 offset, U32 bytes, const Hazard::Side& writer) {
  const U32 state = states_[offset / 16];
  const ByteMask contested = state >> kInFlightShift >> offset % 16 & first_bytes(bytes);
  const U32 mask = first_bytes(bytes) << offset % 16;
  set_state(offset / 16, state & ~mask);
  taint(offset, ShadowBytes::poison(contested, offset),
        {Hazard::Kind::write_after_write, writer, copiers_[offset / 16], offset});
}

void ShadowMemory::taint(U64 offset, const ShadowBytes& shadow, const Origin& origin) {
  if (shadow.undefined == 0) return;
  const ByteMask mask = shadow.undefined << offset % 16;
  set_state(offset / 16, states_[offset / 16] | mask);
  may_be_undefined_[offset / kRegionBytes] = 1;
  Tainted& tainted = tainted_[offset / 16];
  tainted.origin = origin;
  tainted.shadow.undefined |= mask;
  for_each_bit(shadow.undefined,
               [&](int i) { tainted.shadow.bytes[offset % 16 + i] = shadow.bytes[i]; });
}

}  // namespace hgemmsim::functional

#pragma once

#include <cstddef>

#include "sim/functional/block_state.hpp"

namespace hgemmsim::functional {

/// A stretch of addresses that a warp may access, and the host memory behind it.
struct Area {
  Space space = Space::none;
  U64 start = 0;
  U64 bytes = 0;
  std::byte* data = nullptr;
  std::size_t lane_pitch = 0;  ///< Local memory is each lane's own.
  std::size_t region = 0;      ///< Index into GlobalMemory::regions().

  std::byte* place(int lane, U64 address) const {
    return data + lane * lane_pitch + (address - start);
  }
};

/// Throws LaneFault if that block of the cluster has left its SM.
void require_running_block(const Frame& frame, int lane, int rank);

/// The area that holds `address`, or else the nearest.
Area find_area(const Frame& frame, const Address& form, U64 address);

/// What one instruction accesses.
struct Access {
  const Address& form;
  const LaneAddresses& addresses;
  int bytes;
  int alignment;
  const char* verb;  ///< "reads", for messages.
};

/// Throws the LaneFault of a lane whose access does not fit `area`.
[[noreturn]] void fail_access(const Frame& frame, const Access& access, const Area& area, int lane);

/// What one lane accesses in a piece.
struct Stretch {
  int lane;
  U64 address, bytes;
  int alignment;
  const char* verb;
};

/// The area that holds all of it. Throws LaneFault.
Area find_bytes(const Frame& frame, Space space, const Stretch& stretch);

/// The same for a shared address that may name another block of the cluster.
struct SharedBytes {
  std::byte* data;
  int rank;
};
SharedBytes find_shared_bytes(const Frame& frame, const Stretch& stretch);

/// The log through which reads of this area must go; null if memory itself is current.
inline WriteLog* overlay_of(const Frame& frame, const Area& area) {
  if (area.space != Space::global) return nullptr;
  frame.block->launch->global.require_contents(area.region);
  WriteLog& log = frame.block->launch->global.log(frame.block->sm);
  return log.may_have_written(area.region) ? &log : nullptr;
}

inline WriteLog& log_for_writing(const Frame& frame, const Area& area) {
  frame.block->launch->global.require_contents(area.region);
  WriteLog& log = frame.block->launch->global.log(frame.block->sm);
  if (log.empty()) frame.block->launch->global.note_writes();
  log.note_region(area.region);
  return log;
}

/// Checks the accesses of `lanes`, and calls `visit(area, lanes)` for each area that they touch.
template <class Visit>
void for_each_area(const Frame& frame, const Access& access, LaneMask lanes, Visit visit) {
  while (lanes != 0) {
    const int first = std::countr_zero(lanes);
    const Area area = find_area(frame, access.form, access.addresses[first]);
    if (area.bytes < static_cast<U64>(access.bytes)) fail_access(frame, access, area, first);
    const LaneMask inside = lanes & frame.block->launch->kernels.lanes_within(
                                        access.addresses, area.start,
                                        area.start + area.bytes - access.bytes, access.alignment);
    if ((inside >> first & 1) == 0) fail_access(frame, access, area, first);
    visit(area, inside);
    lanes &= ~inside;
  }
}

}  // namespace hgemmsim::functional

#pragma once

#include <cstddef>

#include "sim/functional/block_state.hpp"

namespace hgemmsim::functional {

/// A contiguous range of simulated addresses, and the host memory that backs it.
struct Area {
  Space space = Space::none;
  U64 start = 0;
  U64 bytes = 0;
  std::byte* data = nullptr;
  std::size_t lane_pitch = 0;  ///< The distance between lanes' data; nonzero only for local memory.
  std::size_t region = 0;      ///< Index into GlobalMemory::regions().

  std::byte* place(int lane, U64 address) const {
    return data + lane * lane_pitch + (address - start);
  }
};

inline bool is_allocator_state(U32 shared_address) {
  return (shared_address & kSharedOffsetMask) - kAllocatorStateAddress < kAllocatorStateBytes;
}

/// Throws LaneFault if the cluster's block of this rank has exited.
void require_running_block(const Frame& frame, int lane, int rank);

/// The area that holds `address`, or else the nearest.
Area find_area(const Frame& frame, const Address& form, U64 address);

/// The memory access of one warp instruction.
struct Access {
  const Address& form;
  const LaneAddresses& addresses;
  int bytes;
  int alignment;
  const char* verb;  ///< "reads", for messages.
};

/// Throws the LaneFault of a lane whose access does not fit `area`.
[[noreturn]] void fail_access(const Frame& frame, const Access& access, const Area& area, int lane);

/// A contiguous range of bytes that one lane accesses.
struct LaneSpan {
  int lane;
  U64 address, bytes;
  int alignment;
  const char* verb;
};

/// The area that contains the whole range. Throws LaneFault if it is out of bounds or misaligned.
Area find_bytes(const Frame& frame, Space space, const LaneSpan& range);

/// A location in distributed shared memory: its host address, and the rank of its block.
struct SharedBytes {
  std::byte* data;
  int rank;
};
SharedBytes find_shared_bytes(const Frame& frame, const LaneSpan& range);

/// The write log that reads of this area must go through; null if it holds no writes to the area.
inline WriteLog* overlay_of(const Frame& frame, const Area& area) {
  if (area.space != Space::global) return nullptr;
  frame.block->launch->global.require_contents(area.region);
  WriteLog& log = frame.block->launch->global.log(frame.block->sm);
  return log.may_have_written(area.region) ? &log : nullptr;
}

/// The instruction under which a write log records a plain store of one whole granule.
inline const Instruction& granule_store() {
  static const Instruction kStore{.opcode = Opcode::st, .access_bytes = kGranuleBytes};
  return kStore;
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

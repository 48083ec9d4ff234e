#include "sim/functional/memory_areas.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <optional>
#include <utility>

#include "sim/isa/cluster.hpp"

namespace hgemmsim::functional {
namespace {

Space space_of_generic(U64 address) {
  if (address >> 32 == kSharedWindow >> 32) return Space::shared;
  return address >> 32 == kLocalWindow >> 32 ? Space::local : Space::global;
}

/// The rank that a shared address names; the block's own if the cluster has no such rank.
int rank_of(const BlockState& block, U32 address) {
  const int rank = rank_named(address, block.launch->program, block.rank);
  return std::cmp_less(rank, block.launch->launch.cluster.count()) ? rank : block.rank;
}

/// The rank in a shared address, if the address is valid except that the cluster has no such block.
std::optional<int> absent_rank(const Frame& frame, const Access& access, U32 address) {
  const BlockState& block = *frame.block;
  const Program& program = block.launch->program;
  const U64 blocks = block.launch->launch.cluster.count();
  const bool is_mapped = (address & kMappedAddress) != 0;
  const bool may_be_remote = !program.addresses_name_rank()
                                 ? is_mapped
                                 : blocks > 1 || access.form.space == Space::generic;
  const int rank = rank_named(address, program, block.rank);
  const bool fits = (address & kSharedOffsetMask) - program.shared_base < block.shared_bytes;
  if (may_be_remote && fits && std::cmp_greater_equal(rank, blocks) && rank < kMaxClusterBlocks)
    return rank;
  return std::nullopt;
}

/// The shared memory of block `rank`, based so that `address` indexes it.
Area shared_area(const Frame& frame, U64 window, U32 address, int rank) {
  BlockState& block = *frame.block;
  if (rank != block.rank) require_running_block(frame, frame.first_lane(), rank);
  const Program& program = block.launch->program;
  const bool names_it = address <= kSharedOffsetMask || rank_named(address, program, 0) == rank;
  const U64 start = window + (names_it ? address & ~kSharedOffsetMask : 0);
  if (block.launch->has_allocator_state && is_allocator_state(address)) {
    // The area has no space, so that the hazard checks pass over it.
    return {Space::none, start + kAllocatorStateAddress, kAllocatorStateBytes,
            block.cluster->allocator_states[rank].data()};
  }
  const std::span<std::byte> memory = block.shared_of(rank);
  return {Space::shared, start + program.shared_base, memory.size(), memory.data()};
}

void check_span(const Frame& frame, Space space, const LaneSpan& range, const Area& area) {
  const U64 offset = range.address - area.start;
  if (offset <= area.bytes && range.bytes <= area.bytes - offset &&
      (range.address & (range.alignment - 1)) == 0)
    return;
  LaneAddresses addresses{};
  addresses[range.lane] = range.address;
  const int bytes = std::min<U64>(range.bytes, std::numeric_limits<int>::max());
  fail_access(frame, {{.space = space}, addresses, bytes, range.alignment, range.verb}, area,
              range.lane);
}

std::string name_of(const Frame& frame, const Address& form, const Area& area) {
  if (area.space == Space::shared) return "the block's shared memory";
  if (area.space == Space::none) return "the reserved shared memory";
  if (area.space == Space::local) return "the thread's local memory";
  if (area.space == Space::constant) return fmt::format("constant bank {}", form.bank);
  const auto& regions = frame.block->launch->global.regions();
  return regions.empty() ? "global memory" : "buffer " + regions[area.region].name;
}

}  // namespace

void require_running_block(const Frame& frame, int lane, int rank) {
  if ((frame.block->cluster->exited_blocks >> rank & 1) == 0) return;
  throw LaneFault{
      lane, fmt::format("accesses the shared memory of the cluster's block of rank {}, which has "
                        "exited. A cluster barrier before the exit keeps a block's memory alive",
                        rank)};
}

Area find_area(const Frame& frame, const Address& form, U64 address) {
  BlockState& block = *frame.block;
  LaunchState& launch = *block.launch;
  const bool generic = form.space == Space::generic;
  const Space space = generic ? space_of_generic(address) : form.space;
  if (space == Space::shared) {
    // Only a generic access can reach another block by an address with nothing in its top byte.
    const bool is_own = !generic && address <= kSharedOffsetMask;
    return shared_area(frame, generic ? kSharedWindow : 0, address,
                       is_own ? block.rank : rank_of(block, address));
  }
  if (space == Space::global && address >> 32 == kParameterWindow >> 32) {
    const std::span<std::byte> bank = launch.constants.bank(0);
    return {Space::constant, kParameterWindow, bank.size(), bank.data()};
  }
  if (space == Space::local) {
    const std::size_t bytes = launch.program.local_bytes;
    return {space, generic ? kLocalWindow : 0, bytes,
            block.local.data() + bytes * frame.first_thread, bytes};
  }
  if (space == Space::constant) {
    const std::span<std::byte> bank = launch.constants.bank(form.bank);
    return {space, 0, bank.size(), bank.data()};
  }
  const MemoryRegion* region = launch.global.nearest(address);
  if (region == nullptr) return {space};
  return {space,
          region->address,
          region->bytes,
          region->data,
          0,
          static_cast<std::size_t>(region - launch.global.regions().data())};
}

Area find_bytes(const Frame& frame, Space space, const LaneSpan& range) {
  const Area area = find_area(frame, {.space = space}, range.address);
  check_span(frame, space, range, area);
  return area;
}

SharedBytes find_shared_bytes(const Frame& frame, const LaneSpan& range) {
  const int rank = rank_of(*frame.block, range.address);
  const Area area = shared_area(frame, 0, range.address, rank);
  check_span(frame, Space::shared, range, area);
  return {area.place(range.lane, range.address), rank};
}

void fail_access(const Frame& frame, const Access& access, const Area& area, int lane) {
  const U64 address = access.addresses[lane];
  if (const auto rank = absent_rank(frame, access, address); rank && area.space == Space::shared) {
    throw LaneFault{
        lane, fmt::format("{} {} bytes in the block of rank {}, but its cluster's last rank is {}",
                          access.verb, access.bytes, *rank,
                          frame.block->launch->launch.cluster.count() - 1)};
  }
  const U64 offset = address - area.start;
  const std::string name = fmt::format("{} ({} bytes at {:#x})", name_of(frame, access.form, area),
                                       area.bytes, area.start);
  std::string cause;
  KernelFault::Kind kind = KernelFault::Kind::out_of_bounds;
  if (address < area.start) {
    cause = fmt::format("out of bounds, {} bytes before {}", 0 - offset, name);
  } else if (offset >= area.bytes || area.bytes - offset < static_cast<U64>(access.bytes)) {
    cause = fmt::format("out of bounds, at byte {} of {}", offset, name);
  } else {
    kind = KernelFault::Kind::misaligned;
    cause = fmt::format("misaligned: not a multiple of {}, at byte {} of {}", access.alignment,
                        offset, name);
  }
  throw LaneFault{
      lane,
      fmt::format("{} {} bytes at {:#x}, which is {}", access.verb, access.bytes, address, cause),
      kind};
}

}  // namespace hgemmsim::functional

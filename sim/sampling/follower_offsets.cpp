#include "sim/sampling/follower_offsets.hpp"

#include <algorithm>
#include <utility>

namespace hgemmsim::sampling {
namespace {

const MemoryRegion* region_at(std::uint64_t address, const std::vector<MemoryRegion>& regions) {
  const auto region = std::ranges::find_if(
      regions, [&](const MemoryRegion& one) { return address - one.address < one.bytes; });
  return region == regions.end() ? nullptr : &*region;
}

/// The lowest address in a buffer at which any access starts; 0 if none does.
std::uint64_t first_address(const AddressStream& stream, const MemoryRegion* buffer) {
  std::uint64_t lowest = 0;
  for (const std::vector<std::uint64_t>& addresses : stream.addresses) {
    if (buffer == nullptr || addresses.empty() || addresses[0] - buffer->address >= buffer->bytes)
      continue;
    lowest = lowest == 0 ? addresses[0] : std::min(lowest, addresses[0]);
  }
  return lowest;
}

/// The offset from one address to another, with the end of the buffer that holds the second.
Offset offset_between(std::uint64_t from, std::uint64_t to, const Offset& previous,
                      const std::vector<MemoryRegion>& regions) {
  const auto sectors = static_cast<std::int64_t>(to / kSectorBytes - from / kSectorBytes);
  if (to != 0 && previous.end_line != 0 && previous.sectors == sectors) return previous;
  const MemoryRegion* buffer = region_at(to, regions);
  if (buffer == nullptr) return {};
  return {sectors, divide_up<std::uint64_t>(buffer->address + buffer->bytes, kLineBytes)};
}

}  // namespace

FollowerOffsets::FollowerOffsets(const AccessTable& table, const AddressStream& leader,
                                 std::span<const AddressStream> followers,
                                 std::vector<Offset> private_offsets,
                                 const std::vector<MemoryRegion>& regions)
    : table_(table),
      followers_(followers.size()),
      accesses_(table.size()),
      offsets_(std::move(private_offsets)) {
  std::vector<Offset> row(followers_);
  for (std::size_t index = 0; index < table.size(); ++index) {
    Access& access = accesses_[index];
    for (std::size_t i = 0; i < followers_; ++i)
      row[i] = followers[i].is_complete ? Offset{} : offsets_[i];
    for (std::size_t i = 0; i < followers_ && !leader.addresses[index].empty(); ++i) {
      if (!followers[i].addresses[index].empty()) continue;
      // The follower takes another path, as at an edge of the matrices.
      const MemoryRegion* buffer = region_at(leader.addresses[index][0], regions);
      const std::uint64_t start = first_address(followers[i], buffer);
      if (start != 0) row[i] = offset_between(first_address(leader, buffer), start, {}, regions);
    }
    for (const std::uint64_t address : leader.addresses[index]) {
      const std::size_t execution = access.addresses.size();
      for (std::size_t i = 0; i < followers_; ++i) {
        // A follower whose block is shorter than the leader's keeps its last offset.
        const std::vector<std::uint64_t>& own = followers[i].addresses[index];
        if (execution < own.size() && address != 0)
          row[i] = offset_between(address, own[execution], row[i], regions);
      }
      if (!std::equal(row.rbegin(), row.rend(), offsets_.rbegin()))
        offsets_.insert(offsets_.end(), row.begin(), row.end());
      access.addresses.push_back(address);
      access.rows.push_back(static_cast<std::uint32_t>(offsets_.size() - followers_));
    }
  }
}

std::span<const Offset> FollowerOffsets::offsets(std::uint32_t pc, std::uint64_t line) const {
  const int index = table_.index_of(pc);
  if (index == AccessTable::kNone || accesses_[index].rows.empty())
    return std::span(offsets_).first(followers_);
  // Execution runs ahead of timing, and the warps differ in pace, so the request belongs to one of
  // the executions around the latest. Where their offsets differ, the nearest address tells which.
  constexpr std::size_t kBehind = 8;
  constexpr std::size_t kAhead = 2;
  const Access& access = accesses_[index];
  const std::size_t end = std::min(access.executed + kAhead, access.rows.size());
  std::size_t best = end - std::min(end, kBehind + kAhead);
  if (access.rows[best] != access.rows[end - 1]) {
    const auto distance = [&](std::size_t execution) {
      const std::uint64_t other = access.addresses[execution] / kLineBytes;
      return std::max(line, other) - std::min(line, other);
    };
    for (std::size_t execution = best + 1; execution < end; ++execution)
      best = distance(execution) < distance(best) ? execution : best;
  }
  return std::span(offsets_).subspan(access.rows[best], followers_);
}

}  // namespace hgemmsim::sampling

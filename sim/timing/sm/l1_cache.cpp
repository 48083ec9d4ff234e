#include "sim/timing/sm/l1_cache.hpp"

#include <algorithm>
#include <utility>

#include "sim/timing/sm/block.hpp"

namespace hgemmsim::timing {
namespace {

MemoryRequest::Kind write_kind(const Operation& operation) {
  if (operation.memory == MemoryAction::store) return MemoryRequest::Kind::write;
  return operation.only_writes() ? MemoryRequest::Kind::reduction : MemoryRequest::Kind::atomic;
}

}  // namespace

int tag_passes(std::span<const LineAccess> lines, const L1Config& l1) {
  if (lines.size() <= 1) return static_cast<int>(lines.size());
  std::array<std::uint8_t, kWarpSize> asked{};
  int fullest = 0;
  for (const LineAccess& line : lines) {
    // Folding the address spreads every stride that is a power of two evenly.
    auto folded = static_cast<std::uint32_t>(line.line ^ line.line >> 32);
    for (int shift = 16; shift >= 2; shift /= 2) folded ^= folded >> shift;
    const std::uint32_t index = l1.hashed_tags ? folded : static_cast<std::uint32_t>(line.line);
    fullest = std::max<int>(fullest, ++asked[index % l1.tags_per_cycle]);
  }
  return fullest;
}

L1Cache::L1Cache(const GpuConfig& gpu, int bytes)
    : gpu_(gpu), bytes_(bytes), flit_time_(kFlitBytes / gpu.crossbar.sm_write_bytes_per_cycle) {}

[[gnu::noinline]] Cycle L1Cache::accepts_store() const {
  const Cycle earliest = std::max(tags_free_, port_opens());
  const std::int64_t must_be_done = stored_sectors_ - gpu_.l1.max_store_sectors;
  if (must_be_done < acknowledged_sectors_) return earliest;
  // A blocked store asks again and again, for the same answer.
  if (std::exchange(searched_for_, must_be_done) != must_be_done) {
    const auto enough = std::partition_point(
        acknowledgements_.begin(), acknowledgements_.end(),
        [&](const Acknowledgement& store) { return store.sectors <= must_be_done; });
    found_ = enough == acknowledgements_.end() ? kNever : enough->time;
  }
  return std::max(earliest, found_);
}

void L1Cache::start(Access& access, Cycle now, Counters& counters) {
  access.tag_passes = tag_passes(access.lines, gpu_.l1);
  tags_free_ = now + access.tag_passes;
  tag_passes_ += access.tag_passes;
  access.ready = now;
  const MemoryAction action = access.operation->memory;
  if (action == MemoryAction::store || action == MemoryAction::atomic) {
    const MemoryRequest common{
        .kind = write_kind(*access.operation),
        .block = access.warp->block->number,
        .pc = access.step.pc,
        .access = access.operation->only_writes() ? MemoryRequest::kNoAccess : access.id};
    for (const LineAccess line : access.lines) store(access, common, line, now);
  } else {
    load(access, now, counters);
  }
  missed_sectors_ += access.missed_sectors;
}

SectorCache::Entry L1Cache::touch(std::uint64_t line) {
  if (!tags_) {
    tags_.emplace(bytes_ / gpu_.cache.line_bytes / gpu_.l1.ways, gpu_.l1.ways, gpu_.l1.replacement);
    // NOLINTNEXTLINE(modernize-avoid-c-arrays)
    ready_ = std::make_unique_for_overwrite<SectorTimes[]>(tags_->lines());
  }
  return tags_->touch(tags_->place(line));
}

void L1Cache::load(Access& access, Cycle now, Counters& counters) {
  const MemoryRequest common{.fills_line = access.operation->fills_line,
                             .block = access.warp->block->number,
                             .pc = access.step.pc,
                             .access = access.id};
  const bool bypasses = access.operation->bypass_l1;
  int sectors = 0;
  int misses = 0;
  for (const LineAccess line : access.lines) {
    SectorMask missed = line.sectors;
    SectorTimes* fill = nullptr;
    if (!bypasses) {
      const SectorCache::Entry entry = touch(line.line);
      fill = &ready_[entry.index];
      missed &= ~entry.valid;
      entry.valid |= missed;
      for_each_bit<unsigned>(line.sectors, [&](int sector) {
        Cycle& ready = (*fill)[sector];
        if ((missed >> sector & 1) != 0) {
          ready = kNever;
        } else if (ready == kNever) {
          access.awaited.push_back(&ready);
        } else {
          access.ready = std::max(access.ready, ready);
        }
      });
    }
    sectors += sector_count(line.sectors);
    if (missed == 0) continue;
    misses += sector_count(missed);
    send(common, {line.line, missed}, 1, now).fill = fill;
  }
  access.missed_sectors += misses;
  if ((access.step.flags & (Step::kLocal | Step::kCounted)) != 0) return;
  counters.l1_miss_sectors += misses;
  counters.l1_hit_sectors += sectors - misses;
}

void L1Cache::write_tags(const Access& access, LineAccess line, Cycle now) {
  const bool is_plain = access.operation->memory == MemoryAction::store &&
                        !access.operation->bypass_l1 &&
                        (access.step.flags & Step::kPartialSectors) == 0;
  if ((access.step.flags & Step::kLocal) != 0 ||
      (gpu_.l1.write_policy == L1WritePolicy::write_allocate && is_plain)) {
    const SectorCache::Entry entry = touch(line.line);
    for_each_bit<unsigned>(line.sectors & ~entry.valid,
                           [&](int sector) { ready_[entry.index][sector] = now; });
    entry.valid |= line.sectors;
  } else if (gpu_.l1.write_policy == L1WritePolicy::write_evict && tags_) {
    if (const auto entry = tags_->find(tags_->place(line.line))) entry->valid = 0;
  }
}

void L1Cache::store(Access& access, const MemoryRequest& common, LineAccess line, Cycle now) {
  const auto sectors = static_cast<SectorMask>(line.sectors);
  write_tags(access, line, now);
  const bool is_atomic = access.operation->memory == MemoryAction::atomic;
  if (is_atomic || access.operation->bypass_l1) {
    held_stores_.clear();  // No later store may overtake one that others can watch for.
  } else if ((access.step.flags & Step::kLocal) == 0 && gpu_.l1.store_buffer > 0) {
    if (merge_store(line, access.step.value, now)) return;
    if (std::ssize(held_stores_) == gpu_.l1.store_buffer) held_stores_.erase(held_stores_.begin());
    held_stores_.push_back({line.line, requests_.size(), access.step.value, now});
  }
  const bool needs_byte_mask = (access.step.flags & Step::kPartialSectors) != 0;
  const bool returns_data = !access.operation->only_writes();
  if (returns_data) {
    access.missed_sectors += sector_count(sectors);
  } else {
    stored_sectors_ += sector_count(sectors);
  }
  send(common, line, write_flits(sectors, needs_byte_mask), now).is_sparse =
      !is_atomic && (access.step.flags & Step::kLocal) == 0 &&
      is_sparse(access.step.value, sectors);
}

bool L1Cache::merge_store(LineAccess line, int bytes, Cycle now) {
  const auto held = std::find_if(held_stores_.rbegin(), held_stores_.rend(),
                                 [&](const HeldStore& store) { return store.line == line.line; });
  if (held == held_stores_.rend() || now - held->touched > gpu_.l1.store_hold) return false;
  MemoryRequest& request = requests_[held->request];
  held->touched = now;
  held->bytes += bytes;
  stored_sectors_ += sector_count(line.sectors & ~request.sectors);
  request.sectors |= line.sectors;
  const std::uint8_t flits = write_flits(
      request.sectors, held->bytes < sector_count(request.sectors) * gpu_.cache.sector_bytes);
  port_free_ += (flits - request.flits) * flit_time_;
  request.flits = flits;
  request.is_sparse = is_sparse(held->bytes, request.sectors);
  request.time = std::max(request.time, now);
  return true;
}

BusyTimes L1Cache::busy_times() const {
  return {.tags = static_cast<double>(tag_passes_),
          .reads = static_cast<double>(read_sectors_ * gpu_.cache.sector_bytes) /
                   gpu_.crossbar.sm_read_bytes_per_cycle,
          .writes = static_cast<double>(sent_flits_) * flit_time_};
}

void L1Cache::invalidate() {
  if (tags_) tags_->clear();
}

void L1Cache::take_responses(std::deque<Access>& accesses, Cycle now) {
  while (!acknowledgements_.empty() && acknowledgements_.front().time <= now) {
    acknowledged_sectors_ = acknowledgements_.front().sectors;
    acknowledgements_.pop_front();
  }
  std::int64_t sectors =
      acknowledgements_.empty() ? acknowledged_sectors_ : acknowledgements_.back().sectors;
  for (const MemoryRequest& request : requests_) {
    sent_flits_ += request.flits;
    read_sectors_ += request.kind == MemoryRequest::Kind::read ? sector_count(request.sectors) : 0;
    if (request.bulk) continue;
    if (request.access == MemoryRequest::kNoAccess) {
      stores_done_ = std::max(stores_done_, request.time);
      acknowledgements_.push_back({stores_done_, sectors += sector_count(request.sectors)});
      continue;
    }
    Cycle& ready = accesses[request.access].ready;
    ready = std::max(ready, request.time);
    if (request.fill == nullptr) continue;
    for_each_bit<unsigned>(request.sectors,
                           [&](int sector) { (*request.fill)[sector] = request.time; });
  }
  searched_for_ = -1;
  requests_.clear();
  held_stores_.clear();
}

}  // namespace hgemmsim::timing

#include "sim/functional/checks/shared_memory_checks.hpp"

#include <algorithm>
#include <ranges>

namespace hgemmsim::functional {

void SharedMemoryChecks::reset(U32 base, U64 bytes) {
  base_ = base;
  shadow_.reset(bytes, Hazard::Kind::unwritten);
  counted_.clear();
  reads_.clear();
}

void SharedMemoryChecks::end_copies(CopyBatch& batch) {
  for (const auto [offset, bytes] : batch) {
    for (U32 at = 0; at < bytes; at += kGranuleBytes)
      shadow_.end_copy(offset + at, std::min<U32>(bytes, kGranuleBytes));
  }
  batch.clear();
}

void SharedMemoryChecks::add_to_phase(U32 barrier, bool parity, std::shared_ptr<CopyBatch> batch) {
  // Each lane of a warp may arrive with the same batches.
  const auto is_same = [&](const CountedCopies& copies) {
    return copies.batch == batch && copies.barrier == barrier;
  };
  if (batch.use_count() == 1 || std::ranges::none_of(counted_, is_same))
    counted_.push_back({barrier, parity, std::move(batch)});
}

void SharedMemoryChecks::end_phase(U32 barrier, bool parity) {
  // A completed phase implies that the mbarrier's earlier phases are complete too.
  bool ended = false;
  for (const CountedCopies& copies : counted_ | std::views::reverse) {
    if (copies.barrier != barrier) continue;
    ended = ended || copies.parity == parity;
    if (ended) end_copies(*copies.batch);
  }
  if (ended) std::erase_if(counted_, [](const CountedCopies& one) { return one.batch->empty(); });
}

void SharedMemoryChecks::begin_read(const PendingRead& read) {
  // Replacing an earlier read of the same bytes keeps the list short in a loop that never waits.
  const auto earlier = std::ranges::find_if(reads_, [&](const PendingRead& other) {
    return other.range == read.range && other.owner == read.owner && other.factor == read.factor;
  });
  (earlier == reads_.end() ? reads_.emplace_back() : *earlier) = read;
}

void SharedMemoryChecks::end_reads(AsyncKind kind, int owner, U32 last_group) {
  std::erase_if(reads_, [&](const PendingRead& read) {
    return read.kind == kind && read.owner == owner && read.group <= last_group;
  });
}

bool SharedMemoryChecks::may_be_read(SharedRange range) const {
  return std::ranges::any_of(reads_,
                             [&](const PendingRead& read) { return read.range.overlaps(range); });
}

const PendingRead* SharedMemoryChecks::reader_of(SharedRange range) const {
  for (const PendingRead& read : reads_) {
    if (!read.range.overlaps(range)) continue;
    if (!read.factor) return &read;
    bool overlaps = false;
    read.factor->for_each_row([&](U32 /*group*/, U32 /*row*/, U32 address) {
      overlaps = overlaps || range.overlaps({address - base_, kGranuleBytes});
    });
    if (overlaps) return &read;
  }
  return nullptr;
}

}  // namespace hgemmsim::functional

// WarpChecker: tracks asynchronous copies from their issue to the wait that covers them.
#include <algorithm>

#include "sim/functional/checks/warp_checker.hpp"
#include "sim/sync/cluster_sync.hpp"

namespace hgemmsim::functional {

void WarpChecker::on_copy(const Area& shared, const LaneAddresses& targets, LaneMask reading) {
  if (watching_) check_address(instruction().address, reading);
  check_pending_reads(shared, frame_->enabled, targets);
  const U32 group = groups_.open(AsyncKind::copies);
  if (copies_.empty() || copies_.back().first != group || !last_copies_open_) {
    const std::size_t expected = copies_.empty() ? kWarpSize : copies_.back().second->size();
    copies_.emplace_back(group, std::make_shared<CopyBatch>()).second->reserve(expected);
    last_copies_open_ = true;
  }
  CopyBatch& batch = *copies_.back().second;
  ShadowMemory& memory = shared_of(frame_->block->rank).shadow();
  const U32 bytes = instruction().access_bytes;
  Hazard::Side copier = side(0);
  const int first_thread = copier.thread;
  for_each_bit(frame_->enabled, [&](int lane) {
    const auto offset = static_cast<U32>(targets[lane] - shared.start);
    copier.thread = first_thread + lane;
    memory.begin_copy(offset, bytes, copier);
    batch.push_back({offset, bytes});
  });
}

void WarpChecker::on_counted_write(int lane, int rank, const Signal& signal, U64 state, U32 address,
                                   U32 bytes) {
  SharedMemoryChecks& memory = shared_of(rank);
  const SharedRange range{(address & kSharedOffsetMask) - code_->program().shared_base, bytes};
  check_pending_reads(lane, memory, range);
  const Hazard::Side copier = side(lane);
  for (U32 at = 0; at < bytes; at += kGranuleBytes)
    memory.shadow().begin_copy(range.offset + at, std::min<U32>(bytes, kGranuleBytes), copier);
  memory.add_to_phase(signal.barrier, Mbarrier::from_state(state).parity,
                      std::make_shared<CopyBatch>(1, range));
}

void WarpChecker::on_copy_from_global(int lane, const Area& global, const std::byte* from,
                                      const std::byte* to, U32 bytes) {
  const ByteMask unwritten = unwritten_in_global(global, from, bytes);
  if (unwritten == 0) return;
  const auto [memory, offset] = locate_shared(to);
  memory.shadow().taint(offset, ShadowBytes::poison(unwritten, offset),
                        origin_in_global(lane, global, from, unwritten));
}

void WarpChecker::on_copy_from_shared(int lane, const std::byte* from, const std::byte* to,
                                      U32 bytes) {
  const SharedLocation source = locate_shared(from);
  const SharedLocation target = locate_shared(to);
  if (source.memory.shadow().is_defined(source.offset, bytes)) return;
  for (U32 at = 0; at < bytes; at += kGranuleBytes) {
    const ShadowBytes shadow = source.memory.shadow().read(source.offset + at, kGranuleBytes);
    if (shadow.undefined == 0) continue;
    const U32 first = source.offset + at + std::countr_zero(shadow.undefined);
    target.memory.shadow().taint(target.offset + at, shadow,
                                 source.memory.shadow().origin(first, side(lane)));
  }
}

bool WarpChecker::on_bulk_store(int lane, const std::byte* from, U32 bytes, const Area& global) {
  const auto [memory, offset] = locate_shared(from);
  memory.begin_read({.kind = AsyncKind::bulk_stores,
                     .owner = frame_->warp,
                     .group = groups_.open(AsyncKind::bulk_stores),
                     .range = {offset, bytes},
                     .reader = side(lane)});
  return !memory.shadow().is_defined(offset, bytes) ||
         (instruction().modifiers.accumulate && may_be_unwritten(*frame_, global));
}

void WarpChecker::on_bulk_store_bytes(int lane, const std::byte* from, const Area& global,
                                      const std::byte* to, U32 bytes) {
  const auto [memory, offset] = locate_shared(from);
  if (const ByteMask undefined = memory.shadow().undefined_bytes(offset, bytes); undefined != 0) {
    report(memory.shadow().origin(offset + std::countr_zero(undefined), side(lane)), lane,
           Effect::stored);
  }
  if (!instruction().modifiers.accumulate) return;
  if (const ByteMask unwritten = unwritten_in_global(global, to, bytes); unwritten != 0)
    report(origin_in_global(lane, global, to, unwritten), lane, Effect::stored);
}

void WarpChecker::check_initialised(int lane, U32 barrier) {
  if (frame_->block->launch->has_allocator_state && is_allocator_state(barrier)) return;
  const U32 offset = (barrier & kSharedOffsetMask) - code_->program().shared_base;
  ShadowMemory& memory = shared_of(barrier >> kRankShift).shadow();
  if (instruction().opcode == Opcode::mbarrier_init) {
    memory.write(offset, sizeof(U64), side(lane));
  } else if (memory.undefined_bytes(offset, sizeof(U64)) != 0) {
    report({.kind = Hazard::Kind::uninitialised_mbarrier, .access = side(lane), .address = offset});
  }
}

void WarpChecker::on_wait(const LaneAddresses& barriers, const LaneAddresses& parities) {
  const std::array entries = {barriers, parities};
  append_signals(instruction(), frame_->enabled, entries.data(), waits_);
  for (const Signal& wait : waits_) check_initialised(std::countr_zero(wait.lanes), wait.barrier);
  has_waited_ = true;
}

void WarpChecker::on_signal(int lane, const Signal& signal, U64 state) {
  check_initialised(lane, signal.barrier);
  if (instruction().modifiers.after_products) {
    tensor_checks().commit(open_tcgen05_group(), signal.barrier,
                           Mbarrier::from_state(state).parity);
    ++tcgen05_commits_;
  }
  if (!instruction().modifiers.after_copies) return;
  // The warp's earlier copies are now covered by this mbarrier phase, as well as by their groups.
  std::erase_if(copies_, [](const auto& copies) { return copies.second->empty(); });
  last_copies_open_ = false;
  for (const auto& [group, batch] : copies_)
    shared_of(signal.rank())
        .add_to_phase(signal.barrier, Mbarrier::from_state(state).parity, batch);
}

void WarpChecker::fail_wait(LaneMask lanes) {
  for (Signal& wait : waits_) wait.lanes &= ~lanes;
}

void WarpChecker::follow_group_waits(bool enabled) {
  groups_.follow_waits(instruction(), enabled);
  end_copies(groups_.awaited(AsyncKind::copies));
  shared_of(frame_->block->rank)
      .end_reads(AsyncKind::bulk_stores, frame_->warp, groups_.awaited(AsyncKind::bulk_stores));
  has_waited_ = has_waited_ || instruction().opcode == Opcode::wgmma_wait;
}

void WarpChecker::end_copies(U32 last_group) {
  for (; !copies_.empty() && copies_.front().first <= last_group; copies_.pop_front())
    shared_of(frame_->block->rank).end_copies(*copies_.front().second);
}

/// Applies the mbarrier or wgmma wait that ended the last chunk. It takes effect only on resuming,
/// since other warps run while the warp waits.
void WarpChecker::end_waits() {
  has_waited_ = false;
  SharedMemoryChecks& memory = shared_of(frame_->block->rank);
  for (const Signal& wait : waits_) {
    if (wait.lanes == 0) continue;
    memory.end_phase(wait.barrier, wait.count != 0);
    // The mbarrier of a pair also counts copies into the other block.
    if (code_->program().uses_pairs)
      shared_of(frame_->block->rank ^ 1).end_phase(wait.barrier, wait.count != 0);
    end_tcgen05_groups(wait);
  }
  waits_.clear();
  if (instruction().opcode != Opcode::wgmma_wait) return;
  const U32 group = groups_.awaited(AsyncKind::wgmma);
  memory.end_reads(AsyncKind::wgmma, frame_->warp / kWarpgroupWarps, group);
  end_register_flights(group);
}

}  // namespace hgemmsim::functional

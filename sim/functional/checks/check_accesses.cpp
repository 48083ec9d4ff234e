// WarpChecker: propagates undefined values through loads, stores and atomics.
#include <algorithm>
#include <cstring>
#include <map>

#include "sim/base/written_bytes.hpp"
#include "sim/functional/checks/warp_checker.hpp"
#include "sim/isa/operand_access.hpp"

namespace hgemmsim::functional {
namespace {

/// The register and lane that hold one word of the data at a lane's address. For ldmatrix and
/// stmatrix, each matrix row is spread over four lanes.
struct WordLocation {
  int row, lane;
};
WordLocation locate_word(bool is_matrix, int lane, int word) {
  return is_matrix ? WordLocation{lane / 8, lane % 8 * 4 + word} : WordLocation{word, lane};
}

bool is_bitwise(Reduction reduction) {
  return reduction == Reduction::bit_and || reduction == Reduction::bit_or ||
         reduction == Reduction::bit_xor;
}

std::byte apply_bitwise(Reduction reduction, std::byte a, std::byte b) {
  if (reduction == Reduction::bit_and) return a & b;
  return reduction == Reduction::bit_or ? a | b : a ^ b;
}

}  // namespace

SharedMemoryChecks& WarpChecker::shared_of(int rank) const {
  return frame_->block->cluster->checks[rank];
}

WarpChecker::SharedLocation WarpChecker::locate_shared(const std::byte* byte) const {
  const BlockState& block = *frame_->block;
  const U64 own_offset = byte - block.shared_of(block.rank).data();
  if (own_offset < block.shared_bytes) return {shared_of(block.rank), static_cast<U32>(own_offset)};
  const U64 offset = byte - block.shared_of(0).data();
  return {shared_of(offset / block.shared_bytes), static_cast<U32>(offset % block.shared_bytes)};
}

/// The shadow of an area of shared or local memory; null for global and constant memory.
inline ShadowMemory* WarpChecker::shadow_of(const Area& area) {
  if (area.space == Space::shared) return &locate_shared(area.data).memory.shadow();
  return area.space == Space::local ? &local_ : nullptr;
}

ByteMask WarpChecker::unwritten_in_global(const Area& area, const std::byte* place,
                                          U32 bytes) const {
  const WrittenBytes* written = frame_->block->launch->global.partly_written(area.region);
  const ByteMask unwritten =
      written == nullptr ? 0 : written->unwritten_mask(place - area.data, bytes);
  WriteLog* overlay = unwritten == 0 ? nullptr : overlay_of(*frame_, area);
  return overlay == nullptr ? unwritten : unwritten & ~overlay->written_bytes(place, bytes);
}

Origin WarpChecker::origin_in_global(int lane, const Area& area, const std::byte* place,
                                     ByteMask bytes) const {
  return {Hazard::Kind::unwritten_global, side(lane), std::nullopt,
          area.start + (place - area.data) + std::countr_zero(bytes)};
}

void WarpChecker::on_load(const Area& area, LaneMask lanes, const LaneAddresses& addresses) {
  accessed_ = true;
  const auto keep = [&](int lane, const ShadowBytes& shadow, const auto& origin) {
    if (shadow.undefined == 0) return;
    if (loaded_lanes_ == 0) origin_ = origin();
    loaded_.resize(kWarpSize);
    loaded_[lane] = shadow;
    loaded_lanes_ |= 1U << lane;
  };
  if (ShadowMemory* memory = shadow_of(area)) {
    if (memory->all_defined()) return;
    const U64 pitch = area.space == Space::local ? local_pitch_ : 0;
    for_each_bit(memory->suspect_lanes(addresses, lanes, area.start, pitch), [&](int lane) {
      const U64 offset = addresses[lane] - area.start + lane * pitch;
      const ShadowBytes shadow = memory->read(offset, step_bytes());
      keep(lane, shadow, [&] {
        Origin origin = memory->origin(offset + std::countr_zero(shadow.undefined), side(lane));
        if (origin.access.pc == pc_) origin.address -= lane * pitch;
        return origin;
      });
    });
  } else if (may_be_unwritten(*frame_, area)) {
    for_each_bit(lanes, [&](int lane) {
      const std::byte* place = area.place(lane, addresses[lane]);
      const ByteMask unwritten = unwritten_in_global(area, place, step_bytes());
      keep(lane, ShadowBytes::poison(unwritten, addresses[lane] - area.start),
           [&] { return origin_in_global(lane, area, place, unwritten); });
    });
  }
}

/// Copies a load's result into the shadow registers, with shadow values for its undefined bytes.
void WarpChecker::deliver_loaded(const Step& step) {
  const Frame& shadow = registers_.shadow_frame();
  const std::size_t matrices = moved_matrices(instruction());
  const std::size_t rows = matrices != 0 ? matrices : divide_up<U32>(step_bytes(), 4);
  for (std::size_t i = 0; i < rows; ++i) shadow.write(step.out[i], frame_->row(step.out[i]));
  for_each_bit(std::exchange(loaded_lanes_, 0), [&](int lane) {
    for_each_bit(loaded_[lane].undefined, [&](int byte) {
      const WordLocation place = locate_word(matrices != 0, lane, byte / 4);
      U32& word = shadow.target(step.out[place.row])[place.lane];
      std::as_writable_bytes(std::span(&word, 1))[byte % 4] = loaded_[lane].bytes[byte];
    });
  });
  shadowing_ = true;
}

/// The bytes in which a lane's store differs in the shadow execution.
ShadowBytes WarpChecker::stored_shadow(int lane, const Slot* data) {
  const U32 bytes = step_bytes();
  if ((poisoned_ >> lane & 1) != 0) return ShadowBytes::poison(first_bytes(bytes), 0);
  ShadowBytes stored;
  if (!shadowing_) return stored;
  const Frame& shadow = registers_.shadow_frame();
  for (U32 byte = 0; byte < bytes; ++byte) {
    const WordLocation place =
        locate_word(instruction().opcode == Opcode::stmatrix, lane, byte / 4);
    const auto byte_in = [&](const Frame& frame) {
      return static_cast<std::byte>(frame.row(data[place.row])[place.lane] >> byte % 4 * 8);
    };
    stored.bytes[byte] = byte_in(shadow);
    if (stored.bytes[byte] != byte_in(*frame_)) stored.undefined |= 1U << byte;
  }
  return stored;
}

void WarpChecker::on_store(const Area& area, LaneMask lanes, const LaneAddresses& addresses,
                           const Slot* data) {
  accessed_ = true;
  const LaneMask suspects = shadowing_ ? lanes : lanes & poisoned_;
  ShadowMemory* memory = shadow_of(area);
  if (memory == nullptr) {
    for_each_bit(suspects, [&](int lane) {
      if (stored_shadow(lane, data).undefined != 0) report(origin_, lane, Effect::stored);
    });
    return;
  }
  const U64 pitch = area.space == Space::local ? local_pitch_ : 0;
  const auto offset = [&](int lane) { return addresses[lane] - area.start + lane * pitch; };
  if (area.space == Space::shared) check_pending_reads(area, lanes, addresses);
  if (!memory->all_defined()) {
    const U32 bytes = instruction().access_bytes;
    for_each_bit(memory->suspect_lanes(addresses, lanes, area.start, pitch),
                 [&](int lane) { memory->write(offset(lane), bytes, side(lane)); });
  }
  for_each_bit(suspects,
               [&](int lane) { memory->taint(offset(lane), stored_shadow(lane, data), origin_); });
}

/// Applies an and, or or xor to the shadow word too, as it can define single bits. Cooperative
/// groups clear the barriers of tiles wider than a warp in this way.
void WarpChecker::follow_bitwise_atomic(const Area& shared, LaneMask lanes,
                                        const LaneAddresses& addresses, const Row& operands) {
  using Word = std::array<std::byte, 4>;
  ShadowMemory& memory = *shadow_of(shared);
  const Reduction reduction = instruction().modifiers.reduction;
  std::map<U64, Word> real_words;  // As the lanes so far will leave them.
  for_each_bit(lanes, [&](int lane) {
    const U64 offset = addresses[lane] - shared.start;
    const ShadowBytes old = memory.read(offset, sizeof(Word));
    if (old.undefined == 0) return;
    const auto [entry, is_first] = real_words.try_emplace(offset);
    Word& real = entry->second;
    if (is_first) std::memcpy(real.data(), shared.place(lane, addresses[lane]), sizeof real);
    origin_ = memory.origin(offset + std::countr_zero(old.undefined), side(lane));
    loaded_.resize(kWarpSize);
    loaded_[lane] = old;
    loaded_lanes_ |= 1U << lane;

    ShadowBytes stored;
    for (std::size_t i = 0; i < real.size(); ++i) {
      const auto operand = static_cast<std::byte>(operands[lane] >> 8 * i);
      real[i] = apply_bitwise(reduction, real[i], operand);
      stored.bytes[i] = apply_bitwise(reduction, old.bytes[i], operand);
      if (stored.bytes[i] != real[i]) stored.undefined |= old.undefined & 1U << i;
    }
    memory.write(offset, sizeof(Word), side(lane));
    memory.taint(offset, stored, origin_);
  });
}

void WarpChecker::on_atomic(const Area& area, LaneMask lanes, const LaneAddresses& addresses,
                            Slot operand) {
  accessed_ = true;
  shadowing_ = false;
  const Instruction& atom = instruction();
  const bool replaces = atom.modifiers.reduction == Reduction::exchange;
  // Before sm_90, copies arrive at an mbarrier by this atomic. The matching wait cannot be
  // recognised, so the copies count as complete here.
  if (atom.modifiers.reduction == Reduction::arrive) end_copies(groups_.open(AsyncKind::copies));
  LaneMask undefined_operands = poisoned_;
  for (const Operand& source : atom.sources) undefined_operands |= find_undefined(source, lanes);
  if (area.space == Space::shared && is_bitwise(atom.modifiers.reduction) &&
      atom.access_bytes == 4 && undefined_operands == 0)
    return follow_bitwise_atomic(area, lanes, addresses, frame_->row(operand));

  // No shadow value is computed: an undefined input poisons the whole result or stored value.
  ShadowMemory* memory = shadow_of(area);
  const U64 pitch = area.space == Space::local ? local_pitch_ : 0;
  for_each_bit(lanes, [&](int lane) {
    const std::byte* place = area.place(lane, addresses[lane]);
    const U64 offset = addresses[lane] - area.start + lane * pitch;
    const ByteMask old = memory != nullptr ? memory->undefined_bytes(offset, atom.access_bytes)
                                           : unwritten_in_global(area, place, atom.access_bytes);
    if (old != 0) {
      poison_results(1U << lane, memory != nullptr
                                     ? memory->origin(offset + std::countr_zero(old), side(lane))
                                     : origin_in_global(lane, area, place, old));
    }
    const bool poisons = (undefined_operands >> lane & 1) != 0 || (old != 0 && !replaces);
    if (memory == nullptr) {
      if (poisons) report(origin_, lane, Effect::stored);
      return;
    }
    if (old != 0) memory->write(offset, atom.access_bytes, side(lane));
    if (poisons)
      memory->taint(offset, ShadowBytes::poison(first_bytes(atom.access_bytes), offset), origin_);
  });
}

void WarpChecker::check_pending_reads(const Area& area, LaneMask lanes,
                                      const LaneAddresses& addresses) {
  const SharedMemoryChecks& memory = locate_shared(area.data).memory;
  if (!memory.has_reads()) return;
  const U32 bytes = instruction().access_bytes;
  U32 first = UINT32_MAX;
  U32 last = 0;
  for_each_bit(lanes, [&](int lane) {
    first = std::min<U32>(first, addresses[lane] - area.start);
    last = std::max<U32>(last, addresses[lane] - area.start);
  });
  if (!memory.may_be_read({first, last - first + bytes})) return;
  for_each_bit(lanes, [&](int lane) {
    check_pending_reads(lane, memory, {static_cast<U32>(addresses[lane] - area.start), bytes});
  });
}

void WarpChecker::check_pending_reads(int lane, const SharedMemoryChecks& memory,
                                      SharedRange range) const {
  if (const PendingRead* read = memory.reader_of(range)) {
    report({.kind = Hazard::Kind::write_after_read,
            .access = side(lane),
            .other = read->reader,
            .address = std::max(range.offset, read->range.offset)});
  }
}

}  // namespace hgemmsim::functional

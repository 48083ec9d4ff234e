#include "sim/trace/event_codec.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "sim/trace/varint.hpp"

namespace hgemmsim {
namespace {

/// The ways in which an event can differ from its prediction. Their fields follow in this order.
enum Misprediction : std::uint8_t {
  other_pc = 1,
  other_active = 2,
  none_enabled = 4,
  some_enabled = 8,
  other_flags = 16,
  other_access = 32,  ///< Shifted left by one for the second entry of addresses.
};

/// How a record gives its pattern. Entry N of the pattern table has code first_known_pattern + N.
enum PatternCode : std::uint8_t { same_pattern, new_pattern, first_known_pattern };

/// Calls `visit` with each field of `last` and the same one of `copy`.
template <class Visit>
void for_each_field(BulkCopy& last, const BulkCopy& copy, Visit visit) {
  visit(last.address, copy.address);
  visit(last.row_bytes, copy.row_bytes);
  for (std::size_t i = 0; i < copy.repeats.size(); ++i) {
    visit(last.repeats[i].count, copy.repeats[i].count);
    visit(last.repeats[i].pitch, copy.repeats[i].pitch);
  }
  visit(last.bytes, copy.bytes);
  visit(last.barrier, copy.barrier);
  visit(last.multicast, copy.multicast);
}

}  // namespace

AccessSites::AccessSites(const EventRules& rules) : first_{0} {
  for (const EventRule& rule : rules) first_.push_back(first_.back() + rule.address_count());
}

AddressPredictor::Access AddressPredictor::predict(std::uint32_t site) const {
  const Site& state = sites_[site];
  return state.seen ? Access{state.base + state.step, state.pattern} : last_;
}

void AddressPredictor::learn(std::uint32_t site, Access access) {
  Site& state = sites_[site];
  state = {access.base, state.seen ? access.base - state.base : 0, access.pattern, true};
  last_ = access;
}

std::uint32_t AddressPredictor::add_pattern(const LaneAddresses& offsets) {
  newest_ = (newest_ + 1) % kPatterns;
  if (newest_ == patterns_.size()) patterns_.emplace_back();
  patterns_[newest_] = offsets;
  return newest_;
}

EventEncoder::EventEncoder(const EventRules& rules, const AccessSites& sites)
    : rules_(rules), sites_(sites), predictor_(sites.count()) {}

int EventEncoder::add_event(const TraceEvent& event, const LaneAddresses* addresses,
                            const BulkCopy* copies) {
  const EventRule& rule = rules_[event.pc];
  std::uint8_t mispredictions = 0;
  const auto note = [&](Misprediction misprediction, std::uint64_t field) {
    mispredictions |= misprediction;
    put_varint(fields_, field);
  };
  if (event.pc != next_pc_) note(other_pc, zigzag(std::uint64_t{event.pc} - next_pc_));
  if (event.active != active_) note(other_active, event.active);
  if (event.enabled == 0) {
    mispredictions |= none_enabled;
  } else if (event.enabled != event.active) {
    note(some_enabled, event.enabled);
  }
  if (event != rule.usual_event(event.pc, event.active, event.enabled))
    note(other_flags, event.flags | std::uint64_t{event.value} << 16);
  const int entries = (event.flags & TraceEvent::has_addresses) != 0 ? rule.address_count() : 0;
  for (int entry = 0; entry < entries; ++entry) {
    if (add_access(sites_.first_of(event.pc) + entry, event.enabled, addresses[entry]))
      mispredictions |= other_access << entry;
  }
  for (int i = 0; i < rule.copy_count(event); ++i) {
    mispredictions |= other_access;
    add_copy(event.pc, copies[i]);
  }
  next_pc_ = event.pc + 1;
  active_ = event.active;
  if (mispredictions == 0) {
    ++run_;
  } else {
    end_run(mispredictions);
  }
  return entries;
}

bool EventEncoder::add_access(std::uint32_t site, LaneMask enabled,
                              const LaneAddresses& addresses) {
  const AddressPredictor::Access expected = predictor_.predict(site);
  AddressPredictor::Access access{addresses[std::countr_zero(enabled) % kWarpSize],
                                  expected.pattern};
  LaneAddresses offsets;
  for (int lane = 0; lane < kWarpSize; ++lane)
    offsets[lane] = (enabled >> lane & 1) != 0 ? addresses[lane] - access.base : 0;

  const std::vector<LaneAddresses>& patterns = predictor_.patterns();
  const bool keeps_pattern = offsets == patterns[expected.pattern];
  const bool mispredicted = !keeps_pattern || access.base != expected.base;
  if (mispredicted) put_varint(fields_, zigzag(access.base - expected.base));
  if (keeps_pattern) {
    if (mispredicted) put_varint(fields_, same_pattern);
  } else if (const auto known = std::ranges::find(patterns, offsets); known != patterns.end()) {
    access.pattern = known - patterns.begin();
    put_varint(fields_, first_known_pattern + access.pattern);
  } else {
    access.pattern = predictor_.add_pattern(offsets);
    put_varint(fields_, new_pattern);
    for (int lane = 1; lane < kWarpSize; ++lane)
      put_varint(fields_, zigzag(offsets[lane] - offsets[lane - 1]));
  }
  predictor_.learn(site, access);
  return mispredicted;
}

void EventEncoder::add_copy(std::uint32_t pc, const BulkCopy& copy) {
  for_each_field(last_copies_[pc], copy, [&](auto& last, std::uint64_t field) {
    put_varint(fields_, zigzag(field - std::exchange(last, field)));
  });
}

void EventEncoder::end_run(std::uint8_t mispredictions) {
  put_varint(bytes_, std::exchange(run_, 0));
  put_varint(bytes_, mispredictions);
  bytes_ += fields_;
  fields_.clear();
}

EventDecoder::EventDecoder(const EventRules& rules, const AccessSites& sites)
    : rules_(rules), sites_(sites), predictor_(sites.count()) {}

void EventDecoder::append(TraceChunk& chunk) {
  if (run_ == 0 && mispredictions_ == 0) {
    run_ = take();
    mispredictions_ = take();
    if ((run_ == 0 && mispredictions_ == 0) || mispredictions_ >= other_access << 2)
      throw BadEventCode();
  }
  std::uint64_t mispredictions = 0;
  if (run_ > 0) {
    --run_;
  } else {
    mispredictions = std::exchange(mispredictions_, 0);
  }
  const auto has = [&](int misprediction) { return (mispredictions & misprediction) != 0; };

  const std::uint64_t pc = next_pc_ + (has(other_pc) ? unzigzag(take()) : 0);
  if (pc >= rules_.size()) throw BadEventCode();
  next_pc_ = pc + 1;
  if (has(other_active)) active_ = take();
  LaneMask enabled = has(none_enabled) ? 0 : active_;
  if (has(some_enabled)) enabled = take();
  const EventRule& rule = rules_[pc];
  TraceEvent& event = chunk.events.emplace_back(rule.usual_event(pc, active_, enabled));
  if (has(other_flags)) {
    const std::uint64_t field = take();
    event.flags = field;
    event.value = field >> 16;
  }
  for (int i = 0; i < rule.copy_count(event); ++i) chunk.copies.push_back(take_copy(pc));
  if ((event.flags & TraceEvent::has_addresses) == 0) return;
  for (int entry = 0; entry < rule.address_count(); ++entry) {
    append_access(sites_.first_of(pc) + entry, has(other_access << entry),
                  chunk.addresses.emplace_back());
  }
}

BulkCopy EventDecoder::take_copy(std::uint32_t pc) {
  BulkCopy& copy = last_copies_[pc];
  for_each_field(copy, copy, [&](auto& field, auto /*same*/) { field += unzigzag(take()); });
  return copy;
}

std::uint64_t EventDecoder::take() {
  const std::optional<std::uint64_t> value = take_varint(bytes_);
  if (!value) throw BadEventCode();
  return *value;
}

void EventDecoder::append_access(std::uint32_t site, bool mispredicted, LaneAddresses& addresses) {
  AddressPredictor::Access access = predictor_.predict(site);
  if (mispredicted) access.base += unzigzag(take());
  const std::uint64_t code = mispredicted ? take() : std::uint64_t{same_pattern};
  if (code == new_pattern) {
    LaneAddresses offsets{};
    for (int lane = 1; lane < kWarpSize; ++lane)
      offsets[lane] = offsets[lane - 1] + unzigzag(take());
    access.pattern = predictor_.add_pattern(offsets);
  } else if (code != same_pattern) {
    if (code - first_known_pattern >= predictor_.patterns().size()) throw BadEventCode();
    access.pattern = code - first_known_pattern;
  }
  predictor_.learn(site, access);
  const LaneAddresses& offsets = predictor_.patterns()[access.pattern];
  for (int lane = 0; lane < kWarpSize; ++lane) addresses[lane] = access.base + offsets[lane];
}

}  // namespace hgemmsim

#include "sim/trace/regrouped_warps.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "sim/base/error.hpp"

namespace hgemmsim {
namespace {

/// Reads a recorded warp one event at a time.
class EventCursor {
 public:
  EventCursor(const TraceFile& file, WarpId id) : file_(&file), reader_(file.open_warp(id)) {
    reader_->next(chunk_);
  }

  bool at_end() const { return next_ == chunk_.events.size(); }
  bool is_at_last() const { return chunk_.finished && next_ + 1 == chunk_.events.size(); }
  const TraceEvent& event() const { return chunk_.events[next_]; }
  const EventRule& rule() const { return file_->rules()[event().pc]; }
  bool arrives() const { return (event().flags & TraceEvent::arrives) != 0; }
  std::span<const LaneAddresses> addresses() const {
    const bool has_addresses = (event().flags & TraceEvent::has_addresses) != 0;
    return std::span(chunk_.addresses)
        .subspan(next_address_, has_addresses ? rule().address_count() : 0);
  }

  void advance() {
    next_address_ += addresses().size();
    if (++next_ < chunk_.events.size() || chunk_.finished) return;
    reader_->next(chunk_);
    next_ = next_address_ = 0;
  }

 private:
  const TraceFile* file_;
  std::unique_ptr<WarpReader> reader_;
  TraceChunk chunk_;
  std::size_t next_ = 0, next_address_ = 0;
};

/// Converts a barrier's count of warps.
void recount_arrival(TraceEvent& event, int warp_size, int warps) {
  if ((event.flags & TraceEvent::arrives) == 0) return;
  BarrierArrival arrival = BarrierArrival::unpack(event.value);
  const int threads = arrival.expected_warps * kWarpSize;
  // The last warp of a block may be partial.
  arrival.expected_warps = std::min(divide_up(threads, warp_size), warps);
  if (threads % warp_size != 0 && arrival.expected_warps != warps) {
    throw InputError(fmt::format(
        "instruction {} of the trace waits for {} threads, which are no whole warps of {} lanes",
        event.pc, threads, warp_size));
  }
  event.value = arrival.pack();
}

class SplitBlock final : public BlockTrace {
 public:
  SplitBlock(const TraceFile& file, std::uint64_t block, const Launch& launch)
      : warp_size_(launch.warp_size) {
    for (int warp = 0; warp < launch.warps_per_block(); ++warp) {
      const int thread = warp * warp_size_;
      warps_.push_back({EventCursor(file, {block, thread / kWarpSize}), thread % kWarpSize,
                        static_cast<LaneMask>(launch.lanes_of(warp))});
    }
  }

  void next(int warp, TraceChunk& chunk) override {
    Part& part = warps_[warp];
    chunk.clear();
    while (!chunk.finished && chunk.events.size() < kChunkEvents) {
      const EventRule& rule = part.cursor.rule();
      const std::size_t before = chunk.events.size();
      take_event(part, chunk);
      chunk.finished = part.live == 0 || part.cursor.at_end();
      if (chunk.events.size() > before && rule.ends_chunk(chunk.events.back())) return;
    }
  }
  void resolve(int /*warp*/, Cycle /*issued*/) override {}

 private:
  struct Part {
    EventCursor cursor;
    int first_lane;
    LaneMask live;

    LaneMask own(LaneMask lanes) const { return lanes >> first_lane & live; }
  };

  void take_event(Part& part, TraceChunk& chunk) const {
    EventCursor& cursor = part.cursor;
    TraceEvent event = cursor.event();
    event.active = part.own(event.active);
    event.enabled = part.own(event.enabled);
    // An arrival counts for the whole recorded warp, and so does its last exit.
    if (event.enabled == 0 && (cursor.arrives() || cursor.is_at_last()))
      event.active = event.enabled = part.live;
    if (event.enabled == 0) event.flags = event.value = 0;
    if (event.enabled != 0) {
      for (const LaneAddresses& entry : cursor.addresses())
        std::copy_n(entry.begin() + part.first_lane, warp_size_,
                    chunk.addresses.emplace_back().begin());
    }
    if (cursor.rule().exits()) part.live &= ~event.enabled;
    recount_arrival(event, warp_size_, static_cast<int>(warps_.size()));
    cursor.advance();
    const LaneMask going_on = cursor.at_end() ? 0 : part.own(cursor.event().active);
    if (going_on == 0 || going_on == event.active) event.flags &= ~TraceEvent::diverged;
    if (event.active != 0) chunk.events.push_back(event);
  }

  int warp_size_;
  std::vector<Part> warps_;
};

class MergedBlock final : public BlockTrace {
 public:
  MergedBlock(const TraceFile& file, std::uint64_t block) : rules_(file.rules()) {
    for (int warp = 0; warp < file.header().launch.warps_per_block(); ++warp)
      halves_.emplace_back(file, WarpId{block, warp});
  }

  void next(int warp, TraceChunk& chunk) override {
    const std::size_t first = 2 * static_cast<std::size_t>(warp);
    const std::span halves =
        std::span(halves_).subspan(first, std::min<std::size_t>(2, halves_.size() - first));
    chunk.clear();
    for (std::size_t count = 0; count < kChunkEvents && !chunk.finished; ++count) {
      take_instruction(halves, chunk);
      chunk.finished = std::ranges::all_of(halves, &EventCursor::at_end);
      if (rules_[chunk.events.back().pc].ends_chunk(chunk.events.back())) return;
    }
  }
  void resolve(int /*warp*/, Cycle /*issued*/) override {}

 private:
  /// A half that has reached a barrier waits until the other has reached one too.
  static std::tuple<bool, bool, std::uint32_t> turn_of(const EventCursor& half) {
    if (half.at_end()) return {true, true, 0};
    return {false, half.arrives(), half.event().pc};
  }

  void take_instruction(std::span<EventCursor> halves, TraceChunk& chunk) const {
    const auto turn = std::min(turn_of(halves.front()), turn_of(halves.back()));
    const bool is_joint = halves.size() == 2 && turn_of(halves[0]) == turn_of(halves[1]);
    const bool arrive_apart = !is_joint && std::ranges::all_of(halves, [](const EventCursor& half) {
      return !half.at_end() && half.arrives();
    }) && halves.size() == 2;
    if (arrive_apart && halves[0].event().value != halves[1].event().value) {
      throw InputError(
          fmt::format("instructions {} and {} of the trace hold two warps at different barriers, "
                      "so those cannot be one warp of 64 lanes",
                      halves[0].event().pc, halves[1].event().pc));
    }
    for (EventCursor& half : halves) {
      if (turn_of(half) != turn && !arrive_apart) continue;
      TraceEvent& event = chunk.events.emplace_back(half.event());
      if (&half != halves.data()) event.flags |= TraceEvent::upper_half;
      std::ranges::copy(half.addresses(), std::back_inserter(chunk.addresses));
      half.advance();
    }
    TraceEvent& last = chunk.events.back();
    // The warp arrives when its second half does.
    if (arrive_apart) chunk.events[chunk.events.size() - 2].flags &= ~TraceEvent::arrives;
    if (is_joint) {
      TraceEvent& first = chunk.events[chunk.events.size() - 2];
      last.flags |= first.flags & ~TraceEvent::has_addresses;
      last.value = std::max(first.value, last.value);
      first.flags = (first.flags & TraceEvent::has_addresses) | TraceEvent::continued;
      if (!halves[0].at_end() && !halves[1].at_end() &&
          halves[0].event().pc != halves[1].event().pc)
        last.flags |= TraceEvent::diverged;
    }
    recount_arrival(last, kMaxWarpSize, divide_up(static_cast<int>(halves_.size()), 2));
  }

  const EventRules& rules_;
  std::vector<EventCursor> halves_;
};

}  // namespace

std::unique_ptr<BlockTrace> open_regrouped_block(const TraceFile& file, std::uint64_t block,
                                                 int warp_size) {
  if (warp_size > kWarpSize) return std::make_unique<MergedBlock>(file, block);
  Launch launch = file.header().launch;
  launch.warp_size = warp_size;
  return std::make_unique<SplitBlock>(file, block, launch);
}

}  // namespace hgemmsim

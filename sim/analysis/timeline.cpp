#include "sim/analysis/timeline.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <tuple>

#include "sim/base/text.hpp"

namespace hgemmsim::analysis {
namespace {

/// The tracks that follow those of the sub-cores' tensor cores.
enum OtherUnit : std::uint8_t { kBanksTrack, kLoadsTrack, kCopiesTrack };

/// Makes a unit's busy intervals disjoint. The issue of a wgmma overlaps the work of earlier ones.
void remove_overlaps(std::vector<Span>& spans) {
  Cycle free = 0;
  for (Span& span : spans) {
    span.from = std::max(span.from, free);
    free = std::max(free, span.until);
  }
}

}  // namespace

TimelineRecorder::TimelineRecorder(const GpuConfig& gpu, TimingOptions& timing,
                                   const TimelineWindow& window)
    : follows_block_(!window.sm),
      sub_cores_(gpu.sm.sub_cores),
      room_(window.max_spans),
      timeline_{window.sm.value_or(0), window.from, window.from + window.cycles} {
  if (window.sm >= gpu.sm.count)
    throw InputError({"--sm"},
                     fmt::format("the GPU has {}, numbered from 0", counted(gpu.sm.count, "SM")));
  timing.observer = this;
  timing.observed_sm = window.sm;
  for (int sub_core = 0; sub_core < sub_cores_; ++sub_core)
    timeline_.units.push_back({fmt::format("tensor cores {}", sub_core)});
  timeline_.units.push_back({"banks"});
  timeline_.units.push_back({"global loads", true});
  timeline_.units.push_back({"copies", true});
}

void TimelineRecorder::on_warp_start(WarpSlot warp, std::uint64_t block, int index, Cycle start) {
  if (program_ == nullptr) return;
  Resident& resident = residents_[{warp.sub_core, warp.slot}];
  retire(resident);
  resident = {{warp, block, index}, start - start_};
}

void TimelineRecorder::on_cycles(WarpSlot warp, std::uint32_t pc, Stall reason, Cycle from,
                                 Cycle until) {
  if (program_ == nullptr) return;
  Resident& resident = residents_.at({warp.sub_core, warp.slot});
  for (const Span& span : {Span{resident.heard_until, from - start_, pc, Stall::wait},
                           Span{from - start_, until - start_, pc, reason}}) {
    add(resident.track.spans, span);
    add_to_bins(span);
  }
  resident.heard_until = until - start_;
  timeline_.end = std::max(timeline_.end, resident.heard_until);
}

void TimelineRecorder::on_activity(WarpSlot warp, std::uint32_t pc, Activity activity, Cycle from,
                                   Cycle until) {
  if (program_ == nullptr) return;
  const Instruction& instruction = program_->instructions[pc];
  const auto add_to = [&](int unit) {
    add(timeline_.units[unit].spans, {from - start_, until - start_, pc});
  };
  if (activity == Activity::pipe) {
    // One thread's tcgen05 operation keeps the tensor cores of all sub-cores busy.
    for (int sub_core = 0; sub_core < sub_cores_ && instruction.pipe == Pipe::tensor; ++sub_core)
      if (sub_core == warp.sub_core || is_tcgen05_work(instruction.opcode)) add_to(sub_core);
  } else if (activity == Activity::banks) {
    add_to(sub_cores_ + kBanksTrack);
  } else if (instruction.opcode == Opcode::cp_async || copies_in_bulk(instruction.opcode)) {
    add_to(sub_cores_ + kCopiesTrack);
  } else if (instruction.opcode == Opcode::ld && instruction.address.space != Space::shared &&
             instruction.address.space != Space::constant) {
    add_to(sub_cores_ + kLoadsTrack);
  }
}

void TimelineRecorder::add(std::vector<Span>& spans, Span span) {
  span.from = std::max(span.from, timeline_.from);
  if (span.from >= std::min(span.until, timeline_.until)) return;
  spans.push_back(span);
  // Stalls may be reported early or late, but an issue is reported in its own cycle, so the window
  // ends at an issue.
  if (room_ > 0) --room_;
  if (room_ == 0 && span.reason == Stall::selected && span.until == span.from + 1)
    timeline_.until = std::min(timeline_.until, span.until);
}

void TimelineRecorder::add_to_bins(Span span) {
  constexpr Cycle kMaxBins = 400;
  std::vector<GroupCycles>& bins = timeline_.bins;
  Cycle& width = timeline_.bin_cycles;
  for (; span.until > kMaxBins * width; width *= 2) {
    std::vector<GroupCycles> wider(divide_up<std::size_t>(bins.size(), 2));
    for (std::size_t bin = 0; bin < bins.size(); ++bin)
      std::ranges::transform(wider[bin / 2], bins[bin], wider[bin / 2].begin(), std::plus{});
    bins = std::move(wider);
  }
  bins.resize(std::max<std::size_t>(bins.size(), divide_up(span.until, width)));
  const auto group = static_cast<int>(stall_words(span.reason).group);
  while (span.from < span.until) {
    const Cycle bin = span.from / width;
    const Cycle next = std::min(span.until, (bin + 1) * width);
    bins[bin][group] += next - span.from;
    span.from = next;
  }
}

void TimelineRecorder::retire(Resident& warp) {
  if (!warp.track.spans.empty()) timeline_.warps.push_back(std::move(warp.track));
}

Timeline TimelineRecorder::finish() {
  for (auto& [slot, warp] : residents_) retire(warp);
  if (timeline_.end == 0)
    throw InputError({"--sm"}, fmt::format("SM {} got no block of this launch", timeline_.sm));
  if (timeline_.from >= timeline_.end) {
    throw InputError({"--from"}, fmt::format("the last warp of SM {} ends at cycle {}",
                                             timeline_.sm, with_commas(timeline_.end)));
  }
  timeline_.until = std::min(timeline_.until, timeline_.end);
  const auto clip = [&](std::vector<Span>& spans) {
    for (Span& span : spans) span.until = std::min(span.until, timeline_.until);
    std::erase_if(spans, [](const Span& span) { return span.from >= span.until; });
  };
  for (WarpTrack& warp : timeline_.warps) clip(warp.spans);
  for (UnitTrack& unit : timeline_.units) {
    std::ranges::stable_sort(unit.spans, {}, &Span::from);
    if (!unit.overlaps) remove_overlaps(unit.spans);
    clip(unit.spans);
  }
  const auto is_empty = [](const auto& track) { return track.spans.empty(); };
  std::erase_if(timeline_.warps, is_empty);
  std::erase_if(timeline_.units, is_empty);
  std::ranges::sort(timeline_.warps, {}, [](const WarpTrack& warp) {
    return std::tuple(warp.slot.sub_core, warp.slot.slot, warp.spans.front().from);
  });
  return std::move(timeline_);
}

std::vector<int> stack_spans(const std::vector<Span>& spans) {
  std::vector<Cycle> free;
  std::vector<int> rows;
  for (const Span& span : spans) {
    const auto row = std::ranges::find_if(free, [&](Cycle time) { return time <= span.from; });
    rows.push_back(row - free.begin());
    (row == free.end() ? free.emplace_back() : *row) = span.until;
  }
  return rows;
}

}  // namespace hgemmsim::analysis

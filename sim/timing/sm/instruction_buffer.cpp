#include "sim/timing/sm/instruction_buffer.hpp"

#include <algorithm>
#include <utility>

#include "sim/isa/operand_access.hpp"
#include "sim/timing/sm/access_analysis.hpp"

namespace hgemmsim::timing {
namespace {

/// The 64 addresses of an instruction's entry in the two halves of a warp. Either may be null.
WideAddresses join_halves(const LaneAddresses* lower, const LaneAddresses* upper) {
  WideAddresses joined{};
  if (lower != nullptr) std::ranges::copy(*lower, joined.begin());
  if (upper != nullptr) std::ranges::copy(*upper, joined.begin() + kWarpSize);
  return joined;
}

}  // namespace

void InstructionBuffer::start(BlockTrace& trace, int warp, std::uint64_t local_base, int rank) {
  next_ = end_ = nullptr;
  finished_ = false;
  live_ = 0;
  ahead_from_ = ahead_until_ = 0;
  trace_ = &trace;
  warp_ = warp;
  rank_ = rank;
  local_base_ = local_base;
}

std::size_t InstructionBuffer::refill(const Program& program, const GpuConfig& gpu,
                                      Workspace& workspace) {
  trace_->next(warp_, workspace.chunk);
  if (gpu.isa.warp_size > kWarpSize) return take_wide_chunk(program, gpu, workspace);
  return call_optimised([&] { return take_chunk(program, gpu, workspace); });
}

std::size_t InstructionBuffer::take_wide_chunk(const Program& program, const GpuConfig& gpu,
                                               Workspace& workspace) {
  const TraceChunk& chunk = workspace.chunk;
  finished_ = chunk.finished;
  steps_.clear();
  lines_.clear();
  const LaneAddresses* addresses = chunk.addresses.data();
  WarpMask active = 0;
  WarpMask enabled = 0;
  std::array<const LaneAddresses*, 2> halves{};
  for (const TraceEvent& event : chunk.events) {
    const Instruction& instruction = program.instructions[event.pc];
    active |= WarpMask{event.active} << event.first_lane();
    enabled |= WarpMask{event.enabled} << event.first_lane();
    if ((event.flags & TraceEvent::has_addresses) != 0)
      halves[event.first_lane() / kWarpSize] =
          std::exchange(addresses, addresses + address_entries(instruction.opcode));
    if (event.is_continued()) continue;

    Step& step = steps_.emplace_back(Step{event.pc, event.flags, event.value});
    InstructionStatistics& statistics = workspace.instructions[event.pc];
    ++statistics.executions;
    statistics.active_lanes += std::popcount(active) - kWarpSize;
    statistics.enabled_lanes += std::popcount(enabled) - kWarpSize;
    if (enabled == 0) step.flags |= Step::kNoData;
    if ((event.flags & TraceEvent::diverged) != 0) ++statistics.divergent_branches;
    if (halves[0] != nullptr || halves[1] != nullptr) {
      std::array<WideAddresses, 2> entries;
      for (int i = 0; i < address_entries(instruction.opcode); ++i)
        entries[i] = join_halves(halves[0] != nullptr ? halves[0] + i : nullptr,
                                 halves[1] != nullptr ? halves[1] + i : nullptr);
      AccessAnalysis<WideAddresses>{instruction, gpu,    workspace, local_base_,
                                    step,        lines_, program,   rank_}
          .run(entries.data(), enabled);
    }
    active = enabled = 0;
    halves = {};
  }
  next_ = steps_.data();
  end_ = next_ + steps_.size();
  next_line_ = lines_.data();
  return steps_.size();
}

std::size_t InstructionBuffer::take_chunk(const Program& program, const GpuConfig& gpu,
                                          Workspace& workspace) {
  TraceChunk& chunk = workspace.chunk;
  finished_ = chunk.finished;
  if (steps_.size() < chunk.events.size()) steps_.resize(chunk.events.size());
  lines_.clear();
  signals_.clear();
  copies_.swap(chunk.copies);
  next_signal_ = next_copy_ = 0;
  const LaneAddresses* addresses = chunk.addresses.data();
  InstructionStatistics* const all_statistics = workspace.instructions.data();
  LaneMask live = live_;
  Step* end = steps_.data();
  for (const TraceEvent& event : chunk.events) {
    Step* const step = end++;
    *step = {event.pc, event.flags, event.value};
    InstructionStatistics& statistics = all_statistics[event.pc];
    ++statistics.executions;
    live |= event.active;
    if (event.enabled != kAllLanes) {
      if (event.enabled == 0) step->flags |= Step::kNoData;
      statistics.active_lanes -= kWarpSize - count_lanes(event.active);
      statistics.enabled_lanes -= kWarpSize - count_lanes(event.enabled);
      if (program.instructions[event.pc].opcode == Opcode::exit) live &= ~event.enabled;
    }
    if (event.flags == 0) continue;
    if (event.active != live) step->flags |= Step::kDiverged;
    if ((event.flags & TraceEvent::diverged) != 0) ++statistics.divergent_branches;
    if ((event.flags & TraceEvent::has_addresses) != 0) {
      const Instruction& instruction = program.instructions[event.pc];
      if ((event.flags & TraceEvent::signals) != 0) {
        step->value = per_access(append_signals(instruction, event.enabled, addresses, signals_));
        addresses += 2;
      } else {
        const AccessAnalysis<LaneAddresses> analysis{instruction, gpu,    workspace, local_base_,
                                                     *step,       lines_, program,   rank_};
        addresses += analysis.run(addresses, event.enabled);
      }
    }
  }
  live_ = live;
  next_ = steps_.data();
  end_ = end;
  next_line_ = lines_.data();
  for (; ahead_from_ != ahead_until_ && !empty() && next_->pc == ahead_from_; ++ahead_from_) pop();
  if (!empty()) ahead_from_ = ahead_until_;
  return chunk.events.size();
}

void InstructionBuffer::run_ahead(std::uint32_t pc, std::uint32_t count) {
  if (steps_.size() < count) steps_.resize(count);
  for (std::uint32_t i = 0; i < count; ++i) steps_[i] = {.pc = pc + i};
  next_ = steps_.data();
  end_ = next_ + count;
  ahead_from_ = pc;
  ahead_until_ = pc + count;
}

}  // namespace hgemmsim::timing

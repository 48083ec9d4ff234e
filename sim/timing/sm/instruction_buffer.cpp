#include "sim/timing/sm/instruction_buffer.hpp"

#include <algorithm>
#include <utility>

#include "sim/isa/operand_access.hpp"

namespace hgemmsim::timing {
namespace {

int count_lanes(LaneMask lanes) { return lanes == kAllLanes ? kWarpSize : std::popcount(lanes); }

/// A count of one access's lines, wavefronts or bytes. It needs no check, since 32 lanes move at
/// most 1,024 bytes whatever the GPU's description.
constexpr std::uint16_t per_access(std::size_t count) { return static_cast<std::uint16_t>(count); }

/// Works out what one memory instruction of one warp costs.
struct AccessAnalysis {
  const Instruction& instruction;
  const GpuConfig& gpu;
  Workspace& workspace;
  std::uint64_t local_base;
  Step& step;
  std::vector<LineAccess>& lines;
  const Program& program;
  int rank;

  /// Returns how many entries of `addresses` it used.
  int run(const LaneAddresses* addresses, LaneMask lanes) const {
    const std::size_t lines_before = lines.size();
    const bool is_copy = instruction.opcode == Opcode::cp_async;
    step.wavefronts = 0;
    if (is_copy) {
      copy(addresses[0], addresses[1], lanes);
    } else if (instruction.address.space == Space::generic) {
      generic(*addresses, lanes);
    } else {
      in_space(instruction.address.space, *addresses, lanes);
    }
    step.lines = per_access(lines.size() - lines_before);
    if (step.lines == 0) step.wavefronts = std::max<std::uint16_t>(step.wavefronts, 1);
    return is_copy ? 2 : 1;
  }

  void in_space(Space space, const LaneAddresses& addresses, LaneMask lanes) const {
    if (lanes == 0) return;
    if (space == Space::shared) shared(addresses, lanes);
    if (space == Space::global) global(addresses, lanes);
    if (space == Space::local) local(addresses, lanes);
    if (space == Space::constant) constant(addresses, lanes);
  }

  void generic(const LaneAddresses& addresses, LaneMask lanes) const {
    LaneMask in_shared = 0;
    LaneMask in_local = 0;
    for_each_bit(lanes, [&](int lane) {
      in_shared |= LaneMask{addresses[lane] >> 32 == kSharedWindow >> 32} << lane;
      in_local |= LaneMask{addresses[lane] >> 32 == kLocalWindow >> 32} << lane;
    });
    in_space(Space::shared, addresses, in_shared);
    in_space(Space::local, addresses, in_local);
    in_space(Space::global, addresses, lanes & ~in_shared & ~in_local);
  }

  Wavefronts wavefronts(Space space, const LaneAddresses& addresses, LaneMask lanes,
                        BankAccess access) const {
    WavefrontMemo& memo = workspace.memos[2 * step.pc + (space == Space::shared ? 0 : 1)];
    return memo.count(addresses, lanes, instruction.access_bytes, access, gpu.shared.banks);
  }

  void shared(const LaneAddresses& addresses, LaneMask lanes) const {
    BankAccess access = BankAccess::plain;
    if (instruction.opcode == Opcode::ld) access = BankAccess::shared_load;
    if (instruction.opcode == Opcode::atom) access = BankAccess::unmerged;
    if (const std::size_t matrices = moved_matrices(instruction); matrices > 0) {
      const std::size_t rows = 8 * std::min<std::size_t>(matrices, 4);
      lanes &= kAllLanes >> (kWarpSize - rows);
      if (lanes == 0) return;
    }
    const auto first = static_cast<std::uint32_t>(addresses[std::countr_zero(lanes)]);
    const bool may_be_remote =
        instruction.address.space == Space::generic || program.isa == Isa::ptx;
    if (may_be_remote && rank_named(first, program, rank) != rank) step.flags |= Step::kRemote;
    const Wavefronts cost = wavefronts(Space::shared, addresses, lanes, access);
    step.wavefronts += cost.actual;
    ++workspace.counters.shared_accesses;
    InstructionStatistics& statistics = workspace.instructions[step.pc];
    statistics.shared_wavefronts += cost.actual;
    statistics.shared_wavefronts_ideal += cost.ideal;
    if (cost.colliding != 0)
      statistics.worst_conflict =
          std::max(statistics.worst_conflict, {cost.actual, cost.colliding});
  }

  template <class Memo>
  Memo& own(std::vector<std::unique_ptr<Memo>>& memos) const {
    if (memos[step.pc] == nullptr) memos[step.pc] = std::make_unique<Memo>();
    return *memos[step.pc];
  }

  void count_sectors(int sectors) const {
    workspace.instructions[step.pc].global_sectors += sectors;
    if (instruction.opcode == Opcode::st) {
      workspace.counters.global_store_sectors += sectors;
    } else if (instruction.opcode != Opcode::atom) {
      workspace.counters.global_load_sectors += sectors;
    }
  }

  void global(const LaneAddresses& addresses, LaneMask lanes) const {
    const std::size_t lines_before = lines.size();
    const int sectors = own(workspace.coalescers).coalesce(addresses, lanes, lines);
    count_sectors(sectors);
    step.wavefronts += wavefronts(Space::global, addresses, lanes, BankAccess::plain).actual;
    const int bytes = count_lanes(lanes) * instruction.access_bytes;
    if (bytes < sectors * kSectorBytes) step.flags |= Step::kPartialSectors;
    if (instruction.opcode == Opcode::st)
      step.value = per_access(bytes / (lines.size() - lines_before));
  }

  void copy(const LaneAddresses& from, const LaneAddresses& to, LaneMask lanes) const {
    // A lane that only writes zeros has no source address.
    LaneMask reading = lanes;
    std::uint64_t any_zero = 0;
    for (const std::uint64_t address : from) any_zero |= address - 1;
    if (any_zero >> 63 != 0)
      for_each_bit(lanes, [&](int lane) { reading &= ~(LaneMask{from[lane] == 0} << lane); });
    if (!instruction.modifiers.bypass_l1) {
      const std::size_t lines_before = lines.size();
      count_sectors(own(workspace.coalescers).coalesce(from, reading, lines));
      // A wavefront moves data from one line of L1, so rows from different lines never conflict.
      const Wavefronts to_write = wavefronts(Space::shared, to, lanes, BankAccess::unmerged);
      const std::size_t sources = lines.size() - lines_before;
      step.wavefronts = per_access(
          std::cmp_less(sources, to_write.ideal) || sources == 1 ? to_write.actual : sources);
      return;
    }
    // Data from L2 fills the array beside the loads' wavefronts, but zeros pass through the banks.
    const int sectors = own(workspace.copies).split(from, to, reading, lines);
    count_sectors(sectors);
    workspace.counters.l1_miss_sectors += sectors;
    step.flags |= Step::kCounted;
    if (reading != lanes)
      step.wavefronts =
          per_access(wavefronts(Space::shared, to, lanes & ~reading, BankAccess::unmerged).actual +
                     (reading == 0 ? 1 : 0));
  }

  /// Word w of all lanes shares a line, so lanes at one offset coalesce and never conflict.
  void local(const LaneAddresses& offsets, LaneMask lanes) const {
    step.flags |= Step::kLocal;
    for (int word = 0; word * 4 < instruction.access_bytes; ++word) {
      LaneAddresses addresses;
      for (int lane = 0; lane < kWarpSize; ++lane) {
        const std::uint64_t index = static_cast<std::uint32_t>(offsets[lane]) / 4 + word;
        addresses[lane] = local_base + index * kLineBytes + std::int64_t{lane} * 4;
      }
      coalesce(addresses, lanes, lines);
      ++step.wavefronts;
    }
  }

  void constant(const LaneAddresses& addresses, LaneMask lanes) const {
    while (lanes != 0) {
      const std::uint64_t address = addresses[std::countr_zero(lanes)];
      for_each_bit(lanes,
                   [&](int lane) { lanes &= ~(LaneMask{addresses[lane] == address} << lane); });
      ++step.wavefronts;
    }
  }
};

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
  return call_optimised([&] { return take_chunk(program, gpu, workspace); });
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
        const AccessAnalysis analysis{instruction, gpu,    workspace, local_base_,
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

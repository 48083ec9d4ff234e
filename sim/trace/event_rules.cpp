#include "sim/trace/event_rules.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <optional>

#include "sim/isa/default_pipe.hpp"
#include "sim/trace/bulk_copy.hpp"

namespace hgemmsim {
namespace {

/// The value of a source operand, if it is an immediate.
std::optional<std::uint64_t> literal_source(const Instruction& instruction, std::size_t position) {
  if (position >= instruction.sources.size()) return std::nullopt;
  const Operand& source = instruction.sources[position];
  return source.kind == Operand::Kind::immediate ? std::optional(source.value) : std::nullopt;
}

const char* access_fault(const Instruction& instruction) {
  const Space space = instruction.address.space;
  const bool copies = instruction.opcode == Opcode::cp_async;
  if (space == Space::none) return "this instruction needs a memory space and an address";
  if (!std::has_single_bit(instruction.access_bytes) ||
      instruction.access_bytes > widest_access(instruction))
    return "a lane accesses 1, 2, 4, 8 or 16 bytes, or loads or stores 32 in global memory";
  if (copies && (space != Space::global || instruction.copy_to.space != Space::shared))
    return "the spaces of a copy are cp.async.shared.global";
  if (!copies && instruction.copy_to.space != Space::none) return "only cp.async has two addresses";
  if (space == Space::constant && instruction.opcode != Opcode::ld)
    return "constant memory can only be loaded, by ld";
  if (instruction.opcode != Opcode::ldmatrix && instruction.opcode != Opcode::stmatrix)
    return nullptr;
  if (space != Space::shared && space != Space::generic) return "matrices lie in shared memory";
  const std::size_t matrices = moved_matrices(instruction);
  const bool whole =
      std::has_single_bit(matrices) && matrices <= 4 && instruction.access_bytes == 16;
  return whole ? nullptr : "ldmatrix and stmatrix move 1, 2 or 4 matrices with rows of 16 bytes";
}

const char* copy_fault(const BulkCopy& copy, std::uint64_t blocks) {
  std::uint64_t bytes = copy.row_bytes;
  for (const BulkCopy::Repeat& repeat : copy.repeats) {
    if (repeat.count == 0) return "a copy has at least one row";
    bytes = std::min<std::uint64_t>(bytes * repeat.count, ~0U);
  }
  if (bytes > copy.bytes || copy.bytes > kSharedOffsetMask)
    return "a copy's size is at least that of its rows, and under 16 MiB";
  if (copy.barrier >> kRankShift >= blocks || copy.multicast >> blocks != 0)
    return "a copy names a block that the cluster does not have";
  return nullptr;
}

}  // namespace

const char* instruction_fault(const Instruction& instruction) {
  const Pipe usual = default_pipe(instruction);
  const auto is_fixed = [](Pipe pipe) { return pipe == Pipe::memory || pipe == Pipe::tensor; };
  if (instruction.pipe != usual && (is_fixed(usual) || is_fixed(instruction.pipe)))
    return "an instruction cannot be moved to or from the memory pipe or the tensor pipe";
  if (instruction.passes == 0) return "an instruction makes at least one pass";
  const Opcode opcode = instruction.opcode;
  if (accesses_memory(opcode)) return access_fault(instruction);
  if (copies_in_bulk(opcode)) return bulk_copy_fault(instruction);
  if (uses_mbarrier(opcode))
    return instruction.address.space == Space::shared ? nullptr
                                                      : "an mbarrier lies in shared memory";
  if ((opcode == Opcode::wgmma_wait || opcode == Opcode::cp_bulk_wait) &&
      !literal_source(instruction, 0))
    return "a wait for groups takes a number";
  if (uses_register_pool(instruction) && literal_source(instruction, 0).value_or(~0U) > 256)
    return "setmaxnreg takes a number of registers, up to 256";
  if (instruction.address.space != Space::none) return "this operation takes no address";

  const MatrixShape& shape = instruction.shape;
  if (multiplies_matrices(opcode) && shape.m * shape.n * shape.k == 0)
    return "mma needs a shape, such as .m16n8k16";
  if (instruction.opcode == Opcode::wait_counter &&
      (literal_source(instruction, 0).value_or(kNoCounter) >= kScoreboards ||
       !literal_source(instruction, 1)))
    return "wait_counter takes two numbers: a scoreboard from 0 to 5, and a count";
  if (is_block_barrier(instruction.opcode) && literal_source(instruction, 0) >= kBlockBarriers)
    return "a block has barriers 0 to 15";
  return nullptr;
}

EventRule::EventRule(const Instruction& instruction)
    : opcode_(instruction.opcode),
      alignment_(instruction.access_bytes),
      pair_(instruction.modifiers.pair),
      multicast_(instruction.modifiers.multicast) {
  address_count_ = address_entries(opcode_);
  if (address_count_ > 0) flags_ = TraceEvent::has_addresses;
  if (is_asynchronous(opcode_)) flags_ |= TraceEvent::signals;
  if (copies_in_bulk(opcode_)) value_ = 1;
  if (has_mbarrier()) addressing_lanes_ = 0;
  if (const std::size_t matrices = moved_matrices(instruction); matrices > 0)
    addressing_lanes_ = first_lanes(8 * matrices);
  if (sleeps())
    value_ = std::min<std::uint64_t>(literal_source(instruction, 0).value_or(0), 0xffff);
  if (is_block_barrier(opcode_)) {
    const bool has_threads = instruction.sources.size() > (opcode_ == Opcode::bar_red ? 2 : 1);
    const std::uint64_t threads = has_threads ? literal_source(instruction, 1).value_or(0) : 0;
    flags_ = TraceEvent::arrives;
    value_ = BarrierArrival{static_cast<int>(literal_source(instruction, 0).value_or(0)),
                            static_cast<int>(threads / kWarpSize)}
                 .pack();
  }
}

const char* EventRule::event_fault(const TraceEvent& event, LaneMask warp_lanes) const {
  if (event.active == 0) return "no lane of the warp is active";
  if ((event.active & ~warp_lanes) != 0) return "a lane that the warp does not have is active";
  if ((event.enabled & ~event.active) != 0) return "a lane is on but not active";
  if (event.flags >= 2 * TraceEvent::at_once) return "an event has an unknown flag";
  const auto has = [&](TraceEvent::Flag flag) { return (event.flags & flag) != 0; };
  if (has(TraceEvent::has_addresses) != (address_count_ > 0 && event.enabled != 0))
    return "an event has addresses if, and only if, a lane accesses memory";
  const bool may_signal = is_asynchronous(opcode_) && event.enabled != 0;
  const bool must_signal =
      may_signal && opcode_ != Opcode::cluster_arrive && opcode_ != Opcode::setmaxnreg;
  if (has(TraceEvent::signals) ? !may_signal : must_signal)
    return "an event signals if, and only if, a lane carries out an asynchronous operation";
  if ((has(TraceEvent::may_fail) || has(TraceEvent::at_once)) && !waits_for_mbarrier(opcode_))
    return "only a wait for an mbarrier can fail";
  if (has(TraceEvent::arrives) && !is_block_barrier(opcode_))
    return "only bar.sync, bar.arrive and bar.red arrive at a barrier";
  if (has(TraceEvent::diverged) && opcode_ != Opcode::bra && opcode_ != Opcode::call &&
      opcode_ != Opcode::brx && opcode_ != Opcode::ret && opcode_ != Opcode::exit)
    return "only a branch can diverge";
  if (has(TraceEvent::ordered) &&
      (opcode_ != Opcode::atom || event.enabled == 0 || has(TraceEvent::timed)))
    return "only an atom with an enabled lane can be ordered, and then it is not timed";
  if (has(TraceEvent::timed) && (exits() || is_block_barrier(opcode_)))
    return "an exit or a barrier cannot be timed";
  return nullptr;
}

const char* EventRule::signal_fault(const TraceChunk& chunk, const Launch& launch) const {
  const TraceEvent& event = chunk.events.back();
  const std::uint64_t blocks = launch.cluster.count();
  if (pair_ && blocks % 2 != 0) return "an operation of a pair needs clusters of an even size";
  if (allocates() && event.value > kTmemColumns) return "a block allocates at most 512 columns";
  for (const BulkCopy& copy : std::span(chunk.copies).last(copy_count(event))) {
    if (const char* fault = copy_fault(copy, blocks)) return fault;
  }
  bool sound = true;
  for_each_bit(has_mbarrier() ? event.enabled : 0, [&](int lane) {
    const std::uint64_t address = chunk.addresses[chunk.addresses.size() - 2][lane];
    sound &= address % 8 == 0 && address >> kRankShift < blocks;
    const auto count = static_cast<std::uint32_t>(chunk.addresses.back()[lane]);
    sound &= !multicast_ || count >> kMulticastShift >> blocks == 0;
  });
  return sound ? nullptr : "an mbarrier lies at a multiple of 8, in a block of the cluster";
}

std::string EventRule::address_fault(const TraceEvent& event,
                                     const LaneAddresses& addresses) const {
  LaneMask misaligned = 0;
  for (int lane = 0; lane < kWarpSize; ++lane)
    misaligned |= LaneMask{(addresses[lane] & (alignment_ - 1)) != 0} << lane;
  misaligned &= event.enabled & addressing_lanes_;
  if (misaligned == 0) return "";
  const int lane = std::countr_zero(misaligned);
  return fmt::format("lane {} accesses {} bytes at {:#x}, which is not a multiple of {}", lane,
                     alignment_, addresses[lane], alignment_);
}

}  // namespace hgemmsim

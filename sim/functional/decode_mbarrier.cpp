// Execution keeps each mbarrier's state in shared memory, because mbarrier.arrive returns it.
#include <fmt/format.h>

#include <cstring>

#include "sim/functional/asynchronous.hpp"
#include "sim/functional/checks/warp_checker.hpp"
#include "sim/functional/decoders.hpp"
#include "sim/functional/lane_math.hpp"
#include "sim/functional/memory_areas.hpp"
#include "sim/isa/operand_access.hpp"

namespace hgemmsim::functional {
namespace {

constexpr int kMbarrierBytes = 8;

/// A lane's mbarrier operand in trace form. `a` and `b` are the instruction's sources, or the two
/// words of a state.
U64 mbarrier_operand(const Instruction& instruction, int lane, U32 a, U32 b) {
  if (instruction.opcode == Opcode::mbarrier_arrive) return arrival_operand(a, b);
  // SASS computes the whole state word, in which too large a count corrupts other fields.
  const bool whole_state = type_words(instruction.type) == 2;
  const std::int64_t count = whole_state ? Mbarrier::from_state(join_words(a, b)).expected : a;
  if (count == 0 || count > Mbarrier::kMaxCount ||
      (whole_state && Mbarrier{count, count}.state() != join_words(a, b)))
    throw LaneFault{lane, "gives an mbarrier a count that is not from 1 to 2^20 - 1"};
  return count;
}

/// The operand of a tcgen05.commit that arrives once in each block of `ranks`.
U64 multicast_operand(const Frame& frame, int lane, U32 ranks) {
  const U64 blocks = frame.block->launch->launch.cluster.count();
  if (ranks == 0 || ranks >> blocks != 0) {
    throw LaneFault{lane,
                    fmt::format("multicasts to {:#x} in a cluster of {} blocks", ranks, blocks)};
  }
  return arrival_operand(ranks << kMulticastShift | 1, 0);
}

void require_own_mbarrier(const Frame& frame, int lane, U64 barrier) {
  if (barrier >> kRankShift != static_cast<U64>(frame.block->rank))
    throw LaneFault{lane, "can only arrive at the mbarrier of another block"};
}

/// Records a wait. The timing model decides when it ends, and reports a failure afterwards.
void run_mbarrier_wait(const Step& step, Frame& frame) {
  const Row& addresses = frame.row(step.in[0]);
  const Row& phases = frame.row(step.in[1]);
  LaneAddresses barriers{};
  LaneAddresses parities{};
  const auto locate = [&](int lane) {
    const U32 barrier = locate_mbarrier(frame, lane, addresses[lane]);
    require_own_mbarrier(frame, lane, barrier);
    return barrier;
  };
  U32 differences = ~frame.enabled;
  for (const U32 address : addresses) differences |= address ^ addresses[0];
  if (differences == 0) {
    barriers.fill(locate(0));
    for (int lane = 0; lane < kWarpSize; ++lane) parities[lane] = phases[lane] >> 31;
  } else {
    for_each_bit(frame.enabled, [&](int lane) {
      barriers[lane] = locate(lane);
      parities[lane] = phases[lane] >> 31;
    });
  }
  frame.addresses->push_back(barriers);
  frame.addresses->push_back(parities);
  if (frame.checker != nullptr) frame.checker->on_wait(barriers, parities);
  frame.write_predicate(step.out[0], kAllLanes);
}

void run_mbarrier(const Step& step, Frame& frame) {
  const Instruction& instruction = *step.instruction;
  const Row& addresses = frame.row(step.in[0]);
  LaneAddresses barriers{};
  LaneAddresses operands{};
  Row low{};
  Row high{};
  int previous = -1;
  for_each_bit(frame.enabled, [&](int lane) {
    barriers[lane] = previous >= 0 && addresses[lane] == addresses[previous]
                         ? barriers[previous]
                         : locate_mbarrier(frame, lane, addresses[lane]);
    operands[lane] = mbarrier_operand(instruction, lane, frame.row(step.in[1])[lane],
                                      frame.row(step.in[2])[lane]);
    previous = lane;
  });
  const bool is_local = instruction.opcode != Opcode::mbarrier_arrive;
  for_each_bit(acting_lanes(instruction, frame.enabled), [&](int lane) {
    if (is_local) require_own_mbarrier(frame, lane, barriers[lane]);
    const Signal signal = signal_of(instruction, barriers[lane], operands[lane]);
    const U64 before = apply_signal(frame, lane, signal);
    if (frame.checker != nullptr && instruction.copy_to.space != Space::none) {
      frame.checker->on_counted_write(lane, signal.rank(), signal, before,
                                      frame.row(step.in[3])[lane],
                                      (instruction.sources.size() - 2) * sizeof(U32));
    }
    low[lane] = before;
    high[lane] = before >> 32;
  });
  frame.addresses->push_back(barriers);
  frame.addresses->push_back(operands);
  frame.write(step.out[0], low);
  frame.write(next_row(step.out[0]), high);
}

/// A tcgen05.commit to several blocks. The products before it are already complete.
void run_multicast_arrival(const Step& step, Frame& frame) {
  LaneAddresses barriers{};
  LaneAddresses operands{};
  for_each_bit(frame.enabled, [&](int lane) {
    barriers[lane] = locate_mbarrier(frame, lane, frame.row(step.in[0])[lane]);
    operands[lane] = multicast_operand(frame, lane, frame.row(step.in[1])[lane] & 0xffff);
  });
  for_each_bit(acting_lanes(*step.instruction, frame.enabled), [&](int lane) {
    for_each_signal(*step.instruction, barriers[lane], operands[lane],
                    [&](const Signal& signal) { apply_signal(frame, lane, signal); });
  });
  frame.addresses->push_back(barriers);
  frame.addresses->push_back(operands);
}

/// clusterlaunchcontrol.try_cancel. Its inputs are the addresses of the mbarrier and the response.
void run_work_request(const Step& step, Frame& frame) {
  const Instruction& request = *step.instruction;
  BlockState& block = *frame.block;
  const Launch& launch = block.launch->launch;
  constexpr U32 kBytes = sizeof(WorkResponse);
  const U32 ranks = request.modifiers.multicast ? low_bits(launch.cluster.count()) : 0;
  LaneAddresses barriers{};
  LaneAddresses operands{};
  for_each_bit(frame.enabled, [&](int lane) {
    barriers[lane] = locate_mbarrier(frame, lane, frame.row(step.in[0])[lane]);
    operands[lane] = arrival_operand(ranks << kMulticastShift, 0 - kBytes);
  });
  for_each_bit(acting_lanes(request, frame.enabled), [&](int lane) {
    const U32 address = frame.row(step.in[1])[lane];
    const SharedBytes own = find_shared_bytes(frame, {lane, address, kBytes, kBytes, "writes"});
    const WorkResponse response = work_response(
        launch, place_of_block(launch, block.linear_index).cluster, ++block.work_requests);
    for_each_signal(request, barriers[lane], operands[lane], [&](const Signal& signal) {
      require_running_block(frame, lane, signal.rank());
      frame.chunk->note(
          {0, address_in_block(signal.rank(), address), kBytes, true, signal.barrier});
      std::memcpy(
          block.shared_of(signal.rank()).data() + (own.data - block.shared_of(own.rank).data()),
          response.data(), kBytes);
      const U64 before = apply_signal(frame, lane, signal);
      if (frame.checker != nullptr)
        frame.checker->on_counted_write(lane, signal.rank(), signal, before, address, kBytes);
    });
  });
  frame.addresses->push_back(barriers);
  frame.addresses->push_back(operands);
}

/// What an arrival returns to a warp that runs alone. A thread that waits on the returned state
/// arrives once in each phase, so it can count the phases itself.
U64 predict_state(const Frame& frame, int lane, const Signal& signal) {
  if (signal.kind != Signal::Kind::arrive || signal.count == 0) return 0;
  LaneMask& odd = frame.block->arrival_parities[signal.barrier];
  odd ^= LaneMask{1} << lane;
  return Mbarrier{.parity = (odd >> lane & 1) == 0}.state();
}

/// The store of st.async. Its inputs are the address, then the data.
void run_counted_store(const Step& step, Frame& frame) {
  const int words = static_cast<int>(step.instruction->sources.size()) - 2;
  for_each_bit(frame.enabled, [&](int lane) {
    const LaneSpan range{lane, frame.row(step.in[0])[lane], words * sizeof(U32), 4 * words,
                         "writes"};
    const auto [place, rank] = find_shared_bytes(frame, range);
    frame.chunk->note(
        {.address = address_in_block(rank, range.address), .bytes = 4U * words, .written = true});
    for (int i = 0; i < words && !frame.block->launch->independent_warps; ++i)
      std::memcpy(place + i * sizeof(U32), &frame.row(step.in[1 + i])[lane], sizeof(U32));
  });
}

/// Emits the store of st.async, and returns the row that holds its destination addresses.
Slot decode_counted_store(StepBuilder& b) {
  const Instruction& store = b.instruction;
  const std::size_t words = store.sources.size() - 2;
  require(store.copy_to.space == Space::shared && std::has_single_bit(words) && words <= 4,
          "it stores 1, 2 or 4 words in shared memory");
  std::vector<Slot> in = {address_value(b, store.copy_to)};
  for (std::size_t i = 0; i < words; ++i) in.push_back(b.source(2 + i, Type::u32));
  b.emit(run_counted_store, {}, in);
  return in[0];
}

}  // namespace

Slot address_value(StepBuilder& b, const Address& form) {
  require(form.scale == 1, "its address is malformed");
  const bool wide = form.space != Space::shared;
  Slot sum = b.constant(form.offset);
  for (const Operand& part : {form.base, form.index}) {
    if (!part.present()) continue;
    sum = b.compute(wide ? LaneOp::add64 : LaneOp::add32,
                    {sum, b.value(part, wide ? Type::u64 : Type::u32), b.constant(0)});
  }
  return sum;
}

U32 locate_mbarrier(const Frame& frame, int lane, U32 address) {
  const SharedBytes place = find_shared_bytes(
      frame, {lane, address, kMbarrierBytes, kMbarrierBytes, "keeps an mbarrier in"});
  return address_in_block(place.rank, address);
}

U64 apply_signal(const Frame& frame, int lane, const Signal& signal) {
  if (frame.block->launch->independent_warps) return predict_state(frame, lane, signal);
  const BlockState& block = *frame.block;
  const U32 address = signal.barrier & kSharedOffsetMask;
  std::byte* place =
      block.launch->has_allocator_state && is_allocator_state(address)
          ? &block.cluster->allocator_states[signal.rank()][address - kAllocatorStateAddress]
          : block.shared_of(signal.rank()).data() + (address - block.launch->program.shared_base);
  U64 before = 0;
  std::memcpy(&before, place, sizeof before);
  if (frame.checker != nullptr) frame.checker->on_signal(lane, signal, before);
  Mbarrier barrier = Mbarrier::from_state(before);
  // The hazard checks report an mbarrier that was never initialised, and can say more about it.
  const bool seems_uninitialised = barrier.expected == 0 && !barrier.parity;
  if (frame.checker == nullptr || !seems_uninitialised) {
    if (const auto fault = barrier.range_fault(signal)) throw LaneFault{lane, *fault};
  }
  barrier.apply(signal);
  const U64 after = barrier.state();
  std::memcpy(place, &after, sizeof after);
  return before;
}

void decode_mbarrier(StepBuilder& b) {
  const Instruction& instruction = b.instruction;
  require(instruction.address.space == Space::shared, "an mbarrier lies in shared memory");
  if (instruction.opcode == Opcode::cluster_cancel) {
    return b.emit(run_work_request, {},
                  {address_value(b, instruction.address), address_value(b, instruction.copy_to)});
  }
  if (b.modifiers.multicast) {
    return b.emit(run_multicast_arrival, {},
                  {address_value(b, instruction.address), b.source(1, Type::u32)});
  }
  const Slot target =
      instruction.copy_to.space != Space::none ? decode_counted_store(b) : b.constant(0);
  const Slot address = address_value(b, instruction.address);
  if (waits_for_mbarrier(instruction.opcode)) {
    b.emit(run_mbarrier_wait, {b.predicate_destination(0)}, {address, b.source(0, Type::u32)});
    return;
  }
  const bool whole_state =
      instruction.opcode == Opcode::mbarrier_init && type_words(instruction.type) == 2;
  const Slot first = b.source(0, whole_state ? Type::u64 : Type::u32);
  Slot second = b.has_source(1) ? b.source(1, Type::u32) : b.constant(0);
  if (whole_state) second = next_row(first);
  b.emit(run_mbarrier, {b.destination(0, 2)}, {address, first, second, target});
}

}  // namespace hgemmsim::functional

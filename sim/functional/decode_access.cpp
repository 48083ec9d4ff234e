// Loads, stores, atomics and copies. The first four inputs of each step are the rows of its
// address.
#include <algorithm>
#include <cstring>

#include "sim/functional/atomics.hpp"
#include "sim/functional/checks/warp_checker.hpp"
#include "sim/functional/decoders.hpp"
#include "sim/functional/lane_math.hpp"
#include "sim/functional/memory_areas.hpp"
#include "sim/isa/operand_access.hpp"

namespace hgemmsim::functional {
namespace {

constexpr int kAddressRows = 4;

template <class Visit>
void for_each_lane(LaneMask lanes, Visit visit) {
  if (lanes != kAllLanes) return for_each_bit(lanes, visit);
  for (int lane = 0; lane < kWarpSize; ++lane) visit(lane);
}

LaneAddresses form_addresses(const Frame& frame, const Slot* rows, const Address& form) {
  LaneAddresses addresses;
  frame.block->launch->kernels.form_addresses(frame, rows, form, addresses);
  return addresses;
}

/// Records and checks the instruction's access, and calls `visit(area, lanes, addresses)`. An
/// access of 32 bytes moves its data in two steps, of which the first records and checks it all.
template <bool kIsSecondHalf = false, class Visit>
void access_memory(const Step& step, const Frame& frame, LaneMask lanes, Visit visit) {
  const Instruction& instruction = *step.instruction;
  const LaneAddresses addresses = form_addresses(frame, step.in.data(), instruction.address);
  if (!kIsSecondHalf) frame.addresses->push_back(addresses);
  const bool reads = instruction.opcode == Opcode::ld || instruction.opcode == Opcode::ldmatrix;
  const int bytes = kIsSecondHalf ? kGranuleBytes : instruction.access_bytes;
  const Access access{instruction.address, addresses, bytes, bytes, reads ? "reads" : "writes"};
  for_each_area(frame, access, lanes,
                [&](const Area& area, LaneMask inside) { visit(area, inside, addresses); });
}

/// The lanes that supply addresses: for ldmatrix and stmatrix, eight per matrix.
LaneMask addressing_lanes(const Step& step, const Frame& frame) {
  const std::size_t matrices = moved_matrices(*step.instruction);
  return matrices == 0 ? frame.enabled : low_bits(8 * matrices);
}

void check_access(const Step& step, Frame& frame) {
  access_memory(step, frame, addressing_lanes(step, frame), [](const auto&... /*unused*/) {});
}

template <int kBytes>
using Words = std::array<U32, divide_up(kBytes, 4)>;

template <int kBytes, bool kIsSecondHalf = false>
void run_load(const Step& step, Frame& frame) {
  std::array<Row*, Words<kBytes>{}.size()> rows{};
  for (std::size_t i = 0; i < rows.size(); ++i) rows[i] = &frame.target(step.out[i]);
  const auto deliver = [rows](int lane, const std::byte* from) {
    Words<kBytes> words{};
    std::memcpy(words.data(), from, kBytes);
    for (std::size_t i = 0; i < rows.size(); ++i) (*rows[i])[lane] = words[i];
  };
  access_memory<kIsSecondHalf>(
      step, frame, frame.enabled, [&](Area area, LaneMask lanes, const auto& addresses) {
        if (frame.checker != nullptr) frame.checker->on_load(area, lanes, addresses);
        WriteLog* overlay = overlay_of(frame, area);
        if (overlay == nullptr) {
          return for_each_lane(lanes,
                               [&](int lane) { deliver(lane, area.place(lane, addresses[lane])); });
        }
        for_each_bit(lanes, [&](int lane) {
          Granule data;
          overlay->read(data.data(), area.place(lane, addresses[lane]), kBytes);
          deliver(lane, data.data());
        });
      });
}

template <int kBytes, bool kIsSecondHalf = false>
void run_store(const Step& step, Frame& frame) {
  std::array<const Row*, Words<kBytes>{}.size()> rows{};
  for (std::size_t i = 0; i < rows.size(); ++i) rows[i] = &frame.row(step.in[kAddressRows + i]);
  const auto collect = [rows](int lane, std::byte* to) {
    Words<kBytes> words;
    for (std::size_t i = 0; i < rows.size(); ++i) words[i] = (*rows[i])[lane];
    std::memcpy(to, words.data(), kBytes);
  };
  access_memory<kIsSecondHalf>(
      step, frame, frame.enabled, [&](Area area, LaneMask lanes, const auto& addresses) {
        if (frame.checker != nullptr)
          frame.checker->on_store(area, lanes, addresses, &step.in[kAddressRows]);
        if (area.space != Space::global) {
          return for_each_lane(lanes,
                               [&](int lane) { collect(lane, area.place(lane, addresses[lane])); });
        }
        WriteLog& log = log_for_writing(frame, area);
        const Instruction& write = kBytes == kGranuleBytes ? granule_store() : *step.instruction;
        for_each_bit(lanes, [&](int lane) {
          collect(lane, log.add(area.place(lane, addresses[lane]), write).data());
        });
      });
}

void begin_atomic(const Frame& frame, const Step& step, const Area& area, LaneMask lanes,
                  const LaneAddresses& addresses) {
  const Instruction& atom = *step.instruction;
  if (frame.checker != nullptr)
    frame.checker->on_atomic(area, lanes, addresses, step.in[kAddressRows]);
  if (area.space != Space::global) return;
  GlobalMemory& global = frame.block->launch->global;
  global.require_contents(area.region);
  WrittenBytes* written = global.partly_written(area.region);
  if (written == nullptr || atom.destinations.empty() || !atom.destinations[0].present()) return;
  for_each_bit(lanes,
               [&](int lane) { written->mark(addresses[lane] - area.start, atom.access_bytes); });
}

/// A global atomic whose result is used bypasses the write log: it runs alone, after all logs are
/// applied. One without a result is logged like a store.
void run_atomic(const Step& step, Frame& frame) {
  const Instruction& atom = *step.instruction;
  const bool has_result = !atom.destinations.empty() && atom.destinations[0].present();
  const bool wide = type_words(atom.type) == 2;
  const auto operand = [&](int i, int lane) {
    const Slot slot = step.in[kAddressRows + i];
    return join_words(frame.row(slot)[lane], wide ? frame.row(next_row(slot))[lane] : 0);
  };
  access_memory(step, frame, frame.enabled, [&](Area area, LaneMask lanes, const auto& addresses) {
    begin_atomic(frame, step, area, lanes, addresses);
    for_each_bit(lanes, [&](int lane) {
      std::byte* place = area.place(lane, addresses[lane]);
      const std::array<U64, 2> operands = {operand(0, lane), operand(1, lane)};
      if (area.space == Space::global && !has_result) {
        log_for_writing(frame, area).add(place, atom) = std::bit_cast<Granule>(operands);
        return;
      }
      const U64 result = apply_atomic(atom, area.space, place, operands[0], operands[1]);
      frame.target(step.out[0])[lane] = result;
      if (wide) frame.target(next_row(step.out[0]))[lane] = result >> 32;
    });
  });
}

void test_non_zero(const Step& step, Frame& frame) {
  LaneMask lanes = 0;
  for (int lane = 0; lane < kWarpSize; ++lane)
    lanes |= LaneMask{frame.row(step.in[0])[lane] != 0} << lane;
  frame.write_predicate(step.out[0], lanes);
}

void run_vector_atomic(const Step& step, Frame& frame) {
  const Instruction& atom = *step.instruction;
  const bool has_result = !atom.destinations.empty() && atom.destinations[0].present();
  const int count = atom.access_bytes / 4;
  access_memory(step, frame, frame.enabled, [&](Area area, LaneMask lanes, const auto& addresses) {
    begin_atomic(frame, step, area, lanes, addresses);
    for_each_bit(lanes, [&](int lane) {
      std::byte* place = area.place(lane, addresses[lane]);
      std::array<U32, 4> words{};
      for (int i = 0; i < count; ++i) words[i] = frame.row(step.in[kAddressRows + i])[lane];
      if (area.space == Space::global && !has_result) {
        log_for_writing(frame, area).add(place, atom) = std::bit_cast<Granule>(words);
        return;
      }
      apply_vector_atomic(atom, area.space, place, words);
      for (int i = 0; i < count; ++i) frame.target(step.out[i])[lane] = words[i];
    });
  });
}

template <bool kStores>
void run_matrix_access(const Step& step, Frame& frame) {
  const LaneMask rows = addressing_lanes(step, frame);
  access_memory(step, frame, rows, [&](Area area, LaneMask lanes, const auto& addresses) {
    if (area.space != Space::shared) {
      throw LaneFault{std::countr_zero(lanes), "gives an address outside shared memory"};
    }
    if (frame.checker != nullptr) {
      kStores ? frame.checker->on_store(area, lanes, addresses, &step.in[kAddressRows])
              : frame.checker->on_load(area, lanes, addresses);
    }
    for (int first = 0; first < kWarpSize && lanes >> first != 0; first += 8) {
      const Row& source = frame.row(step.in[kAddressRows + first / 8]);
      Row& target = frame.target(step.out[first / 8]);
      for (int i = 0; i < 8; ++i) {
        if ((lanes >> (first + i) & 1) == 0) continue;
        std::byte* row = area.place(0, addresses[first + i]);
        kStores ? std::memcpy(row, &source[4 * i], kGranuleBytes)
                : std::memcpy(&target[4 * i], row, kGranuleBytes);
      }
    }
  });
}

/// How many bytes each lane of a cp.async reads, and which lanes read none or only some.
struct CopySizes {
  LaneMask whole = 0;
  LaneMask partial = 0;
  Row bytes;
};

// After the two addresses, a cp.async step's inputs are the read predicate and the source size.
CopySizes copy_sizes(const Step& step, const Frame& frame) {
  const LaneMask reading = frame.enabled & frame.predicate(step.in[2 * kAddressRows]);
  CopySizes sizes{reading, 0, frame.row(step.in[2 * kAddressRows + 1])};
  if (step.instruction->sources.empty()) return sizes;
  const U32 size = step.instruction->access_bytes;
  for_each_bit(reading, [&](int lane) {
    if (sizes.bytes[lane] > size) {
      throw LaneFault{lane, "asks to read more bytes than the copy has"};
    }
    if (sizes.bytes[lane] < size) sizes.whole &= ~(1U << lane);
    if (sizes.bytes[lane] < size && sizes.bytes[lane] > 0) sizes.partial |= 1U << lane;
  });
  return sizes;
}

/// Executes cp.async. The data is copied at once; the hazard checks treat it as undefined until the
/// copy is waited for.
template <bool kMoveData>
void run_copy(const Step& step, Frame& frame) {
  const Instruction& copy = *step.instruction;
  const int size = copy.access_bytes;
  const CopySizes sizes = copy_sizes(step, frame);
  LaneAddresses from = form_addresses(frame, step.in.data(), copy.address);
  const LaneAddresses to = form_addresses(frame, &step.in[kAddressRows], copy.copy_to);
  // In a trace, a source address of 0 marks a lane that only writes zeros and causes no traffic.
  for_each_bit(frame.enabled & ~(sizes.whole | sizes.partial), [&](int lane) { from[lane] = 0; });
  frame.addresses->push_back(from);
  frame.addresses->push_back(to);

  Area shared;
  for_each_area(frame, {copy.copy_to, to, size, size, "writes"}, frame.enabled,
                [&](const Area& area, LaneMask /*lanes*/) { shared = area; });
  if (frame.checker != nullptr) frame.checker->on_copy(shared, to, sizes.whole | sizes.partial);
  for_each_bit(kMoveData ? frame.enabled & ~sizes.whole : 0,
               [&](int lane) { std::memset(shared.place(lane, to[lane]), 0, size); });
  const auto read = [&](LaneMask readers, int bytes) {
    const Access access{copy.address, from, bytes, size, "reads"};
    for_each_area(frame, access, readers, [&](Area area, LaneMask lanes) {
      if (!kMoveData) return;
      WriteLog* overlay = overlay_of(frame, area);
      const int piece = bytes == size ? size : 1;
      for_each_bit(may_be_unwritten(frame, area) ? lanes : 0, [&](int lane) {
        frame.checker->on_copy_from_global(lane, area, area.place(lane, from[lane]),
                                           shared.place(lane, to[lane]), bytes);
      });
      if (overlay == nullptr && bytes == kGranuleBytes) {
        return for_each_lane(lanes, [&, target = shared](int lane) {
          std::memcpy(target.place(0, to[lane]), area.place(0, from[lane]), kGranuleBytes);
        });
      }
      for_each_lane(lanes, [&](int lane) {
        for (int at = 0; at < bytes; at += piece) {
          std::byte* target = shared.place(lane, to[lane] + at);
          const std::byte* source = area.place(lane, from[lane] + at);
          overlay != nullptr ? overlay->read(target, source, piece)
                             : copy_access(target, source, piece);
        }
      });
    });
  };
  read(sizes.whole, size);
  for_each_bit(sizes.partial, [&](int lane) { read(1U << lane, sizes.bytes[lane]); });
}

void add_address_rows(StepBuilder& b, const Address& form, std::vector<Slot>& in) {
  require(form.space != Space::none && std::has_single_bit(form.scale), "its address is malformed");
  for (const Operand& part : {form.base, form.index}) {
    // An immediate has all 64 bits, whatever its width.
    const bool wide = part.words == 2 || part.kind == Operand::Kind::immediate;
    const Slot low = part.present() ? b.value(part, wide ? Type::u64 : Type::u32) : b.constant(0);
    in.push_back(low);
    in.push_back(wide ? next_row(low) : b.constant(0));
  }
}

void decode_copy(StepBuilder& b, std::vector<Slot>& in, bool move_data) {
  const Instruction& copy = b.instruction;
  require(copy.address.space == Space::global && copy.copy_to.space == Space::shared,
          "it copies from global to shared memory only");
  add_address_rows(b, copy.copy_to, in);
  Slot reads = kTrue;
  Slot bytes = b.constant(copy.access_bytes);
  if (b.has_source(1)) {
    const Slot low = b.compute(LaneOp::add32, {in[0], in[2], b.constant(copy.address.offset)});
    const Slot shortfall = b.compute(LaneOp::and64, {low, b.constant(copy.access_bytes - 1)});
    in[0] = b.compute(LaneOp::sub64, {b.compute(LaneOp::join, {in[0], in[1]}), shortfall});
    in[1] = next_row(in[0]);
    bytes = b.compute(LaneOp::sub32, {bytes, shortfall});
    reads = b.predicate(0, kTrue);
  } else if (b.has_source(0) && b.operand(0).kind == Operand::Kind::predicate) {
    reads = b.predicate(0, kTrue);
  } else if (b.has_source(0)) {
    bytes = b.source(0, Type::u32);
  }
  in.insert(in.end(), {reads, bytes});
  b.emit(move_data ? run_copy<true> : run_copy<false>, {}, in);
}

void decode_load(StepBuilder& b, const std::vector<Slot>& in) {
  constexpr std::array kLoads = {run_load<1>, run_load<2>, run_load<4>, run_load<8>, run_load<16>};
  const int bytes = b.instruction.access_bytes;
  std::vector<Slot> out(divide_up(bytes, 4));
  require(b.instruction.destinations.size() <= out.size(), "it has too many destinations");
  for (std::size_t i = 0; i < out.size(); ++i) out[i] = b.destination(i, 1);
  b.emit(kLoads[std::countr_zero<U32>(bytes)], out, in);
  if (bytes < 4 && is_signed_integer(b.instruction.type)) {
    b.finish(LaneOp::extend_s32, {out[0], b.constant(8 * bytes)});
  }
}

void decode_store(StepBuilder& b, std::vector<Slot>& in) {
  constexpr std::array kStores = {run_store<1>, run_store<2>, run_store<4>, run_store<8>,
                                  run_store<16>};
  const int bytes = b.instruction.access_bytes;
  for (int i = 0; i < divide_up(bytes, 4); ++i) in.push_back(b.source(i, Type::u32));
  b.emit(kStores[std::countr_zero<U32>(bytes)], {}, in);
}

void decode_wide_access(StepBuilder& b, std::vector<Slot>& in) {
  std::vector<Slot> upper_in = in;
  upper_in[0] = b.compute(LaneOp::add64, {b.compute(LaneOp::join, {in[0], in[1]}),
                                          b.constant(kGranuleBytes), b.constant(0)});
  upper_in[1] = next_row(upper_in[0]);
  const bool loads = b.instruction.opcode == Opcode::ld;
  std::array<std::vector<Slot>, 2> out;
  for (std::size_t i = 0; i < 8; ++i) {
    loads ? out[i / 4].push_back(b.destination(i, 1))
          : (i < 4 ? in : upper_in).push_back(b.source(i, Type::u32));
  }
  b.emit(loads ? run_load<kGranuleBytes> : run_store<kGranuleBytes>, out[0], in);
  b.emit(loads ? run_load<kGranuleBytes, true> : run_store<kGranuleBytes, true>, out[1], upper_in);
}

void decode_atomic(StepBuilder& b, std::vector<Slot>& in) {
  const Instruction& atom = b.instruction;
  const bool swaps = b.modifiers.reduction == Reduction::compare_and_swap;
  require(
      can_reduce(b.modifiers.reduction, atom.type) && type_bytes(atom.type) <= atom.access_bytes,
      kWrongType);
  if (is_vector_atomic(atom)) {
    require(type_bytes(atom.type) == 4 && !swaps, kWrongType);
    std::vector<Slot> out;
    for (int i = 0; 4 * i < atom.access_bytes; ++i) {
      in.push_back(b.source(i));
      out.push_back(b.destination(i, 1));
    }
    b.emit(run_vector_atomic, out, in);
  } else {
    in.push_back(b.source(0));
    in.push_back(swaps ? b.source(1) : b.constant(0));
    if (b.modifiers.reports_success && b.has_destination(0) &&
        atom.destinations[0].kind == Operand::Kind::predicate) {
      const Slot swapped = b.scratch();
      b.emit(run_atomic, std::array{swapped}, in);
      return b.emit(test_non_zero, {b.predicate_destination(0)}, {swapped});
    }
    b.emit(run_atomic, std::array{b.destination(0, type_words(atom.type))}, in);
  }
  if (!atom.destinations.empty() && atom.destinations.back().kind == Operand::Kind::predicate)
    b.emit_logic(b.predicate(atom.destinations.back()), kTrue, kTrue, kTrue, kTableA);
}

void decode_ldmatrix(StepBuilder& b, const std::vector<Slot>& in) {
  require(b.instruction.access_bytes == kGranuleBytes, "its rows must have 16 bytes");
  std::vector<Slot> out(b.instruction.destinations.size());
  for (std::size_t i = 0; i < out.size(); ++i) out[i] = b.destination(i, 1);
  b.emit(run_matrix_access<false>, out, in);
  if (!b.modifiers.transpose) return;
  for (const Slot matrix : out) b.emit(b.kernels().transpose, {matrix}, {matrix});
}

void decode_stmatrix(StepBuilder& b, std::vector<Slot>& in) {
  const std::size_t matrices = b.instruction.sources.size();
  require(
      b.instruction.access_bytes == kGranuleBytes && std::has_single_bit(matrices) && matrices <= 4,
      "it stores 1, 2 or 4 matrices with rows of 16 bytes");
  for (std::size_t i = 0; i < matrices; ++i) {
    const Slot matrix = b.source(i, Type::u32);
    in.push_back(b.modifiers.transpose ? b.scratch() : matrix);
    if (b.modifiers.transpose) b.emit(b.kernels().transpose, {in.back()}, {matrix});
  }
  b.emit(run_matrix_access<true>, {}, in);
}

}  // namespace

void decode_access(StepBuilder& b, bool move_data) {
  const Instruction& instruction = b.instruction;
  const Address& form = instruction.address;
  require(std::has_single_bit(instruction.access_bytes) &&
              instruction.access_bytes <= widest_access(instruction),
          "an access has 1, 2, 4, 8 or 16 bytes, or 32 in global memory");
  if (form.space == Space::constant) {
    require(instruction.opcode == Opcode::ld, "constant memory can only be loaded");
    const bool fixed = form.base.kind != Operand::Kind::reg && !form.index.present();
    if (fixed && form.base.value == 0) b.require_defined_constant(form.bank, form.offset);
  }
  std::vector<Slot> in;
  add_address_rows(b, form, in);
  if (instruction.opcode == Opcode::cp_async) {
    decode_copy(b, in, move_data);
  } else if (!move_data) {
    b.emit(check_access, {}, in);
  } else if (instruction.access_bytes > kGranuleBytes) {
    decode_wide_access(b, in);
  } else if (instruction.opcode == Opcode::ld) {
    decode_load(b, in);
  } else if (instruction.opcode == Opcode::st) {
    decode_store(b, in);
  } else if (instruction.opcode == Opcode::atom) {
    decode_atomic(b, in);
  } else if (instruction.opcode == Opcode::stmatrix) {
    decode_stmatrix(b, in);
  } else {
    decode_ldmatrix(b, in);
  }
}

}  // namespace hgemmsim::functional

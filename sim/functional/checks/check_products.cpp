// WarpChecker: propagates undefined values through mma and wgmma, without multiplying twice. An
// undefined element of A poisons its row of the result, and one of B its column. Lane 4r + i holds
// row r of each 8-row fragment of A, column r of one of B, and columns 2i and 2i + 1 of row r of
// the result.
#include <algorithm>

#include "sim/functional/checks/warp_checker.hpp"
#include "sim/isa/operand_access.hpp"
#include "sim/isa/types.hpp"
#include "sim/sync/cluster_sync.hpp"

namespace hgemmsim::functional {

/// The rows of A and columns of B that have an undefined element, as bit masks of eight each.
struct WarpChecker::UndefinedFactors {
  std::array<std::uint8_t, 2> rows{};
  std::array<std::uint8_t, 32> columns{};
};

namespace {

std::uint8_t quads_with_any(LaneMask lanes) {
  std::uint8_t quads = 0;
  for (int quad = 0; quad < kCoreRows; ++quad)
    quads |= ((lanes >> 4 * quad & 0xf) != 0 ? 1 : 0) << quad;
  return quads;
}

LaneMask lanes_of_rows(std::uint8_t rows) {
  LaneMask lanes = 0;
  for_each_bit(unsigned{rows}, [&](int row) { lanes |= 0xfU << 4 * row; });
  return lanes;
}

/// The lanes whose even (`parity` 0) or odd result column is in the mask `columns`.
LaneMask lanes_of_columns(std::uint8_t columns, U32 parity) {
  LaneMask lanes = 0;
  for (int i = 0; i < 4; ++i)
    lanes |= (columns >> (2 * i + parity) & 1) != 0 ? 0x11111111U << i : 0;
  return lanes;
}

/// The PTX reader turns a mov that packs or unpacks halves into a prmt.
bool only_moves_bytes(const Instruction& instruction) {
  return instruction.opcode == Opcode::mov || instruction.opcode == Opcode::prmt;
}

}  // namespace

void WarpChecker::follow_mma() {
  const Instruction& mma = instruction();
  const Operand* source = mma.sources.data();
  UndefinedFactors factors;
  for (int i = 0; i < mma.shape.a_registers; ++i)
    factors.rows[i % 2] |= quads_with_any(find_undefined(*source++, kAllLanes));
  for (int i = 0; i < mma.shape.b_registers; ++i)
    factors.columns[0] |= quads_with_any(find_undefined(*source++, kAllLanes));
  find_undefined_results(factors, source);
}

void WarpChecker::on_wgmma(const std::optional<FactorLayout>& a, const FactorLayout& b, bool adds) {
  const Instruction& wgmma = instruction();
  const Operand* source = wgmma.sources.data();
  const int a_registers = wgmma.shape.a_registers;
  UndefinedFactors factors;
  if (watching_) {
    const LaneMask descriptors = (a ? find_undefined(source[0], 1) : 0) |
                                 find_undefined(source[a_registers], 1) |
                                 find_undefined(wgmma.sources.back(), 1);
    if (descriptors != 0) report(origin_, 0, Effect::address);
    for (int i = 0; !a && i < a_registers; ++i)
      factors.rows[i % 2] |= quads_with_any(find_undefined(source[i], kAllLanes));
  }
  if (a) find_undefined_in_factor(*a, factors.rows);
  find_undefined_in_factor(b, factors.columns);
  find_undefined_results(factors, adds ? source + a_registers + 1 : nullptr);

  const U32 group = groups_.open(AsyncKind::wgmma);
  const auto begin_read = [&](const FactorLayout& factor) {
    const auto [first, end] = factor.bounds();
    const U32 base = std::min(first, code_->program().shared_base);
    shared_of(frame_->block->rank)
        .begin_read({AsyncKind::wgmma,
                     frame_->warp / kWarpgroupWarps,
                     group,
                     {first - base, end - first},
                     factor,
                     side(0)});
  };
  if (a) begin_read(*a);
  // All four warps read the same B.
  if (frame_->warp % kWarpgroupWarps == 0) begin_read(b);

  in_flight_.resize(code_->program().register_slots);
  any_in_flight_ = true;
  for (const Operand& result : wgmma.destinations) in_flight_[result.index] = {group, pc_, true};
  // PTX's registers share slots that ptxas would keep apart, so only SASS can show this hazard.
  for (int i = 0; !a && code_->program().isa == Isa::sass && i < a_registers; ++i) {
    if (source[i].kind == Operand::Kind::reg) in_flight_[source[i].index] = {group, pc_, false};
  }
}

void WarpChecker::for_each_undefined_line(int rank, const FactorLayout& factor, int lane,
                                          const std::function<void(U32)>& visit) {
  ShadowMemory& memory = shared_of(rank).shadow();
  const U32 base = code_->program().shared_base;
  const auto [first, end] = factor.bounds();
  if (first >= base && memory.is_defined(first - base, end - first)) return;
  factor.for_each_row([&](U32 group, U32 row, U32 address) {
    // A row that is out of bounds is skipped: the product itself reports it.
    if (U64{address - base} + kGranuleBytes > frame_->block->shared_bytes) return;
    const ByteMask bytes = memory.undefined_bytes(address - base, kGranuleBytes);
    if (bytes == 0) return;
    origin_ = memory.origin(address - base + std::countr_zero(bytes), side(lane));
    for_each_bit(bytes, [&](int byte) { visit(factor.line_of(group, row, byte)); });
  });
}

/// Sets the bits of the rows of A, or the columns of B, that have an undefined element.
void WarpChecker::find_undefined_in_factor(const FactorLayout& factor,
                                           std::span<std::uint8_t> undefined) {
  for_each_undefined_line(frame_->block->rank, factor, 0, [&undefined](U32 line) {
    undefined[line / kCoreRows] |= 1U << line % kCoreRows;
  });
}

/// Fills `product_` with the undefined lanes of each result register. `c` is the first register of
/// the C operand, or null if C is not added.
void WarpChecker::find_undefined_results(const UndefinedFactors& factors, const Operand* c) {
  const Instruction& product = instruction();
  const bool has_undefined_factor =
      factors.rows != decltype(factors.rows){} || factors.columns != decltype(factors.columns){};
  if (!has_undefined_factor && (c == nullptr || registers_.all_defined())) return;
  const Origin origin_of_factors = origin_;
  const bool packed = product.type == Type::f16;
  const U32 words = packed ? 2 : 4;
  bool any = has_undefined_factor;
  product_.assign(product.destinations.size(), {});
  for (U32 i = 0; i < product_.size(); ++i) {
    const LaneMask addend = c == nullptr ? 0 : find_undefined(c[i], kAllLanes);
    any = any || addend != 0;
    HalfLanes& halves = product_[i];
    halves = {addend, addend};
    if (packed && addend != 0) {
      const Row& shadow = registers_.shadow_frame().registers[c[i].index];
      registers_.prepare(c[i].index);
      for_each_bit(addend, [&](int lane) {
        const U32 differing = shadow[lane] ^ frame_->registers[c[i].index][lane];
        if (differing % (1U << 16) == 0) halves[0] &= ~(1U << lane);
        if (differing >> 16 == 0) halves[1] &= ~(1U << lane);
      });
    }
    for (U32 half = 0; has_undefined_factor && half < 2; ++half) {
      halves[half] |= lanes_of_rows(factors.rows[i % words / (words / 2)]) |
                      lanes_of_columns(factors.columns[i / words], packed ? half : i % 2);
    }
  }
  if (has_undefined_factor) origin_ = origin_of_factors;
  if (!any) product_.clear();
}

void WarpChecker::finish_product() {
  const Frame& shadow = registers_.shadow_frame();
  for (std::size_t i = 0; i < product_.size(); ++i) {
    const Operand& result = instruction().destinations[i];
    const auto [low, high] = product_[i];
    if (result.kind != Operand::Kind::reg || (low | high) == 0) continue;
    for (int lane = 0; lane < kWarpSize; ++lane) {
      const U32 bits = (0 - (low >> lane & 1)) >> 16 | (0 - (high >> lane & 1)) << 16;
      shadow.registers[result.index][lane] =
          frame_->registers[result.index][lane] | (kPoisonNan & bits);
    }
    registers_.compare(result.index, kAllLanes, origin_);
  }
  product_.clear();
}

void WarpChecker::follow_registers_in_flight() {
  const Instruction& now = instruction();
  std::span<const U32> inputs = code_->read_by(*entry_);
  // Back-to-back wgmma may share accumulators, so only the A registers are checked.
  std::array<U32, 4> a_registers{};
  if (entry_->role == Role::wgmma) {
    if (now.destinations.empty() || now.shape.a_registers != a_registers.size()) return;
    for (std::size_t i = 0; i < a_registers.size(); ++i)
      a_registers[i] =
          now.sources[i].kind == Operand::Kind::reg ? now.sources[i].index : UINT32_MAX;
    inputs = a_registers;
  }
  const auto flight_of = [&](U32 variable) {
    return variable < in_flight_.size() ? in_flight_[variable] : RegisterInFlight{};
  };
  const auto issuer = [&](const RegisterInFlight& flight) {
    return Hazard::Side{flight.pc, side(0).block, side(0).thread};
  };
  const int lane = frame_->first_lane();
  for (const U32 variable : inputs) {
    const RegisterInFlight flight = flight_of(variable);
    if (!flight.is_written) continue;
    if (only_moves_bytes(now) && code_->program().isa == Isa::ptx) return inherit_flight();
    const Origin origin{Hazard::Kind::unawaited_product, side(lane), issuer(flight)};
    if (entry_->role == Role::copies || entry_->role >= Role::branches) {
      report(origin, lane, Effect::control);
    } else {
      poison_results(frame_->enabled, origin);
    }
  }
  if (entry_->role == Role::wgmma) return;
  for (const U32 variable : code_->written_by(*entry_)) {
    const RegisterInFlight flight = flight_of(variable);
    if (flight.group == 0) continue;
    if (!flight.is_written)
      report({Hazard::Kind::overwritten_register, side(lane), issuer(flight)});
    in_flight_[variable] = {};
  }
}

/// In PTX, moving, packing or unpacking an accumulator only renames it, as ptxas keeps it in its
/// register. The result is in flight until the last of its sources has been awaited.
void WarpChecker::inherit_flight() {
  const Operand& to = instruction().destinations[0];
  for (U32 word = 0; word < to.words; ++word) {
    RegisterInFlight last;
    for (const Operand& from : instruction().sources) {
      if (from.kind != Operand::Kind::reg || word >= from.words) continue;
      const RegisterInFlight& flight = in_flight_[from.index + word];
      if (flight.group > last.group) last = flight;
    }
    in_flight_[to.index + word] = last;
  }
}

void WarpChecker::end_register_flights(U32 last_group) {
  any_in_flight_ = false;
  for (RegisterInFlight& flight : in_flight_) {
    if (flight.group <= last_group) flight = {};
    any_in_flight_ = any_in_flight_ || flight.group != 0;
  }
  update_watching();
}

}  // namespace hgemmsim::functional

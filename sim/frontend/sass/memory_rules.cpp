// Loads, stores, atomics, copies and fences.
#include <algorithm>
#include <array>

#include "sim/base/numbers.hpp"
#include "sim/base/text.hpp"
#include "sim/frontend/sass/translation.hpp"
#include "sim/isa/types.hpp"

namespace hgemmsim::sass {
namespace {

/// Sets the type and the size of an access, and returns how many registers hold its data.
int take_size(Translation& t) {
  t.out.type =
      t.choose<Type>({{"U8", Type::u8}, {"S8", Type::s8}, {"U16", Type::u16}, {"S16", Type::s16}})
          .value_or(Type::u32);
  t.out.access_bytes = t.choose<int>({{"64", 8}, {"128", 16}}).value_or(type_bytes(t.out.type));
  return divide_up<int>(t.out.access_bytes, 4);
}

void take_cache_modifiers(Translation& t, Space space) {
  // .U promises that lanes share addresses; the others are hints on eviction.
  if (space == Space::shared) return t.ignore({"U"});
  t.ignore({"EF", "EL", "EU", "LU", "NA"});
  if (space == Space::local) return;
  t.expect("E");
  t.out.modifiers.fills_line = t.take("LTC128B") || t.take("LTC256B");
  t.ignore({"LTC64B", "CONSTANT", "PRIVATE", "CTA", "SM"});
  // Within one SM every access is coherent already. sm_75 gives weak accesses a scope too.
  const bool beyond_sm = t.take("GPU") || t.take("SYS");
  const bool strong = (t.take("STRONG") || t.take("MMIO")) && beyond_sm;
  t.out.modifiers.strong = t.out.modifiers.bypass_l1 = strong;
}

/// Takes the size of an access of 32 bytes, whose data is spelt as two runs of four registers.
bool take_double_size(Translation& t, Space space) {
  if (space != Space::global || !t.take("256")) return false;
  t.ignore({"ENL2", "EFL2", "ELL2"});
  t.out.access_bytes = 32;
  return true;
}

template <Space kSpace>
void load(Translation& t) {
  if (kSpace != Space::constant) take_cache_modifiers(t, kSpace);
  if (take_double_size(t, kSpace)) {
    // A load names its upper half first.
    for (int half = 0; half < 2; ++half) t.result_words(4);
    std::ranges::rotate(t.out.destinations, t.out.destinations.begin() + 4);
  } else {
    t.result_words(take_size(t));
  }
  t.out.address = parse_address(t.take_operand(), kSpace);
}

template <Space kSpace>
void store(Translation& t) {
  take_cache_modifiers(t, kSpace);
  t.out.address = parse_address(t.take_operand(), kSpace);
  if (!take_double_size(t, kSpace)) return t.source_words(take_size(t));
  for (int half = 0; half < 2; ++half) t.source_words(4);
}

/// ULDC and LDCU with a fixed address become moves of a constant operand.
void uldc(Translation& t) {
  load<Space::constant>(t);
  Instruction& out = t.out;
  if (out.address.base.present() || out.address.index.present() || out.access_bytes > 8) return;
  const std::uint8_t words = out.destinations.size();
  out.sources = {
      Operand::constant(out.address.bank, static_cast<std::uint16_t>(out.address.offset), words)};
  out.destinations.resize(1);
  out.destinations[0].words = words;
  out.opcode = out.access_bytes < 4 ? Opcode::cvt : Opcode::mov;
  if (out.opcode == Opcode::cvt) out.source_type = out.type;
  out.type = words == 2 ? Type::u64 : Type::u32;
  out.address = {};
  out.access_bytes = 0;
}

/// Unlike ULDC, LDCU has the variable latency of a load.
void ldcu(Translation& t) {
  uldc(t);
  t.pipe = Pipe::constant;
}

void take_reduction(Translation& t) {
  using enum Reduction;
  using enum Type;
  Modifiers& modifiers = t.out.modifiers;
  if (t.take("CAST")) {
    t.ignore({"SPIN"});
    modifiers.reduction = compare_and_swap;
    modifiers.reports_success = true;
  } else {
    const auto other =
        t.choose<Reduction>({{"EXCH", exchange}, {"ARRIVE", arrive}, {"CAS", compare_and_swap}});
    modifiers.reduction = other ? *other : take_memory_reduction(t);
  }
  using Vector = std::pair<Type, int>;
  const auto vector = t.choose<Vector>({{"F32x2", {f32, 2}},
                                        {"F32x4", {f32, 4}},
                                        {"F16x4", {f16x2, 2}},
                                        {"F16x8", {f16x2, 4}},
                                        {"BF16x4", {bf16x2, 2}},
                                        {"BF16x8", {bf16x2, 4}}});
  t.out.type = t.choose<Type>({{"32", u32},
                               {"S32", s32},
                               {"64", u64},
                               {"S64", s64},
                               {"F16x2", f16x2},
                               {"BF16x2", bf16x2},
                               {"F32", f32},
                               {"F64", f64}})
                   .value_or(vector ? vector->first : u32);
  t.out.access_bytes = type_bytes(t.out.type) * (vector ? vector->second : 1);
  if (is_float(t.out.type)) t.expect("RN");
  if (t.out.type == f32) t.expect("FTZ");
}

template <Space kSpace, bool kHasResult>
void atomic(Translation& t) {
  take_cache_modifiers(t, kSpace);
  take_reduction(t);
  // Where hardware lacks an atomic for the address's space, this predicate selects a software loop
  // that emulates it. In the simulator the atomic always succeeds.
  const Operand done =
      kHasResult && kSpace != Space::shared ? t.take_predicate_result() : Operand{};
  const int elements = t.out.access_bytes / type_bytes(t.out.type);
  if (kSpace == Space::shared && t.out.modifiers.reports_success && t.predicate_is_next()) {
    t.predicate_result();
  } else if (kHasResult) {
    elements > 1 ? t.result_words(elements) : t.result();
  }
  if (done.present()) {
    t.out.destinations.push_back(done);
  } else if (kHasResult && !t.out.destinations[0].present()) {
    t.out.destinations.clear();
  }
  t.out.address = parse_address(t.take_operand(), kSpace);
  Reduction& reduction = t.out.modifiers.reduction;
  if (reduction == Reduction::inc && t.take("POPC")) {
    reduction = Reduction::add;
    t.out.sources = {Operand::immediate(1)};
  } else if (reduction == Reduction::arrive) {
    t.out.sources = {Operand::immediate(1)};
  } else if (elements > 1) {
    t.source_words(elements);
  } else {
    t.sources(reduction == Reduction::compare_and_swap ? 2 : 1);
  }
}

void qspc(Translation& t) {
  t.expect("E");
  const bool own_block = t.take("S");
  const Space space =
      own_block
          ? Space::shared
          : t.must_choose<Space>({{"G", Space::global}, {"L", Space::local}, {"D", Space::shared}});
  t.predicate_result();
  if (t.take_result().present()) t.refuse_form();
  const Address address = parse_address(t.take_operand(), Space::generic);
  if (address.base.present() == address.index.present()) t.refuse_form();
  t.out.sources = {address.base.present() ? address.base : address.index,
                   Operand::immediate(address.offset, 2),
                   Operand::immediate(static_cast<int>(space))};
  if (own_block) t.out.sources.push_back(Operand::special(SpecialRegister::cluster_ctarank));
}

/// Prefetching and discarding are hints, and are not acted on. Nor is the invalidation of a line of
/// the uniform constant cache, since the simulator keeps no copy there.
void cctl(Translation& t) {
  const bool is_constant_line = t.take("LDCU");
  if (is_constant_line) t.ignore({"C", "IV", "DEEP"});
  if (!is_constant_line && !t.take("PF1") && !t.take("PF2") && !t.take("PML2") && !t.take("RML2"))
    return t.expect("IVALL");
  t.expect("E");
  parse_address(t.take_operand(), Space::generic);
  t.out.opcode = Opcode::nop;
}

void ldsm(Translation& t) {
  t.expect("16");
  t.out.modifiers.transpose = t.must_choose<bool>({{"M88", false}, {"MT88", true}});
  t.result_words(t.choose<int>({{"2", 2}, {"4", 4}}).value_or(1));
  t.out.address = parse_address(t.take_operand(), Space::shared);
  t.out.access_bytes = 16;
}

void ldgsts(Translation& t) {
  take_cache_modifiers(t, Space::global);
  take_size(t);
  Instruction& out = t.out;
  out.modifiers.bypass_l1 = t.take("BYPASS");
  out.copy_to = parse_address(t.take_operand(), Space::shared);
  out.address = parse_address(t.take_operand(), Space::global);
  const Operand reads = t.has_operand() ? t.take_predicate() : Operand::immediate(1);
  if (t.take("ZFILL")) {
    if (!out.address.base.present()) t.refuse_form();
    out.sources = {reads, Operand::reg(out.address.base.index)};
  } else if (reads != Operand::immediate(1)) {
    out.sources = {reads};
  }
}

std::uint32_t scoreboard_number(std::string_view digit) {
  const auto number = parse_digits(digit, 10);
  if (!number || *number >= kScoreboards) refuse_operand(digit);
  return *number;
}

/// `DEPBAR.LE SB0, 0x2, {1,3}`: the scoreboards in braces must reach zero.
void depbar(Translation& t) {
  if (t.take("LE")) {
    std::string_view scoreboard = t.take_operand();
    if (!consume_prefix(scoreboard, "SB")) refuse_operand(scoreboard);
    t.out.sources = {Operand::immediate(scoreboard_number(scoreboard)), t.take_value(Type::u32)};
  } else {
    t.out.opcode = Opcode::nop;
  }
  if (!t.has_operand()) return;
  std::string_view list = t.take_operand();
  if (!consume_prefix(list, "{") || !consume_suffix(list, "}")) refuse_operand(list);
  for (const std::string_view digit : split(list, ',')) {
    t.out.control.wait_mask |= 1U << scoreboard_number(digit);
  }
}

constexpr std::array kMemoryRules = {
    Rule{"LDG", Opcode::ld, Type::u32, load<Space::global>},
    Rule{"LDS", Opcode::ld, Type::u32, load<Space::shared>},
    Rule{"LDL", Opcode::ld, Type::u32, load<Space::local>},
    Rule{"LDC", Opcode::ld, Type::u32, load<Space::constant>},
    Rule{"LD", Opcode::ld, Type::u32, load<Space::generic>},
    Rule{"ULDC", Opcode::ld, Type::u32, uldc},
    Rule{"LDCU", Opcode::ld, Type::u32, ldcu},
    Rule{"STG", Opcode::st, Type::u32, store<Space::global>},
    Rule{"STS", Opcode::st, Type::u32, store<Space::shared>},
    Rule{"STL", Opcode::st, Type::u32, store<Space::local>},
    Rule{"ST", Opcode::st, Type::u32, store<Space::generic>},
    Rule{"ATOMG", Opcode::atom, Type::u32, atomic<Space::global, true>},
    Rule{"ATOMS", Opcode::atom, Type::u32, atomic<Space::shared, true>},
    Rule{"ATOM", Opcode::atom, Type::u32, atomic<Space::generic, true>},
    Rule{"RED", Opcode::atom, Type::u32, atomic<Space::global, false>},
    Rule{"REDG", Opcode::atom, Type::u32, atomic<Space::global, false>},
    Rule{"LDSM", Opcode::ldmatrix, Type::u16, ldsm},
    Rule{"LDGSTS", Opcode::cp_async, Type::u32, ldgsts},
    Rule{"LDGDEPBAR", Opcode::cp_async_commit, Type::none, [](Translation&) {}},
    Rule{"DEPBAR", Opcode::wait_counter, Type::none, depbar},
    Rule{"MEMBAR", Opcode::fence, Type::none,
         [](Translation& t) {
           t.out.modifiers.beyond_block = !t.take("CTA");
           t.ignore({"SC", "ALL", "GPU", "SYS"});
         }},
    Rule{"CCTL", Opcode::invalidate_l1, Type::none, cctl},
    Rule{"QSPC", Opcode::in_space, Type::pred, qspc},
};

}  // namespace

Reduction take_memory_reduction(Translation& t) {
  using enum Reduction;
  return t.must_choose<Reduction>({{"ADD", add},
                                   {"MIN", min},
                                   {"MAX", max},
                                   {"INC", inc},
                                   {"DEC", dec},
                                   {"AND", bit_and},
                                   {"OR", bit_or},
                                   {"XOR", bit_xor}});
}

std::span<const Rule> memory_rules() { return kMemoryRules; }

}  // namespace hgemmsim::sass

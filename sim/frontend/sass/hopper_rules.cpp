// Mbarriers, bulk copies, wgmma and clusters.
#include <fmt/format.h>

#include <array>

#include "sim/frontend/sass/translation.hpp"
#include "sim/isa/types.hpp"

namespace hgemmsim::sass {
namespace {

void take_mbarrier(Translation& t) {
  t.out.address = parse_address(t.take_operand(), Space::shared);
}

void drop_operands(Translation& t) {
  t.out.opcode = Opcode::nop;
  while (t.has_operand()) t.take_operand();
}

void syncs_arrive(Translation& t) {
  t.expect("TRANS64");
  // .RED returns nothing, and so may reach another block; .TMASK promises that no phase ends.
  t.ignore({"RED", "TMASK"});
  t.out.modifiers.drop = t.take("OPTOUT");
  if (const Operand state = t.take_result(Type::u64); state.present()) t.out.destinations = {state};
  take_mbarrier(t);
  const Operand zero = Operand::immediate(0);
  const Operand one = Operand::immediate(1);
  const Operand given = t.take_value(Type::u32);
  Operand negated = given;
  negated.negate = true;
  using Counts = std::array<Operand, 2>;
  const Counts counts = t.choose<Counts>({{"A1T0", {one, zero}},
                                          {"A0T1", {zero, one}},
                                          {"A0TR", {zero, given}},
                                          {"A0TX", {zero, negated}},
                                          {"ART0", {given, zero}}})
                            .value_or(Counts{one, given});
  t.out.sources.assign(counts.begin(), counts.end());
}

void syncs(Translation& t) {
  if (t.take("ARRIVE")) return syncs_arrive(t);
  if (t.take("CCTL")) {
    if (!t.take("IVALL")) t.expect("IV");
    return drop_operands(t);
  }
  if (t.take("PHASECHK")) {
    t.expect("TRANS64");
    t.out.opcode = t.take("TRYWAIT") ? Opcode::mbarrier_try : Opcode::mbarrier_test;
    t.predicate_result();
    take_mbarrier(t);
    return t.sources(1, Type::u32);
  }
  t.expect("EXCH");
  t.expect("64");
  if (t.take_result().present()) t.refuse_form();
  t.out.opcode = Opcode::mbarrier_init;
  t.out.type = Type::u64;
  t.out.modifiers.once = true;
  take_mbarrier(t);
  t.sources(1);
}

/// Before sm_90 an mbarrier is a word of shared memory that warps poll.
void arrive_by_atomic(Translation& t) {
  t.out.opcode = Opcode::atom;
  t.out.type = Type::u64;
  t.out.modifiers.reduction = Reduction::arrive;
  t.out.access_bytes = 8;
  t.out.address = parse_address(t.take_operand(), Space::shared);
  t.out.sources = {Operand::immediate(1)};
}

void arrives(Translation& t) {
  t.expect("LDGSTSBAR");
  t.expect("64");
  const std::optional<bool> counted = t.choose<bool>({{"ARVCNT", true}, {"TRANSCNT", false}});
  if (!counted) return arrive_by_atomic(t);
  const bool counts_arrival = *counted;
  take_mbarrier(t);
  t.out.modifiers.after_copies = true;
  t.out.sources = {Operand::immediate(counts_arrival ? 1 : 0),
                   Operand::immediate(counts_arrival ? 0 : ~0U)};
}

/// st.async: a register pair holds the destination and the mbarrier that counts its bytes.
void stas(Translation& t) {
  const int words = t.choose<int>({{"64", 2}, {"128", 4}}).value_or(1);
  const Address pair = parse_address(t.take_operand(), Space::generic);
  if (pair.base.words != 2 || pair.index.present()) t.refuse_form();
  t.out.copy_to = {
      .space = Space::shared, .base = register_after(pair.base, 0), .offset = pair.offset};
  t.out.address = {
      .space = Space::shared, .base = register_after(pair.base, 1), .offset = pair.offset};
  t.out.sources = {Operand::immediate(0),
                   Operand::immediate(static_cast<std::uint32_t>(-4 * words))};
  t.source_words(words);
}

/// Compilers borrow the register of the return address to keep a warp's view of an mbarrier.
void rpcmov(Translation& t) {
  t.expect("32");
  const auto take = [&] {
    if (!t.peek().starts_with("Rpc.")) return t.take_value(Type::u32);
    Operand half = Operand::reg(kFirstUniformRegister + kUniformRegisters +
                                (t.take_operand() == "Rpc.HI" ? 1 : 0));
    half.uniform = true;
    return half;
  };
  t.out.destinations = {take()};
  t.out.sources = {take()};
}

Operand half_of(Operand word, HalfSelect half) {
  word.halves = half;
  return word;
}

/// Consumes the reduction of UBLKRED and UTMAREDG, and any eviction hint.
void finish_bulk_copy(Translation& t) {
  Modifiers& modifiers = t.out.modifiers;
  modifiers.once = true;
  modifiers.accumulate = t.mnemonic().find("RED") != std::string_view::npos;
  if (modifiers.accumulate) modifiers.reduction = take_memory_reduction(t);
  if (t.peek().starts_with("desc[UR")) t.take_operand();
}

/// `[destination, mbarrier], [source], size`, with a multicast's mask in the size's upper half.
void ublkcp(Translation& t) {
  const Choices<Space> spaces = {{"S", Space::shared}, {"G", Space::global}};
  Instruction& out = t.out;
  out.copy_to.space = t.must_choose(spaces);
  out.address.space = t.must_choose(spaces);
  const Operand destination = take_register_run(t);
  const bool stores = out.copy_to.space == Space::global;
  out.copy_to.index = register_after(destination, 0, stores ? 2 : 1);
  out.address.index =
      register_after(take_register_run(t), 0, out.address.space == Space::global ? 2 : 1);
  const Operand size = t.take_value(Type::u32);
  out.sources = {stores ? Operand{} : register_after(destination, 1),
                 t.take("MULTICAST") ? half_of(size, HalfSelect::high) : Operand{}, size};
  finish_bulk_copy(t);
  if (!out.modifiers.accumulate) return;
  using enum Type;
  out.type = t.choose<Type>({{"S32", s32},
                             {"U64", u64},
                             {"S64", s64},
                             {"F16", f16},
                             {"BF16", bf16},
                             {"F32", f32},
                             {"F64", f64}})
                 .value_or(u32);
  if (is_float(out.type)) t.ignore({"RN"});
}

int take_tensor_rank(Translation& t) {
  return t.must_choose<int>({{"1D", 1}, {"2D", 2}, {"3D", 3}, {"4D", 4}, {"5D", 5}});
}

/// `[shared address, a load's mbarrier, coordinates], [map], mask`
template <bool kLoads>
void utma(Translation& t) {
  Instruction& out = t.out;
  const int rank = take_tensor_rank(t);
  const Operand run = take_register_run(t);
  (kLoads ? out.copy_to : out.address) =
      Address{.space = Space::shared, .index = register_after(run, 0)};
  (kLoads ? out.address : out.copy_to) =
      Address{.space = Space::global, .index = register_after(take_register_run(t), 0, 2)};
  out.sources = {kLoads ? register_after(run, 1) : Operand{}, {}};
  out.modifiers.pair = kLoads && t.take("2CTA");
  if (kLoads && t.take("MULTICAST"))
    out.sources[1] = half_of(t.take_value(Type::u32), HalfSelect::high);
  for (int dim = 0; dim < rank; ++dim)
    out.sources.push_back(register_after(run, (kLoads ? 2 : 1) + dim));
  finish_bulk_copy(t);
}

void prefetch_hint(Translation& t) {
  t.ignore({"L2", "PF"});
  drop_operands(t);
}

/// `[coordinates], [map]`. The prefetch itself is not modelled, but its operands are validated.
void utmapf(Translation& t) {
  const int rank = take_tensor_rank(t);
  const Operand run = take_register_run(t);
  t.out.sources = {register_after(take_register_run(t), 0, 2), Operand::immediate(0)};
  for (int dim = 0; dim < rank; ++dim) t.out.sources.push_back(register_after(run, dim));
  prefetch_hint(t);
}

/// Prefetches a tensor map, or with .IV drops the cached copy of one that may have been edited.
void utmacctl(Translation& t) {
  t.out.modifiers.reloads_tensor_map = t.take("IV");
  prefetch_hint(t);
}

void take_wgmma_shape(Translation& t) {
  constexpr int kWidest = 256;
  MatrixShape& shape = t.out.shape;
  shape = {.m = 64, .b_registers = 1};
  t.out.modifiers.sparse = t.take("SP");
  shape.k = (t.out.modifiers.sparse ? 64 : 32) / type_bytes(t.out.source_type);
  for (shape.n = 8; !t.take(fmt::format("64x{}x{}", shape.n, shape.k)); shape.n += 8) {
    if (shape.n == kWidest) t.refuse_form();
  }
}

/// `gdesc[UR4].negA.tnspB`: four registers with the descriptors of A and B.
void take_descriptors(Translation& t) {
  Instruction& out = t.out;
  const std::string_view whole = t.take_operand();
  std::string_view text = whole;
  out.shape.b_row_major = consume_suffix(text, ".tnspB");
  out.shape.a_column_major = consume_suffix(text, ".tnspA");
  const bool negates_b = consume_suffix(text, ".negB");
  const bool negates_a = consume_suffix(text, ".negA");
  if (!consume_prefix(text, "gdesc[") || !consume_suffix(text, "]")) refuse_operand(whole);
  const Operand first = parse_value(text, Type::u64);
  if (out.sources.empty()) out.sources.push_back(first);
  out.sources.front().negate |= negates_a;
  out.shape.a_registers = out.sources.size();
  out.sources.push_back(register_after(first, 2, 2));
  out.sources.back().negate = negates_b;
}

void take_wgmma_operands(Translation& t) {
  Instruction& out = t.out;
  take_wgmma_shape(t);
  const int words = out.shape.n * type_bytes(out.type) / 8;
  t.result_words(words);
  if (!t.peek().starts_with("gdesc")) t.source_words(4);
  take_descriptors(t);
  t.source_words(words);
  const Operand adds = t.predicate_is_next() ? t.take_predicate() : Operand::immediate(1);
  if (out.modifiers.sparse) {
    t.sources(1, Type::u32);
    out.sources.push_back(spells_number(t.peek()) ? t.take_value(Type::u32)
                                                  : Operand::immediate(0));
  }
  out.sources.push_back(adds);
  if (!out.destinations[0].present()) out.destinations.clear();
  out.modifiers.commits = t.peek() == "gsb0";
  if (out.modifiers.commits) t.take_operand();
}

void hgmma(Translation& t) {
  t.out.type = t.must_choose<Type>({{"F32", Type::f32}, {"F16", Type::f16}});
  t.out.source_type =
      t.choose<Type>({{"BF16", Type::bf16}, {"TF32", Type::tf32}}).value_or(Type::f16);
  take_wgmma_operands(t);
}

void qgmma(Translation& t) {
  t.out.type = t.must_choose<Type>({{"F32", Type::f32}, {"F16", Type::f16}});
  take_float8_inputs(t);
  take_wgmma_operands(t);
}

void igmma(Translation& t) {
  const Choices<Type> bytes = {{"S8", Type::s8}, {"U8", Type::u8}};
  t.out.source_type = t.must_choose(bytes);
  t.out.modifiers.mixed = t.must_choose(bytes) != t.out.source_type;
  t.out.modifiers.saturate = t.take("SAT");
  take_wgmma_operands(t);
}

void warpgroup(Translation& t) {
  if (t.take("ARRIVE")) return;
  t.expect("DEPBAR");
  t.expect("LE");
  if (const std::string_view scoreboard = t.take_operand(); scoreboard != "gsb0")
    refuse_operand(scoreboard);
  t.out.opcode = Opcode::wgmma_wait;
  t.sources(1, Type::u32);
}

void stsm(Translation& t) {
  t.expect("16");
  t.out.modifiers.transpose = t.must_choose<bool>({{"M88", false}, {"MT88", true}});
  t.out.address = parse_address(t.take_operand(), Space::shared);
  t.source_words(t.choose<int>({{"2", 2}, {"4", 4}}).value_or(1));
  t.out.access_bytes = 16;
}

void elect(Translation& t) {
  t.predicate_result();
  t.result();
  // For a member mask of all lanes, ptxas 12.0 writes the mask itself, and later ones write PT.
  if (t.peek() == "~URZ") return void(t.take_operand());
  if (t.take_predicate() != Operand::immediate(1)) t.refuse_form();
}

/// With a predicate result, R2UR also reports the lanes whose value differs from the first lane's.
void r2ur(Translation& t) {
  t.ignore({"FILL"});  // It undoes a MOV.SPILL, which keeps a uniform register in a vector one.
  if (!t.predicate_is_next()) {
    t.result();
    return t.sources(1);
  }
  const Operand differs = t.take_predicate_result();
  t.out.opcode = Opcode::first_lane;
  t.out.destinations = {t.take_result(), differs};
  t.sources(1);
  if (t.take("OR")) t.out.sources.push_back(differs);
}

void usetmaxreg(Translation& t) {
  t.expect("CTAPOOL");
  t.out.modifiers.register_change = t.must_choose<RegisterChange>(
      {{"TRY_ALLOC", RegisterChange::increase}, {"DEALLOC", RegisterChange::decrease}});
  if (t.out.modifiers.register_change == RegisterChange::increase) t.predicate_result();
  t.sources(1, Type::u32);
}

void proxy_fence(Translation& t) {
  t.expect("VIEW");
  t.expect("ASYNC");
  t.ignore({"S"});
  // .T waits for stores to tensor memory, which take effect at once here.
  t.out.modifiers.async_proxy = !t.take("G") && !t.take("T");
}

/// `[response], [mbarrier]`
void ugetnextworkid(Translation& t) {
  Instruction& out = t.out;
  out.modifiers.multicast = t.must_choose<bool>({{"BROADCAST", true}, {"SELFCAST", false}});
  out.modifiers.once = true;
  out.copy_to = parse_address(t.take_operand(), Space::shared);
  take_mbarrier(t);
}

void takes_nothing(Translation& /*t*/) {}

constexpr std::array kHopperRules = {
    Rule{"SYNCS", Opcode::mbarrier_arrive, Type::none, syncs},
    Rule{"ARRIVES", Opcode::mbarrier_arrive, Type::none, arrives},
    Rule{"STAS", Opcode::mbarrier_arrive, Type::none, stas},
    Rule{"RPCMOV", Opcode::mov, Type::u32, rpcmov},
    Rule{"UBLKCP", Opcode::cp_bulk, Type::none, ublkcp},
    Rule{"UBLKRED", Opcode::cp_bulk, Type::none, ublkcp},
    Rule{"UTMALDG", Opcode::cp_tensor, Type::none, utma<true>},
    Rule{"UTMASTG", Opcode::cp_tensor, Type::none, utma<false>},
    Rule{"UTMAREDG", Opcode::cp_tensor, Type::none, utma<false>},
    Rule{"UTMACMDFLUSH", Opcode::cp_bulk_commit, Type::none, takes_nothing},
    Rule{"UBLKPF", Opcode::nop, Type::none, prefetch_hint},
    Rule{"UTMAPF", Opcode::nop, Type::none, utmapf},
    Rule{"UTMACCTL", Opcode::nop, Type::none, utmacctl},
    Rule{"FENCE", Opcode::nop, Type::none, proxy_fence},
    Rule{"HGMMA", Opcode::wgmma, Type::none, hgmma},
    Rule{"QGMMA", Opcode::wgmma, Type::none, qgmma},
    Rule{"IGMMA", Opcode::wgmma, Type::s32, igmma},
    Rule{"WARPGROUP", Opcode::nop, Type::none, warpgroup},
    Rule{"STSM", Opcode::stmatrix, Type::u16, stsm},
    Rule{"ELECT", Opcode::elect, Type::u32, elect},
    Rule{"R2UR", Opcode::mov, Type::u32, r2ur},
    Rule{"USETMAXREG", Opcode::setmaxnreg, Type::none, usetmaxreg},
    Rule{"UCGABAR_ARV", Opcode::cluster_arrive, Type::none, takes_nothing},
    Rule{"UCGABAR_WAIT", Opcode::cluster_wait, Type::none, takes_nothing},
    Rule{"UGETNEXTWORKID", Opcode::cluster_cancel, Type::none, ugetnextworkid},
    // griddepcontrol: launches here never overlap.
    Rule{"ACQBULK", Opcode::nop, Type::none, takes_nothing},
    Rule{"PREEXIT", Opcode::nop, Type::none, takes_nothing},
};

}  // namespace

std::span<const Rule> hopper_rules() { return kHopperRules; }

}  // namespace hgemmsim::sass

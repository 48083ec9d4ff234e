// Moves, integer arithmetic, logic and predicates.
#include <array>
#include <bit>

#include "sim/base/lanes.hpp"
#include "sim/frontend/sass/translation.hpp"
#include "sim/isa/types.hpp"

namespace hgemmsim::sass {
namespace {

constexpr std::array<std::pair<std::string_view, SpecialRegister>, 16> kSpecialRegisters = {{
    {"SR_TID.X", SpecialRegister::tid_x},
    {"SR_TID.Y", SpecialRegister::tid_y},
    {"SR_TID.Z", SpecialRegister::tid_z},
    {"SR_CTAID.X", SpecialRegister::ctaid_x},
    {"SR_CTAID.Y", SpecialRegister::ctaid_y},
    {"SR_CTAID.Z", SpecialRegister::ctaid_z},
    {"SR_LANEID", SpecialRegister::laneid},
    {"SR_EQMASK", SpecialRegister::lanemask_eq},
    {"SR_LTMASK", SpecialRegister::lanemask_lt},
    {"SR_LEMASK", SpecialRegister::lanemask_le},
    {"SR_GTMASK", SpecialRegister::lanemask_gt},
    {"SR_GEMASK", SpecialRegister::lanemask_ge},
    {"SR_CLOCKLO", SpecialRegister::clock},
    {"SR_GLOBALTIMERLO", SpecialRegister::global_timer},
    {"SR_VIRTUALSMID", SpecialRegister::smid},
    {"SR_CgaCtaId", SpecialRegister::cluster_ctarank},
}};

Operand special_source(std::string_view name, std::uint8_t words) {
  // SR_LMEMHIOFF is the lowest address of the stack.
  if (name == "SRZ" || name == "SR_LMEMHIOFF") return Operand::immediate(0, words);
  // Code for sm_100 chooses by it between the words of a preferred and of a fallback cluster size.
  // A launch here has one size.
  if (name == "SR_CgaSize") return Operand::immediate(0, words);
  if (name == "SR_SWINLO") return Operand::immediate(kSharedWindow & UINT32_MAX);
  if (name == "SR_SWINHI") return Operand::immediate(kSharedWindow >> 32);
  for (const auto& [spelling, special] : kSpecialRegisters) {
    if (name == spelling) return Operand::special(special, words);
  }
  refuse_operand(name);
}

void take_signedness(Translation& t) { t.out.type = t.take("U32") ? Type::u32 : Type::s32; }

template <int kSources>
void plain(Translation& t) {
  t.result();
  t.sources(kSources);
}

void s2r(Translation& t) {
  t.result();
  t.pipe = Pipe::special;
  const std::string_view name = t.take_operand();
  if (name == "SR_VIRTID") {
    // Compiled code extracts only the warp's number from SR_VIRTID.
    t.out.opcode = Opcode::shl;
    t.out.sources = {Operand::special(SpecialRegister::warpid), Operand::immediate(8)};
  } else {
    t.out.sources = {special_source(name, 1)};
  }
}

void cs2r(Translation& t) {
  const bool wide = !t.take("32");
  t.out.type = wide ? Type::u64 : Type::u32;
  t.out.passes = wide ? 2 : 1;
  t.result();
  t.out.sources = {special_source(t.take_operand(), t.out.passes)};
  t.pipe = t.out.destinations[0].uniform ? Pipe::uniform : Pipe::alu;
}

/// sm_120 has forms of 64 bits, which take two passes.
void take_width(Translation& t) {
  if (!t.take("64")) return;
  t.out.type = Type::u64;
  t.out.passes = 2;
}

template <int kSources>
void of_any_width(Translation& t) {
  take_width(t);
  plain<kSources>(t);
}

void mov(Translation& t) {
  t.ignore({"SPILL"});
  of_any_width<1>(t);
}

/// From sm_100 on, some instructions spell predicate results that compiled code does not use.
void skip_unused_predicates(Translation& t) {
  while (t.predicate_is_next()) {
    if (t.take_predicate_result().present()) t.refuse_form();
  }
}

void sel(Translation& t) {
  take_width(t);
  plain<2>(t);
  t.predicate_source();
}

void prmt(Translation& t) {
  plain<3>(t);
  std::swap(t.out.sources[1], t.out.sources[2]);
  const auto selectors = t.choose<std::uint64_t>({{"F4E", 0x6543'5432'4321'3210},
                                                  {"B4E", 0x0123'7012'6701'5670},
                                                  {"RC8", 0x3333'2222'1111'0000},
                                                  {"ECL", 0x3333'3222'3211'3210},
                                                  {"ECR", 0x3210'2210'1110'0000},
                                                  {"RC16", 0x3232'1010'3232'1010}});
  if (selectors) t.out.sources.push_back(Operand::immediate(*selectors, 2));
}

void result_and_carries(Translation& t, Type type, int carries) {
  t.result(type);
  for (int i = 0; i < carries && t.predicate_is_next(); ++i) t.predicate_result();
}

void iadd3(Translation& t) {
  if (t.take("64")) {
    t.out.opcode = Opcode::add;
    t.out.type = Type::u64;
    t.result();
    skip_unused_predicates(t);
    t.sources(2);
    if (t.take_value(Type::u32) != Operand::immediate(0)) t.refuse_form();
    return;
  }
  result_and_carries(t, Type::u32, 2);
  t.sources(3);
  if (!t.take("X")) return;
  t.predicate_source();
  t.predicate_source();
}

void viadd(Translation& t) {
  t.out.type = t.choose<Type>({{"16x2", Type::u16x2}, {"U8x4", Type::u8x4}}).value_or(Type::u32);
  if (t.take("ISAT")) {
    t.expect("S32");
    t.out.type = Type::s32;
    t.out.modifiers.saturate = true;
  }
  plain<2>(t);
  t.pipe = Pipe::imad;
}

void imad(Translation& t) {
  // These aliases say only that an operand is 0, 1 or a power of two.
  t.ignore({"MOV", "IADD", "SHL"});
  take_signedness(t);
  const Product product =
      t.choose<Product>({{"WIDE", Product::wide}, {"HI", Product::high}}).value_or(Product::low);
  t.out.modifiers.product = product;
  t.out.passes = product == Product::low ? 1 : 2;
  result_and_carries(t, product == Product::wide ? Type::u64 : Type::u32, 1);
  t.sources(2);
  t.sources(1, product == Product::low ? Type::u32 : Type::u64);
  if (t.take("X")) t.predicate_source();
}

void lea(Translation& t) {
  const bool high = t.take("HI");
  if (high) t.out.modifiers.shifted_word = LowOrHigh::high;
  if (high && t.take("SX32")) t.out.type = Type::s32;
  result_and_carries(t, Type::u32, 1);
  t.sources(2);
  if (high && t.out.type == Type::u32) {
    t.sources(1);
  } else {
    t.out.sources.push_back(Operand::immediate(0));
  }
  t.sources(1);
  if (t.take("X")) t.predicate_source();
}

/// Integer minimum or maximum. The Rule's opcode is the minimum, and kMaximum the maximum.
template <int kSources, Opcode kMaximum>
void extreme(Translation& t) {
  using enum Type;
  t.out.type = t.choose<Type>({{"U32", u32},
                               {"S32", s32},
                               {"U64", u64},
                               {"S64", s64},
                               {"S16x2", s16x2},
                               {"U16x2", u16x2},
                               {"U8x4", u8x4}})
                   .value_or(s32);
  t.out.passes = type_words(t.out.type);
  t.out.modifiers.relu = t.take("RELU");
  skip_unused_predicates(t);
  t.result();
  skip_unused_predicates(t);
  t.sources(kSources);
  if (!takes_minimum(t)) t.out.opcode = kMaximum;
  if (t.predicate_is_next() && t.take_predicate() != Operand::immediate(0)) t.refuse_form();
}

void vabsdiff(Translation& t) {
  take_signedness(t);
  plain<3>(t);
}

void vabsdiff4(Translation& t) {
  if (t.take("U8")) t.out.type = Type::u32;
  plain<3>(t);
  if (!t.take("ACC")) t.out.sources.pop_back();
}

void idp(Translation& t) {
  t.out.opcode = t.must_choose<Opcode>({{"4A", Opcode::dp4a}, {"2A", Opcode::dp2a}});
  if (t.out.opcode == Opcode::dp2a)
    t.out.modifiers.byte_pair =
        t.must_choose<LowOrHigh>({{"LO", LowOrHigh::low}, {"HI", LowOrHigh::high}});
  const auto take_factor = [&t] {
    return t.must_choose<Type>(
        {{"S8", Type::s32}, {"S16", Type::s32}, {"U8", Type::u32}, {"U16", Type::u32}});
  };
  t.out.type = take_factor();
  t.out.modifiers.mixed = take_factor() != t.out.type;
  plain<3>(t);
}

void isetp(Translation& t) {
  t.out.source_type = t.choose<Type>({{"U32", Type::u32}, {"U64", Type::u64}, {"S64", Type::s64}})
                          .value_or(Type::s32);
  t.out.passes = type_words(t.out.source_type);
  t.predicate_result();
  t.predicate_result();
  read_comparison(t);
  if (!t.take("EX")) return;
  t.out.opcode = Opcode::setp_high;
  t.predicate_source();
}

void lop3(Translation& t) {
  t.expect("LUT");
  const Operand non_zero = t.predicate_is_next() ? t.take_predicate_result() : Operand{};
  plain<4>(t);
  const Operand joined = t.take_predicate();
  if (!non_zero.present()) return;
  t.out.destinations.push_back(non_zero);
  t.out.sources.push_back(joined);
}

void plop3(Translation& t) {
  t.expect("LUT");
  for (int i = 0; i < 2; ++i) t.predicate_result();
  for (int i = 0; i < 3; ++i) {
    std::string_view text = t.take_operand();
    const bool sign = consume_suffix(text, ".SIGN");
    t.out.sources.push_back(sign ? parse_value(text, Type::u32) : parse_predicate(text));
    if (t.out.sources.back().kind == Operand::Kind::constant) refuse_operand(text);
  }
  t.sources(2, Type::u32);
}

void shf(Translation& t) {
  t.out.opcode = t.must_choose<Opcode>({{"L", Opcode::pair_shl}, {"R", Opcode::pair_shr}});
  t.out.modifiers.wrap = t.take("W");
  if (t.take("HI")) t.out.modifiers.shifted_word = LowOrHigh::high;
  plain<3>(t);
  t.out.type = t.must_choose<Type>(
      {{"U32", Type::u32}, {"S32", Type::s32}, {"U64", Type::u64}, {"S64", Type::s64}});
}

void flo(Translation& t) {
  take_signedness(t);
  if (t.take("SH")) t.out.opcode = Opcode::bfind_shift;
  plain<1>(t);
}

void bmsk(Translation& t) {
  t.out.modifiers.wrap = t.take("W");
  plain<2>(t);
}

void sgxt(Translation& t) {
  take_signedness(t);
  bmsk(t);
}

/// The predicates that a mask selects from PR, placed in a register's byte number `byte`.
std::vector<Operand> selected_predicates(Translation& t, int byte) {
  const bool uniform = t.mnemonic().starts_with('U');
  const Operand mask = t.take_value(Type::u32);
  if (mask.kind != Operand::Kind::immediate || mask.value > 0x7f) t.refuse_form();
  std::vector<Operand> predicates(8 * byte + std::bit_width(mask.value));
  for_each_bit(mask.value, [&](int bit) {
    predicates[8 * byte + bit] = Operand::predicate(bit + (uniform ? kFirstUniformPredicate : 0));
    predicates[8 * byte + bit].uniform = uniform;
  });
  return predicates;
}

void p2r(Translation& t) {
  const int byte = t.choose<int>({{"B1", 1}, {"B2", 2}, {"B3", 3}}).value_or(0);
  t.result();
  if (!t.take_operand().ends_with("PR")) t.refuse_form();
  t.sources(1);
  t.out.sources.push_back(Operand::immediate(0));
  for (const Operand& predicate : selected_predicates(t, byte)) {
    if (predicate.present()) t.out.sources[1].value |= 1U << (t.out.sources.size() - 2);
    t.out.sources.push_back(predicate);
  }
}

void r2p(Translation& t) {
  if (!t.take_operand().ends_with("PR")) t.refuse_form();
  std::string_view source = t.take_operand();
  int byte = 0;
  for (const std::string_view selector : {".B1", ".B2", ".B3"}) {
    if (consume_suffix(source, selector)) byte = selector.back() - '0';
  }
  t.add_source_words(source, 1);
  t.out.destinations = selected_predicates(t, byte);
}

constexpr std::array kIntegerRules = {
    Rule{"MOV", Opcode::mov, Type::u32, mov, true},
    Rule{"S2R", Opcode::mov, Type::u32, s2r},
    Rule{"S2UR", Opcode::mov, Type::u32, s2r},
    Rule{"CS2R", Opcode::mov, Type::u64, cs2r},
    Rule{"CS2UR", Opcode::mov, Type::u64, cs2r},
    Rule{"SEL", Opcode::selp, Type::u32, sel, true},
    Rule{"FSEL", Opcode::selp, Type::f32, sel, true},
    Rule{"PRMT", Opcode::prmt, Type::u32, prmt, true},
    Rule{"IADD3", Opcode::iadd3, Type::u32, iadd3, true},
    Rule{"IADD", Opcode::add, Type::u32, of_any_width<2>},
    Rule{"VIADD", Opcode::add, Type::u32, viadd},
    Rule{"IMAD", Opcode::imad, Type::s32, imad, true},
    Rule{"LEA", Opcode::lea, Type::u32, lea, true},
    Rule{"IABS", Opcode::abs, Type::s32, plain<1>, true},
    Rule{"IMNMX", Opcode::min, Type::s32, extreme<2, Opcode::max>, true},
    Rule{"VIMNMX", Opcode::min, Type::s32, extreme<2, Opcode::max>, true},
    Rule{"VIMNMX3", Opcode::min, Type::s32, extreme<3, Opcode::max>},
    Rule{"VIADDMNMX", Opcode::add_min, Type::s32, extreme<3, Opcode::add_max>},
    Rule{"VABSDIFF", Opcode::sad, Type::s32, vabsdiff},
    Rule{"VABSDIFF4", Opcode::sad4, Type::s32, vabsdiff4},
    Rule{"IDP", Opcode::dp4a, Type::s32, idp},
    Rule{"ISETP", Opcode::setp, Type::pred, isetp, true},
    Rule{"LOP3", Opcode::lop3, Type::u32, lop3, true},
    Rule{"PLOP3", Opcode::plop3, Type::pred, plop3, true},
    Rule{"SHF", Opcode::pair_shl, Type::u32, shf, true},
    Rule{"FLO", Opcode::bfind, Type::s32, flo, true},
    Rule{"POPC", Opcode::popc, Type::u32, plain<1>, true},
    Rule{"BREV", Opcode::brev, Type::u32, plain<1>, true},
    Rule{"BMSK", Opcode::bmsk, Type::u32, bmsk, true},
    Rule{"SGXT", Opcode::szext, Type::s32, sgxt, true},
    Rule{"P2R", Opcode::p2r, Type::u32, p2r},
    Rule{"UP2UR", Opcode::p2r, Type::u32, p2r},
    Rule{"UR2UP", Opcode::r2p, Type::u32, r2p},
    Rule{"R2P", Opcode::r2p, Type::u32, r2p},
};

}  // namespace

std::span<const Rule> integer_rules() { return kIntegerRules; }

}  // namespace hgemmsim::sass

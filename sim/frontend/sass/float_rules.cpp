// Floating-point arithmetic and conversions.
#include <array>
#include <bit>

#include "sim/frontend/sass/translation.hpp"
#include "sim/isa/types.hpp"

namespace hgemmsim::sass {
namespace {

void take_rounding(Translation& t) {
  t.out.modifiers.rounding =
      t.choose<Rounding>({{"RZ", Rounding::zero}, {"RM", Rounding::down}, {"RP", Rounding::up}})
          .value_or(Rounding::nearest);
}

void take_integer_rounding(Translation& t) {
  t.out.modifiers.rounding =
      t.choose<Rounding>(
           {{"TRUNC", Rounding::zero}, {"FLOOR", Rounding::down}, {"CEIL", Rounding::up}})
          .value_or(Rounding::nearest);
}

Type take_float_type(Translation& t) {
  return t
      .choose<Type>(
          {{"F16", Type::f16}, {"BF16", Type::bf16}, {"F32", Type::f32}, {"F64", Type::f64}})
      .value_or(Type::f32);
}

Type take_integer_type(Translation& t) {
  using enum Type;
  return t
      .choose<Type>({{"U8", u8},
                     {"S8", s8},
                     {"U16", u16},
                     {"S16", s16},
                     {"U32", u32},
                     {"S32", s32},
                     {"U64", u64},
                     {"S64", s64}})
      .value_or(s32);
}

/// Consumes the modifiers of any floating-point operation. May change `type` from f16x2 to bf16x2.
void take_common_modifiers(Translation& t, Type& type) {
  t.out.modifiers.flush_to_zero = t.take("FTZ");
  if (type == Type::f16x2 && t.take("BF16_V2")) type = Type::bf16x2;
}

template <int kSources>
void arithmetic(Translation& t) {
  take_common_modifiers(t, t.out.type);
  take_rounding(t);
  t.out.modifiers.saturate = t.take("SAT");
  t.result();
  t.sources(kSources);
}

/// A source is a pair of registers, `R4.F32x2.HI_LO`, or else one value for both results.
template <int kSources>
void paired_arithmetic(Translation& t) {
  take_common_modifiers(t, t.out.type);
  take_rounding(t);
  t.out.passes = 2;
  t.result();
  for (int i = 0; i < kSources; ++i) {
    if (spells_number(t.peek())) {
      t.sources(1, Type::f32);
      continue;
    }
    std::string_view text = t.take_operand();
    const bool is_pair = consume_suffix(text, ".F32x2.HI_LO");
    if (!is_pair && !consume_suffix(text, ".F32")) refuse_operand(text);
    t.out.sources.push_back(parse_value(text, is_pair ? Type::f32x2 : Type::f32));
  }
}

void fmul(Translation& t) {
  arithmetic<2>(t);
  const auto scale =
      t.choose<float>({{"D8", 0.125}, {"D4", 0.25}, {"D2", 0.5}, {"M2", 2}, {"M4", 4}, {"M8", 8}});
  if (scale) t.out.sources.push_back(Operand::immediate(std::bit_cast<std::uint32_t>(*scale)));
}

/// HADD2.F32 widens a half by adding -0 to it.
void hadd2(Translation& t) {
  if (!t.take("F32")) return arithmetic<2>(t);
  t.out.modifiers.saturate = t.take("SAT");
  t.result();
  t.sources(2);
  const auto removed = std::erase_if(t.out.sources, [](const Operand& source) {
    return source.kind == Operand::Kind::immediate && source.value == 0 && source.negate;
  });
  if (removed != 1) t.refuse_form();
  if (t.out.sources[0].halves == HalfSelect::low) t.out.sources[0].halves = HalfSelect::both;
  t.out.opcode = Opcode::cvt;
  t.out.type = Type::f32;
  t.out.source_type = Type::f16;
}

void hfma2(Translation& t) {
  if (t.take("MMA")) t.pipe = Pipe::fp16_mma;
  t.out.modifiers.relu = t.take("RELU");
  arithmetic<3>(t);
}

template <int kSources>
void minimum_or_maximum(Translation& t) {
  take_common_modifiers(t, t.out.type);
  t.result();
  t.sources(kSources);
  t.out.opcode = takes_minimum(t) ? Opcode::min : Opcode::max;
  t.out.modifiers.keep_nan = t.take("NAN");
  t.out.modifiers.xor_sign = t.take("XORSIGN");
  for (Operand& source : t.out.sources) {
    if (!t.out.modifiers.xor_sign || std::exchange(source.absolute, false)) continue;
    // A positive number is written without the bars of an absolute value.
    const std::uint32_t signs = is_packed(t.out.type) ? 0x8000'8000 : 0x8000'0000;
    if (source.kind != Operand::Kind::immediate || (source.value & signs) != 0) t.refuse_form();
  }
}

void float_setp(Translation& t) {
  t.out.source_type = std::exchange(t.out.type, Type::pred);
  take_common_modifiers(t, t.out.source_type);
  t.predicate_result();
  t.predicate_result();
  read_comparison(t);
}

void dsetp(Translation& t) {
  const auto extreme = t.choose<Reduction>({{"MIN", Reduction::min}, {"MAX", Reduction::max}});
  if (!extreme) return float_setp(t);
  t.expect("AND");
  t.out.opcode = Opcode::pick;
  t.out.modifiers.reduction = *extreme;
  t.predicate_result();
  t.predicate_result();
  t.sources(2);
  if (t.take_predicate() != Operand::immediate(1)) t.refuse_form();
}

/// With .BF, true is 1.0; without, it is all ones.
void float_set(Translation& t) {
  take_common_modifiers(t, t.out.type);
  t.out.source_type = t.out.type;
  if (!t.take("BF")) t.out.type = Type::u32;
  t.result();
  read_comparison(t);
}

void fchk(Translation& t) {
  t.predicate_result();
  t.sources(2);
}

void mufu(Translation& t) {
  using enum Opcode;
  Modifiers& modifiers = t.out.modifiers;
  modifiers.approximate = true;
  const std::optional<Opcode> upper_word = t.choose<Opcode>({{"RCP64H", rcp}, {"RSQ64H", rsqrt}});
  if (!upper_word) t.out.type = take_float_type(t);
  t.result();
  if (upper_word) {
    t.out.opcode = *upper_word;
    t.out.type = Type::f64;
    modifiers.upper_word_only = true;
    const bool number = spells_number(t.peek());
    t.out.sources = {number ? Operand::immediate(t.take_value(Type::f64).value >> 32)
                            : t.take_value(Type::f32)};
    return;
  }
  t.sources(1);
  t.out.opcode = t.must_choose<Opcode>({{"RCP", rcp},
                                        {"RSQ", rsqrt},
                                        {"SQRT", sqrt},
                                        {"EX2", ex2},
                                        {"LG2", lg2},
                                        {"SIN", sin},
                                        {"COS", cos},
                                        {"TANH", tanh}});
  modifiers.flush_to_zero = t.out.type != Type::f16 && t.out.opcode != tanh;
  modifiers.in_turns = t.out.opcode == sin || t.out.opcode == cos;
}

void convert(Translation& t, Type to, Type from) {
  t.out.type = to;
  t.out.source_type = from;
  t.out.modifiers.flush_to_zero = t.take("FTZ");
  t.result();
  t.sources(is_packed(to) ? 2 : 1, from);
}

void f2f(Translation& t) {
  take_rounding(t);
  const Type to = take_float_type(t);
  convert(t, to, take_float_type(t));
}

/// Before sm_89, F2FP names neither f16 nor f32.
void f2fp(Translation& t) {
  using enum Type;
  const auto take_type = [&t](Type unnamed) {
    return t
        .choose<Type>({{"F16", f16x2},
                       {"BF16", bf16x2},
                       {"E4M3", e4m3x2},
                       {"E5M2", e5m2x2},
                       {"TF32", tf32},
                       {"F32", f32}})
        .value_or(unnamed);
  };
  t.out.type = take_type(f16x2);
  t.out.source_type = take_type(f32);
  take_rounding(t);
  t.out.modifiers.relu = t.take("RELU");
  t.out.modifiers.finite = t.take("SATFINITE");
  if (t.take("MERGE_C")) {
    t.out.type = t.out.type == bf16x2 ? bf16 : f16;
    convert(t, t.out.type, f32);
    if (t.take_value(u32) != Operand::immediate(0)) t.refuse_form();
    return;
  }
  const bool pair = t.out.source_type == f32 && t.out.type != tf32;
  const bool merges = is_float8(t.out.type);
  const std::string form = pair ? "PACK_AB" : t.out.type == tf32 ? "PACK_B" : "UNPACK_B";
  t.expect(merges ? form + "_MERGE_C" : form);
  t.result();
  t.sources(pair ? 2 : 1, t.out.source_type);
  if (merges) t.sources(1, u32);
}

void frnd(Translation& t) {
  take_integer_rounding(t);
  t.out.modifiers.to_integral = true;
  const Type type = take_float_type(t);
  convert(t, type, type);
}

void f2i(Translation& t) {
  take_integer_rounding(t);
  convert(t, take_integer_type(t), take_float_type(t));
  // cvt turns a NaN into zero unless one of its types has 64 bits.
  if (type_bits(t.out.type) < 64 && type_bits(t.out.source_type) < 64) t.expect("NTZ");
}

void i2f(Translation& t) {
  take_rounding(t);
  convert(t, take_float_type(t), take_integer_type(t));
}

void i2fp(Translation& t) {
  i2f(t);
  t.pipe = t.pipe.value_or(Pipe::alu);
}

void i2i(Translation& t) {
  t.expect("SAT");
  t.out.modifiers.saturate = true;
  const Type to = take_integer_type(t);
  convert(t, to, take_integer_type(t));
}

/// I2IP and F2IP. With 4-bit results, the last source is marked with the bits that are kept.
void pack_integers(Translation& t) {
  t.out.type = t.choose<Type>({{"S4", Type::s4}, {"U4", Type::u4}}).value_or(Type::none);
  if (t.out.type == Type::none) t.out.type = take_integer_type(t);
  const bool of_floats = t.take("F32");
  t.out.source_type = of_floats ? Type::f32 : take_integer_type(t);
  if (!of_floats && t.out.source_type != Type::s32) t.refuse_form();
  t.expect(of_floats ? "NTZ" : "SAT");
  take_integer_rounding(t);
  t.result(Type::u32);
  t.sources(2, t.out.source_type);
  std::string_view rest = t.take_operand();
  if (type_bits(t.out.type) == 4) consume_suffix(rest, ".24");
  t.add_source_words(rest, 1);
}

constexpr std::array kFloatRules = {
    Rule{"FADD", Opcode::add, Type::f32, arithmetic<2>, true},
    Rule{"FMUL", Opcode::mul, Type::f32, fmul, true},
    Rule{"FFMA", Opcode::fma, Type::f32, arithmetic<3>, true},
    Rule{"FMNMX", Opcode::min, Type::f32, minimum_or_maximum<2>, true},
    Rule{"FMNMX3", Opcode::min, Type::f32, minimum_or_maximum<3>},
    Rule{"FADD2", Opcode::add, Type::f32x2, paired_arithmetic<2>},
    Rule{"FMUL2", Opcode::mul, Type::f32x2, paired_arithmetic<2>},
    Rule{"FFMA2", Opcode::fma, Type::f32x2, paired_arithmetic<3>},
    Rule{"FSETP", Opcode::setp, Type::f32, float_setp, true},
    Rule{"FSET", Opcode::set, Type::f32, float_set, true},
    Rule{"FCHK", Opcode::fchk, Type::f32, fchk},
    Rule{"MUFU", Opcode::rcp, Type::f32, mufu},
    Rule{"HADD2", Opcode::add, Type::f16x2, hadd2},
    Rule{"HMUL2", Opcode::mul, Type::f16x2, arithmetic<2>},
    Rule{"HFMA2", Opcode::fma, Type::f16x2, hfma2},
    Rule{"HMNMX2", Opcode::min, Type::f16x2, minimum_or_maximum<2>},
    Rule{"HSETP2", Opcode::setp, Type::f16x2, float_setp},
    Rule{"HSET2", Opcode::set, Type::f16x2, float_set},
    Rule{"DADD", Opcode::add, Type::f64, arithmetic<2>},
    Rule{"DMUL", Opcode::mul, Type::f64, arithmetic<2>},
    Rule{"DFMA", Opcode::fma, Type::f64, arithmetic<3>},
    Rule{"DSETP", Opcode::setp, Type::f64, dsetp},
    Rule{"F2F", Opcode::cvt, Type::none, f2f, true},
    Rule{"F2FP", Opcode::cvt, Type::none, f2fp, true},
    Rule{"FRND", Opcode::cvt, Type::none, frnd, true},
    Rule{"F2I", Opcode::cvt, Type::none, f2i, true},
    Rule{"I2F", Opcode::cvt, Type::none, i2f, true},
    Rule{"I2FP", Opcode::cvt, Type::none, i2fp, true},
    Rule{"I2IP", Opcode::cvt_pack, Type::none, pack_integers},
    Rule{"F2IP", Opcode::cvt_pack, Type::none, pack_integers},
    Rule{"I2I", Opcode::cvt, Type::none, i2i},
};

}  // namespace

std::span<const Rule> float_rules() { return kFloatRules; }

}  // namespace hgemmsim::sass

// Moves, conversions, comparisons, and arithmetic that takes several nodes.
#include <array>

#include "sim/frontend/ptx/ir/integers.hpp"
#include "sim/frontend/ptx/lower/instructions.hpp"
#include "sim/isa/assembly_names.hpp"

namespace hgemmsim::ptx {
namespace {

/// The size of each of the elements that a value of `type` is packed from.
int element_bytes(const Term& vector, Type type) {
  const int count = vector.kind == Term::Kind::vector ? static_cast<int>(vector.items.size()) : 2;
  if ((count != 2 && count != 4) || type_bytes(type) < count) {
    throw Refusal{"packs two or four elements of at least a byte"};
  }
  return type_bytes(type) / count;
}

void lower_mov(Lowering& in) {
  in.expect_terms(2);
  const std::string_view vector = in.suffixes.accept_one_of({"v2", "v4"});
  const Type type = in.suffixes.type(kIntegerTypes | kRealTypes | type_set(Type::pred));
  const auto is_packed_from = [&](const Term& term) {
    return in.is_vector(term) && term.items.size() != 1;
  };
  if (!vector.empty()) {
    const int count = vector.back() - '0';
    Operands values = in.sources(in.term(1), type, count);
    for (Operand& value : values) value = in.compute(Opcode::mov, type, {value});
    const Operands results = in.destinations(in.term(0), type, count);
    for (int i = 0; i < count; ++i) in.copy(results[i], values[i]);
  } else if (is_packed_from(in.term(0))) {
    const int bytes = element_bytes(in.term(0), type);
    const Operand whole = in.source(in.term(1), type);
    const Operands words = {word_of(whole, 0), word_of(whole, whole.words - 1)};
    int index = 0;
    for (const Operand& result :
         in.destinations(in.term(0), unsigned_type(8 * bytes), type_bytes(type) / bytes)) {
      in.copy(result, in.element(words, index++, bytes));
    }
  } else if (is_packed_from(in.term(1))) {
    const int bytes = element_bytes(in.term(1), type);
    const Operands words =
        in.pack(in.sources(in.term(1), unsigned_type(8 * bytes), type_bytes(type) / bytes), bytes);
    in.copy(in.destination(in.term(0), type),
            words.size() == 2 ? in.join_words(words[0], words[1]) : words[0]);
  } else {
    in.copy(in.destination(in.term(0), type), in.source(in.term(1), type));
  }
}

void lower_cvt_pack(Lowering& in) {
  in.suffixes.expect("sat");
  const Type type =
      in.suffixes.type(kByteTypes | type_set(Type::u16, Type::s16, Type::u4, Type::s4));
  in.suffixes.expect("s32");
  const bool keeps = type_bits(type) < 16;
  if (keeps) in.suffixes.expect("b32");
  in.expect_terms(keeps ? 4 : 3);
  Operands sources;
  for (std::size_t i = 1; i < in.term_count(); ++i)
    sources.push_back(in.source(in.term(i), Type::s32));
  in.emit(Opcode::cvt_pack, type, {in.destination(in.term(0), Type::u32)}, std::move(sources));
}

TypeSet convertible_to(Type to, TypeSet scalars) {
  if (is_float8(to)) return type_set(Type::f32, Type::f16x2);
  if (to == Type::f16x2) return type_set(Type::f32, Type::e4m3x2, Type::e5m2x2);
  return to == Type::bf16x2 || to == Type::tf32 ? type_set(Type::f32) : scalars;
}

/// Emits a cvt. It follows ptxas's code wherever that changes the result for a subnormal or a NaN.
void emit_conversion(Lowering& in, Type to, Type from, Modifiers modifiers, Operands sources) {
  const bool changes_value = modifiers.to_integral || modifiers.flush_to_zero || modifiers.saturate;
  if (to == from && (type_set(to) & kRealTypes) && !changes_value)
    return in.copy(in.destination(in.term(0), to), sources[0]);
  // ptxas drops .ftz on the way to f16, and multiplies by one for it on the way to f64.
  if (to == Type::f16) modifiers.flush_to_zero = false;
  if (to == Type::f64 && modifiers.flush_to_zero) {
    constexpr std::uint32_t kOne = 0x3f80'0000;
    sources[0] =
        in.compute(Opcode::mul, from, {sources[0], literal(kOne)}, {.flush_to_zero = true});
  }
  // A bf16 is widened by a shift, whatever the rounding.
  if (to == Type::f32 && from == Type::bf16 && !modifiers.to_integral)
    modifiers.rounding = Rounding::nearest;
  Node& node = in.emit(Opcode::cvt, to, {in.destination(in.term(0), to)}, std::move(sources));
  node.source_type = from;
  node.modifiers = modifiers;
}

void lower_cvt(Lowering& in) {
  if (in.suffixes.accept("pack")) return lower_cvt_pack(in);
  constexpr auto kToIntegral = spelling::names("rni", "rzi", "rmi", "rpi");
  constexpr TypeSet kScalars =
      kIntegerTypes | kByteTypes | kRealTypes | type_set(Type::f16, Type::bf16);
  const Type to =
      in.suffixes.type(kScalars | kHalfTypes | type_set(Type::tf32, Type::e4m3x2, Type::e5m2x2));
  const Type from = in.suffixes.type(convertible_to(to, kScalars));
  Modifiers modifiers;
  const auto whole = is_float(from) ? in.suffixes.choose<Rounding>(kToIntegral) : std::nullopt;
  if (whole) {
    modifiers.rounding = *whole;
    modifiers.to_integral = is_float(to);
  } else if (is_float(to)) {
    const auto named = std::span(spelling::kRoundings).first(to == Type::tf32 ? 5 : 4);
    modifiers.rounding = in.suffixes.choose<Rounding>(named).value_or(Rounding::nearest);
  } else if (is_float(from)) {
    throw Refusal{"needs .rni, .rzi, .rmi or .rpi"};
  }
  modifiers.flush_to_zero = (to == Type::f32 || from == Type::f32) && in.suffixes.accept("ftz");
  modifiers.saturate = in.suffixes.accept("sat");
  const bool narrow = is_half(to) || is_float8(to) || to == Type::tf32;
  modifiers.relu = narrow && in.suffixes.accept("relu");
  modifiers.finite = narrow && in.suffixes.accept("satfinite");

  const bool pair = (is_packed(to) || is_float8(to)) && from == Type::f32;
  in.expect_terms(pair ? 3 : 2);
  Operands sources = {in.source(in.term(1), from)};
  if (pair) sources.push_back(in.source(in.term(2), from));
  emit_conversion(in, to, from, modifiers, std::move(sources));
}

Compare take_comparison(Suffixes& suffixes, Type type) {
  // Both lists are in the order of Compare, from `lt`.
  constexpr auto kUnsigned = spelling::names("lo", "", "ls", "hi", "", "hs");
  const auto named = std::span(spelling::kCompares).subspan(1, is_float(type) ? 14 : 6);
  std::optional<int> position = suffixes.choose<int>(named);
  if (!position && (type_set(type) & kUnsignedTypes)) position = suffixes.choose<int>(kUnsigned);
  if (!position) throw Refusal{"lacks a comparison that its type has"};
  return static_cast<Compare>(*position + 1);
}

/// setp if `result` is Type::none, else set.
void lower_comparison(Lowering& in, Type result) {
  const Type type = in.suffixes.type(kIntegerTypes | kFloatTypes);
  const std::optional<Combine> combine = in.suffixes.choose<Combine>(spelling::kCombines);
  const Modifiers modifiers{.compare = take_comparison(in.suffixes, type),
                            .combine = combine.value_or(Combine::with_and),
                            .flush_to_zero = is_float(type) && in.suffixes.accept("ftz")};
  in.expect_terms(combine ? 4 : 3);
  Operands sources = {in.source(in.term(1), type), in.source(in.term(2), type)};
  if (combine) sources.push_back(in.source(in.term(3), Type::pred));
  Node& node = result == Type::none
                   ? in.emit(Opcode::setp, result, in.destination_pair(in.term(0), Type::pred))
                   : in.emit(Opcode::set, result, {in.destination(in.term(0), result)});
  node.sources = std::move(sources);
  node.source_type = type;
  node.modifiers = modifiers;
}

void lower_setp(Lowering& in) { lower_comparison(in, Type::none); }

void lower_set(Lowering& in) {
  lower_comparison(in, in.suffixes.type(kWordTypes | kHalfTypes | type_set(Type::f32)));
}

void lower_cnot(Lowering& in) {
  const Type type = in.suffixes.type(kUnsignedTypes);
  in.expect_terms(2);
  const Operand zero = in.compare(Compare::eq, type, in.source(in.term(1), type), literal(0, type));
  in.emit(Opcode::selp, type, {in.destination(in.term(0), type)},
          {literal(1, type), literal(0, type), zero});
}

void lower_testp(Lowering& in) {
  const std::string_view kind = in.suffixes.expect_one_of(
      {"finite", "infinite", "number", "notanumber", "normal", "subnormal"});
  const Type type = in.suffixes.type(kRealTypes);
  in.expect_terms(2);
  const Type bits = unsigned_type(type_bits(type));
  const std::uint64_t min_normal = type == Type::f32 ? 1ULL << 23 : 1ULL << 52;
  const std::uint64_t largest = truncate_to(bits, ~0ULL) >> 1;
  const std::uint64_t infinity = largest + 1 - min_normal;
  const Operand magnitude =
      in.compute(Opcode::bit_and, bits, {in.source(in.term(1), type), literal(largest, bits)});
  const auto among = [&](std::uint64_t first, std::uint64_t last) {
    return in.compare(Compare::le, bits, in.add(magnitude, literal(-first, bits), bits),
                      literal(last - first, bits));
  };
  Operand answer;
  if (kind.ends_with("normal")) {
    // Zero counts as normal.
    answer = among(1, min_normal - 1);
    if (kind == "normal") {
      answer = in.compute(Opcode::bit_and, Type::pred, {inverted(answer), among(0, infinity - 1)});
    }
  } else if (kind.ends_with("number")) {
    answer = kind == "number" ? among(0, infinity) : among(infinity + 1, largest);
  } else {
    answer = kind == "finite" ? among(0, infinity - 1) : among(infinity, infinity);
  }
  in.copy(in.destination(in.term(0), Type::pred), answer);
}

void lower_slct(Lowering& in) {
  const Type type = in.suffixes.type(kIntegerTypes | kRealTypes);
  const Type tested = in.suffixes.type(type_set(Type::s32, Type::f32));
  in.expect_terms(4);
  Operand value = in.source(in.term(3), tested);
  if (tested == Type::f32 && in.suffixes.accept("ftz")) {
    value = in.compute(Opcode::add, tested, {value, literal(0)}, {.flush_to_zero = true});
  }
  in.emit(Opcode::selp, type, {in.destination(in.term(0), type)},
          {in.source(in.term(1), type), in.source(in.term(2), type),
           in.compare(Compare::ge, tested, value, literal(0))});
}

void lower_copysign(Lowering& in) {
  const Type type = in.suffixes.type(kRealTypes);
  in.expect_terms(3);
  const Type bits = unsigned_type(type_bits(type));
  const std::uint64_t sign = std::uint64_t{1} << (type_bits(type) - 1);
  const auto part = [&](int term, std::uint64_t kept) {
    return in.compute(Opcode::bit_and, bits, {in.source(in.term(term), type), literal(kept, bits)});
  };
  in.emit(Opcode::bit_or, bits, {in.destination(in.term(0), type)},
          {part(1, sign), part(2, ~sign)});
}

}  // namespace

std::span<const Rule> arithmetic_rules() {
  static constexpr auto kRules = std::to_array<Rule>({
      {"mov", lower_mov},
      {"cvt", lower_cvt},
      {"setp", lower_setp},
      {"set", lower_set},
      {"testp", lower_testp},
      {"slct", lower_slct},
      {"cnot", lower_cnot},
      {"copysign", lower_copysign},
  });
  return kRules;
}

}  // namespace hgemmsim::ptx

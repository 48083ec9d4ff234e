// Instructions that become one node with the same operands.
#include <algorithm>
#include <array>

#include "sim/frontend/ptx/ir/integers.hpp"
#include "sim/frontend/ptx/lower/instructions.hpp"
#include "sim/isa/assembly_names.hpp"

namespace hgemmsim::ptx {
namespace {

/// Flags for the modifiers that a form accepts. Floating-point modifiers do not apply to its
/// integer types.
enum Takes : std::uint16_t {
  rounds = 1,
  flushes = 2,
  saturates = 4,
  rectifies = 8,
  approximates = 16,
  multiplies = 32,
  clamps = 64,
  contracts = 128,
  picks = 256,
};

/// A PTX instruction that maps to one opcode.
struct DirectForm {
  std::string_view name;
  Opcode opcode;
  /// The result, then the sources: t the instruction's type, w the same or twice as wide with
  /// .wide, u a 32-bit integer, p a predicate.
  std::string_view operands;
  TypeSet types;
  unsigned takes = 0;
  std::string_view variant = {};  ///< A suffix that selects this form.
};

constexpr TypeSet kNumbers = kIntegerTypes | kFloatTypes;
constexpr TypeSet kLogical = kIntegerTypes | type_set(Type::pred);
constexpr TypeSet kSingle = type_set(Type::f32);
constexpr TypeSet kSinglePair = type_set(Type::f32x2);
constexpr unsigned kArithmetic = rounds | flushes | saturates;
constexpr unsigned kFunction = approximates | flushes;

constexpr auto kDirectForms = std::to_array<DirectForm>({
    {"add", Opcode::add, "ttt", kNumbers | kShortPairTypes | kSinglePair, kArithmetic | contracts},
    {"sub", Opcode::sub, "ttt", kNumbers | kSinglePair, kArithmetic | contracts},
    {"mul", Opcode::mul, "wtt", kNumbers | kSinglePair, kArithmetic | contracts | multiplies},
    {"mad", Opcode::mad, "wttw", kIntegerTypes | kRealTypes, kArithmetic | multiplies},
    {"fma", Opcode::fma, "tttt", kFloatTypes | kSinglePair, kArithmetic | rectifies},
    {"div", Opcode::div, "ttt", kIntegerTypes | kRealTypes, rounds | kFunction},
    {"rem", Opcode::rem, "ttt", kIntegerTypes},
    {"neg", Opcode::neg, "tt", kSignedTypes | kFloatTypes, flushes},
    {"abs", Opcode::abs, "tt", kSignedTypes | kFloatTypes, flushes},
    {"min", Opcode::min, "ttt", kNumbers | kShortPairTypes, flushes | picks},
    {"max", Opcode::max, "ttt", kNumbers | kShortPairTypes, flushes | picks},
    {"sad", Opcode::sad, "tttt", kIntegerTypes},
    {"rcp", Opcode::rcp, "tt", kRealTypes, rounds | kFunction},
    {"sqrt", Opcode::sqrt, "tt", kRealTypes, rounds | kFunction},
    {"rsqrt", Opcode::rsqrt, "tt", kRealTypes, kFunction},
    {"ex2", Opcode::ex2, "tt", kSingle | kHalfTypes, kFunction},
    {"lg2", Opcode::lg2, "tt", kSingle, kFunction},
    {"sin", Opcode::sin, "tt", kSingle, kFunction},
    {"cos", Opcode::cos, "tt", kSingle, kFunction},
    {"tanh", Opcode::tanh, "tt", kSingle | kHalfTypes, approximates},
    {"and", Opcode::bit_and, "ttt", kLogical},
    {"or", Opcode::bit_or, "ttt", kLogical},
    {"xor", Opcode::bit_xor, "ttt", kLogical},
    {"not", Opcode::bit_not, "tt", kLogical},
    {"lop3", Opcode::lop3, "ttttu", kWordTypes},
    {"shl", Opcode::shl, "ttu", kUnsignedTypes},
    {"shr", Opcode::shr, "ttu", kIntegerTypes},
    {"shf", Opcode::shf_left, "tttu", kWordTypes, clamps, "l"},
    {"shf", Opcode::shf_right, "tttu", kWordTypes, clamps, "r"},
    {"bfe", Opcode::bfe, "ttuu", kWholeRegisterTypes},
    {"bfi", Opcode::bfi, "tttuu", kWholeRegisterTypes},
    {"bfind", Opcode::bfind_shift, "ut", kWholeRegisterTypes, 0, "shiftamt"},
    {"bfind", Opcode::bfind, "ut", kWholeRegisterTypes},
    {"bmsk", Opcode::bmsk, "tuu", kWordTypes, clamps},
    {"szext", Opcode::szext, "ttu", kWordTypes, clamps},
    {"brev", Opcode::brev, "tt", kWholeRegisterTypes},
    {"clz", Opcode::clz, "ut", kWholeRegisterTypes},
    {"popc", Opcode::popc, "ut", kWholeRegisterTypes},
    {"selp", Opcode::selp, "tttp", kIntegerTypes | kRealTypes},
});

void take_float_modifiers(unsigned takes, Suffixes& suffixes, Node& node) {
  Modifiers& modifiers = node.modifiers;
  const auto named = std::span(spelling::kRoundings).first(is_half(node.type) ? 1 : 4);
  const auto rounding = takes & rounds ? suffixes.choose<Rounding>(named) : std::nullopt;
  modifiers.rounding = rounding.value_or(Rounding::nearest);
  modifiers.flush_to_zero = (takes & flushes) && suffixes.accept("ftz");
  modifiers.saturate = (takes & saturates) && suffixes.accept("sat");
  modifiers.relu = (takes & rectifies) && suffixes.accept("relu");
  modifiers.approximate =
      (takes & approximates) && !suffixes.accept_one_of({"approx", "full"}).empty();
  modifiers.keep_nan = (takes & picks) && suffixes.accept("NaN");
  modifiers.xor_sign = (takes & picks) && suffixes.accept("xorsign");
  if (modifiers.xor_sign) suffixes.expect("abs");
  node.may_contract = (takes & contracts) && !rounding;
  if (node.opcode == Opcode::mad) node.opcode = Opcode::fma;
}

void take_integer_modifiers(unsigned takes, Suffixes& suffixes, Node& node) {
  Modifiers& modifiers = node.modifiers;
  if (takes & multiplies) {
    const auto named = std::span(spelling::kProducts).first(type_words(node.type) == 2 ? 2 : 3);
    const std::optional<Product> product = suffixes.choose<Product>(named);
    if (!product) throw Refusal{"needs .lo, .hi or, under 64 bits, .wide"};
    modifiers.product = *product;
    modifiers.saturate = node.opcode == Opcode::mad && node.type == Type::s32 &&
                         product == Product::high && suffixes.accept("sat");
  } else if ((takes & saturates) && node.type == Type::s32) {
    modifiers.saturate = suffixes.accept("sat");
  }
  if ((takes & picks) && (node.type == Type::s32 || node.type == Type::s16x2)) {
    modifiers.relu = suffixes.accept("relu");
  }
  if (takes & clamps) modifiers.wrap = suffixes.expect_one_of({"clamp", "wrap"}) == "wrap";
}

Type operand_type(char code, const Node& node) {
  if (code == 'u') return Type::u32;
  if (code == 'p') return Type::pred;
  return code == 'w' && node.modifiers.product == Product::wide ? widened(node.type) : node.type;
}

}  // namespace

std::vector<std::string_view> direct_names() {
  std::vector<std::string_view> names;
  names.reserve(kDirectForms.size());
  for (const DirectForm& form : kDirectForms) names.push_back(form.name);
  return names;
}

bool lower_direct(std::string_view name, Lowering& in) {
  const auto form = std::find_if(kDirectForms.begin(), kDirectForms.end(), [&](const auto& entry) {
    return entry.name == name && (entry.variant.empty() || in.suffixes.accept(entry.variant));
  });
  if (form == kDirectForms.end()) return false;

  const bool full = in.suffixes.has("full");
  Node shape;
  shape.opcode = form->opcode;
  shape.type = in.suffixes.type(form->types);
  (is_float(shape.type) ? take_float_modifiers : take_integer_modifiers)(form->takes, in.suffixes,
                                                                         shape);
  in.suffixes.finish();
  const bool has_third =
      (form->takes & picks) != 0 && shape.type == Type::f32 && in.term_count() == 4;
  in.expect_terms(form->operands.size() + (has_third ? 1 : 0));
  if (form->opcode == Opcode::lop3) Lowering::count(in.term(4), 255);
  Operands sources;
  for (std::size_t i = 1; i < form->operands.size(); ++i) {
    sources.push_back(in.source(in.term(i), operand_type(form->operands[i], shape)));
  }
  if (has_third) sources.push_back(in.source(in.term(3), shape.type));
  const Operand result = in.destination(in.term(0), operand_type(form->operands[0], shape));
  const bool divides = shape.opcode == Opcode::div || shape.opcode == Opcode::rem;
  if (divides && (type_set(shape.type) & kWordTypes)) {
    in.copy(result, divide_words(in, shape.opcode, shape.type, sources[0], sources[1]));
    return true;
  }
  if (shape.opcode == Opcode::mad && shape.modifiers.saturate) {
    const Operand high =
        in.compute(Opcode::mul, shape.type, {sources[0], sources[1]}, {.product = Product::high});
    in.copy(result, in.compute(Opcode::add, shape.type, {high, sources[2]}, {.saturate = true}));
    return true;
  }
  if (shape.modifiers.approximate && shape.type == Type::f32 && shape.opcode != Opcode::tanh) {
    in.copy(result, approximate(in, shape.opcode, sources, shape.modifiers.flush_to_zero, full));
    return true;
  }
  Node& node = in.emit(shape.opcode, shape.type, {result}, std::move(sources));
  node.modifiers = shape.modifiers;
  node.may_contract = shape.may_contract;
  return true;
}

}  // namespace hgemmsim::ptx

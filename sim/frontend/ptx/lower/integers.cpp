// Integer instructions that take several nodes, or whose suffixes are of their own kind.
#include <array>

#include "sim/frontend/ptx/lower/instructions.hpp"
#include "sim/isa/assembly_names.hpp"
#include "sim/isa/types.hpp"

namespace hgemmsim::ptx {
namespace {

void lower_prmt(Lowering& in) {
  // Each mode's four selectors, the first lowest.
  constexpr auto kModes = spelling::names("f4e", "b4e", "rc8", "ecl", "ecr", "rc16");
  constexpr std::array<std::uint64_t, 6> kSelectors = {
      0x6543'5432'4321'3210, 0x0123'7012'6701'5670, 0x3333'2222'1111'0000,
      0x3333'3222'3211'3210, 0x3210'2210'1110'0000, 0x3232'1010'3232'1010};
  const Type type = in.suffixes.type(kWordTypes);
  in.expect_terms(4);
  Operand selector = in.source(in.term(3), type);
  if (const std::optional<int> mode = in.suffixes.choose<int>(kModes)) {
    const Operand all = literal(kSelectors[*mode], Type::u64);
    selector = word_of(
        in.compute(Opcode::shr, Type::u64, {all, in.shift_left(in.mask(selector, 3), 4)}), 0);
  }
  in.emit(Opcode::prmt, type, {in.destination(in.term(0), type)},
          {in.source(in.term(1), type), in.source(in.term(2), type), selector});
}

void lower_product24(Lowering& in, bool adds) {
  const bool high = in.suffixes.expect_one_of({"lo", "hi"}) == "hi";
  const Type type = in.suffixes.type(kWordTypes);
  in.expect_terms(adds ? 4 : 3);
  const auto factor = [&](std::size_t term) {
    return in.compute(Opcode::szext, type, {in.source(in.term(term), type), literal(24)});
  };
  const Operands factors = {factor(1), factor(2)};
  Operand result = in.compute(Opcode::mul, type, factors);
  if (high) {
    const Operand whole = in.compute(Opcode::mul, type, factors, {.product = Product::wide});
    result = word_of(in.compute(Opcode::shr, Type::u64, {whole, literal(16)}), 0);
  }
  if (adds) {
    const bool saturate = high && type == Type::s32 && in.suffixes.accept("sat");
    result = in.compute(Opcode::add, type, {result, in.source(in.term(3), type)},
                        {.saturate = saturate});
  }
  in.copy(in.destination(in.term(0), type), result);
}

Operands three_words(Lowering& in) {
  in.expect_terms(4);
  return {in.source(in.term(1), Type::u32), in.source(in.term(2), Type::u32),
          in.source(in.term(3), Type::u32)};
}

void lower_dot_product(Lowering& in, Opcode opcode) {
  const bool high = opcode == Opcode::dp2a && in.suffixes.expect_one_of({"lo", "hi"}) == "hi";
  const Type type = in.suffixes.type(kWordTypes);
  const bool mixed = in.suffixes.type(kWordTypes) != type;
  const Operand result =
      in.compute(opcode, type, three_words(in),
                 {.byte_pair = high ? LowOrHigh::high : LowOrHigh::low, .mixed = mixed});
  in.copy(in.destination(in.term(0), Type::u32), result);
}

void lower_vabsdiff4(Lowering& in) {
  in.suffixes.type(kWordTypes);
  const Type type = in.suffixes.type(kWordTypes);
  in.suffixes.type(type_set(type));
  Operands sources = three_words(in);
  if (!in.suffixes.accept("add")) sources.pop_back();
  in.emit(Opcode::sad4, type, {in.destination(in.term(0), Type::u32)}, sources);
}

/// The position of set bit number `n`, from 1, or else 32 or more.
Operand find_set_bit(Builder& build, const Operand& bits, const Operand& n) {
  Operand position = literal(0);
  for (std::uint32_t step = 32; step > 0; step /= 2) {
    const Operand further = build.add(position, literal(step));
    const Operand below = build.compute(Opcode::bmsk, Type::u32, {literal(0), further});
    const Operand count = build.compute(Opcode::popc, Type::u32,
                                        {build.compute(Opcode::bit_and, Type::u32, {bits, below})});
    position = build.select(build.compare(Compare::lt, Type::u32, count, n), further, position);
  }
  return position;
}

/// A search downwards is one upwards in the reversed word. An offset of 0 tests the base alone.
void lower_fns(Lowering& in) {
  const Type type = in.suffixes.type(type_set(Type::u32));
  const Operands terms = three_words(in);
  const Operand down = in.compare(Compare::lt, Type::s32, terms[2], literal(0));
  const Operand flip = in.select(down, literal(31), literal(0));
  const Operand word = in.select(down, in.compute(Opcode::brev, type, {terms[0]}), terms[0]);
  const Operand stays = in.compare(Compare::eq, type, terms[2], literal(0));
  const Operand range = in.compute(Opcode::bmsk, type,
                                   {in.compute(Opcode::bit_xor, type, {terms[1], flip}),
                                    in.select(stays, literal(1), literal(32))});
  const Operand count =
      in.select(stays, literal(1), in.compute(Opcode::abs, Type::s32, {terms[2]}));
  const Operand position =
      find_set_bit(in, in.compute(Opcode::bit_and, type, {word, range}), count);
  const Operand flipped = in.compute(Opcode::bit_xor, type, {position, flip});
  const Operand result =
      in.select(in.compare(Compare::lt, type, position, literal(32)), flipped, literal(~0U));
  in.copy(in.destination(in.term(0), type), result);
}

}  // namespace

// As in hardware, a subtraction adds the complement, so the carry is set if there is no borrow.
void lower_with_carry(std::string_view name, Lowering& in) {
  const std::string_view operation = name.substr(0, 3);
  const bool takes_carry = name.substr(operation.size()) == "c";
  const bool multiplies = operation == "mad";
  if ((name != operation && !takes_carry) ||
      (!multiplies && operation != "add" && operation != "sub")) {
    throw Refusal{".cc is not supported here"};
  }
  const Type type = in.suffixes.type(kWholeRegisterTypes);
  in.expect_terms(multiplies ? 4 : 3);
  Operand a = in.source(in.term(1), type);
  Operand b = in.source(in.term(2), type);
  if (multiplies) {
    const bool high = in.suffixes.expect_one_of({"lo", "hi"}) == "hi";
    a = in.compute(Opcode::mul, type, {a, b}, {.product = high ? Product::high : Product::low});
    b = in.source(in.term(3), type);
  } else if (operation == "sub") {
    b = in.compute(Opcode::bit_not, type, {b});
  }
  Operand carry = takes_carry ? in.carry() : literal(operation == "sub" ? 1 : 0, Type::pred);
  const Operands sum = in.temporaries(type_words(type));
  for (int word = 0; word < type_words(type); ++word) {
    const Operand carry_out = in.temporary(Type::pred);
    in.emit(Opcode::iadd3, Type::u32, {sum[word], carry_out},
            {word_of(a, word), word_of(b, word), literal(0), carry});
    carry = carry_out;
  }
  in.copy(in.destination(in.term(0), type),
          sum.size() == 2 ? in.join_words(sum[0], sum[1]) : sum[0]);
  if (in.suffixes.accept("cc")) in.copy(in.carry(), carry);
}

std::span<const Rule> integer_rules() {
  static constexpr auto kRules = std::to_array<Rule>({
      {"addc", [](Lowering& in) { lower_with_carry("addc", in); }},
      {"subc", [](Lowering& in) { lower_with_carry("subc", in); }},
      {"madc", [](Lowering& in) { lower_with_carry("madc", in); }},
      {"mul24", [](Lowering& in) { lower_product24(in, false); }},
      {"mad24", [](Lowering& in) { lower_product24(in, true); }},
      {"dp4a", [](Lowering& in) { lower_dot_product(in, Opcode::dp4a); }},
      {"dp2a", [](Lowering& in) { lower_dot_product(in, Opcode::dp2a); }},
      {"vabsdiff4", lower_vabsdiff4},
      {"prmt", lower_prmt},
      {"fns", lower_fns},
  });
  return kRules;
}

}  // namespace hgemmsim::ptx

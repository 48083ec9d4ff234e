// mma, and the instructions that move its fragments.
#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "sim/frontend/ptx/lower/instructions.hpp"
#include "sim/frontend/ptx/lower/mma.hpp"
#include "sim/isa/types.hpp"

namespace hgemmsim::ptx {
namespace {

struct ProductForm {
  TypeSet multiplicands, sums;
};

constexpr auto kProductForms = std::to_array<ProductForm>({
    {type_set(Type::f16), type_set(Type::f16, Type::f32)},
    {type_set(Type::bf16), type_set(Type::f32)},
    {type_set(Type::tf32), type_set(Type::f32)},
    {type_set(Type::f64), type_set(Type::f64)},
    {kByteTypes, type_set(Type::s32)},
    {type_set(Type::u4, Type::s4), type_set(Type::s32)},
    {kFloat8Types, type_set(Type::f16, Type::f32)},
});

/// The bits in one register across a whole warp.
constexpr int kFragmentBits = 32 * 32;

Operands lower_m8n8k4(Lowering& in, Type result, Type addend) {
  const bool a_column_major = in.suffixes.expect_one_of({"row", "col"}) == "col";
  const QuadLayout layout{a_column_major, in.suffixes.expect_one_of({"row", "col"}) == "row"};
  if (result == Type::f16 && addend == Type::f32)
    throw Refusal{"an f32 addend needs an f32 result"};
  Fragments fragments{in.sources(in.term(1), Type::u32, 2), in.sources(in.term(2), Type::u32, 2),
                      in.sources(in.term(3), Type::u32, addend == Type::f32 ? 8 : 4)};
  if (result != addend) fragments.c = widen_pairs(in, exchange_accumulator_layout(in, fragments.c));
  return (in.has(Feature::mma_m8n8k4) ? multiply_in_steps : multiply_with_shuffles)(
      in, result, layout, fragments);
}

/// A row of A has 128 or 256 bits, or twice that if A is sparse. With f64 it has 256 to 1,024.
MatrixShape take_mma_shape(Suffixes& suffixes, const ProductTypes& types) {
  const bool doubles = types.multiplicand == Type::f64;
  const int least = (doubles || types.modifiers.sparse ? 256 : 128) / type_bits(types.multiplicand);
  const auto k = static_cast<std::uint8_t>(least);
  const bool has_m8 = (doubles || types.sum == Type::s32) && !types.modifiers.sparse;
  if (has_m8 && suffixes.accept(fmt::format("m8n8k{}", k))) return {8, 8, k};
  for (int depth = least; depth <= (doubles ? 4 : 2) * least; depth *= 2) {
    if (suffixes.accept(fmt::format("m16n8k{}", depth))) {
      return {16, 8, static_cast<std::uint8_t>(depth)};
    }
  }
  throw Refusal{"lacks a shape that its types have"};
}

/// The metadata of the f16 product that takes the even (`half` 0) or the odd groups of four values
/// of a sparse fp8 product. Each group has four bits.
Operand metadata_of_half(Builder& build, const Operand& metadata, int half) {
  const Operand lane = build.special(SpecialRegister::laneid);
  const Operand in_quad = build.shift_left(build.mask(lane, 1), 1);
  const Operand holder = build.add(build.mask(lane, ~3U), in_quad);
  Operand result = literal(0);
  for (int rows = 0; rows < 2; ++rows) {
    const Operand groups = build.shuffle(metadata, build.add(holder, literal(rows)));
    for (int i = 0; i < 4; ++i) {
      const Operand group = build.mask(build.shift_right(groups, 8 * i + 4 * half), 0xf);
      result = build.multiply_add(group, literal(1U << (16 * rows + 4 * i)), result);
    }
  }
  return result;
}

/// An fp8 mma as ptxas lowers it for tensor cores without one: two f16 mma from a zero accumulator,
/// on the low pairs of A's registers and then on their high pairs, followed by an addition of C.
Operands multiply_float8(Builder& build, Type sum, MatrixShape shape, const Fragments& in,
                         const Operands& sparsity) {
  const Type a_pairs = in.multiplicand == Type::e4m3 ? Type::e4m3x2 : Type::e5m2x2;
  const Type b_pairs =
      (in.multiplicand == Type::e4m3) != in.modifiers.mixed ? Type::e4m3x2 : Type::e5m2x2;
  const Operand lane = build.special(SpecialRegister::laneid);
  shape.k /= 2;
  Operands sums(in.c.size(), literal(0));
  for (const int half : {0, 1}) {
    Fragments halves{in.a, in.b, sums, Type::f16, {.sparse = in.modifiers.sparse}};
    for (Operand& word : halves.a)
      word = build.convert(Type::f16x2, a_pairs, build.element({word}, half, 2));
    for (Operand& word : halves.b) {
      // A pair of a sparse A chooses from a whole register of B, which two lanes now share.
      const Operand pair =
          sparsity.empty()
              ? build.element({word}, half, 2)
              : build.compute(Opcode::shr, Type::u32,
                              {build.shuffle(word, build.add(build.mask(lane, ~1U), literal(half))),
                               build.shift_left(build.mask(lane, 1), 4)});
      word = build.convert(Type::f16x2, b_pairs, pair);
    }
    sums = emit_product(build, sum, shape, halves,
                        sparsity.empty()
                            ? sparsity
                            : Operands{metadata_of_half(build, sparsity[0], half), literal(0)});
  }
  for (std::size_t i = 0; i < sums.size(); ++i)
    sums[i] = build.add(sums[i], in.c[i], sum == Type::f16 ? Type::f16x2 : sum);
  return sums;
}

void lower_mma(Lowering& in) {
  take_whole_warp(in.suffixes);
  if (in.suffixes.has("block_scale")) throw Refusal{"block-scaled products are not supported"};
  in.suffixes.accept("kind::f8f6f4");
  ProductTypes types = take_product_types(in.suffixes);
  const Type addend = in.suffixes.type(type_set(Type::f16, Type::f32, Type::f64, Type::s32));
  const bool sparse = types.multiplicand != Type::f64 &&
                      !in.suffixes.accept_one_of({"sp", "sp::ordered_metadata"}).empty();
  types.modifiers.sparse = sparse;
  in.expect_terms(sparse ? 6 : 4);
  if (types.multiplicand == Type::f16 && is_float(addend) && addend != Type::f64 && !sparse &&
      in.suffixes.accept("m8n8k4")) {
    return write_fragment(in, types.sum, lower_m8n8k4(in, types.sum, addend));
  }
  if (in.suffixes.accept_one_of({"row", "col"}) != "row") throw Refusal{"takes only .row.col"};
  in.suffixes.expect("col");
  if (types.sum != addend) throw Refusal{"the addend and the result must have one type"};
  const MatrixShape shape = take_mma_shape(in.suffixes, types);
  const auto fragment = [&](std::size_t term, Type type, int elements) {
    return read_fragment(in, in.term(term), type, elements * type_bits(type) / kFragmentBits);
  };
  const Fragments fragments{fragment(1, types.multiplicand, shape.m * shape.k / (sparse ? 2 : 1)),
                            fragment(2, types.multiplicand, shape.k * shape.n),
                            fragment(3, addend, shape.m * shape.n), types.multiplicand,
                            types.modifiers};
  Operands sparsity;
  if (sparse)
    sparsity = {in.source(in.term(4), Type::u32), literal(Lowering::count(in.term(5), 3))};
  // Before Hopper, ptxas has no such substitute.
  const bool is_emulated =
      is_float8(types.multiplicand) && !in.has(Feature::mma_fp8) && in.compute_capability() >= 90;
  write_fragment(
      in, types.sum,
      (is_emulated ? multiply_float8 : emit_product)(in, types.sum, shape, fragments, sparsity));
}

void lower_matrix_access(Lowering& in, Opcode opcode) {
  take_whole_warp(in.suffixes);
  in.suffixes.expect("m8n8");
  in.suffixes.expect("b16");
  const int matrices = in.suffixes.expect_one_of({"x1", "x2", "x4"}).back() - '0';
  in.expect_terms(2);
  const bool loads = opcode == Opcode::ldmatrix;
  Node& node = loads ? in.emit(opcode, Type::none, in.destinations(in.term(0), Type::u32, matrices))
                     : in.emit(opcode, Type::none, {}, in.sources(in.term(1), Type::u32, matrices));
  // The low word of a generic address in the shared window is the shared address.
  in.suffixes.space({Space::shared});
  node.address = in.address(in.term(loads ? 1 : 0), Space::shared);
  node.access_bytes = 16;
  node.modifiers.transpose = in.suffixes.accept("trans");
}

void lower_movmatrix(Lowering& in) {
  take_whole_warp(in.suffixes);
  for (const std::string_view suffix : {"m8n8", "trans", "b16"}) in.suffixes.expect(suffix);
  in.expect_terms(2);
  in.emit(Opcode::movmatrix, Type::u32, {in.destination(in.term(0), Type::u32)},
          {in.source(in.term(1), Type::u32)});
}

}  // namespace

ProductTypes take_product_types(Suffixes& suffixes) {
  constexpr TypeSet kAny = ~TypeSet{0};
  const Type sum = suffixes.type(kAny);
  const Type a = suffixes.type(kAny);
  const auto form =
      std::find_if(kProductForms.begin(), kProductForms.end(), [&](const auto& entry) {
        return (entry.multiplicands & type_set(a)) != 0 && (entry.sums & type_set(sum)) != 0;
      });
  if (form == kProductForms.end())
    throw Refusal{"the input and accumulator types are not compatible"};
  const bool mixed = suffixes.type(form->multiplicands) != a;
  const bool saturate = sum == Type::s32 && suffixes.accept("satfinite");
  return {sum, a, {.saturate = saturate, .mixed = mixed}};
}

void take_whole_warp(Suffixes& suffixes) {
  suffixes.expect("sync");
  suffixes.expect("aligned");
}

Operands read_fragment(Lowering& in, const Term& term, Type type, int words) {
  if (type != Type::f64) return in.sources(term, Type::u32, words);
  Operands halves;
  for (const Operand& value : in.sources(term, type, words / 2)) {
    for (const int word : {0, 1}) halves.push_back(word_of(value, word));
  }
  return halves;
}

void write_fragment(Lowering& in, Type type, const Operands& words) {
  const std::size_t each = type_words(type);
  std::size_t next = 0;
  for (const Operand& result :
       in.destinations(in.term(0), each == 2 ? type : Type::u32, words.size() / each)) {
    in.copy(result, each == 2 ? in.join_words(words[next], words[next + 1]) : words[next]);
    next += each;
  }
}

std::span<const Rule> matrix_rules() {
  static constexpr auto kRules = std::to_array<Rule>({
      {"mma", lower_mma},
      {"wmma", lower_wmma},
      {"wgmma", lower_wgmma},
      {"ldmatrix", [](Lowering& in) { lower_matrix_access(in, Opcode::ldmatrix); }},
      {"stmatrix", [](Lowering& in) { lower_matrix_access(in, Opcode::stmatrix); }},
      {"movmatrix", lower_movmatrix},
  });
  return kRules;
}

}  // namespace hgemmsim::ptx

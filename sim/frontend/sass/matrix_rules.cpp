// Matrix products within a warp.
#include <array>

#include "sim/frontend/sass/translation.hpp"
#include "sim/isa/types.hpp"

namespace hgemmsim::sass {
namespace {

/// Consumes the A or B operand, and returns whether its suffix is `layout` rather than `other`.
bool marked_multiplicand(Translation& t, int words, std::string_view layout,
                         std::string_view other) {
  std::string_view text = t.take_operand();
  const bool marked = consume_suffix(text, layout);
  if (!marked && !consume_suffix(text, other)) refuse_operand(text);
  t.add_source_words(text, words);
  return marked;
}

/// Reads the operands of an mma whose shape and types are set.
void read_product(Translation& t) {
  Instruction& out = t.out;
  MatrixShape& shape = out.shape;
  out.modifiers.sparse = t.take("SP");
  const int depth_bits = shape.k * type_bits(out.source_type);
  shape.a_registers = shape.m * depth_bits / (out.modifiers.sparse ? 2048 : 1024);
  shape.b_registers = depth_bits / 128;
  const int sums = shape.m * type_bits(out.type) / 128;
  t.result_words(sums);
  // Some targets spell the only layout that these shapes have.
  for (const auto& [words, layout] :
       {std::pair{shape.a_registers, ".ROW"}, std::pair{shape.b_registers, ".COL"}}) {
    std::string_view text = t.take_operand();
    consume_suffix(text, layout);
    t.add_source_words(text, words);
  }
  t.source_words(sums);
  if (out.modifiers.sparse) t.sources(2, Type::u32);
}

void volta_step(Translation& t) {
  MatrixShape& shape = t.out.shape;
  shape = {8, 8, 4, 2, 2};
  t.expect(t.out.type == Type::f32 ? "F32" : "F16");
  shape.step = t.must_choose<int>({{"STEP0", 0}, {"STEP1", 1}, {"STEP2", 2}, {"STEP3", 3}});
  t.result_words(2);
  shape.a_column_major = marked_multiplicand(t, 2, ".COL", ".ROW");
  shape.b_row_major = marked_multiplicand(t, 2, ".ROW", ".COL");
  t.source_words(2);
}

void hmma(Translation& t) {
  t.out.type = t.must_choose<Type>({{"F32", Type::f32}, {"F16", Type::f16}});
  t.out.source_type = Type::f16;
  if (t.take("884")) return volta_step(t);
  t.out.source_type =
      t.choose<Type>({{"BF16", Type::bf16}, {"TF32", Type::tf32}}).value_or(Type::f16);
  t.out.shape = t.must_choose<MatrixShape>(
      {{"1684", {16, 8, 4}}, {"1688", {16, 8, 8}}, {"16816", {16, 8, 16}}, {"16832", {16, 8, 32}}});
  read_product(t);
}

void qmma(Translation& t) {
  t.out.type = t.must_choose<Type>({{"F32", Type::f32}, {"F16", Type::f16}});
  if (t.take("SF")) throw Refusal{"block-scaled products are not supported"};
  take_float8_inputs(t);
  t.out.shape = t.must_choose<MatrixShape>(
      {{"16816", {16, 8, 16}}, {"16832", {16, 8, 32}}, {"16864", {16, 8, 64}}});
  read_product(t);
}

void imma(Translation& t) {
  using enum Type;
  const auto take_multiplicand = [&t] {
    return t.must_choose<Type>({{"S8", s8}, {"U8", u8}, {"S4", s4}, {"U4", u4}});
  };
  t.out.source_type = take_multiplicand();
  const Type second = take_multiplicand();
  if (type_bits(second) != type_bits(t.out.source_type)) t.refuse_form();
  t.out.modifiers.mixed = second != t.out.source_type;
  t.out.modifiers.saturate = t.take("SAT");
  t.out.shape = t.must_choose<MatrixShape>({{"8816", {8, 8, 16}},
                                            {"8832", {8, 8, 32}},
                                            {"16816", {16, 8, 16}},
                                            {"16832", {16, 8, 32}},
                                            {"16864", {16, 8, 64}}});
  read_product(t);
}

void dmma(Translation& t) {
  t.out.source_type = Type::f64;
  t.out.shape = t.must_choose<MatrixShape>({{"884", {8, 8, 4}},
                                            {"8x8x4", {8, 8, 4}},
                                            {"16x8x4", {16, 8, 4}},
                                            {"16x8x8", {16, 8, 8}},
                                            {"16x8x16", {16, 8, 16}}});
  read_product(t);
}

void movm(Translation& t) {
  t.expect("16");
  t.expect("MT88");
  t.result();
  t.sources(1);
}

constexpr std::array kMatrixRules = {
    Rule{"HMMA", Opcode::mma, Type::none, hmma},      Rule{"QMMA", Opcode::mma, Type::none, qmma},
    Rule{"IMMA", Opcode::mma, Type::s32, imma},       Rule{"DMMA", Opcode::mma, Type::f64, dmma},
    Rule{"MOVM", Opcode::movmatrix, Type::u32, movm},
};

}  // namespace

std::span<const Rule> matrix_rules() { return kMatrixRules; }

}  // namespace hgemmsim::sass

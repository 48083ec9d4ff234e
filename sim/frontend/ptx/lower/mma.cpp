#include "sim/frontend/ptx/lower/mma.hpp"

#include <array>

namespace hgemmsim::ptx {
namespace {

/// Transposes the 4 x 4 halves that each four lanes hold in two registers.
Operands transpose_quads(Builder& build, const Operands& held) {
  const Operand lane = build.special(SpecialRegister::laneid);
  const Operand own_half = build.multiply_add(build.mask(lane, 3), literal(0x22), literal(0x10));
  Operands halves;
  for (int k = 0; k < 4; ++k) {
    const Operand from = build.add(build.mask(lane, ~3U), literal(k));
    halves.push_back(
        build.compute(Opcode::prmt, Type::u32,
                      {build.shuffle(held[0], from), build.shuffle(held[1], from), own_half}));
  }
  return build.pack(halves, 2);
}

/// The four values along k that another lane holds, as f32.
Operands fetch_line(Builder& build, const Operands& held, const Operand& lane) {
  return widen_pairs(build, {build.shuffle(held[0], lane), build.shuffle(held[1], lane)});
}

Operand fused(Builder& build, const Operand& a, const Operand& b, const Operand& c) {
  return build.compute(Opcode::fma, Type::f32, {a, b, c});
}

/// The lane that holds row or column `index` of a quad pair, relative to the pair's first lane.
constexpr int lane_of_line(int index) { return index % 4 + index / 4 * 16; }

/// Each lane has one row of D. Two partial sums are added to C in turn.
Operands emulate_f16(Builder& build, const Fragments& in) {
  const Operand first_lane = build.mask(build.special(SpecialRegister::laneid), 12);
  const Operands row = widen_pairs(build, in.a);
  Operands sums = widen_pairs(build, in.c);
  for (int n = 0; n < 8; ++n) {
    const Operands column =
        fetch_line(build, in.b, build.add(first_lane, literal(lane_of_line(n))));
    for (int k = 0; k < 4; k += 2) {
      const Operand product = build.compute(Opcode::mul, Type::f32, {row[k], column[k]});
      sums[n] = build.add(sums[n], fused(build, row[k + 1], column[k + 1], product), Type::f32);
    }
  }
  return round_pairs(build, sums);
}

/// Each lane has two rows by four columns of D. One chain along k is added to C.
Operands emulate_f32(Builder& build, const Fragments& in) {
  const Operand lane = build.special(SpecialRegister::laneid);
  std::array<Operands, 2> rows;
  for (int i = 0; i < 2; ++i) {
    rows[i] = fetch_line(build, in.a, build.add(build.mask(lane, ~2U), literal(2 * i)));
  }
  Operands sums = in.c;
  for (const int n : {0, 1, 4, 5}) {
    const Operands column =
        fetch_line(build, in.b, build.add(build.mask(lane, 14), literal(lane_of_line(n))));
    for (int i = 0; i < 2; ++i) {
      Operand chain = literal(0);
      for (int k = 0; k < 4; ++k) chain = fused(build, rows[i][k], column[k], chain);
      sums[n + 2 * i] = build.add(sums[n + 2 * i], chain, Type::f32);
    }
  }
  return sums;
}

}  // namespace

Operands emit_product(Builder& build, Type type, MatrixShape shape, const Fragments& in,
                      const Operands& sparsity) {
  shape.a_registers = in.a.size();
  shape.b_registers = in.b.size();
  Node& node = build.emit(Opcode::mma, type, build.temporaries(in.c.size()), in.a);
  for (const Operands* more : {&in.b, &in.c, &sparsity}) {
    node.sources.insert(node.sources.end(), more->begin(), more->end());
  }
  node.source_type = in.multiplicand;
  node.modifiers = in.modifiers;
  node.shape = shape;
  return node.destinations;
}

Operands multiply_in_steps(Builder& build, Type type, QuadLayout layout, const Fragments& in) {
  MatrixShape shape{.m = 8,
                    .n = 8,
                    .k = 4,
                    .a_column_major = layout.a_column_major,
                    .b_row_major = layout.b_row_major};
  Operands result;
  for (std::size_t i = 0; i < in.c.size(); i += 2, ++shape.step) {
    const Operands pair = emit_product(build, type, shape, {in.a, in.b, {in.c[i], in.c[i + 1]}});
    result.insert(result.end(), pair.begin(), pair.end());
  }
  return result;
}

Operands multiply_with_shuffles(Builder& build, Type type, QuadLayout layout, const Fragments& in) {
  const Fragments along_k{layout.a_column_major ? transpose_quads(build, in.a) : in.a,
                          layout.b_row_major ? transpose_quads(build, in.b) : in.b, in.c};
  return type == Type::f16 ? emulate_f16(build, along_k) : emulate_f32(build, along_k);
}

Operands widen_pairs(Builder& build, const Operands& pairs) {
  Operands values;
  for (const Operand& pair : pairs) {
    for (const int half : {0, 1}) values.push_back(build.widen_half(pair, half));
  }
  return values;
}

Operands round_pairs(Builder& build, const Operands& values) {
  Operands pairs;
  for (std::size_t i = 0; i < values.size(); i += 2) {
    pairs.push_back(build.round_pair(values[i], values[i + 1]));
  }
  return pairs;
}

// The two layouts differ by swapping bit 1 of the lane with bit 0 of the pair's number.
Operands exchange_accumulator_layout(Builder& build, const Operands& pairs) {
  const Operand lane = build.special(SpecialRegister::laneid);
  const Operand odd = build.compare(Compare::ne, Type::u32, build.mask(lane, 2), literal(0));
  Operands result;
  for (int i = 0; i < 4; ++i) {
    const Operand from = build.add(build.mask(lane, ~2U), literal(2 * (i & 1)));
    const Operand if_odd = build.shuffle(pairs[i | 1], from);
    result.push_back(build.select(odd, if_odd, build.shuffle(pairs[i & 2], from)));
  }
  return result;
}

}  // namespace hgemmsim::ptx

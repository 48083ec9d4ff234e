// wmma on Volta. Lanes 4 o to 4 o + 3 and the four lanes 16 above them are octet o, which computes
// one 8 x 8 block of the result in four sets of mma.m8n8k4. A and B stay as they lie in memory: the
// product is told their layouts.
#include "sim/frontend/ptx/lower/wmma.hpp"

namespace hgemmsim::ptx {
namespace {

constexpr int kSets = 4;

/// A lane's position in the result. Its number within the octet is `upper` + `in_quad`.
struct OctetLane {
  Operand row, column;  ///< The first row and column of the octet's block.
  Operand upper;        ///< 0 or 4.
  Operand in_quad;      ///< 0 to 3.
};

OctetLane locate_lane(Builder& build, WmmaShape shape) {
  const Operand lane = build.special(SpecialRegister::laneid);
  const Operand eight_octets = build.shift_left(build.mask(lane, 12), 1);
  // Octets go down the rows first.
  const int row_bits = shape.m / 16;
  return {.row = build.mask(eight_octets, shape.m - 8),
          .column = build.mask(build.shift_right(eight_octets, row_bits), shape.n - 8),
          .upper = build.mask(build.shift_right(lane, 2), 4),
          .in_quad = build.mask(lane, 3)};
}

/// Loads A or B: 128 bits at a time if it is contiguous along k, else 64 bits.
Operands load_multiplicand(Builder& build, const StoredMatrix& stored) {
  const OctetLane lane = locate_lane(build, stored.shape);
  const bool is_a = stored.matrix == Matrix::a;
  const Operand quad_start = build.add(is_a ? lane.row : lane.column, lane.upper);
  Operands registers = build.temporaries(2 * kSets);
  if (is_a == stored.row_major) {
    LaneAccess access(build, stored, build.add(quad_start, lane.in_quad), literal(0));
    for (int i = 0; i < 2; ++i) access.transfer(Opcode::ld, 0, 8 * i, registers, 4 * i, 4);
  } else {
    LaneAccess access(build, stored, lane.in_quad, quad_start);
    for (int i = 0; i < kSets; ++i) access.transfer(Opcode::ld, 4 * i, 0, registers, 2 * i, 2);
  }
  return registers;
}

/// Register v holds row (t & 5) + (v & 2) and column (t & 2) + (v & 5), for lane t of the octet.
void transfer_f32(Builder& build, Opcode opcode, const StoredMatrix& stored,
                  const Operands& registers) {
  const OctetLane lane = locate_lane(build, stored.shape);
  const Operand odd_row = build.mask(lane.in_quad, 1);
  const Operand row = build.add(build.add(lane.row, lane.upper), odd_row);
  const Operand column = build.add(lane.column, build.mask(lane.in_quad, 2));
  if (stored.row_major) {
    LaneAccess access(build, stored, row, column);
    for (int v = 0; v < 8; v += 2) access.transfer(opcode, v & 2, v & 4, registers, v, 2);
  } else {
    LaneAccess access(build, stored, column, row);
    for (int v = 0; v < 8; ++v) access.transfer(opcode, v & 5, v & 2, registers, v, 1);
  }
}

/// Lane t of the octet holds row t of an f16 accumulator.
LaneAccess access_f16(Builder& build, const StoredMatrix& stored) {
  const OctetLane lane = locate_lane(build, stored.shape);
  const Operand row = build.add(build.add(lane.row, lane.upper), lane.in_quad);
  if (stored.row_major) return {build, stored, row, lane.column};
  return {build, stored, lane.column, row};
}

class OctetLayout final : public FragmentLayout {
 public:
  Operands load(Builder& build, const StoredMatrix& stored) const override {
    if (stored.matrix != Matrix::accumulator) return load_multiplicand(build, stored);
    const bool by_halves = stored.type == Type::f16 && !stored.row_major;
    Operands registers = build.temporaries(by_halves ? 8 : accumulator_registers(stored.type));
    if (!by_halves) {
      transfer_words(build, Opcode::ld, stored, registers);
      return registers;
    }
    LaneAccess access = access_f16(build, stored);
    for (int v = 0; v < 8; ++v) access.emit(Opcode::ld, v, 0, 2).destinations = {registers[v]};
    return build.pack(registers, 2);
  }

  void store(Builder& build, const StoredMatrix& stored, const Operands& registers) const override {
    if (stored.type == Type::f32 || stored.row_major) {
      transfer_words(build, Opcode::st, stored, registers);
      return;
    }
    LaneAccess access = access_f16(build, stored);
    for (int v = 0; v < 8; ++v) {
      const Operand half = build.element(registers, v, 2);
      access.emit(Opcode::st, v, 0, 2).sources = {half};
    }
  }

  Operands multiply(Builder& build, WmmaShape /*shape*/, Type type, QuadLayout layout,
                    const Fragments& in) const override {
    Operands sums = in.c;
    for (int i = 0; i < 2 * kSets; i += 2) {
      sums = multiply_in_steps(build, type, layout,
                               {{in.a[i], in.a[i + 1]}, {in.b[i], in.b[i + 1]}, sums});
    }
    return sums;
  }

  Operands convert(Builder& build, Type to, const Operands& registers) const override {
    if (to == Type::f32) return widen_pairs(build, exchange_accumulator_layout(build, registers));
    return exchange_accumulator_layout(build, round_pairs(build, registers));
  }

 private:
  static void transfer_words(Builder& build, Opcode opcode, const StoredMatrix& stored,
                             const Operands& registers) {
    if (stored.type == Type::f32) {
      transfer_f32(build, opcode, stored, registers);
    } else {
      access_f16(build, stored).transfer(opcode, 0, 0, registers, 0, 4);
    }
  }
};

}  // namespace

const FragmentLayout& octet_layout() {
  static const OctetLayout layout;
  return layout;
}

}  // namespace hgemmsim::ptx

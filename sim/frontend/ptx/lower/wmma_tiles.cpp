// wmma from Turing on, as ptxas lowers it. A fragment is a list of 8 x 8 tiles, in each of which
// lane l holds elements 2 (l % 4) and the next of line l / 4. The lines of a tile run along the
// "inner" dimension: k for A and B. Of A and B, the "tall" one is the first operand of mma.m16n8.
// That is A, except in m8n32k16, which computes the transposed product. An A or B whose elements
// are not 16 bits also has tiles of eight lines, with one register per lane.
#include <algorithm>
#include <vector>

#include "sim/frontend/ptx/lower/wmma.hpp"
#include "sim/isa/types.hpp"

namespace hgemmsim::ptx {
namespace {

/// Where a tile starts in memory.
struct Tile {
  int line = 0, along = 0;
};

struct StoredTiles {
  std::vector<Tile> tiles;
  bool transposed = false;  ///< Lines in memory are perpendicular to those of a tile.
};

bool swaps_multiplicands(WmmaShape shape) { return shape.m < shape.n; }

int elements_in_lane(const StoredMatrix& stored) {
  return stored.matrix == Matrix::accumulator ? 2 : std::max(1, 4 / type_bytes(stored.type));
}

int words_in_lane(const StoredMatrix& stored) {
  return elements_in_lane(stored) * type_bytes(stored.type) / 4;
}

StoredTiles tiles_of(const StoredMatrix& stored) {
  const bool swapped = swaps_multiplicands(stored.shape);
  const bool accumulator = stored.matrix == Matrix::accumulator;
  const bool tall = accumulator || (stored.matrix == Matrix::a) != swapped;
  const int longer = std::max(stored.shape.m, stored.shape.n);
  const int shorter = std::min(stored.shape.m, stored.shape.n);
  const int inner = accumulator ? shorter : stored.shape.k;
  const bool inner_is_column = accumulator ? !swapped : stored.matrix == Matrix::a;

  StoredTiles result{.transposed = inner_is_column != stored.row_major};
  const int group = tall ? std::min(16, longer) : 8;
  for (int first = 0; first < (tall ? longer : shorter); first += group) {
    for (int along = 0; along < inner; along += 4 * elements_in_lane(stored)) {
      for (int line = first; line < first + group; line += 8) {
        result.tiles.push_back(result.transposed ? Tile{along, line} : Tile{line, along});
      }
    }
  }
  return result;
}

/// Lanes 8 i to 8 i + 7 name the lines of tile i. Each bit of i adds a fixed step.
Operands load_with_ldmatrix(Builder& build, const StoredMatrix& stored, int max_tiles) {
  const auto [tiles, transposed] = tiles_of(stored);
  const int at_once = std::min<int>(max_tiles, tiles.size());
  const Operand lane = build.special(SpecialRegister::laneid);
  Operand line = build.mask(lane, 7);
  Operand along = literal(0);
  for (int bit = 0; 1 << bit < at_once; ++bit) {
    const Operand step = build.mask(build.shift_right(lane, bit), 8);
    Operand& moved = tiles[1 << bit].line != 0 ? line : along;
    moved = build.add(moved, step);
  }
  LaneAccess access(build, stored, line, along);
  Operands registers = build.temporaries(tiles.size());
  for (std::size_t i = 0; i < tiles.size(); i += at_once) {
    Node& node = access.emit(Opcode::ldmatrix, tiles[i].line, tiles[i].along, 16);
    node.type = Type::none;
    node.destinations.assign(registers.begin() + i, registers.begin() + i + at_once);
    node.modifiers.transpose = transposed;
  }
  return registers;
}

/// Loads or stores each lane's elements of every tile. Transposed 16-bit tiles are moved as they
/// lie in memory.
void transfer_tiles(Builder& build, Opcode opcode, const StoredMatrix& stored,
                    const Operands& registers) {
  const auto [tiles, transposed] = tiles_of(stored);
  const Operand lane = build.special(SpecialRegister::laneid);
  const Operand line = build.shift_right(lane, 2);
  const int elements = elements_in_lane(stored);
  const Operand along = build.shift_left(build.mask(lane, 3), elements / 2);
  const int bytes = type_bytes(stored.type);
  const bool apart = transposed && bytes != 2;
  LaneAccess access(build, stored, apart ? along : line, apart ? line : along);
  int next = 0;
  for (const Tile& tile : tiles) {
    if (apart && bytes == 1) {
      const Operands parts = build.temporaries(elements);
      for (int i = 0; i < elements; ++i) {
        access.emit(opcode, tile.line + i, tile.along, bytes).destinations = {parts[i]};
      }
      build.copy(registers[next++], build.pack(parts, bytes)[0]);
      continue;
    }
    const int count = apart ? bytes / 4 : words_in_lane(stored);
    for (int part = 0; part < (apart ? elements : 1); ++part, next += count) {
      access.transfer(opcode, tile.line + part, tile.along, registers, next, count);
    }
  }
}

Operands transpose_if_needed(Builder& build, const StoredMatrix& stored, Operands registers) {
  if (type_bytes(stored.type) != 2 || !tiles_of(stored).transposed) return registers;
  for (Operand& tile : registers) tile = build.compute(Opcode::movmatrix, Type::u32, {tile});
  return registers;
}

Operands slice(const Operands& registers, int first, int count) {
  return {registers.begin() + first, registers.begin() + first + count};
}

class TileLayout final : public FragmentLayout {
 public:
  explicit TileLayout(int k) : k_(k) {}

  Operands load(Builder& build, const StoredMatrix& stored) const override {
    if (stored.matrix != Matrix::accumulator && is_half(stored.type) &&
        stored.address.space == Space::shared) {
      return load_with_ldmatrix(build, stored, k_ / 4);
    }
    const Operands registers =
        build.temporaries(tiles_of(stored).tiles.size() * words_in_lane(stored));
    transfer_tiles(build, Opcode::ld, stored, registers);
    return transpose_if_needed(build, stored, registers);
  }

  void store(Builder& build, const StoredMatrix& stored, const Operands& registers) const override {
    transfer_tiles(build, Opcode::st, stored, transpose_if_needed(build, stored, registers));
  }

  Operands multiply(Builder& build, WmmaShape shape, Type type, QuadLayout /*layout*/,
                    const Fragments& in) const override {
    const Operands& tall = swaps_multiplicands(shape) ? in.b : in.a;
    const Operands& narrow = swaps_multiplicands(shape) ? in.a : in.b;
    if (in.multiplicand == Type::f64) return emit_product(build, type, {8, 8, 4}, in);
    const bool square = shape.m == shape.n;
    const int each = accumulator_registers(type) / 2;
    // For 8-bit and tf32 inputs, ptxas uses the mma with the smallest K.
    const int step = is_half(in.multiplicand) ? k_ : 16 / type_bytes(in.multiplicand);
    const auto tiles = [&](int depth) { return depth * type_bytes(in.multiplicand) / 16; };
    Operands sums = in.c;
    for (int k = 0; k < shape.k; k += step) {
      for (int half = 0; half < 2; ++half) {
        const int skipped = tiles(half * shape.k);
        const Operands sum =
            emit_product(build, type, {16, 8, static_cast<std::uint8_t>(step)},
                         {slice(tall, 2 * ((square ? 0 : skipped) + tiles(k)), 2 * tiles(step)),
                          slice(narrow, (square ? skipped : 0) + tiles(k), tiles(step)),
                          slice(sums, half * each, each), in.multiplicand, in.modifiers});
        std::copy(sum.begin(), sum.end(), sums.begin() + half * each);
      }
    }
    return sums;
  }

  Operands convert(Builder& build, Type to, const Operands& registers) const override {
    return to == Type::f32 ? widen_pairs(build, registers) : round_pairs(build, registers);
  }

 private:
  int k_;
};

}  // namespace

const FragmentLayout& tile_layout(int k) {
  static const TileLayout shallow(8);
  static const TileLayout deep(16);
  return k == 16 ? deep : shallow;
}

}  // namespace hgemmsim::ptx

#include "sim/frontend/ptx/lower/wmma.hpp"

#include <algorithm>

#include "sim/frontend/ptx/ir/integers.hpp"
#include "sim/frontend/ptx/lower/instructions.hpp"
#include "sim/isa/assembly_names.hpp"

namespace hgemmsim::ptx {
namespace {

constexpr int kHalfMultiplicandRegisters = 8;
constexpr TypeSet kWmmaAccumulators = type_set(Type::f16, Type::f32, Type::f64, Type::s32);
constexpr TypeSet kWmmaMultiplicands =
    kByteTypes | type_set(Type::f16, Type::bf16, Type::tf32, Type::f64);

/// The target's fragment layout. Volta's octets support only f16 inputs.
const FragmentLayout& layout_for(const Lowering& in, Type type) {
  if (in.has(Feature::ldmatrix) && in.has(Feature::mma_m16n8k16)) return tile_layout(16);
  if (type != Type::f16 && type != Type::f32) in.require(Feature::mma_m16n8k16);
  if (in.has(Feature::ldmatrix) && in.has(Feature::mma_m16n8k8)) return tile_layout(8);
  in.require(Feature::mma_m8n8k4);
  return octet_layout();
}

/// `type` is that of A and B or of the accumulator.
WmmaShape take_wmma_shape(Suffixes& suffixes, Type type) {
  if (type == Type::f64) {
    suffixes.expect("m8n8k4");
    return {8, 8, 4};
  }
  if (type == Type::tf32 || (type == Type::f32 && suffixes.has("m16n16k8"))) {
    suffixes.expect("m16n16k8");
    return {16, 16, 8};
  }
  const std::string_view name = suffixes.expect_one_of({"m16n16k16", "m32n8k16", "m8n32k16"});
  if (name == "m16n16k16") return {16, 16};
  return name == "m32n8k16" ? WmmaShape{32, 8} : WmmaShape{8, 32};
}

bool take_row_major(Suffixes& suffixes) { return suffixes.expect_one_of({"row", "col"}) == "row"; }

/// The 32-bit registers per lane of A or B, which has `lines` rows or columns of length `k`.
int multiplicand_registers(Type type, int lines, int k) {
  return type == Type::f16 ? kHalfMultiplicandRegisters : lines * k * type_bytes(type) / 128;
}

/// The address is term `address`, and the stride, if there is one, is term 2.
StoredMatrix take_stored_matrix(Lowering& in, Matrix matrix, std::size_t address) {
  const Type type =
      in.suffixes.type(matrix == Matrix::accumulator ? kWmmaAccumulators : kWmmaMultiplicands);
  StoredMatrix stored{.matrix = matrix,
                      .shape = take_wmma_shape(in.suffixes, type),
                      .type = type,
                      .row_major = take_row_major(in.suffixes)};
  in.expect_terms(2, 3);
  stored.address = in.address(in.term(address), in.suffixes.space({Space::global, Space::shared}));
  const int rows = matrix == Matrix::b ? stored.shape.k : stored.shape.m;
  const int columns = matrix == Matrix::a ? stored.shape.k : stored.shape.n;
  stored.stride = in.term_count() == 3 ? in.source(in.term(2), Type::u32)
                                       : literal(stored.row_major ? columns : rows);
  return stored;
}

void lower_wmma_load(Lowering& in) {
  const auto matrix = in.suffixes.choose<Matrix>(spelling::names("a", "b", "c"));
  if (!matrix) throw Refusal{"needs .a, .b or .c"};
  const StoredMatrix stored = take_stored_matrix(in, *matrix, 1);
  Operands words = layout_for(in, stored.type).load(in, stored);
  if (matrix != Matrix::accumulator && stored.type == Type::f16) {
    for (std::size_t i = 0; words.size() < kHalfMultiplicandRegisters; ++i)
      words.push_back(words[i]);
  }
  write_fragment(in, stored.type, words);
}

void lower_wmma_store(Lowering& in) {
  in.suffixes.expect("d");
  const StoredMatrix stored = take_stored_matrix(in, Matrix::accumulator, 0);
  layout_for(in, stored.type)
      .store(in, stored,
             read_fragment(in, in.term(1), stored.type, accumulator_registers(stored.type)));
}

/// With f16 inputs, only the types of D and C are named. If either is f32, the mma accumulates in
/// f32.
void lower_wmma_product(Lowering& in) {
  constexpr TypeSet kOfHalves = type_set(Type::f16, Type::f32);
  const bool halves = in.suffixes.count_types() == 2;
  const ProductTypes types = halves ? ProductTypes{in.suffixes.type(kOfHalves), Type::f16}
                                    : take_product_types(in.suffixes);
  if ((type_set(types.multiplicand) & kWmmaMultiplicands) == 0)
    throw Refusal{"lacks a supported type"};
  if (types.multiplicand == Type::f64) in.suffixes.accept("rn");
  const Type result = types.sum;
  const Type addend = in.suffixes.type(halves ? kOfHalves : type_set(result));
  const Type type = result == addend ? result : Type::f32;
  const WmmaShape shape = take_wmma_shape(in.suffixes, types.multiplicand);
  const QuadLayout majors{!take_row_major(in.suffixes), take_row_major(in.suffixes)};
  const FragmentLayout& layout = layout_for(in, types.multiplicand);
  in.expect_terms(4);
  const auto multiplicand = [&](std::size_t term, int lines) {
    return read_fragment(in, in.term(term), types.multiplicand,
                         multiplicand_registers(types.multiplicand, lines, shape.k));
  };
  Fragments fragments{multiplicand(1, shape.m), multiplicand(2, shape.n),
                      read_fragment(in, in.term(3), addend, accumulator_registers(addend)),
                      types.multiplicand, types.modifiers};
  if (addend != type) fragments.c = layout.convert(in, type, fragments.c);
  const Operands values = layout.multiply(in, shape, type, majors, fragments);
  write_fragment(in, result, result == type ? values : layout.convert(in, result, values));
}

}  // namespace

LaneAccess::LaneAccess(Builder& build, const StoredMatrix& stored, const Operand& line,
                       const Operand& along)
    : build_(build), stored_(stored), base_(stored.address.base) {
  if (!base_.present()) {
    base_ = literal(0, stored.address.space == Space::shared ? Type::u32 : Type::u64);
  }
  base_ = build.offset(base_, build.multiply_add(line, stored.stride, along),
                       literal(type_bytes(stored.type)));
}

Node& LaneAccess::emit(Opcode opcode, int lines, int elements, int bytes) {
  const int element_bytes = type_bytes(stored_.type);
  Address address = stored_.address;
  address.base = build_.offset(base_, stored_.stride, literal(lines * element_bytes));
  address.offset += elements * element_bytes;
  Node& node = build_.emit(opcode, unsigned_type(8 * std::min(bytes, 4)));
  node.address = address;
  node.access_bytes = bytes;
  return node;
}

void LaneAccess::transfer(Opcode opcode, int lines, int elements, const Operands& registers,
                          int first, int count) {
  Node& node = emit(opcode, lines, elements, 4 * count);
  (opcode == Opcode::st ? node.sources : node.destinations)
      .assign(registers.begin() + first, registers.begin() + first + count);
}

void lower_wmma(Lowering& in) {
  in.suffixes.expect("sync");
  in.suffixes.accept("aligned");
  const std::string_view action = in.suffixes.expect_one_of({"load", "store", "mma"});
  if (action == "load") {
    lower_wmma_load(in);
  } else if (action == "store") {
    lower_wmma_store(in);
  } else {
    lower_wmma_product(in);
  }
}

}  // namespace hgemmsim::ptx

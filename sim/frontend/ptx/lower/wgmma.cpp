#include <fmt/format.h>

#include "sim/frontend/ptx/lower/instructions.hpp"
#include "sim/frontend/ptx/lower/mma.hpp"
#include "sim/isa/types.hpp"

namespace hgemmsim::ptx {
namespace {

constexpr int kWgmmaRows = 64;
constexpr int kWgmmaDepthBits = 256;
constexpr int kWarpgroupThreads = 128;
constexpr std::uint64_t kMaxWgmmaGroups = 63;

MatrixShape take_wgmma_shape(Suffixes& suffixes, Type multiplicand, bool sparse) {
  const auto k =
      static_cast<std::uint8_t>(kWgmmaDepthBits * (sparse ? 2 : 1) / type_bits(multiplicand));
  for (std::uint16_t n = 8; n <= 256; n += 8) {
    if (suffixes.accept(fmt::format("m{}n{}k{}", kWgmmaRows, n, k))) return {kWgmmaRows, n, k};
  }
  throw Refusal{fmt::format("needs a shape from m64n8k{0} to m64n256k{0}", k)};
}

bool is_minus_one(const Term& scale) {
  if (scale.kind != Term::Kind::integer || (scale.value != 1 && scale.value != ~0ULL)) {
    throw Refusal{"the scale of A or B must be 1 or -1"};
  }
  return scale.value != 1;
}

void lower_wgmma_product(Lowering& in) {
  ProductTypes types = take_product_types(in.suffixes);
  const bool sparse = types.modifiers.sparse = in.suffixes.accept("sp");
  if (type_bits(types.multiplicand) < 8 || types.multiplicand == Type::f64)
    throw Refusal{"lacks a supported type"};
  MatrixShape shape = take_wgmma_shape(in.suffixes, types.multiplicand, sparse);
  // The metadata and the selector come before the predicate that says whether D is added.
  const std::size_t adds = sparse ? 5 : 3;
  in.expect_terms(adds + 1, adds + 5);
  const bool a_in_registers = in.is_vector(in.term(1));
  const bool scales = is_float(types.multiplicand);
  const bool transposes = is_half(types.multiplicand);
  in.expect_terms(adds + 1 + (scales ? 2 : 0) + (transposes ? (a_in_registers ? 1 : 2) : 0));

  Operands sources = a_in_registers ? in.sources(in.term(1), Type::u32, 4)
                                    : Operands{in.source(in.term(1), Type::u64)};
  shape.a_registers = sources.size();
  shape.b_registers = 1;
  for (Operand& a : sources) a.negate = scales && is_minus_one(in.term(adds + 1));
  sources.push_back(in.source(in.term(2), Type::u64));
  sources.back().negate = scales && is_minus_one(in.term(adds + 2));
  if (transposes) {
    shape.a_column_major = !a_in_registers && Lowering::count(in.term(adds + 3), 1) == 1;
    shape.b_row_major = Lowering::count(in.term(in.term_count() - 1), 1) == 1;
  }
  const int registers = kWgmmaRows * shape.n * type_bits(types.sum) / (32 * kWarpgroupThreads);
  for (const Operand& c : in.sources(in.term(0), Type::u32, registers)) sources.push_back(c);
  if (sparse) {
    sources.push_back(in.source(in.term(3), Type::u32));
    sources.push_back(literal(Lowering::count(in.term(4), 1)));
  }
  sources.push_back(in.source(in.term(adds), Type::pred));

  Node& node = in.emit(Opcode::wgmma, types.sum, in.destinations(in.term(0), Type::u32, registers),
                       std::move(sources));
  node.source_type = types.multiplicand;
  node.modifiers = types.modifiers;
  node.shape = shape;
}

}  // namespace

void lower_wgmma(Lowering& in) {
  in.require(Feature::wgmma);
  take_whole_warp(in.suffixes);
  const std::string_view action =
      in.suffixes.expect_one_of({"mma_async", "fence", "commit_group", "wait_group"});
  if (action == "mma_async") return lower_wgmma_product(in);
  in.expect_terms(action == "wait_group" ? 1 : 0);
  if (action == "wait_group") {
    in.emit(Opcode::wgmma_wait, Type::none, {},
            {literal(Lowering::count(in.term(0), kMaxWgmmaGroups))});
  } else {
    in.emit(action == "fence" ? Opcode::nop : Opcode::wgmma_commit);
  }
}

}  // namespace hgemmsim::ptx

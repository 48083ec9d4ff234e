#include "sim/isa/features.hpp"

#include "sim/isa/opcode_traits.hpp"
#include "sim/isa/types.hpp"

namespace hgemmsim {
namespace {

Feature mma_feature(const Instruction& mma) {
  // Integer m8 shapes came with the f16 shape m16n8k8, and the other types with m16n8k16.
  if (mma.type == Type::s32 && mma.shape.m == 8) return Feature::mma_m16n8k8;
  if (is_float8(mma.source_type)) return Feature::mma_fp8;
  if (mma.source_type != Type::f16) return Feature::mma_m16n8k16;
  if (mma.shape.m == 8) return Feature::mma_m8n8k4;
  return mma.shape.k <= 8 ? Feature::mma_m16n8k8 : Feature::mma_m16n8k16;
}

}  // namespace

std::optional<Feature> feature_of(const Instruction& instruction) {
  if (instruction.opcode == Opcode::mma) return mma_feature(instruction);
  if (instruction.modifiers.pair || instruction.modifiers.after_products) return Feature::tcgen05;
  return traits_of(instruction.opcode).feature;
}

}  // namespace hgemmsim

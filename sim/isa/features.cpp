#include "sim/isa/features.hpp"

#include "sim/isa/operand_access.hpp"

namespace hgemmsim {
namespace {

Feature mma_feature(const Instruction& mma) {
  // The other types came with one of the two later shapes of halves.
  if (mma.type == Type::s32 && mma.shape.m == 8) return Feature::mma_m16n8k8;
  if (mma.source_type != Type::f16) return Feature::mma_m16n8k16;
  if (mma.shape.m == 8) return Feature::mma_m8n8k4;
  return mma.shape.k <= 8 ? Feature::mma_m16n8k8 : Feature::mma_m16n8k16;
}

}  // namespace

std::optional<Feature> feature_of(const Instruction& instruction) {
  const Opcode opcode = instruction.opcode;
  const auto among = [opcode](Opcode first, Opcode last) {
    return opcode >= first && opcode <= last;
  };
  if (opcode == Opcode::mma) return mma_feature(instruction);
  if (opcode == Opcode::ldmatrix || opcode == Opcode::movmatrix) return Feature::ldmatrix;
  if (opcode == Opcode::stmatrix) return Feature::stmatrix;
  if (among(Opcode::cp_async, Opcode::cp_async_commit)) return Feature::cp_async;
  if (uses_mbarrier(opcode)) return Feature::mbarrier;
  if (among(Opcode::cp_bulk, Opcode::cp_bulk_wait)) return Feature::tma;
  if (among(Opcode::wgmma, Opcode::wgmma_wait)) return Feature::wgmma;
  if (among(Opcode::cluster_arrive, Opcode::cluster_wait)) return Feature::clusters;
  return std::nullopt;
}

}  // namespace hgemmsim

#include <algorithm>
#include <array>
#include <bit>
#include <unordered_set>
#include <utility>
#include <vector>

#include "sim/config/instruction_cost.hpp"
#include "sim/frontend/ptx/schedule/schedule.hpp"
#include "sim/isa/default_pipe.hpp"
#include "sim/isa/tcgen05.hpp"
#include "sim/isa/types.hpp"

namespace hgemmsim::ptx {
namespace {

/// The latency assumed for a cache miss. Any value well above the SM's own gives the same order.
constexpr int kPlannedMissLatency = 400;

/// Passes through the special-function pipe that are charged in place of a whole routine.
constexpr int kExactF32Passes = 3;
constexpr int kWideRoutinePasses = 24;

/// The launch's dimensions lie in the constant bank, so reading them is a plain move.
bool reads_launch_constant(const Node& node) {
  if (node.opcode != Opcode::mov || node.sources[0].kind != Operand::Kind::special) return false;
  using enum SpecialRegister;
  const auto name = static_cast<SpecialRegister>(node.sources[0].index);
  return (name >= ntid_x && name <= ntid_z) || (name >= nctaid_x && name <= nctaid_z) ||
         name == dynamic_smem_size;
}

/// Whether ptxas compiles the multiply-add to LEA, or to a pair of them.
bool shifts_and_adds(const Node& node) {
  return node.opcode == Opcode::mad && node.modifiers.product != Product::high &&
         is_immediate(node.sources[1]) && std::has_single_bit(node.sources[1].value);
}

/// Whether ptxas compiles the conversion to F2FP.
bool packs_one_half(const Node& node, const IsaConfig& isa) {
  return node.opcode == Opcode::cvt && is_half(node.type) && node.source_type == Type::f32 &&
         node.modifiers.rounding == Rounding::nearest && isa.target_traits().has_f2fp;
}

Pipe usual_pipe(const Node& node, const IsaConfig& isa) {
  const bool on_alu =
      reads_launch_constant(node) || shifts_and_adds(node) || packs_one_half(node, isa);
  return on_alu ? Pipe::alu : default_pipe(node);
}

/// The alternative pipe that ptxas uses for the same operation; the node's own if there is none.
Pipe other_pipe(const Node& node, const IsaConfig& isa) {
  const bool plain = std::all_of(node.sources.begin(), node.sources.end(), is_plain);
  const bool has_second_half_pipe = isa.target_traits().has_hfma2_mma;
  if (node.opcode == Opcode::fma && node.type == Type::f16x2 && plain && has_second_half_pipe) {
    return Pipe::fp16_mma;
  }
  const bool multiplier_can = is_copy(node) || node.opcode == Opcode::add ||
                              node.opcode == Opcode::sub || shifts_and_adds(node) ||
                              (node.opcode == Opcode::shl && is_immediate(node.sources[1]));
  return multiplier_can && is_integer(node.type) && node.passes == 1 ? Pipe::imad : node.pipe;
}

int passes_of(const Node& node) {
  if (node.pipe == Pipe::tensor_memory)
    return tmem_passes(std::max(node.destinations.size(), node.sources.size() - 3));
  if (node.type == Type::f32x2) return 2;
  const bool routine = node.opcode == Opcode::div || node.opcode == Opcode::rem ||
                       node.opcode == Opcode::rcp || node.opcode == Opcode::sqrt;
  if (routine && !node.modifiers.approximate) {
    return type_words(node.type) == 2 ? kWideRoutinePasses : kExactF32Passes;
  }
  if (node.pipe != Pipe::alu && node.pipe != Pipe::imad) return 1;
  const Type worked_on = node.opcode == Opcode::setp ? node.source_type : node.type;
  if (type_words(worked_on) == 2 && node.opcode != Opcode::cvt) {
    return node.pipe == Pipe::imad ? 4 : 2;
  }
  return node.modifiers.product == Product::low ? 1 : 2;
}

/// The operands that the hardware takes from uniform registers: the descriptors of a wgmma, and all
/// those of a bulk copy and of tcgen05's products.
bool takes_uniform(const Node& node, const Operand& operand) {
  return copies_in_bulk(node.opcode) || is_tcgen05_work(node.opcode) ||
         (node.opcode == Opcode::wgmma && operand.words == 2);
}

/// Moves the integer arithmetic that serves only such operands to the uniform datapath.
void choose_uniform_nodes(Function& function) {
  std::vector<std::vector<Node*>> writers(function.registers.size());
  std::vector<Node*> not_uniform;
  std::unordered_set<Node*> uniform;
  for_each_node(function, [&](Node& node) {
    if (!is_computation(node) || (node.pipe != Pipe::alu && node.pipe != Pipe::imad) ||
        is_float(node.type))
      return not_uniform.push_back(&node);
    uniform.insert(&node);
    for (const Operand& result : node.destinations) {
      if (is_register(result)) writers[result.index].push_back(&node);
    }
  });
  while (!not_uniform.empty()) {
    const Node& reader = *not_uniform.back();
    not_uniform.pop_back();
    for_each_register_read(reader, [&](const Operand& operand) {
      if (takes_uniform(reader, operand)) return;
      for (Node* writer : std::exchange(writers[operand.index], {})) {
        if (uniform.erase(writer) != 0) not_uniform.push_back(writer);
      }
    });
  }
  for_each_node(function, [&](Node& node) {
    if (!uniform.contains(&node)) return;
    node.pipe = Pipe::uniform;
    node.passes = 1;
  });
}

}  // namespace

void choose_pipes(Function& function, const IsaConfig& isa) {
  for (Block& block : function.blocks) {
    std::array<int, kPipeCount> load{};
    const auto load_on = [&](Pipe pipe) -> int& { return load[static_cast<int>(pipe)]; };
    for (Node& node : block.nodes) {
      node.pipe = usual_pipe(node, isa);
      node.passes = passes_of(node);
      const Pipe other = other_pipe(node, isa);
      if (load_on(other) < load_on(node.pipe)) node.pipe = other;
      load_on(node.pipe) += node.passes;
    }
  }
  if (isa.has(Feature::tma) || isa.has(Feature::wgmma)) choose_uniform_nodes(function);
}

bool may_miss(const Node& node) {
  const Space space = node.address.space;
  return !node.destinations.empty() &&
         (space == Space::global || space == Space::generic || space == Space::local);
}

int planned_latency(const Node& node, const Datapath& datapath) {
  return may_miss(node) ? kPlannedMissLatency : result_latency(node, datapath);
}

}  // namespace hgemmsim::ptx

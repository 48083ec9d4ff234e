#include "sim/frontend/ptx/lower/stack.hpp"

#include <algorithm>
#include <map>
#include <vector>

#include "sim/base/numbers.hpp"
#include "sim/frontend/ptx/ir/builder.hpp"
#include "sim/frontend/ptx/ir/liveness.hpp"
#include "sim/frontend/ptx/lower/layout.hpp"

namespace hgemmsim::ptx {
namespace {

constexpr std::uint32_t kFrameAlignment = 16;

/// The caller-saved registers of each call, by the call's number, with 64-bit ones first. A call's
/// result is written just before its Opcode::ret, so it is not live on entry to that block.
std::map<std::uint32_t, Operands> find_caller_saved(const Function& function,
                                                    const Operand& frame) {
  std::map<std::uint32_t, Operands> kept;
  const Liveness liveness(function);
  LiveSet live(function);
  for (BlockId id = 0; id < function.blocks.size(); ++id) {
    const Nodes& nodes = function.blocks[id].nodes;
    liveness.load_exit(id, live);
    for (auto node = nodes.rbegin(); node != nodes.rend(); live.step_back(*node++)) {
      if (node->opcode != Opcode::ret) continue;
      Operands& registers = kept[node->target];
      for (const RegisterId held : liveness.on_entry(id)) {
        if (live.contains(held) && held != frame.index) registers.push_back(function.operand(held));
      }
      std::ranges::stable_sort(registers, std::greater(), &Operand::words);
    }
  }
  return kept;
}

/// Iterates find_caller_saved() to a fixed point: saving a register is a use, which can make it
/// live across an earlier call.
std::map<std::uint32_t, Operands> solve_caller_saved(Function& function, const Operand& frame) {
  for (;;) {
    std::map<std::uint32_t, Operands> kept = find_caller_saved(function, frame);
    bool grew = false;
    for_each_node(function, [&](Node& node) {
      if (node.opcode != Opcode::call) return;
      grew |= node.sources.size() < kept[node.target].size();
      node.sources = kept[node.target];
    });
    if (!grew) return kept;
  }
}

void save_or_restore(Builder& build, bool saves, const Operands& registers, Address address) {
  for (const Operand& held : registers) {
    const bool is_predicate = held.kind == Operand::Kind::predicate;
    const Operand word = is_predicate ? build.select(held, literal(1), literal(0)) : held;
    const Operand loaded = is_predicate ? build.temporary(Type::u32) : held;
    Node& access = saves ? build.emit(Opcode::st, Type::u32, {}, {word})
                         : build.emit(Opcode::ld, Type::u32, {loaded});
    access.address = address;
    access.access_bytes = 4 * held.words;
    address.offset += access.access_bytes;
    if (is_predicate && !saves) {
      build.copy(held, build.compare(Compare::ne, Type::u32, loaded, literal(0)));
    }
  }
}

}  // namespace

void build_stack(Function& function, const Operand& frame, Program& program) {
  std::map<std::uint32_t, Operands> kept = solve_caller_saved(function, frame);
  const Address area{.space = Space::local,
                     .base = frame,
                     .offset = round_up(program.local_bytes, kFrameAlignment)};
  std::uint64_t frame_bytes = area.offset;
  for (const auto& [number, registers] : kept) {
    std::uint64_t end = area.offset;
    for (const Operand& held : registers) end += std::uint64_t{4} * held.words;
    frame_bytes = std::max(frame_bytes, round_up<std::uint64_t>(end, kFrameAlignment));
  }

  for (Block& block : function.blocks) {
    for (auto node = block.nodes.begin(); node != block.nodes.end();) {
      const bool saves = node->opcode == Opcode::call;
      if (!saves && node->opcode != Opcode::ret) {
        ++node;
        continue;
      }
      Builder build(function, block.nodes, node, *node);
      if (!saves) build.copy(frame, build.add(frame, literal(-frame_bytes)));
      save_or_restore(build, saves, kept[node->target], area);
      if (saves) build.copy(frame, build.add(frame, literal(frame_bytes)));
      node = block.nodes.erase(node);
    }
  }
  program.frame_bytes = std::min(frame_bytes, kMaxLocalBytes);
  program.local_bytes = std::min(frame_bytes * kMaxRecursionDepth, kMaxLocalBytes);
  program.default_stack_bytes = program.local_bytes;
}

}  // namespace hgemmsim::ptx

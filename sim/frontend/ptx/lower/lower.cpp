#include "sim/frontend/ptx/lower/lower.hpp"

#include <fmt/format.h>

#include <map>
#include <utility>

#include "sim/frontend/ptx/ir/flow.hpp"
#include "sim/frontend/ptx/lower/instructions.hpp"

namespace hgemmsim::ptx {
namespace {

void lower_statement(std::string_view name, Lowering& in) {
  if (in.suffixes.has("cc")) return lower_with_carry(name, in);
  if (name == "mov" && in.suffixes.accept("b128")) return lower_move_of_128_bits(in);
  for (const auto rules : all_rules()) {
    for (const Rule& rule : rules) {
      if (rule.name == name) return rule.lower(in);
    }
  }
  if (!lower_direct(name, in)) throw Refusal{"this instruction is not supported"};
}

Node origin_of(const Statement& statement) {
  Node origin;
  origin.source = statement.source;
  origin.listing_line = statement.line;
  origin.text = statement.text;
  return origin;
}

}  // namespace

LoweredKernel lower_kernel(const Kernel& kernel, const std::vector<Placement>& placements,
                           const IsaConfig& isa, bool keeps_branches) {
  std::map<std::uint32_t, BlockId> labelled;
  for (const Scope& scope : kernel.scopes) {
    for (const auto& [name, statement] : scope.labels) labelled[statement] = 0;
  }

  KernelContext context{kernel, placements, isa};
  context.carry = context.function.add_register({.bits = 0, .declared = true});
  if (kernel.recurses) context.frame = context.function.add_register({});
  std::vector<Block>& blocks = context.function.blocks;
  std::vector<RefusedStatement> refused;
  blocks.emplace_back();
  // A kernel that runs off its end exits.
  const Statement last{.text = "ret",
                       .line = kernel.statements.empty() ? 0 : kernel.statements.back().line,
                       .name = "ret"};
  for (std::uint32_t i = 0; i <= kernel.statements.size(); ++i) {
    const Statement& statement = i < kernel.statements.size() ? kernel.statements[i] : last;
    // A label after a branch leaves an empty block between them, which can serve as a loop
    // preheader.
    if (blocks.back().has_terminator()) blocks.emplace_back();
    if (labelled.contains(i)) {
      labelled[i] = blocks.size();
      blocks.emplace_back();
    }
    try {
      Nodes nodes;
      const Node origin = origin_of(statement);
      Lowering in(context, statement, nodes, origin);
      lower_statement(statement.name, in);
      in.finish();
      blocks.back().nodes.splice(blocks.back().nodes.end(), nodes);
    } catch (const Refusal& refusal) {
      refused.push_back({statement.line,
                         fmt::format("{}{}", statement.name, fmt::join(statement.suffixes, "")),
                         refusal.reason});
    }
  }

  for (Block& block : blocks) {
    if (!block.ends_with(Opcode::bra)) continue;
    block.nodes.back().target = labelled.at(block.nodes.back().target);
  }
  context.function.keeps_branches = keeps_branches;
  simplify_cfg(context.function);
  return {std::move(context.function), std::move(refused), context.frame};
}

}  // namespace hgemmsim::ptx

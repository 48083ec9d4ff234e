#include <algorithm>
#include <bit>
#include <map>
#include <tuple>
#include <vector>

#include "sim/frontend/ptx/ir/builder.hpp"
#include "sim/frontend/ptx/passes/passes.hpp"
#include "sim/frontend/ptx/passes/values.hpp"

namespace hgemmsim::ptx {
namespace {

constexpr int kMaxLoadBytes = 16;
constexpr int kMaxMergedElements = 4;
constexpr int kAlignmentDepth = 8;

/// Known-bits analysis: the number of low bits of a value that are certainly zero.
int zero_bits(const Operand& value, const Values& values, int depth = kAlignmentDepth) {
  if (!value.present()) return 32;
  if (is_immediate(value)) return std::countr_zero(static_cast<std::uint32_t>(value.value));
  const Node* node = values.definition(value);
  if (node == nullptr || depth == 0 || value.value != 0 || !is_wrapping(*node)) return 0;
  const auto of = [&](int position) {
    return zero_bits(node->sources[position], values, depth - 1);
  };
  switch (node->opcode) {
    case Opcode::add:
    case Opcode::sub:
    case Opcode::bit_or:
    case Opcode::bit_xor:
    case Opcode::selp:
      return std::min(of(0), of(1));
    case Opcode::bit_and:
      return std::max(of(0), of(1));
    case Opcode::mul:
      return of(0) + of(1);
    case Opcode::mad:
      return std::min(of(0) + of(1), of(2));
    case Opcode::shl:
      return of(0) + (is_immediate(node->sources[1]) ? node->sources[1].value % 32 : 0);
    default:
      return 0;
  }
}

/// Candidates for load vectorisation: loads of one size from one base, with no side effect between
/// them.
class LoadGroup {
 public:
  void add(Nodes::iterator load) { loads_.push_back(load); }

  void merge(Function& function, Nodes& nodes, const Values& values) {
    const int each = loads_.front()->access_bytes;
    const int alignment = 1 << std::min(zero_bits(loads_.front()->address.base, values), 4);
    for (int bytes = std::min({kMaxLoadBytes, kMaxMergedElements * each, alignment}); bytes > each;
         bytes /= 2) {
      std::map<std::int64_t, std::vector<Nodes::iterator>> windows;
      for (const auto load : loads_) {
        if (load->opcode == Opcode::ld) windows[load->address.offset & -bytes].push_back(load);
      }
      for (const auto& [start, loads] : windows) {
        if (covers(loads, bytes)) widen(function, nodes, loads, start, bytes);
      }
    }
  }

 private:
  static bool covers(const std::vector<Nodes::iterator>& loads, int bytes) {
    unsigned covered = 0;
    for (const auto load : loads) {
      covered |= ((1U << load->access_bytes) - 1) << (load->address.offset & (bytes - 1));
    }
    return covered == (1U << bytes) - 1;
  }

  static void widen(Function& function, Nodes& nodes, const std::vector<Nodes::iterator>& loads,
                    std::int64_t start, int bytes) {
    Builder at_first(function, nodes, loads.front(), *loads.front());
    Node& wide = at_first.emit(Opcode::ld, Type::u32, at_first.temporaries(bytes / 4));
    wide.address = loads.front()->address;
    wide.address.offset = start;
    wide.access_bytes = bytes;
    for (const auto load : loads) {
      const int each = load->access_bytes;
      const int index = static_cast<int>(load->address.offset - start) / each;
      Builder build(function, nodes, load, *load);
      rewrite_as_copy(*load, build.element(wide.destinations, index, each));
    }
  }

  std::vector<Nodes::iterator> loads_;  ///< In program order.
};

bool is_mergeable(const Function& function, const Node& node) {
  return node.opcode == Opcode::ld && node.address.space == Space::shared &&
         !node.guard.present() && !node.is_volatile && node.destinations.size() == 1 &&
         (node.access_bytes == 2 || node.access_bytes == 4) &&
         node.address.offset % node.access_bytes == 0 &&
         function.registers[node.destinations[0].index].bits == 8 * node.access_bytes;
}

}  // namespace

void merge_shared_loads(Function& function) {
  const Values values(function);
  for (Block& block : function.blocks) {
    std::map<std::tuple<int, Operand::Kind, RegisterId, std::uint64_t, int>, LoadGroup> groups;
    int region = 0;
    for (auto node = block.nodes.begin(); node != block.nodes.end(); ++node) {
      const Operand& base = node->address.base;
      if (is_mergeable(function, *node)) {
        groups[{region, base.kind, base.index, base.value, node->access_bytes}].add(node);
      } else if (has_side_effect(*node)) {
        ++region;
      }
    }
    for (auto& [key, group] : groups) group.merge(function, block.nodes, values);
  }
}

}  // namespace hgemmsim::ptx

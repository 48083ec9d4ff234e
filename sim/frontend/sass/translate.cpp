#include "sim/frontend/sass/translate.hpp"

#include <fmt/format.h>

#include <array>
#include <unordered_map>

namespace hgemmsim::sass {
namespace {

const Rule* find_rule(std::string_view mnemonic) {
  static const auto rules = [] {
    std::unordered_map<std::string_view, const Rule*> all;
    for (const auto& [title, family] : rule_families()) {
      for (const Rule& rule : family) all[rule.mnemonic] = &rule;
    }
    return all;
  }();
  const auto found = rules.find(mnemonic);
  return found == rules.end() ? nullptr : found->second;
}

const Rule& choose_rule(Translation& t) {
  if (const Rule* rule = find_rule(t.mnemonic())) return *rule;
  const Rule* twin = t.mnemonic().starts_with('U') ? find_rule(t.mnemonic().substr(1)) : nullptr;
  if (twin != nullptr && twin->has_uniform_twin) {
    t.pipe = Pipe::uniform;
    return *twin;
  }
  throw Refusal{fmt::format("{} is not supported", t.mnemonic())};
}

void check_features(const Instruction& instruction, const GpuConfig& gpu) {
  const std::optional<Feature> feature = feature_of(instruction);
  if (feature && !gpu.isa.has(*feature))
    throw Refusal{fmt::format("isa.features lacks {}", feature_name(*feature))};
}

}  // namespace

std::vector<RuleFamily> rule_families() {
  return {{"Moves, integers and logic", integer_rules()},
          {"Floats and conversions", float_rules()},
          {"Memory", memory_rules()},
          {"Control, and across lanes", warp_rules()},
          {"Matrices", matrix_rules()},
          {"Asynchronous units and clusters", hopper_rules()},
          {"Tensor memory", tcgen05_rules()}};
}

Instruction translate(const RawInstruction& raw, const Labels& labels, const GpuConfig& gpu) {
  Translation t(raw, labels);
  const Rule& rule = choose_rule(t);
  t.out.opcode = rule.opcode;
  t.out.type = rule.type;
  rule.translate(t);
  Instruction instruction = t.finish();
  check_features(instruction, gpu);
  return instruction;
}

}  // namespace hgemmsim::sass

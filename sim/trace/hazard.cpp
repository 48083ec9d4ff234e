#include "sim/trace/hazard.hpp"

#include <fmt/format.h>

#include <array>

#include "sim/base/text.hpp"
#include "sim/isa/source_place.hpp"

namespace hgemmsim {
namespace {

struct HazardPhrases {
  const char *name, *title, *access, *other, *advice;
};
constexpr std::array kHazardPhrases = {
#define HGEMMSIM_HAZARD(name, ...) HazardPhrases{#name, __VA_ARGS__},
#include "sim/trace/hazards.def"
#undef HGEMMSIM_HAZARD
};

struct EffectPhrases {
  const char *name, *phrase;
};
constexpr std::array kEffectPhrases = {
    EffectPhrases{"stored", "stores a value that depends on it in global memory"},
    EffectPhrases{"address", "uses an address that depends on it"},
    EffectPhrases{"control", "makes a branch, a wait or a signal depend on it"},
    EffectPhrases{"printed", "prints a value that depends on it"},
};

}  // namespace

std::string_view hazard_name(Hazard::Kind kind) {
  return kHazardPhrases[static_cast<int>(kind)].name;
}

std::string_view effect_name(Hazard::Effect effect) {
  return kEffectPhrases[static_cast<int>(effect)].name;
}

HazardWords hazard_words(const Hazard& hazard, const Program& program, const Launch& launch) {
  const HazardPhrases& phrases = kHazardPhrases[static_cast<int>(hazard.kind)];
  const auto sentence = [&](const Hazard::Side& side, const char* phrase) {
    const Dim3 thread = launch.block.at(side.thread);
    const Dim3 block = launch.grid.at(side.block);
    return fmt::format("At {}, thread ({}, {}, {}) of block ({}, {}, {}) {}. ",
                       describe_instruction(program, side.pc), thread.x, thread.y, thread.z,
                       block.x, block.y, block.z,
                       fmt::format(fmt::runtime(phrase), fmt::arg("address", hazard.address)));
  };
  std::string detail = sentence(hazard.access, phrases.access);
  if (hazard.other) detail += sentence(*hazard.other, phrases.other);
  if (hazard.use) {
    detail +=
        sentence(hazard.use->side, kEffectPhrases[static_cast<int>(hazard.use->effect)].phrase);
  }
  detail += hazard.count == 1 ? "This was seen once."
                              : fmt::format("This was seen {} times.", with_commas(hazard.count));
  return {phrases.title, detail, phrases.advice};
}

void HazardLog::add(const Hazard& hazard) {
  add({hazard.kind, hazard.access.pc, hazard.other.value_or(hazard.access).pc}, hazard);
}

void HazardLog::add(const Key& key, const Hazard& hazard) {
  const auto [entry, is_new] = hazards_.try_emplace(key, hazard);
  if (is_new) return;
  Hazard& known = entry->second;
  const std::uint64_t count = known.count + hazard.count;
  if (hazard.access.block < known.access.block) known = hazard;
  known.count = count;
}

void HazardLog::merge(const HazardLog& other) {
  for (const auto& [key, hazard] : other.hazards_) add(key, hazard);
}

std::vector<Hazard> HazardLog::by_source_line(const Program& program) const {
  std::map<std::string, std::uint32_t> representatives;
  const auto line_of = [&](std::uint32_t pc) {
    return representatives.try_emplace(place_of(program, pc), pc).first->second;
  };
  HazardLog lines;
  for (const auto& [key, hazard] : hazards_) {
    const auto [kind, access, other] = key;
    lines.add({kind, line_of(access), line_of(other)}, hazard);
  }
  std::vector<Hazard> hazards;
  hazards.reserve(lines.hazards_.size());
  for (const auto& [key, hazard] : lines.hazards_) hazards.push_back(hazard);
  return hazards;
}

}  // namespace hgemmsim

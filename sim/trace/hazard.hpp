#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "sim/isa/program.hpp"

namespace hgemmsim {

/// A data race, a read of an uninitialised value, or other reliance on behaviour that a GPU does
/// not guarantee. Occurrences of one kind between the same source lines count as one hazard.
struct Hazard {
  enum class Kind : std::uint8_t {
#define HGEMMSIM_HAZARD(name, ...) name,
#include "sim/trace/hazards.def"
#undef HGEMMSIM_HAZARD
  };
  /// One thread's execution of one instruction.
  struct Side {
    std::uint32_t pc = 0;
    std::uint64_t block = 0;
    int thread = 0;  ///< Linear thread index within the block.
  };
  /// How an undefined value is used.
  enum class Effect : std::uint8_t { stored, address, control, printed };
  struct Use {
    Side side;
    Effect effect = Effect::stored;
  };

  // The threads, instructions and address are those of the first occurrence.
  Kind kind = Kind::unwritten;
  Side access;                ///< The read or write that is at fault.
  std::optional<Side> other;  ///< The operation that it conflicts with.
  std::optional<Use> use;     ///< Empty for the race check, which does not track values.
  /// An offset into the block's shared memory or the thread's local memory, or a global address.
  std::uint64_t address = 0;
  std::uint64_t count = 1;
};

/// The names used in JSON reports.
std::string_view hazard_name(Hazard::Kind kind);
std::string_view effect_name(Hazard::Effect effect);

/// The text that reports a hazard to the user.
struct HazardWords {
  std::string title, detail, advice;
};
HazardWords hazard_words(const Hazard& hazard, const Program& program, const Launch& launch);

/// Counts hazards, and keeps the first occurrence in the lowest-numbered block. The result does not
/// depend on the order in which the logs of different blocks are merged.
class HazardLog {
 public:
  void add(const Hazard& hazard);
  void merge(const HazardLog& other);

  /// One hazard for each kind and pair of source lines, ordered by kind and then by instruction.
  std::vector<Hazard> by_source_line(const Program& program) const;

 private:
  /// The kind, and the PCs of the two conflicting accesses.
  using Key = std::tuple<Hazard::Kind, std::uint32_t, std::uint32_t>;

  void add(const Key& key, const Hazard& hazard);

  std::map<Key, Hazard> hazards_;
};

}  // namespace hgemmsim

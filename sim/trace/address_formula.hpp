#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <string>

#include "sim/base/lanes.hpp"
#include "sim/isa/assembly_scanner.hpp"

namespace hgemmsim {

constexpr int kMaxNestedRepeats = 3;

/// The addresses of an access in a text trace, as a sum such as `0x1000 + 4*lane + 128*i`. A list
/// of 32 numbers between brackets is a term that differs by lane.
class AddressFormula {
 public:
  /// The values of `warp`, `block`, and the loop counters i, j and k, outermost loop first.
  using Variables = std::array<std::uint64_t, 2 + kMaxNestedRepeats>;
  static constexpr int kFirstCounter = 2;

  /// Parses a formula that appears inside `repeats` nested loops.
  AddressFormula(Scanner& line, int repeats);

  void evaluate(const Variables& variables, LaneAddresses& addresses) const;

 private:
  void read_term(Scanner& line, std::uint64_t sign, int repeats);
  void read_list(Scanner& line, std::uint64_t sign);

  std::uint64_t base_ = 0;
  std::uint64_t lane_stride_ = 0;
  Variables strides_{};
  std::unique_ptr<LaneAddresses> list_;
};

/// Formats the enabled lanes' addresses as a formula: base and stride if evenly spaced, else a
/// list.
std::string formula_text(const LaneAddresses& addresses, LaneMask enabled);

}  // namespace hgemmsim

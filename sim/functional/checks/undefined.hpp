#pragma once

#include "sim/functional/step.hpp"
#include "sim/trace/hazard.hpp"

// The hazard checks track undefined values, as in dynamic taint analysis. The sources are state
// that was never written, and the destinations of asynchronous operations that were not waited for.
// The real execution sees zeros, or data that arrived at once. For each undefined value the checks
// keep a shadow value, which a GPU might have held instead. An instruction with an undefined input
// is executed on both, and its result is undefined only where the two differ. So a value that is
// masked, unselected or never used is not reported.
namespace hgemmsim::functional {

/// The read at which an undefined value entered a computation.
struct Origin {
  Hazard::Kind kind = Hazard::Kind::unwritten_register;
  Hazard::Side access;
  std::optional<Hazard::Side> other;
  U64 address = 0;
};

/// Every bit set: a NaN in each floating-point format.
constexpr U32 kPoisonNan = 0xffffffff;

/// The shadow value of the undefined word with this index. Half are NaNs, which survive a product
/// with zero. The rest are huge numbers of either sign, which survive a minimum or a maximum.
constexpr U32 poison_word(U64 index) {
  constexpr std::array<U32, 4> kPoisons = {kPoisonNan, 0x7bff7bff, kPoisonNan, 0xfbfffbff};
  return kPoisons[mix_bits(index) % kPoisons.size()];
}

/// Bit i stands for byte i of an access, or of a granule of 16 bytes.
using ByteMask = U32;

/// The undefined bytes of an access of up to 16 bytes, and their shadow values.
struct ShadowBytes {
  ByteMask undefined = 0;
  std::array<std::byte, 16> bytes{};  ///< Meaningful only where `undefined`.

  /// Poison for the `undefined` bytes of an access at `address`.
  static ShadowBytes poison(ByteMask undefined, U64 address) {
    ShadowBytes shadow{undefined};
    for_each_bit(undefined, [&](int i) {
      shadow.bytes[i] =
          static_cast<std::byte>(poison_word((address + i) / 4) >> (address + i) % 4 * 8);
    });
    return shadow;
  }
};

constexpr ByteMask first_bytes(U32 count) { return (1U << count) - 1; }

}  // namespace hgemmsim::functional

#pragma once

#include <string>
#include <vector>

#include "sim/timing/sm/banks.hpp"
#include "sim/trace/trace_source.hpp"

// One warp's access, as the banks and the coalescer see it.
namespace hgemmsim::analysis {

constexpr int kWordBytes = 4;

struct WarpAccess {
  Space space = Space::shared;  ///< Shared or global.
  int bytes = kWordBytes;       ///< A lane's.
  timing::BankAccess rule = timing::BankAccess::plain;
  LaneMask lanes = kAllLanes;
  LaneAddresses addresses{};  ///< 0 outside `lanes`.

  bool operator==(const WarpAccess&) const = default;
};

/// The part of an event that goes to `space`, shared or global. It has no lanes if there is none.
WarpAccess access_in(Space space, const TraceEvent& event, const Instruction& instruction,
                     const LaneAddresses* entries);

/// Lane `lane` gets the value of `address`, if `condition` holds for it. Throws InputError.
WarpAccess access_from_formula(const std::string& address, const std::string& condition, int bytes);

/// An ldmatrix.x4 of 16 x 16 halves, in rows `pitch` bytes apart. `swizzle` is a tensor map's.
WarpAccess matrix_access(int pitch, int swizzle);

/// Wavefronts or sectors.
struct Cost {
  std::uint64_t actual = 0, ideal = 0;

  std::uint64_t excess() const { return actual > ideal ? actual - ideal : 0; }
  Cost& operator+=(const Cost& other) {
    actual += other.actual;
    ideal += other.ideal;
    return *this;
  }
};

timing::Wavefronts wavefronts_of(const WarpAccess& access, int banks);
/// The bytes that the lanes want, counting each once.
int useful_bytes(const WarpAccess& access);
/// The sectors that would hold those.
int ideal_sectors(const WarpAccess& access);
int global_lines(const WarpAccess& access);
/// Wavefronts if it is shared, else sectors.
Cost cost_of(const WarpAccess& access, int banks);

/// The most common distance between the addresses of neighbouring lanes that differ; 0 if none do.
std::uint64_t lane_stride(const WarpAccess& access);

/// One word of one lane, and when it passes.
struct BankVisit {
  int lane = 0, bank = 0, wavefront = 0;
  bool extra = false;  ///< Only a conflict made this wavefront necessary.
};
/// An order that takes as many wavefronts as wavefronts_of() counts: lower lanes go first.
std::vector<BankVisit> schedule_banks(const WarpAccess& access, int banks);

}  // namespace hgemmsim::analysis

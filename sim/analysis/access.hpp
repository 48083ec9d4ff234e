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
  int bytes = kWordBytes;       ///< Bytes per lane.
  timing::BankAccess rule = timing::BankAccess::plain;
  LaneMask lanes = kAllLanes;
  LaneAddresses addresses{};  ///< 0 outside `lanes`.

  bool operator==(const WarpAccess&) const = default;
};

/// The part of a trace event that accesses `space`, shared or global. It may have no lanes.
WarpAccess access_in(Space space, const TraceEvent& event, const Instruction& instruction,
                     const LaneAddresses* entries);

/// Builds an access from formulas of `lane`: its address, and whether it is active. Throws
/// InputError.
WarpAccess access_from_formula(const std::string& address, const std::string& condition, int bytes);

/// An ldmatrix.x4 of 16 x 16 halves, in rows `pitch` bytes apart, with a TMA swizzle mode.
WarpAccess matrix_access(int pitch, int swizzle);

/// A warp's access that is described in place of being executed.
struct AccessFormula {
  Space space = Space::shared;
  std::string address, lanes = "1";  ///< Expressions of `lane`.
  int bytes = kWordBytes;
  bool is_store = false;
  /// If not 0, the access is an ldmatrix.x4 of 16 x 16 halves, in rows so many bytes apart.
  int matrix_pitch = 0;
  int swizzle = 0;  ///< The TMA swizzle mode of those rows, in bytes.

  /// Throws InputError.
  WarpAccess access() const;
  std::string name() const;
};

/// The actual and ideal cost of an access, in wavefronts or sectors.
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
/// The number of distinct bytes that the lanes access.
int useful_bytes(const WarpAccess& access);
/// The fewest sectors that could hold the access's useful bytes.
int ideal_sectors(const WarpAccess& access, int sector_bytes);
int global_lines(const WarpAccess& access);
/// The cost in wavefronts for a shared access, or in sectors for a global one.
Cost cost_of(const WarpAccess& access, int banks);

/// The most common distance between the addresses of neighbouring lanes that differ; 0 if none do.
std::uint64_t lane_stride(const WarpAccess& access);

/// One word accessed by one lane, and the wavefront that serves it.
struct BankVisit {
  int lane = 0, bank = 0, wavefront = 0;
  bool extra = false;  ///< Only a conflict made this wavefront necessary.
};
/// Assigns words to wavefronts, lower lanes first, using as many as wavefronts_of() counts.
std::vector<BankVisit> schedule_banks(const WarpAccess& access, int banks);

}  // namespace hgemmsim::analysis

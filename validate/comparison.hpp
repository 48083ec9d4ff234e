#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "sim/driver/session.hpp"
#include "validate/bit_difference.hpp"
#include "validate/measurements.hpp"

// Compares the simulator's cycles and bits with a real GPU's.
namespace hgemmsim {

enum class Bits : std::uint8_t {
  same,
  different,
  unrepeatable,  ///< The GPU itself gave other bits on a second launch.
  not_compared,
};

struct CaseComparison {
  std::string label;
  Measurement measurement;
  Isa isa = Isa::sass;
  Statistics statistics;
  std::optional<CheckResult> check;
  std::string hazard;  ///< A summary of the simulated run's hazards; empty if it had none.
  double measured = 0, simulated = 0;  ///< Values of Comparison::quantity().
  Bits bits = Bits::not_compared;
  /// Each output that differs, with the details if the GPU's data were at hand.
  std::map<std::string, std::optional<BitDifference>> differences;

  double error_percent() const { return 100 * (simulated / measured - 1); }
};

struct Comparison {
  DeviceInfo device;
  std::string gpu;
  std::string origin;  ///< "live", or the date of the measurements.
  CacheState state = CacheState::cold;
  bool by_cycles = true;  ///< If false, back-to-back launch times are compared.
  std::vector<CaseComparison> cases;

  std::string quantity() const { return by_cycles ? "cycles" : "back_to_back_us"; }
};

/// Called with a label such as "2/31 naive 256x256x256" before each case is simulated.
using CaseListener = std::function<void(const std::string&)>;

/// Simulates every measured case. Without profiles it compares warm back-to-back times, whatever
/// `options.warm` says. Throws InputError if a case is no longer what was measured, or was profiled
/// only in the other cache state.
Comparison compare(const Measurements& measurements, const GpuConfig& gpu, RunOptions options,
                   const std::filesystem::path& outputs_folder, const CaseListener& on_case);

struct ErrorSummary {
  double mean_percent = 0;  ///< Mean of the absolute errors.
  double bias_percent = 0;  ///< Mean of the signed errors.
  std::size_t worst = 0;    ///< The case with the largest absolute error.
  /// Pairs of cases that the GPU tells apart, and those that the simulator puts in the same order.
  int pairs = 0, pairs_in_order = 0;
};
ErrorSummary summarise_errors(const std::vector<CaseComparison>& cases);

std::string comparison_text(const Comparison& comparison, bool markdown);
std::string comparison_json(const Comparison& comparison);

}  // namespace hgemmsim

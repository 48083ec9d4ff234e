#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "sim/timing/device.hpp"
#include "sim/timing/sample_summary.hpp"

// Sampled simulation, as docs/estimates.md describes it.
namespace hgemmsim {

/// In warp instructions: what two cores simulate in a fraction of a second.
constexpr std::uint64_t kEstimateBudget = 3'000'000;

/// A launch to estimate. Only the regions that hold TMA descriptors need data.
struct EstimateInput {
  const Program& program;
  const Launch& launch;
  const GpuConfig& gpu;
  std::vector<MemoryRegion> regions;
};

struct EstimateOptions {
  TimingOptions timing;
  std::uint64_t budget = kEstimateBudget;
  bool warm = false;  ///< Run the sample twice, and estimate from the second run.
  /// Returns a source to put between the leaders' traces and timing. It is called at most once.
  std::function<TraceSource&(TraceSource&)> wrap;
};

struct Estimate {
  Statistics statistics;
  SampleSummary sample;
};

/// Why a launch must be simulated in full, as a clause.
struct NoEstimate {
  std::string reason;
  bool is_small = false;  ///< The full simulation takes no longer than an estimate would.
};

/// Simulates a sample of the launch on `device`. It changes no simulated memory. Throws KernelFault
/// if a block that it executes faults.
std::variant<Estimate, NoEstimate> estimate_launch(const EstimateInput& input, Device& device,
                                                   const EstimateOptions& options);

/// The launch's warp instructions, without timing it. None if it could not be sampled.
std::optional<double> count_warp_instructions(const EstimateInput& input);

}  // namespace hgemmsim

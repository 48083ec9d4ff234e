#pragma once

#include <cstdint>
#include <functional>
#include <memory>

#include "sim/report/report.hpp"
#include "sim/timing/device.hpp"

// The figures of a large launch from smaller ones, as docs/estimates.md describes.
namespace hgemmsim {

/// In warp instructions: what two cores simulate in a few seconds.
constexpr std::uint64_t kEstimateBudget = 30'000'000;

/// `report` describes the workload's launch, and says whether it is warm. Fills in its statistics
/// and its `samples`; or returns false, and fills in `in_full_because`. Throws KernelFault.
bool estimate_launch(const Workload& workload, Report& report, const TimingOptions& options,
                     std::uint64_t budget);

struct Expectation {
  double warp_instructions = 0;  ///< 0 if only a simulation can tell.
  bool can_estimate = false;
};

/// What can be told of the launch by executing a few blocks.
Expectation expect_of_launch(const Workload& workload, const Report& report);
/// The same for a launch that is no workload's. `open` gives a fresh source of all of it, whose
/// execution has no effect elsewhere.
Expectation expect_of_source(const Launch& launch,
                             const std::function<std::unique_ptr<TraceSource>()>& open);

}  // namespace hgemmsim

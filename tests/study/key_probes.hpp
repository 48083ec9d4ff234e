#pragma once

#include <filesystem>
#include <optional>
#include <ostream>
#include <string>
#include <vector>

#include "sim/driver/session.hpp"
#include "tests/study/small_gpu.hpp"

namespace hgemmsim {

/// A small launch on which the keys of a GPU description are tried.
struct Probe {
  std::string input, shape;
  Words settings;  ///< Beside kShrunk.
  std::optional<Isa> isa;
  bool values = false, warm = false;
  std::string gpu = "h100";
};

/// Names the probe in the titles of tests.
inline std::ostream& operator<<(std::ostream& out, const Probe& probe) {
  return out << std::filesystem::path(probe.input).stem().string();
}

/// `sm_count` sizes the grid of a persistent kernel.
inline RunResult run_probe(const Probe& probe, const GpuConfig& gpu, int sm_count) {
  const RunOptions options{.isa = probe.isa, .timing_only = !probe.values, .warm = probe.warm};
  if (probe.input.ends_with(".trace")) return Session(gpu).run({TraceInput{probe.input}, options});
  const Words sizes = probe.shape.empty() ? Words{} : mnk_overrides(probe.shape);
  return Session(gpu).run({load_workload(probe.input, sizes, sm_count), options});
}

}  // namespace hgemmsim

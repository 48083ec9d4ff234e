#pragma once

#include <cstdint>
#include <vector>

#include "validate/program_run.hpp"

namespace hgemmsim {

/// Consecutive launches of one run, by their indices.
struct LaunchRange {
  std::size_t first = 0, count = 0;
};

/// Launches of a real and of a simulated run that stand for each other.
struct LaunchMatch {
  enum class Kind : std::uint8_t {
    same,          ///< One kernel with one shape.
    other_shape,   ///< One kernel with two shapes.
    cublas,        ///< One call of cuBLAS: NVIDIA's kernels and ours.
    cublas_calls,  ///< Consecutive calls of cuBLAS that cannot be paired, as their numbers differ.
    only_measured,
    only_simulated,
  };

  Kind kind = Kind::same;
  LaunchRange measured, simulated;
};

/// Aligns two runs of a program, as diff aligns two texts. Each launch is in one match, and the
/// matches are in the order of both runs.
std::vector<LaunchMatch> match_launches(const std::vector<ProgramLaunch>& measured,
                                        const std::vector<ProgramLaunch>& simulated);

}  // namespace hgemmsim

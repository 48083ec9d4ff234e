#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "sim/estimate/plan.hpp"
#include "sim/estimate/survey.hpp"

// The depth of a problem is the parameter that sets the length of each block's main loop: K.
namespace hgemmsim::estimate {

struct Depth {
  std::size_t param = 0;
  std::int64_t step = 0;      ///< It changes by multiples of this, so rows keep their alignment.
  std::int64_t shortest = 0;  ///< The least value at which the kernel runs.
};

/// The parameter that gives the `gemm` line its K or, if there is no such line, the last that can
/// be cut without changing the grid.
std::optional<Depth> find_depth(const Problem& real);

/// In warp instructions.
struct Budget {
  double usual, most;
};

/// Two versions of `problem` whose first `clusters` cost about `budget` together, and from whose
/// counts of instructions a straight line leads to those of `problem`. Empty if there are none.
std::vector<Plan::Sample> shorten(const Problem& problem, const Depth& depth,
                                  std::uint64_t clusters, Budget budget);

/// As survey(), of a problem that the user did not ask for. None if it is none, or if it faults.
std::optional<Survey> survey_variant(const std::optional<Problem>& variant, std::uint64_t among,
                                     std::uint64_t most);

}  // namespace hgemmsim::estimate

#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "sim/estimate/problem.hpp"

namespace hgemmsim::estimate {

/// The launches to simulate in place of a large one, and how they stand for it.
struct Plan {
  struct Sample {
    Problem problem;
    double weight = 1;  ///< In the straight line through the samples. The weights sum to 1.
    double depth = 1;   ///< The length of its loop, as a share of the real one.
  };

  std::vector<Sample> samples;  ///< The longer first. None if the launch must run in full.
  std::string refusal;          ///< Why there are none.

  std::uint64_t clusters = 0;  ///< Each sample runs only its first so many.
  double waves = 1;  ///< A sample's work, in waves of blocks or in tiles of a persistent block.
  double added_waves = 0;  ///< The real launch lasts so many more.
  double work = 1;         ///< The real launch's work over that of a sample with as long a loop.

  double instructions = 0;  ///< Expected of the real launch; 0 if that is not known.
};

/// The samples cost about `budget` warp instructions in all, or more if no shorter ones are sound.
/// Throws KernelFault if a block of the real launch is seen to fault.
Plan make_plan(const Problem& real, double budget);

}  // namespace hgemmsim::estimate

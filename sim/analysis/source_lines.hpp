#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "sim/analysis/sampler.hpp"

namespace hgemmsim::analysis {

/// Statistics of one instruction, or their sum over several.
struct Tally {
  std::uint64_t executions = 0, enabled_lanes = 0, divergent_branches = 0;
  Cost wavefronts, sectors;
  std::array<std::uint64_t, kStallCount> stalls{};
  /// InstructionExtras::line_wavefronts, which no shared-memory layout can avoid.
  std::uint64_t line_wavefronts = 0;

  /// Wavefronts as Nsight Compute counts them, including `line_wavefronts`.
  Cost all_wavefronts() const { return {wavefronts.actual + line_wavefronts, wavefronts.ideal}; }

  Tally& operator+=(const Tally& other);
  std::uint64_t warp_cycles() const;
  /// The stall reasons that took any cycles, the largest first.
  std::vector<Stall> top_stalls() const;
};

std::vector<Tally> tally_instructions(const Statistics& statistics,
                                      const std::vector<InstructionExtras>& extras);

/// A line of source, with the instructions that were compiled from it and ran.
struct ProfiledLine {
  std::string file;  ///< File name without folder. Empty for instructions without a line.
  std::uint32_t number = 0;
  std::string text;  ///< Empty if the file cannot be read.
  std::vector<std::uint32_t> instructions;
  Tally tally;
};

/// The source lines that ran and `context` lines around them, sorted by file and number. `source`
/// is the workload's file, which a listing may record under another path.
std::vector<ProfiledLine> source_lines(const Program& program, const std::vector<Tally>& tallies,
                                       const std::filesystem::path& source, std::uint32_t context);

}  // namespace hgemmsim::analysis

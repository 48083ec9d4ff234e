#pragma once

#include <optional>
#include <string>
#include <vector>

#include "sim/analysis/paths.hpp"
#include "sim/analysis/races.hpp"
#include "sim/analysis/source_lines.hpp"
#include "sim/analysis/tile_copy.hpp"
#include "sim/analysis/timeline.hpp"

// The profile of a launch: per-line statistics, sampled accesses and ranked findings.
namespace hgemmsim::analysis {

struct Finding {
  /// bank_conflict, uncoalesced, narrow_load, divergence, local_memory, stall, bound, occupancy,
  /// idle_sms, tail or overhead.
  std::string kind;
  std::string title, detail;
  std::vector<std::string> advice;
  std::optional<std::uint32_t> pc;
  double share = 0;      ///< The size of what was found, from 0 to 1.
  std::string share_of;  ///< What `share` measures: "of the banks' time is lost".
  double gain = 0;       ///< The share of the launch's time that the advice is estimated to save.
};

struct SampleWithRemedies : Sample {
  std::vector<Layout> layouts;
};

struct Profile {
  RunResult run;
  std::vector<InstructionExtras> extras;
  std::vector<Tally> tallies;  ///< For each instruction.
  std::vector<ProfiledLine> lines;
  /// For each line that accesses memory, its worst shared and its worst global access in block 0.
  std::vector<SampleWithRemedies> samples;
  std::vector<Finding> findings;

  std::optional<Timeline> timeline;
  std::vector<CopyStep> tile_copy;
  std::vector<BufferSpec> buffers;  ///< A workload's, which name the addresses of `tile_copy`.
  std::optional<WarpPlace> first_divergent_warp;
  std::vector<PathLog> paths;  ///< That warp, under each divergence model.
};

struct ProfileOptions {
  bool check_races = false;
  bool for_page = false;  ///< Adds the timeline, the tile copy and the paths.
  bool without_paths = false;
};

/// Runs the request with the watchers that a profile needs. Throws as Session::run() does.
Profile profile_launch(Session& session, const RunRequest& request, const ProfileOptions& options);

/// The findings, with the largest estimated gain first.
std::vector<Finding> find_causes(const Profile& profile);

struct ListingChoice {
  enum class Code : std::uint8_t { hot, all, none };

  Code code = Code::hot;
  /// If not 0, show only this source line, with every instruction and stall.
  std::uint32_t line = 0;
};
std::string profile_text(const Profile& profile, const ListingChoice& choice, Pen pen);

/// The document that docs/profiling.md describes.
std::string profile_json(const Profile& profile);
std::string profile_page(const Profile& profile);

}  // namespace hgemmsim::analysis

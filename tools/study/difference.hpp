#pragma once

#include <string>
#include <vector>

#include "tools/study/gpu_description.hpp"
#include "tools/study/result.hpp"

// Why one run is faster than another.
namespace hgemmsim::study {

struct Change {
  std::string name;
  double first = 0, second = 0;

  double amount() const { return second - first; }
};

/// The microseconds of each run, split into the launch overhead and the stall reasons. A reason
/// gets the share of the active time that it has of the warps' cycles, so the parts add up to the
/// time, and their changes to the change. The largest change comes first.
std::vector<Change> time_by_cause(const Figures& first, const Figures& second);

struct Side {
  std::string title;
  Figures figures;
};

struct SideBySide {
  Side first, second;
  std::vector<KeyDifference> keys;  ///< Empty unless both descriptions are at hand.

  std::string text() const;
  std::string json() const;
};

/// The report in a file from `run --json`, or for FILE.jsonl:N, that of point N of a sweep. None if
/// the name is of neither kind. Throws InputError.
std::optional<Side> read_saved_result(const std::string& name);

/// A clause that notes a grid which leaves many SMs idle; otherwise empty.
std::string idle_sms_note(const Figures& figures);

/// "wmma 512x512x512 on h100 with l2.size=0.5x".
std::string title_of(const Figures& figures);

/// How far the run's GPU can be trusted. It is empty for a report of an earlier release.
std::string trust_note_of(const Figures& figures);

}  // namespace hgemmsim::study

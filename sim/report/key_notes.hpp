#pragma once

#include <string>
#include <vector>

#include "sim/report/report.hpp"

namespace hgemmsim {

/// Why a changed key does little or nothing for a launch.
struct KeyNote {
  std::string key;
  std::string text;       ///< Continues a sentence that starts with the key.
  std::string capped_by;  ///< Another key that must change too, if there is one.
};

/// Notes on the keys in which the report's GPU differs from its `scaling.reference`. A key without
/// a note may still gain nothing: only `hgemmsim compare` shows that.
std::vector<KeyNote> key_notes(const Report& report);

}  // namespace hgemmsim

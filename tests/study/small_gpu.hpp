#pragma once

#include <string>
#include <vector>

#include "sim/base/platform/data_folder.hpp"
#include "tests/cli/cli_test.hpp"

namespace hgemmsim {

/// Settings that shrink an H100 until a tiny kernel fills its SMs and overflows its L2.
inline const Words kShrunk = {"sm.count=4",  "sm.gpcs=2",       "l2.size=64KiB",
                              "l2.slices=4", "dram.channels=2", "dram.bus_width=128"};

inline std::string study_data(const std::string& name) {
  return data_folder() / "tests" / "study" / "data" / name;
}

}  // namespace hgemmsim

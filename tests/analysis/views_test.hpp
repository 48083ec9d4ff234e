#pragma once

#include <cmath>
#include <map>

#include "sim/report/json_text.hpp"
#include "tests/cli/cli_test.hpp"

// What the tests of the views read out of their JSON.
namespace hgemmsim {

using testing::AllOf;
using testing::ContainsRegex;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

inline const Json& line_of(const Json& profile, int number) {
  for (const Json& line : profile.at("lines")) {
    if (line["line"] == number) return line;
  }
  throw std::runtime_error("the profile has no line " + std::to_string(number));
}

/// "KIND at PLACE". The launch overhead, which outweighs all else in a tiny launch, is passed over.
inline std::string first_finding(const Json& profile) {
  const Json& findings = profile.at("findings");
  const Json& finding = findings.at(findings.at(0)["kind"] == "overhead" ? 1 : 0);
  return finding.value("kind", "") + " at " + finding.value("place", "");
}

/// Each as "KIND PLACE OTHER_PLACE".
inline Words hazards_of(const Json& report) {
  Words hazards;
  for (const Json& hazard : report.at("hazards")) {
    hazards.push_back(hazard.value("kind", "") + " " + hazard["access"].value("place", ""));
    if (hazard.contains("other")) hazards.back() += " " + hazard["other"].value("place", "");
  }
  return hazards;
}

/// An event of a Perfetto trace, in cycles.
struct Slice {
  std::string process, name;
  int thread = 0, from = 0, until = 0;
};

inline std::vector<Slice> slices_of(const Json& trace) {
  std::map<int, std::string> processes;
  std::vector<Slice> slices;
  for (const Json& event : trace.at("traceEvents")) {
    if (event["name"] == "process_name") processes[event["pid"]] = event["args"]["name"];
    if (event["ph"] != "X") continue;
    const int from = std::lround(1000 * event["ts"].get<double>());
    const int cycles = std::lround(1000 * event["dur"].get<double>());
    slices.push_back(
        {processes.at(event["pid"]), event["name"], event["tid"], from, from + cycles});
  }
  return slices;
}

}  // namespace hgemmsim

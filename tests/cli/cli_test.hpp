#pragma once

#include <gmock/gmock.h>

#include <filesystem>
#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "sim/base/platform/files.hpp"

namespace hgemmsim {

using Words = std::vector<std::string>;
Words operator+(Words first, const Words& second);

struct Outcome {
  int status = 0;
  std::string output, errors;
};

/// Runs the built program, as a user would, in an empty folder of its own.
class Cli : public testing::Test {
 protected:
  /// Runs a program with hgemmsim on PATH. Words such as NAME=VALUE may come first, as for env.
  Outcome start(const Words& command) const;
  /// Hides the CUDA Toolkit, so that every machine gives the same, and drops the warning that PTX
  /// runs for lack of it.
  Outcome hgemmsim(const Words& arguments) const;

  /// The standard output of a command that must succeed.
  std::string output_of(const Words& arguments) const;
  /// The JSON report of `hgemmsim run`, without `host`.
  nlohmann::json report_of(const Words& arguments) const;
  /// Expects this exit status, no results, and each of the phrases among the errors.
  void expect_refusal(int status, const Words& arguments, const Words& phrases) const;

  /// Writes a workload for a kernel of data/cases.ptx, and returns its name. Its parameters are
  /// BLOCKS, THREADS and NUMBER; its buffer `data` has 1,024 words.
  std::string workload_for(const std::string& kernel, const std::string& init = "zero") const;

  std::filesystem::path path(const std::string& name) const { return folder_.path() / name; }
  /// A file of the source tree.
  static std::string source(const std::string& name);

 private:
  ScratchFolder folder_;
};

}  // namespace hgemmsim

#pragma once

#include <string>
#include <vector>

#include "sim/base/platform/host.hpp"
#include "tools/cli/command_line.hpp"
#include "validate/calibration/readings.hpp"

namespace hgemmsim {

/// The arguments that `microbench` and `calibrate` share: which microbenchmarks, and whose
/// readings.
class ReadingArguments {
 public:
  /// Declares them on `line`, whose parse() must come before any other call.
  explicit ReadingArguments(CommandLine& line);
  ReadingArguments(const ReadingArguments&) = delete;
  ReadingArguments& operator=(const ReadingArguments&) = delete;

  std::vector<Microbenchmark> benchmarks() const { return load_microbenchmarks(words_); }
  /// From the file, or else from this machine's GPU.
  Readings readings(const std::vector<Microbenchmark>& benchmarks) const;
  const std::string& file() const { return file_; }
  int threads() const { return threads_; }

 private:
  std::vector<std::string> words_;
  std::string file_;
  int threads_ = available_threads();
};

}  // namespace hgemmsim

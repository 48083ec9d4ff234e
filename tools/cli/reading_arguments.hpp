#pragma once

#include <string>
#include <vector>

#include "sim/base/platform/host.hpp"
#include "tools/cli/command_line.hpp"
#include "validate/calibration/readings.hpp"

namespace hgemmsim {

/// The arguments that `microbench` and `calibrate` share: the microbenchmarks, and the source of
/// their readings.
class ReadingArguments {
 public:
  /// Declares the options on `line`. Call line.parse() before any other member.
  explicit ReadingArguments(CommandLine& line);
  ReadingArguments(const ReadingArguments&) = delete;
  ReadingArguments& operator=(const ReadingArguments&) = delete;

  std::vector<Microbenchmark> benchmarks() const { return load_microbenchmarks(words_); }
  /// The readings from the --readings file, or else measured on this machine's GPU.
  Readings readings(const std::vector<Microbenchmark>& benchmarks) const;
  const std::string& file() const { return file_; }
  int threads() const { return threads_; }

 private:
  std::vector<std::string> words_;
  std::string file_;
  int threads_ = available_threads();
};

}  // namespace hgemmsim

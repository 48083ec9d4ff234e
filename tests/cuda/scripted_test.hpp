#pragma once

#include "tests/cli/cli_test.hpp"

namespace hgemmsim {

/// Runs programs/scripted.cpp under `hgemmsim exec`.
class Scripted : public Cli {
 protected:
  static Words command(const Words& steps, const Words& options = {}) {
    return Words{"exec", "--gpu", source("tests/cli/data/small-gpu.yaml"), "--json", "all.json"} +
           options + Words{"--", SCRIPTED_PROGRAM, source("tests/cuda/programs/kernels.ptx")} +
           steps;
  }
  std::string printed_by(const Words& steps, const Words& options = {}) const {
    return output_of(command(steps, options));
  }
  nlohmann::json summary() const { return nlohmann::json::parse(read_file(path("all.json"))); }

  /// The first letter of each launch's effort.
  std::string efforts() const {
    std::string letters;
    for (const nlohmann::json all = summary(); const auto& launch : all["launches"])
      letters += launch["effort"].get<std::string>()[0];
    return letters;
  }

  /// Between two events around the steps, on a host that takes no time but for `settings`.
  double microseconds(const Words& steps, const Words& settings = {}) const {
    Words options;
    for (const std::string& setting :
         Words{"host.to_device_rate=10", "host.from_device_rate=5", "host.duplex_rate=20",
               "host.pageable_rate=2", "host.copy_latency=0", "host.event_time=0",
               "host.call_time=0", "host.wake_latency=0"} +
             settings)
      options = options + Words{"--set", setting};
    return std::stod(
        printed_by(Words{"event"} + steps + Words{"stream 0", "event", "elapsed"}, options));
  }
};

}  // namespace hgemmsim

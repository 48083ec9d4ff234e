#include "tools/cli/reading_arguments.hpp"

#include <fmt/format.h>

#include "sim/base/platform/environment.hpp"

namespace hgemmsim {

ReadingArguments::ReadingArguments(CommandLine& line) {
  line.operands("WORD", "Keep the microbenchmarks whose topic, name or key has one of these",
                words_);
  line.option("readings", "NAME|FILE",
              "Stored readings, such as h100 (default: measure this machine's GPU)", file_);
  line.integer("threads", "Host threads (default: all cores)", threads_, 1, 1024);
}

Readings ReadingArguments::readings(const std::vector<Microbenchmark>& benchmarks) const try {
  if (!file_.empty()) return load_readings(file_);
  return take_readings(RealGpu(), benchmarks, {.repeats = 5, .program = program_file()});
} catch (const NoGpuError& error) {
  throw InputError(fmt::format("{}. --readings h100 takes stored readings", error.what()));
}

}  // namespace hgemmsim

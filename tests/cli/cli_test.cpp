#include "tests/cli/cli_test.hpp"

#include <fmt/format.h>

#include <regex>

#include "sim/base/platform/data_folder.hpp"
#include "sim/base/platform/process.hpp"

namespace hgemmsim {

Words operator+(Words first, const Words& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

Outcome Cli::start(const Words& command) const {
  // run_process() gives only success or failure, so the status follows the errors.
  constexpr const char* kWrapper = R"(cd "$1" && PATH="$2:$PATH" && shift 2 && env "$@"
                                      printf '@%s' $? >&2)";
  const ProcessResult result =
      run_process(Words{"/bin/sh", "-c", kWrapper, "sh", folder_.path(), HGEMMSIM_BIN} + command);
  const std::size_t mark = result.errors.rfind('@');
  return {std::stoi(result.errors.substr(mark + 1)), result.output, result.errors.substr(0, mark)};
}

Outcome Cli::hgemmsim(const Words& arguments) const {
  Outcome outcome = start(
      Words{"HGEMMSIM_NVCC=none", "HGEMMSIM_PTXAS=none", "HGEMMSIM_NVDISASM=none", "hgemmsim"} +
      arguments);
  static const std::regex no_toolkit("hgemmsim: warning: \\w+ is needed to .*\nTrying its PTX.*\n");
  outcome.errors = std::regex_replace(outcome.errors, no_toolkit, "");
  return outcome;
}

std::string Cli::output_of(const Words& arguments) const {
  const Outcome outcome = hgemmsim(arguments);
  EXPECT_EQ(outcome.status, 0) << testing::PrintToString(arguments) << "\n" << outcome.errors;
  return outcome.output;
}

nlohmann::json Cli::report_of(const Words& arguments) const {
  auto report = nlohmann::json::parse(output_of(Words{"run", "--json", "-"} + arguments));
  report.erase("host");
  return report;
}

void Cli::expect_refusal(int status, const Words& arguments, const Words& phrases) const {
  SCOPED_TRACE(testing::PrintToString(arguments));
  const Outcome outcome = hgemmsim(arguments);
  EXPECT_EQ(outcome.status, status);
  EXPECT_EQ(outcome.output, "");
  for (const std::string& phrase : phrases) EXPECT_THAT(outcome.errors, testing::HasSubstr(phrase));
}

std::string Cli::workload_for(const std::string& kernel, const std::string& init) const {
  write_file(path("cases.ptx"), read_file(source("tests/cli/data/cases.ptx")));
  write_file(path(kernel + ".yaml"), fmt::format(R"(source: cases.ptx
kernel: {}
params: {{BLOCKS: 1, THREADS: 64, NUMBER: 1}}
grid: [BLOCKS]
block: [THREADS]
buffers:
  data: {{type: u32, shape: [1024], init: {}}}
args: [data, NUMBER]
)",
                                                 kernel, init));
  return kernel + ".yaml";
}

std::string Cli::source(const std::string& name) { return data_folder() / name; }

}  // namespace hgemmsim

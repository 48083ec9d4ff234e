// Hopper's rules under `hgemmsim exec`, against what an H100 did with validate/programs/hopper.
#include <map>
#include <regex>
#include <sstream>

#include "sim/frontend/toolchain/find_tool.hpp"
#include "tests/cli/cli_test.hpp"

namespace hgemmsim {
namespace {

/// The record of each case: its first line, which starts with its name, and the indented ones.
std::map<std::string, std::string> records_by_case(const std::string& text) {
  std::map<std::string, std::string> records;
  std::string name;
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);) {
    if (!line.starts_with(' ')) name = line.substr(0, line.find(':'));
    records[name] += line + '\n';
  }
  return records;
}

/// Where the simulator differs from the H100 on purpose.
void apply_known_differences(std::map<std::string, std::string>& records) {
  // PTX leaves these undefined. The H100 goes on, with a state that may be spoilt.
  for (const std::string name :
       {"mbarrier-count-zero-unused", "mbarrier-count-too-large", "mbarrier-bytes-over-limit"})
    records.at(name) = name + ": error 719\n";
  // A sound interleaved map is refused with cudaErrorNotSupported.
  std::string& limits = records.at("encode-limits");
  limits = std::regex_replace(limits, std::regex("(interleave.*): 0"), "$1: 801");
}

class HopperProgram : public Cli, public testing::WithParamInterface<const char*> {};

TEST_P(HopperProgram, EveryCaseEndsAsOnTheH100) {
  for (const char* tool : {"nvcc", "ptxas", "nvdisasm"}) {
    if (!find_tool(tool)) GTEST_SKIP() << "there is no " << tool;
  }
  const Outcome built =
      start({*find_tool("nvcc"), "-O3", "-std=c++17", "-cudart", "shared",
             "-gencode=arch=compute_90a,code=[sm_90a,compute_90a]",
             source("validate/programs/hopper/rules.cu"), "-lcuda", "-o", "rules"});
  ASSERT_EQ(built.status, 0) << built.errors;
  const Words rules = {"hgemmsim", "exec", "-q", "--isa", GetParam(), "--", "./rules"};

  auto records =
      records_by_case(read_text_file(source("validate/programs/recorded/hopper-rules.txt")));
  apply_known_differences(records);
  std::string names;
  for (const auto& [name, record] : records) {
    names += name + '\n';
    const Outcome outcome = start(rules + Words{name});
    EXPECT_EQ(outcome.output, record) << outcome.errors;
    if (record.starts_with(name + ": error")) {
      EXPECT_EQ(outcome.status, 1) << name;
    }
  }
  EXPECT_EQ(start(rules).output, names) << "every case needs a record";
}

INSTANTIATE_TEST_SUITE_P(Readers, HopperProgram, testing::Values("sass", "ptx"));

}  // namespace
}  // namespace hgemmsim

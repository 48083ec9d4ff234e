#pragma once

#include <map>
#include <sstream>

#include "sim/frontend/toolchain/find_tool.hpp"
#include "tests/cli/cli_test.hpp"

namespace hgemmsim {

/// Runs `hgemmsim exec` on programs that nvcc builds.
class WholeProgram : public Cli {
 protected:
  void SetUp() override {
    for (const char* tool : {"nvcc", "ptxas", "nvdisasm"}) {
      if (!find_tool(tool)) GTEST_SKIP() << "there is no " << tool;
    }
  }

  Outcome exec(const Words& arguments) const {
    return start(Words{"hgemmsim", "exec", "-q"} + arguments);
  }
  void nvcc(const Words& arguments) const {
    const Outcome outcome = start(Words{*find_tool("nvcc")} + arguments);
    ASSERT_EQ(outcome.status, 0) << outcome.output << outcome.errors;
  }

  static std::string program(const std::string& name) {
    return source("validate/programs/" + name);
  }
  static std::string recorded(const std::string& name) {
    return read_text_file(program("recorded/" + name + ".txt"));
  }
  /// Of lines that hold a name and a value.
  static std::map<std::string, std::string> figures(const std::string& text) {
    std::map<std::string, std::string> values;
    std::istringstream lines(text);
    for (std::string name; lines >> name;) lines >> values[name];
    return values;
  }
};

}  // namespace hgemmsim

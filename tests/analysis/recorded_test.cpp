// Kernels with a known fault, as nvcc compiles them.
#include "sim/base/text.hpp"
#include "sim/frontend/toolchain/find_tool.hpp"
#include "tests/analysis/views_test.hpp"

namespace hgemmsim {
namespace {

TEST_F(Cli, TheFirstFindingNamesTheConflictOfEachCompiledKernel) {
  if (!find_tool("nvcc") || !find_tool("nvdisasm")) GTEST_SKIP() << "it needs nvcc and nvdisasm";
  const std::map<std::string, Words> causes = {
      {"transpose", {"transpose.cu:9", "32-way", "128 bytes to 132"}},
      {"wmma-staged", {"wmma-staged.cu:34", "8-way", "256 bytes to 272"}},
      {"mma-unswizzled", {"mma.cu:30", "4-way", "c ^ (row / 2 % 4)"}}};
  for (const auto& [name, cause] : causes) {
    const Json profile =
        Json::parse(start({"hgemmsim", "profile", source("tests/analysis/data/" + name + ".yaml"),
                           "--json", "-"})
                        .output);
    EXPECT_EQ(first_finding(profile), "bank_conflict at " + cause[0]);
    EXPECT_THAT(profile["findings"][0].dump(), AllOf(HasSubstr(cause[1]), HasSubstr(cause[2])));
  }
}

/// For one execution, which no shape changes.
struct SharedCost {
  std::string opcode;
  double wavefronts = 0, ideal = 0;

  bool operator==(const SharedCost&) const = default;
  friend std::ostream& operator<<(std::ostream& stream, const SharedCost& cost) {
    return stream << cost.opcode << " " << cost.wavefronts << "/" << cost.ideal;
  }
};

std::vector<SharedCost> recorded_costs(const std::string& recording, const std::string& workload) {
  std::vector<SharedCost> costs;
  for (const std::string_view row : split(recording, '\n')) {
    const std::vector<std::string_view> cells = split(row, ',');
    if (cells.empty() || cells[0] != workload) continue;
    const auto each = [&](int column) {
      return std::stod(std::string(cells.at(column))) / std::stod(std::string(cells.at(3)));
    };
    costs.push_back({std::string(cells.at(2)), each(4), each(5)});
  }
  return costs;
}

std::vector<SharedCost> simulated_costs(const Json& profile) {
  std::map<int, SharedCost> by_pc;
  for (const Json& line : profile.at("lines")) {
    for (const Json& one : line.at("instructions")) {
      if (!one.contains("wavefronts")) continue;
      const std::string code = one["code"];
      const double executions = one["executions"];
      by_pc[one["pc"]] = {std::string(split(code, ' ').at(code.starts_with('@') ? 1 : 0)),
                          one["wavefronts"]["actual"].get<double>() / executions,
                          one["wavefronts"]["ideal"].get<double>() / executions};
    }
  }
  std::vector<SharedCost> costs;
  costs.reserve(by_pc.size());
  for (const auto& [pc, cost] : by_pc) costs.push_back(cost);
  return costs;
}

TEST_F(Cli, EachInstructionTakesTheWavefrontsThatAnH200Counted) {
  if (!find_tool("nvcc") || !find_tool("nvdisasm")) GTEST_SKIP() << "it needs nvcc and nvdisasm";
  if (start({*find_tool("nvcc"), "--version"}).output.find("release 13.0") == std::string::npos)
    GTEST_SKIP() << "the recording is of the code of nvcc 13.0";
  const std::string recording = read_text_file(source("tests/analysis/data/h200-wavefronts.csv"));
  for (const std::string name : {"transpose", "wmma-staged", "mma-unswizzled"}) {
    const Json profile =
        Json::parse(start({"hgemmsim", "profile", source("tests/analysis/data/" + name + ".yaml"),
                           "--gpu", "h200", "--param", "N=128", "--json", "-"})
                        .output);
    const std::vector<SharedCost> recorded = recorded_costs(recording, name);
    ASSERT_FALSE(recorded.empty()) << name;
    EXPECT_THAT(simulated_costs(profile), testing::ElementsAreArray(recorded)) << name;
  }
}

}  // namespace
}  // namespace hgemmsim

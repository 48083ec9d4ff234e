// Runs the ```sh blocks of README.md and docs/. Commands that need a GPU, root or a long time go in
// ```console blocks.
#include <algorithm>
#include <cctype>
#include <sstream>

#include "sim/base/platform/data_folder.hpp"
#include "sim/base/text.hpp"
#include "tests/cli/cli_test.hpp"

namespace hgemmsim {
namespace {

Words manual_pages() {
  Words pages = {"README.md"};
  for (const auto& entry : std::filesystem::directory_iterator(data_folder() / "docs")) {
    if (entry.path().extension() == ".md") pages.push_back("docs" / entry.path().filename());
  }
  std::ranges::sort(pages);
  return pages;
}

Words shell_blocks(const std::string& page) {
  Words blocks;
  bool inside = false;
  std::istringstream lines(page);
  for (std::string line; std::getline(lines, line);) {
    if (trim(line).starts_with("```")) {
      inside = trim(line) == "```sh";
      if (inside) blocks.emplace_back();
    } else if (inside) {
      blocks.back() += line + "\n";
    }
  }
  return blocks;
}

class Manual : public Cli, public testing::WithParamInterface<std::string> {};

TEST_P(Manual, CommandsSucceed) {
  const Words blocks = shell_blocks(read_text_file(source(GetParam())));
  if (blocks.empty()) GTEST_SKIP() << "the page has no commands to run";
  for (const char* folder : {"configs", "kernels", "traces", "validate", "tools"})
    std::filesystem::create_directory_symlink(source(folder), path(folder));
  std::filesystem::create_directory(path("build"));
  std::filesystem::create_directory_symlink(HGEMMSIM_BIN, path("build/bin"));
  for (const std::string& block : blocks) {
    const Outcome outcome = start({"bash", "-eu", "-c", block});
    EXPECT_EQ(outcome.status, 0) << block << outcome.errors;
  }
}

INSTANTIATE_TEST_SUITE_P(Docs, Manual, testing::ValuesIn(manual_pages()), [](const auto& page) {
  std::string name = std::filesystem::path(page.param).stem();
  std::ranges::replace_if(
      name, [](unsigned char letter) { return std::isalnum(letter) == 0; }, '_');
  return name;
});

TEST_F(Cli, TheManualNamesEveryOptionAndJsonKey) {
  const std::string manual =
      read_text_file(source("docs/command-line.md")) + read_text_file(source("docs/traces.md"));
  std::istringstream help(output_of({"run", "--help"}) + output_of({"trace", "--help"}));
  for (std::string word; help >> word;) {
    if (word.starts_with("--")) {
      EXPECT_THAT(manual, testing::HasSubstr(word));
    }
  }
  const auto report =
      nlohmann::json::parse(output_of({"run", "naive", "--mnk", "8", "--json", "-"}));
  for (const auto& entry : report.items())
    EXPECT_THAT(manual, testing::HasSubstr("`" + entry.key() + "`"));
}

}  // namespace
}  // namespace hgemmsim

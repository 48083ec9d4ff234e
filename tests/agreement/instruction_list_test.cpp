#include <fmt/format.h>
#include <fmt/ranges.h>
#include <gtest/gtest.h>

#include <cstdlib>
#include <set>

#include "sim/base/platform/data_folder.hpp"
#include "sim/base/platform/files.hpp"
#include "sim/frontend/ptx/lower/instructions.hpp"
#include "sim/frontend/sass/translate.hpp"

namespace hgemmsim {
namespace {

std::string sass_table() {
  std::string table = "| Family | Instructions |\n|---|---|\n";
  for (const auto& [title, rules] : sass::rule_families()) {
    std::set<std::string> names;
    for (const sass::Rule& rule : rules) {
      names.emplace(rule.mnemonic);
      if (rule.has_uniform_twin) names.insert(fmt::format("U{}", rule.mnemonic));
    }
    table += fmt::format("| {} | `{}` |\n", title, fmt::join(names, "` `"));
  }
  return table;
}

std::string ptx_list() {
  std::set<std::string_view> names;
  for (const std::string_view name : ptx::direct_names()) names.insert(name);
  for (const auto rules : ptx::all_rules()) {
    for (const ptx::Rule& rule : rules) names.insert(rule.name);
  }
  // Names in brackets are the reader's own statements, for calls.
  std::erase_if(names, [](std::string_view name) { return name.starts_with('('); });
  return fmt::format("`{}`\n", fmt::join(names, "` `"));
}

// HGEMMSIM_UPDATE_GOLDEN=1 rewrites the lists.
TEST(InstructionReference, ListsWhatBothReadersTake) {
  const std::string lists = fmt::format("## SASS\n\n{}\n## PTX\n\n{}", sass_table(), ptx_list());
  const auto path = data_folder() / "docs" / "instructions.md";
  const std::string page = read_text_file(path);
  const std::size_t start = page.find("## SASS\n");
  ASSERT_NE(start, std::string::npos);
  if (std::getenv("HGEMMSIM_UPDATE_GOLDEN") != nullptr)
    return write_file(path, page.substr(0, start) + lists);
  EXPECT_EQ(page.substr(start), lists);
}

}  // namespace
}  // namespace hgemmsim

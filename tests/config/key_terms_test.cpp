#include "sim/config/key_terms.hpp"

#include <gmock/gmock.h>

#include "sim/base/platform/data_folder.hpp"
#include "sim/base/platform/files.hpp"
#include "sim/base/text.hpp"

namespace hgemmsim {
namespace {

std::vector<std::string> keys_matching(std::string_view query) {
  GpuConfig gpu;
  std::vector<std::string> names;
  for (const Key& key : keys_of(gpu))
    if (key_matches(key, query)) names.push_back(key.name);
  return names;
}

TEST(KeyTerms, FindKeysInAnySpelling) {
  for (const char* query : {"mshr", "MSHRs", "miss-status holding register"})
    EXPECT_THAT(keys_matching(query), testing::ElementsAre("l1.max_miss_sectors")) << query;
  EXPECT_THAT(keys_matching("L2 associativity"), testing::ElementsAre("l2.ways"));
  EXPECT_THAT(keys_matching("tRCD"), testing::ElementsAre("dram.activate"));
  EXPECT_THAT(keys_matching("CTA"), testing::Contains("sm.max_blocks"));
  EXPECT_THAT(keys_matching("-gpgpu_n_clusters"), testing::ElementsAre("sm.count", "sm.gpcs"));
  EXPECT_THAT(keys_matching("?"), testing::IsEmpty());
}

TEST(KeyTerms, BelongToKeysThatExist) {
  const std::vector<std::string> names = keys_matching("");
  const std::vector<std::string> listed = {
#define HGEMMSIM_TERMS(key, text) key,
#include "sim/config/key_terms.def"
#undef HGEMMSIM_TERMS
  };
  for (const std::string& name : listed) EXPECT_THAT(names, testing::Contains(name));
}

TEST(KeyTerms, EveryNameInTheGlossaryFindsItsKey) {
  std::string page = read_text_file(data_folder() / "docs" / "glossary.md");
  std::erase(page, '`');
  int rows = 0;
  for (const std::string_view line : split(page, '\n')) {
    // | Term | Meaning | Nsight Compute | GPGPU-Sim | Textbooks | Key |
    const std::vector<std::string_view> cells = split(line, '|');
    if (cells.size() != 8 || cells[6].find('.') == std::string_view::npos) continue;
    ++rows;
    for (const std::string_view cell : {cells[1], cells[3], cells[4], cells[5]}) {
      if (cell.empty()) continue;
      for (const std::string_view name : split(cell, ','))
        EXPECT_THAT(keys_matching(name), testing::Contains(cells[6])) << name;
    }
  }
  EXPECT_GT(rows, 40);
}

}  // namespace
}  // namespace hgemmsim

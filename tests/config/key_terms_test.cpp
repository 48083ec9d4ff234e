#include "sim/config/key_terms.hpp"

#include <gmock/gmock.h>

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

}  // namespace
}  // namespace hgemmsim

#include "tests/cli/cli_test.hpp"

namespace hgemmsim {
namespace {

class DotProductScript : public Cli {
 protected:
  Outcome check(const std::string& gpu, const std::string& file) const {
    return start({source("validate/dot_products/check.py"), gpu, file, "--hgemmsim",
                  std::string(HGEMMSIM_BIN) + "/hgemmsim"});
  }

  const std::string recorded = source("tests/data/dot-products-h100.csv");
};

TEST_F(DotProductScript, TellsTheRecordedGpuFromAnother) {
  const Outcome same = check("h100", recorded);
  EXPECT_EQ(same.status, 0) << same.errors;
  EXPECT_THAT(same.output, testing::ContainsRegex("f32: 2000 of 2000 .*f16: 2000 of 2000 "));
  const Outcome other = check("a100", recorded);
  EXPECT_EQ(other.status, 1);
  EXPECT_THAT(other.output, testing::HasSubstr("the first to differ is on line 4"));
}

TEST_F(DotProductScript, NamesTheLineOfABadRecord) {
  write_file(path("bad.csv"), "a_f16,b_f16,c_f32,d_f32,c_f16,d_f16\n3c00,3c00 3c00,0,0,0,0\n");
  const Outcome outcome = check("h100", "bad.csv");
  EXPECT_EQ(outcome.status, 2);
  EXPECT_THAT(outcome.errors, testing::HasSubstr("bad.csv:2: a_f16 and b_f16 differ in length"));
}

}  // namespace
}  // namespace hgemmsim

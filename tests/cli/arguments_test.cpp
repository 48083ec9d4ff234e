#include "tests/cli/cli_test.hpp"

namespace hgemmsim {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;
using testing::MatchesRegex;

TEST_F(Cli, HelpAndVersionGoToTheStandardOutput) {
  EXPECT_THAT(output_of({"--version"}), MatchesRegex("hgemmsim [0-9]+\\.[0-9]+\\.[0-9]+\n"));
  const std::string overview = output_of({"--help"});
  for (const std::string command : {"run", "trace", "list", "measure", "validate"}) {
    EXPECT_THAT(overview, HasSubstr("\n  " + command + " "));
    EXPECT_THAT(output_of({command, "--help"}), HasSubstr("Usage: hgemmsim " + command));
  }
  EXPECT_THAT(output_of({"help", "trace"}), ContainsRegex("-o, --output FILE +Where"));
}

TEST_F(Cli, MistypedNamesGetASuggestion) {
  expect_refusal(2, {"rum"}, {"unknown command 'rum'; did you mean 'run'?"});
  expect_refusal(2, {"run", "naive", "--timing_only"}, {"did you mean '--timing-only'?"});
  expect_refusal(2, {"run", "naive", "--thread=2"}, {"'--thread'; did you mean '--threads'?"});
  expect_refusal(2, {"run", "mma-piplined"}, {"did you mean 'mma-pipelined'?"});
  expect_refusal(2, {"run", "naive", "--gpu", "a1000"}, {"did you mean 'a100'?"});
  expect_refusal(2, {"run", "naive", "--set", "sm.cont=2"}, {"did you mean 'sm.count'?"});
  expect_refusal(2, {"run", "naive", "--param", "alpah=2"}, {"did you mean 'alpha'?"});
}

TEST_F(Cli, BadArgumentsAreNamed) {
  expect_refusal(2, {}, {"Usage: hgemmsim COMMAND"});
  expect_refusal(2, {"run"}, {"INPUT is missing"});
  expect_refusal(2, {"run", "naive", "tiled"}, {"unexpected argument 'tiled'"});
  expect_refusal(2, {"run", "naive", "--gpu"}, {"--gpu", "missing"});
  expect_refusal(2, {"run", "naive", "--json", "--warm"}, {"--json"});
  expect_refusal(2, {"run", "naive", "--gpu", "t4", "--gpu", "t4"}, {"--gpu is given twice"});
  expect_refusal(2, {"run", "naive", "--threads", "0"}, {"--threads: '0' is not a whole number"});
  expect_refusal(2, {"run", "naive", "--isa", "x86"}, {"--isa", "x86"});
  expect_refusal(2, {"run", "naive", "--mnk", "1,2"}, {"--mnk", "1,2"});
  expect_refusal(2, {"run", "naive", "--dump", "D=d.bin"}, {"'D'"});
  expect_refusal(2, {"run", "naive", "--timing-only", "--dump", "C=c.bin"}, {"computes no values"});
  expect_refusal(2, {"run", "missing.yaml"}, {"missing.yaml"});
  expect_refusal(2, {"run", "missing.trace"}, {"missing.trace: cannot read it"});
}

TEST_F(Cli, BadOutputsAreFoundBeforeTheRun) {
  // Were it run, this kernel would fault, with status 1.
  const Words run = {"run", workload_for("store_vector")};
  expect_refusal(2, run + Words{"--json", "no/folder.json"}, {"no/folder.json: cannot write it"});
  expect_refusal(2, run + Words{"--dump", "data=."}, {"cannot write it"});
  expect_refusal(2, run + Words{"--json", "x", "--dump", "data=./x"}, {"two outputs"});
  expect_refusal(2, run + Words{"--json", "cases.ptx"}, {"would be overwritten"});
  expect_refusal(2, {"trace", run[1], "-o", "no/a.trace"}, {"no/a.trace: cannot write it"});
  expect_refusal(2, {"trace", run[1], "--warp", "2"}, {"there is no warp 2; the last is 1"});
}

TEST_F(Cli, AFullDiskIsAnError) {
  const Outcome outcome = start({"sh", "-c", "hgemmsim run naive --mnk 8 >/dev/full"});
  EXPECT_EQ(outcome.status, 2);
  EXPECT_THAT(outcome.errors, HasSubstr("cannot write the standard output"));
}

TEST_F(Cli, NamesAndNumbersMayBeSpeltInAnyUsualWay) {
  EXPECT_EQ(report_of({"TILED", "--gpu=A100", "--mnk", "16x32x1_024", "--isa", "SASS"}),
            report_of({"tiled", "--gpu", "a100", "--param", "M=16", "--param", "N=32", "--param",
                       "K=1024"}));
}

}  // namespace
}  // namespace hgemmsim

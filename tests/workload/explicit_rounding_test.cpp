#include "sim/workload/explicit_rounding.hpp"

#include <gtest/gtest.h>

#include "sim/base/platform/files.hpp"
#include "sim/config/load_config.hpp"
#include "sim/workload/kernel_code.hpp"

namespace hgemmsim {
namespace {

TEST(ExplicitRounding, MarksOnlyFloatSumsThatNameNone) {
  EXPECT_EQ(with_explicit_rounding("{add.f16x2 a,b,c;}\n@p sub.ftz.f32 a,b,c;add.bf16 a,b,c"),
            "{add.rn.f16x2 a,b,c;}\n@p sub.rn.ftz.f32 a,b,c;add.rn.bf16 a,b,c");
  const std::string others = "add.s32 a,b,c; add.rz.f32 a,b,c; red.add.f32 [a],b; mul.f32 a,b,c;";
  EXPECT_EQ(with_explicit_rounding(others), others);
}

TEST(ExplicitRounding, FollowsTheFlagsOfAWorkload) {
  const ScratchFolder folder;
  Workload workload;
  workload.source = folder.path() / "k.ptx";
  workload.source_kind = SourceKind::ptx;
  write_file(workload.source, "add.f16 a,b,c;");
  const GpuConfig gpu = load_gpu("h100");
  for (const auto& [flag, marked] :
       {std::pair{"-fmad=false", true}, {"-Xptxas=-O0", true}, {"-Xptxas=-O1", false}}) {
    workload.flags = {flag};
    EXPECT_EQ(load_kernel_text(workload, gpu, Isa::ptx).text.starts_with("add.rn"), marked) << flag;
  }
}

}  // namespace
}  // namespace hgemmsim

#include <set>

#include "sim/base/platform/data_folder.hpp"
#include "sim/config/load_config.hpp"
#include "sim/workload/blas_kernels.hpp"
#include "sim/workload/kernel_code.hpp"
#include "sim/workload/stored_listing.hpp"
#include "tests/thorough.hpp"
#include "tests/workload/workload_test.hpp"

namespace hgemmsim {
namespace {

constexpr const char* kRegenerate = "run `hgemmsim listings`";

std::vector<std::string> kernels_with_listings() {
  std::vector<std::string> names = built_in_kernels();
  std::ranges::move(collection_kernels(), std::back_inserter(names));
  return names;
}

class BuiltInKernel : public testing::TestWithParam<std::string> {
 protected:
  Workload workload = load_workload(GetParam(), {}, 1);
};

TEST_P(BuiltInKernel, HasListingsOfItsPresentSource) {
  for (const auto& [target, isa] : listing_targets(workload)) {
    const std::optional<StoredListing> listing = find_listing(workload, target, isa);
    ASSERT_TRUE(listing) << kRegenerate;
    EXPECT_GT(listing->registers, 0U);
    EXPECT_EQ(listing->text.find("\"/"), std::string::npos) << listing->file << " holds a path";
  }
}

TEST_P(BuiltInKernel, HasListingsThatTheToolkitWouldMakeAgain) {
  auto targets = listing_targets(workload);
  // Each kernel takes another target, so that together they meet most.
  if (!thorough()) targets = {targets[GetParam().size() % targets.size()]};
  for (const auto& [target, isa] : targets) {
    const std::optional<StoredListing> listing = find_listing(workload, target, isa);
    ASSERT_TRUE(listing) << kRegenerate;
    if (installed_toolkit() != listing->toolkit) GTEST_SKIP() << "it needs " << listing->toolkit;
    EXPECT_TRUE(generate_listing(workload, target, isa).text == listing->text) << kRegenerate;
  }
}

TEST_P(BuiltInKernel, NeedsNoToolkit) {
  const ScopedVariable nvcc("HGEMMSIM_NVCC", "none");
  const ScopedVariable ptxas("HGEMMSIM_PTXAS", "none");
  for (const std::string& name : built_in_gpus()) {
    const GpuConfig gpu = load_gpu(name);
    if (!missing_features(workload, gpu).empty()) continue;
    EXPECT_EQ(load_kernel_text(workload, gpu, {}).isa, gpu.isa.takes_sass() ? Isa::sass : Isa::ptx);
    EXPECT_EQ(load_kernel_text(workload, gpu, Isa::ptx).registers.size(), 1U);
  }
  const GpuConfig unlisted = load_gpu("a100", {"isa.target=compute_86"});
  if (missing_features(workload, unlisted).empty()) {
    EXPECT_THAT(load_kernel_text(workload, unlisted, {}).file, testing::EndsWith(".sm_86.ptx"));
  }
  EXPECT_EQ(load_code_hash(workload, listing_targets(workload).front().target).size(), 64U);
}

INSTANTIATE_TEST_SUITE_P(Ladder, BuiltInKernel, testing::ValuesIn(built_in_kernels()),
                         [](const auto& test) {
                           std::string name = test.param;
                           std::ranges::replace(name, '-', '_');
                           return name;
                         });

TEST(Ladder, HasNoListingThatNothingUses) {
  std::set<std::filesystem::path> unused;
  for (const auto& entry :
       std::filesystem::recursive_directory_iterator(data_folder() / "traces" / "listings"))
    if (!entry.is_directory()) unused.insert(entry.path());
  for (const std::string& name : kernels_with_listings()) {
    for (const Workload& workload : load_variants(name)) {
      for (const auto& [target, isa] : listing_targets(workload))
        if (const auto listing = find_listing(workload, target, isa)) unused.erase(listing->file);
    }
  }
  for (const auto& [code, target] : blas_kernels())
    if (const auto listing = find_listing(code, target, Isa::ptx)) unused.erase(listing->file);
  EXPECT_THAT(unused, testing::IsEmpty());
}

TEST(BlasKernels, HaveListingsOfTheirPresentSources) {
  for (const auto& [code, target] : blas_kernels()) {
    const std::optional<StoredListing> listing = find_listing(code, target, Isa::ptx);
    ASSERT_TRUE(listing) << code.name << ": " << kRegenerate;
    EXPECT_TRUE(is_blas_kernel(listing->kernel));
    EXPECT_EQ(listing->text.find("\"/"), std::string::npos) << listing->file << " holds a path";
  }
}

TEST(LessonsAndCorpus, HaveListingsOfTheirPresentSources) {
  for (const std::string& name : collection_kernels()) {
    for (const Workload& workload : load_variants(name)) {
      for (const auto& [target, isa] : listing_targets(workload)) {
        const std::optional<StoredListing> listing = find_listing(workload, target, isa);
        ASSERT_TRUE(listing) << name << ": " << kRegenerate;
        EXPECT_EQ(listing->text.find("\"/"), std::string::npos) << listing->file << " holds a path";
      }
    }
  }
  EXPECT_EQ(load_variants("lessons/gemm").size(), 18);
  EXPECT_THAT([] { load_workload("lessons/transpoze", {}, 1); },
              refuses_with("did you mean 'lessons/transpose'"));
  EXPECT_THAT([] { load_workload("corpus/tiled-61", {}, 1); }, refuses_with("'corpus/tiled-16'"));
}

TEST(Ladder, IgnoresAListingOnceTheFlagsChange) {
  Workload workload = load_workload("wmma-staged", {}, 1);
  workload.flags = {"-DPADDING=0"};
  EXPECT_FALSE(find_listing(workload, "sm_80", Isa::sass));
}

TEST(Ladder, TakesNamesLoosely) {
  EXPECT_EQ(load_workload("MMA_pipelined", {}, 1).name, "mma-pipelined");
  EXPECT_THAT([] { load_workload("niave", {}, 1); }, refuses_with("did you mean 'naive'"));
}

TEST(Ladder, RefusesWhatAGpuCannotTake) {
  const auto loading = [](const char* kernel, const char* gpu, std::optional<Isa> isa) {
    return [=] { load_kernel_text(load_workload(kernel, {}, 1), load_gpu(gpu), isa); };
  };
  EXPECT_THAT(loading("mma-pipelined", "t4", {}),
              refuses_with("needs mma_m16n8k16 and cp_async, which the t4 lacks"));
  EXPECT_THAT(loading("persistent", "a100", {}),
              refuses_with("needs tma, wgmma, stmatrix and clusters, which the a100 lacks"));
  EXPECT_THAT(loading("naive", "v100", Isa::sass), refuses_with("takes PTX and no SASS"));
}

}  // namespace
}  // namespace hgemmsim

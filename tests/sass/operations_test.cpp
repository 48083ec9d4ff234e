#include <gtest/gtest.h>

#include "sim/base/platform/data_folder.hpp"
#include "sim/base/platform/files.hpp"
#include "sim/config/load_config.hpp"
#include "sim/frontend/sass/read_sass.hpp"
#include "tests/functional/machine.hpp"
#include "tests/sass/operations/run_kernel.hpp"

namespace hgemmsim::operations {
namespace {

TEST(Operations, GiveTheBitsOfARealGpu) {
  // The SHA-256 of each kernel's results on an H200, built by nvcc 13.0.
  const std::vector<std::pair<std::string, std::string>> recorded = {
      {"integers", "1533e02e035cd9ec1d4f3656e6bbb1aa5bb5a0f37f46431b9e4b3cf1acfd3f7a"},
      {"floats", "f0ee44a95eff12e0417caecca2b032d9cb7d91ff8161a872cae4056b0a94a220"},
      {"doubles", "ec025734240c87b077a5aad068ce81e4231b23dafaa1a3c0b7c60f53c18087b5"},
      {"halves", "22eae7b8b96ac99168d5a5f0efb461234a977265c0f320fdb58cd03bae98ce81"},
      {"lanes", "e910778521eea92bc8c077376b9b80fb4e4def7c141cb2fd0605327ebd5be997"},
      {"approximations", "e0ac1a2606c6820df56b6ce25abb9b63de95b39577a81b213a9aba59bba20976"}};
  const GpuConfig gpu = load_gpu("h200");
  const std::string listing =
      read_text_file(data_folder() / "tests/sass/operations/operations.sass");
  test::for_each_host_target([&] {
    for (const auto& [kernel, hash] : recorded) {
      EXPECT_EQ(hash_of_results(read_sass(listing, "operations.sass", kernel, gpu), gpu), hash)
          << kernel;
    }
  });
}

}  // namespace
}  // namespace hgemmsim::operations

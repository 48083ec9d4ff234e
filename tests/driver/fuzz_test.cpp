#include <gmock/gmock.h>

#include "sim/base/error.hpp"
#include "sim/base/platform/data_folder.hpp"
#include "sim/base/platform/files.hpp"
#include "tests/fuzz/targets.hpp"

namespace hgemmsim {
namespace {

// A target that refused everything would find nothing, however long it ran.
TEST(FuzzTargets, ReadASoundInputAndRefuseADamagedOne) {
  const std::map<std::string, std::string> seeds = {
      {"ptx", "traces/listings/wmma.sm_80.ptx"},
      {"sass", "traces/listings/wgmma.sm_90a.sass"},
      {"trace", "tests/trace/samples/version-1.trace.zst"},
      {"expression", "tests/fuzz/seeds/expression/arithmetic"},
      {"yaml", "tests/fuzz/seeds/yaml/quotes.yaml"},
      {"npy", "tests/fuzz/seeds/npy/columns.npy"},
      {"cubin", "tests/fuzz/seeds/cubin/naive.cubin"}};
  for (const auto& named : fuzz_targets()) {
    SCOPED_TRACE(named.first);
    const std::string bytes = read_file(data_folder() / seeds.at(named.first));
    EXPECT_NO_THROW(named.second(bytes));
    EXPECT_THROW(named.second(bytes.substr(0, bytes.size() / 2) + "("), InputError);
  }
}

}  // namespace
}  // namespace hgemmsim

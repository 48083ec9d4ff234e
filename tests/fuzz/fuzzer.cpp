// libFuzzer's entry point. $HGEMMSIM_FUZZ names the target; tools/fuzz.sh runs them.
#include <cstdint>

#include "sim/base/error.hpp"
#include "sim/base/platform/environment.hpp"
#include "tests/fuzz/targets.hpp"

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer calls it by this name.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) try {
  static const hgemmsim::FuzzTarget target =
      hgemmsim::fuzz_targets().at(std::string(hgemmsim::environment_value("HGEMMSIM_FUZZ")));
  target({reinterpret_cast<const char*>(data), size});
  return 0;
} catch (const hgemmsim::InputError&) {
  return 0;
}

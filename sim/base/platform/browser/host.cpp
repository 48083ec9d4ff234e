#include "sim/base/platform/host.hpp"

namespace hgemmsim {

int available_threads() { return 1; }

/// Half of what the module may grow to, which leaves room for the models' state.
std::uint64_t physical_memory_bytes() { return std::uint64_t{1} << 30; }

/// A browser does not say.
std::uint64_t peak_memory_bytes() { return 0; }

}  // namespace hgemmsim

// NVIDIA's closed libraries begin by asking the driver for its private tables, which hgemmsim does
// not have. This tells the simulator who asks, so that the refusal can name the library.
#include <dlfcn.h>

#include <bit>

#include "sim/cuda/shim/connection.hpp"

// NOLINTNEXTLINE(readability-identifier-naming): the name is CUDA's.
extern "C" hgemmsim::cuda::Word cuGetExportTable() {
  Dl_info caller{};
  dladdr(__builtin_return_address(0), &caller);
  return hgemmsim_forward("cuGetExportTable",
                          {std::bit_cast<hgemmsim::cuda::Word>(caller.dli_fname)});
}

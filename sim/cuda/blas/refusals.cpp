// A weak definition of every function of the API, which refuses the call by name. The linker
// prefers the library's real definitions.
#include "sim/cuda/blas/status.hpp"

#define HGEMMSIM_FUNCTION(name)                            \
  extern "C" [[gnu::weak]] hgemmsim::blas::Status name() { \
    return hgemmsim::blas::refuse_function(#name);         \
  }
#include <functions.def>

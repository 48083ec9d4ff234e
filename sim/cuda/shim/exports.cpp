// No CUDA function takes a floating-point argument or more than twelve words, so one signature
// serves for all. The simulator knows which words mean something.
#include "sim/cuda/shim/connection.hpp"

using hgemmsim::cuda::Word;

#define HGEMMSIM_FORWARD(name)                                                                 \
  extern "C" Word name(Word a, Word b, Word c, Word d, Word e, Word f, Word g, Word h, Word i, \
                       Word j, Word k, Word l) {                                               \
    return hgemmsim_forward(#name, {a, b, c, d, e, f, g, h, i, j, k, l});                      \
  }
#include <functions.def>

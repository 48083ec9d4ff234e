#pragma once

#include <dlfcn.h>

#include <atomic>
#include <bit>

#include "sim/cuda/protocol.hpp"

namespace hgemmsim::cuda {

/// Any function of the C library that takes at most seven integers or pointers.
using AnyFunction = Word (*)(Word, Word, Word, Word, Word, Word, Word);

/// The definition that a wrapper hides, which is looked up once. Where glibc keeps a function's
/// predecessor of 2003 as well, a plain dlsym() may find that one.
inline AnyFunction hidden_function(std::atomic<void*>& found, const char* name) {
  if (found == nullptr) {
    void* function = __builtin_strcmp(name, "pthread_cond_timedwait") == 0
                         ? dlvsym(RTLD_NEXT, name, "GLIBC_2.3.2")
                         : nullptr;
    found = function != nullptr ? function : dlsym(RTLD_NEXT, name);
  }
  return std::bit_cast<AnyFunction>(found.load());
}

}  // namespace hgemmsim::cuda

/// Defines a wrapper of the C library's function `name`. The body that follows sees the argument
/// words a to g, and the function itself as `next`.
#define HGEMMSIM_INTERPOSE(name)                                                                   \
  [[gnu::visibility("hidden")]] Word wrapped_##name(hgemmsim::cuda::AnyFunction, Word, Word, Word, \
                                                    Word, Word, Word, Word);                       \
  extern "C" Word hgemmsim_##name(Word, Word, Word, Word, Word, Word, Word) asm(#name);            \
  extern "C" Word hgemmsim_##name(Word a, Word b, Word c, Word d, Word e, Word f, Word g) {        \
    static std::atomic<void*> found;                                                               \
    return wrapped_##name(hgemmsim::cuda::hidden_function(found, #name), a, b, c, d, e, f, g);     \
  }                                                                                                \
  Word wrapped_##name(hgemmsim::cuda::AnyFunction next, Word a, Word b, Word c, Word d, Word e,    \
                      Word f, Word g)

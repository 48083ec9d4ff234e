// Wraps the C library's functions that hand a buffer to the operating system, so that the page
// guard sees those accesses too. The wrappers take effect in a program that is linked to CUDA.
#include <dlfcn.h>
#include <sys/uio.h>

#include <bit>
#include <span>

#include "sim/cuda/shim/page_guard.hpp"

using hgemmsim::cuda::Word;

namespace {

void access_pieces(Word pieces, Word count, bool writes) {
  if (pieces == 0 || static_cast<int>(count) < 0) return;
  for (const iovec& piece : std::span(std::bit_cast<const iovec*>(pieces), static_cast<int>(count)))
    hgemmsim_access(std::bit_cast<Word>(piece.iov_base), piece.iov_len, writes);
}

}  // namespace

// Each wrapped function takes at most five integers or pointers, a to e. `access` is an expression
// in them.
#define HGEMMSIM_WRAP(name, access)                                                              \
  extern "C" Word hgemmsim_##name(Word a, Word b, Word c, Word d, Word e) asm(#name);            \
  extern "C" Word hgemmsim_##name(Word a, Word b, Word c, Word d, Word e) {                      \
    static const auto next = std::bit_cast<decltype(&hgemmsim_##name)>(dlsym(RTLD_NEXT, #name)); \
    access;                                                                                      \
    return next(a, b, c, d, e);                                                                  \
  }

HGEMMSIM_WRAP(read, hgemmsim_access(b, c, true))
HGEMMSIM_WRAP(pread, hgemmsim_access(b, c, true))
HGEMMSIM_WRAP(pread64, hgemmsim_access(b, c, true))
HGEMMSIM_WRAP(readv, access_pieces(b, c, true))
HGEMMSIM_WRAP(fread, hgemmsim_access(a, (b * c), true))
HGEMMSIM_WRAP(write, hgemmsim_access(b, c, false))
HGEMMSIM_WRAP(pwrite, hgemmsim_access(b, c, false))
HGEMMSIM_WRAP(pwrite64, hgemmsim_access(b, c, false))
HGEMMSIM_WRAP(writev, access_pieces(b, c, false))
HGEMMSIM_WRAP(fwrite, hgemmsim_access(a, (b * c), false))

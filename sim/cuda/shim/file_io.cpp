// Wraps the C library's functions that hand a buffer to the operating system, so that the page
// guard sees those accesses too. The wrappers take effect in a program that is linked to CUDA.
#include <sys/uio.h>

#include <bit>
#include <span>

#include "sim/cuda/shim/interpose.hpp"
#include "sim/cuda/shim/page_guard.hpp"

using hgemmsim::cuda::Word;

namespace {

void access_pieces(Word pieces, Word count, bool writes) {
  if (pieces == 0 || static_cast<int>(count) < 0) return;
  for (const iovec& piece : std::span(std::bit_cast<const iovec*>(pieces), static_cast<int>(count)))
    hgemmsim_access(std::bit_cast<Word>(piece.iov_base), piece.iov_len, writes);
}

}  // namespace

// `access` is an expression in the function's arguments.
#define HGEMMSIM_WRAP(name, access)   \
  HGEMMSIM_INTERPOSE(name) {          \
    access;                           \
    return next(a, b, c, d, e, f, g); \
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

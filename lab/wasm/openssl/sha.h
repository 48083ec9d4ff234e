// The one function of OpenSSL that the simulator calls, in terms of libmd.
#pragma once

#include <sha2.h>

inline void SHA256(const unsigned char* bytes, size_t size, unsigned char* digest) {
  SHA2_CTX context;
  SHA256Init(&context);
  SHA256Update(&context, bytes, size);
  SHA256Final(digest, &context);
}

#pragma once

#include <cstddef>

// Helpers that adapt the cycle loop to the host's processor. None changes a result.
namespace hgemmsim::timing {

constexpr std::size_t kHostLineBytes = 64;

/// Starts to bring memory into the host's cache.
inline void prefetch_bytes(const void* start, std::size_t bytes) {
  for (std::size_t at = 0; at < bytes; at += kHostLineBytes)
    __builtin_prefetch(static_cast<const char*>(start) + at);
}

template <class Function>
[[gnu::flatten, gnu::noinline]] auto call_on_any_host(Function function) {
  return function();
}

#ifdef __x86_64__
// FMA stays off, so both versions compute the same bits.
template <class Function>
[[gnu::flatten, gnu::noinline, gnu::target("avx2,bmi,bmi2")]] auto call_on_avx2(Function function) {
  return function();
}
#endif

/// Calls `function`, with all that it calls inlined, and compiled for AVX2 if the host has that.
template <class Function>
auto call_optimised(Function function) {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2"))
    return call_on_avx2(function);
#endif
  return call_on_any_host(function);
}

}  // namespace hgemmsim::timing

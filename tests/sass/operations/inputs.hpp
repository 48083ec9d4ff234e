#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "sim/base/numbers.hpp"

// The launch of each kernel in operations.cu, for the test and for the GPU alike.
namespace hgemmsim::operations {

constexpr int kBlocks = 32;
constexpr int kBlockThreads = 128;
constexpr int kThreads = kBlocks * kBlockThreads;
constexpr int kMaxResults = 80;

/// Three words a thread: corner values, small integers, floats of ordinary size, and noise.
inline std::vector<std::uint32_t> inputs() {
  constexpr std::array<std::uint32_t, 20> kCorners = {
      0,          1,          0xffffffff, 0x80000000, 0x7fffffff, 0x7f800000, 0xff800000,
      0x7fc00001, 0x00800000, 0x007fffff, 0x3f800000, 0xbfc00000, 0x7f7fffff, 0x4f000000,
      0x7c00fc00, 0x7bff0400, 0x83ff3c00, 0x477ff000, 0x33000000, 0x7ff00000};
  std::vector<std::uint32_t> words(3 * kThreads);
  for (std::size_t i = 0; i < words.size(); ++i) {
    const std::uint64_t random = mix_bits(i + 1);
    const auto noise = static_cast<std::uint32_t>(random >> 32);
    const std::array<std::uint32_t, 4> kinds = {kCorners[noise % kCorners.size()], noise % 70,
                                                (noise & 0x87ff87ff) + 0x3c003800, noise};
    words[i] = kinds[random % 4];
  }
  return words;
}

}  // namespace hgemmsim::operations

#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

// LEB128: seven bits a byte, lowest first, with the top bit set on every byte but the last.
namespace hgemmsim {

inline void put_varint(std::string& bytes, std::uint64_t value) {
  for (; value >= 0x80; value >>= 7) bytes += static_cast<char>(value | 0x80);
  bytes += static_cast<char>(value);
}

/// Takes a number off the front of `bytes`; none if it does not end there.
inline std::optional<std::uint64_t> take_varint(std::string_view& bytes) {
  std::uint64_t value = 0;
  for (int shift = 0; shift < 64 && !bytes.empty(); shift += 7) {
    const auto byte = static_cast<std::uint8_t>(bytes.front());
    bytes.remove_prefix(1);
    value |= std::uint64_t{byte & 0x7fU} << shift;
    if (byte < 0x80) return value;
  }
  return std::nullopt;
}

/// A wrapping difference 0, -1, 1, -2 ... as 0, 1, 2, 3 ..., and back.
constexpr std::uint64_t zigzag(std::uint64_t difference) {
  return difference << 1 ^ -(difference >> 63);
}
constexpr std::uint64_t unzigzag(std::uint64_t code) { return code >> 1 ^ -(code & 1); }

}  // namespace hgemmsim

#pragma once

#include <cstdint>
#include <cstring>
#include <optional>
#include <string_view>

namespace hgemmsim {

/// Whether `count` bytes from `offset` lie within `bytes`. No argument can make this overflow.
constexpr bool holds_range(std::string_view bytes, std::uint64_t offset, std::uint64_t count) {
  return offset <= bytes.size() && count <= bytes.size() - offset;
}

/// A copy of the structure at `offset`, which need not be aligned; none if it is out of bounds.
template <class Record>
std::optional<Record> read_record(std::string_view bytes, std::uint64_t offset = 0) {
  if (!holds_range(bytes, offset, sizeof(Record))) return std::nullopt;
  Record record;
  std::memcpy(&record, bytes.data() + offset, sizeof record);
  return record;
}

}  // namespace hgemmsim

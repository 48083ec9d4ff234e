#include "sim/trace/copy_text.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "sim/isa/assembly_names.hpp"

namespace hgemmsim {
namespace {

std::uint32_t bytes_of_rows(const BulkCopy& copy) {
  std::uint32_t bytes = copy.row_bytes;
  for (const BulkCopy::Repeat& repeat : copy.repeats) bytes *= repeat.count;
  return bytes;
}

}  // namespace

BulkCopy ScriptedCopy::evaluate(const AddressFormula::Variables& variables) const {
  const auto of_first_lane = [&](const AddressFormula& formula) {
    LaneAddresses addresses;
    formula.evaluate(variables, addresses);
    return addresses[0];
  };
  BulkCopy copy = shape;
  copy.address = of_first_lane(address);
  if (barrier) copy.barrier = of_first_lane(*barrier);
  if (copy.bytes == 0) copy.bytes = bytes_of_rows(copy);
  return copy;
}

bool read_copy_annotation(const std::string& key, Scanner& line, int depth,
                          std::vector<ScriptedCopy>& copies) {
  constexpr auto kKeys = spelling::names("tile", "row", "rows", "size", "mbarrier", "multicast");
  if (std::ranges::count(kKeys, key) == 0) return false;
  line.expect("=");
  if (key == "tile") {
    if (copies.size() == kWarpSize) line.fail("an event has at most one copy for each lane");
    copies.push_back({AddressFormula(line, depth)});
    return true;
  }
  if (copies.empty()) line.fail(fmt::format("{}= belongs after the tile= of a bulk copy", key));
  ScriptedCopy& copy = copies.back();
  if (key == "row") line.read(copy.shape.row_bytes);
  if (key == "size") line.read(copy.shape.bytes);
  if (key == "multicast") line.read(copy.shape.multicast);
  if (key == "mbarrier") copy.barrier.emplace(line, depth);
  if (key != "rows") return true;
  if (copy.repeats == copy.shape.repeats.size()) line.fail("a copy has at most four rows=");
  BulkCopy::Repeat& repeat = copy.shape.repeats[copy.repeats++];
  line.read(repeat.count);
  line.expect("*");
  line.read(repeat.pitch);
  return true;
}

std::string copy_text(const BulkCopy& copy) {
  std::string text = fmt::format(" tile={:#x} row={}", copy.address, copy.row_bytes);
  std::span<const BulkCopy::Repeat> repeats = copy.repeats;
  while (!repeats.empty() && repeats.back() == BulkCopy::Repeat{})
    repeats = repeats.first(repeats.size() - 1);
  for (const auto& [count, pitch] : repeats) text += fmt::format(" rows={}*{}", count, pitch);
  if (copy.bytes != bytes_of_rows(copy)) text += fmt::format(" size={}", copy.bytes);
  if (copy.barrier != 0) text += fmt::format(" mbarrier={:#x}", copy.barrier);
  if (copy.multicast != 0) text += fmt::format(" multicast={:#x}", copy.multicast);
  return text;
}

}  // namespace hgemmsim

#include "sim/trace/address_formula.hpp"

#include <fmt/format.h>

#include <bit>
#include <limits>
#include <optional>

#include "sim/isa/assembly_operands.hpp"

namespace hgemmsim {
namespace {

constexpr std::uint64_t kMinusOne = ~std::uint64_t{0};

/// The constant stride between the addresses of the enabled lanes, if there is one.
std::optional<std::uint64_t> lane_stride(const LaneAddresses& addresses, LaneMask enabled) {
  const int first = std::countr_zero(enabled);
  const int last = std::bit_width(enabled) - 1;
  if (first == last) return 0;
  const std::uint64_t stride =
      static_cast<std::int64_t>(addresses[last] - addresses[first]) / (last - first);
  bool even = true;
  for_each_bit(enabled, [&](int lane) {
    even &= addresses[lane] == addresses[first] + stride * (lane - first);
  });
  return even ? std::optional(stride) : std::nullopt;
}

bool is_negative(std::uint64_t value) { return static_cast<std::int64_t>(value) < 0; }

}  // namespace

AddressFormula::AddressFormula(Scanner& line, int repeats) {
  do {
    read_term(line, line.accept("-") ? kMinusOne : 1, repeats);
  } while (line.accept("+") || line.at("-"));
}

void AddressFormula::read_term(Scanner& line, std::uint64_t sign, int repeats) {
  constexpr auto kVariables = spelling::names("lane", "warp", "block", "i", "j", "k");
  if (line.accept("[")) return read_list(line, sign);
  std::uint64_t factor = sign;
  std::uint64_t* sum = &base_;
  do {
    if (line.at_digit()) {
      factor *= line.number();
      continue;
    }
    if (line.peek_word().empty()) line.fail_expecting("a number or a variable");
    if (sum != &base_) line.fail("a term of an address has at most one variable");
    const int variable = spelling::read_name<int>(line, "variable", kVariables);
    if (variable > kFirstCounter + repeats)
      line.fail(fmt::format("there is no repeat here for '{}' to count", kVariables[variable]));
    sum = variable == 0 ? &lane_stride_ : &strides_[variable - 1];
  } while (line.accept("*"));
  *sum += factor;
}

void AddressFormula::read_list(Scanner& line, std::uint64_t sign) {
  if (list_ == nullptr) list_ = std::make_unique<LaneAddresses>();
  for (int lane = 0; lane < kWarpSize; ++lane) {
    if (!line.accept_word("_")) (*list_)[lane] += sign * line.number();
    if (!line.accept(lane + 1 < kWarpSize ? "," : "]"))
      line.fail_expecting("a list of 32 numbers, with _ for a lane that is off,");
  }
}

void AddressFormula::evaluate(const Variables& variables, LaneAddresses& addresses) const {
  std::uint64_t base = base_;
  for (std::size_t i = 0; i < variables.size(); ++i) base += strides_[i] * variables[i];
  for (int lane = 0; lane < kWarpSize; ++lane)
    addresses[lane] = base + lane_stride_ * lane + (list_ != nullptr ? (*list_)[lane] : 0);
}

std::string formula_text(const LaneAddresses& addresses, LaneMask enabled) {
  if (const std::optional<std::uint64_t> stride = lane_stride(addresses, enabled)) {
    const int first = std::countr_zero(enabled);
    const std::uint64_t base = addresses[first] - *stride * first;
    std::string text =
        is_negative(base) ? fmt::format("-{:#x}", -base) : fmt::format("{:#x}", base);
    if (*stride == 0) return text;
    return is_negative(*stride) ? fmt::format("{}-{}*lane", text, -*stride)
                                : fmt::format("{}+{}*lane", text, *stride);
  }
  std::uint64_t lowest = std::numeric_limits<std::uint64_t>::max();
  for_each_bit(enabled, [&](int lane) { lowest = std::min(lowest, addresses[lane]); });
  std::string text = fmt::format("{:#x}+", lowest);
  for (int lane = 0; lane < kWarpSize; ++lane) {
    text += lane == 0 ? '[' : ',';
    text += (enabled >> lane & 1) != 0 ? std::to_string(addresses[lane] - lowest) : "_";
  }
  return text + "]";
}

}  // namespace hgemmsim

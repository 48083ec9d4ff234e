#include "sim/isa/tcgen05.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>

#include "sim/base/numbers.hpp"
#include "sim/isa/types.hpp"

namespace hgemmsim {
namespace {

constexpr std::array kFormatSuffixes = {"", ".bf16", ".tf32"};

constexpr std::uint32_t bit_field(std::uint32_t bits, int first, int count) {
  return bits >> first & ((1U << count) - 1);
}

/// The type that a descriptor's format number means for an instruction of this kind.
Type input_type(Type kind, std::uint32_t format) {
  using enum Type;
  if (kind == f16 && format == 2) return tf32;
  if (format > 1) return none;
  if (kind == f16) return std::array{f16, bf16}[format];
  return kind == s8 ? std::array{u8, s8}[format] : std::array{e4m3, e5m2}[format];
}

bool has_valid_sum(const ProductDescriptor& product) {
  if (is_integer(product.a)) return product.sum == Type::s32;
  return product.sum == Type::f32 ||
         (product.sum == Type::f16 && (product.a == Type::f16 || is_float8(product.a)));
}

std::string find_fault(const ProductDescriptor& product, bool pair, bool sparse) {
  if (product.a == Type::none || product.b == Type::none)
    return "an input format that is not supported, such as a float of 4 or 6 bits";
  if (type_bytes(product.a) > 1 && product.a != product.b) return "inputs of two types";
  if (!has_valid_sum(product)) return "a type of D that its inputs do not allow";
  if (sparse) return "a sparse A (tcgen05.mma.sp), which is not supported";
  if (product.a == Type::tf32 && (product.transposes_a || product.transposes_b))
    return "a transposed tf32 input, which is not supported";
  const int blocks = pair ? 2 : 1;
  const bool fits_m = product.m == 64 * blocks || product.m == 128 * blocks;
  if (fits_m && product.n > 0 && product.n <= 256 && product.n % (8 * blocks) == 0) return "";
  return fmt::format("the shape m{}n{}; M must be {} or {}, and N a multiple of {} up to 256",
                     product.m, product.n, 64 * blocks, 128 * blocks, 8 * blocks);
}

}  // namespace

ProductDescriptor decode_product_descriptor(const Instruction& mma, std::uint32_t bits) {
  ProductDescriptor product{
      .a = input_type(mma.source_type, bit_field(bits, 7, 3)),
      .b = input_type(mma.source_type, bit_field(bits, 10, 3)),
      .sum = std::array{Type::f16, Type::f32, Type::s32, Type::none}[bit_field(bits, 4, 2)],
      .m = static_cast<int>(16 * bit_field(bits, 24, 5)),
      .n = static_cast<int>(8 * bit_field(bits, 17, 6)),
      .negates = bit_field(bits, 13, 1) != bit_field(bits, 14, 1),
      .saturates = bit_field(bits, 3, 1) != 0,
      .transposes_a = bit_field(bits, 15, 1) != 0,
      .transposes_b = bit_field(bits, 16, 1) != 0};
  product.fault = find_fault(product, mma.modifiers.pair, bit_field(bits, 2, 1) != 0);
  return product;
}

ProductWork ProductWork::of(const ProductDescriptor& product, int count) {
  const Format other = product.a == Type::tf32 ? Format::tf32 : Format::of_kind;
  return {product.m, product.n, product.a == Type::bf16 ? Format::bf16 : other, count};
}

Type ProductWork::input(const Instruction& mma) const {
  return std::array{mma.source_type, Type::bf16, Type::tf32}[static_cast<int>(format)];
}

std::uint16_t ProductWork::pack() const {
  return (n / 8 - 1) | (m / 64 - 1) << 5 | (count - 1) << 7 | static_cast<int>(format) << 12;
}

ProductWork ProductWork::unpack(std::uint16_t value) {
  const auto number = [value](int first, int count) {
    return static_cast<int>(bit_field(value, first, count)) + 1;
  };
  return {64 * number(5, 2), 8 * number(0, 5),
          static_cast<Format>(std::min(bit_field(value, 12, 2), 2U)), number(7, 5)};
}

std::string ProductWork::text() const {
  return fmt::format("m{}n{}{}{}", m, n, kFormatSuffixes[static_cast<int>(format)],
                     count > 1 ? fmt::format(".x{}", count) : "");
}

std::optional<ProductWork> ProductWork::parse(std::string_view text) {
  const auto take = [&text](std::string_view prefix) {
    const bool found = text.starts_with(prefix);
    if (found) text.remove_prefix(prefix.size());
    return found;
  };
  const auto number_after = [&](std::string_view prefix, int& number) {
    if (!take(prefix)) return;
    text.remove_prefix(std::from_chars(text.data(), text.data() + text.size(), number).ptr -
                       text.data());
  };
  ProductWork work;
  number_after("m", work.m);
  number_after("n", work.n);
  for (const Format format : {Format::bf16, Format::tf32}) {
    if (take(kFormatSuffixes[static_cast<int>(format)])) work.format = format;
  }
  number_after(".x", work.count);
  const bool fits = text.empty() && (work.m == 64 || work.m == 128 || work.m == 256) &&
                    work.n > 0 && work.n <= 256 && work.n % 8 == 0 && work.count > 0 &&
                    work.count <= kWarpSize;
  return fits ? std::optional(work) : std::nullopt;
}

CopyShape copy_shape(TmemLayout layout) {
  switch (layout) {
    case TmemLayout::copy_128x256b:
      return {128, 32};
    case TmemLayout::copy_128x128b:
      return {128, 16};
    case TmemLayout::copy_64x128b_02_13:
    case TmemLayout::copy_64x128b_01_23:
      return {64, 16};
    case TmemLayout::copy_32x128b:
      return {32, 16};
    default:
      return {};
  }
}

std::uint8_t tmem_passes(std::size_t registers) { return divide_up<std::size_t>(registers, 2); }

bool keeps_allocation_permit(const Program& program) {
  const auto has = [&](Opcode opcode) {
    return std::ranges::count(program.instructions, opcode, &Instruction::opcode) != 0;
  };
  return has(Opcode::tmem_alloc) && !has(Opcode::tmem_relinquish);
}

}  // namespace hgemmsim

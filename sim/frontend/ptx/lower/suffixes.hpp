#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "sim/isa/operand.hpp"

namespace hgemmsim::ptx {

/// Thrown when one statement cannot be lowered. The rest of the kernel is still examined.
struct Refusal {
  std::string reason;
};

/// Bit t stands for Type t.
using TypeSet = std::uint32_t;

template <class... Types>
constexpr TypeSet type_set(Types... types) {
  return ((TypeSet{1} << static_cast<int>(types)) | ...);
}

constexpr TypeSet kUnsignedTypes = type_set(Type::u16, Type::u32, Type::u64);
constexpr TypeSet kSignedTypes = type_set(Type::s16, Type::s32, Type::s64);
constexpr TypeSet kIntegerTypes = kUnsignedTypes | kSignedTypes;
constexpr TypeSet kByteTypes = type_set(Type::u8, Type::s8);
constexpr TypeSet kWordTypes = type_set(Type::u32, Type::s32);
constexpr TypeSet kWholeRegisterTypes = kWordTypes | type_set(Type::u64, Type::s64);
constexpr TypeSet kHalfTypes = type_set(Type::f16, Type::f16x2, Type::bf16, Type::bf16x2);
constexpr TypeSet kShortPairTypes = type_set(Type::u16x2, Type::s16x2);
constexpr TypeSet kFloat8Types = type_set(Type::e4m3, Type::e5m2);
constexpr TypeSet kRealTypes = type_set(Type::f32, Type::f64);
constexpr TypeSet kFloatTypes = kHalfTypes | kRealTypes;

/// A statement's modifiers and types, which its lowering must consume one by one. Names have no
/// dot.
class Suffixes {
 public:
  explicit Suffixes(std::vector<std::string_view> written) : left_(std::move(written)) {}

  bool has(std::string_view name) const;
  bool accept(std::string_view name);
  void expect(std::string_view name);

  /// Takes the first suffix that is among `names`, and gives its position there as an `Enum`.
  template <class Enum>
  std::optional<Enum> choose(std::span<const std::string_view> names) {
    const std::optional<std::size_t> position = take_one_of(names);
    return position ? std::optional(static_cast<Enum>(*position)) : std::nullopt;
  }
  /// Takes the first suffix that is among `names`; empty if none is.
  std::string_view accept_one_of(std::initializer_list<std::string_view> names);
  std::string_view expect_one_of(std::initializer_list<std::string_view> names);

  int count_types() const;
  /// Takes the first type, which must be among `allowed`.
  Type type(TypeSet allowed);
  /// Takes the first state space; Space::generic if there is none.
  Space space(std::initializer_list<Space> allowed);

  /// Refuses any suffix that was not taken.
  void finish() const;

 private:
  std::optional<std::size_t> take_one_of(std::span<const std::string_view> names);

  std::vector<std::string_view> left_;
};

}  // namespace hgemmsim::ptx

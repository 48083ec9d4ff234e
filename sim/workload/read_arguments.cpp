#include "sim/workload/read_arguments.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>

#include "sim/base/text.hpp"
#include "sim/workload/read_buffers.hpp"

namespace hgemmsim {
namespace {

constexpr std::int64_t kMaxPaddingBytes = 32764;  // CUDA's limit on a kernel's parameter bytes.

struct NumberType {
  std::string_view name;
  std::uint32_t bytes;
};
constexpr std::array<NumberType, 11> kNumberTypes = {{{"i8", 1},
                                                      {"u8", 1},
                                                      {"i16", 2},
                                                      {"u16", 2},
                                                      {"i32", 4},
                                                      {"u32", 4},
                                                      {"i64", 8},
                                                      {"u64", 8},
                                                      {"f16", 2},
                                                      {"f32", 4},
                                                      {"f64", 8}}};

Argument read_plain_argument(const YamlValue& item, const ParamScope& scope,
                             const Workload& workload) {
  Argument argument{.where = item.where, .text = item.scalar()};
  const auto map = std::ranges::find(workload.tensor_maps, item.text, &TensorMapSpec::name);
  if (map != workload.tensor_maps.end()) {
    argument.kind = Argument::Kind::tensor_map;
    argument.index = map - workload.tensor_maps.begin();
  } else if (is_identifier(item.text) && !scope.has(item.text)) {
    argument.kind = Argument::Kind::buffer;
    argument.index = find_buffer(workload.buffers, item.text, item.where, "buffer or parameter");
  } else {
    argument.number = scope.number(item.text, item.where);
  }
  return argument;
}

Argument read_typed_number(const YamlValue& entry, const NumberType& type,
                           const ParamScope& scope) {
  Number number = scope.number(entry.scalar(), entry.where);
  if (type.name.starts_with('f'))
    number = to_double(number);
  else if (std::holds_alternative<double>(number))
    throw InputError(entry.where, fmt::format("'{}' is not an integer", entry.text));
  return {.where = entry.where, .text = entry.text, .number = number, .bytes = type.bytes};
}

/// {address: NAME}, or for a buffer {address: NAME, offset: BYTES}.
Argument read_address(const YamlValue& item, const ParamScope& scope, const Workload& workload) {
  item.allow_only({"address", "offset"});
  const YamlValue& entry = item.at("address");
  Argument argument = read_plain_argument(entry, scope, workload);
  if (argument.kind == Argument::Kind::number)
    throw InputError(entry.where, "'address' takes a buffer or a tensor map");
  argument.bytes = sizeof(std::uint64_t);
  if (const YamlValue* offset = item.find("offset")) {
    if (argument.kind != Argument::Kind::buffer)
      throw InputError(offset->where, "only a buffer's address takes an offset");
    argument.offset =
        scope.integer(*offset, "the offset", 0, workload.buffers[argument.index].bytes());
  }
  return argument;
}

/// An address, or one of the forms {TYPE: NUMBER}, {pad: BYTES} and {align: BYTES}.
Argument read_keyed_argument(const YamlValue& item, const ParamScope& scope,
                             const Workload& workload) {
  if (item.find("address") != nullptr) return read_address(item, scope, workload);
  std::vector<std::string> keys = {"address", "pad", "align"};
  for (const NumberType& type : kNumberTypes) keys.emplace_back(type.name);
  item.allow_only(keys);
  if (item.entries().size() != 1)
    throw InputError(item.where, "expected one key, as in {i64: N}; a struct is written as a list");
  const YamlValue& entry = item.entries()[0];
  const std::string key = to_lower(entry.key);
  const auto type = std::ranges::find(kNumberTypes, key, &NumberType::name);
  if (type != kNumberTypes.end()) return read_typed_number(entry, *type, scope);
  const std::uint32_t bytes = scope.integer(entry, "'" + key + "'", 1, kMaxPaddingBytes);
  if (key == "align" && !std::has_single_bit(bytes))
    throw InputError(entry.where, "an alignment is a power of two");
  return {.kind = key == "pad" ? Argument::Kind::padding : Argument::Kind::alignment,
          .where = entry.where,
          .text = fmt::format("{}: {}", key, entry.text),
          .bytes = bytes};
}

Argument read_argument(const YamlValue& item, const ParamScope& scope, const Workload& workload) {
  if (item.kind == YamlValue::Kind::map) return read_keyed_argument(item, scope, workload);
  if (item.kind != YamlValue::Kind::list) return read_plain_argument(item, scope, workload);
  return {.kind = Argument::Kind::structure,
          .where = item.where,
          .text = "[...]",
          .fields = read_arguments(&item, scope, workload)};
}

}  // namespace

std::vector<Argument> read_arguments(const YamlValue* args, const ParamScope& scope,
                                     const Workload& workload) {
  std::vector<Argument> arguments;
  for (const YamlValue& item : items_of(args))
    arguments.push_back(read_argument(item, scope, workload));
  return arguments;
}

}  // namespace hgemmsim

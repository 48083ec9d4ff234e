#include "sim/workload/read_buffers.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <limits>
#include <numeric>

#include "sim/base/text.hpp"

namespace hgemmsim {
namespace {

constexpr std::size_t kMaxBuffers = 256;
constexpr std::size_t kMaxDimensions = 5;
constexpr std::uint64_t kMaxBufferBytes = std::uint64_t{256} << 30;
constexpr std::uint64_t kFirstBufferAddress = 0x7e00'0000'0000;
/// The driver maps device memory in pages of this size, and starts large allocations on one.
constexpr std::uint64_t kDevicePageBytes = 2 << 20;

ElementType read_element_type(const YamlValue& value) {
  std::vector<std::string> names;
  for (const ElementTraits& traits : kElementTraits) {
    if (traits.name == to_lower(value.scalar())) return static_cast<ElementType>(names.size());
    names.emplace_back(traits.name);
  }
  throw InputError(value.where, fmt::format("unknown type '{}'; the choices are {}", value.text,
                                            fmt::join(names, ", ")));
}

std::vector<std::uint64_t> read_shape(const YamlValue& value, const ParamScope& scope,
                                      const BufferSpec& buffer) {
  std::vector<std::uint64_t> shape;
  double bytes = element_traits(buffer.type).bytes;
  for (const YamlValue& extent : items_of(&value)) {
    shape.push_back(scope.integer(extent, "an extent of " + buffer.name, 1, kMaxBufferBytes));
    bytes *= shape.back();
  }
  if (shape.empty() || shape.size() > kMaxDimensions)
    throw InputError(value.where, fmt::format("a shape has 1 to {} extents", kMaxDimensions));
  if (bytes > kMaxBufferBytes) {
    throw InputError(value.where, fmt::format("{} takes {:.0f} GiB; the limit is {} GiB",
                                              buffer.name, bytes / 0x1p30, kMaxBufferBytes >> 30));
  }
  return shape;
}

void read_init(const YamlValue& value, const std::filesystem::path& folder, BufferSpec& buffer) {
  const std::string word = to_lower(value.scalar());
  if (word == "random") {
    buffer.init = BufferSpec::Init::random;
  } else if (word.ends_with(".npy")) {
    buffer.init = BufferSpec::Init::file;
    buffer.file = folder / value.text;
  } else if (word != "zero") {
    throw InputError(value.where,
                     fmt::format("'init' is zero, random or a .npy file, not '{}'", value.text));
  }
}

void read_captured_keys(const YamlValue& entry, const ParamScope& scope, BufferSpec& buffer) {
  if (const YamlValue* address = entry.find("address"))
    buffer.address = scope.integer(*address, "an address", 1, kSharedWindow - kMaxBufferBytes);
  if (const YamlValue* variable = entry.find("variable")) {
    if (buffer.address == 0) throw InputError(variable->where, "a variable needs its 'address'");
    buffer.variable = variable->scalar();
  }
  if (const YamlValue* holds = entry.find("holds_addresses")) {
    const std::string word = to_lower(holds->scalar());
    if (word != "true" && word != "false")
      throw InputError(holds->where, "'holds_addresses' is true or false");
    buffer.holds_addresses = word == "true";
  }
}

BufferSpec read_buffer(const YamlValue& entry, const ParamScope& scope,
                       const std::filesystem::path& folder) {
  require_identifier(entry);
  if (scope.has(entry.key))
    throw InputError(entry.where, fmt::format("'{}' is already a parameter", entry.key));
  entry.allow_only({"type", "shape", "init", "seed", "address", "variable", "holds_addresses"});
  BufferSpec buffer{.name = entry.key, .where = entry.where};
  buffer.type = read_element_type(entry.at("type"));
  buffer.shape = read_shape(entry.at("shape"), scope, buffer);
  if (const YamlValue* init = entry.find("init")) read_init(*init, folder, buffer);
  if (const YamlValue* seed = entry.find("seed")) {
    if (buffer.init != BufferSpec::Init::random)
      throw InputError(seed->where, "'seed' has no effect without 'init: random'");
    buffer.seed = scope.integer(*seed, "a seed", 0, std::numeric_limits<std::int64_t>::max());
  }
  read_captured_keys(entry, scope, buffer);
  return buffer;
}

void refuse_overlaps(const std::vector<BufferSpec>& specs) {
  for (const BufferSpec& buffer : specs) {
    for (const BufferSpec& other : specs) {
      if (&other != &buffer && buffer.address - other.address < other.bytes())
        throw InputError(buffer.where, fmt::format("{} lies within {}", buffer.name, other.name));
    }
  }
}

}  // namespace

std::uint64_t BufferSpec::elements() const {
  return std::accumulate(shape.begin(), shape.end(), std::uint64_t{1}, std::multiplies{});
}

std::vector<BufferSpec> read_buffers(const YamlValue& buffers, const ParamScope& scope,
                                     const std::filesystem::path& folder) {
  if (buffers.entries().size() > kMaxBuffers)
    throw InputError(buffers.where, fmt::format("more than {} buffers", kMaxBuffers));
  std::vector<BufferSpec> specs;
  std::uint64_t address = kFirstBufferAddress;
  std::uint64_t total_bytes = 0;
  for (const YamlValue& entry : buffers.entries()) {
    BufferSpec& buffer = specs.emplace_back(read_buffer(entry, scope, folder));
    if ((total_bytes += buffer.bytes()) > kMaxBufferBytes) {
      throw InputError(entry.where, fmt::format("the buffers are over the limit of {} GiB in all",
                                                kMaxBufferBytes >> 30));
    }
    if (buffer.address == 0) buffer.address = address;
    // A gap as long as the buffer makes an overrun fault instead of reaching the next one.
    address += 2 * round_up(buffer.bytes(), kDevicePageBytes) + kDevicePageBytes;
  }
  refuse_overlaps(specs);
  return specs;
}

std::size_t find_buffer(const std::vector<BufferSpec>& buffers, std::string_view name,
                        const Location& where, std::string_view expected) {
  std::vector<std::string> names;
  for (const BufferSpec& buffer : buffers) {
    if (buffer.name == name) return names.size();
    names.push_back(buffer.name);
  }
  throw InputError(where,
                   fmt::format("there is no {} '{}'{}", expected, name, suggest(name, names)));
}

}  // namespace hgemmsim

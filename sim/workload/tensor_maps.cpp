#include "sim/workload/tensor_maps.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include "sim/base/text.hpp"
#include "sim/isa/types.hpp"
#include "sim/workload/read_buffers.hpp"

namespace hgemmsim {
namespace {

constexpr std::uint64_t kFirstTensorMapAddress = 0x7d00'0000'0000;
constexpr std::int64_t kLargestMapNumber = std::int64_t{1} << 38;  // The largest buffer's bytes.

/// The tensor-map element type of each ElementType.
constexpr std::array<Type, kElementTraits.size()> kMapElementTypes = {
    Type::f16, Type::bf16, Type::f32, Type::f64, Type::u8,
    Type::u8,  Type::s32,  Type::u32, Type::u8,  Type::u8};

const TensorElement& read_map_type(const YamlValue& value) {
  std::vector<std::string> names;
  for (const TensorElement& element : kTensorElements) {
    if (element.name == to_lower(value.scalar())) return element;
    names.emplace_back(element.name);
  }
  throw InputError(value.where,
                   fmt::format("unknown type '{}'{}", value.text, suggest(value.text, names)));
}

/// Reads a list with a value for each dimension. The file has the outermost first.
template <class T>
void read_per_dimension(const YamlValue& list, const ParamScope& scope, int rank,
                        TensorMap::Extents<T>& values) {
  const std::vector<YamlValue> items = items_of(&list);
  if (std::ssize(items) != rank)
    throw InputError(list.where, fmt::format("'{}' needs {} values", list.key, rank));
  const auto most = std::min<std::uint64_t>(kLargestMapNumber, std::numeric_limits<T>::max());
  for (const YamlValue& item : items)
    values[--rank] = scope.integer(item, fmt::format("each of '{}'", list.key), 0, most);
}

/// Reads which elements of the buffer the tensor map covers.
void read_view(const YamlValue& entry, const ParamScope& scope, const BufferSpec& buffer,
               TensorMap& map) {
  if (const YamlValue* shape = entry.find("shape")) {
    map.rank = static_cast<int>(items_of(shape).size());
    if (map.rank < 1 || map.rank > kMaxTensorRank)
      throw InputError(shape->where, fmt::format("a shape has 1 to {} extents", kMaxTensorRank));
    read_per_dimension(*shape, scope, map.rank, map.dims);
  } else {
    map.rank = static_cast<int>(buffer.shape.size());
    std::ranges::reverse_copy(buffer.shape, map.dims.begin());
  }
  map.strides[0] = 1;
  for (int dim = 1; dim < map.rank; ++dim)
    map.strides[dim] = map.strides[dim - 1] * map.dims[dim - 1];
  if (const YamlValue* strides = entry.find("strides")) {
    read_per_dimension(*strides, scope, map.rank, map.strides);
    if (map.strides[0] != 1) throw InputError(strides->where, "the last stride must be 1");
  }
  const int element_bytes = type_bytes(map.type);
  for (std::uint64_t& stride : map.strides) stride *= element_bytes;
  map.strides[0] = 0;
  if (const YamlValue* offset = entry.find("offset"))
    map.address =
        element_bytes * scope.integer(*offset, "the offset", 0, buffer.bytes() / element_bytes - 1);
}

/// Reads the box: the tile that one TMA copy moves.
void read_box(const YamlValue& entry, const ParamScope& scope, TensorMap& map) {
  read_per_dimension(entry.at("box"), scope, map.rank, map.box);
  if (const YamlValue* steps = entry.find("element_strides"))
    read_per_dimension(*steps, scope, map.rank, map.element_strides);
  if (const YamlValue* swizzle = entry.find("swizzle"))
    map.swizzle = scope.integer(*swizzle, "the swizzle", 0, 128);
  if (const YamlValue* fill = entry.find("fill")) {
    const std::string word = to_lower(fill->scalar());
    if (word != "zero" && word != "nan")
      throw InputError(fill->where, fmt::format("'fill' is zero or nan, not '{}'", fill->text));
    map.fill_nan = word == "nan";
  }
}

std::string overrun_fault(const TensorMap& map, const BufferSpec& buffer) {
  const double element_bytes = type_bytes(map.type);
  const std::uint64_t elements = buffer.bytes() / type_bytes(map.type);
  double last = map.address / element_bytes + (map.dims[0] - 1);
  for (int dim = 1; dim < map.rank; ++dim)
    last += map.strides[dim] / element_bytes * (map.dims[dim] - 1);
  if (last < elements) return "";
  return fmt::format("it reaches element {:.0f} of {}, which has {}", last, buffer.name, elements);
}

TensorMap read_tensor_map(const YamlValue& entry, const ParamScope& scope,
                          const BufferSpec& buffer) {
  TensorMap map{.type = kMapElementTypes[static_cast<int>(buffer.type)]};
  if (const YamlValue* type = entry.find("type")) {
    const TensorElement& element = read_map_type(*type);
    map.type = element.type;
    map.flush_to_zero = element.flush_to_zero;
  }
  read_view(entry, scope, buffer, map);
  read_box(entry, scope, map);
  std::string fault = tensor_map_fault(map);
  if (fault.empty()) fault = overrun_fault(map, buffer);
  if (fault.empty()) return map;
  throw InputError(entry.where, fmt::format("tensor map {}: {}", entry.key, fault));
}

}  // namespace

std::vector<TensorMapSpec> read_tensor_maps(const YamlValue& maps, const ParamScope& scope,
                                            const std::vector<BufferSpec>& buffers) {
  std::vector<TensorMapSpec> specs;
  for (const YamlValue& entry : maps.entries()) {
    require_identifier(entry);
    if (scope.has(entry.key) || std::ranges::count(buffers, entry.key, &BufferSpec::name) != 0)
      throw InputError(entry.where, fmt::format("the name '{}' is already taken", entry.key));
    entry.allow_only({"buffer", "type", "shape", "strides", "offset", "box", "element_strides",
                      "swizzle", "fill"});
    const std::size_t buffer = find_buffer(buffers, entry.at("buffer").scalar(), entry.where);
    specs.push_back({.name = entry.key,
                     .buffer = buffer,
                     .map = read_tensor_map(entry, scope, buffers[buffer]),
                     .address = kFirstTensorMapAddress + specs.size() * kTensorMapBytes});
  }
  return specs;
}

void check_box_sizes(const Workload& workload, std::uint64_t shared_bytes) {
  for (const TensorMapSpec& spec : workload.tensor_maps) {
    if (const std::string fault = box_size_fault(spec.map, shared_bytes); !fault.empty())
      throw InputError({workload.file}, fmt::format("tensor map {}: {}", spec.name, fault));
  }
}

TensorMap placed_map(const TensorMapSpec& spec, const std::vector<BufferSpec>& buffers) {
  TensorMap map = spec.map;
  map.address += buffers[spec.buffer].address;
  return map;
}

std::vector<TensorMapBytes> encode_tensor_maps(const Workload& workload) {
  std::vector<TensorMapBytes> encoded;
  encoded.reserve(workload.tensor_maps.size());
  for (const TensorMapSpec& spec : workload.tensor_maps)
    encoded.push_back(encode_tensor_map(placed_map(spec, workload.buffers)));
  return encoded;
}

void add_tensor_map_regions(const Workload& workload, std::vector<TensorMapBytes>& encoded,
                            std::vector<MemoryRegion>& regions) {
  for (std::size_t i = 0; i < encoded.size(); ++i) {
    const TensorMapSpec& spec = workload.tensor_maps[i];
    regions.push_back({spec.name, spec.address, encoded[i].size(), encoded[i].data()});
  }
}

}  // namespace hgemmsim

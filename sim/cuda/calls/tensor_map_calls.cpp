// Encoding tensor maps.
#include <fmt/format.h>

#include "sim/cuda/calls/call.hpp"
#include "sim/isa/tensor_map.hpp"

namespace hgemmsim::cuda {
namespace {

template <class T>
void read_extents(Client& client, Address from, int count, T* to) {
  std::ranges::copy(client.read_array<T>(from, count), to);
}

void encode_tiled(Call& call, Out<TensorMapBytes> encoded, unsigned type, int rank, Address address,
                  Address extents, Address strides, Address box, Address steps, unsigned interleave,
                  unsigned swizzle, unsigned promotion, unsigned fill) {
  if (!call.gpu.isa.has(Feature::tma))
    throw Failure{Error::not_supported,
                  fmt::format("the isa.features of the {} lack tma", call.gpu.name)};
  require(type < kTensorElements.size() && rank >= 1 && rank <= kMaxTensorRank && swizzle <= 3 &&
          interleave <= 2 && promotion <= 3 && fill <= 1 &&
          encoded.address % kTensorMapAlignment == 0);
  TensorMap map{.address = address,
                .type = kTensorElements[type].type,
                .rank = rank,
                .swizzle = swizzle == 0 ? 0 : 16 << swizzle,
                .fill_nan = fill != 0,
                .flush_to_zero = kTensorElements[type].flush_to_zero,
                .interleave = static_cast<int>(16 * interleave)};
  read_extents(call.client, extents, rank, map.dims.data());
  read_extents(call.client, strides, rank - 1, &map.strides[1]);
  read_extents(call.client, box, rank, map.box.data());
  read_extents(call.client, steps, rank, map.element_strides.data());
  std::string fault = tensor_map_fault(map);
  if (fault.empty()) fault = box_size_fault(map, call.gpu.shared.carve_outs.back());
  if (!fault.empty()) throw Failure{Error::invalid_value, fault};
  if (interleave != 0) unsupported("an interleaved tensor");
  encoded.set(encode_tensor_map(map));
}

void replace_map_address(Call& call, Address encoded, Address address) {
  std::optional<TensorMap> map = decode_tensor_map(call.client.read<TensorMapBytes>(encoded));
  if (!map) throw Failure{Error::invalid_value, "that is not a tensor map"};
  map->address = address;
  require(tensor_map_fault(*map).empty());
  call.client.write(encoded, encode_tensor_map(*map));
}

}  // namespace

void add_tensor_map_calls(CallTable& table) {
  table.add("cuTensorMapEncodeTiled", encode_tiled);
  table.add("cuTensorMapReplaceAddress", replace_map_address);
}

}  // namespace hgemmsim::cuda

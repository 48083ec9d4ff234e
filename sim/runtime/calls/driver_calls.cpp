// What only the driver has: contexts, entry points and tensor maps.
#include <fmt/format.h>

#include "sim/isa/tensor_map.hpp"
#include "sim/runtime/calls/call.hpp"

namespace hgemmsim::runtime {
namespace {

/// Every context is the primary one.
constexpr Handle kTheContext = 0x100;

void find_entry_point(Call& call, Address name, Out<Address> function, Word flags,
                      Optional<int> status) {
  constexpr Word kLegacyStream = 1;
  constexpr Word kPerThreadStream = 2;
  const std::string symbol = call.client.read_text(name);
  const bool per_thread =
      flags == kPerThreadStream || (flags != kLegacyStream && call.is_per_thread);
  // One handler serves every version of a function, but for cuGetProcAddress.
  Address found = 0;
  for (const char* suffix : {"_v2_ptsz", "_v2_ptds", "_ptsz", "_ptds"}) {
    if (per_thread && found == 0) found = call.client.find_function(symbol + suffix);
  }
  for (const char* suffix : {"_v2", ""}) {
    if (found == 0 && symbol.starts_with("cu")) found = call.client.find_function(symbol + suffix);
  }
  function.set(found);
  status.set(found == 0 ? 1 : 0);
}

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
  require(type < kTensorElements.size() && rank >= 1 && rank <= kMostTensorRank && swizzle <= 3 &&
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

void add_driver_calls(CallTable& table) {
  table.add("cuInit", [](Call&, unsigned flags) { require(flags == 0); });
  table.add("cuCtxCreate cuCtxGetCurrent",
            [](Call&, Out<Handle> context) { context.set(kTheContext); });
  table.add("cuDevicePrimaryCtxRetain",
            [](Call&, Out<Handle> context, TheDevice) { context.set(kTheContext); });
  table.add("cuCtxPopCurrent", [](Call&, Optional<Handle> context) { context.set(kTheContext); });
  table.add_unfailing("cuCtxSetCurrent cuCtxPushCurrent cuCtxDestroy", [](Call&, Handle context) {
    require(context == kTheContext || context == 0, Error::device_uninitialized);
  });
  table.add_unfailing("cuDevicePrimaryCtxRelease cuDevicePrimaryCtxSetFlags",
                      [](Call&, TheDevice) {});
  table.add("cuDevicePrimaryCtxGetState",
            [](Call& call, TheDevice, Out<unsigned> flags, Out<int> active) {
              flags.set(call.context.device_flags);
              active.set(1);
            });

  table.add("cudaGetDriverEntryPoint", find_entry_point);
  table.add("cudaGetDriverEntryPointByVersion cuGetProcAddress_v2",
            [](Call& call, Address name, Out<Address> function, int /*version*/, Word flags,
               Optional<int> status) { find_entry_point(call, name, function, flags, status); });
  table.add("cuGetProcAddress",
            [](Call& call, Address name, Out<Address> function, int /*version*/, Word flags) {
              find_entry_point(call, name, function, flags, {call.client, 0});
            });

  table.add("cuTensorMapEncodeTiled", encode_tiled);
  table.add("cuTensorMapReplaceAddress", replace_map_address);
}

}  // namespace hgemmsim::runtime

// Questions about a pointer: which memory it points into, and its address on the other side.
#include <fmt/format.h>

#include "sim/cuda/calls/call.hpp"

namespace hgemmsim::cuda {
namespace {

/// The allocation that holds an address. Registered memory is found by its host address.
Allocation* find_either(Call& call, Address address) {
  Allocation* allocation = call.memory.find(address);
  return allocation != nullptr ? allocation : call.memory.find_registered(address);
}

PointerAttributes attributes_of(Call& call, Address address) {
  using Kind = Allocation::Kind;
  constexpr int kNoDevice = -2;
  Allocation* allocation = find_either(call, address);
  if (allocation == nullptr) return {MemoryType::unregistered, kNoDevice, 0, address};
  if (allocation->kind == Kind::device) return {MemoryType::device, allocation->gpu, address, 0};
  if (allocation->kind == Kind::managed)
    return {MemoryType::managed, allocation->gpu, address, address};
  if (allocation->kind == Kind::pinned)
    return {MemoryType::host, allocation->gpu, address, address};
  if (allocation->storage == nullptr)
    allocation->storage = call.memory.make_storage(allocation->address, allocation->bytes, false);
  const std::uint64_t offset =
      std::min(address - allocation->original, address - allocation->address);
  return {MemoryType::host, allocation->gpu, allocation->address + offset,
          allocation->original + offset};
}

/// CUpointer_attribute.
enum class PointerQuery : int {
  context = 1,
  memory_type,
  device_pointer,
  host_pointer,
  synchronous_copies = 6,
  buffer_id,
  is_managed,
  device_ordinal,
  range_start = 11,
  range_size,
  is_mapped,
  last = 21,
};

/// Writes one attribute to `to`. An address in no allocation has default values, and no range.
void write_pointer_attribute(Call& call, PointerQuery query, Address to, Address address) {
  using enum PointerQuery;
  require(query >= context && query <= last);
  const Allocation* allocation = find_either(call, address);
  const bool is_known = allocation != nullptr;
  const PointerAttributes found = attributes_of(call, address);
  const auto write_word = [&](std::uint64_t value) { call.client.write(to, value); };
  const auto write_int = [&](int value) { call.client.write(to, value); };
  switch (query) {
    case context:
      return write_word(is_known ? primary_context(allocation->gpu) : 0);
    case memory_type:
      // The driver counts managed memory as device memory.
      return write_int(static_cast<int>(std::min(found.type, MemoryType::device)));
    case device_pointer:
      return write_word(found.on_device);
    case host_pointer:
      return write_word(found.on_host);
    case synchronous_copies:
    case is_managed:
      return write_int(found.type == MemoryType::managed ? 1 : 0);
    case buffer_id:
      return write_word(is_known ? allocation->number : 0);
    case device_ordinal:
      return write_int(found.device);
    case range_start:
      if (is_known) write_word(address - (found.on_device - allocation->address));
      return;
    case range_size:
      if (is_known) write_word(allocation->bytes);
      return;
    case is_mapped:
      return write_int(is_known ? 1 : 0);
    default:
      unsupported(fmt::format("pointer attribute {}", static_cast<int>(query)));
  }
}

void get_pointer_attribute(Call& call, Address to, PointerQuery query, Address address) {
  const Allocation* allocation = find_either(call, address);
  require(allocation != nullptr);
  write_pointer_attribute(call, query, to, address);
  require(query != PointerQuery::host_pointer || allocation->kind != Allocation::Kind::device);
}

void get_pointer_attributes(Call& call, unsigned count, Address queries, Address places,
                            Address address) {
  const std::vector<Address> to = call.client.read_array<Address>(places, count);
  for (std::size_t i = 0; const auto query : call.client.read_array<PointerQuery>(queries, count))
    write_pointer_attribute(call, query, to[i++], address);
}

}  // namespace

void add_pointer_calls(CallTable& table) {
  table.add("cudaHostGetDevicePointer cuMemHostGetDevicePointer",
            [](Call& call, Out<Address> on_device, Address address, unsigned flags) {
              const PointerAttributes attributes = attributes_of(call, address);
              require(flags == 0 && attributes.type == MemoryType::host);
              on_device.set(attributes.on_device);
            });
  table.add("cudaPointerGetAttributes",
            [](Call& call, Out<PointerAttributes> attributes, Address address) {
              attributes.set(attributes_of(call, address));
            });
  table.add("cuPointerGetAttribute", get_pointer_attribute);
  table.add("cuPointerGetAttributes", get_pointer_attributes);
  table.add("cuMemGetAddressRange", [](Call& call, Optional<Address> start,
                                       Optional<std::uint64_t> bytes, Address address) {
    const Allocation* allocation = call.memory.find(address);
    if (allocation == nullptr) throw Failure{Error::symbol_not_found};
    start.set(allocation->address);
    bytes.set(allocation->bytes);
  });
}

}  // namespace hgemmsim::cuda

// Copies and fills.
#include <fmt/format.h>

#include "sim/cuda/calls/work_of.hpp"

namespace hgemmsim::cuda {
namespace {

/// Fails unless the rows lie in one allocation, or in pageable host memory where that is allowed.
void check_rows(Call& call, const Rows& rows, const CopyWork& shape, bool may_be_pageable) {
  require(rows.address != 0);
  const double bytes =
      (shape.depth - 1.0) * rows.slice_pitch + (shape.height - 1.0) * rows.pitch + shape.width;
  const Allocation* allocation = call.memory.find(rows.address);
  if (allocation != nullptr && bytes <= allocation->address + allocation->bytes - rows.address)
    return;
  if (allocation != nullptr) {
    throw Failure{
        Error::invalid_value,
        fmt::format("{:.0f} bytes from byte {} on pass the end of {}, which has {}", bytes,
                    rows.address - allocation->address, allocation->name, allocation->bytes)};
  }
  const Residence place = residence_of(rows.address, call.memory);
  if (place == Residence::device || (place == Residence::pageable && !may_be_pageable))
    throw Failure{Error::invalid_value, "a device pointer lies in no allocation"};
  require(bytes < kSharedWindow);
}

bool is_managed(Call& call, const Rows& rows) {
  const Allocation* allocation = call.memory.find(rows.address);
  return allocation != nullptr && allocation->kind == Allocation::Kind::managed;
}

/// Queues a copy. By CUDA's rules, the host waits for any copy of pageable memory, and for a
/// synchronous copy to or from host memory.
void submit_copy(Call& call, const CopyWork& copy, Stream& stream, bool is_synchronous) {
  if (copy.bytes() == 0) return;
  const Residence to = residence_of(copy.to.address, call.memory);
  const Residence from = residence_of(copy.from.address, call.memory);
  if (!call.streams.submit(stream, copy)) return;
  if (to == Residence::device && from == Residence::device) {
    // Managed memory is timed as device memory, but the host can access it too.
    if (is_synchronous && (is_managed(call, copy.to) || is_managed(call, copy.from)))
      call.context.hazards.complete(stream.end.tasks);
    return;
  }
  if (is_synchronous || to == Residence::pageable) {
    call.streams.synchronise(stream.end.tasks);
  } else if (from == Residence::pageable) {
    call.streams.spend(copy.bytes() / call.gpu.host.pageable_gb_per_s / 1000);
  }
}

/// The synchronous form of a call has no stream parameter, and uses the default stream.
template <bool kAsync>
void copy_rows(Call& call, Address to, std::uint64_t to_pitch, Address from,
               std::uint64_t from_pitch, std::uint64_t width, std::uint64_t height, CopyKind kind,
               Handle stream) {
  submit_copy(call, copy_of(call, {{to, to_pitch}, {from, from_pitch}, width, height}, kind),
              call.stream(kAsync ? stream : 0), !kAsync);
}

template <bool kAsync>
void copy_bytes(Call& call, Address to, Address from, std::uint64_t bytes, CopyKind kind,
                Handle stream) {
  copy_rows<kAsync>(call, to, bytes, from, bytes, bytes, 1, kind, stream);
}

template <bool kAsync, CopyKind kKind>
void driver_copy(Call& call, Address to, Address from, std::uint64_t bytes, Handle stream) {
  copy_bytes<kAsync>(call, to, from, bytes, kKind, stream);
}

template <bool kAsync>
void copy_volume(Call& call, Address parameters, Handle stream) {
  submit_copy(call, copy_of(call, call.client.read<CopyParameters>(parameters)),
              call.stream(kAsync ? stream : 0), !kAsync);
}

Address symbol_bytes(Call& call, Address name, std::uint64_t offset, std::uint64_t bytes) {
  const Symbol& symbol = call.context.symbols.get(name);
  require(offset <= symbol.bytes && bytes <= symbol.bytes - offset);
  return memory_of(symbol).address + offset;
}

template <bool kAsync>
void copy_to_symbol(Call& call, Address symbol, Address from, std::uint64_t bytes,
                    std::uint64_t offset, CopyKind kind, Handle stream) {
  require(kind != CopyKind::host_to_host && kind != CopyKind::from_device,
          Error::invalid_memcpy_direction);
  copy_bytes<kAsync>(call, symbol_bytes(call, symbol, offset, bytes), from, bytes, kind, stream);
}

template <bool kAsync>
void copy_from_symbol(Call& call, Address to, Address symbol, std::uint64_t bytes,
                      std::uint64_t offset, CopyKind kind, Handle stream) {
  require(kind != CopyKind::host_to_host && kind != CopyKind::to_device,
          Error::invalid_memcpy_direction);
  copy_bytes<kAsync>(call, to, symbol_bytes(call, symbol, offset, bytes), bytes, kind, stream);
}

template <bool kAsync, std::uint32_t kElementBytes>
void fill_rows(Call& call, Address to, std::uint64_t pitch, std::uint32_t value,
               std::uint64_t width, std::uint64_t height, Handle stream) {
  if (width == 0 || height == 0) return;
  Stream& queue = call.stream(kAsync ? stream : 0);
  const bool is_queued =
      call.streams.submit(queue, fill_of(call, {to, pitch, value, kElementBytes, width, height}));
  // The host waits for a synchronous fill only if it is of pinned memory.
  if (is_queued && !kAsync && residence_of(to, call.memory) == Residence::pinned)
    call.streams.synchronise(queue.end.tasks);
}

template <bool kAsync, std::uint32_t kElementBytes>
void fill_elements(Call& call, Address to, std::uint32_t value, std::uint64_t count,
                   Handle stream) {
  fill_rows<kAsync, kElementBytes>(call, to, 0, value, count, 1, stream);
}

}  // namespace

CopyWork copy_of(Call& call, const CopyWork& copy, CopyKind kind) {
  require(kind >= CopyKind::host_to_host && kind <= CopyKind::inferred,
          Error::invalid_memcpy_direction);
  if (copy.width == 0 || copy.height == 0 || copy.depth == 0) return {};
  require(copy.width <= std::min(copy.to.pitch, copy.from.pitch), Error::invalid_pitch_value);
  check_rows(call, copy.to, copy, kind != CopyKind::to_device && kind != CopyKind::on_device);
  check_rows(call, copy.from, copy, kind != CopyKind::from_device && kind != CopyKind::on_device);
  return copy;
}

CopyWork copy_of(Call& call, const CopyParameters& parameters) {
  const auto rows = [](const CopyParameters::Side& side) -> Rows {
    if (side.array != 0) unsupported("a CUDA array");
    const std::uint64_t slice = side.pitch * side.height;
    return {side.address + side.z * slice + side.y * side.pitch + side.x, side.pitch, slice};
  };
  return copy_of(call,
                 {rows(parameters.to), rows(parameters.from), parameters.width, parameters.height,
                  parameters.depth},
                 parameters.kind);
}

FillWork fill_of(Call& call, const FillParameters& parameters) {
  const auto& [to, pitch, value, element_bytes, width, height] = parameters;
  require(std::has_single_bit(element_bytes) && element_bytes <= sizeof value &&
          to % element_bytes == 0 && width < kSharedWindow);
  require(height == 1 || width * element_bytes <= pitch);
  check_rows(call, {to, pitch}, {.width = width * element_bytes, .height = height}, false);
  return {{to, pitch}, value, element_bytes, width, height};
}

void add_copy_calls(CallTable& table) {
  using enum CopyKind;
  table.add("cudaMemcpy", copy_bytes<false>);
  table.add("cudaMemcpyAsync", copy_bytes<true>);
  table.add("cudaMemcpy2D", copy_rows<false>);
  table.add("cudaMemcpy2DAsync", copy_rows<true>);
  table.add("cudaMemcpy3D", copy_volume<false>);
  table.add("cudaMemcpy3DAsync", copy_volume<true>);
  table.add("cudaMemcpyToSymbol", copy_to_symbol<false>);
  table.add("cudaMemcpyToSymbolAsync", copy_to_symbol<true>);
  table.add("cudaMemcpyFromSymbol", copy_from_symbol<false>);
  table.add("cudaMemcpyFromSymbolAsync", copy_from_symbol<true>);
  table.add("cuMemcpy", driver_copy<false, inferred>);
  table.add("cuMemcpyAsync", driver_copy<true, inferred>);
  table.add("cuMemcpyHtoD", driver_copy<false, to_device>);
  table.add("cuMemcpyHtoDAsync", driver_copy<true, to_device>);
  table.add("cuMemcpyDtoH", driver_copy<false, from_device>);
  table.add("cuMemcpyDtoHAsync", driver_copy<true, from_device>);
  table.add("cuMemcpyDtoD", driver_copy<false, on_device>);
  table.add("cuMemcpyDtoDAsync", driver_copy<true, on_device>);

  table.add("cudaMemset cuMemsetD8", fill_elements<false, 1>);
  table.add("cudaMemsetAsync cuMemsetD8Async", fill_elements<true, 1>);
  table.add("cuMemsetD16", fill_elements<false, 2>);
  table.add("cuMemsetD16Async", fill_elements<true, 2>);
  table.add("cuMemsetD32", fill_elements<false, 4>);
  table.add("cuMemsetD32Async", fill_elements<true, 4>);
  table.add("cudaMemset2D cuMemsetD2D8", fill_rows<false, 1>);
  table.add("cudaMemset2DAsync cuMemsetD2D8Async", fill_rows<true, 1>);
}

}  // namespace hgemmsim::cuda

// Memory allocation.
#include "sim/cuda/calls/call.hpp"
#include "sim/cuda/calls/limits.hpp"

namespace hgemmsim::cuda {
namespace {

using MemoryKind = Allocation::Kind;

/// The memory pool of cudaMallocAsync. It caches no freed memory.
constexpr Handle kThePool = 0x200;

template <MemoryKind kKind>
void allocate_memory(Call& call, Out<Address> address, std::uint64_t bytes) {
  call.require_context();
  call.refuse_during_capture();
  require(bytes != 0 || !call.is_driver);
  address.set(bytes == 0 ? 0 : call.memory.allocate(kKind, bytes, call.device()));
}

void allocate_rows(Call& call, Out<Address> address, Out<std::uint64_t> pitch, std::uint64_t width,
                   std::uint64_t height) {
  require(width <= kLargestPitch && height >> 32 == 0, Error::memory_allocation);
  allocate_memory<MemoryKind::device>(call, address, round_up(width, kPitchUnit) * height);
  pitch.set(round_up(width, kPitchUnit));
}

void free_memory(Call& call, Address address, std::initializer_list<MemoryKind> kinds) {
  if (address == 0) return;
  call.refuse_during_capture();
  call.streams.finish_held_work();
  call.memory.release(address, kinds);
  call.streams.await_idle();
}

void allocate_in_stream(Call& call, Out<Address> result, std::uint64_t bytes, Stream& stream) {
  const Address address =
      bytes == 0 ? 0 : call.memory.allocate(MemoryKind::device, bytes, stream.gpu);
  if (address != 0 && stream.end.is_captured())
    call.streams.submit(stream, AllocateWork{address, call.memory.give_to_graph(address)});
  result.set(address);
}

void free_in_stream(Call& call, Address address, Stream& stream) {
  if (address == 0) return;
  // Earlier work in the stream has already been executed, unless it is captured or held.
  if (!stream.end.is_captured()) {
    if (!call.streams.is_held(stream)) return call.memory.release(address, {MemoryKind::device});
    call.streams.submit(stream, FreeWork{address});
    return;
  }
  const Allocation* allocation = call.memory.find(address);
  if (allocation == nullptr || allocation->address != address || !allocation->belongs_to_graph)
    throw Failure{Error::invalid_value, "a graph can free only what a graph has allocated"};
  call.streams.submit(stream, FreeWork{address});
}

/// cudaMemLocation. Every type but the first names the host.
struct MemoryLocation {
  static constexpr int kDevice = 1;

  int type, id;

  int processor(const Call& call) const {
    return type == kDevice ? call.checked_device(id) : Paging::kHost;
  }
};

void prefetch(Call& call, Address address, std::uint64_t bytes, MemoryLocation location,
              unsigned /*flags*/, Stream& stream) {
  Allocation* allocation = call.memory.find(address);
  require(allocation != nullptr && allocation->kind == MemoryKind::managed &&
          bytes <= allocation->address + allocation->bytes - address);
  call.streams.submit(stream, PrefetchWork{address, bytes, location.processor(call)});
}

void advise(Call& call, Address address, std::uint64_t bytes, int advice, MemoryLocation location) {
  using Advice = Paging::Advice;
  require(advice >= static_cast<int>(Advice::read_mostly) &&
          advice <= static_cast<int>(Advice::not_accessed_by));
  const auto kind = static_cast<Advice>(advice);
  const bool names_processor = kind == Advice::preferred_location || kind >= Advice::accessed_by;
  call.memory.paging().advise(address, bytes, kind,
                              names_processor ? location.processor(call) : Paging::kHost);
}

}  // namespace

void add_memory_calls(CallTable& table) {
  table.add("cudaMalloc cuMemAlloc", allocate_memory<MemoryKind::device>);
  table.add("cudaMallocHost cuMemAllocHost", allocate_memory<MemoryKind::pinned>);
  table.add("cudaHostAlloc cuMemHostAlloc",
            [](Call& call, Out<Address> address, std::uint64_t bytes, unsigned flags) {
              constexpr unsigned kAllFlags = 7;  // Portable, mapped and write-combined.
              require(flags <= kAllFlags);
              allocate_memory<MemoryKind::pinned>(call, address, bytes);
            });
  table.add("cudaMallocManaged cuMemAllocManaged",
            [](Call& call, Out<Address> address, std::uint64_t bytes, unsigned flags) {
              require(flags == 1 || flags == 2);
              allocate_memory<MemoryKind::managed>(call, address, bytes);
            });
  table.add("cudaMallocPitch cuMemAllocPitch", allocate_rows);
  table.add("cudaFree cuMemFree", [](Call& call, Address address) {
    free_memory(call, address, {MemoryKind::device, MemoryKind::managed});
  });
  table.add("cudaFreeHost cuMemFreeHost",
            [](Call& call, Address address) { free_memory(call, address, {MemoryKind::pinned}); });

  table.add("cudaMallocAsync cuMemAllocAsync", allocate_in_stream);
  table.add("cudaFreeAsync cuMemFreeAsync", free_in_stream);
  table.add("cudaDeviceGetDefaultMemPool cudaDeviceGetMemPool",
            [](Call&, Out<Handle> pool, Ordinal) { pool.set(kThePool); });
  table.add("cudaMemPoolSetAttribute cudaMemPoolTrimTo",
            [](Call&, Handle pool) { require(pool == kThePool); });

  table.add("cudaHostRegister cuMemHostRegister",
            [](Call& call, Address address, std::uint64_t bytes, unsigned flags) {
              constexpr unsigned kAllFlags = 15;  // Portable, mapped, I/O memory and read-only.
              require(flags <= kAllFlags);
              call.memory.register_host(address, bytes, call.device());
            });
  table.add("cudaHostUnregister cuMemHostUnregister", [](Call& call, Address address) {
    call.streams.finish_held_work();
    call.memory.unregister_host(address);
    call.context.hazards.complete_all();
  });
  table.add("cudaMemGetInfo cuMemGetInfo",
            [](Call& call, Optional<std::uint64_t> free, Optional<std::uint64_t> total) {
              call.require_context();
              const std::uint64_t room = call.memory.free_bytes(call.device());
              free.set(room - std::min(room, call.memory.paging().resident_bytes(call.device())));
              total.set(call.gpu.dram.bytes);
            });
  table.add("cudaMemPrefetchAsync cuMemPrefetchAsync_v2", prefetch);
  table.add("cudaMemAdvise cuMemAdvise_v2", advise);
  table.add(
      "cuMemAdvise", [](Call& call, Address address, std::uint64_t bytes, int advice, int device) {
        advise(call, address, bytes, advice, {device >= 0 ? MemoryLocation::kDevice : 0, device});
      });
  table.add_hints("cudaStreamAttachMemAsync cuStreamAttachMemAsync");
}

}  // namespace hgemmsim::cuda

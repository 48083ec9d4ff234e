#include "sim/cuda/address_space.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cstring>

#include "sim/base/platform/memory.hpp"
#include "sim/report/figures.hpp"
#include "sim/workload/variables.hpp"

namespace hgemmsim::cuda {
namespace {

// Address ranges that Linux and the sanitizers do not use. Their bases are unlikely as data values,
// since a capture searches buffers for pointers.
constexpr std::uint64_t kRangeBytes = std::uint64_t{1} << 42;
constexpr Address kFirstSharedAddress = 0x337b'c000'0000;
constexpr Address kFirstModuleAddress = 0x397b'0000'0000;
constexpr Address kFirstDeviceAddress = 0x3f7b'c000'0000;
/// As in a workload, each allocation starts a page and is followed by a gap longer than itself.
constexpr std::uint64_t kAllocationPage = 2 << 20;

std::uint64_t footprint(std::uint64_t bytes) {
  return 2 * round_up(bytes, kAllocationPage) + kAllocationPage;
}

bool is_shared(Allocation::Kind kind) {
  return kind == Allocation::Kind::pinned || kind == Allocation::Kind::managed;
}

/// The offset of a range's first unwritten byte. Gaps of under eight bytes that follow a written
/// byte do not count, since kernels leave the padding of a structure unwritten.
std::optional<std::uint64_t> first_unwritten_value(const WrittenBytes& written,
                                                   std::uint64_t offset, std::uint64_t bytes) {
  constexpr std::uint64_t kShortestGap = 8;
  const std::uint64_t end = offset + bytes;
  for (std::uint64_t at = offset; const auto first = written.first_unwritten(at, end - at);) {
    const std::uint64_t gap =
        std::countr_one(written.unwritten_mask(*first, std::min(kShortestGap, end - *first)));
    if (gap == kShortestGap || *first == offset) return first;
    at = *first + gap;
  }
  return std::nullopt;
}

}  // namespace

std::size_t Allocation::digest() {
  if (!known_digest || kind != Kind::device) {
    known_digest = std::hash<std::string_view>()(
        {reinterpret_cast<const char*>(storage.get()), data().size()});
  }
  return *known_digest + (written == nullptr || written->complete() ? 0 : unwritten_epoch);
}

std::vector<MemoryRegion> regions_of(const std::vector<Allocation*>& allocations) {
  std::vector<MemoryRegion> regions;
  regions.reserve(allocations.size());
  for (const Allocation* one : allocations)
    regions.push_back(
        {one->name, one->address, one->data().size(), one->storage.get(), one->written.get()});
  return regions;
}

AddressSpace::AddressSpace(Client& client, const GpuConfig& gpu, int gpus, bool tracks_writes)
    : client_(client), gpu_(gpu), used_(gpus), paging_(gpu, gpus), tracks_writes_(tracks_writes) {
  for (int one = 0; one < gpus; ++one) paging_.set_room(one, free_bytes(one));
}

Address AddressSpace::allocate(Allocation::Kind kind, std::uint64_t bytes, int gpu) {
  const bool on_device = kind == Allocation::Kind::device;
  if (on_device && bytes > free_bytes(gpu)) {
    throw Failure{Error::memory_allocation,
                  fmt::format("it asks for {}, but dram.size leaves {}", byte_size(bytes),
                              byte_size(free_bytes(gpu)))};
  }
  const Address address =
      find_free_range(on_device ? kFirstDeviceAddress : kFirstSharedAddress, bytes);
  Storage storage = make_storage(address, bytes, is_shared(kind));
  allocations_[address] = {kind, address, bytes, std::move(storage),
                           fmt::format("allocation_{}", ++allocated_)};
  allocations_[address].number = ++numbered_;
  allocations_[address].gpu = gpu;
  if (kind == Allocation::Kind::managed) paging_.add(address, bytes);
  if (on_device) {
    used_[gpu] += bytes;
    paging_.set_room(gpu, free_bytes(gpu));
    mark_unwritten(allocations_[address]);
  }
  return address;
}

void AddressSpace::mark_unwritten(Allocation& allocation) {
  discard(std::move(allocation.written));
  if (tracks_writes_) allocation.written = std::make_unique<WrittenBytes>(allocation.bytes);
  allocation.unwritten_epoch = ++epochs_;
  allocation.version = ++versions_;
  allocation.known_digest.reset();
}

std::shared_ptr<void> AddressSpace::give_to_graph(Address address) {
  Allocation& allocation = allocations_.at(address);
  allocation.belongs_to_graph = allocation.is_freed = true;
  return {nullptr, [this, address](void* /*nothing*/) {
            const auto found = allocations_.find(address);
            if (found == allocations_.end()) return;
            found->second.belongs_to_graph = false;
            if (found->second.is_freed) forget(found);
          }};
}

void AddressSpace::revive(Address address) {
  Allocation& allocation = allocations_.at(address);
  allocation.is_freed = false;
  mark_unwritten(allocation);
}

Address AddressSpace::find_free_range(Address first, std::uint64_t bytes) const {
  require(bytes < kRangeBytes, Error::memory_allocation);
  Address address = first;
  for (auto next = allocations_.lower_bound(first);
       next != allocations_.end() && next->first < address + footprint(bytes); ++next)
    address = next->first / kAllocationPage * kAllocationPage + footprint(next->second.bytes);
  require(address + footprint(bytes) <= first + kRangeBytes, Error::memory_allocation);
  return address;
}

Storage AddressSpace::make_storage(Address address, std::uint64_t bytes, bool shared) {
  const auto storage_of = [](MappedMemory memory) -> Storage {
    if (memory == nullptr) throw Failure{Error::memory_allocation, "the host lacks the memory"};
    return memory;
  };
  if (!shared) return storage_of(map_zeroed(bytes, {.sparse = true}));
  const MemoryFile file;
  Storage storage = storage_of(file.resize_and_map(bytes));
  if (!client_.map(address, bytes, file.descriptor()))
    throw Failure{Error::memory_allocation, fmt::format("the program cannot map {:#x}", address)};
  return storage;
}

void AddressSpace::release(Address address, std::initializer_list<Allocation::Kind> kinds) {
  const auto found = allocations_.find(address);
  if (found == allocations_.end() || found->second.is_variable || found->second.is_freed ||
      std::ranges::count(kinds, found->second.kind) == 0) {
    throw Failure{Error::invalid_value,
                  fmt::format("no allocation of that kind starts at {:#x}", address)};
  }
  if (!found->second.belongs_to_graph) return forget(found);
  found->second.is_freed = true;
  mark_unwritten(found->second);
}

void AddressSpace::release_all(int gpu) {
  std::erase_if(peers_, [&](const auto& pair) { return pair.first == gpu || pair.second == gpu; });
  for (auto next = allocations_.begin(); next != allocations_.end();) {
    const auto allocation = next++;
    if (!allocation->second.is_variable && allocation->second.gpu == gpu) forget(allocation);
  }
}

void AddressSpace::forget(Allocations::iterator allocation) {
  const Allocation& gone = allocation->second;
  if (gone.kind == Allocation::Kind::device) used_[gone.gpu] -= gone.bytes;
  paging_.set_room(gone.gpu, free_bytes(gone.gpu));
  if (gone.is_paged()) paging_.remove(gone.address);
  if (is_shared(gone.kind)) client_.unmap(gone.address, gone.bytes);
  discard(allocations_.extract(allocation));
}

std::shared_ptr<void> AddressSpace::keep_freed() {
  auto kept = freed_.lock();
  if (kept == nullptr) freed_ = kept = std::make_shared<decltype(freed_)::element_type>();
  return kept;
}

Address AddressSpace::next_module_base() {
  require(modules_ < kRangeBytes / kModuleSpacing, Error::memory_allocation);
  return kFirstModuleAddress + modules_++ * kModuleSpacing;
}

void AddressSpace::add_variable(Allocation variable) {
  variable.is_variable = true;
  variable.number = ++numbered_;
  variable.gpu = selected_gpu_;
  const Address address = variable.address;
  allocations_[address] = std::move(variable);
}

void AddressSpace::reset_variable(Address address, std::span<const std::byte> initial) {
  write(address, initial);
  if (Allocation& variable = allocations_.at(address);
      used_.size() > 1 && variable.kind == Allocation::Kind::device)
    variable.copies.assign(used_.size(), {initial.begin(), initial.end()});
}

void AddressSpace::select_variables(int gpu) {
  if (std::exchange(selected_gpu_, gpu) == gpu) return;
  for (auto& [address, variable] : allocations_) {
    if (variable.copies.empty()) continue;
    std::ranges::copy(variable.data(), variable.copies[variable.gpu].begin());
    variable.gpu = gpu;
    if (!std::ranges::equal(variable.data(), variable.copies[gpu]))
      write(address, variable.copies[gpu]);
  }
}

void AddressSpace::set_peer_access(int gpu, int peer, bool enabled) {
  require(can_reach(gpu, peer) != enabled,
          enabled ? Error::peer_access_already_enabled : Error::peer_access_not_enabled);
  if (enabled) {
    peers_.emplace(gpu, peer);
  } else {
    peers_.erase({gpu, peer});
  }
}

std::vector<Address> AddressSpace::take_touched_pages() {
  const std::uint64_t page_bytes = gpu_.paging.page_bytes;
  std::vector<Address> pages;
  for (const auto& [address, allocation] : allocations_) {
    if (!allocation.is_paged()) continue;
    const std::vector<std::byte> touched =
        client_.take_touched(address, allocation.bytes, page_bytes);
    for (std::size_t page = 0; page < touched.size(); ++page) {
      if (touched[page] != std::byte{}) pages.push_back(address + page * page_bytes);
    }
  }
  return pages;
}

void AddressSpace::register_host(Address address, std::uint64_t bytes, int gpu) {
  require(address != 0 && bytes != 0 && find(address) == nullptr && !is_device_range(address));
  for (const auto& [start, other] : allocations_) {
    require(other.original == 0 || other.original >= address + bytes ||
                other.original + other.bytes <= address,
            Error::host_memory_already_registered);
  }
  // The device-side copy has the same alignment as the host memory.
  constexpr std::uint64_t kHostPage = 4096;
  const Address alias = find_free_range(kFirstSharedAddress, bytes) + address % kHostPage;
  allocations_[alias] = {.kind = Allocation::Kind::registered,
                         .address = alias,
                         .bytes = bytes,
                         .name = fmt::format("allocation_{}", ++allocated_),
                         .original = address,
                         .number = ++numbered_,
                         .gpu = gpu};
}

void AddressSpace::unregister_host(Address address) {
  const Allocation* registered = find_registered(address);
  require(registered != nullptr, Error::host_memory_not_registered);
  require(registered->original == address);
  forget(allocations_.find(registered->address));
}

Allocation* AddressSpace::find_registered(Address address) {
  for (auto& [start, allocation] : allocations_) {
    if (allocation.original != 0 && address - allocation.original < allocation.bytes)
      return &allocation;
  }
  return nullptr;
}

void AddressSpace::import_registered() {
  imported_.clear();
  for (auto& [start, allocation] : allocations_) {
    if (allocation.original == 0) continue;
    client_.read_bytes(allocation.original, allocation.data());
    imported_[start].assign(allocation.data().begin(), allocation.data().end());
  }
}

void AddressSpace::export_registered() {
  // The host may be writing other bytes of an allocation, such as a flag, so only changed runs are
  // sent. After this many, the rest is sent whole.
  constexpr int kMaxRuns = 1024;
  for (const auto& [start, before] : std::exchange(imported_, {})) {
    const Allocation& allocation = allocations_.at(start);
    const std::span<const std::byte> now = allocation.data();
    if (now.empty() || std::memcmp(now.data(), before.data(), now.size()) == 0) continue;
    std::size_t at = 0;
    for (int runs = 0; at < now.size(); ++runs) {
      while (at < now.size() && now[at] == before[at]) ++at;
      const std::size_t first = at;
      while (at < now.size() && (now[at] != before[at] || runs == kMaxRuns)) ++at;
      if (at > first)
        client_.write_bytes(allocation.original + first, now.subspan(first, at - first));
    }
  }
}

Allocation* AddressSpace::find(Address address) {
  auto found = allocations_.upper_bound(address);
  if (found == allocations_.begin()) return nullptr;
  Allocation& before = (--found)->second;
  return address - before.address < before.bytes ? &before : nullptr;
}

bool AddressSpace::is_device_range(Address address) {
  return address - kFirstDeviceAddress < kRangeBytes;
}

std::byte* AddressSpace::locate(Address& address, std::uint64_t bytes, bool writes) {
  Allocation* allocation = find(address);
  if (allocation == nullptr && !is_device_range(address)) return nullptr;
  if (allocation == nullptr || bytes > allocation->address + allocation->bytes - address) {
    throw Failure{Error::invalid_value,
                  fmt::format("no allocation holds the {} bytes at {:#x}", bytes, address)};
  }
  const std::uint64_t offset = address - allocation->address;
  if (allocation->original != 0) {
    address = allocation->original + offset;
    return nullptr;
  }
  if (writes) {
    allocation->known_digest.reset();
    allocation->version = ++versions_;
  }
  return allocation->storage.get() + offset;
}

void AddressSpace::read(Address from, std::span<std::byte> to) {
  if (const std::byte* source = locate(from, to.size(), false)) {
    std::memmove(to.data(), source, to.size());
  } else {
    client_.read_bytes(from, to);
  }
}

void AddressSpace::write(Address to, std::span<const std::byte> from) {
  if (std::byte* target = locate(to, from.size(), true)) {
    std::memmove(target, from.data(), from.size());
    if (const Allocation* home = find(to); home->written != nullptr)
      home->written->mark(to - home->address, from.size());
  } else {
    client_.write_bytes(to, from);
  }
}

std::optional<Address> AddressSpace::copy(Address to, Address from, std::uint64_t bytes) {
  if (const Allocation* origin = find(from);
      origin != nullptr && origin->results != Allocation::Results::present) {
    if (Allocation* destination = find(to)) destination->results = Allocation::Results::lost;
  }
  move_bytes(to, from, bytes);
  Allocation* target = find(to);
  const Allocation* source = find(from);
  const bool has_unwritten = source != nullptr && source->written != nullptr &&
                             source->written->first_unwritten(from - source->address, bytes);
  if (target == nullptr || target->written == nullptr) {
    const auto offset = has_unwritten
                            ? first_unwritten_value(*source->written, from - source->address, bytes)
                            : std::nullopt;
    return offset ? std::optional(source->address + *offset) : std::nullopt;
  }
  if (has_unwritten) {
    target->written->copy(to - target->address, *source->written, from - source->address, bytes);
    target->unwritten_epoch = ++epochs_;
  } else {
    target->written->mark(to - target->address, bytes);
  }
  return std::nullopt;
}

void AddressSpace::move_bytes(Address to, Address from, std::uint64_t bytes) {
  if (std::byte* target = locate(to, bytes, true)) return read(from, {target, bytes});
  if (const std::byte* source = locate(from, bytes, false)) return write(to, {source, bytes});
  std::vector<std::byte> passing(bytes);
  read(from, passing);
  write(to, passing);
}

}  // namespace hgemmsim::cuda

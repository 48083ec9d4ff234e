#include "sim/streams/paging.hpp"

#include <algorithm>
#include <bit>
#include <set>
#include <tuple>
#include <utility>

#include "sim/streams/task_costs.hpp"

namespace hgemmsim::cuda {

void Paging::add(Address address, std::uint64_t bytes) {
  ranges_[address] = {bytes,
                      std::vector<Page>(divide_up<std::uint64_t>(bytes, gpu_.paging.page_bytes))};
}

void Paging::remove(Address address) {
  const std::uint64_t bytes = ranges_.at(address).bytes;
  for_each_page(address, bytes, [&](const Place& place) { set_holders(place, 0); });
  for (Gpu& gpu : gpus_) {
    for (auto next = gpu.places.lower_bound(address);
         next != gpu.places.end() && next->first < address + bytes; next = gpu.places.erase(next))
      gpu.blocks.erase(next->second);
  }
  ranges_.erase(address);
}

bool Paging::holds(Address address) const {
  const auto after = ranges_.upper_bound(address);
  return after != ranges_.begin() &&
         address - std::prev(after)->first < std::prev(after)->second.bytes;
}

Paging::Place Paging::place_of(Address address) {
  auto& [base, range] = *std::prev(ranges_.upper_bound(address));
  return {range, base, static_cast<std::size_t>((address - base) / gpu_.paging.page_bytes)};
}

std::uint64_t Paging::bytes_of(const Place& place) const {
  const std::uint64_t page_bytes = gpu_.paging.page_bytes;
  return std::min(page_bytes, place.range.bytes - place.index * page_bytes);
}

template <class Visit>
void Paging::for_each_page(Address address, std::uint64_t bytes, Visit visit) {
  if (!holds(address)) return;
  const std::uint64_t page_bytes = gpu_.paging.page_bytes;
  for (Place place = place_of(address); place.index < place.range.pages.size() &&
                                        place.base + place.index * page_bytes < address + bytes;
       ++place.index)
    visit(place);
}

void Paging::advise(Address address, std::uint64_t bytes, Advice advice, int processor) {
  for_each_page(address, bytes, [&](const Place& place) {
    Page& page = place.page();
    switch (advice) {
      case Advice::read_mostly:
        page.is_read_mostly = true;
        break;
      case Advice::not_read_mostly:
        page.is_read_mostly = false;
        set_holders(place, std::bit_floor(page.holders));
        break;
      case Advice::preferred_location:
        page.preferred = processor;
        break;
      case Advice::no_preferred_location:
        page.preferred = kNoPreference;
        break;
      case Advice::accessed_by:
        page.accessed_by |= bit(processor);
        break;
      case Advice::not_accessed_by:
        page.accessed_by &= ~bit(processor);
    }
  });
}

void Paging::populate(Address address, std::uint64_t bytes, int gpu) {
  Task uncharged;
  for_each_page(address, bytes, [&](const Place& place) {
    const Page& page = place.page();
    if (page.holders == 0)
      migrate(place, page.preferred != kNoPreference ? page.preferred : gpu, false, uncharged);
  });
}

Task Paging::prefetch(Address address, std::uint64_t bytes, int processor) {
  Task task{.kind = processor == kHost ? Task::Kind::from_device : Task::Kind::to_device,
            .latency = gpu_.host.copy_latency_ns / 1000,
            .gpu = std::max(processor, 0)};
  for_each_page(address, bytes, [&](const Place& place) { migrate(place, processor, true, task); });
  return finished(std::move(task), "Prefetch");
}

bool Paging::is_mapped_remotely(const Page& page, int gpu) {
  if (page.is_read_mostly || page.preferred == gpu || (page.holders & bit(gpu)) != 0) return false;
  if (page.preferred != kNoPreference && (page.holders & ~bit(page.preferred)) == 0) return true;
  return page.holders != 0 && (page.accessed_by & bit(gpu)) != 0;
}

std::vector<RemoteRange> Paging::remote_ranges(int gpu) const {
  const std::uint64_t page_bytes = gpu_.paging.page_bytes;
  std::vector<RemoteRange> remote;
  for (const auto& [base, range] : ranges_) {
    for (std::size_t index = 0; index < range.pages.size(); ++index) {
      const Page& page = range.pages[index];
      if (!is_mapped_remotely(page, gpu)) continue;
      const bool is_on_host =
          page.holders != 0 ? page.holders == bit(kHost) : page.preferred == kHost;
      const auto link = is_on_host || gpu_.peer.link == PeerLink::pcie ? RemoteRange::Link::pcie
                                                                       : RemoteRange::Link::nvlink;
      const Address begin = base + index * page_bytes;
      if (remote.empty() || remote.back().end != begin || remote.back().link != link)
        remote.push_back({begin, begin, link});
      remote.back().end += page_bytes;
    }
  }
  return remote;
}

bool Paging::needs_fault(const PageAccess& access, int gpu) {
  if (!holds(access.address)) return false;
  const Page& page = place_of(access.address).page();
  if (is_mapped_remotely(page, gpu)) return page.holders == 0;
  return access.writes ? page.holders != bit(gpu) : (page.holders & bit(gpu)) == 0;
}

struct Paging::FaultBatch {
  std::set<std::pair<Address, int>> faults;  ///< The page and the SM.
  std::map<Address, bool> is_written;        ///< For each page.
};

bool Paging::run_warp(const std::vector<PageAccess>& accesses, std::size_t& next, int gpu, int sm,
                      FaultBatch& batch) {
  bool is_stalled = false;
  for (; next < accesses.size() && (!is_stalled || accesses[next].with_previous); ++next) {
    const PageAccess& access = accesses[next];
    if (!needs_fault(access, gpu)) continue;
    if (std::ssize(batch.faults) >= gpu_.paging.batch_faults &&
        !batch.faults.contains({access.address, sm}))
      return true;
    batch.faults.emplace(access.address, sm);
    batch.is_written[access.address] |= access.writes;
    is_stalled = true;
  }
  return is_stalled;
}

// Each resident warp runs until an instruction of its faults. The driver serves one batch of those
// faults, and the warps go on. An SM sends one fault for all its warps that miss the same page.
Task Paging::serve_kernel(const PageLog& log, int gpu, std::uint64_t resident_blocks) {
  struct Slot {
    std::size_t block;
    std::vector<std::size_t> next_access;  ///< For each warp.
  };
  Task task{.kind = Task::Kind::page_faults, .gpu = gpu};
  std::size_t started = 0;
  const auto next_block = [&] {
    return started < log.size() ? Slot{started, std::vector<std::size_t>(log[started++].size())}
                                : Slot{};
  };
  std::vector<Slot> slots(std::min<std::uint64_t>(resident_blocks, log.size()));
  std::ranges::generate(slots, next_block);

  while (true) {
    FaultBatch batch;
    for (std::size_t index = 0; index < slots.size(); ++index) {
      for (Slot& slot = slots[index]; !slot.next_access.empty(); slot = next_block()) {
        bool is_running = false;
        for (std::size_t warp = 0; warp < slot.next_access.size(); ++warp)
          is_running |= run_warp(log[slot.block][warp], slot.next_access[warp], gpu,
                                 index % gpu_.sm.count, batch);
        if (is_running) break;
      }
    }
    if (batch.faults.empty()) break;
    task.faults += batch.faults.size();
    ++task.fault_batches;
    for (const auto& [address, writes] : batch.is_written)
      serve_fault(place_of(address), gpu, writes, task);
  }
  return task.faults == 0 ? Task{} : finished(std::move(task), "Page faults");
}

// The host takes one fault at a time. Its reads and writes look alike here, and count as reads.
Task Paging::serve_host(std::span<const Address> touched_pages) {
  Task task{.kind = Task::Kind::page_faults};
  for (const Address address : touched_pages) {
    const Place place = place_of(address);
    if (place.page().holders == 0) set_holders(place, bit(kHost));
    if ((place.page().holders & bit(kHost)) != 0) continue;
    task.gpu = std::countr_zero(place.page().holders) - 1;
    task.fault_batches = ++task.faults;
    serve_fault(place, kHost, false, task);
  }
  return task.faults == 0 ? Task{} : finished(std::move(task), "Page faults of the host");
}

// The driver keeps a binary tree over each block's pages, and brings the largest subtree around the
// fault in which enough of them are present.
void Paging::serve_fault(const Place& place, int processor, bool writes, Task& task) {
  if (processor != kHost && is_mapped_remotely(place.page(), processor))
    return migrate(place, place.page().preferred, false, task);
  migrate(place, processor, !writes, task);
  const std::vector<Page>& pages = place.range.pages;
  std::size_t first = 0;
  std::size_t end = 0;
  for (std::size_t size = 2;
       size * gpu_.paging.page_bytes <= static_cast<std::size_t>(gpu_.paging.block_bytes);
       size *= 2) {
    const std::size_t from = place.index / size * size;
    const std::span subtree = std::span(pages).subspan(from, std::min(size, pages.size() - from));
    const auto present = std::ranges::count_if(
        subtree, [&](const Page& page) { return (page.holders & bit(processor)) != 0; });
    if (present > gpu_.paging.prefetch_threshold * subtree.size())
      std::tie(first, end) = std::pair(from, from + subtree.size());
  }
  for (std::size_t index = first; index < end; ++index) {
    if (processor == kHost || !is_mapped_remotely(pages[index], processor))
      migrate({place.range, place.base, index}, processor, true, task);
  }
}

void Paging::migrate(const Place& place, int processor, bool may_duplicate, Task& task) {
  const Page& page = place.page();
  if ((page.holders & bit(processor)) == 0 && processor != kHost) {
    Gpu& gpu = gpus_[processor];
    while (gpu.resident_bytes + bytes_of(place) > gpu.room && !gpu.blocks.empty())
      evict(processor, task);
    const Address block = place.base + place.index * gpu_.paging.page_bytes /
                                           gpu_.paging.block_bytes * gpu_.paging.block_bytes;
    if (const auto known = gpu.places.find(block); known != gpu.places.end())
      gpu.blocks.erase(known->second);
    gpu.places[block] = gpu.blocks.insert(gpu.blocks.end(), block);
  }
  if ((page.holders & bit(processor)) == 0 && page.holders != 0)
    add_transfer(place, std::bit_width(page.holders) - 2, processor, task);
  set_holders(place, (may_duplicate && page.is_read_mostly ? page.holders : 0) | bit(processor));
}

void Paging::evict(int gpu, Task& task) {
  const Address block = gpus_[gpu].blocks.front();
  gpus_[gpu].blocks.pop_front();
  gpus_[gpu].places.erase(block);
  for_each_page(block, gpu_.paging.block_bytes, [&](const Place& place) {
    const std::uint32_t holders = place.page().holders;
    if (holders == bit(gpu)) add_transfer(place, gpu, kHost, task);
    set_holders(place, holders == bit(gpu) ? bit(kHost) : holders & ~bit(gpu));
  });
}

void Paging::add_transfer(const Place& place, int from, int to, Task& task) const {
  const double gb_per_s = from == kHost ? gpu_.host.to_device_gb_per_s
                          : to == kHost ? gpu_.host.from_device_gb_per_s
                                        : peer_gb_per_s(gpu_, true);
  task.bytes += bytes_of(place);
  task.duration += bytes_of(place) / gb_per_s / 1000;
}

void Paging::set_holders(const Place& place, std::uint32_t holders) {
  const std::uint32_t before = std::exchange(place.page().holders, holders);
  for (int gpu = 0; gpu < std::ssize(gpus_); ++gpu) {
    if ((before & bit(gpu)) != 0) gpus_[gpu].resident_bytes -= bytes_of(place);
    if ((holders & bit(gpu)) != 0) gpus_[gpu].resident_bytes += bytes_of(place);
  }
}

Task Paging::finished(Task task, const char* name) const {
  task.name = name;
  task.duration +=
      (task.fault_batches * gpu_.paging.batch_ns + task.faults * gpu_.paging.fault_ns) / 1000;
  const double gb_per_s = task.duration > 0 ? task.bytes / task.duration / 1000 : 0;
  task.load_of(Resource::host_link) = std::min(1.0, gb_per_s / gpu_.host.duplex_gb_per_s);
  task.load_of(Resource::dram) = gb_per_s / peak_dram_gb_per_s(gpu_);
  return task;
}

}  // namespace hgemmsim::cuda

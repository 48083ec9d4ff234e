#pragma once

#include <cstdint>
#include <list>
#include <map>
#include <span>
#include <vector>

#include "sim/config/gpu_config.hpp"
#include "sim/streams/task.hpp"
#include "sim/timing/remote_range.hpp"

namespace hgemmsim::cuda {

/// A warp's first access to a page of managed memory, or its first write there.
struct PageAccess {
  std::uint64_t address = 0;
  bool writes = false;
  bool with_previous = false;  ///< The instruction that made the previous access made this one too.
};
/// The accesses of a launch, in program order: by block, and then by warp.
using PageLog = std::vector<std::vector<std::vector<PageAccess>>>;

/// Unified memory: where each page of managed memory is, and what it costs to move it. Pages stand
/// for costs alone, since the simulator keeps one copy of the data. docs/systems.md has the model.
class Paging {
 public:
  using Address = std::uint64_t;
  /// A processor is a GPU's number, or the host.
  static constexpr int kHost = -1;
  /// As cudaMemoryAdvise.
  enum class Advice : std::uint8_t {
    read_mostly = 1,
    not_read_mostly,
    preferred_location,
    no_preferred_location,
    accessed_by,
    not_accessed_by
  };

  Paging(const GpuConfig& gpu, int gpus) : gpu_(gpu), gpus_(gpus) {}

  void add(Address address, std::uint64_t bytes);
  void remove(Address address);
  bool is_used() const { return !ranges_.empty(); }
  bool holds(Address address) const;
  /// Sets the bytes that device allocations leave of a GPU's memory.
  void set_room(int gpu, std::uint64_t bytes) { gpus_[gpu].room = bytes; }
  std::uint64_t resident_bytes(int gpu) const { return gpus_[gpu].resident_bytes; }

  /// These three ignore the addresses that are not managed.
  void advise(Address address, std::uint64_t bytes, Advice advice, int processor);
  /// Gives the pages that are nowhere yet to a GPU, as a copy or a fill does.
  void populate(Address address, std::uint64_t bytes, int gpu);
  Task prefetch(Address address, std::uint64_t bytes, int processor);

  /// Where a kernel on this GPU finds memory that advice keeps elsewhere. Sorted.
  std::vector<RemoteRange> remote_ranges(int gpu) const;

  /// These two return a task without a name if no access faults. The launch has `resident_blocks`
  /// blocks at a time.
  Task serve_kernel(const PageLog& log, int gpu, std::uint64_t resident_blocks);
  Task serve_host(std::span<const Address> touched_pages);

 private:
  static constexpr int kNoPreference = -2;
  struct Page {
    std::uint32_t holders = 0, accessed_by = 0;  ///< A bit for each processor.
    int preferred = kNoPreference;
    bool is_read_mostly = false;
  };
  struct Range {
    std::uint64_t bytes = 0;
    std::vector<Page> pages;
  };
  struct Gpu {
    std::uint64_t room = 0, resident_bytes = 0;
    std::list<Address> blocks;  ///< Those with resident pages, the least recently migrated first.
    std::map<Address, std::list<Address>::iterator> places;
  };
  /// One page, and where it lies.
  struct Place {
    Range& range;
    Address base;
    std::size_t index;

    Page& page() const { return range.pages[index]; }
  };

  static std::uint32_t bit(int processor) { return 1U << (processor + 1); }
  Place place_of(Address address);
  std::uint64_t bytes_of(const Place& place) const;
  template <class Visit>
  void for_each_page(Address address, std::uint64_t bytes, Visit visit);
  static bool is_mapped_remotely(const Page& page, int gpu);
  bool needs_fault(const PageAccess& access, int gpu);
  struct FaultBatch;
  /// Advances `next` past a warp's accesses, up to and including those whose faults join the batch.
  /// Returns whether the warp has stalled.
  bool run_warp(const std::vector<PageAccess>& accesses, std::size_t& next, int gpu, int sm,
                FaultBatch& batch);

  // These add the time and the bytes of their transfers to `task`.
  void serve_fault(const Place& place, int processor, bool writes, Task& task);
  void migrate(const Place& place, int processor, bool may_duplicate, Task& task);
  void evict(int gpu, Task& task);
  void add_transfer(const Place& place, int from, int to, Task& task) const;
  void set_holders(const Place& place, std::uint32_t holders);
  Task finished(Task task, const char* name) const;

  const GpuConfig& gpu_;
  std::vector<Gpu> gpus_;
  std::map<Address, Range> ranges_;
};

}  // namespace hgemmsim::cuda

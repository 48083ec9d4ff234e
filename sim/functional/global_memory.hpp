#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstring>
#include <functional>
#include <mutex>
#include <vector>

#include "sim/base/written_bytes.hpp"
#include "sim/functional/step.hpp"
#include "sim/isa/launch.hpp"
#include "sim/isa/program.hpp"

namespace hgemmsim::functional {

/// A granule is an aligned unit of 16 bytes, the widest access. No access crosses a granule.
constexpr int kGranuleBytes = 16;
using Granule = std::array<std::byte, kGranuleBytes>;

/// Copies 1, 2, 4, 8 or 16 bytes.
inline void copy_access(std::byte* to, const std::byte* from, int bytes) {
  // Constant sizes compile to single moves.
  if (bytes == 16) {
    std::memcpy(to, from, 16);
  } else if (bytes == 8) {
    std::memcpy(to, from, 8);
  } else if (bytes == 4) {
    std::memcpy(to, from, 4);
  } else if (bytes == 2) {
    std::memcpy(to, from, 2);
  } else {
    *to = *from;
  }
}

/// A per-SM store buffer with store-to-load forwarding: the SM's global writes since the last
/// publish(). It keeps results independent of how host threads interleave.
class alignas(64) WriteLog {
 public:
  struct Write {
    std::byte* target = nullptr;
    const Instruction* instruction = nullptr;  ///< A store, or an atomic without a result.
    Granule data{};                            ///< The value, or the atomic's two operands.
  };

  bool empty() const { return writes_.empty(); }
  bool may_have_written(std::size_t region) const { return (regions_ >> region % 64 & 1) != 0; }
  void note_region(std::size_t region) { regions_ |= U64{1} << region % 64; }
  /// Appends a write. The caller fills in the returned data.
  Granule& add(std::byte* target, const Instruction& instruction) {
    Write& write = writes_.emplace_back();
    write.target = target;
    write.instruction = &instruction;
    return write.data;
  }

  /// Reads memory as it will be once this log is applied.
  void read(std::byte* to, const std::byte* from, int bytes);
  /// A mask whose bit i is set if this log writes byte `from + i`. `bytes` is at most 16.
  U32 written_bytes(const std::byte* from, int bytes);

  const std::vector<Write>& writes() const { return writes_; }
  void apply_and_clear();

 private:
  /// An entry of the hash table over granules. Each bucket is a chain of writes, newest first.
  struct Link {
    U32 write = 0;
    U32 older = 0;  ///< Index into links_, plus 1; 0 ends the chain.
  };

  U32& bucket(std::uintptr_t granule);
  void index_new_writes();
  /// Sets `matches_` to the logged writes that can affect these bytes.
  void find_matches(const std::byte* from, int bytes);

  std::vector<Write> writes_;
  U64 regions_ = 0;
  // The hash table is built only when the SM loads from a region that it has written.
  std::vector<U32> buckets_;
  std::vector<Link> links_;
  std::size_t indexed_ = 0;
  std::vector<U32> matches_;
};

/// The functional model of global memory: a launch's buffers and device variables, and each SM's
/// write log.
class GlobalMemory {
 public:
  GlobalMemory(std::vector<MemoryRegion> regions, const Program& program, int sms,
               std::function<void(std::size_t)> fill);

  const std::vector<MemoryRegion>& regions() const { return regions_; }
  /// The region that holds `address`, else the nearest one; null if there is none at all.
  const MemoryRegion* nearest(U64 address);
  /// Whether nearest() has found an address in this region.
  bool was_touched(std::size_t region) const { return touched_[region]; }

  /// Must be called before the contents of a region are used. See RegionFiller.
  void require_contents(std::size_t region) {
    if (fill_) std::call_once(filled_[region], fill_, region);
  }

  /// The map of written bytes of a region that had unwritten bytes at the last publish(); else
  /// null.
  WrittenBytes* partly_written(std::size_t region) const {
    WrittenBytes* written = region < regions_.size() ? regions_[region].written : nullptr;
    return written != nullptr && !written->complete() ? written : nullptr;
  }

  WriteLog& log(int sm) { return logs_.at(sm); }
  /// Must be called before the first write is added to an empty log.
  void note_writes() { written_.store(true, std::memory_order_relaxed); }
  void publish();

 private:
  void mark_written(const WriteLog& log) const;

  std::vector<MemoryRegion> regions_;
  std::vector<std::size_t> tracked_;  ///< The regions that began with unwritten bytes.
  std::vector<std::vector<std::byte>> variables_;
  std::vector<std::atomic<bool>> touched_;
  std::vector<WriteLog> logs_;
  std::function<void(std::size_t)> fill_;
  std::vector<std::once_flag> filled_;
  std::atomic<bool> written_ = false;
};

}  // namespace hgemmsim::functional

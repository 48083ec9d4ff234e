#include "sim/functional/global_memory.hpp"

#include <algorithm>
#include <cstring>
#include <functional>

#include "sim/functional/atomics.hpp"
#include "sim/isa/grid_workspace.hpp"

namespace hgemmsim::functional {
namespace {

void apply_write(const WriteLog::Write& write, std::byte* to) {
  if (write.instruction->opcode == Opcode::st) {
    copy_access(to, write.data.data(), write.instruction->access_bytes);
  } else if (is_vector_atomic(*write.instruction)) {
    auto words = std::bit_cast<std::array<U32, 4>>(write.data);
    apply_vector_atomic(*write.instruction, Space::global, to, words);
  } else {
    const auto operands = std::bit_cast<std::array<U64, 2>>(write.data);
    apply_atomic(*write.instruction, Space::global, to, operands[0], operands[1]);
  }
}

std::uintptr_t host_address(const std::byte* byte) {
  return reinterpret_cast<std::uintptr_t>(byte);
}

}  // namespace

void WriteLog::find_matches(const std::byte* from, int bytes) {
  index_new_writes();
  const std::uintptr_t first = host_address(from);
  matches_.clear();
  for (auto granule = first / kGranuleBytes; granule <= (first + bytes - 1) / kGranuleBytes;
       ++granule) {
    for (U32 link = bucket(granule); link != 0; link = links_[link - 1].older) {
      const Write& write = writes_[links_[link - 1].write];
      const std::uintptr_t start = host_address(write.target);
      const std::uintptr_t end = start + write.instruction->access_bytes;
      if (start < first + bytes && first < end) matches_.push_back(links_[link - 1].write);
      const bool covers = start <= first && first + bytes <= end;
      if (covers && write.instruction->opcode == Opcode::st) break;
    }
  }
}

U32 WriteLog::written_bytes(const std::byte* from, int bytes) {
  find_matches(from, bytes);
  U32 written = 0;
  for (const U32 match : matches_) {
    const Write& write = writes_[match];
    const U32 mask = (1U << write.instruction->access_bytes) - 1;
    written |= write.target >= from ? mask << (write.target - from) : mask >> (from - write.target);
  }
  return written & ((1U << bytes) - 1);
}

void WriteLog::read(std::byte* to, const std::byte* from, int bytes) {
  find_matches(from, bytes);
  if (matches_.empty()) return copy_access(to, from, bytes);

  // Aligned accesses that overlap are nested, so the widest of them holds all the others.
  std::ranges::sort(matches_);
  matches_.erase(std::unique(matches_.begin(), matches_.end()), matches_.end());
  const std::byte* origin = from;
  int widest = bytes;
  for (const U32 match : matches_) {
    origin = std::min<const std::byte*>(origin, writes_[match].target);
    widest = std::max<int>(widest, writes_[match].instruction->access_bytes);
  }
  Granule view;
  copy_access(view.data(), origin, widest);
  for (const U32 match : matches_) {
    apply_write(writes_[match], &view[writes_[match].target - origin]);
  }
  copy_access(to, &view[from - origin], bytes);
}

U32& WriteLog::bucket(std::uintptr_t granule) {
  return buckets_[mix_bits(granule) & (buckets_.size() - 1)];
}

void WriteLog::index_new_writes() {
  if (buckets_.size() <= writes_.size()) {
    buckets_.assign(std::bit_ceil(4 * writes_.size() + 1), 0);
    links_.clear();
    indexed_ = 0;
  }
  for (; indexed_ < writes_.size(); ++indexed_) {
    const std::uintptr_t first = host_address(writes_[indexed_].target);
    const std::uintptr_t last = first + writes_[indexed_].instruction->access_bytes - 1;
    for (auto granule = first / kGranuleBytes; granule <= last / kGranuleBytes; ++granule) {
      links_.push_back({static_cast<U32>(indexed_), bucket(granule)});
      bucket(granule) = links_.size();
    }
  }
}

void WriteLog::apply_and_clear() {
  for (const Write& write : writes_) apply_write(write, write.target);
  writes_.clear();
  regions_ = 0;
  buckets_.clear();
}

GlobalMemory::GlobalMemory(std::vector<MemoryRegion> regions, const Program& program, int sms,
                           std::function<void(std::size_t)> fill)
    : regions_(std::move(regions)), logs_(std::max(sms, 1)), fill_(std::move(fill)) {
  for (const DeviceVariable& variable : program.device_variables) {
    if (std::ranges::count(regions_, variable.address, &MemoryRegion::address) != 0) continue;
    std::vector<std::byte>& data = variables_.emplace_back(variable.initial);
    regions_.push_back({variable.name, variable.address, data.size(), data.data()});
  }
  const auto constants = program.constant_banks.find(kConstantVariableBank);
  if (constants != program.constant_banks.end()) {
    std::vector<std::byte>& data = variables_.emplace_back(constants->second);
    regions_.push_back({"of __constant__ variables", kConstantVariables, data.size(), data.data()});
  }
  if (uses_grid_workspace(program)) {
    std::vector<std::byte>& data = variables_.emplace_back(kGridWorkspaceBytes);
    regions_.push_back({"of the grid's barrier", kGridWorkspace, data.size(), data.data()});
  }
  for (std::size_t region = 0; region < regions_.size(); ++region) {
    if (partly_written(region) != nullptr) tracked_.push_back(region);
  }
  touched_ = std::vector<std::atomic<bool>>(regions_.size());
  filled_ = std::vector<std::once_flag>(regions_.size());
}

const MemoryRegion* GlobalMemory::nearest(U64 address) {
  for (std::size_t i = 0; i < regions_.size(); ++i) {
    if (address - regions_[i].address >= regions_[i].bytes) continue;
    // Testing before setting avoids invalidating the cache line in other host threads.
    if (!touched_[i].load(std::memory_order_relaxed)) touched_[i] = true;
    return &regions_[i];
  }
  const auto distance = [address](const MemoryRegion& region) {
    return address < region.address ? region.address - address
                                    : address - region.address - region.bytes + 1;
  };
  const auto found = std::ranges::min_element(regions_, std::less{}, distance);
  return found == regions_.end() ? nullptr : &*found;
}

void GlobalMemory::mark_written(const WriteLog& log) const {
  for (const std::size_t index : tracked_) {
    WrittenBytes* written = log.may_have_written(index) ? partly_written(index) : nullptr;
    if (written == nullptr) continue;
    // Neighbouring lanes mostly write neighbouring bytes, which are marked together.
    const MemoryRegion& region = regions_[index];
    U64 first = 0;
    U64 end = 0;
    for (const WriteLog::Write& write : log.writes()) {
      const U64 offset = host_address(write.target) - host_address(region.data);
      if (offset >= region.bytes) continue;
      if (offset != end) {
        written->mark(first, end - first);
        first = offset;
      }
      end = offset + write.instruction->access_bytes;
    }
    written->mark(first, end - first);
  }
}

void GlobalMemory::publish() {
  if (!written_.load(std::memory_order_relaxed)) return;
  written_.store(false, std::memory_order_relaxed);
  for (WriteLog& log : logs_) {
    if (log.empty()) continue;
    mark_written(log);
    log.apply_and_clear();
  }
}

}  // namespace hgemmsim::functional

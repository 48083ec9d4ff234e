#include "sim/cuda/host_hazards.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "sim/cuda/capture.hpp"
#include "sim/cuda/command_processor.hpp"
#include "sim/cuda/journal.hpp"

namespace hgemmsim::cuda {
namespace {

/// Each watched range costs the program system calls, so only this many of the latest are kept.
constexpr std::size_t kMaxWatchedRanges = 256;
constexpr std::uint64_t kMaxRangesPerTask = 64;

/// A kernel with a fence beyond its block may be handing data to a host that polls for it.
bool publishes_with_fence(const Program& program) {
  return std::ranges::any_of(program.instructions, [](const Instruction& instruction) {
    return instruction.opcode == Opcode::fence && instruction.modifiers.beyond_block;
  });
}

/// Chooses the pages to protect. A system call fails on a protected page, so a page that also holds
/// other data is protected only for a range that fills no page. The other data of registered
/// memory may be anything, even a stack, so its partly filled pages are never protected.
void choose_pages(WatchedRange& range, const Allocation& allocation) {
  const auto page = static_cast<Word>(getpagesize());
  const bool is_last =
      range.end == allocation.address + allocation.bytes && !allocation.is_variable;
  range.pages_begin = round_up(range.begin, page);
  range.pages_end = is_last ? round_up(range.end, page) : range.end / page * page;
  if (range.pages_begin < range.pages_end || allocation.original != 0) return;
  range.pages_begin = range.begin / page * page;
  range.pages_end = round_up(range.end, page);
}

}  // namespace

void HostHazards::before_work(const Work& work, std::span<const Timeline::Id> after) {
  if (!enabled_) return;
  if (const auto* kernel = std::get_if<KernelWork>(&work)) take_snapshots(*kernel);
  const auto* value = std::get_if<ValueWork>(&work);
  const bool signals = value != nullptr && value->operation == ValueWork::Operation::write;
  if (!std::holds_alternative<HostWork>(work) && !signals) return;
  // A host function or a written value follows the preceding work, and may tell the program so.
  complete(after);
  publish();
}

void HostHazards::after_work(const Work& work, Timeline::Id task) {
  if (!enabled_) return;
  if (const auto* kernel = std::get_if<KernelWork>(&work)) {
    for (const Snapshot& snapshot : std::exchange(snapshots_, {}))
      watch_changes(task, snapshot, "kernel " + short_kernel_name(kernel->function->name));
  } else if (const auto* copy = std::get_if<CopyWork>(&work);
             copy != nullptr && copy->bytes() > 0) {
    // A copy within the host's memory is synchronous.
    if (residence_of(copy->from.address, memory_) == Residence::device)
      watch_rows(task, copy->to, *copy, true, "the asynchronous copy");
    if (residence_of(copy->to.address, memory_) == Residence::device)
      watch_rows(task, copy->from, *copy, false, "the asynchronous copy");
  } else if (const auto* fill = std::get_if<FillWork>(&work)) {
    watch_rows(task, fill->to, {.width = fill->width * fill->element_bytes, .height = fill->height},
               true, "the asynchronous fill");
  }
}

void HostHazards::add_task(Timeline::Id task, std::span<const Timeline::Id> after) {
  if (enabled_) predecessors_[task].assign(after.begin(), after.end());
}

void HostHazards::complete(std::span<const Timeline::Id> tasks) {
  for (std::vector<Timeline::Id> done(tasks.begin(), tasks.end()); !done.empty();) {
    const auto entry = predecessors_.extract(done.back());
    done.pop_back();
    if (entry) done.insert(done.end(), entry.mapped().begin(), entry.mapped().end());
  }
  std::erase_if(pending_,
                [&](const PendingRange& one) { return !predecessors_.contains(one.task); });
}

void HostHazards::complete_all() {
  predecessors_.clear();
  pending_.clear();
}

void HostHazards::publish() {
  if (std::ranges::equal(pending_, published_, {}, &PendingRange::range)) return;
  published_.clear();
  for (const PendingRange& one : pending_) published_.push_back(one.range);
  client_.watch(published_);
}

void HostHazards::take_snapshots(const KernelWork& kernel) {
  // A large buffer is copied only if the kernel's arguments point into it.
  constexpr std::uint64_t kAlwaysComparedBytes = 4096;
  snapshots_.clear();
  const std::vector<Allocation*> named = pointed_to(kernel.launch.arguments, memory_);
  for (auto& [address, allocation] : memory_.allocations()) {
    if (allocation.kind == Allocation::Kind::device ||
        (allocation.bytes > kAlwaysComparedBytes && std::ranges::count(named, &allocation) == 0))
      continue;
    if (snapshots_.empty() && publishes_with_fence(kernel.function->program())) return;
    const std::span<std::byte> data = allocation.data();
    if (allocation.original != 0) client_.read_bytes(allocation.original, data);
    snapshots_.push_back({&allocation, {data.begin(), data.end()}});
  }
}

/// A word that the kernel left as it was reads the same before and after it, so it is no hazard.
void HostHazards::watch_changes(Timeline::Id task, const Snapshot& before,
                                const std::string& kernel) {
  constexpr std::size_t kWordBytes = 4;
  const std::span<const std::byte> now = before.allocation->data();
  const auto differs = [&](std::size_t at) {
    return std::memcmp(&now[at], &before.bytes[at], std::min(kWordBytes, now.size() - at)) != 0;
  };
  std::size_t at = 0;
  for (std::uint64_t ranges = 0; ranges < kMaxRangesPerTask; ++ranges) {
    at = std::mismatch(now.begin() + at, now.end(), before.bytes.begin() + at).first - now.begin();
    if (at == now.size()) return;
    const std::size_t first = at -= at % kWordBytes;
    while (at < now.size() && differs(at)) at = std::min(at + kWordBytes, now.size());
    watch(task, *before.allocation, first, at - first, true, kernel);
  }
}

void HostHazards::watch_rows(Timeline::Id task, const Rows& rows, const CopyWork& shape,
                             bool is_written, std::string_view user) {
  if (residence_of(rows.address, memory_) != Residence::pinned) return;
  const Allocation* allocation = memory_.find(rows.address);
  const std::uint64_t offset =
      allocation != nullptr
          ? rows.address - allocation->address
          : rows.address - (allocation = memory_.find_registered(rows.address))->original;
  const std::uint64_t height = rows.pitch == shape.width ? 1 : shape.height;
  const std::uint64_t width = shape.width * shape.height / height;
  for (std::uint64_t row = 0; row < std::min(height * shape.depth, kMaxRangesPerTask); ++row) {
    watch(task, *allocation, offset + row / height * rows.slice_pitch + row % height * rows.pitch,
          width, is_written, user);
  }
}

void HostHazards::watch(Timeline::Id task, const Allocation& allocation, std::uint64_t offset,
                        std::uint64_t bytes, bool is_written, std::string_view user) {
  const Address start = allocation.original != 0 ? allocation.original : allocation.address;
  WatchedRange range{.begin = start + offset,
                     .end = start + std::min(offset + bytes, allocation.bytes),
                     .forbids_reads = is_written ? 1U : 0U};
  choose_pages(range, allocation);
  if (range.pages_begin >= range.pages_end) return;
  range.warning = client_.keep_text(fmt::format(
      "hgemmsim: warning: the host {} {} before it has waited for {} that {} it. On a GPU, {}; "
      "synchronize with the stream or an event first\n",
      is_written ? "uses" : "overwrites", allocation.name, user, is_written ? "writes" : "reads",
      is_written ? "the old contents may still be there" : "the copy may take the new contents"));
  std::erase_if(pending_, [&](const PendingRange& other) { return other.range == range; });
  if (pending_.size() == kMaxWatchedRanges) pending_.erase(pending_.begin());
  pending_.push_back({task, range});
}

}  // namespace hgemmsim::cuda

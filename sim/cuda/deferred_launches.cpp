#include "sim/cuda/deferred_launches.hpp"

#include <algorithm>

#include "sim/cuda/capture.hpp"
#include "sim/functional/executor.hpp"

namespace hgemmsim::cuda {

void DeferredLaunches::add(std::shared_ptr<const Program> program, const Launch& launch,
                           int resident_blocks) {
  std::vector<Allocation*> reachable = pointed_to(launch.arguments, memory_);
  for (auto& [address, allocation] : memory_.allocations()) {
    if (allocation.is_variable && std::ranges::count(reachable, &allocation) == 0)
      reachable.push_back(&allocation);
  }
  Entry& entry = entries_.emplace_back(Entry{std::move(program), launch, resident_blocks});
  for (Allocation* allocation : reachable) {
    entry.versions.emplace_back(allocation->address, allocation->version);
    allocation->results = std::max(allocation->results, Allocation::Results::deferred);
  }
}

void DeferredLaunches::execute_all() {
  if (entries_.empty()) return;
  for (const Entry& entry : std::exchange(entries_, {})) execute(entry);
  for (auto& [address, allocation] : memory_.allocations()) {
    if (allocation.results == Allocation::Results::deferred)
      allocation.results = Allocation::Results::present;
  }
}

void DeferredLaunches::execute(const Entry& entry) {
  std::vector<Allocation*> allocations;
  bool is_intact = true;
  for (const auto& [address, version] : entry.versions) {
    Allocation* allocation = memory_.find(address);
    // The host can write pinned and managed memory without a CUDA call, so no version tracks it.
    is_intact &= allocation != nullptr && allocation->version == version && !allocation->is_freed &&
                 allocation->kind == Allocation::Kind::device;
    if (allocation != nullptr) allocations.push_back(allocation);
  }
  if (!is_intact) {
    for (Allocation* allocation : allocations) allocation->results = Allocation::Results::lost;
    return;
  }
  for (Allocation* allocation : allocations) allocation->known_digest.reset();
  run_untimed(
      *make_executor(*entry.program, entry.launch, regions_of(allocations), gpu_, Values::all),
      entry.resident_blocks);
}

}  // namespace hgemmsim::cuda

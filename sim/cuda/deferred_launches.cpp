#include "sim/cuda/deferred_launches.hpp"

#include <algorithm>
#include <ranges>
#include <set>

#include "sim/cuda/capture.hpp"
#include "sim/functional/executor.hpp"

namespace hgemmsim::cuda {
namespace {

void add_new_allocations(std::vector<Allocation*>& to, const std::vector<Allocation*>& more) {
  for (Allocation* allocation : more) {
    if (allocation != nullptr && std::ranges::count(to, allocation) == 0) to.push_back(allocation);
  }
}

}  // namespace

std::vector<Allocation*> DeferredLaunches::named_by(const Program& program, const Launch& launch) {
  std::vector<Allocation*> named = pointed_to(launch.arguments, memory_);
  for (const auto& [number, bank] : program.constant_banks)
    add_new_allocations(named, pointed_to(bank, memory_));
  for (const DeviceVariable& variable : program.device_variables)
    add_new_allocations(named, {memory_.find(variable.address)});
  return named;
}

void DeferredLaunches::add(std::shared_ptr<const Program> program, const Launch& launch,
                           int resident_blocks) {
  Entry& entry = entries_.emplace_back(Entry{std::move(program), launch, resident_blocks});
  for (Allocation* allocation : named_by(*entry.program, launch)) {
    entry.versions.emplace_back(allocation->address, allocation->version);
    allocation->results = std::max(allocation->results, Allocation::Results::deferred);
  }
}

void DeferredLaunches::abandon(const Program& program, const Launch& launch) {
  for (Allocation* allocation : named_by(program, launch))
    allocation->results = Allocation::Results::lost;
}

void DeferredLaunches::execute_for(const Program& program, const Launch& launch) {
  if (entries_.empty()) return;
  // An allocation may hold pointers to others, once its own contents are up to date.
  std::vector<Allocation*> reached = named_by(program, launch);
  for (std::size_t i = 0; i < reached.size() && !entries_.empty(); ++i) {
    if (reached[i]->results != Allocation::Results::present) execute_users(reached[i]->address);
    add_new_allocations(reached, pointed_to(reached[i]->data(), memory_));
  }
}

void DeferredLaunches::execute_users(Address allocation) {
  std::set<Address> used = {allocation};
  std::vector<bool> chosen(entries_.size());
  for (std::size_t i = entries_.size(); i-- > 0;) {
    const auto addresses = entries_[i].versions | std::views::keys;
    chosen[i] = std::ranges::any_of(addresses, [&](Address one) { return used.contains(one); });
    if (chosen[i]) used.insert(addresses.begin(), addresses.end());
  }
  std::vector<Entry> all = std::exchange(entries_, {});
  for (std::size_t i = 0; i < all.size(); ++i) {
    if (chosen[i]) continue;
    for (const Address address : all[i].versions | std::views::keys) used.erase(address);
    entries_.push_back(std::move(all[i]));
  }
  for (std::size_t i = 0; i < all.size(); ++i) {
    if (chosen[i]) execute(all[i]);
  }
  for (const Address address : used) {
    Allocation* complete = memory_.find(address);
    if (complete != nullptr && complete->results == Allocation::Results::deferred)
      complete->results = Allocation::Results::present;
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
  if (!is_intact ||
      std::ranges::count(allocations, Allocation::Results::lost, &Allocation::results) != 0) {
    for (Allocation* allocation : allocations) allocation->results = Allocation::Results::lost;
  }
  if (!is_intact) return;
  for (Allocation* allocation : allocations) allocation->known_digest.reset();
  run_untimed(
      *make_executor(*entry.program, entry.launch, regions_of(allocations), gpu_, Values::all),
      entry.resident_blocks);
}

}  // namespace hgemmsim::cuda

#include "sim/timing/memory/page_table.hpp"

#include <algorithm>
#include <bit>
#include <tuple>

#include "sim/timing/gpc_layout.hpp"

namespace hgemmsim::timing {

PageTable::PageTable(const GpuConfig& gpu)
    : gpu_(gpu),
      page_shift_(std::countr_zero<unsigned>(gpu.chiplets.page_bytes / gpu.cache.line_bytes)),
      chiplet_partitions_(gpu.l2.partitions / gpu.chiplets.count) {
  for (const int gpc : gpc_of_each_sm(gpu.sm))
    chiplet_of_sm_.push_back(gpc % gpu.l2.partitions / chiplet_partitions_);
}

void PageTable::place_new_pages(std::span<const std::span<MemoryRequest>> by_sm) {
  if (gpu_.chiplets.placement != PagePlacement::first_touch) return;
  std::vector<std::tuple<Cycle, std::size_t, std::uint64_t>> touches;
  for (std::size_t sm = 0; sm < by_sm.size(); ++sm) {
    for (const MemoryRequest& request : by_sm[sm]) {
      if (!touched_.contains(page_of(request.line)))
        touches.emplace_back(request.time, sm, page_of(request.line));
    }
  }
  std::ranges::sort(touches);
  for (const auto& [time, sm, page] : touches) touched_.try_emplace(page, chiplet_of_sm_[sm]);
}

void PageTable::move_to_page(std::uint64_t line, LineHome& home) const {
  const auto chiplet = gpu_.chiplets.placement == PagePlacement::first_touch
                           ? touched_.at(page_of(line))
                           : static_cast<std::uint32_t>(page_of(line) % gpu_.chiplets.count);
  const std::uint32_t partition = home.channel % gpu_.l2.partitions;
  home.channel += chiplet * chiplet_partitions_ + partition % chiplet_partitions_ - partition;
}

}  // namespace hgemmsim::timing

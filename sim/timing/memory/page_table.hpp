#pragma once

#include <span>
#include <unordered_map>
#include <vector>

#include "sim/timing/memory/address_map.hpp"
#include "sim/timing/memory/request.hpp"

namespace hgemmsim::timing {

/// The placement of whole pages in the DRAM of single chiplets.
class PageTable {
 public:
  /// Whether the GPU places pages, in place of interleaving its lines over all channels.
  static bool is_needed(const GpuConfig& gpu) {
    return gpu.chiplets.count > 1 && gpu.chiplets.placement != PagePlacement::interleaved;
  }

  explicit PageTable(const GpuConfig& gpu);

  /// Under first_touch, gives each new page to the chiplet of the earliest request for it.
  void place_new_pages(std::span<const std::span<MemoryRequest>> by_sm);

  /// Moves a line to the corresponding DRAM channel of its page's chiplet.
  void move_to_page(std::uint64_t line, LineHome& home) const;

 private:
  std::uint64_t page_of(std::uint64_t line) const { return line >> page_shift_; }

  const GpuConfig& gpu_;
  int page_shift_;
  std::uint32_t chiplet_partitions_;  ///< The L2 partitions of one chiplet.
  std::vector<std::uint32_t> chiplet_of_sm_;
  std::unordered_map<std::uint64_t, std::uint32_t> touched_;  ///< The chiplet of each page.
};

}  // namespace hgemmsim::timing

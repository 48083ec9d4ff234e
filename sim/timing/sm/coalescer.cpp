#include "sim/timing/sm/coalescer.hpp"

#include <algorithm>
#include <span>
#include <utility>

namespace hgemmsim::timing {
namespace {

/// Counts the addresses from `base`, and keeps the bits of `mask`. Returns whether
/// that changed `offsets`.
bool rebase(const LaneAddresses& addresses, std::uint64_t base, std::uint64_t mask,
            LaneAddresses& __restrict offsets) {
  std::uint64_t difference = 0;
  for (int lane = 0; lane < kWarpSize; ++lane) {
    const std::uint64_t offset = (addresses[lane] - base) & mask;
    difference |= std::exchange(offsets[lane], offset) ^ offset;
  }
  return difference != 0;
}

/// The number of a line below `first_line` wraps around, and adding the base undoes that.
void append_moved(const std::vector<LineAccess>& pattern, std::uint64_t first_line,
                  std::vector<LineAccess>& lines) {
  const std::size_t start = lines.size();
  lines.insert(lines.end(), pattern.begin(), pattern.end());
  for (LineAccess& line : std::span(lines).subspan(start)) line.line += first_line;
}

}  // namespace

[[gnu::noinline]] int coalesce(WarpAddresses addresses, WarpMask lanes,
                               std::vector<LineAccess>& lines, LineGeometry geometry) {
  std::array<std::uint64_t, kMaxWarpSize> found;
  std::array<SectorMask, kMaxWarpSize> sectors{};
  const std::uint64_t sector_start = ~(geometry.sector_bytes() - std::uint64_t{1});
  std::ptrdiff_t count = 0;
  std::ptrdiff_t current = 0;
  std::uint64_t highest = 0;
  std::uint64_t previous_sector = ~std::uint64_t{0};
  for_each_bit(lanes, [&](int lane) {
    const std::uint64_t sector = addresses[lane] & sector_start;
    if (sector == previous_sector) return;
    previous_sector = sector;
    const std::uint64_t line = geometry.line_of(sector);
    if (count == 0 || found[current] != line) {
      // Addresses mostly rise with the lane, and then there is nothing to search.
      current = line > highest
                    ? count
                    : std::find(found.begin(), found.begin() + count, line) - found.begin();
      if (current == count) found[count++] = line;
      highest = std::max(highest, line);
    }
    sectors[current] |= 1 << geometry.sector_of(sector);
  });
  int total = 0;
  for (std::ptrdiff_t i = 0; i < count; ++i) {
    lines.push_back({found[i], sectors[i]});
    total += sector_count(sectors[i]);
  }
  return total;
}

int Coalescer::coalesce(const LaneAddresses& addresses, LaneMask lanes,
                        std::vector<LineAccess>& lines) {
  if (lanes == 0) return 0;
  const std::uint64_t first = addresses[std::countr_zero(lanes)];
  const std::uint64_t line = geometry_.line_of(first);
  Pattern& pattern = patterns_[geometry_.sector_of(first)];
  const bool is_new = rebase(addresses, geometry_.address_of(line),
                             ~(geometry_.sector_bytes() - std::uint64_t{1}), pattern.offsets);
  if (std::exchange(pattern.lanes, lanes) != lanes || is_new) {
    pattern.lines.clear();
    pattern.sectors = timing::coalesce(pattern.offsets, lanes, pattern.lines, geometry_);
  }
  append_moved(pattern.lines, line, lines);
  return pattern.sectors;
}

int CopySplitter::split(const LaneAddresses& from, const LaneAddresses& to, LaneMask lanes,
                        std::vector<LineAccess>& lines) {
  if (lanes == 0) return 0;
  const int first = std::countr_zero(lanes);
  const bool new_sources =
      rebase(from, geometry_.address_of(geometry_.line_of(from[first])), ~std::uint64_t{0}, from_);
  const bool new_targets =
      rebase(to, geometry_.address_of(geometry_.line_of(to[first])), ~std::uint64_t{0}, to_);
  if (std::exchange(lanes_, lanes) != lanes || new_sources || new_targets) analyse();
  append_moved(requests_, geometry_.line_of(from[first]), lines);
  return sectors_;
}

[[gnu::noinline]] void CopySplitter::analyse() {
  const LineGeometry geometry = geometry_;  // A copy stays in registers across the stores below.
  const unsigned half_sector = geometry.sector_bytes() / 2;
  const unsigned last_sector = geometry.sectors() - 1;
  struct Route {
    std::uint64_t from_line, to_line;
    unsigned swap, written;
    /// Bit r: a rotation by r fits all its lanes. Bit 4 + x: so does an exclusive or with x.
    unsigned fits;
  };
  std::array<Route, kWarpSize> routes;
  requests_.clear();
  sectors_ = 0;
  for_each_bit(lanes_, [&](int lane) {
    const unsigned source = geometry.sector_of(from_[lane]);
    const unsigned target = geometry.sector_of(to_[lane]);
    const Route own{
        geometry.line_of(from_[lane]), geometry.line_of(to_[lane]),
        static_cast<unsigned>(from_[lane] ^ to_[lane]) & half_sector, 0,
        1U << ((target - source) & last_sector) | 1U << (kSectorsPerLine + (target ^ source))};
    std::size_t chosen = requests_.size();
    unsigned written = 0;
    for (std::size_t i = requests_.size(); i-- > 0;) {
      const Route& route = routes[i];
      if (route.from_line != own.from_line || route.to_line != own.to_line) continue;
      written |= route.written;
      if (route.swap == own.swap && (route.fits & own.fits) != 0) chosen = i;
    }
    if (chosen == requests_.size()) {
      routes[chosen] = own;
      requests_.push_back({own.from_line, 0});
    }
    routes[chosen].fits &= own.fits;
    routes[chosen].written |= 1U << target;
    requests_[chosen].sectors |= 1U << source;
    sectors_ += (written >> target & 1) == 0 ? 1 : 0;
  });
}

}  // namespace hgemmsim::timing

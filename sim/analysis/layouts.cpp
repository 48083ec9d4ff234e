#include "sim/analysis/layouts.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "sim/report/figures.hpp"

namespace hgemmsim::analysis {
namespace {

/// Candidate row pitches for the array, the likeliest first.
std::vector<std::uint64_t> likely_pitches(const WarpAccess& conflict, int banks) {
  const LaneMask colliding = wavefronts_of(conflict, banks).colliding;
  std::int64_t distance = 0;
  for_each_bit(colliding, [&](int lane) {
    distance = std::gcd<std::int64_t, std::int64_t>(
        distance, conflict.addresses[lane] - conflict.addresses[std::countr_zero(colliding)]);
  });
  return {lane_stride(conflict), static_cast<std::uint64_t>(distance),
          static_cast<std::uint64_t>(banks * kWordBytes)};
}

/// Paddings and swizzles of these rows, the simplest first.
std::vector<Layout> variations(const Layout& plain, std::uint64_t span) {
  std::vector<Layout> layouts;
  for (std::uint64_t padding = plain.chunk; padding < span && padding <= plain.pitch;
       padding += plain.chunk)
    layouts.emplace_back(plain).padding = padding;
  for (std::uint64_t period = 2;
       plain.pitch / plain.chunk % period == 0 && period * plain.chunk <= span; period *= 2) {
    for (std::uint64_t rows = 1; rows <= 8; rows *= 2) {
      layouts.emplace_back(plain).period = period;
      layouts.back().rows = rows;
    }
  }
  return layouts;
}

Cost cost_under(const Layout& layout, std::span<const CountedAccess> array, int banks) {
  Cost total;
  for (const auto& [access, count] : array) {
    const Cost one = cost_of(layout.applied_to(access), banks);
    total += {one.actual * count, one.ideal * count};
  }
  return total;
}

}  // namespace

WarpAccess Layout::applied_to(WarpAccess access) const {
  for_each_bit(access.lanes, [&](int lane) {
    const std::uint64_t row = (access.addresses[lane] - base) / pitch;
    const std::uint64_t column = (access.addresses[lane] - base) % pitch;
    access.addresses[lane] =
        base + row * (pitch + padding) + (column ^ row / rows % period * chunk);
  });
  return access;
}

std::string Layout::instruction() const {
  if (padding != 0) return fmt::format("Pad each row of {} bytes to {}", pitch, pitch + padding);
  return fmt::format("Swizzle each row of {} bytes, moving {} c to c ^ (row{} % {})", pitch,
                     chunk == kWordBytes ? "word" : fmt::format("{}-byte chunk", chunk),
                     rows == 1 ? "" : fmt::format(" / {}", rows), period);
}

std::string Layout::advice() const {
  if (after.excess() == 0)
    return instruction() + ". On the bank model, that frees the array of conflicts.";
  return fmt::format("{}. On the bank model, that saves {} of the array's extra wavefronts.",
                     instruction(), percent(1 - share(after.excess(), before.excess())));
}

std::vector<Layout> suggest_layouts(const WarpAccess& conflict,
                                    std::span<const CountedAccess> array, int banks) {
  constexpr std::uint64_t kShortestRow = 32;
  Layout plain{.base = UINT64_MAX, .pitch = 1, .chunk = kWordBytes};
  for (const CountedAccess& next : array) {
    const WarpAccess& access = next.access;
    plain.chunk = std::max<std::uint64_t>(plain.chunk, access.bytes);
    for_each_bit(access.lanes,
                 [&](int lane) { plain.base = std::min(plain.base, access.addresses[lane]); });
  }
  plain.base -= plain.base % plain.chunk;
  plain.before = plain.after = cost_under(plain, array, banks);
  if (plain.before.excess() == 0) return {};

  const auto is_poor = [](const Layout& layout) {
    return 2 * layout.after.excess() > layout.before.excess();
  };
  std::vector<Layout> best(2, plain);
  for (const std::uint64_t pitch : likely_pitches(conflict, banks)) {
    if (pitch < kShortestRow || pitch % plain.chunk != 0) continue;
    plain.pitch = pitch;
    for (Layout& layout : variations(plain, banks * kWordBytes)) {
      Layout& rival = best[layout.padding != 0 ? 0 : 1];
      // A layout for the likelier pitch is easier to apply than a better one for another pitch.
      if (rival.after.excess() == 0 || (rival.pitch != pitch && !is_poor(rival))) continue;
      layout.after = cost_under(layout, array, banks);
      if (layout.after.actual < rival.after.actual) rival = layout;
    }
  }
  std::erase_if(best, is_poor);
  std::ranges::stable_sort(best, {}, [](const Layout& layout) { return layout.after.actual; });
  return best;
}

}  // namespace hgemmsim::analysis

#include "validate/launch_matching.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <functional>
#include <map>
#include <set>
#include <span>

#include "sim/base/text.hpp"
#include "sim/cuda/journal.hpp"
#include "sim/workload/blas_kernels.hpp"
#include "sim/workload/kernel_code.hpp"

namespace hgemmsim {
namespace {

using MatchKind = LaunchMatch::Kind;

/// What is aligned: a launch of the program's own, or a run of consecutive calls of cuBLAS.
struct MatchUnit {
  LaunchRange launches;
  std::string kernel, kernel_and_shape;  ///< Both are empty for cuBLAS.
  std::vector<LaunchRange> calls;
};
using MatchUnits = std::span<const MatchUnit>;

bool has_any_part(const std::string& name, std::initializer_list<std::string_view> parts) {
  const std::string lower = to_lower(name);
  return std::ranges::any_of(
      parts, [&](std::string_view part) { return lower.find(part) != std::string::npos; });
}

bool is_our_blas_kernel(const ProgramLaunch& launch) { return is_blas_kernel(launch.kernel); }

/// Whether the name is like those that a profiler shows for NVIDIA's cuBLAS.
bool is_named_like_cublas(const std::string& kernel) {
  return has_any_part(kernel, {"cublas", "nvjet", "xmma", "gemm", "gemv", "splitk", "cutlass"}) &&
         !has_any_part(kernel, {"cudnn"});
}

/// A kernel that sums the partial results of a split K belongs to the call before it.
bool ends_a_call(const ProgramLaunch& launch) {
  const std::string name = cuda::short_kernel_name(launch.kernel);
  return has_any_part(name.substr(0, name.find('<')), {"reduce", "reduction", "epilogue"});
}

std::vector<MatchUnit> match_units(const std::vector<ProgramLaunch>& launches,
                                   const std::function<bool(const ProgramLaunch&)>& is_blas) {
  std::vector<MatchUnit> units;
  for (std::size_t i = 0; i < launches.size(); ++i) {
    const ProgramLaunch& launch = launches[i];
    if (!is_blas(launch)) {
      // The mangled name of an unnamed namespace differs from one build to the next.
      const std::string kernel = demangle(launch.kernel);
      units.push_back({{i, 1}, kernel, fmt::format("{} {} {}", kernel, launch.grid, launch.block)});
      continue;
    }
    if (units.empty() || units.back().calls.empty()) units.push_back({{i, 0}});
    MatchUnit& run = units.back();
    if (run.calls.empty() || !ends_a_call(launch)) run.calls.push_back({i, 0});
    ++run.launches.count;
    ++run.calls.back().count;
  }
  return units;
}

/// Calls `on_pair` for units with equal keys, and `on_gap` for those between the pairs. After a
/// difference, the next pair is the one that skips the fewest units.
void align_units(MatchUnits measured, MatchUnits simulated, std::string MatchUnit::*key,
                 const std::function<void(const MatchUnit&, const MatchUnit&)>& on_pair,
                 const std::function<void(MatchUnits, MatchUnits)>& on_gap) {
  std::map<std::string_view, std::vector<std::size_t>> places;
  for (std::size_t i = 0; i < measured.size(); ++i) places[measured[i].*key].push_back(i);
  for (std::size_t m = 0, s = 0; m < measured.size() || s < simulated.size(); ++m, ++s) {
    std::size_t next_m = measured.size();
    std::size_t next_s = simulated.size();
    for (std::size_t i = s; i < simulated.size() && i + m < next_s + next_m; ++i) {
      const std::vector<std::size_t>& candidates = places[simulated[i].*key];
      const auto found = std::ranges::lower_bound(candidates, m);
      if (found == candidates.end() || i + *found >= next_s + next_m) continue;
      next_m = *found;
      next_s = i;
    }
    if (next_m > m || next_s > s)
      on_gap(measured.subspan(m, next_m - m), simulated.subspan(s, next_s - s));
    m = next_m;
    s = next_s;
    if (m < measured.size()) on_pair(measured[m], simulated[s]);
  }
}

}  // namespace

std::vector<LaunchMatch> match_launches(const std::vector<ProgramLaunch>& measured,
                                        const std::vector<ProgramLaunch>& simulated) {
  std::set<std::string> simulated_kernels;
  for (const ProgramLaunch& launch : simulated) simulated_kernels.insert(demangle(launch.kernel));
  const bool uses_blas = std::ranges::any_of(simulated, is_our_blas_kernel);
  const auto is_nvidias = [&](const ProgramLaunch& launch) {
    return uses_blas && !simulated_kernels.contains(demangle(launch.kernel)) &&
           is_named_like_cublas(launch.kernel);
  };

  std::vector<LaunchMatch> matches;
  const auto add_pair = [&](const MatchUnit& real, const MatchUnit& ours) {
    if (real.calls.empty() || real.calls.size() != ours.calls.size()) {
      const MatchKind own =
          real.kernel_and_shape == ours.kernel_and_shape ? MatchKind::same : MatchKind::other_shape;
      matches.push_back(
          {real.calls.empty() ? own : MatchKind::cublas_calls, real.launches, ours.launches});
      return;
    }
    for (std::size_t i = 0; i < real.calls.size(); ++i)
      matches.push_back({MatchKind::cublas, real.calls[i], ours.calls[i]});
  };
  const auto add_unmatched = [&](MatchUnits real, MatchUnits ours) {
    for (const MatchUnit& unit : real) matches.push_back({MatchKind::only_measured, unit.launches});
    for (const MatchUnit& unit : ours)
      matches.push_back({MatchKind::only_simulated, {}, unit.launches});
  };
  align_units(match_units(measured, is_nvidias), match_units(simulated, is_our_blas_kernel),
              &MatchUnit::kernel_and_shape, add_pair, [&](MatchUnits real, MatchUnits ours) {
                align_units(real, ours, &MatchUnit::kernel, add_pair, add_unmatched);
              });
  return matches;
}

}  // namespace hgemmsim

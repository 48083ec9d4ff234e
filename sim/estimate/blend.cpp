#include "sim/estimate/blend.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>

#include "sim/report/figures.hpp"

namespace hgemmsim::estimate {
namespace {

using Counter = std::uint64_t Counters::*;
using InstructionCount = std::uint64_t InstructionStatistics::*;

constexpr std::array kTraffic = {&Counters::l2_sectors,      &Counters::l2_hit_sectors,
                                 &Counters::l2_miss_sectors, &Counters::l2_cross_partition_sectors,
                                 &Counters::dram_read_bytes, &Counters::dram_write_bytes,
                                 &Counters::dram_row_hits,   &Counters::dram_row_misses};

/// Each count of an instruction, and the counter that is its sum, if one is.
constexpr auto kInstructionCounts = std::to_array<std::pair<InstructionCount, Counter>>(
    {{&InstructionStatistics::executions, &Counters::warp_instructions},
     {&InstructionStatistics::active_lanes, &Counters::thread_instructions},
     {&InstructionStatistics::enabled_lanes, &Counters::enabled_thread_instructions},
     {&InstructionStatistics::divergent_branches, &Counters::divergent_branches},
     {&InstructionStatistics::shared_wavefronts, &Counters::shared_wavefronts},
     {&InstructionStatistics::shared_wavefronts_ideal, &Counters::shared_wavefronts_ideal},
     {&InstructionStatistics::global_sectors, nullptr}});

constexpr int kSelected = static_cast<int>(Stall::selected);

std::uint64_t to_count(double value) { return std::llround(std::max(value, 0.0)); }

class Blend {
 public:
  Blend(std::span<const Term> terms, const GpuConfig& gpu) : terms_(terms), gpu_(gpu) {}

  Statistics result() && {
    blend_times();
    blend_counters();
    blend_instructions();
    blend_stalls();
    fill_slots();
    blend_utilisation();
    return std::move(result_);
  }

 private:
  template <class Figure>
  double sum(double Term::*weight, Figure figure) const {
    double total = 0;
    for (const Term& term : terms_) {
      if (term.*weight != 0)
        total += term.*weight * static_cast<double>(std::invoke(figure, term.statistics));
    }
    return total;
  }

  void blend_times() {
    result_.active_cycles = std::llround(sum(&Term::time, &Statistics::active_cycles));
    // The lead of the fastest GPC can shrink from one sample to the next, but not below nothing.
    result_.cycles = std::max<Cycle>(std::llround(sum(&Term::time, &Statistics::cycles)),
                                     result_.active_cycles + gpu_.launch.overhead);
    result_.time_us = sum(&Term::time, &Statistics::time_us);
    result_.back_to_back_us = sum(&Term::time, &Statistics::back_to_back_us);
    const double active_us = sum(&Term::time, [](const Statistics& one) {
      return share(one.active_cycles, one.sm_clock_mhz);
    });
    result_.sm_clock_mhz = std::round(share(result_.active_cycles, active_us) * 1000) / 1000;
  }

  void blend_counters() {
    const auto total = [&](Counter counter) {
      const bool is_traffic = std::ranges::count(kTraffic, counter) != 0;
      return sum(is_traffic ? &Term::traffic : &Term::work,
                 [&](const Statistics& one) { return one.counters.*counter; });
    };
    Counters& counters = result_.counters;
#define HGEMMSIM_COUNTER(name, unit, nsight_metric, meaning) \
  counters.name = to_count(total(&Counters::name));
#include "sim/timing/counters.def"
#undef HGEMMSIM_COUNTER
    // If a line takes one of a pair below 0, the other gives way.
    for (const auto& [hits, misses] :
         {std::pair{&Counters::l1_hit_sectors, &Counters::l1_miss_sectors},
          std::pair{&Counters::l2_hit_sectors, &Counters::l2_miss_sectors},
          std::pair{&Counters::dram_row_hits, &Counters::dram_row_misses}}) {
      const std::uint64_t both = to_count(total(hits) + total(misses));
      counters.*misses = std::min(counters.*misses, both);
      counters.*hits = both - counters.*misses;
    }
  }

  void blend_instructions() {
    result_.instructions = terms_[0].statistics.instructions;
    for (const auto& [count, counter] : kInstructionCounts) {
      std::uint64_t total = 0;
      for (std::size_t pc = 0; pc < result_.instructions.size(); ++pc) {
        total += result_.instructions[pc].*count =
                     to_count(sum(&Term::work, [&, field = count](const Statistics& one) {
                       return one.instructions[pc].*field;
                     }));
      }
      if (counter != nullptr) result_.counters.*counter = total;
    }
  }

  /// Each execution stalls as in the first term, and all are stretched to the blended total. A line
  /// through each instruction's own stalls would magnify their noise.
  void blend_stalls() {
    const std::vector<InstructionStatistics>& trusted = terms_[0].statistics.instructions;
    const auto stalled = [&](std::size_t pc, int reason) {
      return reason == kSelected ? 0
                                 : share(trusted[pc].warp_cycles[reason], trusted[pc].executions) *
                                       static_cast<double>(result_.instructions[pc].executions);
    };
    double total = 0;
    for (std::size_t pc = 0; pc < trusted.size(); ++pc) {
      for (int reason = 0; reason < kStallCount; ++reason) total += stalled(pc, reason);
    }
    Counters& counters = result_.counters;
    const double stretch = share(
        static_cast<double>(counters.warp_cycles) - static_cast<double>(counters.warp_instructions),
        total);
    for (std::size_t pc = 0; pc < trusted.size(); ++pc) {
      InstructionStatistics& one = result_.instructions[pc];
      for (int reason = 0; reason < kStallCount; ++reason) {
        one.warp_cycles[reason] =
            reason == kSelected ? one.executions : to_count(stretch * stalled(pc, reason));
        result_.warp_cycles[reason] += one.warp_cycles[reason];
      }
    }
    counters.warp_cycles = std::reduce(result_.warp_cycles.begin(), result_.warp_cycles.end());
    const double occupied = sum(&Term::work, [](const Statistics& one) {
      return share(one.counters.warp_cycles, one.achieved_warps_per_sm);
    });
    result_.achieved_warps_per_sm = share(counters.warp_cycles, occupied);
  }

  void fill_slots() {
    Counters& counters = result_.counters;
    const double schedulers = gpu_.sm.count * gpu_.sm.sub_cores;
    const auto beyond = [&](Cycle cycles, std::uint64_t used) {
      return to_count(static_cast<double>(cycles) * schedulers - static_cast<double>(used));
    };
    counters.issued_slots = counters.warp_instructions;
    counters.stalled_slots =
        std::min(counters.stalled_slots, beyond(result_.active_cycles, counters.issued_slots));
    counters.idle_slots = beyond(result_.cycles, counters.issued_slots + counters.stalled_slots);
  }

  void blend_utilisation() {
    const auto busy = [&](double Term::*weight, auto unit) {
      const double cycles = sum(weight, [&](const Statistics& one) {
        return std::invoke(unit, one.utilisation) * static_cast<double>(one.active_cycles);
      });
      return std::clamp(share(cycles, result_.active_cycles), 0.0, 1.0);
    };
    Utilisation& use = result_.utilisation;
    for (const auto unit : {&Utilisation::issue, &Utilisation::l1_and_shared})
      use.*unit = busy(&Term::work, unit);
    for (const auto unit : {&Utilisation::crossbar, &Utilisation::l2, &Utilisation::dram})
      use.*unit = busy(&Term::traffic, unit);
    for (int pipe = 0; pipe < kPipeCount; ++pipe)
      use.pipes[pipe] = busy(&Term::work, [&](const Utilisation& one) { return one.pipes[pipe]; });
  }

  std::span<const Term> terms_;
  const GpuConfig& gpu_;
  Statistics result_;
};

}  // namespace

Statistics blend(std::span<const Term> terms, const GpuConfig& gpu) {
  return Blend(terms, gpu).result();
}

}  // namespace hgemmsim::estimate

#include "sim/lab/measures.hpp"

#include <algorithm>

namespace hgemmsim::lab {
namespace {

constexpr auto kMeasures = std::to_array<Measure>({
    {"cycles", "Cycles", "/cycles"},
    {"time_us", "Time, in µs", "/time_us"},
    {"back_to_back_us", "Time back to back, in µs", "/back_to_back_us"},
    {"active_cycles", "Cycles without the launch overhead", "/active_cycles"},
    {"instructions", "Warp instructions", "/counters/warp_instructions"},
    {"active_lanes", "Active lanes, on average", "/counters/thread_instructions",
     "/counters/warp_instructions"},
    {"splits", "Branches that split a warp", "/counters/divergent_branches"},
    {"wavefronts", "Wavefronts of shared memory", "/counters/shared_wavefronts"},
    {"sectors", "Sectors that global loads ask for", "/counters/global_load_sectors"},
    {"multiply_adds", "Multiply-adds of the tensor cores", "/counters/tensor_multiply_adds"},
    {"dram_bytes", "Bytes read from DRAM", "/counters/dram_read_bytes"},
    {"warps_per_sm", "Warps that an SM holds", "/occupancy/warps_per_sm"},
    {"registers", "Registers of a thread", "/launch/registers"},
    {"local_bytes", "Bytes of local memory of a thread", "/launch/local_bytes"},
    {"shared_bytes", "Bytes of shared memory of a block", "/launch/dynamic_shared_bytes", "",
     "/launch/static_shared_bytes"},
    {"relative_error", "Relative error of the product", "/check/relative_error"},
});

std::optional<double> number_at(const Json& report, std::string_view place) {
  const Json::json_pointer pointer{std::string(place)};
  if (!report.contains(pointer) || !report[pointer].is_number()) return std::nullopt;
  return report[pointer].get<double>();
}

}  // namespace

std::optional<double> Measure::in(const Json& report) const {
  const std::optional<double> value = number_at(report, pointer);
  if (value && !addend.empty()) return *value + number_at(report, addend).value_or(0);
  if (!value || divisor.empty()) return value;
  const double whole = number_at(report, divisor).value_or(0);
  return whole > 0 ? std::optional(*value / whole) : std::nullopt;
}

std::span<const Measure> measures() { return kMeasures; }

const Measure* find_measure(std::string_view name) {
  const auto found = std::ranges::find(kMeasures, name, &Measure::name);
  return found != kMeasures.end() ? &*found : nullptr;
}

}  // namespace hgemmsim::lab

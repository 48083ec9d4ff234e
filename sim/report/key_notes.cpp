#include "sim/report/key_notes.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <optional>

#include "sim/base/text.hpp"
#include "sim/config/key_value.hpp"
#include "sim/config/scheduler_policy.hpp"
#include "sim/isa/operand_access.hpp"
#include "sim/report/figures.hpp"
#include "sim/report/summary.hpp"
#include "sim/report/units.hpp"
#include "sim/timing/sm/operation.hpp"

namespace hgemmsim {
namespace {

/// Looks for the reason why one changed key does not act.
class KeyReview {
 public:
  KeyReview(const Report& report, const Key& key, const Key& before)
      : report_(report), gpu_(report.gpu), key_(key), before_(before) {}

  std::optional<KeyNote> note() const {
    if (auto found = for_unused_part()) return found;
    if (auto found = for_same_instruction_costs()) return found;
    if (auto found = for_same_occupancy()) return found;
    return for_idle_unit();
  }

 private:
  KeyNote no_effect(std::string_view why, std::string capped_by = "") const {
    return {key_.name, fmt::format("has no effect: {}", why), std::move(capped_by)};
  }
  KeyNote capped(const std::string& by, std::string_view why) const {
    return {key_.name, fmt::format("is capped by {}: {}", by, why), by};
  }
  bool is_in(std::string_view prefix) const { return key_.name.starts_with(prefix); }

  bool is_faster() const {
    const double change = number_in(key_).value_or(0) - number_in(before_).value_or(0);
    return key_.faster == (change > 0 ? Faster::larger : Faster::smaller);
  }

  bool executes(const std::function<bool(const Instruction&)>& is_wanted) const {
    const std::vector<InstructionStatistics>& statistics = report_.statistics.instructions;
    for (std::size_t pc = 0; pc < statistics.size(); ++pc) {
      if (statistics[pc].executions > 0 && is_wanted(report_.program.instructions[pc])) return true;
    }
    return false;
  }
  bool executes(Opcode opcode) const {
    return executes([opcode](const Instruction& one) { return one.opcode == opcode; });
  }

  /// The GPU with this key, a number, as it was.
  GpuConfig without_the_change() const {
    GpuConfig gpu = gpu_;
    const std::vector<Key> keys = keys_of(gpu);
    assign(*std::ranges::find(keys, key_.name, &Key::name),
           {.kind = YamlValue::Kind::scalar, .text = value_text(before_)});
    return gpu;
  }

  std::optional<KeyNote> for_unused_part() const {
    if (key_.affects == Affects::programs) {
      if (report_.statistics.counters.remote_sectors > 0) return std::nullopt;
      return KeyNote{
          key_.name,
          "acts on whole programs under exec, and leaves the time of this launch as it is"};
    }
    if (key_.name == "chiplets.page_size" && gpu_.chiplets.count > 1 &&
        gpu_.chiplets.placement == PagePlacement::interleaved)
      return no_effect("chiplets.placement is interleaved", "chiplets.placement");
    if (is_in("tlb.") && key_.name != "tlb.enabled" && !gpu_.tlb.enabled)
      return no_effect("tlb.enabled is false", "tlb.enabled");
    if (is_in("chiplets.") && key_.name != "chiplets.count" && gpu_.chiplets.count == 1)
      return no_effect("chiplets.count is 1", "chiplets.count");
    if (is_in("l2.link_") && gpu_.l2.partitions == gpu_.chiplets.count)
      return no_effect("no two L2 partitions share a die", "l2.partitions");
    if (is_in("sm.two_level_") &&
        scheduler_names()[static_cast<int>(gpu_.sm.scheduler)] != "two_level")
      return no_effect("sm.scheduler is not two_level", "sm.scheduler");
    const Counters& counters = report_.statistics.counters;
    if (is_in("dram.") && counters.dram_read_bytes + counters.dram_write_bytes == 0)
      return no_effect("no access of this launch reaches DRAM");
    if (key_.feature == Feature::clusters)
      return report_.launch.cluster.count() > 1
                 ? std::nullopt
                 : std::optional(no_effect("the launch has no clusters"));
    if (key_.feature &&
        !executes([&](const Instruction& one) { return feature_of(one) == key_.feature; }))
      return no_effect(
          fmt::format("the kernel executes no {} instruction", feature_name(*key_.feature)));
    return std::nullopt;
  }

  bool changes_instruction_costs() const {
    const auto costs = [](const timing::Operation& one) {
      return std::tuple(one.stall, one.occupancy, one.latency, one.port, one.wgmma.cycles,
                        one.wgmma.step_cycles);
    };
    const auto now = timing::decode_operations(report_.program, gpu_);
    const auto before = timing::decode_operations(report_.program, without_the_change());
    for (std::size_t pc = 0; pc < report_.statistics.instructions.size(); ++pc) {
      if (report_.statistics.instructions[pc].executions > 0 && costs(now[pc]) != costs(before[pc]))
        return true;
    }
    return false;
  }

  /// The timing keys of the pipes and tensor cores act only through what each instruction costs.
  /// The cost of a tcgen05 product also depends on its operands' values.
  std::optional<KeyNote> for_same_instruction_costs() const {
    if (!(is_in("pipes.") || is_in("tensor.")) || key_.affects != Affects::timing ||
        executes(Opcode::tcgen05_mma) || (is_in("tensor.units") && number_in(before_) == 0) ||
        changes_instruction_costs())
      return std::nullopt;
    if (is_in("pipes.")) return no_effect("no instruction of the kernel takes another time for it");
    const bool has_mma = executes(Opcode::mma);
    if (!has_mma && !executes(Opcode::wgmma))
      return no_effect("the kernel does not use the tensor cores");
    if (is_in("tensor.pipeline_depth"))
      return no_effect("it applies to mma.sync, and wgmma has wgmma.latency");
    if (is_in("tensor.operand_bytes_per_cycle")) {
      return has_mma ? capped("tensor.units",
                              "the arithmetic of an mma takes at least as long as its operands")
                     : no_effect("it applies to mma.sync, and wgmma reads shared memory");
    }
    if (is_in("tensor.rates.") || is_in("tensor.port"))
      return no_effect("no product of the kernel takes another time for it");
    return has_mma ? capped("tensor.operand_bytes_per_cycle",
                            "an mma takes at least as long to read its operands as to compute")
                   : capped("shared.banks",
                            "a wgmma takes at least as long to read its operands as to compute");
  }

  std::optional<KeyNote> for_same_occupancy() const {
    const std::uint64_t blocks = report_.launch.grid.count();
    if (key_.name == "sm.count" && is_faster() && blocks <= number_in(before_))
      return KeyNote{key_.name, fmt::format("adds only idle SMs: the launch has {}",
                                            counted(blocks, "block"))};
    if (!is_in("sm.") || key_.resource != ResourceGroup::occupancy || !is_faster())
      return std::nullopt;
    int before = 0;
    try {
      before =
          compute_occupancy(without_the_change(), report_.program, report_.launch).blocks_per_sm;
    } catch (const InputError&) {
      return std::nullopt;  // The block did not fit before.
    }
    if (blocks <= 1ULL * before * gpu_.sm.count)
      return no_effect("all blocks of the launch were resident already");
    if (before != report_.occupancy.blocks_per_sm) return std::nullopt;
    constexpr std::array kLimitKeys = {"sm.max_warps", "sm.registers", "shared.carve_outs",
                                       "sm.max_blocks", "sm.barriers"};
    const auto limiter = std::ranges::find(kOccupancyLimiters, report_.occupancy.limiter) -
                         kOccupancyLimiters.begin();
    const std::string why = fmt::format("an SM still holds {}", counted(before, "block"));
    if (limiter >= std::ssize(kLimitKeys) || key_.name == kLimitKeys[limiter])
      return no_effect(why);
    return capped(kLimitKeys[limiter], why);
  }

  /// A unit that was made faster, and now has time to spare.
  std::optional<KeyNote> for_idle_unit() const {
    constexpr double kClearlyLess = 0.85;
    constexpr double kNearlyIdle = 0.1;
    const std::vector<UnitLoad> units = busiest_units(report_);
    const auto unit = std::ranges::find(units, key_.name, &UnitLoad::key);
    if (unit == units.end() || !is_faster()) return std::nullopt;
    const UnitLoad& busiest = units.front();
    if (busiest.busy >= kBoundingLoad && unit->busy < kClearlyLess * busiest.busy) {
      return capped(busiest.key,
                    fmt::format("the load on {} is {}, and on {} only {}", busiest.title,
                                percent(busiest.busy), unit->title, percent(unit->busy)));
    }
    // A description of a whole GPU has many units that one kernel leaves idle.
    const auto sets_it = [&](const std::string& setting) {
      return to_lower(setting).starts_with(key_.name);
    };
    if (unit->busy > kNearlyIdle || std::ranges::none_of(report_.settings, sets_it))
      return std::nullopt;
    return KeyNote{key_.name, fmt::format("is unlikely to gain more: the load on {} is only {}",
                                          unit->title, percent(unit->busy))};
  }

  const Report& report_;
  const GpuConfig& gpu_;
  const Key &key_, &before_;
};

}  // namespace

std::vector<KeyNote> key_notes(const Report& report) {
  if (report.gpu.reference == nullptr) return {};
  GpuConfig changed = report.gpu;
  GpuConfig reference = *report.gpu.reference;
  const std::vector<Key> keys = keys_of(changed);
  const std::vector<Key> keys_before = keys_of(reference);
  std::vector<KeyNote> notes;
  for (std::size_t i = 0; i < keys.size(); ++i) {
    if (value_text(keys[i]) == value_text(keys_before[i])) continue;
    if (auto note = KeyReview(report, keys[i], keys_before[i]).note())
      notes.push_back(std::move(*note));
  }
  return notes;
}

}  // namespace hgemmsim

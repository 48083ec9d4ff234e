#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "sim/base/text.hpp"
#include "sim/config/scaling.hpp"
#include "sim/isa/assembly.hpp"
#include "sim/isa/source_place.hpp"
#include "sim/report/energy.hpp"
#include "sim/report/figures.hpp"
#include "sim/report/key_notes.hpp"
#include "sim/report/power_limit.hpp"
#include "sim/report/report.hpp"
#include "sim/report/summary.hpp"
#include "sim/workload/blas_kernels.hpp"

namespace hgemmsim {
namespace {

constexpr std::size_t kScreenWidth = 100;
constexpr std::size_t kLabelWidth = 14;
constexpr std::size_t kLeftChartWidth = 47;
constexpr std::size_t kChartRows = 6;
constexpr int kBarWidth = 20;

std::string waves_text(double count) {
  return count <= 1 ? percent(count) + " of a wave" : three_digits(count) + " waves";
}

std::vector<NamedFigure> largest(std::vector<NamedFigure> figures) {
  std::ranges::stable_sort(figures, std::greater{}, &NamedFigure::value);
  std::erase_if(figures, [](const NamedFigure& figure) { return figure.value <= 0; });
  figures.resize(std::min(figures.size(), kChartRows));
  return figures;
}

class Screen {
 public:
  Screen(const Report& report, bool colour)
      : report_(report),
        statistics_(report.statistics),
        counters_(statistics_.counters),
        colour_(colour) {}

  std::string text() const {
    return fmt::format(
        "{}\n{}\n{}\n{}\n{}", title(),
        estimate_row() + time_row() + sustained_row() + throughput_row() + result_row() +
            launch_rows() + note_rows(),
        charts(), instruction_rows() + shared_rows() + cache_rows() + energy_row() + area_row(),
        host_line());
  }

  std::string note_rows() const {
    constexpr std::size_t kMaxNotes = 3;
    const std::vector<KeyNote> notes = key_notes(report_);
    std::string text;
    for (std::size_t i = 0; i < std::min(notes.size(), kMaxNotes); ++i)
      text +=
          row(i == 0 ? "Changed keys" : "", in(Ink::yellow, notes[i].key) + " " + notes[i].text);
    if (notes.size() <= kMaxNotes) return text;
    return text +
           row("", fmt::format("--json has {}", counted(notes.size() - kMaxNotes, "more note")));
  }

  std::string title() const {
    std::string subject = in(Ink::bold, report_.name);
    for (const WorkloadParam& param : report_.params)
      subject += fmt::format(" {}={}", param.name, number_text(param.value));
    std::string gpu = report_.gpu.name;
    if (!report_.gpu.description.empty()) gpu += " (" + report_.gpu.description + ")";
    if (!report_.settings.empty())
      gpu += fmt::format(" with {}", fmt::join(report_.settings, ", "));
    const Program& program = report_.program;
    std::string code = program.isa == Isa::sass ? "SASS" : "PTX";
    if (!program.target.empty()) code += " for " + program.target;
    if (report_.mode == RunMode::replay) code = "a trace of " + code;
    const std::string setting =
        fmt::format("{}, from {}, {} caches", gpu, code, report_.warm ? "warm" : "cold");
    const std::string note =
        is_blas_kernel(program.name) ? in(Ink::yellow, std::string(kBlasNote)) + "\n" : "";
    return subject + "\n" + hanging_row("on", setting, 3, kScreenWidth) +
           hanging_row("", "This GPU is " + report_.gpu.trust.text() + ".", 3, kScreenWidth) + note;
  }

 private:
  std::string in(Ink ink, const std::string& text) const { return Pen{colour_}(ink, text); }

  std::string row(const std::string& label, const std::string& text) const {
    return hanging_row(in(Ink::bold, label), text, kLabelWidth, kScreenWidth);
  }

  std::string estimate_row() const {
    if (!report_.in_full_because.empty())
      return row("No estimate", "simulated in full: " + report_.in_full_because);
    if (!report_.sample) return "";
    const SampleSummary& sample = *report_.sample;
    std::string parts = fmt::format("{} of {}, {} of {} memory partitions", sample.leader_sms,
                                    counted(sample.sms, "SM"), sample.sampled_memory_partitions,
                                    sample.memory_partitions);
    if (const std::uint64_t blocks = report_.launch.grid.count(); sample.blocks < blocks)
      parts += fmt::format(", {} of {}", with_commas(sample.blocks), counted(blocks, "block"));
    if (sample.loop_share < 1)
      parts += fmt::format(", {:.2g}% of the main loop", 100 * sample.loop_share);
    if (sample.was_stopped) parts += ", stopped before the blocks' ends";
    const std::string error = fmt::format("cycles within {:.1f}%", 100 * sample.error);
    return row("Estimate",
               fmt::format("{} in nine cases of ten, from {:.2g}% of the instructions: {}",
                           in(Ink::yellow, error), 100 * simulated_share(report_), parts));
  }

  /// The cycles are those of the fastest GPC, which may have had no work and kept its full clock.
  std::string time_row() const {
    const auto mhz = std::llround(share(statistics_.cycles, statistics_.time_us));
    const auto working = std::llround(statistics_.sm_clock_mhz);
    const bool differs = std::abs(mhz - working) > mhz / 100;
    return row(
        "Time",
        fmt::format("{}{}, {} at {} MHz{}; {} back to back", report_.sample ? "about " : "",
                    in(Ink::cyan, duration(statistics_.time_us)),
                    counted(statistics_.cycles, "cycle"), with_commas(mhz),
                    differs ? fmt::format(" ({} in the working SMs)", with_commas(working)) : "",
                    duration(statistics_.back_to_back_us)));
  }

  std::string throughput_row() const {
    const std::optional<Throughput> rate = throughput(report_);
    if (!rate) return "";
    return row("Throughput", fmt::format("{}, {} of the {} peak of {}",
                                         in(Ink::cyan, three_digits(rate->tflops) + " TFLOP/s"),
                                         percent(share(rate->tflops, rate->peak_tflops)),
                                         rate->tensor ? "tensor cores'" : "half2",
                                         three_digits(rate->peak_tflops)));
  }

  std::string result_row() const {
    if (const auto& check = report_.check) {
      const Ink passed = check->inconclusive() ? Ink::yellow : Ink::green;
      return row("Result", in(check->passed ? passed : Ink::red, check->summary()));
    }
    if (report_.has_hazards())
      return row("Result", in(Ink::red, "undefined: it depends on what a GPU does not promise"));
    constexpr std::array kWhyNot = {"the workload has no gemm line", "timing only",
                                    "a trace holds no values"};
    return row("Result", fmt::format("not checked: {}", kWhyNot[static_cast<int>(report_.mode)]));
  }

  std::string launch_rows() const {
    const Program& program = report_.program;
    const Occupancy& occupancy = report_.occupancy;
    const std::uint32_t shared = program.static_shared_bytes + report_.launch.dynamic_shared_bytes;
    std::string limiter = occupancy.limiter;
    std::ranges::replace(limiter, '_', ' ');
    return row("Launch",
               fmt::format("{} of {}, {}; {}{}, {} shared",
                           counted(report_.launch.grid.count(), "block"),
                           counted(report_.launch.block.count(), "thread"),
                           waves_text(waves(report_)), counted(program.registers, "register"),
                           program.registers_estimated ? " (estimated)" : "", byte_size(shared))) +
           row("Occupancy",
               fmt::format("{} of {} warps an SM in {}, limited by {}; {:.1f} warps achieved",
                           occupancy.warps_per_sm, report_.gpu.sm.max_warps,
                           counted(occupancy.blocks_per_sm, "block"), limiter,
                           statistics_.achieved_warps_per_sm));
  }

  std::string charts() const {
    const double all_cycles = share(counters_.warp_cycles, counters_.warp_instructions);
    const std::vector<NamedFigure> units = largest(unit_utilisation(statistics_));
    const std::vector<NamedFigure> stalls = largest(warp_stalls(statistics_));
    std::string text = padded(in(Ink::bold, "Busiest units"), kLeftChartWidth) +
                       in(Ink::bold, "Warp cycles per instruction") +
                       fmt::format(", {:.2f} in all\n", all_cycles);
    for (std::size_t i = 0; i < std::max(units.size(), stalls.size()); ++i) {
      std::string line;
      if (i < units.size()) {
        line = fmt::format("  {:<15}{} {:>6}", units[i].name,
                           in(Ink::green, bar(units[i].value, kBarWidth)), percent(units[i].value));
      }
      if (i < stalls.size()) {
        line = padded(line, kLeftChartWidth) +
               fmt::format("  {:<19}{} {:6.2f}", stalls[i].name,
                           in(Ink::yellow, bar(share(stalls[i].value, all_cycles), kBarWidth)),
                           stalls[i].value);
      }
      text += line + "\n";
    }
    return text;
  }

  std::string instruction_rows() const {
    const std::uint64_t issued = counters_.warp_instructions;
    return row("Instructions", fmt::format("{}; {:.1f} lanes active, {:.1f} predicated on",
                                           counted(issued, "warp instruction"),
                                           share(counters_.thread_instructions, issued),
                                           share(counters_.enabled_thread_instructions, issued))) +
           row("Divergence", counters_.branches == 0
                                 ? "no branches"
                                 : fmt::format("{} of {} branches split a warp",
                                               with_commas(counters_.divergent_branches),
                                               with_commas(counters_.branches)));
  }

  std::string shared_rows() const {
    if (counters_.shared_accesses == 0) return "";
    const std::uint64_t actual = counters_.shared_wavefronts;
    const std::uint64_t ideal = counters_.shared_wavefronts_ideal;
    const std::string text =
        fmt::format("{}, {} ideal: ", counted(actual, "wavefront"), with_commas(ideal));
    const std::optional<std::uint32_t> pc = worst_bank_conflict(statistics_);
    if (!pc || actual <= ideal) return row("Shared memory", text + "no bank conflicts");
    const InstructionStatistics& worst = statistics_.instructions[*pc];
    const Instruction& instruction = report_.program.instructions[*pc];
    const std::string code =
        instruction.original.empty() ? instruction_text(instruction) : instruction.original;
    return row("Shared memory",
               text + in(Ink::yellow, with_commas(actual - ideal) + " lost to bank conflicts")) +
           row("", fmt::format("the worst is {:.3g}-way, at {}: {}",
                               share(worst.shared_wavefronts, worst.shared_wavefronts_ideal),
                               place_of(report_.program, *pc), code)) +
           row("", fmt::format("lanes {} meet in one bank there",
                               lane_ranges(worst.worst_conflict.lanes)));
  }

  std::string cache_rows() const {
    const auto hits = [](std::uint64_t hit, std::uint64_t missed, std::string_view noun) {
      if (hit + missed == 0) return fmt::format("no {}s", noun);
      return fmt::format("{} hits of {}", percent(share(hit, hit + missed)),
                         counted(hit + missed, noun));
    };
    const double rate = dram_gb_per_s(statistics_);
    const double peak = peak_dram_gb_per_s(report_.gpu);
    return row("L1", hits(counters_.l1_hit_sectors, counters_.l1_miss_sectors, "loaded sector")) +
           row("L2", hits(counters_.l2_hit_sectors, counters_.l2_miss_sectors, "sector")) +
           row("DRAM", fmt::format("{} read, {} written; {} GB/s, {} of the peak of {}",
                                   byte_size(counters_.dram_read_bytes),
                                   byte_size(counters_.dram_write_bytes), three_digits(rate),
                                   percent(share(rate, peak)), three_digits(peak)));
  }

  std::string sustained_row() const {
    const std::optional<Sustained> sustained = estimate_sustained(report_);
    if (!sustained || sustained->time_us <= statistics_.back_to_back_us) return "";
    return row(
        "Sustained",
        fmt::format("about {} in a long run, when the clock has fallen to {} MHz at {:.0f} W{}",
                    duration(sustained->time_us),
                    with_commas(std::llround(sustained->sm_clock_mhz)), sustained->watts,
                    sustained->is_within_limits ? "" : "; even this clock is over the limit"));
  }

  std::string energy_row() const {
    const std::optional<Energy> energy = estimate_energy(report_);
    if (!energy)
      return row("Energy",
                 fmt::format("not estimated: {} has no energy coefficients", report_.gpu.name));
    return row("Energy", fmt::format("about {}, or {:.0f} W; docs/energy.md gives the error",
                                     joules(energy->total_uj), energy->average_watts));
  }

  std::string area_row() const {
    const std::shared_ptr<const GpuConfig>& reference = report_.gpu.reference;
    const double area = area_of(report_.gpu).total_mm2;
    const double before = reference != nullptr ? area_of(*reference).total_mm2 : area;
    if (area == before || before == 0) return "";
    return row("Area",
               fmt::format("about {} mm², {:+.1f}% beside the {}'s {}", three_digits(area),
                           100 * (area / before - 1), reference->name, three_digits(before)));
  }

  std::string host_line() const {
    const HostFigures& host = report_.host;
    const double rate = share(simulated_instructions(report_), host.simulation_seconds);
    return in(Ink::faint,
              fmt::format("Simulated in {} on {}, at {} million warp instructions a second",
                          duration(host.wall_seconds * 1e6), counted(host.threads, "thread"),
                          three_digits(rate / 1e6))) +
           "\n";
  }

  const Report& report_;
  const Statistics& statistics_;
  const Counters& counters_;
  bool colour_;
};

}  // namespace

std::string report_title(const Report& report, bool colour) {
  return Screen(report, colour).title();
}

std::string key_notes_text(const Report& report, bool colour) {
  return Screen(report, colour).note_rows();
}

std::string text_report(const Report& report, bool colour) { return Screen(report, colour).text(); }

}  // namespace hgemmsim

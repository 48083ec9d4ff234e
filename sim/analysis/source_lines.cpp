#include "sim/analysis/source_lines.hpp"

#include <algorithm>
#include <numeric>
#include <sstream>

#include "sim/analysis/words.hpp"
#include "sim/base/platform/data_folder.hpp"
#include "sim/base/platform/files.hpp"
#include "sim/base/text.hpp"

namespace hgemmsim::analysis {
namespace {

/// Reads a file only if it is source code: a listing or trace can name any file, and pages get
/// shared.
std::vector<std::string> read_source(const std::filesystem::path& named,
                                     const std::filesystem::path& source) {
  constexpr std::array<std::string_view, 9> kExtensions = {".cu", ".cuh", ".h",   ".hpp", ".inl",
                                                           ".c",  ".cc",  ".cpp", ".py"};
  constexpr std::size_t kLargestFile = 8 << 20;
  constexpr std::size_t kLongestLine = 400;
  const std::string extension = to_lower(named.extension().string());
  const bool is_own_text = named.filename() == source.filename() && extension == ".ptx";
  if (!is_own_text && std::ranges::count(kExtensions, extension) == 0) return {};
  const std::filesystem::path beside = source.parent_path() / named.filename();
  for (const std::filesystem::path& file :
       {named.filename() == source.filename() ? source : data_folder() / named, beside}) {
    std::error_code error;
    if (!std::filesystem::is_regular_file(file, error) ||
        std::filesystem::file_size(file, error) > kLargestFile)
      continue;
    std::vector<std::string> lines;
    std::istringstream text(read_text_file(file));
    for (std::string line; std::getline(text, line);)
      lines.push_back(printable(line, kLongestLine));
    return lines;
  }
  return {};
}

}  // namespace

Tally& Tally::operator+=(const Tally& other) {
  executions += other.executions;
  enabled_lanes += other.enabled_lanes;
  divergent_branches += other.divergent_branches;
  wavefronts += other.wavefronts;
  line_wavefronts += other.line_wavefronts;
  sectors += other.sectors;
  std::ranges::transform(stalls, other.stalls, stalls.begin(), std::plus{});
  return *this;
}

std::uint64_t Tally::warp_cycles() const { return std::reduce(stalls.begin(), stalls.end()); }

std::vector<Stall> Tally::top_stalls() const {
  std::vector<Stall> reasons;
  for (int reason = 0; reason < kStallCount; ++reason) {
    if (stalls[reason] > 0) reasons.push_back(static_cast<Stall>(reason));
  }
  std::ranges::stable_sort(reasons, std::greater{},
                           [&](Stall reason) { return stalls[static_cast<int>(reason)]; });
  return reasons;
}

std::vector<Tally> tally_instructions(const Statistics& statistics,
                                      const std::vector<InstructionExtras>& extras) {
  std::vector<Tally> tallies;
  for (std::size_t pc = 0; pc < extras.size(); ++pc) {
    const InstructionStatistics& one = statistics.instructions[pc];
    tallies.push_back({one.executions,
                       one.enabled_lanes,
                       one.divergent_branches,
                       {one.shared_wavefronts, one.shared_wavefronts_ideal},
                       {one.global_sectors, extras[pc].ideal_sectors},
                       one.warp_cycles,
                       extras[pc].line_wavefronts});
    tallies.back().wavefronts += extras[pc].copy_wavefronts;
  }
  return tallies;
}

std::vector<ProfiledLine> source_lines(const Program& program, const std::vector<Tally>& tallies,
                                       const std::filesystem::path& source, std::uint32_t context) {
  const std::uint32_t no_file = program.files.size();
  std::map<std::uint32_t, std::map<std::uint32_t, ProfiledLine>> files;
  for (std::uint32_t pc = 0; pc < tallies.size(); ++pc) {
    if (tallies[pc].executions == 0) continue;
    const SourceLine at = program.instructions[pc].source;
    ProfiledLine& line =
        at.line != 0 && at.file < no_file ? files[at.file][at.line] : files[no_file][0];
    line.instructions.push_back(pc);
    line.tally += tallies[pc];
  }

  std::vector<ProfiledLine> lines;
  for (auto& [file, ran] : files) {
    const std::filesystem::path named = file == no_file ? "" : program.files[file];
    const std::vector<std::string> text = read_source(named, source);
    std::map<std::uint32_t, ProfiledLine> shown = ran;
    for (const auto& [number, line] : ran) {
      for (std::uint64_t near = std::max(number, context + 1) - context;
           near <= std::min<std::uint64_t>(std::uint64_t{number} + context, text.size()); ++near)
        shown[near].text = text[near - 1];
    }
    for (auto& [number, line] : shown) {
      line.file = printable(named.filename().string());
      line.number = number;
      lines.push_back(std::move(line));
    }
  }
  return lines;
}

}  // namespace hgemmsim::analysis

#include "sim/analysis/sampler.hpp"

#include <algorithm>
#include <tuple>

namespace hgemmsim::analysis {

class Sampler::Block final : public BlockWatcher {
 public:
  Block(Sampler& sampler, std::uint64_t block, SmCounts& counts)
      : sampler_(sampler), block_(block), counts_(counts) {}

  void on_chunk(int warp, const TraceChunk& chunk, const ExecutionDetail& /*detail*/) override {
    const TraceSource& source = *sampler_.source_;
    const int lanes = std::popcount(source.launch().lanes_of(warp));
    int working = 0;
    const WarpPlace place{block_, warp};
    for_each_event(
        source.program(), chunk,
        [&](const TraceEvent& event, const Instruction& instruction, const LaneAddresses* entries) {
          InstructionExtras& extras = counts_.extras[event.pc];
          // A lane that does not take a branch still executes it, so it is not idle.
          const LaneMask own = instruction.pipe == Pipe::branch ? event.active : event.enabled;
          working += own == kAllLanes ? kWarpSize : std::popcount(own);
          if (!event.is_continued()) {
            ++counts_.executions[event.pc];
            if (working != 0 && working < lanes) {
              extras.idle_lanes += lanes - working;
              ++extras.partial_executions;
            }
            working = 0;
          }
          if ((event.flags & TraceEvent::diverged) != 0)
            counts_.diverged = std::min(counts_.diverged.value_or(place), place);
          if (entries == nullptr) return;
          if (instruction.address.space != Space::shared) {
            const WarpAccess global = access_in(Space::global, event, instruction, entries);
            extras.ideal_sectors += ideal_sectors(global, sampler_.sector_bytes_);
            offer(event.pc, place, global);
          }
          const bool is_copy = instruction.opcode == Opcode::cp_async;
          if (!is_copy && !is_sampled()) return;
          const WarpAccess shared = access_in(Space::shared, event, instruction, entries);
          if (is_copy)
            count_copy(event.pc, access_in(Space::global, event, instruction, entries), shared);
          offer(event.pc, place, shared);
        });
  }

 private:
  bool is_sampled() const {
    return block_ == sampler_.choice_.block + sampler_.source_->first_block();
  }

  void count_copy(std::uint32_t pc, const WarpAccess& source, const WarpAccess& copy) {
    const timing::Wavefronts found =
        memos_[pc].count(copy.addresses, copy.lanes, copy.bytes, copy.rule, sampler_.banks_);
    InstructionExtras& extras = counts_.extras[pc];
    extras.copy_wavefronts +=
        {static_cast<std::uint64_t>(found.actual), static_cast<std::uint64_t>(found.ideal)};
    extras.line_wavefronts += std::max(0, global_lines(source) - found.actual);
  }

  void offer(std::uint32_t pc, WarpPlace place, const WarpAccess& access) {
    if (is_sampled() && access.lanes != 0)
      sampler_.keep({pc, place, executions_[{pc, place.warp, access.space}]++, access});
  }

  Sampler& sampler_;
  std::uint64_t block_;
  SmCounts& counts_;
  std::map<std::tuple<std::uint32_t, int, Space>, std::uint64_t> executions_;
  std::map<std::uint32_t, timing::WavefrontMemo> memos_;
};

void Sampler::on_source(const TraceSource& source) {
  require_warp(source.launch(), choice_.block, choice_.warp.value_or(0));
  source_ = &source;
  instructions_ = source.program().instructions.size();
}

std::unique_ptr<BlockWatcher> Sampler::watch(std::uint64_t block, int sm) {
  sms_[sm].extras.resize(instructions_);
  sms_[sm].executions.resize(instructions_);
  return std::make_unique<Block>(*this, block, sms_[sm]);
}

void Sampler::keep(Sample sample) {
  constexpr std::size_t kMaxPatterns = 256;
  const WarpAccess& access = sample.access;
  if (access.space == Space::shared) {
    Patterns& patterns = patterns_[sample.pc];
    std::uint64_t hash = access.lanes;
    for_each_bit(access.lanes, [&](int lane) {
      hash = mix_bits(hash + access.addresses[lane]);
      patterns.low = std::min(patterns.low, access.addresses[lane]);
      patterns.high = std::max(patterns.high, access.addresses[lane] + access.bytes);
    });
    if (patterns.by_hash.size() < kMaxPatterns || patterns.by_hash.contains(hash))
      ++patterns.by_hash.try_emplace(hash, CountedAccess{access, 0}).first->second.count;
  }

  if (sample.place.warp != choice_.warp.value_or(sample.place.warp) ||
      sample.execution != choice_.execution.value_or(sample.execution))
    return;
  sample.cost = cost_of(access, banks_);
  Sample& worst = worst_.try_emplace({sample.pc, access.space}, sample).first->second;
  if (std::tuple(sample.cost.excess(), worst.place) > std::tuple(worst.cost.excess(), sample.place))
    worst = sample;
}

std::vector<InstructionExtras> Sampler::extras(const Statistics& statistics) const {
  std::vector<InstructionExtras> totals(instructions_);
  std::vector<std::uint64_t> executions(instructions_);
  for (const SmCounts& sm : sms_) {
    for (std::size_t pc = 0; pc < sm.extras.size(); ++pc) {
      totals[pc].ideal_sectors += sm.extras[pc].ideal_sectors;
      totals[pc].copy_wavefronts += sm.extras[pc].copy_wavefronts;
      totals[pc].line_wavefronts += sm.extras[pc].line_wavefronts;
      totals[pc].idle_lanes += sm.extras[pc].idle_lanes;
      totals[pc].partial_executions += sm.extras[pc].partial_executions;
      executions[pc] += sm.executions[pc];
    }
  }
  for (std::size_t pc = 0; pc < instructions_; ++pc) {
    const std::uint64_t all = statistics.instructions[pc].executions;
    if (executions[pc] == 0 || executions[pc] == all) continue;
    const double factor = static_cast<double>(all) / static_cast<double>(executions[pc]);
    InstructionExtras& one = totals[pc];
    for (std::uint64_t* count :
         {&one.ideal_sectors, &one.copy_wavefronts.actual, &one.copy_wavefronts.ideal,
          &one.line_wavefronts, &one.idle_lanes, &one.partial_executions})
      *count = std::llround(static_cast<double>(*count) * factor);
  }
  return totals;
}

std::optional<WarpPlace> Sampler::first_divergent_warp() const {
  std::optional<WarpPlace> first;
  for (const SmCounts& sm : sms_) {
    if (sm.diverged && (!first || sm.diverged < first)) first = sm.diverged;
  }
  return first;
}

std::vector<Sample> Sampler::samples() const {
  std::vector<Sample> samples;
  samples.reserve(worst_.size());
  for (const auto& [key, sample] : worst_) samples.push_back(sample);
  return samples;
}

std::vector<Layout> Sampler::layouts_for(const Sample& sample) const {
  if (sample.access.space != Space::shared || sample.cost.excess() == 0) return {};
  // Machine code has no arrays. Instructions whose addresses overlap are taken to share one.
  std::uint64_t low = patterns_.at(sample.pc).low;
  std::uint64_t high = patterns_.at(sample.pc).high;
  const auto overlaps = [&](const Patterns& other) { return other.low < high && other.high > low; };
  for (std::uint64_t span = 0; span != high - low;) {
    span = high - low;
    for (const auto& [pc, other] : patterns_) {
      if (!overlaps(other)) continue;
      low = std::min(low, other.low);
      high = std::max(high, other.high);
    }
  }
  std::vector<CountedAccess> array;
  for (const auto& [pc, other] : patterns_) {
    if (!overlaps(other)) continue;
    for (const auto& [hash, access] : other.by_hash) array.push_back(access);
  }
  return suggest_layouts(sample.access, array, banks_);
}

}  // namespace hgemmsim::analysis

#include "sim/analysis/tile_copy.hpp"

namespace hgemmsim::analysis {

class TileCopyRecorder::Block final : public BlockWatcher {
 public:
  explicit Block(TileCopyRecorder& recorder)
      : recorder_(recorder), warps_(recorder.source_->launch().warps_per_block()) {}

  void on_chunk(int warp, const TraceChunk& chunk, const ExecutionDetail& /*detail*/) override {
    constexpr int kMaxCopiesPerWarp = 64;
    WarpState& state = warps_[warp];
    if (state.is_done) return;
    for_each_event(recorder_.source_->program(), chunk,
                   [&](const TraceEvent& event, const Instruction& instruction,
                       const LaneAddresses* addresses) {
                     state.is_done |= state.copies == kMaxCopiesPerWarp ||
                                      (state.copies > 0 && is_block_barrier(instruction.opcode));
                     if (!state.is_done && event.enabled != 0)
                       note(warp, event, instruction, addresses);
                   });
  }

 private:
  struct WarpState {
    std::map<std::uint32_t, WarpAccess> loaded;  ///< Where each register's word came from.
    int copies = 0;
    bool is_done = false;
  };

  static std::vector<std::uint32_t> registers_in(const std::vector<Operand>& operands) {
    std::vector<std::uint32_t> registers;
    for (const Operand& operand : operands) {
      for (int i = 0; i < operand.words && operand.kind == Operand::Kind::reg; ++i)
        registers.push_back(operand.index + i);
    }
    return registers;
  }

  /// The global access that an instruction's result is a copy or a conversion of. It may have no
  /// lanes.
  static WarpAccess origin_of(const WarpState& state, const Instruction& instruction) {
    const std::vector<std::uint32_t> sources = registers_in(instruction.sources);
    const bool has_one_source = instruction.opcode == Opcode::st || sources.size() == 1;
    return !sources.empty() && has_one_source && state.loaded.contains(sources[0])
               ? state.loaded.at(sources[0])
               : WarpAccess{.lanes = 0};
  }

  void note(int warp, const TraceEvent& event, const Instruction& instruction,
            const LaneAddresses* addresses) {
    WarpState& state = warps_[warp];
    const bool reads_memory =
        instruction.opcode == Opcode::ld || instruction.opcode == Opcode::cp_async;
    WarpAccess from = reads_memory ? access_in(Space::global, event, instruction, addresses)
                                   : origin_of(state, instruction);
    from.lanes &= event.enabled;
    for (const std::uint32_t index : registers_in(instruction.destinations)) {
      WarpAccess& held = state.loaded.try_emplace(index, from).first->second;
      if (from.lanes != 0) held = from;
      held.lanes &= from.lanes | ~event.enabled;
      for_each_bit(from.lanes, [&](int lane) { from.addresses[lane] += kWordBytes; });
    }
    if (instruction.opcode != Opcode::st && instruction.opcode != Opcode::cp_async) return;
    WarpAccess to = access_in(Space::shared, event, instruction, addresses);
    from.lanes = to.lanes = from.lanes & to.lanes;
    from.bytes = std::min(from.bytes, to.bytes);
    if (to.lanes != 0) recorder_.steps_[{state.copies++, warp}] = {event.pc, warp, from, to};
  }

  TileCopyRecorder& recorder_;
  std::vector<WarpState> warps_;
};

std::unique_ptr<BlockWatcher> TileCopyRecorder::watch(std::uint64_t block, int /*sm*/) {
  return block == source_->first_block() ? std::make_unique<Block>(*this) : nullptr;
}

std::vector<CopyStep> TileCopyRecorder::steps() const {
  constexpr std::size_t kMaxSteps = 64;
  std::vector<CopyStep> steps;
  for (const auto& [order, step] : steps_) {
    if (steps.size() < kMaxSteps) steps.push_back(step);
  }
  return steps;
}

}  // namespace hgemmsim::analysis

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

  void note(int warp, const TraceEvent& event, const Instruction& instruction,
            const LaneAddresses* addresses) {
    WarpState& state = warps_[warp];
    WarpAccess from = access_in(Space::global, event, instruction, addresses);
    WarpAccess to = access_in(Space::shared, event, instruction, addresses);
    for (const std::uint32_t index : registers_in(instruction.destinations)) {
      state.loaded.erase(index);
      if (instruction.opcode != Opcode::ld || from.lanes == 0) continue;
      state.loaded[index] = from;
      for_each_bit(from.lanes, [&](int lane) { from.addresses[lane] += kWordBytes; });
    }
    if (instruction.opcode == Opcode::st) {
      const std::vector<std::uint32_t> stored = registers_in(instruction.sources);
      if (stored.empty() || !state.loaded.contains(stored[0])) return;
      from = state.loaded[stored[0]];
    } else if (instruction.opcode != Opcode::cp_async) {
      return;
    }
    from.lanes = to.lanes = from.lanes & to.lanes;
    from.bytes = to.bytes;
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

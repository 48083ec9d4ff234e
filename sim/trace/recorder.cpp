#include "sim/trace/recorder.hpp"

#include <algorithm>
#include <utility>

#include "sim/isa/operand_access.hpp"

namespace hgemmsim {
namespace {

/// Whether the instruction's result depends on warp order or on block placement, although its
/// events are neither timed nor ordered.
bool result_follows_timing(const Instruction& instruction) {
  bool follows = instruction.opcode == Opcode::atom &&
                 std::ranges::any_of(instruction.destinations, &Operand::present);
  for_each_read(instruction, [&](const Operand& operand) {
    const auto name = static_cast<SpecialRegister>(operand.index);
    follows |= operand.kind == Operand::Kind::special &&
               (name == SpecialRegister::smid || name == SpecialRegister::nsmid);
  });
  return follows;
}

}  // namespace

/// Forwards and records the events of one block.
class Recorder::Block final : public BlockTrace {
 public:
  Block(Recorder& recorder, std::uint64_t block, int sm)
      : recorder_(recorder), live_(recorder.source_.open_block(block, sm)) {
    const int warps = recorder.launch().warps_per_block();
    warps_.reserve(warps);
    undecided_.resize(warps);
    for (int warp = 0; warp < warps; ++warp)
      warps_.emplace_back(recorder.writer_, WarpId{block, warp});
  }

  void next(int warp, TraceChunk& chunk) override {
    decide(warp, ~(TraceEvent::may_fail | TraceEvent::at_once));
    live_->next(warp, chunk);
    if (!chunk.events.empty() && (chunk.events.back().flags & TraceEvent::may_fail) != 0) {
      undecided_[warp] = chunk;
    } else {
      warps_[warp].add(chunk);
    }
    unsigned flags = 0;
    for (const TraceEvent& event : chunk.events) {
      flags |= event.flags;
      if (event.enabled != 0 && recorder_.follows_timing_[event.pc]) flags |= TraceEvent::timed;
    }
    if ((flags & (TraceEvent::timed | TraceEvent::ordered)) != 0) recorder_.depends_on_time_ = true;
    if ((flags & TraceEvent::diverged) != 0) recorder_.diverged_ = true;
  }

  void resolve(int warp, Cycle issued) override { live_->resolve(warp, issued); }

  void fail_wait(int warp, LaneMask lanes) override {
    live_->fail_wait(warp, lanes);
    decide(warp, ~0);
  }

 private:
  /// Writes the warp's held-back chunk once the outcome of its wait is known. A wait that succeeded
  /// is stored as one that cannot fail, since the events after it rely on that.
  void decide(int warp, int kept_flags) {
    TraceChunk& chunk = undecided_[warp];
    if (chunk.events.empty()) return;
    chunk.events.back().flags &= kept_flags;
    warps_[warp].add(chunk);
    chunk.clear();
  }

  Recorder& recorder_;
  std::unique_ptr<BlockTrace> live_;
  std::vector<CompressedWriter::Warp> warps_;
  std::vector<TraceChunk> undecided_;  ///< Each warp's last chunk, until its wait has ended.
};

Recorder::Recorder(TraceSource& source)
    : source_(source),
      header_{.program = source.program(), .launch = source.launch()},
      writer_(source.program(), source.launch()) {
  for (const Instruction& instruction : header_.program.instructions)
    follows_timing_.push_back(result_follows_timing(instruction));
}

std::unique_ptr<BlockTrace> Recorder::open_block(std::uint64_t block, int sm) {
  return std::make_unique<Block>(*this, block, sm);
}

void Recorder::save(const std::filesystem::path& path, TraceOrigin origin,
                    DivergenceModel divergence) {
  header_.origin = std::move(origin);
  header_.depends_on_time = depends_on_time_;
  if (diverged_) header_.divergence = divergence;
  writer_.save(header_, path);
}

}  // namespace hgemmsim

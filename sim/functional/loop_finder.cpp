#include "sim/functional/loop_finder.hpp"

#include <algorithm>
#include <limits>
#include <map>
#include <utility>

#include "sim/base/error.hpp"
#include "sim/isa/operand_access.hpp"

namespace hgemmsim::functional {
namespace {

/// A ring of s stages with a phase bit repeats every 2s iterations.
constexpr U32 kMaxPeriod = 24;
/// A loop that shows no period in so many iterations is left alone for as long again as it has run.
constexpr std::size_t kMaxWatchedIterations = 80;
constexpr std::size_t kMaxLoggedInstructions = 1 << 18;
/// A loop that never waits and is shorter than this is more likely to copy one tile.
constexpr U64 kMinInstructionsWithoutWaits = 1500;
constexpr U64 kUnbounded = std::numeric_limits<U64>::max();

S64 widen(U32 value, bool is_signed) { return is_signed ? S64{static_cast<S32>(value)} : value; }

/// For how many further periods the operands keep their order, if they go on changing as they did
/// from `before` to `last`.
U64 periods_in_same_order(const Comparison& before, const Comparison& last) {
  U64 periods = kUnbounded;
  for_each_bit(last.lanes, [&](int lane) {
    const S64 drift = S64{static_cast<S32>(last.a[lane] - before.a[lane])} -
                      static_cast<S32>(last.b[lane] - before.b[lane]);
    const S64 gap = widen(last.a[lane], last.is_signed) - widen(last.b[lane], last.is_signed);
    if (drift == 0 || (gap != 0 && (gap > 0) == (drift > 0))) return;
    periods = std::min<U64>(periods, gap == 0 ? 0 : (std::abs(gap) - 1) / std::abs(drift));
  });
  return periods;
}

/// For how many further periods no lane wraps around. A wrap carries into a pointer's upper word.
U64 periods_without_carry(const Row& value, const Row& step) {
  U64 periods = kUnbounded;
  for (int lane = 0; lane < kWarpSize; ++lane) {
    const S64 stride = static_cast<S32>(step[lane]);
    if (stride == 0) continue;
    periods = std::min<U64>(periods, (stride > 0 ? ~value[lane] : value[lane]) / std::abs(stride));
  }
  return periods;
}

/// Whether `later` is `periods` further along the line from `before` to `last`.
bool lies_on_line(const Row& before, const Row& last, const Row& later, U64 periods,
                  LaneMask lanes = kAllLanes) {
  LaneMask wrong = 0;
  for (int lane = 0; lane < kWarpSize; ++lane) {
    const U32 expected = last[lane] + (last[lane] - before[lane]) * static_cast<U32>(periods);
    wrong |= LaneMask{later[lane] != expected} << lane;
  }
  return (wrong & lanes) == 0;
}

class LoopFinder {
 public:
  LoopFinder(IndependentWarp& warp, std::span<double> executions)
      : warp_(warp), program_(warp.slice().program()), executions_(executions) {
    warp_.warp().log_comparisons(&comparisons_);
  }
  LoopFinder(const LoopFinder&) = delete;
  LoopFinder& operator=(const LoopFinder&) = delete;
  ~LoopFinder() { warp_.warp().log_comparisons(nullptr); }

  WarpLoops run(U64 max_instructions, const std::function<void(const TraceChunk&)>& visit) {
    U64 executed = 0;
    while (!chunk_.finished && executed < max_instructions) {
      execute_chunk();
      executed += chunk_.events.size();
      for (const TraceEvent& event : chunk_.events) ++executions_[event.pc];
      if (visit) visit(chunk_);
      if (const std::optional<U32> back_edge = warp_.back_edge()) observe(*back_edge);
      if (pcs_.size() > kMaxLoggedInstructions) forget();
    }
    return {std::move(loops_), executed, chunk_.finished};
  }

 private:
  /// The warp's state at the head of a loop, and the lengths of the logs at that moment.
  struct Snapshot {
    U64 signature = 0;
    std::size_t instructions = 0, comparisons = 0;
    std::vector<Row> registers;   ///< Those of `Watch::registers`.
    std::vector<LaneMask> masks;  ///< The active lanes, then the loop's predicates.
  };
  /// The observation of one loop.
  struct Watch {
    std::vector<U32> registers, predicates;  ///< The variables that the loop carries.
    std::vector<Snapshot> snapshots;
    U64 resumes_at = 0;  ///< The visit from which snapshots are taken.
    bool is_described = false;
  };

  void execute_chunk() {
    warp_.next(chunk_);
    const LaneAddresses* addresses = chunk_.addresses.data();
    for (const TraceEvent& event : chunk_.events) {
      pcs_.push_back(event.pc);
      U64 word = U64{event.pc} << 32 | event.enabled;
      if ((event.flags & TraceEvent::has_addresses) != 0) {
        const Instruction& instruction = program_.instructions[event.pc];
        const int lane = std::countr_zero(event.enabled);
        if (instruction.address.space == Space::shared) word ^= mix_bits(addresses[0][lane] + 1);
        if (address_entries(instruction.opcode) == 2) word ^= mix_bits(~addresses[1][lane]);
        addresses += address_entries(instruction.opcode);
      }
      signature_ += mix_bits(word);
    }
  }

  Watch& watch_of(U32 back_edge) {
    const auto [entry, is_new] = watches_.try_emplace(back_edge);
    if (!is_new) return entry->second;
    const U32 head = program_.instructions[back_edge].target;
    for (const U32 variable : warp_.slice().analysis().live_at_loop_heads.at(head)) {
      if (variable < program_.register_slots) {
        entry->second.registers.push_back(variable);
      } else {
        entry->second.predicates.push_back(kReservedPredicates + variable -
                                           program_.register_slots);
      }
    }
    return entry->second;
  }

  Snapshot take_snapshot(const Watch& watch) const {
    Warp& warp = warp_.warp();
    Snapshot snapshot{signature_, pcs_.size(), comparisons_.size(), {}, {warp.active_lanes()}};
    snapshot.registers.reserve(watch.registers.size());
    for (const U32 index : watch.registers) snapshot.registers.push_back(warp.registers()[index]);
    for (const U32 index : watch.predicates) snapshot.masks.push_back(warp.predicates()[index]);
    return snapshot;
  }

  void forget() {
    for (auto& [back_edge, watch] : watches_) watch.snapshots.clear();
    pcs_.clear();
    comparisons_.clear();
  }

  void observe(U32 back_edge) {
    Watch& watch = watch_of(back_edge);
    const U64 visit = warp_.visits(back_edge);
    if (visit < watch.resumes_at) return;
    watch.snapshots.push_back(take_snapshot(watch));
    const std::size_t last = watch.snapshots.size() - 1;
    for (U32 period = 1; period <= kMaxPeriod && 2 * std::size_t{period} <= last; ++period) {
      const Snapshot& before = watch.snapshots[last - period];
      if (!continues(watch.snapshots[last - 2 * std::size_t{period}], before, before,
                     watch.snapshots[last], 1))
        continue;
      if (try_jump(back_edge, watch, period)) return;
    }
    if (last < kMaxWatchedIterations) return;
    watch.snapshots.clear();
    watch.resumes_at = 2 * visit;
  }

  /// Whether the period from `start` to `end` repeats the one from `before` to `last`, and ends
  /// `periods` periods after it.
  static bool continues(const Snapshot& before, const Snapshot& last, const Snapshot& start,
                        const Snapshot& end, U64 periods) {
    if (end.signature - start.signature != last.signature - before.signature ||
        end.comparisons - start.comparisons != last.comparisons - before.comparisons ||
        end.masks != last.masks || last.masks != before.masks)
      return false;
    for (std::size_t i = 0; i < end.registers.size(); ++i) {
      if (!lies_on_line(before.registers[i], last.registers[i], end.registers[i], periods))
        return false;
    }
    return true;
  }

  /// The latest period of a loop, with a jump of no periods.
  PeriodicLoop describe(U32 back_edge, const Watch& watch, U32 period) const {
    const Snapshot& last = watch.snapshots.back();
    const Snapshot& before = *(&last - period);
    PeriodicLoop loop{.jump = {.back_edge = back_edge, .period = period},
                      .pcs = {pcs_.data() + before.instructions, pcs_.data() + last.instructions}};
    for (std::size_t i = 0; i < watch.registers.size(); ++i) {
      InductionStep induction{watch.registers[i]};
      for (int lane = 0; lane < kWarpSize; ++lane)
        induction.step[lane] = last.registers[i][lane] - before.registers[i][lane];
      if (induction.step != Row{}) loop.jump.inductions.push_back(induction);
    }
    const auto count = [&](auto test) {
      return std::ranges::count_if(loop.pcs,
                                   [&](U32 pc) { return test(program_.instructions[pc].opcode); });
    };
    loop.waits = count(waits_for_mbarrier);
    if (loop.waits == 0) loop.waits = count(is_block_barrier);
    return loop;
  }

  bool is_main_loop(const PeriodicLoop& loop) const {
    return loop.waits > 0 || std::ranges::any_of(loop.pcs, [&](U32 pc) {
             return may_touch(program_.instructions[pc].address, Space::global);
           });
  }

  /// A snapshot holds no memory, so it cannot show what a loop leaves in local memory.
  bool writes_needed_memory(const PeriodicLoop& loop) const {
    return std::ranges::any_of(loop.pcs, [&](U32 pc) {
      return warp_.slice().analysis().needed[pc] && program_.instructions[pc].opcode == Opcode::st;
    });
  }

  /// For how many further periods no comparison changes its outcome and no register wraps around.
  /// It is 0 if no comparison ends the loop.
  U64 periods_ahead(const Watch& watch, const LoopJump& jump) const {
    const Snapshot& last = watch.snapshots.back();
    const std::size_t first = (&last - jump.period)->comparisons;
    const std::size_t count = last.comparisons - first;
    U64 periods = kUnbounded;
    for (std::size_t i = first; i < last.comparisons; ++i)
      periods = std::min(periods, periods_in_same_order(comparisons_[i - count], comparisons_[i]));
    if (periods == kUnbounded) return 0;
    for (const InductionStep& induction : jump.inductions) {
      periods = std::min(periods, periods_without_carry(warp_.warp().registers()[induction.index],
                                                        induction.step));
    }
    return periods;
  }

  /// Returns whether the observation of this loop is over for now.
  bool try_jump(U32 back_edge, Watch& watch, U32 period) {
    PeriodicLoop loop = describe(back_edge, watch, period);
    if (!is_main_loop(loop)) {
      watch.snapshots.clear();
      watch.resumes_at = kUnbounded;
      return true;
    }
    const U64 ahead = writes_needed_memory(loop) ? 0 : periods_ahead(watch, loop.jump);
    if (loop.waits == 0 && (ahead + 2) * loop.pcs.size() < kMinInstructionsWithoutWaits)
      return false;
    if (!std::exchange(watch.is_described, true)) loops_.push_back(loop);
    if (ahead < 2) return false;

    // A clamped index changes the last iterations without any comparison.
    const U64 visit = warp_.visits(back_edge);
    for (const U64 periods : {ahead, ahead - 2, ahead / 2}) {
      if (periods < 2 || !advance(watch, loop, periods)) continue;
      for (const U32 pc : loop.pcs) executions_[pc] += static_cast<double>(periods);
      loop.jump.visit = visit - 2 * U64{period};
      loop.jump.periods = periods + 2;
      loops_.push_back(std::move(loop));
      forget();
      return true;
    }
    return false;
  }

  /// Jumps over all but the last of these periods, and executes the last to confirm that the loop
  /// is still periodic there. If it is not, the warp is put back.
  bool advance(const Watch& watch, PeriodicLoop& loop, U64 periods) {
    const IndependentWarp::Checkpoint checkpoint = warp_.checkpoint();
    const Snapshot& last = watch.snapshots.back();
    const Snapshot& before = *(&last - loop.jump.period);
    loop.jump.periods = periods - 1;
    warp_.jump(loop.jump);
    if (execute_period(loop) && continues(before, last, last, take_snapshot(watch), periods) &&
        comparisons_continue(before, last, periods))
      return true;
    warp_.restore(checkpoint);
    signature_ = last.signature;
    pcs_.resize(last.instructions);
    comparisons_.resize(last.comparisons);
    chunk_.finished = false;
    return false;
  }

  bool execute_period(const PeriodicLoop& loop) try {
    const std::size_t end = pcs_.size() + loop.pcs.size();
    while (pcs_.size() < end && !chunk_.finished) execute_chunk();
    return pcs_.size() == end && warp_.back_edge() == loop.jump.back_edge;
  } catch (const KernelFault&) {
    return false;
  }

  bool comparisons_continue(const Snapshot& before, const Snapshot& last, U64 periods) const {
    const std::size_t count = last.comparisons - before.comparisons;
    for (std::size_t i = before.comparisons; i < last.comparisons; ++i) {
      const Comparison& first = comparisons_[i - count];
      const Comparison& second = comparisons_[i];
      const Comparison& later = comparisons_[i + count];
      if (!lies_on_line(first.a, second.a, later.a, periods, later.lanes) ||
          !lies_on_line(first.b, second.b, later.b, periods, later.lanes))
        return false;
    }
    return true;
  }

  IndependentWarp& warp_;
  const Program& program_;
  std::span<double> executions_;
  TraceChunk chunk_;
  /// A sum of hashes of the events so far, so that a difference identifies a stretch of them.
  U64 signature_ = 0;
  std::vector<U32> pcs_;
  std::vector<Comparison> comparisons_;
  std::map<U32, Watch> watches_;
  std::vector<PeriodicLoop> loops_;
};

}  // namespace

WarpLoops find_loops(IndependentWarp& warp, std::span<double> executions, U64 max_instructions,
                     const std::function<void(const TraceChunk&)>& visit) {
  return LoopFinder(warp, executions).run(max_instructions, visit);
}

}  // namespace hgemmsim::functional

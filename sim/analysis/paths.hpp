#pragma once

#include <string>
#include <vector>

#include "sim/analysis/sampler.hpp"
#include "sim/analysis/words.hpp"

// Follows one warp, instruction by instruction, as its lanes diverge and reconverge.
namespace hgemmsim::analysis {

struct PathStep {
  /// A TraceEvent of a whole warp of any size.
  struct Event {
    std::uint32_t pc = 0;
    WarpMask active = 0, enabled = 0;

    bool operator==(const Event&) const = default;
  };

  Event event;
  /// The stack before the instruction, from the bottom up. The last entry is the running path.
  std::vector<LaneGroup> stack;

  bool operator==(const PathStep&) const = default;
};

struct PathLog {
  enum class Ending : std::uint8_t { exited, cut_short, fault };

  DivergenceModel model = DivergenceModel::stack;
  WarpPlace place;
  Program program;
  int warp_size = kWarpSize;
  std::vector<PathStep> steps;  ///< Only the first steps, if there were too many.
  std::uint64_t instructions = 0, active_lanes = 0, splits = 0;
  Ending ending = Ending::exited;
  std::string fault;
};

struct PathLimits {
  std::size_t max_steps = 20'000;
  bool stop_there = false;  ///< Otherwise the run goes on, to see whether the warp ends.
};

/// Runs the request, which must be a workload, under `model` until the warp exits.
PathLog follow_warp(GpuConfig gpu, RunRequest request, DivergenceModel model, WarpPlace place,
                    PathLimits limits);

/// A row of the textbook's table. A PC is "#12", or a convergence barrier such as "B0".
struct StackRow {
  std::string reconvergence_pc;  ///< Empty for the bottom entry.
  std::string next_pc;
  WarpMask lanes = 0;
  std::string state;  ///< "runs", "ready", "reconverges", "yielded" or "waits".
};
/// The step's stack, from the bottom up.
std::vector<StackRow> stack_rows(const PathStep& step);

/// What an entry of the stack means: "run #12 later".
std::string group_text(const LaneGroup& group);

/// What happens to the stack between this step and the next, a phrase for each push and pop.
std::vector<std::string> stack_changes(const PathLog& log, std::size_t step);

/// "Reconvergence stack".
std::string model_title(DivergenceModel model);
/// "exits after 40 instructions, with ...".
std::string outcome_text(const PathLog& log);

/// Unless `every_step`, it leaves out repeats of a loop and long stretches without divergence.
std::string paths_text(const PathLog& log, bool every_step, Pen pen);

}  // namespace hgemmsim::analysis

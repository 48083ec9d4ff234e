#include "sim/analysis/paths.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

namespace hgemmsim::analysis {
namespace {

using GroupState = LaneGroup::State;

bool is_join(const LaneGroup& group) {
  return group.state == GroupState::join_at_pc || group.state == GroupState::join_at_barrier;
}

/// Orders lane groups as a reconvergence stack, each path above its innermost reconvergence entry.
/// Lanes that have reached their reconvergence point have no entry of their own.
std::vector<LaneGroup> as_stack(const std::vector<LaneGroup>& groups) {
  std::vector<LaneGroup> stack;
  for (const LaneGroup& group : groups) {
    if (group.state == GroupState::at_join) continue;
    auto place = stack.end();
    if (!is_join(group) && group.state != GroupState::running) {
      const auto own = std::find_if(stack.rbegin(), stack.rend(), [&](const LaneGroup& join) {
        return is_join(join) && (join.lanes & group.lanes) != 0;
      });
      place = std::find_if(own.base(), stack.end(), is_join);
    }
    stack.insert(place, group);
  }
  return stack;
}

class WarpFollower final : public Watcher {
 public:
  WarpFollower(PathLog& log, PathLimits limits) : log_(log), limits_(limits) {}

  void on_source(const TraceSource& source) override {
    require_warp(source.launch(), log_.place.block, log_.place.warp);
    log_.program = source.program();
    log_.warp_size = source.launch().warp_size;
  }

  std::unique_ptr<BlockWatcher> watch(std::uint64_t block, int /*sm*/) override {
    return block == log_.place.block ? std::make_unique<Block>(log_, limits_) : nullptr;
  }

 private:
  struct Block final : BlockWatcher {
    Block(PathLog& into, PathLimits bounds) : log(into), limits(bounds) {}

    Detail wants(int warp) const override {
      return warp == log.place.warp && log.steps.size() < limits.max_steps ? Detail::steps
                                                                           : Detail::none;
    }

    void on_chunk(int warp, const TraceChunk& chunk, const ExecutionDetail& detail) override {
      if (warp != log.place.warp) return;
      PathStep::Event whole;
      for (const TraceEvent& event : chunk.events) {
        whole = {event.pc, whole.active | WarpMask{event.active} << event.first_lane(),
                 whole.enabled | WarpMask{event.enabled} << event.first_lane()};
        if (event.is_continued()) continue;
        if (detail.step_by_step) log.steps.push_back({whole, as_stack(detail.groups)});
        ++log.instructions;
        log.active_lanes += std::popcount(std::exchange(whole, {}).active);
        if ((event.flags & TraceEvent::diverged) != 0) ++log.splits;
      }
      if (chunk.finished) throw SeenEnough{};
      if (!limits.stop_there || log.steps.size() < limits.max_steps) return;
      log.ending = PathLog::Ending::cut_short;
      throw SeenEnough{};
    }

    PathLog& log;
    PathLimits limits;
  };

  PathLog& log_;
  PathLimits limits_;
};

std::string lanes_text(WarpMask lanes, int warp_size) {
  constexpr int kMaxRanges = 4;
  const WarpMask all = first_lanes(warp_size);
  const WarpMask even = all / 3;
  if (lanes == all) return "all lanes";
  if (lanes == even || lanes == even << 1)
    return (lanes & 1) != 0 ? "the even lanes" : "the odd lanes";
  if (std::popcount(lanes & ~(lanes << 1)) > kMaxRanges)
    return counted(std::popcount(lanes), "lane");
  return (std::popcount(lanes) == 1 ? "lane " : "lanes ") + lane_ranges(lanes);
}

/// Whether `stack` holds this entry. A reconvergence entry stays the same one when lanes exit.
bool holds_entry(const std::vector<LaneGroup>& stack, const LaneGroup& entry) {
  return std::ranges::any_of(stack, [&](const LaneGroup& other) {
    return other == entry || (is_join(entry) && other.state == entry.state &&
                              other.pc == entry.pc && (other.lanes & entry.lanes) != 0);
  });
}

}  // namespace

PathLog follow_warp(GpuConfig gpu, RunRequest request, DivergenceModel model, WarpPlace place,
                    PathLimits limits) {
  PathLog log{.model = model, .place = place};
  gpu.sm.divergence = model;
  request.options.timing_only = true;
  request.options.warm = false;
  // Another thread's fault would end the run at a step that depends on the host.
  request.options.timing.threads = 1;
  WarpFollower follower(log, limits);
  Session session(std::move(gpu));
  try {
    run_watched(session, request, {&follower});
  } catch (const SeenEnough&) {
    return log;
  } catch (const KernelFault& fault) {
    log.ending = PathLog::Ending::fault;
    log.fault = fault.what();
  }
  return log;
}

std::vector<StackRow> stack_rows(const PathStep& step) {
  std::vector<StackRow> rows;
  for (auto group = step.stack.begin(); group != step.stack.end(); ++group) {
    const auto name = [](const LaneGroup& one) {
      const bool waits =
          one.state == GroupState::at_barrier || one.state == GroupState::at_warp_sync;
      return fmt::format("{}{}", one.state == GroupState::join_at_barrier ? "B" : "#",
                         waits ? one.pc - 1 : one.pc);
    };
    const auto join =
        std::find_if(std::reverse_iterator(group), step.stack.rend(), [&](const LaneGroup& below) {
          return is_join(below) && (below.lanes & group->lanes) != 0;
        });
    rows.push_back({join != step.stack.rend() ? name(*join) : "", name(*group), group->lanes,
                    is_join(*group)                       ? "reconverges"
                    : group->state == GroupState::running ? "runs"
                    : group->state == GroupState::ready   ? "ready"
                    : group->state == GroupState::yielded ? "yielded"
                                                          : "waits"});
  }
  return rows;
}

std::string group_text(const LaneGroup& group) {
  switch (group.state) {
    case GroupState::join_at_pc:
      return fmt::format("meet at #{}", group.pc);
    case GroupState::join_at_barrier:
      return fmt::format("meet at B{}", group.pc);
    case GroupState::running:
      return fmt::format("run #{}", group.pc);
    case GroupState::yielded:
      return fmt::format("run #{} after others", group.pc);
    case GroupState::ready:
      return fmt::format("run #{} later", group.pc);
    default:
      return fmt::format("wait at #{}", group.pc - 1);
  }
}

std::vector<std::string> stack_changes(const PathLog& log, std::size_t step) {
  const PathStep& now = log.steps[step];
  std::vector<std::string> changes;
  const bool exits =
      log.program.instructions[now.event.pc].opcode == Opcode::exit && now.event.enabled != 0;
  if (exits) changes.push_back("exit: " + lanes_text(now.event.enabled, log.warp_size));
  if (step + 1 == log.steps.size()) return changes;

  const PathStep& next = log.steps[step + 1];
  const bool is_stack = log.model == DivergenceModel::stack;
  const auto note = [&](const char* verb, const LaneGroup& entry) {
    changes.push_back(fmt::format("{}: {}, to {}", verb, lanes_text(entry.lanes, log.warp_size),
                                  group_text(entry)));
  };
  WarpMask stopped = now.event.active & ~next.event.active & ~(exits ? now.event.enabled : 0);
  for (const LaneGroup& entry : std::span(next.stack).first(next.stack.size() - 1)) {
    if (holds_entry(now.stack, entry)) continue;
    note(is_stack ? "push" : is_join(entry) ? "open" : "park", entry);
    if (!is_join(entry)) stopped &= ~entry.lanes;
  }
  if (stopped != 0)
    changes.push_back(
        fmt::format("wait: {}, at the meeting point", lanes_text(stopped, log.warp_size)));
  for (std::size_t i = now.stack.size() - 1; i-- > 0;) {
    const LaneGroup& entry = now.stack[i];
    if (holds_entry(next.stack, entry)) continue;
    const char* verb = is_stack ? "pop" : is_join(entry) ? "close" : "switch";
    changes.push_back(
        fmt::format("{}: {}, {}", verb, lanes_text(entry.lanes, log.warp_size),
                    is_join(entry) ? "together again" : fmt::format("now at #{}", entry.pc)));
  }
  if (changes.empty() && next.event.active != now.event.active)
    changes.push_back("go on: " + lanes_text(next.event.active, log.warp_size));
  return changes;
}

std::string model_title(DivergenceModel model) {
  return model == DivergenceModel::stack ? "Reconvergence stack" : "Independent thread scheduling";
}

std::string outcome_text(const PathLog& log) {
  constexpr std::array kEndings = {"exits after", "is still running after",
                                   "does not finish. It ran"};
  return fmt::format("The warp {} {}, with {} and {:.1f} lanes active on average.",
                     kEndings[static_cast<int>(log.ending)],
                     counted(log.instructions, "instruction"), counted(log.splits, "split"),
                     share(log.active_lanes, log.instructions));
}

}  // namespace hgemmsim::analysis

#include "sim/analysis/tap.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "sim/report/figures.hpp"

namespace hgemmsim::analysis {
namespace {

using BlockWatchers = std::vector<std::unique_ptr<BlockWatcher>>;

class TappedBlock final : public BlockTrace {
 public:
  TappedBlock(std::unique_ptr<BlockTrace> trace, BlockWatchers watchers)
      : trace_(std::move(trace)), watchers_(std::move(watchers)) {}

  void next(int warp, TraceChunk& chunk) override {
    auto wanted = BlockWatcher::Detail::none;
    for (const auto& watcher : watchers_) wanted = std::max(wanted, watcher->wants(warp));
    detail_.step_by_step = wanted >= BlockWatcher::Detail::steps;
    detail_.values.reset();
    if (wanted == BlockWatcher::Detail::values) detail_.values.emplace();
    detail_.groups.clear();
    detail_.spans.clear();
    chunk.detail = wanted == BlockWatcher::Detail::none ? nullptr : &detail_;
    trace_->next(warp, chunk);
    chunk.detail = nullptr;
    for (const auto& watcher : watchers_) watcher->on_chunk(warp, chunk, detail_);
  }

  void resolve(int warp, Cycle issued) override { trace_->resolve(warp, issued); }

  void fail_wait(int warp, LaneMask lanes) override {
    trace_->fail_wait(warp, lanes);
    for (const auto& watcher : watchers_) watcher->on_failed_wait(warp);
  }

 private:
  std::unique_ptr<BlockTrace> trace_;
  BlockWatchers watchers_;
  ExecutionDetail detail_;
};

class Tap final : public TraceSource {
 public:
  Tap(TraceSource& source, const std::vector<Watcher*>& watchers)
      : source_(source), watchers_(watchers) {
    for (Watcher* watcher : watchers) watcher->on_source(source);
  }

  const Program& program() const override { return source_.program(); }
  const Launch& launch() const override { return source_.launch(); }
  void publish() override { source_.publish(); }

  std::unique_ptr<BlockTrace> open_block(std::uint64_t block, int sm) override {
    BlockWatchers interested;
    for (Watcher* watcher : watchers_) {
      if (auto one = watcher->watch(block, sm)) interested.push_back(std::move(one));
    }
    std::unique_ptr<BlockTrace> trace = source_.open_block(block, sm);
    if (interested.empty()) return trace;
    return std::make_unique<TappedBlock>(std::move(trace), std::move(interested));
  }

 private:
  TraceSource& source_;
  const std::vector<Watcher*>& watchers_;
};

}  // namespace

RunResult run_watched(Session& session, const RunRequest& request,
                      const std::vector<Watcher*>& watchers) {
  std::optional<Tap> tap;
  return session.run(
      request, [&](TraceSource& source) -> TraceSource& { return tap.emplace(source, watchers); });
}

void require_warp(const Launch& launch, std::uint64_t block, int warp) {
  if (block >= launch.grid.count()) {
    throw InputError({"--block"}, fmt::format("the launch has {}, numbered from 0",
                                              counted(launch.grid.count(), "block")));
  }
  if (warp >= launch.warps_per_block()) {
    throw InputError({"--warp"}, fmt::format("a block has {}, numbered from 0",
                                             counted(launch.warps_per_block(), "warp")));
  }
}

}  // namespace hgemmsim::analysis

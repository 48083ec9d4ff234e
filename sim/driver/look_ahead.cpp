#include "sim/driver/look_ahead.hpp"

#include <limits>
#include <utility>

#include "sim/isa/cluster.hpp"

namespace hgemmsim {
namespace {

/// Shows one cluster of a launch as a launch of its own, and counts its instructions.
class OneCluster final : public TraceSource {
 public:
  OneCluster(std::unique_ptr<TraceSource> whole, std::uint64_t cluster)
      : whole_(std::move(whole)), shown_(whole_->launch()), cluster_(cluster) {
    shown_.grid = shown_.cluster;
  }

  const Program& program() const override { return whole_->program(); }
  const Launch& launch() const override { return shown_; }
  void publish() override { whole_->publish(); }
  std::unique_ptr<BlockTrace> open_block(std::uint64_t block, int sm) override {
    const ClusterPlace place{cluster_, place_of_block(shown_, block).rank};
    return std::make_unique<Block>(whole_->open_block(block_at_place(whole_->launch(), place), sm),
                                   instructions);
  }

  std::uint64_t instructions = 0;

 private:
  class Block final : public BlockTrace {
   public:
    Block(std::unique_ptr<BlockTrace> trace, std::uint64_t& instructions)
        : trace_(std::move(trace)), instructions_(instructions) {}

    void next(int warp, TraceChunk& chunk) override {
      constexpr std::uint64_t kMaxInstructions = 30'000'000;
      trace_->next(warp, chunk);
      if ((instructions_ += chunk.events.size()) > kMaxInstructions)
        throw KernelHang("a block is too long to execute ahead");
    }
    void resolve(int warp, Cycle issued) override { trace_->resolve(warp, issued); }
    void fail_wait(int warp, LaneMask lanes) override { trace_->fail_wait(warp, lanes); }

   private:
    std::unique_ptr<BlockTrace> trace_;
    std::uint64_t& instructions_;
  };

  std::unique_ptr<TraceSource> whole_;
  Launch shown_;
  std::uint64_t cluster_;
};

}  // namespace

Expectation look_ahead(const PreparedLaunch& launch) {
  if (const std::optional<EstimateInput> input = launch.estimate_input()) {
    if (const std::optional<double> count = count_warp_instructions(*input)) return {*count, true};
  }
  // A trace, or a kernel whose warps depend on each other, runs its first and its last cluster.
  const std::uint64_t clusters = cluster_grid(launch.report.launch).count();
  double instructions = 0;
  for (const std::uint64_t cluster : {std::uint64_t{0}, clusters - 1}) {
    std::unique_ptr<TraceSource> whole = launch.open_without_data();
    if (whole == nullptr) return {};
    OneCluster one(std::move(whole), cluster);
    run_untimed(one, 1, std::numeric_limits<std::uint64_t>::max());
    instructions += static_cast<double>(one.instructions) / 2;
  }
  return {instructions * static_cast<double>(clusters)};
}

}  // namespace hgemmsim

#pragma once

#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include "sim/isa/cluster.hpp"
#include "sim/trace/trace_source.hpp"
#include "sim/workload/tensor_maps.hpp"

namespace hgemmsim::estimate {

/// Shows only `count` clusters of a launch, from `first`. Timing sees a short row of clusters, and
/// the kernel sees its real grid.
class ClusterRange final : public TraceSource {
 public:
  /// `maps` are tensor maps that `whole` reads, and that are to live as long.
  ClusterRange(std::unique_ptr<TraceSource> whole, std::uint64_t first, std::uint64_t count,
               std::vector<TensorMapBytes> maps = {})
      : maps_(std::move(maps)), whole_(std::move(whole)), shown_(whole_->launch()), first_(first) {
    shown_.grid = shown_.cluster;
    shown_.grid.x *= count;
  }

  const Program& program() const override { return whole_->program(); }
  const Launch& launch() const override { return shown_; }
  void publish() override { whole_->publish(); }

  std::unique_ptr<BlockTrace> open_block(std::uint64_t block, int sm) override {
    ClusterPlace place = place_of_block(shown_, block);
    place.cluster += first_;
    return whole_->open_block(block_at_place(whole_->launch(), place), sm);
  }

 private:
  std::vector<TensorMapBytes> maps_;
  std::unique_ptr<TraceSource> whole_;
  Launch shown_;
  std::uint64_t first_;
};

}  // namespace hgemmsim::estimate

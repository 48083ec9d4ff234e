#pragma once

#include <atomic>
#include <filesystem>
#include <vector>

#include "sim/trace/compressed_trace.hpp"
#include "sim/trace/trace_source.hpp"

namespace hgemmsim {

/// A trace source that forwards another source's events to the timing model and records them. It
/// runs inside a timed simulation, so a kernel that reads the clock or waits on another block is
/// recorded as it ran.
class Recorder final : public TraceSource {
 public:
  /// `source` must stay alive while events are requested.
  explicit Recorder(TraceSource& source);

  const Program& program() const override { return source_.program(); }
  const Launch& launch() const override { return source_.launch(); }
  std::unique_ptr<BlockTrace> open_block(std::uint64_t block, int sm) override;
  void publish() override { source_.publish(); }

  /// Writes the file once the launch has run, under the given model of divergence.
  void save(const std::filesystem::path& path, TraceOrigin origin, DivergenceModel divergence);

 private:
  class Block;

  TraceSource& source_;
  TraceHeader header_;
  CompressedWriter writer_;
  std::vector<bool> follows_timing_;  ///< result_follows_timing() for each PC.
  std::atomic<bool> depends_on_time_ = false;
  std::atomic<bool> diverged_ = false;
};

}  // namespace hgemmsim

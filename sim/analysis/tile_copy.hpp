#pragma once

#include <map>
#include <vector>

#include "sim/analysis/access.hpp"
#include "sim/analysis/tap.hpp"

namespace hgemmsim::analysis {

/// One warp's cp.async, or its shared store of a loaded value, perhaps converted.
struct CopyStep {
  std::uint32_t pc = 0;
  int warp = 0;
  WarpAccess from, to;  ///< They have the same lanes.
};

/// Records how block 0 first fills shared memory: each warp's copies up to its next barrier.
class TileCopyRecorder final : public Watcher {
 public:
  void on_source(const TraceSource& source) override { source_ = &source; }
  std::unique_ptr<BlockWatcher> watch(std::uint64_t block, int sm) override;

  /// Every warp's first copy, then every warp's second, and so on, up to a limit.
  std::vector<CopyStep> steps() const;

 private:
  class Block;

  const TraceSource* source_ = nullptr;
  std::map<std::pair<int, int>, CopyStep> steps_;  ///< By the copy's number in its warp, and warp.
};

}  // namespace hgemmsim::analysis

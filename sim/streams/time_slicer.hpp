#pragma once

#include <limits>
#include <optional>
#include <set>

#include "sim/config/gpu_config.hpp"

namespace hgemmsim::cuda {

/// Gives a GPU's SMs to one process at a time, in turn. Times are in microseconds.
class TimeSlicer {
 public:
  explicit TimeSlicer(const SharingConfig& sharing)
      : slice_(sharing.slice_ns / 1000), switch_(sharing.switch_ns / 1000) {}

  /// Takes the processes that have kernels to run, and passes the SMs on if their owner has none or
  /// has used up its slice. Returns the end of the context switch, if one begins.
  std::optional<double> update(double now, const std::set<int>& wanting);

  int owner() const { return owner_; }
  bool lets_run(int process, double now) const { return process == owner_ && now >= slice_begins_; }
  /// The next time at which update() or lets_run() may change its answer.
  double next_change(double now) const;

 private:
  static constexpr int kNobody = -1;

  double slice_, switch_;
  int owner_ = kNobody;
  double slice_begins_ = 0;
  bool is_contended_ = false;
};

}  // namespace hgemmsim::cuda

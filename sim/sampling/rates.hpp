#pragma once

#include <array>
#include <optional>
#include <span>
#include <vector>

#include "sim/sampling/survey.hpp"

namespace hgemmsim::sampling {

/// How far a cluster on a leader has come.
struct ClusterProgress {
  std::uint64_t number = 0;  ///< Among the clusters of its leader, in the order of their starts.
  Work done;
  double loop_since_other = 0;  ///< Loop work since the last instruction outside a main loop.
};

/// How fast an SM group works. Rates are in warp instructions of main loops a cycle.
struct Rates {
  /// The rate of each resident cluster, oldest first, indexed by the number of resident clusters.
  using Table = std::vector<std::vector<double>>;

  Table first_wave;  ///< Until the group's first cluster ends. The caches are cold then.
  Table later;
  double other_weight = 1;    ///< The loop work that takes as long as one other instruction.
  double standard_error = 0;  ///< Of the full group's later rate, relative to it.

  double loop_equivalent(const Work& work) const;
};

/// Measures the rates of one leader. A leader is in a steady state while all its resident clusters
/// are well inside their main loops.
class RateMeter {
 public:
  /// `iteration` is the loop work of one iteration by all the warps of a cluster.
  RateMeter(int slots, double iteration, Cycle start);

  /// Call it after each window. `total` includes the work of the clusters that have ended.
  void observe(Cycle now, std::span<const ClusterProgress* const> resident, const Work& total);
  void finish() { end_steady_state(); }

  bool has_rate() const;

  static Rates combine(std::span<const RateMeter* const> meters);

 private:
  /// A time, and the work done in it or until it.
  struct Span {
    double cycles = 0;
    Work work;

    Span& operator+=(const Span& more);
  };
  /// Sums over the windows with a given number of resident clusters.
  struct Residency {
    Span all;
    double steady_cycles = 0;
    std::vector<double> steady_work;  ///< Of each cluster, oldest first.

    Residency& operator+=(const Residency& more);
    double steady_rate() const;
  };
  /// Least-squares sums for the progress of each cluster against time, since a steady state began.
  struct Regression {
    Cycle start = 0, end = 0;
    double points = 0, t = 0, tt = 0;
    std::vector<double> first, last, w, tw;
  };
  class Combination;

  void note_starts(Cycle now, std::span<const ClusterProgress* const> resident, const Work& total);
  void extend_steady_state(Cycle now, std::span<const ClusterProgress* const> resident);
  void end_steady_state();
  /// A whole number of waves, or of a persistent block's tiles, that were run on a full GPU.
  std::optional<Span> repeating_part() const;

  int slots_;
  double iteration_;
  Span last_;
  bool in_first_wave_ = true, was_steady_ = false;
  std::vector<std::uint64_t> residents_;
  std::array<std::vector<Residency>, 2> residencies_;  ///< In the first wave, and later.
  Regression regression_;
  std::vector<Span> cluster_starts_, loop_starts_;
};

}  // namespace hgemmsim::sampling

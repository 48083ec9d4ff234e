#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "sim/functional/loop_finder.hpp"

// What a launch's blocks do, found by executing their address slices without timing. Throughout
// this folder, a block that is in no cluster counts as a cluster of its own.
namespace hgemmsim::sampling {

using functional::AddressSlice;
using functional::PeriodicLoop;

/// A scale factor, which is 1 if there is nothing to scale.
inline double ratio(double wanted, double given) { return given > 0 ? wanted / given : 1; }

/// An amount of work in warp instructions. Those of main loops are counted apart, because an SM
/// issues them at another rate than a prologue or an epilogue.
struct Work {
  double loop = 0, other = 0;

  double total() const { return loop + other; }
  Work& operator+=(const Work& more) {
    loop += more.loop;
    other += more.other;
    return *this;
  }
  friend Work operator-(const Work& a, const Work& b) {
    return {a.loop - b.loop, a.other - b.other};
  }
  friend Work operator*(const Work& a, double factor) {
    return {a.loop * factor, a.other * factor};
  }
};

/// The global memory traffic of one instruction, on average over its executions.
struct AccessProfile {
  int warp = -1;  ///< The first warp of a block that makes the access; -1 if it makes none.
  double lines = 0;
  double requests = 0;   ///< To L2, if L1 kept every sector.
  double new_bytes = 0;  ///< Read from sectors that the cluster has not read before.
};

struct ClusterSurvey {
  std::vector<double> executions;  ///< By PC.
  /// The periodic loops of each warp, ordered by block rank and then by warp.
  std::vector<std::vector<PeriodicLoop>> loops;
  double executed = 0;  ///< The instructions that the survey did not jump over.
};

/// Fills `accesses`, by PC, if it is not null. Throws KernelFault.
ClusterSurvey survey_cluster(AddressSlice& slice, std::uint64_t cluster,
                             std::vector<AccessProfile>* accesses = nullptr);

/// The work of every cluster of a launch. A few clusters are executed; if they differ, more are,
/// and the rest are interpolated.
class LaunchSurvey {
 public:
  /// `effort` limits the instructions that are executed. Throws KernelFault.
  LaunchSurvey(AddressSlice& slice, int threads, double effort);

  std::uint64_t clusters() const { return grid_.count(); }
  /// The surveyed cluster with the most work, and its accesses.
  const ClusterSurvey& reference() const { return surveys_.at(reference_); }
  const std::vector<AccessProfile>& accesses() const { return accesses_; }
  /// Null if this cluster was not surveyed.
  const ClusterSurvey* find(std::uint64_t cluster) const;

  /// The work that one execution of each instruction stands for: none for those of a spin loop.
  const std::vector<Work>& weights() const { return weights_; }
  Work weigh(const std::vector<double>& executions) const;

  Work work_of(std::uint64_t cluster) const;
  /// The work of clusters `first` to `end` - 1.
  Work work_of(std::uint64_t first, std::uint64_t end) const;
  /// The executions of each instruction in the whole launch.
  const std::vector<double>& executions() const { return executions_; }
  /// The relative standard error of the total work.
  double standard_error() const { return standard_error_; }

 private:
  /// How the work of a cluster that was not surveyed is found.
  enum class Model : std::uint8_t {
    uniform,    ///< All clusters do the mean work.
    separable,  ///< Work is a product of one factor for each axis of the grid.
    nearest,    ///< A cluster does the work of the next surveyed one.
  };

  void survey(const std::vector<std::uint64_t>& clusters);
  void find_weights();
  bool try_axes(std::uint64_t max_surveys);
  Work along_axes(std::uint64_t cluster) const;
  void add_up();

  AddressSlice& slice_;
  int threads_;
  Dim3 grid_;
  std::map<std::uint64_t, ClusterSurvey> surveys_;
  std::map<std::uint64_t, Work> works_;
  std::uint64_t reference_ = 0;
  std::vector<AccessProfile> accesses_;
  std::vector<Work> weights_;
  Model model_ = Model::uniform;
  Work mean_;
  std::vector<double> executions_;
  double standard_error_ = 0;
};

}  // namespace hgemmsim::sampling

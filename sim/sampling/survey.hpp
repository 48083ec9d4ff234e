#pragma once

#include <cstdint>
#include <map>
#include <span>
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
  /// A hash of each warp's executions, in the same order.
  std::vector<std::uint64_t> signatures;
  double executed = 0;  ///< The instructions that the survey did not jump over.
};

/// A warp that needs more has no periodic loop, and would take too long to survey.
constexpr std::uint64_t kMaxExecutedPerWarp = 2'000'000;

struct SurveyOptions {
  /// A warp stops at a lower limit than this default, but throws KernelHang at the default.
  std::uint64_t max_instructions = kMaxExecutedPerWarp;
  /// If not empty, for how many warps each warp stands. One that stands for none is not run.
  std::span<const int> multiplicities;
  std::vector<AccessProfile>* accesses = nullptr;  ///< Filled in, by PC, if it is not null.
};

/// Throws KernelFault.
ClusterSurvey survey_cluster(AddressSlice& slice, std::uint64_t cluster,
                             const SurveyOptions& options);

/// The work of every cluster of a launch. A few clusters are executed; if they differ, more are,
/// and the rest are interpolated.
class LaunchSurvey {
 public:
  /// `effort` limits the instructions that are executed. Throws KernelFault.
  LaunchSurvey(AddressSlice& slice, int threads, double effort);

  std::uint64_t clusters() const { return grid_.count(); }
  /// The surveyed cluster with the most work.
  const ClusterSurvey& reference() const { return surveys_.at(reference_); }
  /// By PC.
  const std::vector<AccessProfile>& accesses() const { return accesses_; }

  /// The work that one execution of each instruction stands for: none for those of a spin loop.
  const std::vector<Work>& weights() const { return weights_; }
  Work weigh(const std::vector<double>& executions) const;

  Work work_of(std::uint64_t cluster) const;
  /// The work of clusters `first` to `end` - 1.
  Work work_of(std::uint64_t first, std::uint64_t end) const;
  /// The executions of each instruction in the whole launch.
  const std::vector<double>& executions() const { return executions_; }
  /// Whether some clusters never access global memory. A follower cannot repeat a block that is so
  /// unlike its own, and a few surveys may miss the blocks that do all the work.
  bool has_empty_clusters() const;
  /// The relative standard error of the total work.
  double standard_error() const { return standard_error_; }

 private:
  /// How the work of a cluster that was not surveyed is found.
  enum class Model : std::uint8_t {
    uniform,    ///< All clusters do the mean work.
    separable,  ///< Work is a product of one factor for each axis of the grid.
    stepped,    ///< Work falls in steps, whose places are known.
    nearest,    ///< A cluster does the work of the next surveyed one.
  };

  void survey(const std::vector<std::uint64_t>& clusters);
  void find_like_warps();
  bool try_steps();
  void profile_accesses();
  void find_weights();
  bool try_axes(std::uint64_t max_surveys);
  Work along_axes(std::uint64_t cluster) const;
  void add_up();

  AddressSlice& slice_;
  int threads_;
  Dim3 grid_;
  std::map<std::uint64_t, ClusterSurvey> surveys_;
  std::map<std::uint64_t, Work> works_;
  std::vector<int> multiplicities_;  ///< See SurveyOptions.
  std::uint64_t reference_ = 0;
  std::vector<AccessProfile> accesses_;
  std::vector<Work> weights_;
  Model model_ = Model::uniform;
  Work mean_;
  std::vector<double> executions_;
  double standard_error_ = 0;
};

}  // namespace hgemmsim::sampling

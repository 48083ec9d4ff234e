#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <span>
#include <vector>

#include "sim/functional/needed_values.hpp"
#include "sim/functional/step.hpp"
#include "sim/isa/control_flow.hpp"
#include "sim/isa/program.hpp"

namespace hgemmsim::functional {

/// The code between a branch and its reconvergence point, if it only computes values.
struct BranchRegion {
  U32 reconvergence = 0;
  std::vector<U32> written;  ///< The variables that the region may write.
};

/// The static analysis of a program for the hazard checks. A variable is a register or a predicate,
/// numbered as in for_each_variable().
class CheckedProgram {
 public:
  /// How an instruction treats an undefined input.
  enum class Role : std::uint8_t {
    computes,  ///< Its results may be undefined.
    loads,
    stores,  ///< Includes atomics.
    copies,  ///< cp.async.
    mma,     ///< An undefined element of A or B poisons one row or column of the result.
    wgmma,
    tcgen05,  ///< Its hooks check its inputs.
    branches,
    controls,  ///< Any undefined input is a hazard.
  };
  /// The analysis of one instruction.
  struct Entry {
    Role role = Role::computes;
    /// The instruction is checked even while no variable of the warp is undefined.
    bool always_checked = false;
    /// The instruction commits, or may wait for, a group of asynchronous operations.
    bool affects_groups = false;
    U32 first_read = 0, first_written = 0, end = 0;  ///< Indices into `variables_`.
  };

  explicit CheckedProgram(const Program& program);

  const Program& program() const { return program_; }
  const Entry* entries() const { return entries_.data(); }
  std::span<const U32> read_by(const Entry& entry) const {
    return {variables_.data() + entry.first_read, variables_.data() + entry.first_written};
  }
  std::span<const U32> written_by(const Entry& entry) const {
    return {variables_.data() + entry.first_written, variables_.data() + entry.end};
  }
  /// The variables that are live at the kernel's entry.
  const std::vector<U32>& read_before_written() const { return read_before_written_; }

  /// The region that is control-dependent on a branch. Null if the branch can decide a store, a
  /// barrier or an exit. Thread-safe.
  const BranchRegion* region_of(U32 branch) const;

 private:
  std::optional<BranchRegion> find_region(U32 branch) const;

  const Program& program_;
  std::vector<Entry> entries_;
  std::vector<U32> variables_;
  std::vector<U32> read_before_written_;
  ControlFlow flow_;
  mutable std::mutex mutex_;
  mutable std::map<U32, std::optional<BranchRegion>> regions_;
};

}  // namespace hgemmsim::functional

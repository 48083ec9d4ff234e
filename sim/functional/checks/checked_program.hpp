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
  std::vector<U32> written;  ///< The variables that it may write.
};

/// What the hazard checks know of a program before it runs. Its variables are its registers and
/// then its predicates, numbered as for_each_variable() does.
class CheckedProgram {
 public:
  /// What it means if an input of an instruction is undefined.
  enum class Role : std::uint8_t {
    computes,  ///< Its results may be undefined.
    loads,
    stores,  ///< Atomics too.
    copies,  ///< cp.async.
    mma,     ///< An undefined element of a factor spoils one row or column of the result.
    wgmma,
    branches,
    controls,  ///< It is a hazard.
  };
  struct Entry {
    Role role = Role::computes;
    /// The checks must see it even while no variable of the warp is undefined.
    bool always_checked = false;
    bool affects_groups = false;  ///< It commits or may await a group of asynchronous operations.
    U32 first_read = 0, first_written = 0, end = 0;  ///< Into a list of variables.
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
  /// The variables whose value at the kernel's start might matter.
  const std::vector<U32>& read_before_written() const { return read_before_written_; }

  /// Null if the choice of path can decide a store, a barrier or an exit. Any thread may call it.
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

#pragma once

#include <bitset>
#include <map>
#include <vector>

#include "sim/functional/checks/undefined.hpp"
#include "sim/functional/tensor_memory.hpp"

namespace hgemmsim::functional {

using TmemLanes = std::bitset<kTmemLanes>;
/// A bit for each row of A, or each column of B.
using TmemLines = std::bitset<256>;

/// The cells that a tcgen05.mma or tcgen05.cp writes, and those that get an undefined value.
struct TmemWrite {
  U32 first_column = 0, columns = 0;
  TmemLanes lanes;
  bool adds = false;  ///< Whether the cells' old values count.
  TmemLanes undefined_lanes;
  TmemLines undefined_columns;  ///< Counted from `first_column`.
};

/// The hazard checks' state for the tensor memories of a cluster: their undefined cells, and the
/// tcgen05 operations that have not been waited for.
class TensorMemoryChecks {
 public:
  /// The operations that a warp issues between two of its commits. Warps are numbered across the
  /// cluster, and groups from 1.
  struct Group {
    int warp = 0;
    U32 number = 0;
  };
  struct Column {
    TmemLanes undefined;
    Origin
        origin;  ///< Of the undefined cells. They share one, since a fault seldom has two causes.
    TmemLanes in_flight;  ///< The cells that `writer` writes, unless `group` is complete.
    Group group;
    Hazard::Side writer;
  };

  Column& column(int rank, U32 index);
  bool is_complete(Group group) const;

  /// Ties a warp's group, and its earlier ones, to a phase of an mbarrier.
  void commit(Group group, U32 barrier, bool parity) {
    commits_.push_back({group, barrier, parity});
  }
  /// Records that a wait for this phase succeeded. Returns the groups that are now complete.
  std::vector<Group> end_phase(U32 barrier, bool parity);

 private:
  struct Commit {
    Group group;
    U32 barrier = 0;
    bool parity = false;
  };

  std::vector<Column> columns_;
  std::vector<Commit> commits_;   ///< Oldest first.
  std::map<int, U32> completed_;  ///< The last complete group of each warp.
};

}  // namespace hgemmsim::functional

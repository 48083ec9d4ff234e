#include "sim/functional/checks/tensor_memory_checks.hpp"

#include <algorithm>

namespace hgemmsim::functional {

TensorMemoryChecks::Column& TensorMemoryChecks::column(int rank, U32 index) {
  const std::size_t needed = (rank + 1) * std::size_t{kTmemColumns};
  if (columns_.size() < needed) columns_.resize(needed);
  return columns_[rank * kTmemColumns + index];
}

bool TensorMemoryChecks::is_complete(Group group) const {
  const auto last = completed_.find(group.warp);
  return group.number <= (last == completed_.end() ? 0 : last->second);
}

std::vector<TensorMemoryChecks::Group> TensorMemoryChecks::end_phase(U32 barrier, bool parity) {
  std::vector<Group> groups;
  // A completed phase implies that the mbarrier's earlier phases are complete too.
  for (std::size_t i = commits_.size(); i-- > 0;) {
    const Commit commit = commits_[i];
    if (commit.barrier != barrier || (groups.empty() && commit.parity != parity)) continue;
    groups.push_back(commit.group);
    U32& last = completed_[commit.group.warp];
    last = std::max(last, commit.group.number);
    commits_.erase(commits_.begin() + static_cast<std::ptrdiff_t>(i));
  }
  return groups;
}

}  // namespace hgemmsim::functional

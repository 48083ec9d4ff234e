#include "sim/timing/gpc_layout.hpp"

#include <algorithm>
#include <utility>

namespace hgemmsim::timing {

std::vector<int> gpc_of_each_sm(const SmConfig& sm) {
  // SMs are built in pairs, so GPCs differ by two. The larger ones come last.
  std::vector<int> left(sm.gpcs);
  for (int index = 0; index < sm.count; ++index) ++left[sm.gpcs - 1 - index / 2 % sm.gpcs];
  std::vector<int> gpcs(std::min(sm.spare_count, left[0]), 0);
  left[0] -= static_cast<int>(gpcs.size());
  for (int gpc = 0; std::ssize(gpcs) < sm.count; gpc = (gpc + 1) % sm.gpcs) {
    if (left[gpc]-- > 0) gpcs.push_back(gpc);
  }
  return gpcs;
}

std::vector<std::vector<int>> sms_by_gpc(const SmConfig& sm) {
  std::vector<std::vector<int>> members(sm.gpcs);
  int index = 0;
  for (const int gpc : gpc_of_each_sm(sm)) members[gpc].push_back(index++);
  return members;
}

std::vector<std::vector<int>> sms_for_clusters(const SmConfig& sm, std::size_t blocks) {
  std::vector<std::vector<int>> members = sms_by_gpc(sm);
  if (std::cmp_greater(blocks, sm.spare_cluster_blocks))
    std::erase_if(members[0], [&](int index) { return index < sm.spare_count; });
  return members;
}

}  // namespace hgemmsim::timing

#include "sim/timing/gpc_layout.hpp"

#include <algorithm>
#include <utility>

namespace hgemmsim::timing {

namespace {

/// SMs are built in pairs, so GPCs differ by two. The larger ones come last.
std::vector<int> even_sizes(const SmConfig& sm) {
  std::vector<int> sizes(sm.gpcs);
  for (int index = 0; index < sm.count; ++index) ++sizes[sm.gpcs - 1 - index / 2 % sm.gpcs];
  return sizes;
}

}  // namespace

int spare_sms(const SmConfig& sm) { return std::min(sm.spare_count, even_sizes(sm)[0] / 4 * 2); }

std::vector<int> gpc_of_each_sm(const SmConfig& sm) {
  std::vector<int> left = even_sizes(sm);
  // GPC 0 is short of as many SMs as there are spare ones, whose pairs lie in the next GPCs.
  std::vector<int> gpcs(spare_sms(sm));
  left[0] -= static_cast<int>(gpcs.size());
  for (int spare = 0; spare < std::ssize(gpcs); ++spare) gpcs[spare] = (1 + spare / 2) % sm.gpcs;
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
  if (std::cmp_less_equal(blocks, sm.spare_cluster_blocks)) return members;
  const int spares = spare_sms(sm);
  for (std::vector<int>& gpc : members)
    std::erase_if(gpc, [&](int index) { return index < spares; });
  return members;
}

}  // namespace hgemmsim::timing

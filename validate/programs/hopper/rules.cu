// Finds what an H100 does when a kernel or a launch breaks one of Hopper's rules, or comes close.
//
// `rules` lists the cases, and `rules CASE` runs one. A fault destroys the context, so each case
// needs a process of its own. Every wait is bounded. Rules whose breach might hang a GPU are left
// out: those on setmaxnreg, on whole warpgroups and on the contents and place of a descriptor.
#include "clusters.cuh"
#include "copies.cuh"
#include "descriptors.cuh"
#include "launches.cuh"
#include "mbarriers.cuh"

int main(int argc, char** argv) {
  Cases cases;
  add_copy_cases(cases);
  add_descriptor_cases(cases);
  add_mbarrier_cases(cases);
  add_cluster_cases(cases);
  add_launch_cases(cases);
  if (argc < 2) {
    for (const auto& [name, run] : cases) std::puts(name.c_str());
    return 0;
  }
  MUST(cudaFree(nullptr));
  std::printf("%s:", argv[1]);
  cases.at(argv[1])();
  std::puts("");
}

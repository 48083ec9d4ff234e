#include "study/ranks.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

#include <filesystem>

#include "sim/base/error.hpp"
#include "sim/base/text.hpp"
#include "sim/workload/toolkit/find_tool.hpp"

namespace hgemmsim::study {
namespace {

/// As Open MPI, MPICH or Slurm tells it.
std::int64_t launched_processes() {
  for (const char* name : {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"})
    if (const auto count = parse_integer(environment_value(name))) return *count;
  return 1;
}

}  // namespace

std::unique_ptr<Ranks> join_ranks() {
  const std::int64_t launched = launched_processes();
  if (launched <= 1) return nullptr;
  const auto file =
      std::filesystem::read_symlink("/proc/self/exe").parent_path() / "hgemmsim-mpi.so";
  // Open MPI's own plug-ins look for its symbols among the global ones.
  void* module = dlopen(file.c_str(), RTLD_NOW | RTLD_GLOBAL);
  void* entry = module != nullptr ? dlsym(module, "hgemmsim_join_ranks") : nullptr;
  if (entry == nullptr) {
    throw InputError(fmt::format(
        "{} processes were started, but this build cannot use MPI; run tools/setup.sh --mpi ({})",
        launched, dlerror()));
  }
  std::unique_ptr<Ranks> ranks(reinterpret_cast<decltype(&hgemmsim_join_ranks)>(entry)());
  if (ranks->count() != launched) {
    throw InputError(
        fmt::format("{} processes were started, but MPI joins only {}; use the mpirun of the MPI "
                    "that hgemmsim was built with, or srun --mpi=pmix",
                    launched, ranks->count()));
  }
  return ranks;
}

}  // namespace hgemmsim::study

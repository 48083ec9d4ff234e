#include "tools/study/ranks.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

#include <filesystem>

#include "sim/base/error.hpp"
#include "sim/base/platform/environment.hpp"
#include "sim/base/text.hpp"

namespace hgemmsim::study {
namespace {

/// The number of processes in the job, from the environment of Open MPI, MPICH or Slurm.
std::int64_t launched_processes() {
  for (const char* name : {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"})
    if (const auto count = parse_integer(environment_value(name))) return *count;
  return 1;
}

void* mpi_entry() {
  // Open MPI's own plug-ins look for its symbols among the global ones.
  void* module = dlopen((module_folder() / "hgemmsim-mpi.so").c_str(), RTLD_NOW | RTLD_GLOBAL);
  return module != nullptr ? dlsym(module, "hgemmsim_join_ranks") : nullptr;
}

}  // namespace

bool can_use_mpi() { return mpi_entry() != nullptr; }

std::unique_ptr<Ranks> join_ranks() {
  const std::int64_t launched = launched_processes();
  if (launched <= 1) return nullptr;
  void* entry = mpi_entry();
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

#include <fmt/format.h>

#include <algorithm>

#include "sim/base/platform/files.hpp"
#include "sim/workload/blas_kernels.hpp"
#include "sim/workload/stored_listing.hpp"
#include "tools/cli/commands.hpp"
#include "tools/cli/console.hpp"

namespace hgemmsim {
namespace {

void store_listing(const Workload& workload, const std::string& target, Isa isa) {
  const StoredListing listing = generate_listing(workload, target, isa);
  std::error_code ignored;
  std::filesystem::create_directories(listing.file.parent_path(), ignored);
  write_file(listing.file, listing.text);
  print_result(fmt::format("{}\n", listing.file.string()));
}

}  // namespace

ExitStatus listings_command(CommandLine& line) {
  std::vector<std::string> kernels;
  line.operands("KERNEL", "A built-in kernel, or blas for those of cuBLAS; by default, all",
                kernels);
  line.example("mma-pipelined");
  if (!line.parse()) return ExitStatus::done;

  if (kernels.empty()) {
    kernels = built_in_kernels();
    std::ranges::move(collection_kernels(), std::back_inserter(kernels));
    kernels.emplace_back("blas");
  }
  for (const std::string& name : kernels) {
    if (name == "blas") {
      for (const auto& [code, target] : blas_kernels()) store_listing(code, target, Isa::ptx);
      continue;
    }
    for (const Workload& workload : load_variants(name)) {
      if (!workload.built_in) throw InputError({name}, "only built-in kernels have listings");
      for (const auto& [target, isa] : listing_targets(workload))
        store_listing(workload, target, isa);
    }
  }
  return ExitStatus::done;
}

}  // namespace hgemmsim

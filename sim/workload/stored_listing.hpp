#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "sim/isa/program.hpp"
#include "sim/workload/workload.hpp"

// The generated PTX and SASS of the built-in kernels, in traces/listings/. They let those kernels
// run without the CUDA Toolkit.
namespace hgemmsim {

/// A listing, and the facts that its opening comment records.
struct StoredListing {
  std::filesystem::path file;
  std::string text;
  std::string toolkit;  ///< The versions of the programs that made it.
  std::string kernel;
  std::uint32_t registers = 0;
  std::string code_hash;  ///< Hash of the kernel's machine code for this target.
};

/// The stored listing; none if it is missing or was made from another source or other flags.
std::optional<StoredListing> find_listing(const Workload& workload, const std::string& target,
                                          Isa isa);

/// Compiles a fresh listing with the toolkit, without writing it to disk.
StoredListing generate_listing(const Workload& workload, const std::string& target, Isa isa);

/// StoredListing::toolkit for the programs on this machine; none if one is missing.
std::optional<std::string> installed_toolkit();

struct ListingTarget {
  std::string target;
  Isa isa = Isa::sass;

  bool operator==(const ListingTarget&) const = default;
};

/// The listings that the built-in GPUs need of this kernel.
std::vector<ListingTarget> listing_targets(const Workload& workload);

}  // namespace hgemmsim

#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "sim/report/report.hpp"

// Figures derived from a Report, shared by all output formats.
namespace hgemmsim {

struct Throughput {
  double tflops = 0;
  double peak_tflops = 0;
  bool tensor = false;  ///< The peak is the tensor cores' if they were used, else that of half2.
};
/// The achieved and peak FLOP rates; none unless the workload is a GEMM.
std::optional<Throughput> throughput(const Report& report);

struct NamedFigure {
  std::string_view name;
  double value = 0;
};
/// The share of the active cycles for which each kind of unit was busy.
std::vector<NamedFigure> unit_utilisation(const Statistics& statistics);
/// Warp cycles per issued instruction, for each reason.
std::vector<NamedFigure> warp_stalls(const Statistics& statistics);

/// The tensor cores' peak for the types of the kernel's most frequent product.
double peak_tensor_tflops(const Report& report);

/// How many times the grid fills the GPU.
double waves(const Report& report);

/// The warp instructions that were timed: all of the launch's, or those of an estimate's sample.
std::uint64_t simulated_instructions(const Report& report);
/// Their share of the launch's.
double simulated_share(const Report& report);
double dram_gb_per_s(const Statistics& statistics);

/// The instruction with the most shared-memory wavefronts beyond the ideal, if any has some.
std::optional<std::uint32_t> worst_bank_conflict(const Statistics& statistics);

}  // namespace hgemmsim

#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "sim/driver/session.hpp"

// The classes of hgemmsim._core. python/hgemmsim/_core.pyi gives their Python types.
namespace hgemmsim::python {

using InputBytes = nanobind::ndarray<const std::uint8_t, nanobind::ndim<1>, nanobind::c_contig>;

/// Whether Chart.js is at hand. A wheel has it, unless the machine that built it did not.
bool can_make_pages();

struct Options {
  std::string isa = "auto";
  bool timing_only = false, fast = false, warm = false, checks = true;
  bool check_races = false, profile = false;
  int threads = 0;  ///< 0: all cores.
  std::optional<std::uint64_t> fast_budget, max_warp_instructions;
};

/// A workload or a trace on a GPU. It has been loaded, so Python can fit its arrays to the buffers
/// before it runs. Several threads may run it at once.
class Request {
 public:
  Request(const std::string& gpu, std::vector<std::string> settings, InputChoice choice);

  using BufferLayout = std::tuple<std::string, std::string, std::vector<std::uint64_t>>;
  /// The name, element type and shape of each buffer. A trace has none.
  std::vector<BufferLayout> buffers() const;

  /// The buffers A and B of the workload's `gemm`, each with whether it is transposed. Empty unless
  /// the parameters M, N and K are the sizes of that product.
  std::vector<std::pair<std::string, bool>> gemm_operands() const;

  /// Simulates the launch without the GIL. It takes the GIL a few times a second, to run signal
  /// handlers and to call `progress(blocks_done, blocks)`. An exception from either ends the run.
  nanobind::dict run(const std::map<std::string, InputBytes>& arrays, const Options& options,
                     const nanobind::callable& progress, nanobind::list warnings) const;

 private:
  std::vector<std::string> settings_;
  GpuConfig gpu_;
  InputChoice choice_;
  RunInput input_;
};

}  // namespace hgemmsim::python

#include "sim/workload/gemm_check.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "sim/base/numbers.hpp"
#include "sim/base/text.hpp"
#include "sim/workload/gemm_tile_check.hpp"

namespace hgemmsim {
namespace {

/// The result is checked in independent tiles of this size, which is large enough that reading A
/// and B costs little compared with multiplying them.
constexpr std::uint64_t kCheckedTileSide = 1024;
constexpr std::uint64_t kTilesAtOnce = 4096;

/// The inputs as they were before the launch, which may have overwritten them.
struct InitialOperands {
  Buffer a, b;
  std::optional<Buffer> c;
};

/// Whether the reference may use single precision, which is twice as fast. Its own error, about
/// 2^-21 of the terms' norm, must be negligible compared with the tolerance.
bool single_precision_suffices(const GemmTolerance& tolerance, const InitialOperands& inputs) {
  return tolerance({.terms = 1}) - tolerance({}) >= 0x1p-11 && squares_fit_float(inputs.a) &&
         squares_fit_float(inputs.b);
}

std::uint64_t tiles_along(std::uint64_t extent) { return divide_up(extent, kCheckedTileSide); }

ResultTile tile_at(const Gemm& gemm, std::uint64_t index) {
  const std::uint64_t across = tiles_along(gemm.n);
  const std::uint64_t down = tiles_along(gemm.m);
  const std::size_t row = index / across % down * kCheckedTileSide;
  const std::size_t column = index % across * kCheckedTileSide;
  return {static_cast<std::size_t>(index / across / down), row, column,
          std::min<std::size_t>(kCheckedTileSide, gemm.m - row),
          std::min<std::size_t>(kCheckedTileSide, gemm.n - column)};
}

std::string batch_prefix(std::uint64_t batch) {
  return batch == 0 ? "" : fmt::format("batch {}, ", batch);
}

std::string noise_reason(const NoisyRegion& noise, const Gemm& gemm, ElementType accumulator) {
  const auto range = [](std::string_view noun, std::uint64_t first, std::uint64_t count) {
    return count == 1 ? fmt::format("{} {}", noun, first)
                      : fmt::format("{}s {} to {}", noun, first, first + count - 1);
  };
  const ResultTile& place = noise.place;
  return fmt::format(
      "in {}{}, {}, the error is {:.2g} times a typical term of the sums; the tolerance for {} "
      "sums of {} terms is too wide to tell rounding from a missing or wrong term",
      batch_prefix(place.batch), range("row", place.row, place.rows),
      range("column", place.column, place.columns), noise.terms, element_traits(accumulator).name,
      with_commas(gemm.k));
}

/// Why a wrong product could have passed too; empty if it could not.
std::string why_inconclusive(const Workload& workload, const Gemm& gemm,
                             const TileFindings& findings, ElementType accumulator) {
  if (findings.noise) return noise_reason(*findings.noise, gemm, accumulator);
  if (findings.product_matters || gemm.alpha == 0) return "";
  for (const GemmOperand& factor : {gemm.a, gemm.b}) {
    const BufferSpec& buffer = workload.buffers[factor.buffer];
    if (buffer.init == BufferSpec::Init::zero)
      return fmt::format("{} is all zeros; give it 'init: random'", buffer.name);
  }
  return "no element of the product is finite and larger than its tolerance";
}

}  // namespace

std::string_view CheckResult::verdict() const {
  if (!passed) return undefined ? "undefined" : "wrong";
  return inconclusive() ? "inconclusive" : "correct";
}

std::string CheckResult::summary() const {
  const std::string how = fmt::format("relative error {:.1e}, {} accumulator, full product",
                                      relative_error, element_traits(accumulator).name);
  if (undefined) return fmt::format("UNDEFINED: right here, but the kernel has a hazard ({})", how);
  if (inconclusive()) return fmt::format("inconclusive: {} ({})", inconclusive_because, how);
  if (!worst) return fmt::format("correct ({})", how);
  return fmt::format(
      "WRONG: {}row {}, column {} is {:.6g}, not {:.6g}; {} of {} elements {} wrong ({})",
      batch_prefix(worst->batch), worst->row, worst->column, worst->value, worst->expected,
      with_commas(wrong_elements), with_commas(compared_elements),
      wrong_elements == 1 ? "is" : "are", how);
}

CheckResult check_gemm(const Workload& workload, const std::vector<Buffer>& buffers,
                       ElementType accumulator, const ParallelFor& parallel_for) {
  const Gemm& gemm = workload.gemm.value();
  InitialOperands inputs{Buffer(workload.buffers[gemm.a.buffer]),
                         Buffer(workload.buffers[gemm.b.buffer])};
  // With beta = 0, C is not read, so a NaN in it does no harm.
  if (gemm.c && gemm.beta != 0) inputs.c.emplace(workload.buffers[gemm.c->buffer]);
  const Buffer& output = buffers[gemm.d.buffer];
  const GemmTolerance tolerance(accumulator, output.spec().type, gemm.k, gemm.alpha);
  const CheckedGemm checked{gemm,
                            inputs.a,
                            inputs.b,
                            inputs.c ? &*inputs.c : nullptr,
                            output,
                            tolerance,
                            single_precision_suffices(tolerance, inputs)};

  TileFindings all;
  const std::uint64_t tiles = gemm.batches * tiles_along(gemm.m) * tiles_along(gemm.n);
  for (std::uint64_t first = 0; first < tiles; first += kTilesAtOnce) {
    std::vector<TileFindings> findings(std::min(kTilesAtOnce, tiles - first));
    parallel_for(static_cast<int>(findings.size()),
                 [&](int i) { findings[i] = check_tile(checked, tile_at(gemm, first + i)); });
    for (const TileFindings& next : findings) all.add(next);
  }

  CheckResult result{.passed = all.wrong_elements == 0,
                     .relative_error = all.error_squares == 0
                                           ? 0
                                           : std::sqrt(all.error_squares / all.reference_squares),
                     .tolerance_used = all.tolerance_used,
                     .accumulator = accumulator,
                     .compared_elements = gemm.batches * gemm.m * gemm.n,
                     .wrong_elements = all.wrong_elements};
  if (result.passed)
    result.inconclusive_because = why_inconclusive(workload, gemm, all, accumulator);
  else
    result.worst = all.worst;
  return result;
}

}  // namespace hgemmsim

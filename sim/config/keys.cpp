#include "sim/config/keys.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "sim/config/scheduler_policy.hpp"
#include "sim/isa/cluster.hpp"

namespace hgemmsim {
namespace {

constexpr double kMiB = 1 << 20;
constexpr double kLowestRate = 1.0 / 64;
constexpr double kLongWait = 1'000'000;

template <class Enum>
Choice one_of(Enum& field, std::vector<std::string> names) {
  return {std::move(names),
          [&field](const std::vector<int>& chosen) { field = static_cast<Enum>(chosen[0]); },
          [&field] { return std::vector{static_cast<int>(field)}; }};
}

template <class Enum>
Choice some_of(std::vector<Enum>& field, std::vector<std::string> names) {
  const auto assign = [&field](const std::vector<int>& chosen) {
    field.clear();
    for (const int index : chosen) field.push_back(static_cast<Enum>(index));
  };
  const auto chosen = [&field] {
    std::vector<int> indices(field.size());
    std::ranges::transform(field, indices.begin(), [](Enum one) { return static_cast<int>(one); });
    return indices;
  };
  return {std::move(names), assign, chosen, true};
}

template <class Field>
Field* bind_field(Field& field) {
  return &field;
}
Choice bind_field(SchedulerPolicy& field) { return one_of(field, scheduler_names()); }
Choice bind_field(DivergenceModel& field) { return one_of(field, {"stack", "independent"}); }

std::vector<Key> declared_keys(GpuConfig& gpu) {
  using enum Unit;
  using enum Faster;
  std::vector<Key> keys;
#define HGEMMSIM_SECTION(type, name, feature) \
  {                                           \
    auto& section = gpu.name;                 \
    const std::string prefix = #name ".";     \
    const std::optional<Feature> needed_with = feature;
#define HGEMMSIM_KEY(type, field, name, ...)                                 \
  keys.push_back({prefix + (name), bind_field(section.field), __VA_ARGS__}); \
  keys.back().feature = needed_with;
#define HGEMMSIM_END_SECTION }
#include "sim/config/keys.def"
#undef HGEMMSIM_SECTION
#undef HGEMMSIM_KEY
#undef HGEMMSIM_END_SECTION
  for (Key& key : keys) key.optional = key.name.starts_with("energy.");
  return keys;
}

// clang-format off
std::vector<Key> isa_keys(IsaConfig& isa) {
  using enum Unit;
  using enum Faster;
  return {
    {"isa.target", &isa.target, none, 0, 0, neither, "What kernels are compiled for: sm_75, sm_80, sm_86, sm_89 or sm_90a, or compute_75 and the like for PTX alone"},
    {"isa.features", some_of(isa.features, {kFeatureNames.begin(), kFeatureNames.end()}), none, 0, 0, neither, "Optional instructions that the hardware has"},
    {"isa.scheduled_for", &isa.scheduled_for, none, 0, 0, neither, "The file of configs/compilers with the latencies that the compiler assumes for this target"},
  };
}

std::vector<Key> datapath_keys(Datapath& path) {
  using enum Unit;
  using enum Faster;
  struct Named { Pipe pipe; const char* name; const char* work; };
  std::vector<Key> keys;
  for (const auto& [pipe, name, work] : {
           Named{Pipe::alu, "alu", "integer and logic instructions"}, {Pipe::fp32, "fp32", "single-precision arithmetic"},
           {Pipe::imad, "imad", "integer multiply-adds"}, {Pipe::fp16, "fp16", "half-precision arithmetic"},
           {Pipe::fp16_mma, "fp16_mma", "HFMA2.MMA"}, {Pipe::fp64, "fp64", "double-precision arithmetic"},
           {Pipe::sfu, "sfu", "special functions and conversions"}, {Pipe::uniform, "uniform", "uniform instructions"},
           {Pipe::branch, "branch", "branches"}, {Pipe::special, "special", "special-register reads"},
           {Pipe::constant, "constant", "constant loads"}}) {
    PipeConfig& config = path.pipes[static_cast<int>(pipe)];
    keys.push_back({fmt::format("pipes.{}.interval", name), &config.interval, cycles, 1, 1000, smaller, fmt::format("Between two {} in a sub-core", work)});
    keys.push_back({fmt::format("pipes.{}.latency", name), &config.latency, cycles, 1, 1000, smaller, "From issue until a dependent instruction may issue"});
    keys.push_back({fmt::format("pipes.{}.port", name), &config.port, none, 0, kPortCount - 1, neither, "Pipes on one port are not busy at once"});
  }
  TensorConfig& tensor = path.tensor;
  keys.insert(keys.end(), {
    {"pipes.cross_pipe_latency", &path.cross_pipe_latency, cycles, 0, 100, smaller, "Added to a latency when another pipe reads the result"},
    {"pipes.predicate_latency", &path.predicate_latency, cycles, 0, 100, smaller, "Added to a latency when the result guards an instruction"},
    {"tensor.units", &tensor.units, none, 0, 64, larger, "Tensor cores in a sub-core"},
    {"tensor.m", &tensor.m, none, 1, 64, larger, "Rows of the multiply-add that a tensor core does each cycle"},
    {"tensor.n", &tensor.n, none, 1, 64, larger, "Its columns"},
    {"tensor.k", &tensor.k, none, 1, 64, larger, "Its depth"},
    {"tensor.rates.bf16", &tensor.rates.bf16, none, kLowestRate, 64, larger, "Multiply-adds a cycle with bf16 factors, relative to f16", "1"},
    {"tensor.rates.tf32", &tensor.rates.tf32, none, kLowestRate, 64, larger, "Multiply-adds a cycle with tf32 factors, relative to f16", "0.5"},
    {"tensor.rates.f64", &tensor.rates.f64, none, kLowestRate, 64, larger, "Multiply-adds a cycle with f64 factors, relative to f16", "0.0625"},
    {"tensor.rates.fp8", &tensor.rates.fp8, none, kLowestRate, 64, larger, "Multiply-adds a cycle with e4m3 and e5m2 factors, relative to f16", "2"},
    {"tensor.rates.int8", &tensor.rates.int8, none, kLowestRate, 64, larger, "Multiply-adds a cycle with 8-bit integer factors, relative to f16", "2"},
    {"tensor.rates.int4", &tensor.rates.int4, none, kLowestRate, 64, larger, "Multiply-adds a cycle with 4-bit integer factors, relative to f16", "4"},
    {"tensor.rates.sparse", &tensor.rates.sparse, none, 1, 2, larger, "Speed-up of a product with a 2:4 sparse A over the dense product of the same shape", "2"},
    {"tensor.operand_bytes_per_cycle", &tensor.operand_bytes_per_cycle, bytes_per_cycle, 4, 65'536, larger, "Rate at which A and B arrive from the registers"},
    {"tensor.pipeline_depth", &tensor.pipeline_depth, cycles, 1, 1000, smaller, "From an instruction's last step until its result can be used"},
    {"tensor.port", &path.pipes[static_cast<int>(Pipe::tensor)].port, none, 0, kPortCount - 1, neither, "As for a pipe"},
    {"tensor.products_per_sum", &tensor.arithmetic.products_per_sum, none, 1, 16, neither, "Products that are added exactly before one rounding"},
    {"tensor.fraction_bits", &tensor.arithmetic.fraction_bits, bits, 10, 25, neither, "Bits kept of each term, below the largest term's exponent"},
    {"tensor.f16_exponent_floor", &tensor.arithmetic.f16_exponent_floor, none, -48, 0, neither, "Least alignment exponent with a half-precision result"},
    {"lsu.interval", &path.pipes[static_cast<int>(Pipe::memory)].interval, cycles, 1, 1000, smaller, "Between two memory instructions leaving a sub-core's queue"},
  });
  return keys;
}
// clang-format on

}  // namespace

std::vector<Key> keys_of(GpuConfig& gpu) {
  std::vector<Key> keys = isa_keys(gpu.isa);
  std::ranges::move(declared_keys(gpu), std::back_inserter(keys));
  const std::vector<Key> datapath = datapath_keys(gpu.datapath);
  const auto opens_lsu = [](const Key& key) { return key.name.starts_with("lsu."); };
  keys.insert(std::ranges::find_if(keys, opens_lsu), datapath.begin(), datapath.end());
  return keys;
}

}  // namespace hgemmsim

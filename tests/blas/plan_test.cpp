// The rule that picks a kernel, on GPUs that are only described.
#include "sim/cuda/blas/plan.hpp"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <bit>
#include <climits>
#include <random>
#include <span>

#include "sim/base/platform/data_folder.hpp"
#include "sim/base/platform/files.hpp"
#include "sim/base/text.hpp"
#include "sim/cuda/blas/product.hpp"
#include "sim/cuda/blas/status.hpp"

namespace hgemmsim::blas {
namespace {

bool has_room(const Variant& /*variant*/) { return true; }

Machine h100() {
  return {{90, 132, 227 << 10, true, true},
          [](int blocks) {
            if (blocks <= 2) return 132 / blocks;
            return 8 / blocks + 5 * (16 / blocks) + 2 * (18 / blocks);
          },
          has_room};
}

Machine earlier_gpu(int sm_version, int shared_kib) {
  return {{sm_version, 80, shared_kib << 10},
          [](int blocks) { return blocks == 1 ? 80 : 0; },
          has_room};
}

const void* address(std::uintptr_t value) { return std::bit_cast<const void*>(value); }

Product dense(std::int64_t m, std::int64_t n, std::int64_t k, Operation on_a,
              Operation on_b = Operation::none, DataType type = DataType::f16) {
  const auto matrix = [&](Operation operation, std::int64_t rows, std::int64_t columns) {
    const std::int64_t leading = operation == Operation::none ? rows : columns;
    return matrix_of({address(4096), type, std::max<std::int64_t>(leading, 1)}, operation, rows,
                     columns);
  };
  return {.m = m,
          .n = n,
          .k = k,
          .a = matrix(on_a, m, k),
          .b = matrix(on_b, k, n),
          .d = matrix(Operation::none, m, n),
          .type_of_a = type,
          .type_of_b = type,
          .type_of_d = type,
          .compute = type == DataType::f64 ? ComputeType::f64 : ComputeType::f32};
}

Plan first_plan(const Product& product, const Machine& machine) {
  return rank_plans(problem_of(product), Batches::strided, machine, 1).front();
}

std::string kernel_for(const Product& product, const Machine& machine) {
  const Variant& variant = first_plan(product, machine).variant();
  return fmt::format("{}.{}", variant.name, variant.target);
}

TEST(BlasPlans, AreThoseThatWereMeasured) {
  const std::string text = read_text_file(data_folder() / "validate/blas/h100.csv");
  const std::vector<std::string_view> lines = split(trim(text), '\n');
  ASSERT_EQ(lines.size(), 38U);
  for (const std::string_view line : std::span(lines).subspan(1)) {
    const std::vector<std::string_view> cells = split(line, ',');
    const Plan plan = first_plan(
        dense(*parse_integer(cells[1]), *parse_integer(cells[0]), *parse_integer(cells[2]),
              cells[3] == "TN" ? Operation::transpose : Operation::none),
        h100());
    EXPECT_EQ(fmt::format("{}x{}/{}x{}/{}", plan.variant().tile_m, plan.variant().tile_n,
                          plan.cluster_m, plan.cluster_n, plan.splits),
              cells[6])
        << line << ": measure the library again";
  }
}

TEST(BlasPlans, UseWhatTheGpuAndTheMatricesAllow) {
  Product product = dense(4096, 4096, 4096, Operation::transpose);
  EXPECT_EQ(kernel_for(product, h100()), "wgmma_128x256.sm_90a");
  EXPECT_EQ(kernel_for(product, earlier_gpu(80, 163)), "wmma_f16_128x128.sm_80");
  EXPECT_EQ(kernel_for(product, earlier_gpu(70, 96)), "wmma_f16_128x128.sm_75");
  Machine small = h100();
  small.facts.block_shared_bytes = 100 << 10;
  EXPECT_EQ(kernel_for(product, small), "wmma_f16_128x128.sm_80");
  product.a.address = address(4098);
  EXPECT_EQ(kernel_for(product, h100()), "wmma_f16_128x128.sm_80");

  const auto of_type = [](DataType type, int n) {
    return dense(4096, n, 4096, Operation::none, Operation::none, type);
  };
  EXPECT_EQ(kernel_for(of_type(DataType::bf16, 4096), earlier_gpu(75, 64)),
            "simt_bf16_64x64.sm_75");
  EXPECT_EQ(kernel_for(of_type(DataType::f32, 2), h100()), "gemv_f32_16x1.sm_75");
  Product single = of_type(DataType::f32, 4096);
  EXPECT_EQ(kernel_for(single, h100()), "simt_f32_128x128.sm_75");
  single.compute = ComputeType::f32_fast_tf32;
  EXPECT_EQ(kernel_for(single, h100()), "wmma_tf32_128x128.sm_80");
  EXPECT_EQ(kernel_for(single, earlier_gpu(75, 64)), "simt_f32_128x128.sm_75");
}

TEST(BlasPlans, PassOverKernelsThatAnSmHasNoRoomFor) {
  const Product product = dense(4096, 4096, 4096, Operation::transpose);
  Machine machine = h100();
  int questions = 0;
  int most_threads = 384;
  machine.has_room_for = [&](const Variant& variant) {
    ++questions;
    return block_threads(variant) <= most_threads;
  };
  EXPECT_EQ(kernel_for(product, machine), "wgmma_128x256.sm_90a");
  EXPECT_EQ(questions, 1) << "each question loads a kernel";
  most_threads = 320;
  EXPECT_EQ(kernel_for(product, machine), "wgmma_128x128.sm_90a");
  most_threads = 128;
  EXPECT_EQ(kernel_for(product, machine), "wmma_f16_64x64.sm_80");
  most_threads = 64;
  EXPECT_THROW(kernel_for(product, machine), Failure);
}

TEST(BlasPlans, ExistForEveryProductAndCoverIt) {
  std::mt19937 random(1);
  const auto size = [&] {
    return 1 + static_cast<int>(random() % (1U << random() % 17)) / 8 * (7 + random() % 2) +
           7 * (random() % 2);
  };
  constexpr std::array kTypes = {DataType::f16, DataType::f16, DataType::bf16, DataType::f32,
                                 DataType::f64};
  int split_plans = 0;
  for (int trial = 0; trial < 600; ++trial) {
    const Product product{dense(size(), size(), trial % 50 == 0 ? 0 : size(), Operation(trial % 2),
                                Operation(trial / 2 % 2), kTypes.at(random() % kTypes.size()))};
    const Problem problem = problem_of(product);
    const Batches batches = trial % 7 == 0 ? Batches::pointers : Batches::strided;
    for (const Machine& machine : {h100(), earlier_gpu(80, 163), earlier_gpu(70, 96)}) {
      for (const Plan& plan : rank_plans(problem, batches, machine, INT_MAX)) {
        const Schedule schedule = schedule_of(problem, plan);
        const int depth = schedule.steps_per_split * kWgmmaDepth;
        ASSERT_GE(schedule.down * plan.cluster_m * plan.variant().tile_m, product.m);
        ASSERT_GE(schedule.across * plan.cluster_n * plan.variant().tile_n, product.n);
        ASSERT_GE(depth * plan.splits, product.k);
        if (plan.splits == 1) continue;
        ++split_plans;
        ASSERT_LT(depth * (plan.splits - 1), product.k) << "a split would wait forever";
        ASSERT_LE(plan.cluster_blocks(), 8);
      }
    }
  }
  EXPECT_GT(split_plans, 100);
}

TEST(BlasProblems, LeaveOutWhatAFactorOfZeroMultiplies) {
  Product product = dense(8, 8, 8, Operation::none);
  product.c = product.d;
  const float zero = 0;
  product.alpha = product.beta = &zero;
  EXPECT_EQ(problem_of(product).k, 0);
  EXPECT_EQ(problem_of(product).c.address, nullptr);
  product.scalars_are_on_device = true;
  EXPECT_EQ(problem_of(product).k, 8);
  EXPECT_EQ(problem_of(product).beta.address, &zero);
}

TEST(BlasProblems, PastTheLimitsAreRefused) {
  EXPECT_THROW(problem_of(dense(std::int64_t{1} << 31, 8, 8, Operation::none)), Failure);
  EXPECT_THROW(first_plan(dense(1 << 30, 1 << 30, 8, Operation::none), h100()), Failure);
}

}  // namespace
}  // namespace hgemmsim::blas

// The ranges of an mbarrier's counts.
#pragma once

#include "cases.cuh"

struct BarrierStep {
  enum { none, init, arrive, drop, arrive_no_complete, expect, complete } action;
  unsigned value;
};
struct BarrierSteps {
  BarrierStep steps[4];
  unsigned offset;
};

#define ON_BARRIER(text) asm volatile(text ::"r"(barrier), "r"(value) : "memory")

/// Nothing waits: the result says whether the first phase is over.
__global__ void use_mbarrier(const __grid_constant__ BarrierSteps script, unsigned* out) {
  __shared__ unsigned long long memory[2];
  const unsigned barrier = shared_address(memory) + script.offset;
#pragma unroll 1
  for (const auto& [action, value] : script.steps) {
    using S = BarrierStep;
    if (action == S::init) ON_BARRIER("mbarrier.init.shared.b64 [%0], %1;");
    if (action == S::arrive) ON_BARRIER("mbarrier.arrive.shared.b64 _, [%0], %1;");
    if (action == S::drop) ON_BARRIER("mbarrier.arrive_drop.shared.b64 _, [%0], %1;");
    if (action == S::arrive_no_complete)
      ON_BARRIER("mbarrier.arrive.noComplete.shared.b64 _, [%0], %1;");
    if (action == S::expect) ON_BARRIER("mbarrier.expect_tx.shared.b64 [%0], %1;");
    if (action == S::complete) ON_BARRIER("mbarrier.complete_tx.shared.b64 [%0], %1;");
  }
  *out = first_phase_is_over(barrier);
}

inline void add_mbarrier_cases(Cases& cases) {
  using S = BarrierStep;
  constexpr unsigned kMax = (1 << 20) - 1;
  const std::pair<const char*, BarrierSteps> scripts[] = {
      {"largest-count", {{{S::init, kMax}, {S::arrive, kMax}}}},
      {"count-zero", {{{S::init, 0}, {S::arrive, 1}}}},
      {"count-zero-unused", {{{S::init, 0}}}},
      {"count-too-large", {{{S::init, kMax + 2}, {S::arrive, 1}}}},
      {"arrive-zero", {{{S::init, 1}, {S::arrive, 0}}}},
      {"arrive-too-many", {{{S::init, 2}, {S::arrive, 3}}}},
      {"arrive-too-large", {{{S::init, 1}, {S::arrive, kMax + 2}}}},
      {"arrive-while-bytes-lack",
       {{{S::init, 1}, {S::expect, 16}, {S::arrive, 1}, {S::arrive, 1}}}},
      {"drop-all", {{{S::init, 1}, {S::drop, 1}}}},
      {"drop-all-then-arrive", {{{S::init, 1}, {S::drop, 1}, {S::arrive, 1}}}},
      {"no-complete-completes", {{{S::init, 1}, {S::arrive_no_complete, 1}}}},
      {"largest-bytes", {{{S::init, 1}, {S::expect, kMax}, {S::arrive, 1}, {S::complete, kMax}}}},
      {"largest-early-bytes",
       {{{S::init, 1}, {S::complete, kMax}, {S::expect, kMax}, {S::arrive, 1}}}},
      {"bytes-too-large", {{{S::init, 1}, {S::expect, kMax + 1}}}},
      {"bytes-over-limit", {{{S::init, 1}, {S::expect, kMax}, {S::expect, 1}}}},
      {"bytes-far-over-limit", {{{S::init, 1}, {S::expect, kMax}, {S::expect, kMax}}}},
      {"early-bytes-over-limit", {{{S::init, 1}, {S::complete, kMax}, {S::complete, 1}}}},
      {"early-bytes-far-over-limit", {{{S::init, 1}, {S::complete, kMax}, {S::complete, kMax}}}},
      {"misaligned", {{{S::init, 1}}, 4}},
      {"outside", {{{S::init, 1}}, 65536}}};
  for (const auto& [name, steps] : scripts) {
    cases[std::string("mbarrier-") + name] = [script = steps] {
      unsigned* out = buffer_of({0xdead});
      use_mbarrier<<<1, 1>>>(script, out);
      report(out, 1);
    };
  }
}

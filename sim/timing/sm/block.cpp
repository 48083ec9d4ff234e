#include "sim/timing/sm/block.hpp"

#include <fmt/format.h>

namespace hgemmsim::timing {

void Barriers::reset(int warps) {
  for (Barrier& barrier : barriers_) barrier.arrived = 0;
  in_use_ = 0;
  live_warps_ = warps;
}

void Barriers::arrive(std::uint16_t value, Warp* waiter) {
  Barrier& barrier = barriers_[value % kCount];
  in_use_ |= 1U << value % kCount;
  barrier.expected = value / kCount;
  ++barrier.arrived;
  --under_way_;
  if (waiter == nullptr) return;
  barrier.waiters.push_back(waiter);
  ++waiting_warps_;
}

void Barriers::collect_released(std::vector<Warp*>& released) {
  for_each_bit(in_use_, [&](int number) {
    Barrier& barrier = barriers_[number];
    if (barrier.arrived < expected(barrier)) return;
    released.insert(released.end(), barrier.waiters.begin(), barrier.waiters.end());
    waiting_warps_ -= static_cast<int>(barrier.waiters.size());
    barrier.waiters.clear();
    barrier.arrived = 0;
    in_use_ &= ~(1U << number);
  });
}

std::string Barriers::describe_waits(const Program& program) const {
  std::string text;
  for (int number = 0; number < kCount; ++number) {
    const Barrier& barrier = barriers_[number];
    for (const Warp* warp : barrier.waiters) {
      text += fmt::format("\n  warp {} waits at barrier {}, which {} of {} warps have reached: {}",
                          warp->index, number, barrier.arrived, expected(barrier),
                          describe_instruction(program, warp->barrier_pc));
    }
  }
  return text;
}

}  // namespace hgemmsim::timing

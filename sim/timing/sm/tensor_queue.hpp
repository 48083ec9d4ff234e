#pragma once

#include <vector>

#include "sim/timing/sm/operation.hpp"

namespace hgemmsim::timing {

/// The asynchronous products of one sub-core, wgmma or tcgen05, which its tensor core runs in order
/// and in steps. A step begins with its reads of shared memory, and that of a wgmma streams its
/// sums through the register file. Other instructions get those two resources only in between.
class TensorQueue {
 public:
  TensorQueue(const GpuConfig& gpu, bool for_tcgen05);

  /// When the last product so far is complete.
  Cycle free() const { return free_; }
  /// Queues a product that starts no earlier than `now`. Returns when there is room for another.
  Cycle add(const ProductCost& cost, Cycle now);
  /// When the last wgmma so far has entered the tensor core's window, so that a barrier can follow.
  Cycle admitted() const;

  /// When an instruction that issues at `now`, before free(), has its turn at the register file.
  Cycle register_turn(const Operation& operation, Cycle now);
  /// When an access that reaches the banks at `now`, before free(), has made its last pass.
  Cycle pass_banks(int wavefronts, bool writes_registers, Cycle now) const;

 private:
  Cycle since_step_began(Cycle now) const {
    return cost_.step_cycles - 1 - (free_ - now - 1) % cost_.step_cycles;
  }

  Cycle free_ = 0;
  ProductCost cost_;  ///< That of the last product, which stands for all in the queue.
  Cycle turn_ = 0;    ///< The latest turn at the register file.
  unsigned banks_in_turn_ = 0;
  const WgmmaConfig& config_;
  int load_interval_;
  std::vector<Cycle> done_;  ///< A ring with the completion times of the last instructions.
  std::size_t oldest_ = 0;
};

}  // namespace hgemmsim::timing

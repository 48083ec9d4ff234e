#include "sim/timing/sm/tcgen05_unit.hpp"

namespace hgemmsim::timing {

Cycle Tcgen05Unit::add(const Tcgen05Cost& cost, Cycle start) {
  multiply_adds_ += cost.multiply_adds;
  busy_.tcgen05_arithmetic += cost.product.arithmetic_cycles;
  busy_.tcgen05_banks += cost.product.bank_cycles;
  Cycle room = 0;
  for (TensorQueue& queue : queues_) room = queue.add(cost.product, start);
  return room;
}

bool Tcgen05Unit::allocate(Warp& warp, int columns) {
  const bool fits = columns <= free_columns_;
  if (fits) {
    free_columns_ -= columns;
  } else {
    waiters_.push_back({&warp, columns});
  }
  return fits;
}

}  // namespace hgemmsim::timing

#pragma once

#include <map>
#include <mutex>

#include "kernels/blas/variants.hpp"
#include "sim/cuda/blas/driver.hpp"

namespace hgemmsim::blas {

/// Throws a Failure that names the driver's error, unless `error` is 0.
void check_driver(int error, const char* function);

/// What the choice of a kernel depends on.
struct DeviceFacts {
  int sm_version = 0, sms = 0;
  int block_shared_bytes = 0;
  bool has_clusters = false, has_tma = false;
};

int block_threads(const Variant& variant);
int dynamic_shared_bytes(const Variant& variant);

/// A GPU, and the kernels that have been loaded for it.
class Device {
 public:
  /// The device of the calling thread's context. A thread without one gets the primary context of
  /// device 0, as it would from the runtime.
  static Device& current();

  explicit Device(int ordinal);

  const DeviceFacts& facts() const { return facts_; }
  /// Loads the kernel on its first use.
  Handle kernel(const Variant& variant);
  /// Whether an SM has the registers, warps and shared memory for a block. Loads the kernel.
  bool has_room_for(const Variant& variant);
  /// How many clusters of this many blocks the GPU holds, if each block takes a whole SM.
  int resident_clusters(int blocks);

 private:
  int ordinal_;
  DeviceFacts facts_;
  std::recursive_mutex mutex_;
  std::map<const Variant*, Handle> kernels_;
  std::map<const Variant*, bool> has_room_;
  std::map<int, int> resident_clusters_;
};

}  // namespace hgemmsim::blas

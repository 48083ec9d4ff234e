#pragma once

#include <cstdint>
#include <functional>

#include "validate/gpu/real_gpu.hpp"

namespace hgemmsim {

/// Reads a board's power from NVML's energy counter, over a little more than `seconds` each time.
/// $HGEMMSIM_LIBNVML names another library. Every failure throws InputError.
class PowerMeter {
 public:
  PowerMeter(const RealGpu& gpu, double seconds);

  double idle_watts() const;
  /// Repeats `enqueue` without a pause, and reads the power once it has settled.
  PowerReading under_load(const std::function<void()>& enqueue) const;

 private:
  struct Step {
    double seconds = 0, joules = 0;
  };

  template <class... Arguments>
  void call(const char* function, Arguments... arguments) const;
  Step next_step() const;
  double read_watts() const;

  const RealGpu& gpu_;
  double seconds_;
  SharedLibrary nvml_;
  void* device_ = nullptr;
};

}  // namespace hgemmsim

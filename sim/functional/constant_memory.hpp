#pragma once

#include <cstddef>
#include <map>
#include <span>
#include <vector>

#include "sim/config/gpu_config.hpp"
#include "sim/functional/step.hpp"
#include "sim/isa/launch.hpp"
#include "sim/isa/program.hpp"

namespace hgemmsim::functional {

/// A launch's constant banks. Bank 0 holds the driver's values, followed by the kernel parameters.
class ConstantMemory {
 public:
  ConstantMemory(const Program& program, const Launch& launch, const GpuConfig& gpu);

  /// The contents of a bank; empty if there is no such bank.
  std::span<std::byte> bank(U32 number);

  /// Whether the word at this offset is known: inside its bank, and not an unmodelled driver value.
  bool defines(U32 number, U64 offset) const;

 private:
  std::map<U32, std::vector<std::byte>> banks_;
  U32 parameter_base_;
  std::map<U64, U32> driver_words_;
};

}  // namespace hgemmsim::functional

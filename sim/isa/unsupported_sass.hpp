#pragma once

#include "sim/base/error.hpp"

namespace hgemmsim {

/// The kernel's SASS has instructions that cannot be executed. Its PTX may still run.
class UnsupportedSass : public InputError {
 public:
  using InputError::InputError;
};

}  // namespace hgemmsim

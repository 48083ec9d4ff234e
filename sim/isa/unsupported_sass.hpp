#pragma once

#include "sim/base/error.hpp"

namespace hgemmsim {

/// Machine code has instructions that cannot run. The kernel's PTX may still do.
class UnsupportedSass : public InputError {
 public:
  using InputError::InputError;
};

}  // namespace hgemmsim

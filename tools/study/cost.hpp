#pragma once

#include <string>
#include <vector>

#include "sim/config/keys.hpp"

namespace hgemmsim::study {

/// The value of a formula such as "sm.count * tensor.units + l2.size / 1048576": terms joined by
/// `+`, each of numbers and keys joined by `*` and `/`. Throws InputError.
double evaluate_cost(const std::string& formula, const std::vector<Key>& keys);

}  // namespace hgemmsim::study

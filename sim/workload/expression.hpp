#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "sim/base/error.hpp"

namespace hgemmsim {

using Number = std::variant<std::int64_t, double>;
double to_double(const Number& number);
/// The number in workload-file syntax: a float always has a point or an exponent.
std::string number_text(const Number& number);

struct WorkloadParam {
  std::string name;
  Number value;
};

/// Letters, digits and `_`, not starting with a digit.
bool is_identifier(std::string_view text);

/// Evaluates integer arithmetic (`+ - * / % & | ^ << >>`, parentheses; `/` rounds down) and
/// conditions (`== != < <= > >= && ||`, giving 0 or 1). A float may only stand alone. Throws
/// InputError.
Number evaluate(std::string_view text, const std::vector<WorkloadParam>& params,
                const Location& where);

}  // namespace hgemmsim

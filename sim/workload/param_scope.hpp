#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "sim/base/yaml_file.hpp"
#include "sim/workload/expression.hpp"

namespace hgemmsim {

/// A workload's parameters and SM_COUNT, over which its expressions are evaluated.
class ParamScope {
 public:
  /// `defaults` is the `params` map, or null. A default may refer to earlier parameters.
  ParamScope(const YamlValue* defaults, const std::vector<std::string>& overrides, int sm_count);

  /// The workload's parameters, excluding SM_COUNT.
  std::vector<WorkloadParam> params() const { return {values_.begin() + 1, values_.end()}; }
  bool has(std::string_view name) const;
  /// This scope with one more parameter.
  ParamScope with(WorkloadParam param) const {
    ParamScope wider = *this;
    wider.values_.push_back(std::move(param));
    return wider;
  }

  Number number(std::string_view text, const Location& where) const {
    return evaluate(text, values_, where);
  }
  /// Evaluates an integer. Throws InputError, naming it `what`, if it is out of range or a float.
  std::int64_t integer(const YamlValue& value, std::string_view what, std::int64_t least,
                       std::int64_t most) const;
  /// " with M=100" for the parameters that an expression mentions; empty if it has none.
  std::string values_in(std::string_view expression) const;

 private:
  std::vector<WorkloadParam> values_;
};

/// The items of a list, a single value as a list of one, or none for a null or empty value.
std::vector<YamlValue> items_of(const YamlValue* value);

/// Refuses a key that could not be used as a name in expressions.
void require_identifier(const YamlValue& entry);

}  // namespace hgemmsim

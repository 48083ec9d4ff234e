#pragma once

#include <string>

#include "tools/study/point.hpp"

namespace hgemmsim::study {

/// The value of a key that grows until the design fills its area budget.
constexpr std::string_view kFit = "fit";

/// A limit on the area of a sweep's designs.
class AreaBudget {
 public:
  /// `limit` is in mm2, or a multiple such as "1.1x" of the GPU's area under `base_settings`. If it
  /// is empty, there is none. Throws InputError.
  AreaBudget(const std::string& limit, std::vector<std::string> base_settings);

  /// Gives a number to each `fit` among the point's settings. Those keys grow or shrink by one
  /// factor, the largest that keeps within the budget and breaks no rule. Returns why the point
  /// cannot run, or an empty string. Throws InputError if the study itself is at fault.
  std::string apply(Point& point) const;

 private:
  double amount_ = 0;
  bool is_multiple_ = false;
  std::vector<std::string> base_settings_;
};

}  // namespace hgemmsim::study

#pragma once

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>

#include "sim/base/platform/data_folder.hpp"
#include "sim/base/platform/environment.hpp"
#include "sim/base/platform/files.hpp"
#include "sim/base/text.hpp"

namespace hgemmsim {

/// Expects the number before `<!--name-->` on a page of docs/ to be `value`, as far as its digits
/// go. HGEMMSIM_UPDATE_GOLDEN=1 rewrites it.
inline void expect_figure(const std::string& page, const std::string& name, double value) {
  const std::filesystem::path file = data_folder() / "docs" / page;
  std::string text = read_file(file);
  const std::size_t end = text.find("<!--" + name + "-->");
  ASSERT_NE(end, std::string::npos) << page << " has no figure " << name;
  const std::size_t begin = text.find_last_not_of("0123456789.,-", end - 1) + 1;
  std::string shown = text.substr(begin, end - begin);
  std::erase(shown, ',');
  const int decimals =
      shown.find('.') == std::string::npos ? 0 : shown.size() - shown.find('.') - 1;
  if (environment_value("HGEMMSIM_UPDATE_GOLDEN").empty()) {
    // Another release of the compiler may move a figure a little.
    EXPECT_NEAR(std::stod(shown), value, std::max(std::pow(10, -decimals), 0.01 * std::abs(value)))
        << page << ": " << name;
    return;
  }
  const bool is_count = decimals == 0 && value > 0;
  write_file(file, text.replace(begin, end - begin,
                                is_count ? with_commas(std::llround(value))
                                         : fmt::format("{:.{}f}", value, decimals)));
}

}  // namespace hgemmsim

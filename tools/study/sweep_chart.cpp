// The chart of a sweep's totals, as an SVG file.
#include <fmt/format.h>

#include <algorithm>
#include <boost/property_tree/detail/xml_parser_utils.hpp>
#include <cmath>

#include "tools/study/sweep_table.hpp"

namespace hgemmsim::study {
namespace {

constexpr int kRowHeight = 24, kPlotWidth = 420, kMargin = 16, kValueWidth = 120;
constexpr double kLetterWidth = 7.2;

std::string svg_text(double x, double y, const std::string& text, const char* attributes = "") {
  return fmt::format("<text x=\"{:.1f}\" y=\"{:.1f}\" {}>{}</text>\n", x, y, attributes,
                     boost::property_tree::xml_parser::encode_char_entities(text));
}

std::string svg_path(const std::string& outline, const char* colour) {
  return fmt::format("<path d=\"{}\" stroke=\"{}\" fill=\"none\"/>\n", outline, colour);
}

}  // namespace

// Each bar starts at a gain of 1, so that its length is the change.
std::string SweepTable::svg() const {
  const std::vector<Total> all = totals();
  double low = 1;
  double high = 1.05;
  std::size_t longest_label = 0;
  for (const Total& total : all) {
    low = std::min(low, total.gain * (1 - total.gain_error));
    high = std::max(high, total.gain * (1 + total.gain_error));
    longest_label = std::max(longest_label, total.design.size());
  }
  const double decade = std::pow(10, std::floor(std::log10((high - low) / 2)));
  const double tick = decade * ((high - low) / decade > 8 ? 2 : 1);
  const auto first_tick = static_cast<int>(std::floor((low - 1) / tick));
  const auto last_tick = static_cast<int>(std::ceil((high - 1) / tick));
  const double left = 2 * kMargin + kLetterWidth * longest_label;
  const auto x_of = [&](double gain) {
    return left + kPlotWidth * ((gain - 1) / tick - first_tick) / (last_tick - first_tick);
  };

  std::string bars;
  double y = kMargin;
  for (std::size_t i = 0; i < all.size(); ++i, y += kRowHeight) {
    const Total& total = all[i];
    if (!total.problem.empty() && (i == 0 || all[i - 1].problem != total.problem)) {
      bars += svg_text(kMargin, y + 18, total.problem, R"(font-weight="bold")");
      y += kRowHeight + 4;
    }
    const double error = total.gain * total.gain_error;
    bars += svg_text(left - 8, y + 16, total.design, R"(text-anchor="end")");
    bars += fmt::format(
        "<rect x=\"{:.1f}\" y=\"{:.1f}\" width=\"{:.1f}\" height=\"16\" fill=\"{}\"/>\n",
        x_of(std::min(total.gain, 1.0)), y + 4, std::abs(x_of(total.gain) - x_of(1)),
        total.gain >= 1 ? "#5b9bd5" : "#e39b5c");
    if (error > 0) {
      bars += svg_path(fmt::format("M{0:.1f} {2:.1f}v8m0 -4H{1:.1f}m0 -4v8",
                                   x_of(total.gain - error), x_of(total.gain + error), y + 8),
                       "#222");
    }
    bars += svg_text(
        left + kPlotWidth + 12, y + 16,
        fmt::format("{:.3f}", total.gain) + (error > 0 ? fmt::format(" ± {:.3f}", error) : ""));
  }
  std::string axis;
  for (int i = first_tick; i <= last_tick; ++i) {
    const double gain = 1 + i * tick;
    axis += svg_path(fmt::format("M{:.1f} {}V{:.1f}", x_of(gain), kMargin, y + 4),
                     i == 0 ? "#222" : "#ddd");
    axis += svg_text(x_of(gain), y + 20, fmt::format("{:.3g}", gain), R"(text-anchor="middle")");
  }
  axis += svg_text(left + kPlotWidth / 2.0, y + 42,
                   fmt::format("Gain in total {} over the first design", plan_.study.total),
                   R"(text-anchor="middle")");
  return fmt::format(
      "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{0:.0f}\" height=\"{1:.0f}\" viewBox=\"0 "
      "0 {0:.0f} {1:.0f}\" "
      "font-family=\"sans-serif\" font-size=\"13\">\n<rect width=\"100%\" height=\"100%\" "
      "fill=\"#fff\"/>\n{2}{3}</svg>\n",
      left + kPlotWidth + kValueWidth, y + 42 + kMargin, axis, bars);
}

}  // namespace hgemmsim::study

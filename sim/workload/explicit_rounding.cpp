#include "sim/workload/explicit_rounding.hpp"

#include <algorithm>

namespace hgemmsim {
namespace {

bool is_unrounded_sum(std::string_view word) {
  const auto has = [&](std::string_view part) { return word.find(part) != std::string_view::npos; };
  return (word.starts_with("add.") || word.starts_with("sub.")) && !has(".r") &&
         (has(".f16") || has(".bf16") || has(".f32") || has(".f64"));
}

}  // namespace

bool forbids_contraction(const std::vector<std::string>& flags) {
  return std::ranges::any_of(flags, [](const std::string& flag) {
    return flag == "-fmad=false" || flag == "-Xptxas=-O0";
  });
}

std::string with_explicit_rounding(std::string_view ptx) {
  std::string result;
  while (!ptx.empty()) {
    const std::size_t length = std::min(ptx.find_first_of(" \t\n{};:"), ptx.size() - 1) + 1;
    const std::string_view word = ptx.substr(0, length);
    const std::size_t start = result.size();
    result += word;
    if (is_unrounded_sum(word)) result.insert(start + word.find('.'), ".rn");
    ptx.remove_prefix(length);
  }
  return result;
}

}  // namespace hgemmsim

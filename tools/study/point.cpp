#include "tools/study/point.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>

#include "sim/workload/workload.hpp"

namespace hgemmsim::study {
namespace {

std::string shell_word(const std::string& word) {
  const auto is_plain = [](unsigned char letter) {
    return std::isalnum(letter) != 0 ||
           std::string_view("_-+=.,/:").find(letter) != std::string::npos;
  };
  if (!word.empty() && std::ranges::all_of(word, is_plain)) return word;
  std::string quoted = "'";
  for (const char letter : word) quoted += letter == '\'' ? "'\\''" : std::string{letter};
  return quoted + "'";
}

}  // namespace

std::string Point::command() const {
  std::string line = "hgemmsim run " + shell_word(input.starts_with('-') ? "./" + input : input);
  const auto add = [&](const char* option, const std::vector<std::string>& values) {
    for (const std::string& value : values)
      line += fmt::format(" --{} {}", option, shell_word(value));
  };
  if (!shape.empty()) add("mnk", {shape});
  add("param", params);
  add("flag", flags);
  add("gpu", {gpu});
  add("set", settings);
  if (isa != "auto") add("isa", {isa});
  return line + (warm ? " --warm" : "") + (fast ? " --fast" : check ? "" : " --timing-only");
}

std::string plain_shape(const std::string& sizes) {
  const std::vector<std::string> named = mnk_overrides(sizes);
  return fmt::format("{}x{}x{}", named[0].substr(2), named[1].substr(2), named[2].substr(2));
}

}  // namespace hgemmsim::study

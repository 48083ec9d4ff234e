#include "sim/frontend/toolchain/compiler_flags.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <optional>

#include "sim/base/text.hpp"

namespace hgemmsim {
namespace {

constexpr std::string_view kForPtxas = "-Xptxas=";

/// Allowed flags. One that ends in `=`, or is a single capital, takes a value.
constexpr std::array<std::string_view, 20> kHarmlessFlags = {"-D",
                                                             "-U",
                                                             "-I",
                                                             "-O",
                                                             "-w",
                                                             "-std=",
                                                             "-maxrregcount=",
                                                             "-use_fast_math",
                                                             "-fmad=",
                                                             "-ftz=",
                                                             "-prec-div=",
                                                             "-prec-sqrt=",
                                                             "-restrict",
                                                             "-extra-device-vectorization",
                                                             "-expt-relaxed-constexpr",
                                                             "-expt-extended-lambda",
                                                             "-extended-lambda",
                                                             "-Xptxas=-O",
                                                             "-Xptxas=-dlcm=",
                                                             "-Xptxas=-maxrregcount="};

bool takes_value(std::string_view flag) {
  return flag.ends_with('=') || std::isupper(static_cast<unsigned char>(flag.back())) != 0;
}

bool is_plain_value(std::string_view value) {
  return !value.empty() && std::ranges::all_of(value, [](unsigned char letter) {
    return std::isalnum(letter) != 0 ||
           std::string_view("_=+-.:").find(letter) != std::string::npos;
  });
}

bool is_harmless(std::string_view flag) {
  return std::ranges::any_of(kHarmlessFlags, [&](std::string_view allowed) {
    if (!takes_value(allowed)) return flag == allowed;
    return flag.starts_with(allowed) && is_plain_value(flag.substr(allowed.size()));
  });
}

/// The separator between a flag and a value in the next word; none if the flag is complete.
std::optional<std::string> value_joint(const std::string& flag) {
  if (flag + "=" == kForPtxas || std::ranges::count(kHarmlessFlags, flag + "=") != 0) return "=";
  if (flag == "-D" || flag == "-U" || flag == "-I") return "";
  return std::nullopt;
}

/// Consumes one flag and its value, and normalises them to one word with one dash.
std::string take_flag(const std::vector<YamlValue>& items, std::size_t& next) {
  std::string_view text = items[next++].scalar();
  if (text.starts_with("--")) text.remove_prefix(1);
  const std::string first(text.substr(0, text.find(' ')));
  const std::optional<std::string> joint = value_joint(first);
  if (!joint) return std::string(text);
  const bool value_follows = first == text && next < items.size();
  return first + *joint +
         std::string(value_follows ? items[next++].scalar() : trim(text.substr(first.size())));
}

}  // namespace

std::vector<std::string> read_compiler_flags(const std::vector<YamlValue>& items,
                                             const std::filesystem::path& folder) {
  std::vector<std::string> flags;
  for (std::size_t next = 0; next < items.size();) {
    const Location& where = items[next].where;
    std::string flag = take_flag(items, next);
    if (flag.starts_with("-I") && flag.size() > 2) {
      const auto include = std::filesystem::absolute(folder / flag.substr(2)).lexically_normal();
      require_shell_safe(include, where);
      flag = "-I" + include.string();
    } else if (!is_harmless(flag)) {
      throw InputError(where, fmt::format("the flag '{}' is not allowed. Flags are one to an item, "
                                          "with values of letters, digits and _=+-.: from: {}",
                                          flag, fmt::join(kHarmlessFlags, " ")));
    }
    flags.push_back(flag);
  }
  return flags;
}

std::vector<std::string> nvcc_arguments(const std::vector<std::string>& flags,
                                        const std::string& virtual_target) {
  std::vector<std::string> arguments = {"-ptx", "-lineinfo", "-arch=" + virtual_target};
  const auto add_default = [&](std::string_view option, std::string_view value) {
    if (std::ranges::none_of(flags, [&](const auto& flag) { return flag.starts_with(option); }))
      arguments.push_back(fmt::format("{}{}", option, value));
  };
  add_default("-O", "3");
  add_default("-std=", "c++17");
  arguments.insert(arguments.end(), flags.begin(), flags.end());
  return arguments;
}

std::vector<std::string> ptxas_arguments(const std::vector<std::string>& flags,
                                         const std::string& target) {
  std::vector<std::string> arguments = {"-lineinfo", "-arch=" + target};
  for (const std::string& flag : flags) {
    if (flag.starts_with(kForPtxas)) arguments.push_back(flag.substr(kForPtxas.size()));
    if (flag.starts_with("-maxrregcount=") || flag.starts_with("-fmad=")) arguments.push_back(flag);
  }
  return arguments;
}

void require_shell_safe(const std::filesystem::path& path, const Location& where) {
  if (path.string().find_first_of("$`\"\\\n") == std::string::npos) return;
  throw InputError(
      where,
      fmt::format("nvcc cannot safely take the path {}: it holds one of $ ` \" \\", path.string()));
}

}  // namespace hgemmsim

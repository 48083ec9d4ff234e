#include <cxxabi.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <memory>

#include "sim/workload/kernel_code.hpp"

namespace hgemmsim {
namespace {

std::string without_spaces(std::string text) {
  std::erase(text, ' ');
  return text;
}

/// The text without a bracketed group at its end.
std::string without_last_group(const std::string& text, char open, char close) {
  if (!text.ends_with(close)) return text;
  int depth = 0;
  for (std::size_t at = text.size(); at-- > 0;) {
    depth += static_cast<int>(text[at] == close) - static_cast<int>(text[at] == open);
    if (depth == 0) return text.substr(0, at);
  }
  return text;
}

std::string without_namespaces(const std::string& name) {
  const std::size_t scope = name.rfind("::", name.find('<'));
  return scope == std::string::npos ? name : name.substr(scope + 2);
}

/// The number of ways to name a kernel. They are tried from the most exact to the least.
constexpr std::size_t kSpellings = 6;
std::array<std::string, kSpellings> kernel_spellings(const std::string& mangled) {
  const std::string signature = without_spaces(demangle(mangled));
  const std::string instance = without_last_group(signature, '(', ')');
  const std::string plain = without_last_group(instance, '<', '>');
  return {
      mangled, signature, instance, plain, without_namespaces(instance), without_namespaces(plain)};
}

std::string without_return_type(const std::string& signature) {
  return signature.starts_with("void ") ? signature.substr(5) : signature;
}

std::string kernel_list(const std::vector<std::string>& mangled_names) {
  std::string list;
  for (const std::string& name : mangled_names) list += "\n  " + demangle(name);
  return list;
}

}  // namespace

std::string demangle(const std::string& name) {
  if (!name.starts_with("_Z")) return name;
  const std::unique_ptr<char, void (*)(void*)> text(
      abi::__cxa_demangle(name.c_str(), nullptr, nullptr, nullptr), std::free);
  return text != nullptr ? without_return_type(text.get()) : name;
}

std::string with_plain_names(std::string message) {
  constexpr std::size_t kLongestName = 80;
  for (std::size_t at = 0; (at = message.find("_Z", at)) != std::string::npos; ++at) {
    if (at > 0 && message[at - 1] != ' ' && message[at - 1] != '\'') continue;
    const std::string word = message.substr(at, message.find_first_of(" ',:\n", at) - at);
    std::string name = without_last_group(demangle(word), '(', ')');
    if (name.size() > kLongestName && name.ends_with('>'))
      name = without_last_group(name, '<', '>') + "<...>";
    message.replace(at, word.size(), name);
  }
  return message;
}

std::string choose_kernel(const Workload& workload, const std::vector<std::string>& mangled_names) {
  const std::string source = workload.source.filename();
  const auto refuse = [&](const std::string& cause, const std::vector<std::string>& choices) {
    return InputError(workload.kernel_where, cause + kernel_list(choices));
  };
  if (mangled_names.empty()) throw refuse(source + " has no kernel", {});
  if (workload.kernel.empty()) {
    if (mangled_names.size() == 1) return mangled_names[0];
    throw refuse(source + " has several kernels; name one with 'kernel':", mangled_names);
  }
  const std::string wanted = without_spaces(without_return_type(workload.kernel));
  for (std::size_t exactness = 0; exactness < kSpellings; ++exactness) {
    std::vector<std::string> matches;
    for (const std::string& name : mangled_names)
      if (kernel_spellings(name)[exactness] == wanted) matches.push_back(name);
    if (matches.size() == 1) return matches[0];
    if (!matches.empty())
      throw refuse(fmt::format("'{}' could be any of:", workload.kernel), matches);
  }
  throw refuse(fmt::format("{} has no kernel '{}'. It has:", source, workload.kernel),
               mangled_names);
}

CubinKernel choose_cubin_kernel(const Workload& workload, std::string_view cubin) {
  const std::vector<CubinKernel> kernels = read_cubin(cubin, workload.source);
  std::vector<std::string> names(kernels.size());
  std::ranges::transform(kernels, names.begin(), &CubinKernel::name);
  return *std::ranges::find(kernels, choose_kernel(workload, names), &CubinKernel::name);
}

}  // namespace hgemmsim

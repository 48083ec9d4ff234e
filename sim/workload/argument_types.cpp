#include "sim/workload/argument_types.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "sim/base/text.hpp"
#include "sim/workload/kernel_code.hpp"

namespace hgemmsim {
namespace {

constexpr std::array<std::string_view, 2> kFloatTypeNames = {"float", "double"};
constexpr std::array<std::string_view, 8> kIntegerTypeNames = {
    "short", "int",           "unsigned short", "unsigned int",
    "long",  "unsigned long", "long long",      "unsigned long long"};

/// The parameter types listed in the last pair of parentheses of a demangled signature.
std::vector<std::string> types_in_signature(const std::string& signature) {
  std::vector<std::string> types;
  int depth = 0;
  std::size_t end = signature.size() - 1;
  for (std::size_t at = signature.size(); at-- > 0;) {
    const char letter = signature[at];
    if (letter == ')' || letter == '>') ++depth;
    if (letter == '(' || letter == '<') --depth;
    if (depth == 0 || (depth == 1 && letter == ',')) {
      types.emplace(types.begin(), trim(std::string_view(signature).substr(at + 1, end - at - 1)));
      end = at;
    }
    if (depth == 0) break;
  }
  return types;
}

/// The kernel's parameter types in PTX. Only float types count: PTX may declare any value as an
/// integer.
std::vector<std::string> types_in_ptx(std::string_view ptx, const std::string& kernel) {
  const std::size_t start = ptx.find(".entry " + kernel + "(");
  if (start == std::string_view::npos) return {};
  std::vector<std::string> types;
  for (const std::string_view part : split(ptx.substr(start, ptx.find(')', start) - start), ',')) {
    const auto has = [&](std::string_view word) {
      return part.find(word) != std::string_view::npos;
    };
    types.emplace_back(has(".f32") || has(".f64") ? "float" : "");
  }
  return types;
}

std::vector<std::string> parameter_types(const Workload& workload, const std::string& kernel,
                                         const GpuConfig& gpu) {
  if (const std::string signature = demangle(kernel); signature != kernel)
    return types_in_signature(signature);
  if (workload.built_in || !has_ptx(workload)) return {};
  return types_in_ptx(load_kernel_text(workload, gpu, Isa::ptx).text, kernel);
}

}  // namespace

void check_argument_types(const Workload& workload, const std::string& kernel,
                          const GpuConfig& gpu) {
  const std::vector<std::string> types = parameter_types(workload, kernel, gpu);
  if (types.size() != workload.args.size()) return;
  for (std::size_t i = 0; i < types.size(); ++i) {
    const Argument& argument = workload.args[i];
    // Zero has the same bits as an integer and as a float, and {TYPE: value} states its type.
    if (argument.kind != Argument::Kind::number || argument.bytes != 0 ||
        to_double(argument.number) == 0)
      continue;
    const bool is_float = std::holds_alternative<double>(argument.number);
    if ((is_float ? std::ranges::count(kIntegerTypeNames, types[i])
                  : std::ranges::count(kFloatTypeNames, types[i])) == 0)
      continue;
    throw InputError(
        argument.where,
        fmt::format("the argument '{}' is {}, but the kernel's parameter is {}; write it {} a "
                    "decimal point",
                    argument.text, is_float ? "a float" : "an integer",
                    is_float ? "an integer" : "a float", is_float ? "without" : "with"));
  }
}

}  // namespace hgemmsim

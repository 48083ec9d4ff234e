#include "sim/frontend/sass/relocations.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <optional>

#include "sim/base/text.hpp"
#include "sim/frontend/sass/operand_syntax.hpp"
#include "sim/frontend/sass/resources.hpp"

namespace hgemmsim::sass {
namespace {

/// Replaces the symbolic addresses in an instruction's text by numbers.
class Relocator {
 public:
  Relocator(const Listing& listing, std::string_view kernel, std::uint64_t variable_base,
            const Labels& labels)
      : listing_(listing), kernel_(kernel), variable_base_(variable_base), labels_(labels) {}

  void relocate(std::string& text) {
    constexpr std::array<std::pair<std::string_view, SystemRoutine>, 2> kRoutines = {
        {{"`(vprintf)", SystemRoutine::print}, {"`(__assertfail)", SystemRoutine::fail_assertion}}};
    for (const auto& [label, routine] : kRoutines) {
      if (!text.ends_with(label)) continue;
      text.resize(text.size() - label.size());
      text += fmt::format("{:#x}", static_cast<std::uint32_t>(routine));
    }
    const std::size_t start = text.find("32@");
    const std::size_t end = text.rfind(')');
    if (start == std::string::npos || end == std::string::npos || end < start) return;
    std::string_view target = std::string_view(text).substr(start, end - start);
    const bool high = consume_prefix(target, "32@hi(");
    if (!high && !consume_prefix(target, "32@lo(")) return;
    if (const std::optional<std::uint64_t> address = address_of(target)) {
      text.replace(start, end + 1 - start,
                   fmt::format("{:#x}", high ? *address >> 32 : *address & 0xffff'ffff));
    }
  }

 private:
  /// Evaluates `variable`, `(variable + 0x10)` or `(kernel + label@srel)`. The kernel is at address
  /// 0.
  std::optional<std::uint64_t> address_of(std::string_view target) {
    if (consume_prefix(target, "(")) consume_suffix(target, ")");
    const std::string_view symbol = take_word(target);
    if (!target.empty() && take_word(target) != "+") return std::nullopt;
    if (symbol == kernel_ && consume_suffix(target, "@srel")) {
      const auto label = labels_.find(target);
      if (label == labels_.end()) return std::nullopt;
      return std::uint64_t{label->second} * kInstructionBytes;
    }
    if (variables_.empty()) variables_ = read_variables(listing_, variable_base_);
    const auto variable = std::ranges::find(variables_, symbol, &DeviceVariable::name);
    const std::optional<std::int64_t> addend = target.empty() ? 0 : parse_integer(target);
    if (variable == variables_.end() || !addend) return std::nullopt;
    return variable->address + *addend;
  }

  const Listing& listing_;
  std::string_view kernel_;
  std::uint64_t variable_base_;
  const Labels& labels_;
  std::vector<DeviceVariable> variables_;  ///< Read when first needed.
};

}  // namespace

void apply_relocations(const Listing& listing, std::string_view kernel, std::uint64_t variable_base,
                       CodeSection& code) {
  Relocator relocator(listing, kernel, variable_base, code.labels);
  for (RawInstruction& raw : code.instructions) relocator.relocate(raw.text);
}

}  // namespace hgemmsim::sass

#include "sim/frontend/sass/listing.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>

#include "sim/base/text.hpp"

namespace hgemmsim::sass {
namespace {

constexpr std::size_t kMaxSectionBytes = std::size_t{1} << 30;

constexpr std::array<std::pair<std::string_view, int>, 4> kDataDirectives = {
    {{".byte", 1}, {".short", 2}, {".word", 4}, {".dword", 8}}};

/// Builds a section's bytes from its directives.
class DataAssembler {
 public:
  explicit DataAssembler(const Listing& listing) : listing_(listing) {}

  SectionData assemble(const Section& section) {
    for (const Line& line : section.lines) add_line(line);
    for (const Difference& difference : differences_) {
      line_ = difference.line;
      data_.write(difference.offset, difference.bytes,
                  label(difference.end) - label(difference.start));
    }
    return std::move(data_);
  }

 private:
  struct Difference {
    std::size_t offset;
    int bytes, line;
    std::string_view end, start;
  };

  void add_line(const Line& line) {
    line_ = line.number;
    std::string_view text = line.text;
    if (!line.label().empty()) data_.labels[line.label()] = data_.bytes.size();
    if (text.starts_with("/*")) take_word(text);
    const std::string_view directive = take_word(text);
    if (directive == ".zero") grow(number(text));
    if (directive == ".align") grow(-data_.bytes.size() % std::max<std::uint64_t>(number(text), 1));
    for (const auto& [name, bytes] : kDataDirectives) {
      if (directive != name) continue;
      for (const std::string_view value : split(text, ',')) add_value(value, bytes);
    }
  }

  /// A number, `(end - start)`, or `symbol + addend` inside any wrappers such as `index@(...)`.
  void add_value(std::string_view text, int bytes) {
    const std::size_t offset = data_.bytes.size();
    grow(bytes);
    if (text.starts_with("0x")) return data_.write(offset, bytes, number(text));
    text.remove_prefix(text.rfind('(') + 1);
    text = text.substr(0, text.find(')'));
    const std::string_view symbol = take_word(text);
    const std::string_view operation = take_word(text);
    if (operation == "-") {
      differences_.push_back({offset, bytes, line_, symbol, text});
      return;
    }
    data_.references[offset] = {symbol, bytes};
    if (operation == "+" && text.starts_with("0x")) data_.write(offset, bytes, number(text));
  }

  void grow(std::uint64_t bytes) {
    if (bytes > kMaxSectionBytes - data_.bytes.size()) fail("a section is larger than 1 GiB");
    data_.bytes.resize(data_.bytes.size() + bytes);
  }

  std::uint64_t number(std::string_view text) const {
    const auto value =
        text.starts_with("0x") ? parse_digits(text.substr(2), 16) : parse_digits(text, 10);
    if (!value) fail(fmt::format("'{}' is not a number", text));
    return *value;
  }

  std::size_t label(std::string_view name) const {
    const auto found = data_.labels.find(name);
    if (found == data_.labels.end()) fail(fmt::format("there is no label {}", name));
    return found->second;
  }

  [[noreturn]] void fail(const std::string& cause) const {
    throw InputError(listing_.at(line_), cause);
  }

  const Listing& listing_;
  SectionData data_;
  std::vector<Difference> differences_;
  int line_ = 0;
};

/// The target that the ELF flags of a CUDA 12 cubin give, such as "sm_90a" for
/// "EF_CUDA_ACCELERATORS EF_CUDA_SM90". Empty if they give none.
std::string target_of_flags(std::string_view flags) {
  const bool specific = flags.find("EF_CUDA_ACCELERATORS") != std::string_view::npos;
  while (!flags.empty()) {
    std::string_view flag = take_word(flags);
    consume_prefix(flag, "@\"");
    consume_suffix(flag, "\"");
    if (consume_prefix(flag, "EF_CUDA_SM"))
      return fmt::format("sm_{}{}", flag, specific ? "a" : "");
  }
  return "";
}

}  // namespace

std::string_view take_word(std::string_view& text) {
  const std::string_view word = text.substr(0, text.find_first_of(" \t"));
  text = trim(text.substr(word.size()));
  return word;
}

std::optional<std::uint64_t> parse_digits(std::string_view text, int base) {
  std::uint64_t value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value, base);
  if (error != std::errc{} || end != text.data() + text.size()) return std::nullopt;
  return value;
}

std::string_view Line::label() const {
  const bool is_label = text.ends_with(':') && text.find_first_of(" \t") == std::string_view::npos;
  return is_label ? text.substr(0, text.size() - 1) : std::string_view{};
}

std::uint64_t SectionData::read(std::size_t offset, int count) const {
  std::uint64_t value = 0;
  for (int i = 0; i < count && offset + i < bytes.size(); ++i) {
    value |= std::to_integer<std::uint64_t>(bytes[offset + i]) << 8 * i;
  }
  return value;
}

void SectionData::write(std::size_t offset, int count, std::uint64_t value) {
  for (int i = 0; i < count; ++i) bytes[offset + i] = static_cast<std::byte>(value >> 8 * i);
}

Listing::Listing(std::string_view text, std::string file) : file_(std::move(file)) {
  if (text.starts_with("\xef\xbb\xbf")) text.remove_prefix(3);
  int number = 0;
  for (const std::string_view line : split(text, '\n')) {
    ++number;
    if (line.empty()) continue;
    std::string_view rest = line;
    const std::string_view directive = line[0] == '.' ? take_word(rest) : "";
    if (directive == ".target") {
      target_ = {std::string(rest), number};
    } else if (directive == ".headerflags" && target_.name.empty()) {
      target_ = {target_of_flags(rest), number};
    } else if (directive == ".section") {
      sections_.push_back({trim(rest.substr(0, rest.find(','))), number});
    } else if (!sections_.empty()) {
      sections_.back().lines.push_back({line, number});
    }
  }
  if (target_.name.empty()) {
    throw InputError(at(0),
                     "no .target or .headerflags line names its target; a listing is the output of "
                     "nvdisasm -hex -gi");
  }
}

const Section* Listing::find(std::string_view name) const {
  const auto found = std::ranges::find(sections_, name, &Section::name);
  return found == sections_.end() ? nullptr : &*found;
}

SectionData Listing::data(std::string_view name) const {
  const Section* section = find(name);
  return section == nullptr ? SectionData{} : DataAssembler(*this).assemble(*section);
}

}  // namespace hgemmsim::sass

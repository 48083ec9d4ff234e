#include "sim/base/yaml_file.hpp"

#include <fmt/format.h>
#include <yaml-cpp/depthguard.h>
#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <map>
#include <utility>

#include "sim/base/platform/files.hpp"
#include "sim/base/text.hpp"

namespace hgemmsim {
namespace {

constexpr std::size_t kYamlFileLimit = 4 << 20;
constexpr int kYamlDepthLimit = 32;
constexpr int kYamlValueLimit = 200'000;
constexpr std::size_t kYamlTextLimit = 4 * kYamlFileLimit;

[[noreturn]] void refuse_depth(const Location& where) {
  throw InputError(where, fmt::format("nested deeper than {}", kYamlDepthLimit));
}

[[noreturn]] void refuse_count(const Location& where) {
  throw InputError(where, fmt::format("more than {} values", with_commas(kYamlValueLimit)));
}

/// Rejects input that yaml-cpp would misread, report obscurely or parse very slowly.
void check_lines(std::string_view text, const std::string& file) {
  Location where{file};
  std::ptrdiff_t commas = 0;
  for (std::size_t at = 0; at < text.size(); at = std::min(text.find('\n', at), text.size()) + 1) {
    ++where.line;
    const std::string_view line = text.substr(at, text.find('\n', at) - at);
    const std::size_t first = line.find_first_not_of(" \t");
    if (first == std::string_view::npos || line[first] == '#') continue;
    if (line.find('\t') < first) throw InputError(where, "indented with a tab; YAML needs spaces");
    if (line.starts_with("```")) throw InputError(where, "this is a Markdown fence; remove it");
    if ((commas += std::ranges::count(line, ',')) > kYamlValueLimit) refuse_count(where);
  }
}

/// YAML reads `key:value` as one word, so the parser reports the error one line late.
void refuse_glued_colon(std::string_view text, const Location& error_at) {
  const std::vector<std::string_view> lines = split(text, '\n');
  for (int number = std::max(error_at.line - 1, 1);
       number <= std::min<int>(error_at.line, lines.size()); ++number) {
    const std::string_view line = lines[number - 1];
    const std::size_t colon = line.find_first_of(": \t#");
    if (colon != std::string_view::npos && colon + 1 < line.size() && line[colon] == ':' &&
        line.find(": ") == std::string_view::npos && line[colon + 1] != '\t')
      throw InputError({error_at.file, number}, "YAML needs a space after the colon");
  }
}

bool is_quote(char letter) { return letter == '"' || letter == '\''; }

/// The position of the quote that closes the one at `open`, or npos.
std::size_t closing_quote(std::string_view text, std::size_t open) {
  const char quote = text[open];
  for (std::size_t at = open + 1; at < text.size(); ++at) {
    const bool escapes = quote == '"' ? text[at] == '\\' : text.substr(at).starts_with("''");
    if (escapes)
      ++at;
    else if (text[at] == quote)
      return at;
  }
  return std::string_view::npos;
}

/// Whether the line starts as a map's entry or a list's item does.
bool resembles_entry(std::string_view line) {
  line = trim(line);
  const std::string_view word = line.substr(0, line.find_first_of(" \t"));
  return word == "-" || word.ends_with(':');
}

/// yaml-cpp lets quoted text run to the end of the file, or over lines that are indented too little
/// to continue it. Either swallows the keys that follow. `start` is the position of a scalar.
void refuse_open_quote(std::string_view text, std::size_t start, const Location& where) {
  while (start < text.size() && (text[start] == '&' || text[start] == '!'))  // An anchor or a tag.
    start = text.find_first_not_of(" \t\n", text.find_first_of(" \t\n", start));
  if (start >= text.size() || !is_quote(text[start])) return;
  const std::size_t close = closing_quote(text, start);
  if (close == std::string_view::npos)
    throw InputError(where, fmt::format("the quote {} is never closed", text[start]));

  const std::string_view quoted = text.substr(0, close + 1);
  const std::size_t first_break = quoted.find('\n', start);
  if (first_break == std::string_view::npos) return;
  const std::size_t line_start = text.rfind('\n', start) + 1;
  const std::size_t key = text.find_first_not_of(" -", line_start);
  // Text that starts its line continues at the same indentation, and a list's item just inside it.
  const std::size_t min_indent = key - line_start + (key == start ? 0 : 1);
  int number = where.line;
  for (std::size_t at = first_break; at < close; at = quoted.find('\n', at + 1)) {
    const std::string_view line = quoted.substr(at + 1, quoted.find('\n', at + 1) - at - 1);
    ++number;
    if (line.find_first_not_of(' ') < min_indent && resembles_entry(line)) {
      throw InputError(where, fmt::format("the quote {} is not closed before the entry on line {}",
                                          text[start], number));
    }
  }
}

/// After an unclosed quote, the parser fails only at the next quote or at the end of the file.
void refuse_quote_before(std::string_view text, const Location& error_at) {
  Location where{error_at.file};
  for (const std::string_view line : split(text, '\n')) {
    if (++where.line > error_at.line) return;
    char before = '-';  // The last character that is not a space.
    for (std::size_t at = 0; at < line.size() && line[at] != '#'; ++at) {
      if (is_quote(line[at]) && std::string_view(":-[{,").find(before) != std::string_view::npos) {
        const std::size_t open = std::exchange(at, closing_quote(line, at));
        if (at == std::string_view::npos) {
          throw InputError(
              where,
              fmt::format("the quote {} is not closed on this line, and line {} is not valid YAML",
                          line[open], error_at.line));
        }
      }
      if (line[at] != ' ') before = line[at];
    }
  }
}

class YamlConverter {
 public:
  YamlConverter(std::string_view text, std::string file) : text_(text), file_(std::move(file)) {}

  YamlValue convert(const YAML::Node& node, int depth) {
    YamlValue value{.where = {file_, node.Mark().line + 1}};
    if (depth > kYamlDepthLimit) refuse_depth(value.where);
    if (++values_ > kYamlValueLimit) refuse_count(value.where);
    if (node.IsScalar()) {
      if ((text_bytes_ += node.Scalar().size()) > kYamlTextLimit) {
        throw InputError(value.where, fmt::format("its aliases expand to over {} MiB of text",
                                                  kYamlTextLimit >> 20));
      }
      refuse_open_quote(text_, node.Mark().pos, value.where);
      value.kind = YamlValue::Kind::scalar;
      value.text = trim(node.Scalar());
    } else if (node.IsSequence()) {
      value.kind = YamlValue::Kind::list;
      for (const auto& item : node) value.children.push_back(convert(item, depth + 1));
    } else if (node.IsMap()) {
      value.kind = YamlValue::Kind::map;
      value.children = convert_entries(node, depth);
    }
    return value;
  }

 private:
  std::vector<YamlValue> convert_entries(const YAML::Node& map, int depth) {
    std::vector<YamlValue> entries;
    std::map<std::string, int> lines;
    for (const auto& pair : map) {
      const YamlValue key = convert(pair.first, depth + 1);
      const auto [first, is_new] = lines.emplace(key.scalar(), key.where.line);
      if (!is_new) {
        throw InputError(key.where, fmt::format("'{}' is repeated; it was first set on line {}",
                                                key.text, first->second));
      }
      entries.push_back(convert(pair.second, depth + 1));
      entries.back().key = key.text;
      entries.back().where = key.where;
    }
    return entries;
  }

  std::string_view text_;
  std::string file_;
  int values_ = 0;
  std::size_t text_bytes_ = 0;
};

void require_kind(const YamlValue& value, YamlValue::Kind kind, std::string_view form) {
  if (value.kind == kind) return;
  throw InputError(value.where, value.key.empty()
                                    ? fmt::format("expected {}", form)
                                    : fmt::format("'{}' must be {}", value.key, form));
}

}  // namespace

const std::string& YamlValue::scalar() const {
  require_kind(*this, Kind::scalar, "a single value");
  return text;
}

const std::vector<YamlValue>& YamlValue::list() const {
  require_kind(*this, Kind::list, "a list, such as [1, 2]");
  return children;
}

const std::vector<YamlValue>& YamlValue::entries() const {
  require_kind(*this, Kind::map, "'key: value' pairs");
  return children;
}

const YamlValue* YamlValue::find(std::string_view name) const {
  const YamlValue* found = nullptr;
  for (const YamlValue& entry : entries()) {
    if (to_lower(entry.key) != to_lower(name)) continue;
    if (found != nullptr) throw InputError(entry.where, fmt::format("'{}' is repeated", name));
    found = &entry;
  }
  return found;
}

const YamlValue& YamlValue::at(std::string_view name) const {
  if (const YamlValue* found = find(name)) return *found;
  throw InputError(where, fmt::format("'{}' is missing", name));
}

void YamlValue::allow_only(const std::vector<std::string>& names) const {
  for (const YamlValue& entry : entries()) {
    if (std::find(names.begin(), names.end(), to_lower(entry.key)) == names.end()) {
      throw InputError(entry.where,
                       fmt::format("unknown key '{}'{}", entry.key, suggest(entry.key, names)));
    }
  }
}

YamlValue parse_yaml(const std::string& text, const std::string& file) {
  check_lines(text, file);
  try {
    const std::vector<YAML::Node> documents = YAML::LoadAll(text);
    YamlValue root{.where = {file}};
    for (const YAML::Node& document : documents) {
      if (document.IsNull()) continue;
      if (root.kind != YamlValue::Kind::nothing)
        throw InputError({file, document.Mark().line + 1}, "a second YAML document starts here");
      root = YamlConverter(text, file).convert(document, 0);
    }
    if (root.kind == YamlValue::Kind::nothing) throw InputError({file}, "the file is empty");
    return root;
  } catch (const YAML::DeepRecursion& error) {
    refuse_depth({file, error.mark.line + 1});
  } catch (const YAML::Exception& error) {
    refuse_glued_colon(text, {file, error.mark.line + 1});
    refuse_quote_before(text, {file, error.mark.line + 1});
    throw InputError({file, error.mark.line + 1}, "not valid YAML: " + error.msg);
  }
}

YamlValue read_yaml_file(const std::filesystem::path& path) {
  return parse_yaml(read_text_file(path, kYamlFileLimit), path);
}

}  // namespace hgemmsim

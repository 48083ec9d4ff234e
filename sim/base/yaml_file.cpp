#include "sim/base/yaml_file.hpp"

#include <fmt/format.h>
#include <yaml-cpp/depthguard.h>
#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <map>

#include "sim/base/files.hpp"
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

/// Refuses what the parser would misread, word obscurely or take long over.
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

/// YAML reads `key:value` as one word, and stumbles only on the line after it.
void refuse_glued_colon(std::string_view text, const Location& stumble) {
  const std::vector<std::string_view> lines = split(text, '\n');
  for (int number = std::max(stumble.line - 1, 1);
       number <= std::min<int>(stumble.line, lines.size()); ++number) {
    const std::string_view line = lines[number - 1];
    const std::size_t colon = line.find_first_of(": \t#");
    if (colon != std::string_view::npos && colon + 1 < line.size() && line[colon] == ':' &&
        line.find(": ") == std::string_view::npos && line[colon + 1] != '\t')
      throw InputError({stumble.file, number}, "YAML needs a space after the colon");
  }
}

class YamlConverter {
 public:
  explicit YamlConverter(std::string file) : file_(std::move(file)) {}

  YamlValue convert(const YAML::Node& node, int depth) {
    YamlValue value{.where = {file_, node.Mark().line + 1}};
    if (depth > kYamlDepthLimit) refuse_depth(value.where);
    if (++values_ > kYamlValueLimit) refuse_count(value.where);
    if (node.IsScalar()) {
      if ((text_bytes_ += node.Scalar().size()) > kYamlTextLimit) {
        throw InputError(value.where, fmt::format("its aliases expand to over {} MiB of text",
                                                  kYamlTextLimit >> 20));
      }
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
      root = YamlConverter(file).convert(document, 0);
    }
    if (root.kind == YamlValue::Kind::nothing) throw InputError({file}, "the file is empty");
    return root;
  } catch (const YAML::DeepRecursion& error) {
    refuse_depth({file, error.mark.line + 1});
  } catch (const YAML::Exception& error) {
    refuse_glued_colon(text, {file, error.mark.line + 1});
    throw InputError({file, error.mark.line + 1}, "not valid YAML: " + error.msg);
  }
}

YamlValue read_yaml_file(const std::filesystem::path& path) {
  return parse_yaml(read_text_file(path, kYamlFileLimit), path);
}

}  // namespace hgemmsim

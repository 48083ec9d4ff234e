#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "sim/base/text.hpp"
#include "sim/base/yaml_file.hpp"
#include "sim/workload/param_scope.hpp"
#include "tools/study/study.hpp"

namespace hgemmsim::study {
namespace {

namespace fs = std::filesystem;

class StudyReader {
 public:
  explicit StudyReader(const fs::path& file)
      : root_(read_yaml_file(file)), study_{.files = {file}} {}

  Study read() && {
    if (const YamlValue* version = root_.find("version"); version && version->scalar() != "1") {
      throw InputError(
          version->where,
          fmt::format("this program reads studies of version 1, not {}", version->text));
    }
    root_.allow_only({"version", "description", "kernels", "shapes",  "gpus",     "set",   "params",
                      "flags",   "isa",         "warm",    "check",   "fast",     "vary",  "sample",
                      "seed",    "cost",        "pareto",  "columns", "max_area", "total", "over"});
    if (const YamlValue* kernels = root_.find("kernels")) study_.vary(axis_of("kernel", *kernels));
    if (const YamlValue* shapes = root_.find("shapes")) read_shapes(*shapes);
    if (const YamlValue* gpus = root_.find("gpus")) study_.vary(axis_of("gpu", *gpus));
    if (const YamlValue* vary = root_.find("vary")) read_axes(*vary, "");
    read_base();
    study_.description = text("description", "");
    study_.sample = whole("sample", 1, 0);
    study_.seed = whole("seed", 0, study_.seed);
    study_.cost = text("cost", "");
    study_.max_area = text("max_area", "");
    study_.total = text("total", "");
    study_.total_over = text("over", study_.total_over);
    study_.objectives = words("pareto");
    study_.columns = words("columns");
    return std::move(study_);
  }

 private:
  /// The value as it would be written after KEY= on the command line.
  static std::string written(const YamlValue& value) {
    if (value.kind != YamlValue::Kind::list) return value.scalar();
    std::vector<std::string> items;
    for (const YamlValue& item : value.list()) items.push_back(item.scalar());
    return fmt::format("[{}]", fmt::join(items, ", "));
  }

  /// The value as text. A path relative to the study file is made relative to the working
  /// directory.
  std::string value_for(const std::string& name, const YamlValue& value) const {
    const std::string lower = to_lower(name);
    std::string plain = written(value);
    if (lower == "flags" && value.kind == YamlValue::Kind::list) std::erase_if(plain, is_list_mark);
    if (lower == "shape" || lower == "mnk") std::erase_if(plain, is_list_mark);
    if (lower != "kernel" && lower != "gpu") return plain;
    const fs::path beside = study_.files.front().parent_path() / plain;
    return fs::path(plain).has_extension() ? beside.lexically_normal().string() : plain;
  }

  static bool is_list_mark(char letter) { return letter == '[' || letter == ']' || letter == ','; }

  /// Nested maps give dotted names.
  void flatten(const YamlValue& map, const std::string& prefix,
               std::vector<Assignment>& into) const {
    for (const YamlValue& entry : map.entries()) {
      const std::string name = prefix + entry.key;
      if (entry.kind == YamlValue::Kind::map) {
        flatten(entry, name + ".", into);
      } else {
        into.push_back({name, value_for(name, entry)});
      }
    }
  }

  /// Reads a level: several names that change together, and optionally a `name` that labels it.
  Level level_of(const YamlValue& map) const {
    std::vector<Assignment> given;
    flatten(map, "", given);
    Level level;
    std::vector<std::string> parts;
    for (const auto& [name, value] : given) {
      if (to_lower(name) == "name") {
        level.label = value;
        continue;
      }
      const Axis single = make_axis(name, {value}, map.where);
      if (single.levels.size() != 1) throw InputError(map.where, "a range cannot stand in a group");
      std::ranges::copy(single.levels[0].assignments, std::back_inserter(level.assignments));
      parts.push_back(fmt::format("{}={}", name, value));
    }
    if (level.label.empty())
      level.label = parts.empty() ? "unchanged" : fmt::format("{}", fmt::join(parts, " "));
    return level;
  }

  Axis axis_of(const std::string& name, const YamlValue& list) const {
    Axis axis{name, list.where};
    for (const YamlValue& item : items_of(&list)) {
      if (item.kind == YamlValue::Kind::map) {
        axis.levels.push_back(level_of(item));
        continue;
      }
      const Axis more = make_axis(name, {value_for(name, item)}, item.where);
      axis.name = more.name;
      std::ranges::copy(more.levels, std::back_inserter(axis.levels));
    }
    if (axis.levels.empty()) throw InputError(list.where, fmt::format("{} has no values", name));
    return axis;
  }

  void read_axes(const YamlValue& map, const std::string& prefix) {
    for (const YamlValue& entry : map.entries()) {
      if (entry.kind == YamlValue::Kind::map) {
        read_axes(entry, prefix + entry.key + ".");
        continue;
      }
      const std::size_t before = study_.axes.size();
      study_.vary(axis_of(prefix + entry.key, entry));
      if (study_.axes.size() == before)
        throw InputError(entry.where, fmt::format("{}{} is varied twice", prefix, entry.key));
    }
  }

  void read_shapes(const YamlValue& shapes) {
    if (fs::path(shapes.text).has_extension()) {
      study_.files.push_back(study_.files.front().parent_path() / shapes.text);
      return study_.vary(read_shape_list(study_.files.back()));
    }
    for (const YamlValue& shape : shapes.children) {
      // YAML splits [64,32,16] at its commas, which would silently give three cubes.
      if (parse_integer(shape.text))
        throw InputError(shape.where, fmt::format("write a shape as MxNxK, not '{}'", shape.text));
    }
    study_.vary(axis_of("shape", shapes));
  }

  std::vector<std::string> pairs(std::string_view key) const {
    std::vector<Assignment> given;
    if (const YamlValue* map = root_.find(key)) flatten(*map, "", given);
    std::vector<std::string> all;
    all.reserve(given.size());
    for (const auto& [name, value] : given) all.push_back(fmt::format("{}={}", name, value));
    return all;
  }

  void read_base() {
    Point& base = study_.base;
    base.settings = pairs("set");
    base.params = pairs("params");
    base.flags = words("flags");
    if (const YamlValue* isa = root_.find("isa"))
      base.isa = make_axis("isa", {isa->scalar()}, isa->where).levels[0].label;
    base.warm = truth("warm");
    base.check = truth("check");
    base.fast = truth("fast");
  }

  std::string text(std::string_view key, const std::string& otherwise) const {
    const YamlValue* value = root_.find(key);
    return value != nullptr ? value->scalar() : otherwise;
  }

  std::vector<std::string> words(std::string_view key) const {
    std::vector<std::string> all;
    for (const YamlValue& item : items_of(root_.find(key))) all.push_back(item.scalar());
    return all;
  }

  bool truth(std::string_view key) const {
    const std::string word = to_lower(text(key, "false"));
    if (word == "true" || word == "yes" || word == "on") return true;
    if (word == "false" || word == "no" || word == "off") return false;
    throw InputError(root_.at(key).where, fmt::format("{} is true or false, not '{}'", key, word));
  }

  std::uint64_t whole(std::string_view key, std::int64_t least, std::uint64_t otherwise) const {
    const YamlValue* value = root_.find(key);
    if (value == nullptr) return otherwise;
    if (const auto number = parse_integer(value->scalar()); number && *number >= least)
      return *number;
    throw InputError(value->where, fmt::format("{} is '{}', but must be a whole number from {} up",
                                               key, value->text, least));
  }

  YamlValue root_;
  Study study_;
};

}  // namespace

bool is_study_file(const std::string& name) {
  const std::string extension = to_lower(fs::path(name).extension().string());
  return (extension == ".yaml" || extension == ".yml") &&
         read_yaml_file(name).find("source") == nullptr;
}

Study read_study(const fs::path& file) { return StudyReader(file).read(); }

}  // namespace hgemmsim::study

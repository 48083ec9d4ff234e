#include "sim/config/load_config.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <set>

#include "sim/base/text.hpp"
#include "sim/base/warnings.hpp"
#include "sim/config/gpu_files.hpp"
#include "sim/config/key_value.hpp"
#include "sim/config/rules.hpp"

namespace hgemmsim {
namespace {

namespace fs = std::filesystem;

constexpr int kConfigVersion = 1;
/// The keys that describe the file and not the hardware.
constexpr std::array kFileKeys = {"version", "name", "description", "extends", "trust"};

/// Fills a GpuConfig from files and settings, remembering where each key was last set.
class ConfigBuilder {
 public:
  explicit ConfigBuilder(GpuConfig& gpu) : gpu_(gpu), keys_(keys_of(gpu)) {}

  void assign_fallbacks(const fs::path& path) {
    for (const Key& key : keys_) {
      if (key.fallback != nullptr)
        set(key.name, {.kind = YamlValue::Kind::scalar, .where = {path}, .text = key.fallback});
    }
  }

  void read(const fs::path& path) {
    const YamlValue root = read_yaml_file(path);
    if (const YamlValue* version = root.find("version");
        version != nullptr && parse_integer(version->scalar()) != kConfigVersion) {
      throw InputError(version->where, fmt::format("version is '{}', but this program reads {}",
                                                   version->text, kConfigVersion));
    }
    if (const YamlValue* parent = root.find("extends")) {
      read_parent(*parent, path);
      note_change();
    }
    if (const YamlValue* trust = root.find("trust")) read_trust(*trust);

    const YamlValue* name = root.find("name");
    const YamlValue* description = root.find("description");
    gpu_.name = name != nullptr ? name->scalar() : path.stem().string();
    const bool described = description != nullptr && description->kind != YamlValue::Kind::nothing;
    gpu_.description = described ? description->scalar() : "";
    set_in_this_file_.clear();
    for (const YamlValue& entry : root.entries()) {
      const std::string key = to_lower(entry.key);
      if (std::ranges::count(kFileKeys, key) == 0) set(key, entry);
    }
    if (gpu_.launch.mhz == 0) gpu_.launch.mhz = gpu_.clocks.sm_mhz;
  }

  void apply(const std::string& setting) {
    const Location where{"--set " + setting};
    const std::size_t equals = setting.find('=');
    if (equals == std::string::npos || trim(setting.substr(equals + 1)).empty())
      throw InputError(where, "expected KEY=VALUE");
    YamlValue value = parse_yaml(setting.substr(equals + 1), where.file);
    value.key = to_lower(trim(setting.substr(0, equals)));
    value.where = where;
    set_in_this_file_.clear();
    set(value.key, value);
    if (gpu_.launch.mhz == 0) gpu_.launch.mhz = gpu_.clocks.sm_mhz;
    note_change();
  }

  void check(const fs::path& path) const {
    std::vector<std::string> missing;
    for (const Key& key : keys_) {
      const bool needed = !key.optional && (!key.feature || gpu_.isa.has(*key.feature));
      if (needed && !origins_.contains(key.name)) missing.push_back(key.name);
    }
    if (!missing.empty()) {
      throw InputError({path}, fmt::format("{} is not set ({} missing in all); start from a whole "
                                           "GPU with 'extends: NAME'",
                                           missing.front(), missing.size()));
    }
    if (const auto rule = find_broken_rule(gpu_)) {
      const auto earlier = [&](const std::string& a, const std::string& b) {
        return origins_.at(a).order < origins_.at(b).order;
      };
      throw InputError(origin(*std::max_element(rule->keys.begin(), rule->keys.end(), earlier)),
                       rule->message);
    }
  }

  /// A total over only some of the coefficients would pass for that of the whole GPU.
  void warn_of_partial_coefficients(std::string_view section) const {
    std::vector<std::string> unset;
    const Location* given = nullptr;
    for (const Key& key : keys_) {
      if (!key.name.starts_with(section)) continue;
      if (!origins_.contains(key.name)) unset.push_back(key.name);
      if (number_in(key) != 0) given = &origin(key.name);
    }
    if (given == nullptr || unset.empty()) return;
    warn_once(fmt::format("{}: {} sets only some of the {} keys, so its total leaves out {}",
                          given->text(), gpu_.name, section, fmt::join(unset, ", ")));
  }

  const Location& origin(const std::string& key) const { return origins_.at(key).where; }

 private:
  struct Origin {
    Location where;
    int order = 0;
  };

  /// A changed description has not been checked, whatever its origin has.
  void note_change() {
    if (gpu_.trust.level == TrustLevel::derived) return;
    gpu_.trust = {TrustLevel::derived, fmt::format("changed from {}, which is {}", gpu_.name,
                                                   Trust{gpu_.trust.level}.text())};
  }

  void read_trust(const YamlValue& trust) {
    gpu_.trust = {};
    for (const YamlValue& entry : trust.entries()) {
      if (to_lower(entry.key) == "evidence") {
        gpu_.trust.evidence = entry.scalar();
        continue;
      }
      if (to_lower(entry.key) != "level")
        throw InputError(entry.where, "trust has only the keys level and evidence");
      const auto level = std::ranges::find(kTrustLevelNames, to_lower(entry.scalar()));
      if (level == kTrustLevelNames.end()) {
        throw InputError(entry.where, fmt::format("trust.level is '{}', but must be one of {}",
                                                  entry.text, fmt::join(kTrustLevelNames, ", ")));
      }
      gpu_.trust.level = static_cast<TrustLevel>(level - kTrustLevelNames.begin());
    }
  }

  void read_parent(const YamlValue& parent, const fs::path& child) {
    const fs::path path = locate_gpu(parent.scalar(), child.parent_path(), parent.where);
    std::error_code is_a_pipe;
    chain_.push_back(fs::weakly_canonical(child, is_a_pipe));
    if (std::count(chain_.begin(), chain_.end(), fs::weakly_canonical(path).string()) > 0) {
      throw InputError(parent.where, fmt::format("'extends' forms a cycle: {} -> {}",
                                                 fmt::join(chain_, " -> "), path.string()));
    }
    if (chain_.size() > kMaxExtendsDepth) {
      throw InputError(parent.where,
                       fmt::format("'extends' goes through over {} files", kMaxExtendsDepth));
    }
    read(path);
  }

  void set(const std::string& name, const YamlValue& value) {
    const auto key = std::find_if(keys_.begin(), keys_.end(),
                                  [&](const Key& candidate) { return candidate.name == name; });
    if (key != keys_.end()) {
      if (!set_in_this_file_.insert(name).second) {
        throw InputError(value.where, fmt::format("{} is repeated; it was first set on line {}",
                                                  name, origin(name).line));
      }
      assign(*key, value);
      origins_[name] = {value.where, ++assignments_};
      return;
    }
    const bool is_section = std::any_of(keys_.begin(), keys_.end(), [&](const Key& candidate) {
      return candidate.name.starts_with(name + ".");
    });
    const bool has_entries = value.kind == YamlValue::Kind::map && !value.children.empty();
    if (!is_section && !has_entries) refuse_unknown(name, value.where);
    if (value.kind == YamlValue::Kind::nothing) return;
    for (const YamlValue& entry : value.entries()) set(name + "." + to_lower(entry.key), entry);
  }

  [[noreturn]] void refuse_unknown(const std::string& name, const Location& where) const {
    std::vector<std::string> names;
    if (where.line > 0) names.assign(kFileKeys.begin(), kFileKeys.end());
    for (const Key& key : keys_) names.push_back(key.name);
    // A key that lost its indentation has lost its section.
    std::vector<std::string> in_sections = names;
    std::erase_if(in_sections, [&](const std::string& key) { return !key.ends_with("." + name); });
    if (!in_sections.empty()) names = in_sections;
    throw InputError(where, fmt::format("unknown key '{}'{}", name, suggest(name, names)));
  }

  GpuConfig& gpu_;
  std::vector<Key> keys_;
  std::map<std::string, Origin> origins_;
  std::set<std::string> set_in_this_file_;
  std::vector<std::string> chain_;
  int assignments_ = 0;
};

Datapath datapath_of(const GpuConfig& gpu) {
  Datapath datapath = gpu.datapath;
  datapath.pipe(Pipe::memory).latency = gpu.shared.latency;
  datapath.warp_size = gpu.isa.warp_size;
  return datapath;
}

/// The design that `scaling.reference` names, for a GPU that was read from `path`.
std::shared_ptr<const GpuConfig> load_reference(const GpuConfig& gpu, const fs::path& path,
                                                const Location& where) {
  const std::string& name = gpu.scaling.reference;
  if (name == "self" || built_in_path(name) == path) return gpu.before_settings;
  if (const std::vector<std::string> known = built_in_gpus();
      std::ranges::count(known, name) == 0) {
    throw InputError(where, fmt::format("scaling.reference must be self or a built-in GPU{}",
                                        suggest(name, known)));
  }
  return std::make_shared<const GpuConfig>(load_gpu(name));
}

}  // namespace

GpuConfig load_gpu(const std::string& name_or_file, const std::vector<std::string>& settings) {
  const fs::path path = locate_gpu(name_or_file, {}, {"--gpu"});
  GpuConfig gpu;
  ConfigBuilder builder(gpu);
  builder.assign_fallbacks(path);
  builder.read(path);
  if (!settings.empty()) gpu.before_settings = std::make_shared<const GpuConfig>(gpu);
  for (const std::string& setting : settings) builder.apply(setting);
  builder.check(path);
  builder.warn_of_partial_coefficients("energy");
  builder.warn_of_partial_coefficients("area");
  gpu.reference = load_reference(gpu, path, builder.origin("scaling.reference"));

  const fs::path assumed = built_in_path("compilers/" + gpu.isa.scheduled_for);
  if (std::error_code ignored; !fs::exists(assumed, ignored)) {
    throw InputError(
        builder.origin("isa.scheduled_for"),
        fmt::format("isa.scheduled_for must name a file of configs/compilers{}",
                    suggest(gpu.isa.scheduled_for, descriptions_in(assumed.parent_path()))));
  }
  GpuConfig reference = gpu;
  ConfigBuilder(reference).read(assumed);
  gpu.datapath = datapath_of(gpu);
  gpu.compiler_datapath = datapath_of(reference);
  return gpu;
}

std::vector<GpuConfig> load_built_in_gpus() {
  std::vector<GpuConfig> gpus;
  for (const std::string& name : built_in_gpus()) gpus.push_back(load_gpu(name));
  return gpus;
}

}  // namespace hgemmsim

#include "sim/workload/workload.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "sim/base/platform/data_folder.hpp"
#include "sim/base/platform/files.hpp"
#include "sim/base/text.hpp"
#include "sim/base/yaml_file.hpp"
#include "sim/frontend/toolchain/compiler_flags.hpp"
#include "sim/workload/param_scope.hpp"
#include "sim/workload/read_arguments.hpp"
#include "sim/workload/read_buffers.hpp"
#include "sim/workload/tensor_maps.hpp"

namespace hgemmsim {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kWorkloadVersion = "1";
using ExtentLimits = std::array<std::int64_t, 3>;
constexpr ExtentLimits kGridLimits = {0x7fffffff, 65535, 65535};
constexpr ExtentLimits kBlockLimits = {65535, 65535, 65535};  // The GPU's config limits it further.
constexpr ExtentLimits kClusterLimits = {16, 16, 16};
constexpr std::string_view kCorpusPrefix = "corpus/";
constexpr std::array<std::string_view, 2> kCollectionPrefixes = {"lessons/", kCorpusPrefix};

fs::path kernels_folder() { return data_folder() / "kernels"; }

fs::path built_in_file(std::string_view name) {
  std::string plain = to_lower(trim(name));
  std::ranges::replace(plain, '_', '-');
  const bool in_corpus = plain.starts_with(kCorpusPrefix);
  return (in_corpus ? data_folder() / "validate" : kernels_folder()) / (plain + ".yaml");
}

/// The collection's prefix that `name` starts with; empty if there is none.
std::string_view collection_of(std::string_view name) {
  for (const std::string_view prefix : kCollectionPrefixes)
    if (name.starts_with(prefix)) return prefix;
  return {};
}

/// The entry with this key, unless it is absent or left empty.
const YamlValue* find_given(const YamlValue& map, std::string_view key) {
  const YamlValue* value = map.find(key);
  return value != nullptr && value->kind != YamlValue::Kind::nothing ? value : nullptr;
}

void check_keys(const YamlValue& root) {
  if (const YamlValue* parent = root.find("extends"))
    throw InputError(parent->where, "this describes a GPU, not a workload; give it to --gpu");
  const YamlValue* version = root.find("version");
  if (version != nullptr && version->scalar() != kWorkloadVersion) {
    throw InputError(version->where,
                     fmt::format("this program reads workloads of version {}, not {}",
                                 kWorkloadVersion, version->text));
  }
  root.allow_only({"version", "description", "source", "kernel", "flags", "features", "params",
                   "requires", "grid", "block", "cluster", "shared_bytes", "buffers", "tensor_maps",
                   "args", "gemm", "defines", "variants"});
}

SourceKind read_source_kind(const YamlValue& source) {
  constexpr std::array<std::string_view, 4> kExtensions = {".cu", ".ptx", ".cubin", ".sass"};
  const auto found =
      std::ranges::find(kExtensions, to_lower(fs::path(source.scalar()).extension().string()));
  if (found == kExtensions.end()) {
    throw InputError(source.where, fmt::format("the source '{}' must end in one of {}", source.text,
                                               fmt::join(kExtensions, ", ")));
  }
  return static_cast<SourceKind>(found - kExtensions.begin());
}

Feature read_feature(const YamlValue& item) {
  const std::vector<std::string> names(kFeatureNames.begin(), kFeatureNames.end());
  const auto found = std::ranges::find(names, to_lower(item.scalar()));
  if (found != names.end()) return static_cast<Feature>(found - names.begin());
  throw InputError(item.where,
                   fmt::format("unknown feature '{}'{}", item.text, suggest(item.text, names)));
}

void read_source(const YamlValue& root, const InMemoryInputs& in_memory, Workload& workload) {
  const bool is_in_memory = !in_memory.source_name.empty() || !in_memory.source_bytes.empty();
  YamlValue source;
  if (is_in_memory) {
    source.kind = YamlValue::Kind::scalar;
    source.where.file = "source_name";
    source.text = in_memory.source_name;
  } else {
    source = root.at("source");
  }
  workload.source_kind = read_source_kind(source);
  workload.source = workload.file.parent_path() / source.text;
  workload.kernel_where = is_in_memory ? Location{workload.source} : source.where;
  std::error_code ignored;
  if (is_in_memory) {
    workload.source_bytes = in_memory.source_bytes;
    workload.built_in = false;  // The stored listings are of other code.
  } else if (!fs::is_regular_file(workload.source, ignored)) {
    throw InputError(source.where, fmt::format("there is no file {}", workload.source.string()));
  }
}

void attach_arrays(const InMemoryInputs& in_memory, Workload& workload) {
  for (const auto& [name, array] : in_memory.arrays) {
    BufferSpec& buffer = workload.buffers[workload.buffer_index(name)];
    if (array.size() != buffer.bytes()) {
      throw InputError(
          buffer.where,
          fmt::format("{} is {} of {}, which takes {} bytes, but its array has {}", name,
                      fmt::join(buffer.shape, " x "), element_traits(buffer.type).name,
                      with_commas(buffer.bytes()), with_commas(array.size())));
    }
    buffer.init = BufferSpec::Init::memory;
    buffer.contents = array;
  }
}

void read_code(const YamlValue& root, Workload& workload) {
  if (const YamlValue* kernel = find_given(root, "kernel")) {
    workload.kernel = kernel->scalar();
    workload.kernel_where = kernel->where;
  }
  const std::vector<YamlValue> flags = items_of(root.find("flags"));
  if (!flags.empty() && workload.source_kind != SourceKind::cuda)
    throw InputError(flags[0].where, "'flags' apply only to a .cu source");
  workload.flags = read_compiler_flags(flags, workload.file.parent_path());
  for (const YamlValue& item : items_of(root.find("features")))
    workload.features.push_back(read_feature(item));
}

/// Applies a kernel=NAME override, and returns the remaining overrides.
std::vector<std::string> take_kernel_choice(const std::vector<std::string>& overrides,
                                            Workload& workload) {
  constexpr std::string_view kPrefix = "kernel=";
  std::vector<std::string> others;
  for (const std::string& text : overrides) {
    if (!text.starts_with(kPrefix)) {
      others.push_back(text);
      continue;
    }
    workload.kernel = text.substr(kPrefix.size());
    workload.kernel_where = {"--param " + text};
    workload.kernel_overridden = true;
  }
  return others;
}

/// Hands the parameters that `defines` and `variants` name to the compiler.
void read_defines(const YamlValue& root, const ParamScope& scope, Workload& workload) {
  const auto define = [&](const std::string& name, const Location& where, const char* key) {
    if (!scope.has(name))
      throw InputError(where, fmt::format("'{}' in {} is not a parameter", name, key));
    const std::string value = number_text(scope.number(name, where));
    add_compiler_flags(workload, {fmt::format("-D{}={}", name, value)}, where);
  };
  for (const YamlValue& item : items_of(root.find("defines")))
    define(item.scalar(), item.where, "defines");
  const YamlValue* variants = find_given(root, "variants");
  if (variants == nullptr) return;
  for (const YamlValue& entry : variants->entries()) {
    define(entry.key, entry.where, "variants");
    ParamVariants& param = workload.variants.emplace_back(ParamVariants{entry.key});
    for (const YamlValue& value : entry.list())
      param.values.push_back(scope.integer(value, entry.key, INT32_MIN, INT32_MAX));
  }
}

std::vector<std::string> read_rules(const YamlValue* list, const ParamScope& scope,
                                    const std::string& name) {
  const std::vector<YamlValue> items = items_of(list);
  std::vector<std::string> rules;
  rules.reserve(items.size());
  for (const YamlValue& item : items) rules.push_back(item.scalar());
  for (const YamlValue& item : items) {
    if (to_double(scope.number(item.text, item.where)) != 0) continue;
    throw InputError(
        item.where,
        fmt::format(
            "{} requires {}, which is false{}{}", name, item.text, scope.values_in(item.text),
            rules.size() > 1 ? fmt::format("\nAll its rules: {}", fmt::join(rules, "; ")) : ""));
  }
  return rules;
}

Dim3 read_extents(const YamlValue& value, const ParamScope& scope, const ExtentLimits& limits) {
  const std::vector<YamlValue> items = items_of(&value);
  if (items.empty() || items.size() > limits.size())
    throw InputError(value.where, fmt::format("'{}' has one to three extents", value.key));
  std::array<std::uint32_t, 3> extents = {1, 1, 1};
  for (std::size_t i = 0; i < items.size(); ++i)
    extents[i] = scope.integer(items[i], fmt::format("{} {}", value.key, "xyz"[i]), 1, limits[i]);
  return {extents[0], extents[1], extents[2]};
}

void read_geometry(const YamlValue& root, const ParamScope& scope, Workload& workload) {
  const Dim3 grid = workload.grid = read_extents(root.at("grid"), scope, kGridLimits);
  if (grid.count() > kMaxGridBlocks)
    throw InputError(root.at("grid").where, "a grid has at most 2^32 blocks");
  workload.block = read_extents(root.at("block"), scope, kBlockLimits);
  if (const YamlValue* bytes = find_given(root, "shared_bytes"))
    workload.shared_bytes = scope.integer(*bytes, "shared_bytes", 0, 1 << 30);
  if (const YamlValue* value = find_given(root, "cluster")) {
    const Dim3 cluster = workload.cluster = read_extents(*value, scope, kClusterLimits);
    workload.has_cluster = true;
    if (grid.x % cluster.x != 0 || grid.y % cluster.y != 0 || grid.z % cluster.z != 0) {
      throw InputError(value->where, fmt::format("the cluster must divide the grid, {} x {} x {}",
                                                 grid.x, grid.y, grid.z));
    }
  }
}

void read_data(const YamlValue& root, const ParamScope& scope, Workload& workload) {
  if (const YamlValue* buffers = find_given(root, "buffers"))
    workload.buffers = read_buffers(*buffers, scope, workload.file.parent_path());
  if (const YamlValue* maps = find_given(root, "tensor_maps"))
    workload.tensor_maps = read_tensor_maps(*maps, scope, workload.buffers);
  const YamlValue* args = root.find("args");
  workload.args_where = args != nullptr ? args->where : Location{workload.file};
  workload.args = read_arguments(args, scope, workload);
  if (const YamlValue* gemm = find_given(root, "gemm"))
    workload.gemm = read_gemm(*gemm, scope, workload.buffers);
}

fs::path locate_workload(const std::string& name_or_file) {
  if (is_built_in_kernel(name_or_file)) return built_in_file(name_or_file);
  fs::path file = name_or_file;
  std::error_code ignored;
  if (const fs::path kind = file.extension();
      kind == ".cu" || kind == ".ptx" || kind == ".cubin" || kind == ".sass") {
    throw InputError({name_or_file},
                     "a kernel is run through a workload file that names it as 'source' and gives "
                     "its launch; see docs/workloads.md");
  }
  const bool in_collection = !collection_of(name_or_file).empty();
  if (file.has_extension() || (file.has_parent_path() && !in_collection) ||
      fs::is_regular_file(file, ignored))
    return file;
  throw InputError(fmt::format(
      "there is no built-in kernel or file '{}'{}", name_or_file,
      suggest(name_or_file, in_collection ? collection_kernels() : built_in_kernels())));
}

}  // namespace

std::string Workload::params_text() const {
  std::string text;
  for (const WorkloadParam& param : params)
    text += fmt::format("{}{}={}", text.empty() ? "" : " ", param.name, number_text(param.value));
  return text;
}

std::size_t Workload::buffer_index(std::string_view buffer_name) const {
  return find_buffer(buffers, buffer_name, {file});
}

Workload load_workload(const std::string& name_or_file, const std::vector<std::string>& overrides,
                       int sm_count, const InMemoryInputs& in_memory) {
  const bool has_file = in_memory.workload.empty();
  const fs::path file = has_file               ? locate_workload(name_or_file)
                        : name_or_file.empty() ? fs::path("workload")
                                               : fs::path(name_or_file);
  const YamlValue root =
      has_file ? read_yaml_file(file) : parse_yaml(decode_text(in_memory.workload, file), file);
  check_keys(root);
  Workload workload{.name = file.stem(), .file = file, .has_in_memory_inputs = !in_memory.empty()};
  std::error_code ignored;
  for (const std::string_view prefix : kCollectionPrefixes) {
    const std::string name = std::string(prefix) + file.stem().string();
    if (fs::equivalent(file, built_in_file(name), ignored)) workload.name = name;
  }
  workload.built_in = has_file && fs::equivalent(file, built_in_file(workload.name), ignored);
  if (const YamlValue* description = find_given(root, "description"))
    workload.description = description->scalar();
  read_source(root, in_memory, workload);
  read_code(root, workload);

  const ParamScope scope(find_given(root, "params"), take_kernel_choice(overrides, workload),
                         sm_count);
  workload.params = scope.params();
  workload.overrides = overrides;
  workload.rules = read_rules(root.find("requires"), scope, workload.name);
  read_defines(root, scope, workload);
  read_geometry(root, scope, workload);
  read_data(root, scope, workload);
  attach_arrays(in_memory, workload);
  return workload;
}

void add_compiler_flags(Workload& workload, const std::vector<std::string>& flags,
                        const Location& where) {
  if (!flags.empty() && workload.source_kind != SourceKind::cuda)
    throw InputError(where, "compiler flags apply only to a .cu source");
  for (const std::string& flag : flags) {
    const YamlValue item{.kind = YamlValue::Kind::scalar, .where = where, .text = flag};
    workload.flags.push_back(read_compiler_flags({item}, {}).front());
  }
}

std::vector<std::string> built_in_kernels() {
  const std::string ladder = read_text_file(kernels_folder() / "ladder.txt");
  std::vector<std::string> names;
  for (const std::string_view line : split(ladder, '\n'))
    if (!line.empty() && !line.starts_with('#')) names.emplace_back(line);

  std::vector<std::string> others;
  for (const fs::directory_entry& entry : fs::directory_iterator(kernels_folder())) {
    const std::string name = entry.path().stem();
    if (entry.path() == built_in_file(name) && std::ranges::count(names, name) == 0)
      others.push_back(name);
  }
  std::ranges::sort(others);
  names.insert(names.end(), others.begin(), others.end());
  return names;
}

std::vector<std::string> collection_kernels() {
  std::vector<std::string> names;
  for (const std::string_view prefix : kCollectionPrefixes) {
    for (const fs::directory_entry& entry :
         fs::directory_iterator(built_in_file(prefix).parent_path())) {
      if (entry.path().extension() == ".yaml")
        names.push_back(std::string(prefix) + entry.path().stem().string());
    }
  }
  std::ranges::sort(names);
  return names;
}

std::vector<Workload> load_variants(const std::string& name) {
  std::vector<std::vector<std::string>> combinations(1);
  for (const auto& [param, values] : load_workload(name, {}, 1).variants) {
    std::vector<std::vector<std::string>> extended;
    for (const std::vector<std::string>& overrides : combinations) {
      for (const std::int64_t value : values)
        extended.emplace_back(overrides).push_back(fmt::format("{}={}", param, value));
    }
    combinations = std::move(extended);
  }
  std::vector<Workload> workloads;
  for (const std::vector<std::string>& overrides : combinations) {
    try {
      workloads.push_back(load_workload(name, overrides, 1));
    } catch (const InputError&) {  // The combination breaks a rule.
    }
  }
  return workloads;
}

bool is_built_in_kernel(std::string_view name) {
  std::error_code ignored;
  return name.find('/', collection_of(name).size()) == std::string_view::npos &&
         fs::exists(built_in_file(name), ignored);
}

}  // namespace hgemmsim

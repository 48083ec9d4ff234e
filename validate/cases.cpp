#include "validate/cases.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <nlohmann/json.hpp>

#include "sim/base/platform/data_folder.hpp"
#include "sim/base/platform/files.hpp"
#include "sim/base/platform/sha256.hpp"
#include "sim/base/text.hpp"
#include "sim/base/yaml_file.hpp"
#include "sim/workload/param_scope.hpp"

namespace hgemmsim {
namespace {

constexpr int kCaseListVersion = 1;

std::vector<Case> read_case_entry(const YamlValue& entry, const std::filesystem::path& folder) {
  entry.allow_only({"workload", "shapes", "params"});
  std::string workload = entry.at("workload").scalar();
  if (std::filesystem::path(workload).has_extension()) workload = folder / workload;
  std::vector<std::string> overrides;
  if (const YamlValue* params = entry.find("params")) {
    for (const YamlValue& param : params->entries())
      overrides.push_back(param.key + "=" + param.scalar());
  }
  std::vector<std::string> shapes;
  for (const YamlValue& shape : items_of(entry.find("shapes"))) {
    // YAML splits [64,32,16] at its commas, which would silently give three cubes.
    if (parse_integer(shape.scalar()))
      throw InputError(shape.where, fmt::format("write a shape as MxNxK, not '{}'", shape.text));
    shapes.push_back(shape.text);
  }
  try {
    return cross_cases({workload}, shapes, overrides);
  } catch (const InputError& error) {
    throw InputError(entry.where, error.what());
  }
}

const Number* find_param(const Workload& workload, std::string_view name) {
  const auto found = std::ranges::find(workload.params, name, &WorkloadParam::name);
  return found != workload.params.end() ? &found->value : nullptr;
}

std::string dim3_text(const Dim3& extents) {
  return fmt::format("{},{},{}", extents.x, extents.y, extents.z);
}

std::string initial_data_text(const BufferSpec& buffer) {
  if (buffer.init == BufferSpec::Init::file)
    return sha256(read_file(buffer.file, std::numeric_limits<std::size_t>::max()));
  return buffer.init == BufferSpec::Init::random ? fmt::format("random {}", buffer.seed) : "zero";
}

std::string tensor_map_text(const TensorMap& map) {
  std::string text = fmt::format("{} {} {}", map.address, map.swizzle, map.fill_nan);
  for (int dim = 0; dim < map.rank; ++dim) {
    text += fmt::format(" {},{},{},{}", map.dims[dim], map.strides[dim], map.box[dim],
                        map.element_strides[dim]);
  }
  return text;
}

std::string arguments_text(const std::vector<Argument>& arguments) {
  std::string text;
  for (const Argument& argument : arguments) {
    text += fmt::format("{} {} {}\n", static_cast<int>(argument.kind), argument.index,
                        number_text(argument.number));
    if (argument.bytes != 0 || !argument.fields.empty())
      text += fmt::format("{} [{}]\n", argument.bytes, arguments_text(argument.fields));
  }
  return text;
}

}  // namespace

std::vector<Case> cross_cases(const std::vector<std::string>& workloads,
                              const std::vector<std::string>& shapes,
                              const std::vector<std::string>& overrides) {
  std::vector<Case> cases;
  for (const std::string& workload : workloads) {
    if (shapes.empty()) cases.push_back({workload, overrides});
    for (const std::string& shape : shapes) {
      Case& next = cases.emplace_back(Case{workload, mnk_overrides(shape)});
      next.overrides.insert(next.overrides.end(), overrides.begin(), overrides.end());
    }
  }
  return cases;
}

std::vector<Case> read_case_list(const std::filesystem::path& file) {
  const YamlValue root = read_yaml_file(file);
  const YamlValue* version = root.find("version");
  if (version != nullptr && parse_integer(version->scalar()) != kCaseListVersion) {
    throw InputError(version->where,
                     fmt::format("this program reads case lists of version {}, not {}",
                                 kCaseListVersion, version->text));
  }
  root.allow_only({"version", "cases"});
  std::vector<Case> cases;
  for (const YamlValue& entry : root.at("cases").list()) {
    const std::vector<Case> more = read_case_entry(entry, file.parent_path());
    cases.insert(cases.end(), more.begin(), more.end());
  }
  if (cases.empty()) throw InputError(root.at("cases").where, "the list has no case");
  return cases;
}

void write_case_list(const std::filesystem::path& file, const std::vector<Workload>& workloads) {
  nlohmann::json list = {{"version", kCaseListVersion}};
  for (const Workload& workload : workloads) {
    nlohmann::json entry = {{"workload", case_of(workload).workload}};
    for (const WorkloadParam& param : workload.params)
      entry["params"][param.name] = number_text(param.value);
    if (workload.kernel_overridden) entry["params"]["kernel"] = workload.kernel;
    list["cases"].push_back(entry);
  }
  write_file(file, list.dump());  // JSON is YAML.
}

std::vector<Case> ladder_cases() {
  return read_case_list(data_folder() / "validate" / "ladder.yaml");
}

Case case_of(const Workload& workload) {
  Case result{workload.built_in ? workload.name
                                : std::filesystem::weakly_canonical(workload.file).string()};
  for (const WorkloadParam& param : workload.params)
    result.overrides.push_back(param.name + "=" + number_text(param.value));
  if (workload.kernel_overridden) result.overrides.push_back("kernel=" + workload.kernel);
  return result;
}

std::string case_label(const Workload& workload, int sm_count) {
  const Number* m = find_param(workload, "M");
  const Number* n = find_param(workload, "N");
  const Number* k = find_param(workload, "K");
  if (m == nullptr || n == nullptr || k == nullptr)
    return std::string(trim(workload.name + " " + workload.params_text()));
  const std::string shape =
      fmt::format("{}x{}x{}", number_text(*m), number_text(*n), number_text(*k));
  std::string label = workload.name + " " + shape;
  const YamlValue file = read_yaml_file(workload.file);
  const auto usual = ParamScope(file.find("params"), mnk_overrides(shape), sm_count).params();
  for (std::size_t i = 0; i < usual.size(); ++i) {
    if (usual[i].value != workload.params[i].value)
      label += fmt::format(" {}={}", usual[i].name, number_text(workload.params[i].value));
  }
  return label;
}

std::string launch_hash(const Workload& workload) {
  std::string text =
      fmt::format("{} {} {} {}\n", dim3_text(workload.grid), dim3_text(workload.block),
                  dim3_text(workload.cluster), workload.shared_bytes);
  for (const BufferSpec& buffer : workload.buffers) {
    text += fmt::format("{} {} {}\n", element_traits(buffer.type).name,
                        fmt::join(buffer.shape, ","), initial_data_text(buffer));
  }
  for (const TensorMapSpec& spec : workload.tensor_maps)
    text += fmt::format("map {} {}\n", spec.buffer, tensor_map_text(spec.map));
  return sha256(text + arguments_text(workload.args));
}

}  // namespace hgemmsim

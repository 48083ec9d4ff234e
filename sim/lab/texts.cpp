#include "sim/lab/texts.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "sim/base/text.hpp"
#include "sim/streams/schedule.hpp"
#include "sim/workload/kernel_code.hpp"

namespace hgemmsim::lab {
namespace {

Json text_json(const std::filesystem::path& file, const std::string& text) {
  return {{"name", file.filename().string()}, {"text", text}};
}

Json params_json(const std::vector<WorkloadParam>& params,
                 const std::vector<ParamVariants>& variants) {
  Json json = Json::array();
  for (const WorkloadParam& param : params) {
    json.push_back({{"name", param.name}, {"value", number_text(param.value)}});
    const auto found = std::ranges::find(variants, param.name, &ParamVariants::name);
    if (found != variants.end()) json.back()["choices"] = found->values;
  }
  return json;
}

Json describe_kernel(const Experiment& experiment, const GpuConfig& gpu) {
  const Workload built_in = load_workload(experiment.input.name, {}, gpu.sm.count);
  Json json = {{"description", built_in.description},
               {"params", params_json(built_in.params, built_in.variants)},
               {"launch", text_json(built_in.file, read_text_file(built_in.file))}};
  if (built_in.source_kind == SourceKind::cuda)
    json["cuda"] = text_json(built_in.source, read_text_file(built_in.source));
  // A mistake in the parameters or the launch is reported by the run, and must not hide the texts.
  const std::filesystem::path ptx = built_in.source.filename().replace_extension(".ptx");
  json["code"] = text_json(ptx, "");
  try {
    Experiment unedited = experiment;
    unedited.cuda.clear();
    unedited.params.clear();
    const Workload launch = source_workload(unedited, gpu);
    json["params"] = params_json(launch.params, launch.variants);
    for (const ParamVariants& variants : launch.variants) {
      if (experiment.params.contains(variants.name))
        unedited.params[variants.name] = experiment.params.at(variants.name);
    }
    json["code"]["text"] = editable_ptx(source_workload(unedited, gpu), gpu);
  } catch (const InputError&) {
  }
  return json;
}

}  // namespace

std::string editable_ptx(const Workload& workload, const GpuConfig& gpu) {
  if (workload.source_kind == SourceKind::ptx) return read_text_file(workload.source);
  const std::string ptx = load_kernel_text(workload, gpu, Isa::ptx).text;
  const std::string source = read_text_file(workload.source);
  const std::vector<std::string_view> source_lines = split(source, '\n');
  std::string text;
  std::int64_t quoted = 0;
  for (const std::string_view line : split(ptx, '\n')) {
    if (line.starts_with(".file") || line.starts_with(".section")) break;
    if (line.empty() || line.starts_with("//")) continue;
    if (!line.starts_with(".loc\t") && !line.starts_with(".loc ")) {
      const bool is_statement = line.ends_with(';') || line.starts_with(".param");
      text += fmt::format("{}{}\n", is_statement ? "  " : "", line);
      continue;
    }
    const std::vector<std::string_view> place = split(line.substr(std::size(".loc")), ' ');
    const std::int64_t number = place[0] == "1" ? parse_integer(place.at(1)).value_or(0) : 0;
    if (number > 0 && number <= std::ssize(source_lines) && std::exchange(quoted, number) != number)
      text += fmt::format("\n  // {}\n", source_lines[number - 1]);
  }
  return text;
}

Json describe_input(const Experiment& experiment, const EditedFiles& files) {
  const Session session = Session::open(experiment.gpu);
  const InputKind kind = experiment.input.kind;
  if (kind == InputKind::kernel) return describe_kernel(experiment, session.gpu());
  const auto param = [](const char* name, const char* value, Json choices = {}) {
    Json json = {{"name", name}, {"value", value}};
    if (!choices.is_null()) json["choices"] = std::move(choices);
    return json;
  };
  if (kind == InputKind::access) {
    return {
        {"description", "One warp's access. With ldmatrix above 0, rows lie that many bytes apart"},
        {"params",
         {param("address", "lane * 4"), param("bytes", "4", {1, 2, 4, 8, 16}), param("lanes", "1"),
          param("global", "0", {0, 1}), param("store", "0", {0, 1}), param("ldmatrix", "0"),
          param("swizzle", "0", {0, 32, 64, 128})}}};
  }
  if (kind == InputKind::occupancy) {
    return {{"description", "The blocks that fit on an SM"},
            {"params",
             {param("block-threads", "256"), param("registers", "32"), param("shared", "0")}}};
  }
  const std::filesystem::path file = input_file(experiment.input);
  Json json = {{"description", "A trace: instructions and addresses, without values"},
               {"params", Json::array()},
               {"code", text_json(file, read_text_file(file))}};
  if (kind == InputKind::trace) return json;
  try {
    const cuda::Schedule schedule =
        cuda::read_schedule(files.file(experiment), {}, session.gpu().sm.count);
    json.update(
        {{"description", schedule.description}, {"params", params_json(schedule.params, {})}});
  } catch (const InputError&) {  // The run reports it.
    json["description"] = "";
  }
  return json;
}

}  // namespace hgemmsim::lab

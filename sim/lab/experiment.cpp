#include "sim/lab/experiment.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "sim/base/platform/data_folder.hpp"
#include "sim/base/platform/host.hpp"
#include "sim/base/text.hpp"
#include "sim/config/load_config.hpp"
#include "sim/streams/schedule.hpp"

namespace hgemmsim::lab {
namespace {

namespace fs = std::filesystem;

const std::vector<std::string> kInstructionSetNames = {"sass", "ptx", "as-written"};
const std::vector<std::string> kCheckNames = {"none", "values", "races"};

std::string text_of(const std::string& key, const Json& value,
                    std::size_t max_bytes = kMaxTextBytes) {
  if (!value.is_string()) throw InputError({key}, "it must be text");
  std::string text = value;
  if (text.size() > max_bytes)
    throw InputError({key}, fmt::format("it is over the limit of {}", byte_size(max_bytes)));
  return text;
}

std::size_t index_among(const std::string& key, const Json& value,
                        const std::vector<std::string>& names) {
  const std::string name = text_of(key, value);
  const auto found = std::ranges::find(names, name);
  if (found != names.end()) return found - names.begin();
  throw InputError({key},
                   fmt::format("there is no '{}'{}", printable(name, 80), suggest(name, names)));
}

std::map<std::string, std::string> texts_by_name(const std::string& key, const Json& value) {
  if (!value.is_object()) throw InputError({key}, "it must map names to text");
  std::map<std::string, std::string> texts;
  for (const auto& [name, text] : value.items()) texts[name] = text_of(name, text);
  return texts;
}

std::vector<std::string> assignments(const std::map<std::string, std::string>& values) {
  std::vector<std::string> texts;
  texts.reserve(values.size());
  for (const auto& [name, value] : values) texts.push_back(fmt::format("{}={}", name, value));
  return texts;
}

void read_key(const std::string& key, const Json& value, Experiment& experiment) {
  const std::map<std::string, std::string*> texts = {
      {"code", &experiment.code}, {"launch", &experiment.launch}, {"cuda", &experiment.cuda}};
  if (texts.contains(key)) {
    *texts.at(key) = text_of(key, value);
    if (texts.at(key)->empty()) throw InputError({key}, "the edited text is empty");
  } else if (key == "compiled") {
    experiment.compiled = text_of(key, value, 16 * kMaxTextBytes);
  } else if (key == "input") {
    const std::vector<LabInput> inputs = lab_inputs();
    std::vector<std::string> names(inputs.size());
    std::ranges::transform(inputs, names.begin(), &LabInput::name);
    experiment.input = inputs[index_among(key, value, names)];
  } else if (key == "gpu") {
    experiment.gpu = built_in_gpus()[index_among(key, value, built_in_gpus())];
  } else if (key == "params" || key == "set") {
    (key == "set" ? experiment.settings : experiment.params) = texts_by_name(key, value);
  } else if (key == "isa") {
    experiment.isa =
        static_cast<Experiment::InstructionSet>(index_among(key, value, kInstructionSetNames));
  } else if (key == "checks") {
    experiment.checks = static_cast<Experiment::Checks>(index_among(key, value, kCheckNames));
  } else if (key == "warm") {
    if (!value.is_boolean()) throw InputError({key}, "it must be true or false");
    experiment.warm = value;
  } else if (key == "limit") {
    if (!value.is_number_unsigned() || value == 0 || value > INT64_MAX)
      throw InputError({key}, "a warp's limit of instructions must be a whole number, at least 1");
    experiment.max_warp_instructions = value;
  } else {
    throw InputError(fmt::format("an experiment has no key '{}'", printable(key, 80)));
  }
}

/// Throws InputError if a compile-time parameter has a value for which no code is stored.
void require_stored_variant(const Workload& workload) {
  for (const auto& [name, values] : workload.variants) {
    const auto param = std::ranges::find(workload.params, name, &WorkloadParam::name);
    if (param != workload.params.end() && std::ranges::count(values, to_double(param->value)) == 0)
      throw InputError({name}, fmt::format("code is stored only for {}", fmt::join(values, ", ")));
  }
}

}  // namespace

std::vector<LabInput> lab_inputs() {
  std::vector<LabInput> inputs;
  for (const std::string& name : collection_kernels())
    if (name.starts_with("lessons/")) inputs.push_back({name});
  for (const std::string& name : built_in_kernels()) inputs.push_back({name});
  std::vector<std::string> traces;
  for (const fs::directory_entry& entry : fs::directory_iterator(data_folder() / "traces/examples"))
    traces.push_back("traces/examples/" + entry.path().filename().string());
  std::ranges::sort(traces);
  for (const std::string& name : traces) inputs.push_back({name, InputKind::trace});
  for (const std::string& name : cuda::built_in_schedules())
    inputs.push_back({name, InputKind::schedule});
  inputs.push_back({"access", InputKind::access});
  inputs.push_back({"occupancy", InputKind::occupancy});
  return inputs;
}

std::vector<std::string> Experiment::overrides() const { return assignments(params); }

Session Experiment::session() const { return Session::open(gpu, assignments(settings)); }

Json parse_shallow_json(std::string_view text, const std::string& origin) {
  constexpr int kMaxNesting = 16;
  try {
    return Json::parse(text, [&](int depth, Json::parse_event_t /*event*/, Json& /*value*/) {
      if (depth > kMaxNesting) throw InputError({origin}, "it is nested too deeply");
      return true;
    });
  } catch (const Json::exception& error) {
    const std::string_view cause = error.what();
    throw InputError({origin}, printable(cause.substr(cause.find("] ") + 2), 300));
  }
}

Experiment read_experiment(const Json& json) {
  if (!json.is_object() || !json.contains("input"))
    throw InputError("an experiment needs an input");
  Experiment experiment;
  for (const auto& [key, value] : json.items()) read_key(key, value, experiment);
  return experiment;
}

Json experiment_json(const Experiment& experiment) {
  Json json = {{"input", experiment.input.name},
               {"params", experiment.params},
               {"gpu", experiment.gpu},
               {"set", experiment.settings},
               {"isa", kInstructionSetNames[static_cast<int>(experiment.isa)]},
               {"checks", kCheckNames[static_cast<int>(experiment.checks)]},
               {"warm", experiment.warm},
               {"limit", experiment.max_warp_instructions}};
  for (const auto& [key, text] : {std::pair{"code", &experiment.code},
                                  {"launch", &experiment.launch},
                                  {"cuda", &experiment.cuda}}) {
    if (!text->empty()) json[key] = *text;
  }
  return json;
}

fs::path input_file(const LabInput& input) {
  return input.kind == InputKind::trace ? data_folder() / input.name
                                        : cuda::locate_schedule(input.name);
}

Workload source_workload(const Experiment& experiment, const GpuConfig& gpu) {
  if (experiment.input.kind != InputKind::kernel)
    throw InputError({experiment.input.name}, "this needs a kernel");
  const bool has_own_launch = !experiment.launch.empty();
  Workload workload = load_workload(
      experiment.input.name, has_own_launch ? std::vector<std::string>{} : experiment.overrides(),
      gpu.sm.count);
  if (has_own_launch) {
    const Workload built_in = std::move(workload);
    workload = load_workload(built_in.file.filename(), experiment.overrides(), gpu.sm.count,
                             {experiment.launch, built_in.source.filename(), ""});
    workload.name = built_in.name;
    workload.source = built_in.source;
    workload.source_bytes.reset();
    workload.built_in = true;  // A stored listing serves if the flags are still the same.
  }
  if (!experiment.cuda.empty()) {
    workload.source_bytes = experiment.cuda;
    workload.built_in = false;
  }
  return workload;
}

RunRequest EditedFiles::request(const Experiment& experiment, const Session& session) const {
  using InstructionSet = Experiment::InstructionSet;
  RunOptions options{.timing_only = experiment.checks == Experiment::Checks::none,
                     .warm = experiment.warm};
  options.timing.threads = available_threads();
  options.timing.max_warp_instructions = experiment.max_warp_instructions;
  if (experiment.input.kind == InputKind::trace) {
    options.timing_only = true;
    return {TraceInput{file(experiment)}, options};
  }

  Workload workload = source_workload(experiment, session.gpu());
  const bool is_ptx = !experiment.code.empty() || experiment.isa != InstructionSet::sass ||
                      !session.gpu().isa.takes_sass();
  if (is_ptx) options.isa = Isa::ptx;
  options.as_written = experiment.isa == InstructionSet::as_written;
  const std::string& edited = !experiment.code.empty() ? experiment.code : experiment.compiled;
  if (!edited.empty()) {
    const fs::path name = workload.source.filename();
    if (!experiment.cuda.empty()) write(name, experiment.cuda);
    workload.source = write(fs::path(name).replace_extension(is_ptx ? ".ptx" : ".sass"), edited);
    workload.source_kind = is_ptx ? SourceKind::ptx : SourceKind::sass;
    workload.kernel_where = {workload.source};
    workload.source_bytes.reset();
    workload.built_in = false;
    workload.flags.clear();
  } else {
    require_stored_variant(workload);
  }
  return {std::move(workload), options};
}

Json EditedFiles::schedule_report(const Experiment& experiment, Session& session) const {
  const GpuConfig& gpu = session.gpu();
  const cuda::Schedule schedule =
      cuda::read_schedule(file(experiment), experiment.overrides(), gpu.sm.count);
  return Json::parse(
      schedule_json(schedule, run_schedule(session, schedule, {.warm = experiment.warm}), gpu));
}

fs::path EditedFiles::file(const Experiment& experiment) const {
  const fs::path built_in = input_file(experiment.input);
  return experiment.code.empty() ? built_in : write(built_in.filename(), experiment.code);
}

std::string EditedFiles::without_folders(std::string message) const {
  const fs::path kernels = data_folder() / "kernels";
  for (const fs::path& folder : {folder_.path(), kernels / "lessons/schedules", kernels / "lessons",
                                 kernels, data_folder()}) {
    const std::string prefix = folder.string() + "/";
    for (std::size_t at = 0; (at = message.find(prefix, at)) != std::string::npos;)
      message.erase(at, prefix.size());
  }
  return message;
}

fs::path EditedFiles::write(const fs::path& name, const std::string& text) const {
  write_file(folder_.path() / name, text);
  return folder_.path() / name;
}

}  // namespace hgemmsim::lab

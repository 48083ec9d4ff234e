#include "sim/lab/answer.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "sim/analysis/occupancy_text.hpp"
#include "sim/analysis/view_json.hpp"
#include "sim/base/text.hpp"
#include "sim/base/warnings.hpp"
#include "sim/config/key_value.hpp"
#include "sim/config/keys.hpp"
#include "sim/config/load_config.hpp"
#include "sim/frontend/toolchain/find_tool.hpp"
#include "sim/lab/challenge.hpp"
#include "sim/lab/texts.hpp"
#include "sim/report/version.hpp"
#include "sim/workload/kernel_code.hpp"

namespace hgemmsim::lab {
namespace {

Json catalogue() {
  constexpr std::array kKindNames = {"kernel", "trace", "schedule", "access", "occupancy"};
  Json json = {{"version", version()}, {"gpus", built_in_gpus()}};
  for (const LabInput& input : lab_inputs())
    json["inputs"][input.name] = kKindNames[static_cast<int>(input.kind)];
  for (const std::string& name : built_in_challenges()) {
    const Challenge challenge = load_challenge(name);
    Json goals = Json::array();
    for (const Goal& goal : challenge.goals) goals.push_back(goal.text());
    if (challenge.same_output_as) goals.push_back("The right output, with no hazard");
    json["challenges"][name] = {{"title", challenge.title},
                                {"start", experiment_json(challenge.start)},
                                {"may_change", challenge.may_change},
                                {"goals", goals}};
  }
  return json;
}

Json keys_json(const std::string& gpu_name) {
  GpuConfig gpu = load_gpu(gpu_name);
  Json json;
  for (const Key& key : keys_of(gpu))
    json[key.name] = {{"value", value_text(key)}, {"meaning", key.meaning}};
  return json;
}

Json figures_json(const Json& report) {
  Json json = Json::array();
  for (const Measure& measure : measures()) {
    if (const std::optional<double> value = measure.in(report))
      json.push_back({{"name", measure.name}, {"label", measure.label}, {"value", *value}});
  }
  return json;
}

/// A parameter of an input that has no file to declare it.
std::int64_t integer_param(const Experiment& experiment, const std::string& name,
                           std::int64_t fallback, std::int64_t least, std::int64_t most) {
  if (!experiment.params.contains(name)) return fallback;
  const std::optional<std::int64_t> value = parse_integer(trim(experiment.params.at(name)));
  if (value >= least && value <= most) return *value;
  throw InputError({name}, fmt::format("it must be a whole number from {} to {}", least, most));
}

Json run_access(const Experiment& experiment, const GpuConfig& gpu) {
  const auto integer = [&](const char* name, int fallback, int most) {
    return static_cast<int>(integer_param(experiment, name, fallback, 0, most));
  };
  const auto text = [&](const char* name, const char* fallback) {
    return experiment.params.contains(name) ? experiment.params.at(name) : fallback;
  };
  const analysis::AccessFormula formula{
      integer("global", 0, 1) != 0 ? Space::global : Space::shared,
      text("address", "lane * 4"),
      text("lanes", "1"),
      integer("bytes", 4, 16),
      integer("store", 0, 1) != 0,
      integer("ldmatrix", 0, 1 << 20),
      integer("swizzle", 0, 128)};
  if (!std::has_single_bit<unsigned>(formula.bytes))
    throw InputError({"bytes"}, "a lane moves 1, 2, 4, 8 or 16 bytes");
  if (std::ranges::count(std::array{0, 32, 64, 128}, formula.swizzle) == 0)
    throw InputError({"swizzle"}, "it is 0, 32, 64 or 128");
  const analysis::WarpAccess access = formula.access();
  const std::array<analysis::CountedAccess, 1> alone = {{{access}}};
  const int banks = gpu.shared.banks;
  const Json sample =
      sample_json(formula.name(), access, analysis::suggest_layouts(access, alone, banks), banks);
  return {{"gpu", {{"banks", banks}}}, {"samples", Json::array({sample})}};
}

Json run_launch(const Experiment& experiment, Session& session, const EditedFiles& files) {
  const RunRequest request = files.request(experiment, session);
  analysis::Profile profile =
      analysis::profile_launch(session, request,
                               {.check_races = !request.options.timing_only &&
                                               experiment.checks == Experiment::Checks::races,
                                .for_page = true,
                                .without_paths = true});
  Report& report = profile.run.report;
  report.host = {};
  Json json = views_json(profile);
  json["report"].erase("counter_definitions");
  json["figures"] = figures_json(json["report"]);
  json["printed"] = profile.run.printed;
  json["outputs"] = Json::object();
  for (const Buffer& buffer : profile.run.buffers)
    json["outputs"][buffer.spec().name] = buffer.hash();
  json["occupancy"] =
      analysis::occupancy_text(session.gpu(),
                               analysis::needs_of(report.program, report.launch.block.count(),
                                                  report.launch.dynamic_shared_bytes),
                               {});
  if (const auto& warp = profile.first_divergent_warp)
    json["first_divergent_warp"] = {{"block", warp->block}, {"warp", warp->warp}};
  return json;
}

Json run_experiment(const Experiment& experiment, Session& session, const EditedFiles& files) {
  const GpuConfig& gpu = session.gpu();
  switch (experiment.input.kind) {
    case InputKind::access:
      return run_access(experiment, gpu);
    case InputKind::occupancy: {
      const auto need = [&](const char* name, int fallback, int least, std::int64_t most) {
        return static_cast<std::uint32_t>(integer_param(experiment, name, fallback, least, most));
      };
      const analysis::BlockNeeds needs{need("block-threads", 256, 1, INT32_MAX),
                                       need("registers", 32, 1, analysis::kMaxThreadRegisters),
                                       need("shared", 0, 0, INT32_MAX)};
      return {{"occupancy", analysis::occupancy_text(gpu, needs, {})}};
    }
    case InputKind::schedule: {
      const Json report = files.schedule_report(experiment, session);
      return {{"schedule", report}, {"figures", figures_json(report)}};
    }
    default:
      return run_launch(experiment, session, files);
  }
}

std::optional<std::uint32_t> index_in(const Json& request, const char* key) {
  if (!request.contains(key)) return std::nullopt;
  if (!request[key].is_number_unsigned() || request[key] > INT32_MAX)
    throw InputError({key}, "it must be a whole number, from 0");
  return request[key].get<std::uint32_t>();
}

Json follow(const std::string& ask, const Json& request, Session& session, const RunRequest& run) {
  constexpr analysis::PathLimits kLabPaths{.max_steps = 2000};
  if (run.workload() == nullptr) throw InputError("a trace holds neither values nor a stack");
  const analysis::WarpPlace place{index_in(request, "block").value_or(0),
                                  static_cast<int>(index_in(request, "warp").value_or(0))};
  if (ask == "matrices") {
    const analysis::MatrixLog log = follow_matrices(session, run, place);
    return matrices_json(log, log.choose(index_in(request, "operation")));
  }
  Json json;
  for (const DivergenceModel model : {DivergenceModel::stack, DivergenceModel::independent})
    json["paths"].push_back(paths_json(follow_warp(session.gpu(), run, model, place, kLabPaths)));
  return json;
}

Json compile(const Experiment& experiment, const GpuConfig& gpu) {
  const bool is_sass = experiment.isa == Experiment::InstructionSet::sass && gpu.isa.takes_sass();
  return {{"compiled",
           load_kernel_text(source_workload(experiment, gpu), gpu, is_sass ? Isa::sass : Isa::ptx)
               .text}};
}

Json verdict_json(const Verdict& verdict) {
  Json json = {{"passed", verdict.passed()}};
  for (const auto& [wanted, found, is_met] : verdict.items)
    json["items"].push_back({{"wanted", wanted}, {"found", found}, {"met", is_met}});
  return json;
}

Json dispatch(const Json& request, const EditedFiles& files) {
  const std::string ask = request.at("ask");
  if (ask == "catalogue") return catalogue();
  const Experiment experiment = read_experiment(request.at("experiment"));
  if (ask == "compile") return compile(experiment, experiment.session().gpu());

  const WithoutTools without_tools;
  if (ask == "keys") return keys_json(experiment.gpu);
  if (ask == "describe") return describe_input(experiment, files);
  if (ask == "check") {
    const std::string name = request.at("challenge");
    if (std::ranges::count(built_in_challenges(), name) == 0)
      throw InputError(fmt::format("there is no challenge '{}'", printable(name, 80)));
    return verdict_json(check_attempt(load_challenge(name), experiment));
  }
  Session session = experiment.session();
  if (ask == "run") return run_experiment(experiment, session, files);
  if (ask == "paths" || ask == "matrices")
    return follow(ask, request, session, files.request(experiment, session));
  throw InputError(fmt::format("the lab cannot be asked for '{}'", printable(ask, 80)));
}

/// The message with the page's controls in place of command-line options.
std::string in_page_terms(const std::exception& error) {
  std::string message = with_plain_names(error.what());
  for (const auto& [option, control] :
       {std::pair<std::string_view, std::string_view>{"--gpu", "the GPU"},
        {"--timing-only", "'times only'"},
        {"--max-warp-instructions", "'Instructions a warp'"}}) {
    if (const std::size_t at = message.find(option); at != std::string::npos)
      message.replace(at, option.size(), control);
  }
  return message;
}

}  // namespace

std::string answer(std::string_view request) {
  const EditedFiles files;
  const WarningCollector warnings;
  Json json;
  try {
    json = dispatch(parse_shallow_json(request, "the request"), files);
  } catch (const InputError& error) {
    json = {{"error", in_page_terms(error)}};
  } catch (const KernelFault& fault) {
    json = {{"error", in_page_terms(fault)}, {"is_fault", true}};
  } catch (const Json::exception& error) {
    json = {{"error", fmt::format("the request is malformed: {}", error.what())}};
  } catch (const std::bad_alloc&) {
    json = {{"error", "this run needs more memory than the lab has"}};
  }
  for (const std::string& warning : warnings.messages()) json["warnings"].push_back(warning);
  return files.without_folders(json_text(json));
}

}  // namespace hgemmsim::lab

#include "sim/lab/challenge.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "sim/analysis/profile.hpp"
#include "sim/base/platform/data_folder.hpp"
#include "sim/base/text.hpp"
#include "sim/base/warnings.hpp"
#include "sim/base/yaml_file.hpp"
#include "sim/config/gpu_files.hpp"
#include "sim/config/key_value.hpp"
#include "sim/config/keys.hpp"
#include "sim/frontend/toolchain/find_tool.hpp"
#include "sim/streams/schedule.hpp"
#include "sim/workload/kernel_code.hpp"
#include "sim/workload/param_scope.hpp"

namespace hgemmsim::lab {
namespace {

using Assignments = std::map<std::string, std::string>;

/// Low enough that an endless loop in a submission is found within seconds.
constexpr std::uint64_t kChallengeWarpInstructions = 20'000;

std::filesystem::path challenges_folder() { return data_folder() / "kernels/lessons/challenges"; }

std::string figure_text(double value) {
  if (value >= 0 && value == std::floor(value) && value < 1e18) return with_commas(value);
  return std::abs(value) < 0.01 ? fmt::format("{:.3g}", value) : fmt::format("{:.2f}", value);
}

Assignments assignments_in(const YamlValue& map) {
  Assignments values;
  for (const YamlValue& entry : map.entries()) values[entry.key] = entry.scalar();
  return values;
}

Experiment read_start(const YamlValue& start) {
  start.allow_only({"input", "params", "gpu", "set", "isa", "checks", "warm", "limit"});
  Json json = {{"limit", kChallengeWarpInstructions}};
  for (const YamlValue& entry : start.entries()) {
    if (entry.kind == YamlValue::Kind::map) {
      json[entry.key] = assignments_in(entry);
    } else if (entry.key == "warm" || entry.key == "limit") {
      json[entry.key] = Json::parse(entry.scalar(), nullptr, false);
    } else {
      json[entry.key] = entry.scalar();
    }
  }
  try {
    return read_experiment(json);
  } catch (const InputError& error) {
    throw InputError(start.where, error.what());
  }
}

Goal read_goal(const YamlValue& entry, bool is_maximum) {
  const Measure* measure = find_measure(entry.key);
  if (measure == nullptr) {
    std::vector<std::string> names;
    for (const Measure& known : measures()) names.emplace_back(known.name);
    throw InputError(entry.where, fmt::format("there is no measure '{}'{}", entry.key,
                                              suggest(entry.key, names)));
  }
  const std::optional<double> bound = parse_real(entry.scalar());
  if (!bound) throw InputError(entry.where, fmt::format("'{}' is not a number", entry.text));
  return {measure, is_maximum, *bound};
}

/// The value of every parameter and hardware key in an experiment, as the page shows it.
Assignments values_in(const Experiment& experiment) {
  GpuConfig gpu = experiment.session().gpu();
  Assignments values;
  for (const Key& key : keys_of(gpu)) values[key.name] = value_text(key);
  std::vector<WorkloadParam> params;
  if (experiment.input.kind == InputKind::kernel) params = source_workload(experiment, gpu).params;
  if (experiment.input.kind == InputKind::schedule) {
    params = cuda::read_schedule(input_file(experiment.input), experiment.overrides(), gpu.sm.count)
                 .params;
  }
  for (const WorkloadParam& param : params) values[param.name] = number_text(param.value);
  return values;
}

/// Reads `may_change`, and refuses what would let a wrong answer pass or no answer at all.
void read_rules(const YamlValue& root, Challenge& challenge) {
  const InputKind kind = challenge.start.input.kind;
  if (kind == InputKind::access || kind == InputKind::occupancy)
    throw InputError(root.at("start").where, "the input must be a kernel, a trace or a schedule");
  if (const YamlValue* params = root.find("same_output_as")) {
    if (kind != InputKind::kernel)
      throw InputError(params->where, "only a kernel has outputs to compare");
    challenge.same_output_as = assignments_in(*params);
  }
  std::vector<std::string> names = {"code"};
  for (const auto& [name, value] : values_in(challenge.start)) names.push_back(name);
  for (const YamlValue& item : items_of(&root.at("may_change"))) {
    const std::string& name = challenge.may_change.emplace_back(item.scalar());
    if (std::ranges::count(names, name) == 0) {
      throw InputError(item.where, fmt::format("there is no parameter or hardware key '{}'{}",
                                               printable(name, 80), suggest(name, names)));
    }
    if (name == "code" && !challenge.same_output_as) {
      throw InputError(
          item.where,
          "code that does nothing would pass: 'code' needs a kernel and same_output_as");
    }
  }
  if (const YamlValue* changes = root.find("max_changes"))
    challenge.max_changes = ParamScope(nullptr, {}, 1).integer(*changes, "max_changes", 1, 1000);
}

/// The challenge's experiment with the attempt's changes. Throws InputError if one is not allowed.
Experiment with_allowed_changes(const Challenge& challenge, const Experiment& attempt) {
  Experiment experiment = challenge.start;
  std::size_t changes = 0;
  const auto change = [&](const std::string& name) {
    if (std::ranges::count(challenge.may_change, name) == 0) {
      throw InputError(fmt::format("{} may not be changed, only {}", printable(name, 80),
                                   fmt::join(challenge.may_change, ", ")));
    }
    if (++changes > challenge.max_changes)
      throw InputError(
          fmt::format("only {} may be made", counted(challenge.max_changes, "change")));
  };
  if (attempt.input.name != experiment.input.name) change("the input");
  if (attempt.gpu != experiment.gpu) change("the GPU");
  if (!attempt.launch.empty()) change("the launch");
  if (!attempt.cuda.empty()) change("the CUDA source");
  if (!attempt.code.empty()) change("code");
  experiment.code = attempt.code;
  const Assignments at_start = values_in(challenge.start);
  const auto holds = [](const Assignments& known, const std::string& name,
                        const std::string& value) {
    return known.contains(name) && known.at(name) == value;
  };
  for (const auto values : {&Experiment::params, &Experiment::settings}) {
    for (const auto& [name, value] : attempt.*values) {
      if (holds(challenge.start.*values, name, value) || holds(at_start, name, value)) continue;
      change(name);
      (experiment.*values)[name] = value;
    }
  }
  return experiment;
}

Verdict::Item compare_outputs(const Challenge& challenge, const RunResult& result,
                              const EditedFiles& files) {
  Experiment reference = challenge.start;
  // Only a hardware key has a dot in its name.
  for (const auto& [name, value] : *challenge.same_output_as)
    (name.find('.') == std::string::npos ? reference.params : reference.settings)[name] = value;
  reference.checks = Experiment::Checks::values;
  Session session = reference.session();
  const std::vector<Buffer> right = session.run(files.request(reference, session)).buffers;
  for (std::size_t i = 0; i < right.size(); ++i) {
    if (i >= result.buffers.size() || right[i].hash() != result.buffers[i].hash())
      return {"The right output", fmt::format("the buffer '{}' differs", right[i].spec().name)};
  }
  return {"The right output", "the same bits", true};
}

/// Runs the experiment, adds the items about its correctness, and returns its report.
Json run_attempt(const Challenge& challenge, Experiment experiment, const EditedFiles& files,
                 Verdict& verdict) {
  Session session = experiment.session();
  if (experiment.input.kind == InputKind::schedule)
    return files.schedule_report(experiment, session);
  if (challenge.same_output_as) experiment.checks = Experiment::Checks::races;
  const RunResult result =
      analysis::profile_launch(session, files.request(experiment, session),
                               {.check_races = experiment.checks == Experiment::Checks::races})
          .run;
  const Report& report = result.report;
  if (report.hazards) {
    verdict.items.push_back({"No hazard", report.has_hazards() ? hazards_summary(report) : "none",
                             !report.has_hazards()});
  }
  if (challenge.same_output_as) {
    verdict.items.push_back(compare_outputs(challenge, result, files));
  } else if (report.check) {
    verdict.items.push_back({"A correct product", report.check->summary(), report.check->passed});
  }
  return Json::parse(json_report(report));
}

}  // namespace

std::string Goal::text() const {
  return fmt::format("{}: at {} {}", measure->label, is_maximum ? "most" : "least",
                     figure_text(bound));
}

std::vector<std::string> built_in_challenges() { return descriptions_in(challenges_folder()); }

Challenge load_challenge(const std::string& name_or_file) {
  std::filesystem::path file = name_or_file;
  if (!file.has_extension()) {
    const std::vector<std::string> names = built_in_challenges();
    if (std::ranges::count(names, name_or_file) == 0) {
      throw InputError(fmt::format("there is no built-in challenge '{}'{}",
                                   printable(name_or_file, 80), suggest(name_or_file, names)));
    }
    file = challenges_folder() / (name_or_file + ".yaml");
  }
  const YamlValue root = read_yaml_file(file);
  root.allow_only({"version", "title", "start", "may_change", "max_changes", "same_output_as",
                   "at_most", "at_least"});
  if (const YamlValue* version = root.find("version");
      version != nullptr && version->scalar() != "1")
    throw InputError(version->where,
                     "this program reads challenges of version 1, not " + version->text);
  Challenge challenge{file.stem(), root.at("title").scalar(), read_start(root.at("start"))};
  read_rules(root, challenge);
  for (const bool is_maximum : {true, false}) {
    const YamlValue* goals = root.find(is_maximum ? "at_most" : "at_least");
    for (const YamlValue& entry : goals != nullptr ? goals->entries() : std::vector<YamlValue>{})
      challenge.goals.push_back(read_goal(entry, is_maximum));
  }
  if (challenge.goals.empty() && !challenge.same_output_as)
    throw InputError({file}, "a challenge needs at_most, at_least or same_output_as");
  return challenge;
}

bool Verdict::passed() const { return std::ranges::all_of(items, &Item::is_met); }

std::string Verdict::summary() const {
  std::vector<std::string> parts;
  for (const Item& item : items) {
    if (!item.is_met || passed()) parts.push_back(fmt::format("{} ({})", item.wanted, item.found));
  }
  return fmt::format("{}", fmt::join(parts, "; "));
}

Verdict check_attempt(const Challenge& challenge, const Experiment& attempt) {
  const WithoutTools without_tools;
  const WarningCollector unshown_warnings;
  const EditedFiles files;
  Verdict verdict;
  const char* stage = "Keep to the rules";
  try {
    const Experiment experiment = with_allowed_changes(challenge, attempt);
    stage = "Run to the end";
    const Json report = run_attempt(challenge, experiment, files, verdict);
    for (const Goal& goal : challenge.goals) {
      const std::optional<double> value = goal.measure->in(report);
      verdict.items.push_back(
          {goal.text(), value ? figure_text(*value) : "not measured",
           value && (goal.is_maximum ? value <= goal.bound : value >= goal.bound)});
    }
  } catch (const InputError& error) {
    verdict.items.push_back({stage, files.without_folders(with_plain_names(error.what()))});
  } catch (const KernelFault& fault) {
    verdict.items.push_back({stage, files.without_folders(with_plain_names(fault.what()))});
  }
  return verdict;
}

Verdict check_submitted(const Challenge& challenge, const Json& attempt) {
  try {
    return check_attempt(challenge, read_experiment(attempt));
  } catch (const InputError& error) {
    return {{{"A readable answer", error.what()}}};
  }
}

}  // namespace hgemmsim::lab

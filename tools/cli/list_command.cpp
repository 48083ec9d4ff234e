#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>

#include "sim/base/platform/files.hpp"
#include "sim/base/table.hpp"
#include "sim/config/load_config.hpp"
#include "sim/report/figures.hpp"
#include "sim/report/trust_report.hpp"
#include "sim/workload/kernel_code.hpp"
#include "tools/cli/commands.hpp"
#include "tools/cli/console.hpp"

namespace hgemmsim {
namespace {

constexpr int kListVersion = 1;

struct Catalogue {
  std::vector<GpuConfig> gpus = load_built_in_gpus();
  std::vector<Workload> kernels;
  std::map<std::string, Workload> lessons;

  Catalogue() {
    for (const std::string& name : built_in_kernels())
      kernels.push_back(load_workload(name, {}, 1));
    for (const std::string& name : collection_kernels()) {
      if (name.starts_with("lessons/")) lessons.emplace(name, load_workload(name, {}, 1));
    }
  }

  bool all_require(const std::string& rule) const {
    return std::ranges::all_of(kernels, [&](const Workload& kernel) {
      return std::ranges::count(kernel.rules, rule) != 0;
    });
  }
};

/// Whether the rule names no parameter but M, N and K.
bool is_about_sizes(const std::string& rule, const Workload& kernel) {
  return std::ranges::none_of(kernel.params, [&](const WorkloadParam& param) {
    return param.name.size() > 1 && rule.find(param.name) != std::string::npos;
  });
}

std::string kernels_text(const Catalogue& catalogue) {
  TableRows rows = {{"Kernel", "Idea", "Sizes"}};
  std::string notes;
  for (const Workload& kernel : catalogue.kernels) {
    std::vector<std::string> rules = kernel.rules;
    std::erase_if(rules, [&](const std::string& rule) {
      return catalogue.all_require(rule) || !is_about_sizes(rule, kernel);
    });
    rows.push_back({kernel.name, kernel.description,
                    rules.empty() ? "any" : fmt::format("{}", fmt::join(rules, ", "))});
    if (const auto gpus = gpus_that_run(kernel, catalogue.gpus);
        gpus.size() < catalogue.gpus.size())
      notes += fmt::format("{} runs only on {}.\n", kernel.name, fmt::join(gpus, ", "));
  }
  return plain_table(rows, "lll") + notes;
}

std::string lessons_text(const Catalogue& catalogue) {
  TableRows rows = {{"Lesson kernel", "What it does"}};
  for (const auto& [name, lesson] : catalogue.lessons) rows.push_back({name, lesson.description});
  return plain_table(rows, "ll");
}

std::string gpus_text(const Catalogue& catalogue) {
  TableRows rows = {{"GPU", "Description", "Target", "SMs", "Tensor TFLOP/s", "DRAM GB/s"}};
  for (const GpuConfig& gpu : catalogue.gpus) {
    rows.push_back({gpu.name, gpu.description, gpu.isa.target, std::to_string(gpu.sm.count),
                    three_digits(peak_tensor_tflops(gpu)), three_digits(peak_dram_gb_per_s(gpu))});
  }
  TableRows trust = {{"GPU", "How far its times can be trusted"}};
  for (const GpuConfig& gpu : catalogue.gpus) trust.push_back({gpu.name, gpu.trust.text()});
  return plain_table(rows, "lllrrr") + "\n" + plain_table(trust, "ll");
}

std::string catalogue_json(const Catalogue& catalogue) {
  nlohmann::ordered_json json = {{"format", "hgemmsim list"}, {"version", kListVersion}};
  const auto kernel_json = [&](const std::string& name, const Workload& kernel) {
    return nlohmann::ordered_json{{"name", name},
                                  {"description", kernel.description},
                                  {"requires", kernel.rules},
                                  {"gpus", gpus_that_run(kernel, catalogue.gpus)}};
  };
  for (const Workload& kernel : catalogue.kernels)
    json["kernels"].push_back(kernel_json(kernel.name, kernel));
  for (const auto& [name, lesson] : catalogue.lessons)
    json["lessons"].push_back(kernel_json(name, lesson));
  for (const GpuConfig& gpu : catalogue.gpus) {
    json["gpus"].push_back({{"name", gpu.name},
                            {"description", gpu.description},
                            {"trust", trust_json(gpu.trust)},
                            {"target", gpu.isa.target},
                            {"sms", gpu.sm.count},
                            {"tensor_tflops", peak_tensor_tflops(gpu)},
                            {"dram_gb_per_s", peak_dram_gb_per_s(gpu)}});
  }
  return json.dump(2) + "\n";
}

}  // namespace

ExitStatus list_command(CommandLine& line) {
  std::string json;
  line.option("json", "FILE|-", "Write the lists as JSON too; with '-', instead of the text", json);
  if (!line.parse()) return ExitStatus::done;
  const Catalogue catalogue;
  if (!json.empty() && json != "-") write_file(json, catalogue_json(catalogue));
  print_result(json == "-" ? catalogue_json(catalogue)
                           : kernels_text(catalogue) + "\n" + lessons_text(catalogue) + "\n" +
                                 gpus_text(catalogue));
  return ExitStatus::done;
}

}  // namespace hgemmsim

#include <fmt/format.h>

#include "sim/base/text.hpp"
#include "sim/config/gpu_files.hpp"
#include "sim/config/load_config.hpp"
#include "tools/cli/commands.hpp"
#include "tools/cli/run_arguments.hpp"
#include "tools/study/gpu_description.hpp"

namespace hgemmsim {

ExitStatus config_command(CommandLine& line) {
  std::string action;
  std::string gpu = kDefaultGpu;
  std::vector<std::string> words;
  std::vector<std::string> settings;
  bool as_json = false;
  line.operand("ACTION", "show [GPU], diff [GPU] GPU, keys [WORD] or schema", action);
  line.operands("ARGUMENT", "A GPU is a built-in name or a YAML description", words);
  line.option("gpu", "NAME|FILE", "The GPU for an action that is given none (default: h100)", gpu);
  line.option("set", "KEY=VALUE", "Change one key of the GPU; for diff, of the second", settings);
  line.flag("json", "For show: print JSON instead of YAML", as_json);
  line.example("show h200 > my-gpu.yaml");
  line.example("diff h100 h200");
  line.example("keys tensor");
  line.example("schema > gpu.schema.json");
  if (!line.parse()) return ExitStatus::done;

  action = to_lower(action);
  const std::vector<std::string> actions = {"schema", "show", "keys", "diff"};
  if (std::ranges::count(actions, action) == 0)
    throw InputError(fmt::format("unknown action '{}'{}", action, suggest(action, actions)));
  const std::size_t most = action == "diff" ? 2 : action == "schema" ? 0 : 1;
  if (words.size() > most) throw InputError(fmt::format("unexpected argument '{}'", words[most]));
  if (action != "show") refuse_options(line, {"json"}, "it applies to 'config show'");
  if (action != "keys" && words.size() == most) refuse_options(line, {"gpu"}, "it has no use here");

  if (action == "schema") {
    refuse_options(line, {"set"}, "the schema is the same for every GPU");
    print_result(study::gpu_schema());
  } else if (action == "keys") {
    print_result(study::keys_text(load_gpu(gpu, settings), words.empty() ? "" : words[0]));
  } else if (action == "show") {
    const GpuConfig shown = load_gpu(words.empty() ? gpu : words[0], settings);
    print_result(as_json ? study::gpu_json(shown) : study::gpu_yaml(shown));
  } else {
    if (words.empty() && settings.empty())
      throw InputError("diff needs a GPU to compare, or --set");
    GpuConfig second = load_gpu(words.empty() ? gpu : words.back(), settings);
    if (!settings.empty()) second.name += ", changed";
    print_result(study::differences_text(load_gpu(words.size() == 2 ? words[0] : gpu), second));
  }
  return ExitStatus::done;
}

}  // namespace hgemmsim

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "sim/base/platform/data_folder.hpp"
#include "sim/base/text.hpp"
#include "sim/config/gpu_files.hpp"
#include "sim/streams/schedule.hpp"
#include "sim/workload/param_scope.hpp"

namespace hgemmsim::cuda {
namespace {

constexpr std::string_view kScheduleFolder = "lessons/schedules/";
constexpr std::int64_t kMaxScheduleSteps = 4096;
constexpr std::int64_t kMaxStreams = 128;

class ScheduleReader {
 public:
  ScheduleReader(Schedule& schedule, std::filesystem::path folder, int sm_count)
      : schedule_(schedule), folder_(std::move(folder)), sm_count_(sm_count) {}

  void add(const YamlValue& item, const ParamScope& scope) {
    item.allow_only({"kernel", "params", "copy", "bytes", "pinned", "stream", "after"});
    const auto integer = [&](const char* key, std::int64_t fallback, std::int64_t most) {
      const YamlValue* value = item.find(key);
      return value != nullptr ? scope.integer(*value, key, 0, most) : fallback;
    };
    ScheduleStep step{.stream = static_cast<int>(integer("stream", 0, kMaxStreams - 1))};
    if (item.find("kernel") != nullptr) {
      item.allow_only({"kernel", "params", "stream", "after"});
      step.kernel = read_kernel(item, scope);
    } else {
      const YamlValue* copy = item.find("copy");
      if (copy == nullptr || (copy->scalar() != "to_device" && copy->text != "from_device"))
        throw InputError(item.where, "a step has a 'kernel', or a 'copy' to_device or from_device");
      item.allow_only({"copy", "bytes", "pinned", "stream", "after"});
      step.to_device = copy->text == "to_device";
      step.bytes = scope.integer(item.at("bytes"), "bytes", 1, std::int64_t{1} << 40);
      step.pinned = integer("pinned", 1, 1) != 0;
    }
    for (const YamlValue& stream : items_of(item.find("after"))) {
      const auto last = last_of_stream_.find(scope.integer(stream, "after", 0, kMaxStreams - 1));
      if (last != last_of_stream_.end()) step.after.push_back(last->second);
    }
    if (std::ssize(schedule_.steps) == kMaxScheduleSteps) {
      throw InputError(item.where, fmt::format("a schedule has at most {} steps",
                                               with_commas(kMaxScheduleSteps)));
    }
    last_of_stream_[step.stream] = schedule_.steps.size();
    schedule_.steps.push_back(std::move(step));
  }

 private:
  const Workload& read_kernel(const YamlValue& item, const ParamScope& scope) {
    const YamlValue& kernel = item.at("kernel");
    std::vector<std::string> overrides;
    if (const YamlValue* params = item.find("params")) {
      for (const YamlValue& param : params->entries())
        overrides.push_back(param.key + "=" +
                            number_text(scope.number(param.scalar(), param.where)));
    }
    const std::string name =
        is_built_in_kernel(kernel.scalar()) ? kernel.text : (folder_ / kernel.text).string();
    const auto key = std::pair(name, overrides);
    try {
      if (!workloads_.contains(key)) workloads_[key] = load_workload(name, overrides, sm_count_);
    } catch (const InputError& error) {
      throw InputError(kernel.where, error.what());
    }
    return workloads_[key];
  }

  Schedule& schedule_;
  std::filesystem::path folder_;
  int sm_count_;
  std::map<std::int64_t, std::size_t> last_of_stream_;
  std::map<std::pair<std::string, std::vector<std::string>>, Workload> workloads_;
};

}  // namespace

std::vector<std::string> built_in_schedules() {
  std::vector<std::string> names = descriptions_in(data_folder() / "kernels" / kScheduleFolder);
  for (std::string& name : names) name.insert(0, kScheduleFolder);
  return names;
}

std::filesystem::path locate_schedule(const std::string& name) {
  const std::vector<std::string> names = built_in_schedules();
  if (std::ranges::count(names, name) > 0) return data_folder() / "kernels" / (name + ".yaml");
  if (std::filesystem::path(name).has_extension()) return name;
  throw InputError(fmt::format("there is no built-in schedule '{}'{}", name, suggest(name, names)));
}

Schedule read_schedule(const std::filesystem::path& file, const std::vector<std::string>& overrides,
                       int sm_count) {
  const YamlValue root = read_yaml_file(file);
  root.allow_only({"version", "description", "params", "repeat", "graph", "steps"});
  if (const YamlValue* version = root.find("version");
      version != nullptr && version->scalar() != "1")
    throw InputError(version->where,
                     "this program reads schedules of version 1, not " + version->text);
  const ParamScope scope(root.find("params"), overrides, sm_count);
  if (scope.has("I"))
    throw InputError(root.at("params").where, "I is the number of the repetition");

  Schedule schedule{.name = file.stem(), .params = scope.params()};
  if (const YamlValue* description = root.find("description"))
    schedule.description = description->scalar();
  if (const YamlValue* graph = root.find("graph"))
    schedule.is_graph = scope.integer(*graph, "graph", 0, 1) != 0;
  const YamlValue* repeat = root.find("repeat");
  const std::int64_t rounds =
      repeat != nullptr ? scope.integer(*repeat, "repeat", 1, kMaxScheduleSteps) : 1;
  ScheduleReader reader(schedule, file.parent_path(), sm_count);
  for (std::int64_t round = 0; round < rounds; ++round) {
    const ParamScope inner = scope.with({"I", round});
    for (const YamlValue& item : root.at("steps").list()) reader.add(item, inner);
  }
  if (schedule.steps.empty()) throw InputError(root.at("steps").where, "there are no steps");
  return schedule;
}

}  // namespace hgemmsim::cuda

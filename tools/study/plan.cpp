#include "tools/study/plan.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <map>
#include <set>

#include "sim/base/numbers.hpp"
#include "sim/base/platform/environment.hpp"
#include "sim/base/platform/files.hpp"
#include "sim/base/platform/sha256.hpp"
#include "sim/base/text.hpp"
#include "sim/config/gpu_files.hpp"
#include "sim/config/load_config.hpp"
#include "sim/trace/trace_file.hpp"
#include "sim/workload/workload.hpp"
#include "tools/study/area_budget.hpp"
#include "tools/study/gpu_description.hpp"

namespace hgemmsim::study {
namespace {

std::string hash_of_file(const std::filesystem::path& file) {
  return sha256(read_file(file, std::numeric_limits<std::size_t>::max()));
}

/// Adds the source, and the headers that it includes by a path from its own folder.
void add_with_headers(const std::filesystem::path& source,
                      std::vector<std::filesystem::path>& files) {
  std::error_code ignored;
  const std::filesystem::path file = std::filesystem::weakly_canonical(source, ignored);
  if (!is_regular_file(file, ignored) || std::ranges::count(files, file) != 0) return;
  files.push_back(file);
  const std::string text = read_file(file);
  for (const std::string_view line : split(text, '\n')) {
    if (line.starts_with("#include \""))
      add_with_headers(file.parent_path() / split(line, '"')[1], files);
  }
}

/// The indices to run in a grid of `size` points, in ascending order. Floyd's sampling algorithm
/// avoids listing the whole grid.
std::set<std::uint64_t> sampled_indices(std::uint64_t size, const Study& study) {
  const std::uint64_t count = study.sample == 0 ? size : std::min(study.sample, size);
  if (count > kMaxPoints) {
    throw InputError(fmt::format("the sweep has {} points, and the limit is {}; try --sample N",
                                 with_commas(count), with_commas(kMaxPoints)));
  }
  std::set<std::uint64_t> places;
  for (std::uint64_t last = size - count; last < size; ++last) {
    if (!places.insert(mix_bits(mix_bits(study.seed) + last) % (last + 1)).second)
      places.insert(last);
  }
  return places;
}

class Planner {
 public:
  explicit Planner(Study study)
      : plan_{.study = std::move(study)},
        axes_(plan_.study.axes),
        budget_(plan_.study.max_area, plan_.study.base.settings),
        program_(hash_of_file(kThisProgram)) {}

  Plan plan() && {
    plan_.inputs = plan_.study.files;
    check_names();
    std::uint64_t size = 1;
    for (const Axis& axis : axes_) {
      if (__builtin_mul_overflow(size, axis.levels.size(), &size))
        throw InputError(axis.where, "the grid has over 2^64 points");
    }
    std::set<std::pair<std::string, std::vector<std::string>>> seen;
    for (const std::uint64_t place : sampled_indices(size, plan_.study)) {
      PlannedPoint next = point_at(place);
      if (seen.emplace(next.id, next.labels).second) plan_.points.push_back(std::move(next));
    }
    return std::move(plan_);
  }

 private:
  struct Kernel {
    std::string hash;
    std::vector<std::string> params;

    bool has(const std::string& name) const {
      return std::ranges::count(params, to_lower(name), to_lower) != 0;
    }
  };

  template <class Visit>
  void for_each_assignment(Visit visit) const {
    for (const Axis& axis : axes_) {
      for (const Level& level : axis.levels)
        for (const Assignment& assignment : level.assignments) visit(assignment, axis);
    }
  }

  void add_gpu(const std::string& name) {
    if (gpus_.contains(name)) return;
    const GpuConfig gpu = load_gpu(name);
    gpus_[name] = sha256(gpu_yaml(gpu));
    sm_count_ = gpu.sm.count;
    std::ranges::move(gpu_files(name), std::back_inserter(plan_.inputs));
  }

  void add_kernel(const std::string& name) {
    if (kernels_.contains(name)) return;
    Kernel& kernel = kernels_[name];
    std::vector<std::filesystem::path> files = {name};
    if (!is_trace_file(name)) {
      const Workload workload = load_workload(name, {}, sm_count_);
      files = {workload.file};
      add_with_headers(workload.source, files);
      for (const BufferSpec& buffer : workload.buffers)
        if (buffer.init == BufferSpec::Init::file) files.push_back(buffer.file);
      for (const WorkloadParam& param : workload.params) kernel.params.push_back(param.name);
    }
    for (const std::filesystem::path& file : files) kernel.hash += hash_of_file(file);
    std::ranges::copy(files, std::back_inserter(plan_.inputs));
  }

  void require_param(const std::string& name, const Location& where,
                     const std::vector<std::string>& other_names) const {
    if (std::ranges::any_of(kernels_, [&](auto& kernel) { return kernel.second.has(name); }))
      return;
    std::vector<std::string> known = other_names;
    for (const auto& [_, kernel] : kernels_)
      std::ranges::copy(kernel.params, std::back_inserter(known));
    throw InputError(
        where, fmt::format("'{}' is no parameter of the kernels{}", name, suggest(name, known)));
  }

  void check_names() {
    GpuConfig blank;
    const std::vector<Key> keys = keys_of(blank);
    std::vector<std::string> known = {"kernel", "shape", "gpu",       "isa",
                                      "caches", "flags", "simulation"};
    for (const Key& key : keys) known.push_back(key.name);

    add_gpu(plan_.study.base.gpu);
    std::map<std::string, const Axis*> owners;
    for_each_assignment([&](const Assignment& next, const Axis& axis) {
      const Axis* owner = owners.emplace(to_lower(next.name), &axis).first->second;
      if (owner != &axis && next.name != "flags")
        throw InputError(axis.where,
                         fmt::format("{} is also varied by {}", next.name, owner->name));
      if (next.name == "gpu") add_gpu(next.value);
      if (next.name != "gpu" && role_of(next) == Role::hardware)
        find_key(keys, next.name, axis.where);
    });
    for_each_assignment([&](const Assignment& next, const Axis& /*axis*/) {
      if (next.name == "kernel") add_kernel(next.value);
    });
    for_each_assignment([&](const Assignment& next, const Axis& axis) {
      if (is_workload_param(next) && !kernels_.empty()) require_param(next.name, axis.where, known);
    });
    for (const std::string& setting : plan_.study.base.settings)
      find_key(keys, std::string(split(setting, '=')[0]), {"--set " + setting});
    for (const std::string& param : plan_.study.base.params)
      require_param(std::string(split(param, '=')[0]), {"--param " + param}, {});
  }

  PlannedPoint point_at(std::uint64_t place) const {
    PlannedPoint next{plan_.study.base};
    Point& point = next.point;
    std::vector<const Level*> levels(axes_.size());
    for (std::size_t i = axes_.size(); i-- > 0; place /= axes_[i].levels.size()) {
      levels[i] = &axes_[i].levels[place % axes_[i].levels.size()];
      for (const Assignment& assignment : levels[i]->assignments)
        if (assignment.name == "kernel") point.input = assignment.value;
    }
    if (point.input.empty())
      throw InputError("a sweep needs a kernel; see 'hgemmsim sweep --help'");

    const Kernel& kernel = kernels_.at(point.input);
    std::erase_if(point.params,
                  [&](auto& param) { return !kernel.has(std::string(split(param, '=')[0])); });
    for (const Level* level : levels) {
      bool applies = level->assignments.empty();
      for (const Assignment& assignment : level->assignments) {
        if (is_workload_param(assignment) && !kernel.has(assignment.name)) continue;
        study::apply(assignment, point);
        applies = true;
      }
      next.labels.push_back(applies ? level->label : "");
    }
    next.refusal = budget_.apply(point);
    next.id = sha256(next.refusal + program_ + gpus_.at(point.gpu) + kernel.hash + point.command())
                  .substr(0, 24);
    return next;
  }

  Plan plan_;
  const std::vector<Axis>& axes_;
  AreaBudget budget_;
  std::string program_;
  std::map<std::string, std::string> gpus_;  ///< The hash of each GPU description.
  std::map<std::string, Kernel> kernels_;
  int sm_count_ = 1;
};

}  // namespace

Plan make_plan(Study study) { return Planner(std::move(study)).plan(); }

}  // namespace hgemmsim::study

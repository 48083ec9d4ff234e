#include "validate/like_with_like.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "sim/base/text.hpp"
#include "sim/config/load_config.hpp"
#include "sim/workload/kernel_code.hpp"

namespace hgemmsim {
namespace {

std::string setting_name(const std::string& setting) { return to_lower(split(setting, '=')[0]); }

/// The parameters that a case sets, spelt as a measurement records them.
std::vector<std::string> chosen_params(const Case& asked, const Case& complete) {
  std::vector<std::string> params = complete.overrides;
  std::erase_if(params, [&](const std::string& param) {
    return std::ranges::count(asked.overrides, setting_name(param), setting_name) == 0;
  });
  return params;
}

bool same_workload(const std::string& a, const std::string& b) {
  std::error_code ignored;
  return a == b || std::filesystem::equivalent(a, b, ignored);
}

std::string what_was_measured(const Measurements& measurements, const std::string& workload) {
  std::set<std::string> sizes;
  std::set<std::string> workloads;
  for (const Measurement& measurement : measurements.cases) {
    workloads.insert(std::filesystem::path(measurement.launch.workload).lexically_normal());
    if (same_workload(measurement.launch.workload, workload))
      sizes.insert(fmt::format("{}", fmt::join(measurement.launch.overrides, " ")));
  }
  return fmt::format("{}", fmt::join(sizes.empty() ? workloads : sizes, "\n  "));
}

/// How the workload differs from the one that was measured; empty if it does not.
std::string mismatch_of(const Workload& workload, const Measurement& measurement,
                        const Measurements& measurements) {
  const std::string code = load_code_hash(workload, measurements.device.target());
  if (code != measurement.code_hash) {
    return fmt::format("its code has the hash {:.12}, but {:.12} from toolkit {} was measured",
                       code, measurement.code_hash, measurements.toolkit);
  }
  if (launch_hash(workload) != measurement.launch_hash)
    return "its grid, arguments or inputs are not those that were measured";
  return "";
}

}  // namespace

std::optional<std::string> built_in_gpu_for(const DeviceInfo& device) {
  for (const std::string& name : built_in_gpus())
    if (device.differences_from(load_gpu(name)).empty()) return name;
  return std::nullopt;
}

std::string nearest_built_in_gpu(const DeviceInfo& device) {
  if (const auto name = built_in_gpu_for(device)) return *name;
  // Within a generation, the product line decides the rate of f32 sums, and the driver does not
  // report that rate.
  const auto is_geforce = [](const std::string& name) {
    return name.find("GeForce") != std::string::npos;
  };
  return std::ranges::min(built_in_gpus(), {}, [&](const std::string& name) {
    const GpuConfig gpu = load_gpu(name);
    const int age = device.compute_capability - gpu.isa.version();
    return std::tuple(!gpu.isa.takes_sass() || age < 0, std::abs(age),
                      is_geforce(gpu.description) != is_geforce(device.name));
  });
}

bool has_features_for(const DeviceInfo& device, const Case& wanted) {
  const Workload workload = load_workload(wanted.workload, wanted.overrides, device.sm_count);
  return missing_features(workload, load_gpu(nearest_built_in_gpu(device))).empty();
}

GpuConfig config_for(const DeviceInfo& device, const std::string& name_or_file,
                     const std::vector<std::string>& settings) {
  const std::optional<std::string> name =
      name_or_file.empty() ? built_in_gpu_for(device) : name_or_file;
  if (!name) {
    throw InputError(
        fmt::format("no built-in GPU describes the {} ({}, {} SMs, {} KiB of L2); give one with "
                    "--gpu and --set, or make one with `hgemmsim calibrate -o my-card.yaml`",
                    device.name, device.target(), device.sm_count, device.l2_bytes >> 10));
  }
  GpuConfig gpu = load_gpu(*name, settings);
  if (const auto differences = device.differences_from(gpu); !differences.empty()) {
    throw InputError(fmt::format("the {} does not describe the measured {}: it has {}", gpu.name,
                                 device.name, fmt::join(differences, "; ")));
  }
  return gpu;
}

std::vector<Measurement> select_measurements(const Measurements& measurements,
                                             const std::vector<Case>& cases) {
  std::set<const Measurement*> selected;
  for (const Case& asked : cases) {
    const Case complete =
        case_of(load_workload(asked.workload, asked.overrides, measurements.device.sm_count));
    const std::vector<std::string> params = chosen_params(asked, complete);
    bool found = false;
    for (const Measurement& measurement : measurements.cases) {
      const auto has = [&](const std::string& param) {
        return std::ranges::count(measurement.launch.overrides, param) != 0;
      };
      if (!same_workload(measurement.launch.workload, complete.workload) ||
          !std::ranges::all_of(params, has))
        continue;
      selected.insert(&measurement);
      found = true;
    }
    if (found) continue;
    throw InputError(fmt::format("{} was not measured{}{} on the {}. These were:\n  {}",
                                 asked.workload, params.empty() ? "" : " with ",
                                 fmt::join(params, " "), measurements.device.name,
                                 what_was_measured(measurements, complete.workload)));
  }
  std::vector<Measurement> result;
  result.reserve(selected.size());
  for (const Measurement* measurement : selected) result.push_back(*measurement);
  return result;
}

std::vector<Workload> load_measured_workloads(const Measurements& measurements) {
  const int sm_count = measurements.device.sm_count;
  std::vector<Workload> workloads;
  std::string mismatches;
  for (const Measurement& measurement : measurements.cases) {
    const Workload& workload = workloads.emplace_back(
        load_workload(measurement.launch.workload, measurement.launch.overrides, sm_count));
    if (const std::string cause = mismatch_of(workload, measurement, measurements); !cause.empty())
      mismatches += fmt::format("\n  {}: {}", case_label(workload, sm_count), cause);
  }
  if (!mismatches.empty()) throw InputError("these cases must be measured again:" + mismatches);
  return workloads;
}

}  // namespace hgemmsim

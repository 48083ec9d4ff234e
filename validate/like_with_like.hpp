#pragma once

#include <string>
#include <vector>

#include "validate/measurements.hpp"

// Checks that the simulator and the GPU ran the same thing. Each function throws InputError, saying
// what does not match, rather than compare different things or nothing at all.
namespace hgemmsim {

/// The config with this name and these settings, or else the built-in one for the device.
GpuConfig config_for(const DeviceInfo& device, const std::string& name_or_file,
                     const std::vector<std::string>& settings);

/// The built-in GPU that describes the device, if any.
std::optional<std::string> built_in_gpu_for(const DeviceInfo& device);

/// The built-in GPU that is most like the device.
std::string nearest_built_in_gpu(const DeviceInfo& device);

/// Whether the device has the instruction families that the case's workload needs.
bool has_features_for(const DeviceInfo& device, const Case& wanted);

/// The measurements that the cases ask for. A case matches every measurement of its workload that
/// has the parameters it sets, and must match at least one.
std::vector<Measurement> select_measurements(const Measurements& measurements,
                                             const std::vector<Case>& cases);

/// The workload of each measurement, once its code and launch are known to be those measured.
std::vector<Workload> load_measured_workloads(const Measurements& measurements);

}  // namespace hgemmsim

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "sim/base/platform/data_folder.hpp"
#include "sim/base/platform/environment.hpp"
#include "sim/base/platform/files.hpp"
#include "sim/cuda/executable.hpp"
#include "sim/frontend/toolchain/find_tool.hpp"
#include "sim/frontend/toolchain/tool_cache.hpp"
#include "sim/frontend/toolchain/toolkit.hpp"
#include "sim/report/figures.hpp"
#include "sim/report/html/page.hpp"
#include "sim/report/json_text.hpp"
#include "sim/report/version.hpp"
#include "tools/cli/commands.hpp"
#include "tools/cli/console.hpp"
#include "tools/cli/lab_site.hpp"
#include "tools/study/ranks.hpp"
#include "validate/gpu/real_gpu.hpp"

namespace hgemmsim {
namespace {

constexpr int kDoctorVersion = 1;

/// A tool, library or folder that `doctor` looks for.
struct Part {
  std::string name;
  /// Returns a description of what was found, or throws InputError with the problem.
  std::function<std::string()> look;
  std::string enables, remedy;
  bool found = false;
  std::string detail;
};

std::string look_for_data() {
  if (is_data_folder(data_folder())) return data_folder();
  throw InputError({data_folder()}, "it lacks configs/ or traces/");
}

std::string look_for_tool(const std::string& name) {
  const std::optional<std::filesystem::path> tool = find_tool(name);
  if (!tool) throw InputError("not on PATH or under CUDA_HOME");
  return fmt::format("{}, version {}", tool->string(), tool_version(name).value_or("unknown"));
}

std::string look_for_cache() {
  const std::filesystem::path folder = cache_folder();
  if (folder.empty()) throw InputError("there is no home folder");
  std::error_code ignored;
  std::filesystem::create_directories(folder, ignored);
  const OutputFile trial(folder / "trial");
  return folder;
}

std::string look_for_gpu() {
  const DeviceInfo gpu = RealGpu().info();
  return fmt::format("{}, {} SMs, driver for CUDA {}", gpu.name, gpu.sm_count, gpu.driver_api);
}

std::string look_for_mpi() {
  if (study::can_use_mpi()) return module_folder() / "hgemmsim-mpi.so";
  throw InputError("it was built without MPI, or that MPI is gone");
}

std::string look_for_charts() {
  std::error_code ignored;
  if (std::filesystem::is_regular_file(page_library_file(), ignored)) return page_library_file();
  throw InputError(fmt::format("there is no {}", page_library_file().string()));
}

/// Simulation requires only the first entry; the others are optional.
std::vector<Part> known_parts() {
  const auto tool = [](const char* name) { return [name] { return look_for_tool(name); }; };
  constexpr const char* kToolkit = "Install the CUDA Toolkit 13, or conda-forge's cuda-nvcc";
  return {
      {"data", look_for_data, "the built-in kernels and GPUs",
       "Keep share/ beside bin/, or set HGEMMSIM_DATA"},
      {"nvcc", tool("nvcc"), "your own .cu files, and --flag", kToolkit},
      {"ptxas", tool("ptxas"), "SASS, and true register counts, from .cu and .ptx files", kToolkit},
      {"nvdisasm", tool("nvdisasm"),
       "running your own kernels as SASS, which is timed better than PTX, and .cubin files",
       "Install conda-forge's cuda-nvdisasm or PyPI's nvidia-cuda-nvdisasm, or run "
       "tools/setup.sh --nvdisasm in a checkout"},
      {"cache", look_for_cache, "compiling each kernel only once",
       "Set HGEMMSIM_CACHE to a folder that you can write"},
      {"stand-ins", [] { return cuda::shim_folder().string(); }, "whole CUDA programs, with exec",
       "Install hgemmsim again"},
      {"driver", look_for_gpu, "measure, and validate, microbench and calibrate on a live GPU",
       "Use a machine with an NVIDIA GPU; stored measurements need none"},
      {"ncu", tool("ncu"), "cycles, counters and stall reasons from a live GPU",
       "Install Nsight Compute"},
      {"mpi", look_for_mpi, "sweeps under mpirun or srun",
       "Install Open MPI and build again, as tools/setup.sh --mpi does"},
      {"chart.js", look_for_charts, "web pages, with --html",
       "Install libjs-chart.js, or set HGEMMSIM_CHART_JS"},
      {"lab", [] { return lab_site_folder().string(); }, "the browser lab",
       "Install a wheel or a package, or run tools/setup.sh --lab in a checkout"},
  };
}

void examine(Part& part) try {
  part.detail = part.look();
  part.found = true;
} catch (const InputError& error) {
  part.detail = error.what();
}

std::string parts_text(const std::vector<Part>& parts) {
  const Pen pen{results_in_colour()};
  std::string text = fmt::format("hgemmsim {}, {}\n\n", version(), program_file().string());
  for (const Part& part : parts) {
    const std::string state = part.found ? pen(Ink::green, "found") : pen(Ink::yellow, "missing");
    text += fmt::format("{:<10} {}{}\n", part.name, padded(state, 9), part.detail);
    if (!part.found)
      text += hanging_row("", fmt::format("It would enable {}. {}.", part.enables, part.remedy), 20,
                          100);
  }
  return text;
}

std::string parts_json(const std::vector<Part>& parts) {
  nlohmann::ordered_json json = {{"format", "hgemmsim doctor"},
                                 {"format_version", kDoctorVersion},
                                 {"simulator_version", version()}};
  for (const Part& part : parts) {
    json["parts"][part.name] = {{"found", part.found},
                                {"detail", part.detail},
                                {"enables", part.enables},
                                {"remedy", part.remedy}};
  }
  return json_text(json, 2) + "\n";
}

}  // namespace

ExitStatus doctor_command(CommandLine& line) {
  std::string json;
  line.option("json", "FILE|-", "Write the findings as JSON too; with '-', instead of the text",
              json);
  if (!line.parse()) return ExitStatus::done;
  std::vector<Part> parts = known_parts();
  std::ranges::for_each(parts, examine);
  if (!json.empty() && json != "-") write_file(json, parts_json(parts));
  print_result(json == "-" ? parts_json(parts) : parts_text(parts));
  return parts.front().found ? ExitStatus::done : ExitStatus::failed;
}

}  // namespace hgemmsim

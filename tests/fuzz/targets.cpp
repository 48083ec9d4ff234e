#include "tests/fuzz/targets.hpp"

#include <algorithm>

#include "sim/base/platform/files.hpp"
#include "sim/base/yaml_file.hpp"
#include "sim/config/load_config.hpp"
#include "sim/driver/read_module.hpp"
#include "sim/frontend/toolchain/cubin.hpp"
#include "sim/trace/text_trace.hpp"
#include "sim/workload/npy.hpp"

namespace hgemmsim {
namespace {

/// For the parsers that take a file.
std::filesystem::path file_holding(std::string_view bytes) {
  static const ScratchFolder folder;
  write_file(folder.path() / "input", bytes);
  return folder.path() / "input";
}

void read_module(Isa isa, std::string_view text, const GpuConfig& gpu) {
  const KernelText code{isa, std::string(text), "input"};
  const std::vector<std::string> names = kernel_names(code);
  if (!names.empty()) read_kernel(code, names.back(), gpu, std::nullopt);
  module_variables(code, kDeviceVariableBase);
}

/// Each takes other instructions, and lowers wmma in its own way.
const GpuConfig& gpu_for(std::string_view text) {
  static const std::array gpus = {load_gpu("v100"), load_gpu("t4"), load_gpu("a100"),
                                  load_gpu("h100")};
  const auto has = [&](std::string_view words) { return text.find(words) != std::string::npos; };
  if (has("sm_75")) return gpus[has(".version") ? text.size() % 2 : 1];
  return gpus[has("sm_80") ? 2 : 3];
}

void fuzz_ptx(std::string_view bytes) { read_module(Isa::ptx, bytes, gpu_for(bytes)); }
void fuzz_sass(std::string_view bytes) { read_module(Isa::sass, bytes, gpu_for(bytes)); }

void fuzz_trace(std::string_view bytes) {
  constexpr int kChunksRead = 8;
  const std::unique_ptr<TraceFile> trace = open_trace(file_holding(bytes));
  const Launch& launch = trace->header().launch;
  header_text(trace->header());
  for (const WarpId id : {WarpId{}, {launch.grid.count() - 1, launch.warps_per_block() - 1}}) {
    const std::unique_ptr<WarpReader> warp = trace->open_warp(id);
    TraceChunk chunk;
    for (int read = 0; read < kChunksRead && !chunk.finished; ++read) warp->next(chunk);
  }
}

void fuzz_expression(std::string_view bytes) {
  evaluate(bytes, {{"M", 4096}, {"N", -1}, {"K", INT64_MAX}, {"alpha", 0.5}}, {"input"});
}

void fuzz_npy(std::string_view bytes) {
  const BufferSpec buffer{.name = "A", .shape = {2, 3}, .file = file_holding(bytes)};
  std::vector<std::byte> data(buffer.bytes());
  read_npy(buffer, data);
}

void fuzz_yaml(std::string_view bytes) { parse_yaml(std::string(bytes), "input"); }

void fuzz_cubin(std::string_view bytes) { read_cubin(bytes, "input"); }

}  // namespace

const std::map<std::string, FuzzTarget>& fuzz_targets() {
  static const std::map<std::string, FuzzTarget> targets = {
      {"ptx", fuzz_ptx},  {"sass", fuzz_sass},   {"trace", fuzz_trace},
      {"npy", fuzz_npy},  {"cubin", fuzz_cubin}, {"expression", fuzz_expression},
      {"yaml", fuzz_yaml}};
  return targets;
}

}  // namespace hgemmsim

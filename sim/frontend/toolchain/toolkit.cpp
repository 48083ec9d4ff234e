#include "sim/frontend/toolchain/toolkit.hpp"

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include <algorithm>

#include "sim/base/error.hpp"
#include "sim/base/platform/environment.hpp"
#include "sim/base/platform/files.hpp"
#include "sim/base/platform/process.hpp"
#include "sim/base/text.hpp"
#include "sim/base/warnings.hpp"
#include "sim/config/gpu_config.hpp"
#include "sim/frontend/toolchain/compiler_flags.hpp"
#include "sim/frontend/toolchain/cubin.hpp"
#include "sim/frontend/toolchain/find_tool.hpp"
#include "sim/frontend/toolchain/tool_cache.hpp"

namespace hgemmsim {
namespace {

namespace fs = std::filesystem;
using Words = std::vector<std::string>;

Words joined(Words first, const Words& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

/// A placeholder for the input's path in cached messages, since the key may not include that path.
constexpr std::string_view kInputMark = "<input>";

std::string replace_in_messages(std::string text, std::string_view from, std::string_view to) {
  for (auto at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size()))
    text.replace(at, from.size(), to);
  return text;
}

/// A tool's messages as the user sees them, with `name` for the input.
std::string shown_messages(const std::string& messages, const std::string& name) {
  constexpr std::size_t kMaxLength = 6000;
  const std::string text(trim(replace_in_messages(messages, kInputMark, name)));
  return text.size() > kMaxLength ? text.substr(0, kMaxLength) + " ..." : text;
}

/// Runs a tool on `input`, and gives its standard output. An error calls the input `name`.
ToolOutput run_tool(const fs::path& tool, const Words& arguments, const fs::path& input,
                    const std::string& name) {
  ProcessResult result = run_process(joined(joined({tool}, arguments), {input}));
  if (!result.succeeded) result.errors += result.output;
  std::string messages = replace_in_messages(result.errors, input.string(), kInputMark);
  if (result.succeeded) return {.bytes = std::move(result.output), .messages = std::move(messages)};
  throw InputError({name}, fmt::format("{} failed:\n{}", tool.filename().string(),
                                       shown_messages(messages, name)));
}

/// Passes a compiler's warnings on to the user, and gives what it made.
std::string with_warnings_shown(ToolOutput output, std::string_view tool, const std::string& name) {
  if (const std::string messages = shown_messages(output.messages, name); !messages.empty())
    warn_once(fmt::format("{}: {} says:\n{}", name, tool, messages));
  return std::move(output.bytes);
}

/// The files that a Makefile rule depends on, which nvcc writes one to a line.
std::vector<fs::path> rule_prerequisites(std::string_view rule) {
  std::vector<fs::path> files;
  for (std::string_view line : split(rule.substr(rule.find(':') + 1), '\n')) {
    if (line.ends_with('\\')) line = trim(line.substr(0, line.size() - 1));
    std::string file(line);
    std::erase(file, '\\');
    if (!file.empty()) files.push_back(fs::absolute(file));
  }
  return files;
}

/// The toolkit's own headers change only with nvcc, and are too many to hash on every run.
bool is_toolkit_header(const fs::path& file, const fs::path& nvcc) {
  std::error_code ignored;
  const fs::path root = fs::canonical(nvcc, ignored).parent_path().parent_path();
  const fs::path inside = fs::canonical(file, ignored).lexically_relative(root);
  return inside.string().starts_with("targets/") ||
         (inside.string().starts_with("include/") && fs::exists(root / "nvvm", ignored));
}

ToolOutput run_ptxas(const std::string& ptx, const std::string& name, const Words& flags,
                     const std::string& target) {
  const fs::path ptxas = require_tool("ptxas", "assemble " + name);
  const Words arguments = ptxas_arguments(flags, real_target(target));
  return cached_output(ptxas, joined(arguments, {ptx}), [&] {
    const ScratchFolder scratch;
    const fs::path input = scratch.path() / "kernel.ptx";
    const fs::path made = scratch.path() / "kernel.cubin";
    write_file(input, ptx);
    ToolOutput output = run_tool(ptxas, joined(arguments, {"-o", made}), input, name);
    output.bytes = read_file(made);
    return output;
  });
}

}  // namespace

std::string compile_to_ptx(const fs::path& source, const Words& flags, const std::string& target,
                           const std::optional<std::string>& text) {
  return compile_source(source, nvcc_arguments(flags, virtual_target(target)), text);
}

std::string compile_source(const fs::path& source, const Words& options,
                           const std::optional<std::string>& text) {
  const fs::path nvcc = require_tool("nvcc", "compile " + source.string());
  std::error_code ignored;
  const fs::path input =
      fs::canonical(fs::absolute(source).parent_path(), ignored) / source.filename();
  require_shell_safe(input, {source});
  Words arguments = joined(options, {"-x", "cu"});
  // nvcc reads a copy of the text, whose includes must still be found beside `source`.
  if (text && input.has_parent_path())
    arguments.insert(arguments.begin(), "-I" + input.parent_path().string());
  Words key = joined(arguments, {input, text ? *text : read_file(source)});
  for (const char* setting : {"NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS", "NVCC_CCBIN", "CPATH"})
    key.emplace_back(environment_value(setting));

  const auto compile = [&] {
    const ScratchFolder scratch;
    const fs::path made = scratch.path() / "output";
    const fs::path rule = scratch.path() / "kernel.d";
    const fs::path copy = scratch.path() / source.filename();
    if (text) write_file(copy, *text);
    ToolOutput output =
        run_tool(nvcc, joined(arguments, {"-MMD", "-MT", "kernel", "-MF", rule, "-o", made}),
                 text ? copy : input, source);
    output.bytes = read_file(made);
    output.dependencies = rule_prerequisites(read_file(rule));
    std::erase_if(output.dependencies, [&](const fs::path& file) {
      return file == fs::absolute(copy) || is_toolkit_header(file, nvcc);
    });
    return output;
  };
  return with_warnings_shown(cached_output(nvcc, key, compile), "nvcc", source);
}

std::string assemble_ptx(const std::string& ptx, const std::string& name, const Words& flags,
                         const std::string& target) {
  return with_warnings_shown(run_ptxas(ptx, name, flags, target), "ptxas", name);
}

std::optional<std::string> try_assemble_ptx(const std::string& ptx, const Words& flags,
                                            const std::string& target) {
  const std::optional<fs::path> ptxas = find_tool("ptxas");
  if (!ptxas) return std::nullopt;
  // A failure is cached too, as an empty output.
  ToolOutput cubin = cached_output(*ptxas, joined(flags, {"nearest", target, ptx}), [&] {
    Words candidates = {real_target(target)};
    for (const Target& later : kTargets) {
      if (later.described && later.compute_capability > compute_capability_of(target))
        candidates.emplace_back(later.name);
    }
    for (const std::string& next : candidates) {
      try {
        return run_ptxas(ptx, "the PTX", flags, next);
      } catch (const InputError& error) {
        spdlog::debug("no register count for {}: {}", next, error.what());
      }
    }
    return ToolOutput{};
  });
  return cubin.bytes.empty() ? std::nullopt : std::optional(std::move(cubin.bytes));
}

std::string disassemble(const std::string& cubin, const std::string& name,
                        std::optional<std::size_t> symbol) {
  const fs::path nvdisasm = require_tool("nvdisasm", "read the machine code of " + name);
  // nvdisasm 12 and 13 never finish with the inlining records of some older cubins, and take all
  // of the host's memory. -g gives each instruction's innermost line without them.
  Words arguments = {"-hex", predates_cuda_12_8(cubin) ? "-g" : "-gi"};
  if (symbol) arguments = joined(arguments, {"-fun", std::to_string(*symbol)});
  ToolOutput listing = cached_output(nvdisasm, joined(arguments, {cubin}), [&] {
    const ScratchFolder scratch;
    const fs::path input = scratch.path() / "kernel.cubin";
    write_file(input, cubin);
    return run_tool(nvdisasm, arguments, input, name);
  });
  // nvdisasm warns only of its own analyses (for every CUDA 12 cubin), never of the user's code.
  if (!listing.messages.empty()) spdlog::debug("{}", shown_messages(listing.messages, name));
  return std::move(listing.bytes);
}

std::optional<std::string> tool_version(const std::string& tool_name) {
  const std::optional<fs::path> tool = find_tool(tool_name);
  if (!tool) return std::nullopt;
  const std::string text = cached_output(*tool, {"--version"}, [&] {
                             return ToolOutput{run_process({*tool, "--version"}).output};
                           }).bytes;
  for (const std::string_view mark : {", V", "\nVersion "}) {
    const std::size_t at = text.find(mark);
    if (at == std::string::npos) continue;
    const std::string rest = text.substr(at + mark.size());
    return rest.substr(0, rest.find_first_of(" \n"));
  }
  return "unknown";
}

std::string real_target(const std::string& target) {
  return "sm_" + target.substr(target.find('_') + 1);
}

std::string virtual_target(const std::string& target) {
  return "compute_" + target.substr(target.find('_') + 1);
}

}  // namespace hgemmsim

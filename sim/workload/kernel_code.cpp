#include "sim/workload/kernel_code.hpp"

#include <fmt/format.h>

#include "sim/base/platform/data_folder.hpp"
#include "sim/base/platform/files.hpp"
#include "sim/base/text.hpp"
#include "sim/base/warnings.hpp"
#include "sim/config/load_config.hpp"
#include "sim/frontend/toolchain/cubin_symbols.hpp"
#include "sim/frontend/toolchain/find_tool.hpp"
#include "sim/frontend/toolchain/toolkit.hpp"
#include "sim/workload/explicit_rounding.hpp"
#include "sim/workload/stored_listing.hpp"

namespace hgemmsim {
namespace {

[[noreturn]] void refuse_source(const Workload& workload, const std::string& cause) {
  throw InputError({workload.source}, cause);
}

KernelText from_listing(StoredListing listing, Isa isa) {
  KernelText code{isa, std::move(listing.text), listing.file.lexically_relative(data_folder())};
  if (isa == Isa::ptx) code.registers[listing.kernel] = listing.registers;
  return code;
}

/// The name of the PTX in messages. PTX compiled from the source has no file of its own.
std::string ptx_name(const Workload& workload) {
  return workload.source.string() + (workload.source_kind == SourceKind::ptx ? "" : " (PTX)");
}

std::string source_text(const Workload& workload) {
  return workload.source_bytes ? decode_text(*workload.source_bytes, workload.source)
                               : read_text_file(workload.source);
}

std::string source_as_ptx(const Workload& workload, const std::string& target) {
  if (workload.source_kind == SourceKind::cuda)
    return compile_to_ptx(workload.source, workload.flags, target, workload.source_bytes);
  if (workload.source_kind != SourceKind::ptx)
    refuse_source(workload, "it holds machine code, from which no PTX can be had");
  return source_text(workload);
}

/// The stored PTX for this GPU. PTX is forward compatible, so an earlier target's is used if none
/// can be compiled.
std::optional<StoredListing> find_ptx_listing(const Workload& workload, const IsaConfig& isa) {
  std::optional<StoredListing> listing = find_listing(workload, isa.target, Isa::ptx);
  if (listing || !workload.built_in || find_tool("nvcc")) return listing;
  for (int version = isa.version(); version > 0 && !listing; --version)
    listing = find_listing(workload, fmt::format("sm_{}", version), Isa::ptx);
  return listing;
}

KernelText load_ptx_text(const Workload& workload, const IsaConfig& isa) {
  if (auto listing = find_ptx_listing(workload, isa))
    return from_listing(std::move(*listing), Isa::ptx);
  KernelText code = counted_ptx(source_as_ptx(workload, isa.target), ptx_name(workload),
                                workload.flags, isa.target);
  if (forbids_contraction(workload.flags)) code.text = with_explicit_rounding(code.text);
  return code;
}

KernelText load_sass_text(const Workload& workload, const std::string& target) {
  if (workload.source_kind == SourceKind::sass)
    return {Isa::sass, source_text(workload), workload.source};
  const std::string cubin = load_cubin(workload, target);
  std::optional<std::size_t> symbol;
  if (cubin.size() >= kLargeCubinBytes) {
    const auto symbols = kernel_symbols(cubin, workload.source);
    if (symbols.contains(workload.kernel)) symbol = symbols.at(workload.kernel);
  }
  return {Isa::sass, disassemble(cubin, workload.source, symbol),
          workload.source.string() + " (SASS)"};
}

/// Loads SASS. Falls back to PTX, with a warning, if ptxas or nvdisasm is missing or fails.
KernelText load_sass_or_ptx(const Workload& workload, const IsaConfig& isa) {
  // A source that does not compile has no PTX either, so its error is reported as it is.
  const bool is_stored = find_ptx_listing(workload, isa).has_value();
  if (!is_stored) source_as_ptx(workload, isa.target);
  try {
    return load_sass_text(workload, isa.target);
  } catch (const InputError& cause) {
    warn_of_fallback_to_ptx(cause);
    return load_ptx_text(workload, isa);
  }
}

}  // namespace

std::optional<Isa> parse_isa_choice(std::string_view text) {
  const std::string word = to_lower(trim(text));
  if (word == "sass") return Isa::sass;
  if (word == "ptx") return Isa::ptx;
  if (word == "auto") return std::nullopt;
  throw InputError({"--isa"}, fmt::format("'{}' is not one of auto, sass and ptx", text));
}

std::optional<std::uint32_t> KernelText::registers_of(const std::string& kernel) const {
  const auto found = registers.find(kernel);
  return found != registers.end() ? std::optional(found->second) : std::nullopt;
}

KernelText counted_ptx(std::string ptx, std::string file, const std::vector<std::string>& flags,
                       const std::string& target) {
  KernelText code{Isa::ptx, std::move(ptx), std::move(file)};
  if (const auto cubin = try_assemble_ptx(code.text, flags, target)) {
    for (const CubinKernel& kernel : read_cubin(*cubin, code.file))
      code.registers[kernel.name] = kernel.registers;
  }
  return code;
}

void warn_of_fallback_to_ptx(const InputError& cause) {
  warn_once(with_plain_names(cause.what()) +
            "\nTrying its PTX instead, which is timed less well. --isa ptx asks for that without a "
            "warning.");
}

std::vector<std::string_view> missing_features(const Workload& workload, const GpuConfig& gpu) {
  std::vector<std::string_view> missing;
  for (const Feature feature : workload.features)
    if (!gpu.isa.has(feature)) missing.push_back(kFeatureNames[static_cast<int>(feature)]);
  return missing;
}

std::vector<std::string> gpus_that_run(const Workload& workload,
                                       const std::vector<GpuConfig>& gpus) {
  std::vector<std::string> names;
  for (const GpuConfig& gpu : gpus)
    if (missing_features(workload, gpu).empty()) names.push_back(gpu.name);
  return names;
}

KernelText load_kernel_text(const Workload& workload, const GpuConfig& gpu,
                            std::optional<Isa> isa) {
  if (const auto missing = missing_features(workload, gpu); !missing.empty()) {
    const std::vector<std::string> able = gpus_that_run(workload, load_built_in_gpus());
    throw InputError(
        fmt::format("{} needs {}{}{}, which the {} lacks (isa.features){}", workload.name,
                    fmt::join(missing.begin(), missing.end() - 1, ", "),
                    missing.size() > 1 ? " and " : "", missing.back(), gpu.name,
                    able.empty() ? "" : fmt::format("; try --gpu {}", fmt::join(able, " or "))));
  }
  if (isa != Isa::ptx && gpu.isa.takes_sass()) {
    if (auto listing = find_listing(workload, gpu.isa.target, Isa::sass))
      return from_listing(std::move(*listing), Isa::sass);
  }
  if (!isa && has_ptx(workload)) {
    return (gpu.isa.takes_sass() ? load_sass_or_ptx : load_ptx_text)(workload, gpu.isa);
  }
  if (isa == Isa::ptx) return load_ptx_text(workload, gpu.isa);
  if (!gpu.isa.takes_sass()) {
    throw InputError(
        fmt::format("the {} takes PTX and no SASS: {}", gpu.name, gpu.isa.why_no_sass()));
  }
  return load_sass_text(workload, gpu.isa.target);
}

std::string load_cubin(const Workload& workload, const std::string& target) {
  if (workload.source_kind == SourceKind::sass)
    refuse_source(workload, "a listing cannot be turned back into a cubin");
  if (workload.source_kind == SourceKind::cubin) {
    std::string cubin = workload.source_bytes ? *workload.source_bytes : read_file(workload.source);
    if (read_cubin(cubin, workload.source).empty()) refuse_source(workload, "it holds no kernel");
    return cubin;
  }
  return assemble_ptx(source_as_ptx(workload, target), ptx_name(workload), workload.flags, target);
}

std::string load_code_hash(const Workload& workload, const std::string& target) {
  if (const auto listing = find_listing(workload, target, Isa::sass)) return listing->code_hash;
  return choose_cubin_kernel(workload, load_cubin(workload, target)).code_hash;
}

}  // namespace hgemmsim

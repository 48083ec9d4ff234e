#include "sim/driver/read_module.hpp"

#include "sim/frontend/ptx/read_ptx.hpp"
#include "sim/frontend/sass/read_sass.hpp"
#include "sim/workload/variables.hpp"

namespace hgemmsim {

std::vector<std::string> kernel_names(const KernelText& code) {
  return (code.isa == Isa::sass ? sass_kernel_names : ptx_kernel_names)(code.text, code.file);
}

Program read_kernel(const KernelText& code, const std::string& kernel, const GpuConfig& gpu,
                    std::optional<std::uint64_t> module_base) {
  if (code.isa == Isa::sass)
    return read_sass(code.text, code.file, kernel, gpu, module_base.value_or(kDeviceVariableBase));
  return read_ptx(code.text, code.file, kernel, gpu, code.registers_of(kernel), module_base, {},
                  code.as_written);
}

std::vector<DeviceVariable> module_variables(const KernelText& code, std::uint64_t module_base) {
  return (code.isa == Isa::sass ? sass_variables : ptx_variables)(code.text, code.file,
                                                                  module_base);
}

Program load_program(const Workload& workload, const GpuConfig& gpu, std::optional<Isa> isa,
                     bool as_written) {
  if (as_written && isa == Isa::sass)
    throw InputError({"--as-written"}, "it runs PTX, so it does not go with --isa sass");
  KernelText code = load_kernel_text(workload, gpu, as_written ? Isa::ptx : isa);
  code.as_written = as_written;
  const std::optional<std::uint64_t> base = module_base(workload);
  Program program = read_kernel(code, choose_kernel(workload, kernel_names(code)), gpu, base);
  // PTX that a user wrote, with no line information, is its own source.
  if (workload.source_kind == SourceKind::ptx && code.isa == Isa::ptx && program.files.empty()) {
    program.files = {code.file};
    for (Instruction& instruction : program.instructions)
      instruction.source = {0, instruction.listing_line};
  }
  if (base) bind_variables(workload, module_variables(code, *base), program);
  return program;
}

}  // namespace hgemmsim

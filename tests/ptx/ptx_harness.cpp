#include "tests/ptx/ptx_harness.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <map>
#include <stdexcept>

#include "sim/base/error.hpp"
#include "sim/config/load_config.hpp"
#include "sim/frontend/ptx/read_ptx.hpp"
#include "sim/functional/executor.hpp"

namespace hgemmsim::ptx_test {

const GpuConfig& gpu_named(const std::string& name) {
  static std::map<std::string, GpuConfig> loaded;
  if (!loaded.contains(name)) loaded.emplace(name, load_gpu(name));
  return loaded.at(name);
}

std::string module_text(std::string_view body, std::string_view declarations) {
  return fmt::format(
      ".version 8.0 .target sm_75 .address_size 64 {}\n"
      ".visible .entry k(.param .u64 buffer) {{\n"
      ".reg .pred %p<64>; .reg .b16 %h<64>; .reg .b32 %r<64>, %thread; .reg .f32 %f<64>; "
      ".reg .b64 %rd<64>, %buffer; .reg .f64 %fd<64>;\n"
      "ld.param.u64 %buffer, [buffer]; mov.u32 %thread, %tid.x;\n"
      "{}\nret;\n}}\n",
      declarations, body);
}

Program read_module(std::string_view text, const std::string& gpu) {
  return read_ptx(text, "k.ptx", "k", gpu_named(gpu), std::nullopt);
}

Program read_body(std::string_view body, const std::string& gpu) {
  return read_module(module_text(body), gpu);
}

std::string refusal_of(std::string_view text, const std::string& gpu) {
  try {
    read_module(text, gpu);
  } catch (const InputError& error) {
    return error.what();
  }
  return {};
}

Words run_program(const Program& program, Words buffer, std::uint32_t threads,
                  const std::string& gpu) {
  constexpr std::uint64_t kAddress = 0x2'0000'0000;
  Launch launch{.block = {threads}, .arguments = std::vector<std::byte>(sizeof kAddress)};
  std::memcpy(launch.arguments.data(), &kAddress, sizeof kAddress);
  const MemoryRegion region{"buffer", kAddress, 4 * buffer.size(),
                            reinterpret_cast<std::byte*>(buffer.data())};
  run_untimed(*make_executor(program, launch, {region}, gpu_named(gpu), Values::all), 1);
  return buffer;
}

std::uint32_t result_of(std::string_view body, Words inputs) {
  inputs.resize(4);
  return run_program(read_body(fmt::format("ld.global.v4.u32 {{%r1, %r2, %r3, _}}, [%buffer];\n"
                                           "{}\nst.global.u32 [%buffer], %r0;",
                                           body)),
                     inputs)[0];
}

int count_of(const Program& program, Opcode opcode) {
  return std::count_if(
      program.instructions.begin(), program.instructions.end(),
      [&](const Instruction& instruction) { return instruction.opcode == opcode; });
}

std::size_t index_of(const Program& program, Opcode opcode, int skip) {
  for (std::size_t i = 0; i < program.instructions.size(); ++i) {
    if (program.instructions[i].opcode == opcode && skip-- == 0) return i;
  }
  throw std::out_of_range("the program has no such instruction");
}

const Instruction& first_of(const Program& program, Opcode opcode, int skip) {
  return program.instructions[index_of(program, opcode, skip)];
}

}  // namespace hgemmsim::ptx_test

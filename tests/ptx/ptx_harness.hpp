#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "sim/config/gpu_config.hpp"
#include "sim/isa/program.hpp"

namespace hgemmsim::ptx_test {

using Words = std::vector<std::uint32_t>;

/// The line of module_text() on which the body starts, if there are no declarations.
constexpr int kFirstBodyLine = 5;

const GpuConfig& gpu_named(const std::string& name);

/// A module with kernel `k`. Its body finds the address of a buffer in %buffer, its thread's number
/// in %thread, and registers %p, %h, %r, %f, %rd and %fd, each numbered from 0 to 63.
std::string module_text(std::string_view body, std::string_view declarations = "");

Program read_module(std::string_view text, const std::string& gpu = "h100");
Program read_body(std::string_view body, const std::string& gpu = "h100");

/// The message with which the module is refused; empty if it is not.
std::string refusal_of(std::string_view text, const std::string& gpu = "h100");

/// The buffer after one block has run on it.
Words run_program(const Program& program, Words buffer, std::uint32_t threads = 1,
                  const std::string& gpu = "h100");

/// What one thread leaves in %r0, having loaded %r1, %r2 and %r3 from `inputs`.
std::uint32_t result_of(std::string_view body, Words inputs = {});

int count_of(const Program& program, Opcode opcode);
/// The index of occurrence `skip` + 1 of an opcode. Throws if there is none.
std::size_t index_of(const Program& program, Opcode opcode, int skip = 0);
const Instruction& first_of(const Program& program, Opcode opcode, int skip = 0);

}  // namespace hgemmsim::ptx_test

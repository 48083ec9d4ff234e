#include "sim/analysis/words.hpp"

#include <fmt/format.h>

#include <cctype>

#include "sim/base/text.hpp"
#include "sim/isa/assembly.hpp"

namespace hgemmsim::analysis {

StallWords stall_words(Stall reason) {
  using enum StallGroup;
  switch (reason) {
    case Stall::selected:
      return {issued, "nothing: it issues", ""};
    case Stall::not_selected:
      return {ready, "its turn, while another warp issues", ""};
    case Stall::wait:
      return {dependence, "the result of an earlier instruction",
              "Give each thread independent work, as by unrolling, or run more warps."};
    case Stall::branch_resolving:
      return {dependence, "the target of a jump", "Unroll the loop."};
    case Stall::long_scoreboard:
      return {global, "data from global memory",
              "Ask for the data earlier and work in between, as double buffering does; keep more "
              "loads in flight; or reuse data from shared memory."};
    case Stall::lg_throttle:
      return {global, "room in the queue of global accesses",
              "Make fewer and wider accesses, or reuse data from shared memory."};
    case Stall::membar:
      return {global, "a fence", "Fence less often, or with a narrower scope."};
    case Stall::drain:
      return {global, "the last stores, after the exit", ""};
    case Stall::short_scoreboard:
      return {
          shared, "data from shared memory, a shuffle or a special function",
          "Unroll, so that the next values load while these are used, or keep more in registers."};
    case Stall::mio_throttle:
      return {
          shared, "room in the queue of shared accesses",
          "Make fewer and wider shared accesses, or use each value more often from a register."};
    case Stall::math_pipe_throttle:
      return {pipe, "its arithmetic pipe, which is busy", ""};
    case Stall::dispatch_stall:
      return {pipe, "the register banks", ""};
    case Stall::gmma:
      return {pipe, "room in the tensor cores' queue of wgmma or tcgen05", ""};
    case Stall::barrier:
      return {
          barrier, "other warps at a barrier, or a wgmma to finish",
          "A barrier passes on the slowest warp's delay. Shorten that, do more between barriers, "
          "or use smaller blocks."};
    case Stall::sleeping:
      return {barrier, "the end of a nanosleep", "Sleep for less."};
    case Stall::no_instruction:
      return {fetch, "the instruction cache",
              "Code is fetched on its first use. Unroll less, so that there is less of it."};
    case Stall::imc_miss:
      return {fetch, "the constant cache", ""};
    default:
      return {dependence, "another unit", ""};
  }
}

std::string code_of(const Instruction& instruction) {
  const bool is_lowered = instruction.original.empty() || instruction.original.starts_with("wmma.");
  return printable(is_lowered ? instruction_text(instruction) : instruction.original);
}

std::string access_name(const Instruction& instruction, Space space) {
  const std::string where = space == Space::shared ? "shared" : "global";
  switch (instruction.opcode) {
    case Opcode::ldmatrix:
      return "matrix load";
    case Opcode::stmatrix:
      return "matrix store";
    case Opcode::cp_async:
      return space == Space::shared ? "copy's shared store" : "copy's global load";
    case Opcode::atom:
      return where + " atomic";
    default:
      return where + (instruction.opcode == Opcode::st ? " store" : " load");
  }
}

std::string short_count(std::uint64_t count) {
  if (count < 10'000) return with_commas(count);
  auto value = static_cast<double>(count) / 1000;
  const char* prefix = "kMGTPE";
  for (; value >= 999.5; ++prefix) value /= 1000;
  return three_digits(value) + *prefix;
}

std::string paragraph(std::string_view text, std::size_t indent) {
  const std::string rows = hanging_row("", text, indent + 1, kProseWidth + 1);
  // A hanging row's text starts at column 1 or later.
  std::string shifted;
  for (std::size_t at = 0; at < rows.size(); ++at) {
    if (at > 0 && rows[at - 1] != '\n') shifted += rows[at];
  }
  return shifted;
}

}  // namespace hgemmsim::analysis

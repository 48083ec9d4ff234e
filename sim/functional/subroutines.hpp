#pragma once

#include <boost/dynamic_bitset.hpp>
#include <map>
#include <vector>

#include "sim/isa/control_flow.hpp"
#include "sim/isa/program.hpp"

namespace hgemmsim::functional {

/// A set of a program's variables, numbered as by for_each_variable().
using VariableSet = boost::dynamic_bitset<>;

/// The summary of a subroutine, which lets a data-flow analysis keep its call sites apart.
struct Subroutine {
  std::vector<std::uint32_t> returns;  ///< The PCs of its own `ret` instructions.
  VariableSet reads, writes;           ///< These include what its callees may read and write.
};

inline bool is_indirect_call(const Instruction& instruction) {
  return instruction.opcode == Opcode::call && !instruction.sources.empty();
}

/// The targets of the program's direct calls, by their first PC.
std::map<std::uint32_t, Subroutine> find_subroutines(const Program& program,
                                                     const ControlFlow& flow);

}  // namespace hgemmsim::functional

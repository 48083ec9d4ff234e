#pragma once

#include "sim/frontend/ptx/ir/function.hpp"

// The optimisation passes. They model those of ptxas, as far as these affect results or timing.
namespace hgemmsim::ptx {

/// Runs the passes below in order.
void optimise(Function& function);

/// Runs only the passes that leave each statement as it was written, and in its place.
void legalise(Function& function);

/// Removes the copies that lowering made of a guard or a result, so that a simple statement is one
/// node.
void remove_copies_within_statements(Function& function);

/// Converts the function to the SSA form that values.hpp describes.
void convert_to_ssa(Function& function);

// These passes preserve SSA form.

/// Copy propagation and constant folding.
void propagate(Function& function);
void remove_dead_code(Function& function);
/// Folds approximate functions of constants to their exact values, as in a division by a constant.
void evaluate_constant_functions(Function& function);
/// FMA contraction of a floating-point multiply and add without explicit rounding modes.
void contract_multiply_adds(Function& function);
/// Moves the constant part of each address into its offset.
void fold_address_offsets(Function& function);
void hoist_loop_invariants(Function& function);
void eliminate_common_subexpressions(Function& function);
/// Load vectorisation: merges adjacent shared-memory loads, where their alignment is certain.
void merge_shared_loads(Function& function);
/// Instruction combining: fuses pairs of nodes that are one machine instruction.
void fuse_nodes(Function& function);

// These passes take the function out of SSA form.

/// Ties each wgmma's C to its D, since the hardware accumulates in place.
void tie_accumulators(Function& function);
/// Register coalescing: gives both sides of a copy one register unless they interfere.
void coalesce_copies(Function& function);

/// If-conversion: replaces branches over a few instructions by predication.
void if_convert(Function& function);
/// Inserts a yield in spin loops, so that the warp's other paths can make progress.
void yield_in_polling_loops(Function& function);

}  // namespace hgemmsim::ptx

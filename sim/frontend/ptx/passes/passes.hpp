#pragma once

#include "sim/frontend/ptx/ir/function.hpp"

// What ptxas does to PTX, as far as it changes bits or time.
namespace hgemmsim::ptx {

/// Runs the passes below in order.
void optimise(Function& function);

/// Puts the function in the form that values.hpp describes.
void rename_values(Function& function);

// These keep that form.

/// Replaces copies by what they copy, and works out what is known of constants and bytes.
void propagate(Function& function);
void remove_dead_code(Function& function);
/// Gives approximate functions of constants their exact values, as a division by a constant has.
void evaluate_constant_functions(Function& function);
/// Turns a floating-point multiply and add that named no rounding into one fma.
void contract_multiply_adds(Function& function);
/// Moves the constant part of each address into its offset.
void fold_address_offsets(Function& function);
void hoist_loop_invariants(Function& function);
void share_common_values(Function& function);
/// Makes one wide load of neighbouring shared-memory loads, where their alignment is certain.
void merge_shared_loads(Function& function);
/// Joins pairs of nodes that are one machine instruction.
void fuse_nodes(Function& function);

// These leave that form.

/// Makes each wgmma add to its registers in place, as the machine does.
void tie_accumulators(Function& function);
/// Gives the two sides of a copy one register wherever that is safe.
void coalesce_copies(Function& function);

/// Replaces branches over a few instructions by guards.
void convert_short_branches(Function& function);
/// Lets a warp's other paths run in loops that may be waiting for them.
void yield_in_polling_loops(Function& function);

}  // namespace hgemmsim::ptx

#pragma once

#include <optional>

#include "sim/config/gpu_config.hpp"
#include "sim/frontend/ptx/ir/function.hpp"
#include "sim/isa/program.hpp"

// From an optimised function to the instructions of a Program, in this order.
namespace hgemmsim::ptx {

/// Sets each node's pipe and passes.
void choose_pipes(Function& function, const IsaConfig& isa);

/// Reorders each block to hide latency, within about `registers` a thread if that is known.
/// Returns the most registers that are then live at once.
int schedule_blocks(Function& function, const Datapath& datapath, std::optional<int> registers);

/// Makes readers and writers wait for the variable-latency nodes that they depend on.
void assign_counters(Function& function, const Datapath& datapath);

/// Fills in the program's instructions and their stalls, and its counts of slots.
void emit_program(const Function& function, const Datapath& datapath, Program& program);

/// Whether a node's result may have to come from beyond the SM.
bool may_miss(const Node& node);

/// The cycles until its result that the scheduler plans for.
int planned_latency(const Node& node, const Datapath& datapath);

}  // namespace hgemmsim::ptx

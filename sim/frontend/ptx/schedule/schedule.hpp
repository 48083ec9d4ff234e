#pragma once

#include <optional>

#include "sim/config/gpu_config.hpp"
#include "sim/frontend/ptx/ir/function.hpp"
#include "sim/isa/program.hpp"

// The back end: turns an optimised function into a Program. The first four stages run in this
// order.
namespace hgemmsim::ptx {

/// Sets each node's pipe and passes.
void choose_pipes(Function& function, const IsaConfig& isa);

/// List-schedules each block to hide latency, within about `registers` per thread if that is known.
void schedule_blocks(Function& function, const Datapath& datapath, std::optional<int> registers);

/// The most registers that are live at once.
int register_pressure(const Function& function);

/// Allocates scoreboards to variable-latency nodes, and sets the wait masks of their dependants.
void assign_scoreboards(Function& function, const Datapath& datapath);

/// Allocates registers, and fills in the program's instructions, stall counts and register counts.
void emit_program(const Function& function, const Datapath& datapath, Program& program);

/// Whether a node may miss in L1: it returns data from global, generic or local memory.
bool may_miss(const Node& node);

/// The latency that the scheduler assumes for a node's result.
int planned_latency(const Node& node, const Datapath& datapath);

}  // namespace hgemmsim::ptx

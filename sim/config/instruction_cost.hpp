#pragma once

#include <vector>

#include "sim/config/gpu_config.hpp"
#include "sim/isa/program.hpp"

namespace hgemmsim {

/// The elements of D that a warp's matrix instruction writes. There are more than m x n for m8n8k4,
/// where each quarter of the warp has a product of its own.
int tensor_results(const Instruction& instruction);

/// Cycles for which a warp's part of a wgmma keeps its tensor cores busy: the longer of the time
/// for the arithmetic and the time for the warpgroup's operands to pass the shared-memory banks.
int wgmma_occupancy(const Instruction& wgmma, const GpuConfig& gpu);

/// Cycles for which the instruction occupies its pipe. A wgmma only joins a queue.
int pipe_occupancy(const Instruction& instruction, const Datapath& datapath);

/// Cycles from the instruction's issue until its result can be used; for the memory pipe, on a hit.
int result_latency(const Instruction& instruction, const Datapath& datapath);

/// Whether the instruction's latency varies, so that it needs a scoreboard instead of stall counts.
bool has_variable_latency(const Instruction& instruction);

/// For each instruction, the minimum stall count that keeps the program's fixed-latency dependences
/// and pipe intervals on this datapath, across branches too. With `every_pipe`, that includes the
/// intervals of pipes whose latency varies, which ptxas also keeps.
std::vector<int> derive_stalls(const Program& program, const Datapath& datapath,
                               bool every_pipe = false);

}  // namespace hgemmsim

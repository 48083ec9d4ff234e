#pragma once

#include <vector>

#include "sim/config/gpu_config.hpp"
#include "sim/isa/program.hpp"

namespace hgemmsim {

/// The elements of D that a warp's matrix instruction writes. They are more than m x n for m8n8k4,
/// where each quarter of the warp has a product of its own.
int tensor_results(const Instruction& instruction);

/// Cycles for which a warp's part of a wgmma keeps its tensor cores busy: the longer of its shape's
/// time, and the time that the whole warpgroup's operands take through the banks.
int wgmma_occupancy(const Instruction& wgmma, const GpuConfig& gpu);

/// Cycles for which the instruction keeps others out of its pipe. A wgmma only joins a queue.
int pipe_occupancy(const Instruction& instruction, const Datapath& datapath);

/// Cycles from its issue until its result can be used. For the memory pipe, a typical hit.
int result_latency(const Instruction& instruction, const Datapath& datapath);

/// Whether its results and reads need a dependence counter because no fixed wait covers them.
bool has_variable_latency(const Instruction& instruction);

/// For each instruction, the least stall count that keeps the program's fixed-latency dependences
/// and pipe intervals on this datapath, across branches too. With `every_pipe`, that includes the
/// intervals of pipes whose latency varies, which ptxas also keeps.
std::vector<int> derive_stalls(const Program& program, const Datapath& datapath,
                               bool every_pipe = false);

}  // namespace hgemmsim

#pragma once

#include <vector>

#include "sim/config/gpu_config.hpp"
#include "sim/isa/program.hpp"
#include "sim/isa/tcgen05.hpp"

namespace hgemmsim {

/// The tensor cores' rate for the types of this product, relative to that for f16 throughout.
double tensor_rate(const Instruction& mma, const TensorRates& rates);

/// The elements of D that a warp's matrix instruction writes. There are more than m x n for m8n8k4,
/// where each quarter of the warp has a product of its own.
int tensor_results(const Instruction& instruction);

/// What a wgmma, a tcgen05.mma or a tcgen05.cp takes of its sub-core's tensor core, and of the
/// banks of shared memory.
struct ProductCost {
  int cycles = 0;        ///< Behind another product, during whose arithmetic it reads A.
  int cycles_alone = 0;  ///< With no product before it.
  int step_cycles = 1;
  int step_bank_cycles = 0;    ///< The part of a step in which it reads shared memory.
  bool has_word_sums = false;  ///< Whether each sum fills a register, as an f16 sum does not.
  int arithmetic_cycles = 0;   ///< The part of `cycles` in which the tensor core computes.
  int bank_cycles = 0;         ///< The part in which the banks supply its operands.
};
ProductCost wgmma_cost(const Instruction& wgmma, const GpuConfig& gpu);

/// The cost of one tcgen05.mma or tcgen05.cp in each SM that takes part.
struct Tcgen05Cost {
  ProductCost product;
  int latency = 0;  ///< From its last step until a commit after it arrives.
  std::int64_t multiply_adds = 0;
};
Tcgen05Cost tcgen05_cost(const Instruction& instruction, const ProductWork& work,
                         const GpuConfig& gpu);

/// The cycles in which the tensor cores compute an mma, and in which they read its A and B from the
/// register file. The longer of the two is its pipe_occupancy().
struct MmaCost {
  int arithmetic_cycles = 0, operand_cycles = 0;
};
MmaCost mma_cost(const Instruction& mma, const TensorConfig& tensor);

/// Cycles for which the instruction occupies its pipe. An asynchronous product only joins a
/// queue.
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

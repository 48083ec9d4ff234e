#include "sim/config/instruction_cost.hpp"

#include <algorithm>
#include <cmath>

#include "sim/base/lanes.hpp"
#include "sim/base/narrow.hpp"
#include "sim/base/numbers.hpp"
#include "sim/isa/operand_access.hpp"
#include "sim/isa/types.hpp"

namespace hgemmsim {
namespace {

/// The tensor cores' rate for multiplicands of this type, relative to f16.
double type_rate(Type multiplicand, const TensorRates& rates) {
  if (multiplicand == Type::bf16 || multiplicand == Type::bf16x2) return rates.bf16;
  if (multiplicand == Type::f64) return rates.f64;
  if (is_float8(multiplicand)) return rates.fp8;
  if (type_bits(multiplicand) == 4) return rates.int4;
  if (type_bits(multiplicand) == 8) return rates.int8;
  return multiplicand == Type::tf32 || multiplicand == Type::f32 ? rates.tf32 : 1;
}

/// The cycles in which one tensor core does a product of `rows` by `columns` by `depth`, at `rate`
/// times the rate of f16.
Cycle tensor_steps(int rows, int columns, int depth, double rate, const TensorConfig& tensor) {
  return divide_up<Cycle>(rows, tensor.m) * divide_up<Cycle>(columns, tensor.n) *
         narrow<Cycle>(std::ceil(depth / rate / tensor.k));
}

/// The same for `rows` by n by `depth` of an mma or a wgmma.
Cycle tensor_steps(const Instruction& mma, int rows, int depth, const TensorConfig& tensor) {
  return tensor_steps(rows, mma.shape.n, depth, tensor_rate(mma, tensor.rates), tensor);
}

/// The values along K in a dense asynchronous product. A trace need not name their type.
int product_depth(Type input) {
  return 8 * kProductDepthBytes / (type_bits(input) == 0 ? 16 : type_bits(input));
}

int bank_cycles(int bytes, const GpuConfig& gpu) { return divide_up(bytes, gpu.shared.banks * 4); }

bool only_joins_queue(const Instruction& instruction) {
  return instruction.pipe == Pipe::tensor && is_asynchronous(instruction.opcode);
}

/// The cycles of one pass of a warp through a pipe. The uniform datapath and the branch unit have
/// no lanes.
int pass_cycles(Pipe pipe, const Datapath& datapath) {
  const int interval = datapath.pipe(pipe).interval;
  if (pipe == Pipe::uniform || pipe == Pipe::branch) return interval;
  return divide_up(interval * datapath.warp_size, kWarpSize);
}

/// Tracks when each fixed-latency result is ready and each issue port is free, as one warp issues
/// in program order.
class Readiness {
 public:
  Readiness(const Program& program, const Datapath& datapath, bool every_pipe)
      : datapath_(datapath),
        every_pipe_(every_pipe),
        registers_(program.register_slots),
        results_(program.register_slots + program.predicate_slots) {}

  Cycle earliest_issue(const Instruction& instruction) const {
    Cycle earliest = port_free_[port_of(instruction)];
    for_each_read(instruction, [&](const Operand& operand) {
      for_each_slot(operand, [&](std::size_t slot) {
        const Result& result = results_[slot];
        if (!result.pending) return;
        const int forwarding = result.pipe == instruction.pipe ? 0 : datapath_.cross_pipe_latency;
        const bool guards = &operand == &instruction.guard;
        earliest =
            std::max(earliest, result.ready + (guards ? datapath_.predicate_latency : forwarding));
      });
    });
    return earliest;
  }

  void issue(const Instruction& instruction, Cycle now) {
    const bool fixed = !has_variable_latency(instruction);
    if (fixed || every_pipe_ || instruction.pipe == Pipe::memory)
      port_free_[port_of(instruction)] = now + pipe_occupancy(instruction, datapath_);
    const Result result{now + result_latency(instruction, datapath_), instruction.pipe, fixed};
    for (const Operand& operand : instruction.destinations)
      for_each_slot(operand, [&](std::size_t slot) { results_[slot] = result; });
    all_ready_ = std::max({all_ready_, port_free_[port_of(instruction)], fixed ? result.ready : 0});
  }

  /// The cycle by which every pending result and port is ready for any instruction.
  Cycle horizon() const {
    return all_ready_ + std::max(datapath_.predicate_latency, datapath_.cross_pipe_latency);
  }

 private:
  struct Result {
    Cycle ready = 0;
    Pipe pipe = Pipe::alu;
    bool pending = false;
  };

  int port_of(const Instruction& instruction) const {
    return instruction.pipe == Pipe::memory ? kPortCount : datapath_.pipe(instruction.pipe).port;
  }

  template <class Visit>
  void for_each_slot(const Operand& operand, Visit visit) const {
    if (operand.kind == Operand::Kind::predicate && registers_ + operand.index < results_.size())
      visit(registers_ + operand.index);
    if (operand.kind != Operand::Kind::reg) return;
    const std::size_t end = std::min<std::size_t>(operand.index + operand.words, registers_);
    for (std::size_t slot = operand.index; slot < end; ++slot) visit(slot);
  }

  const Datapath& datapath_;
  bool every_pipe_;
  std::size_t registers_;
  std::vector<Result> results_;
  std::array<Cycle, kPortCount + 1> port_free_{};
  Cycle all_ready_ = 0;
};

bool jumps(const Instruction& instruction) {
  return instruction.opcode == Opcode::bra || instruction.opcode == Opcode::call;
}

}  // namespace

double tensor_rate(const Instruction& mma, const TensorRates& rates) {
  constexpr double kSlowest = 1.0 / 256;  // Keeps the cycles of any product within an int.
  return std::max(kSlowest, type_rate(mma.source_type, rates) *
                                (mma.modifiers.sparse ? rates.sparse : 1) *
                                (mma.type == Type::f32 ? rates.f32_sums : 1));
}

int tensor_results(const Instruction& instruction) {
  const int per_register = instruction.type == Type::f16 ? 2 : 1;
  return narrow<int>(instruction.destinations.size() * per_register * kWarpSize /
                     type_words(instruction.type));
}

ProductCost wgmma_cost(const Instruction& wgmma, const GpuConfig& gpu) {
  constexpr int kWarps = 4;
  const TensorConfig& tensor = gpu.datapath.tensor;
  const MatrixShape& shape = wgmma.shape;
  if (tensor_results(wgmma) == 0) return {};
  // A sparse A stands for twice its bytes, and B holds them all.
  const int spread = wgmma.modifiers.sparse ? 2 : 1;
  const int arithmetic = narrow<int>(divide_up<Cycle>(
      tensor_steps(wgmma, shape.m / kWarps, product_depth(wgmma.source_type) * spread, tensor),
      tensor.units));
  const int for_a = shape.a_registers == 1 ? bank_cycles(shape.m * kProductDepthBytes, gpu) : 0;
  const int for_b = bank_cycles(shape.n * kProductDepthBytes * spread, gpu);
  const int cycles = std::max(arithmetic, for_a + for_b);
  const int steps = divide_up(cycles, gpu.wgmma.step);
  // Before it starts, it reads any registers that hold A or its metadata, in two cycles each.
  const int from_registers = (shape.a_registers == 1 ? 0 : shape.a_registers) + spread - 1;
  return {.cycles = cycles,
          .cycles_alone = 2 * from_registers + for_a + std::max(arithmetic, for_b),
          .step_cycles = cycles / steps,
          .step_bank_cycles = (for_a + for_b) / steps,
          .has_word_sums = wgmma.type != Type::f16,
          .arithmetic_cycles = arithmetic,
          .bank_cycles = for_a + for_b};
}

Tcgen05Cost tcgen05_cost(const Instruction& instruction, const ProductWork& work,
                         const GpuConfig& gpu) {
  const Tcgen05Config& config = gpu.tcgen05;
  const bool pair = instruction.modifiers.pair;
  Tcgen05Cost cost{.latency = config.latency + (pair ? config.pair_latency : 0)};
  const CopyShape copied = copy_shape(instruction.modifiers.tmem_layout);
  int for_a = bank_cycles(copied.rows * copied.row_bytes, gpu);
  int for_b = 0;
  int arithmetic = 0;
  if (instruction.opcode == Opcode::tcgen05_mma) {
    const TensorConfig& tensor = gpu.datapath.tensor;
    const Type input = work.input(instruction);
    const int blocks = pair ? 2 : 1;
    const int rows = work.m / blocks;
    // Each sub-core computes 32 lanes of tensor memory. With 64 rows, one block leaves half of them
    // idle, whereas a pair gives that half the second half of N.
    const bool splits = pair && rows <= 64;
    arithmetic = narrow<int>(
        divide_up<Cycle>(tensor_steps(kWarpSize, splits ? work.n / 2 : work.n, product_depth(input),
                                      type_rate(input, tensor.rates), tensor),
                         tensor.units));
    const auto& sources = instruction.sources;
    if (sources.size() <= kProductA || sources[kProductA].words == 2)
      for_a =
          bank_cycles(rows * kProductDepthBytes, gpu) + (pair ? rows / 64 * config.pair_gap : 0);
    for_b = bank_cycles(work.n / blocks * kProductDepthBytes, gpu);
    cost.latency += splits ? config.split_latency : 0;
    cost.multiply_adds = std::int64_t{rows} * work.n * product_depth(input);
  }
  const int cycles = std::max({arithmetic, for_a + for_b, config.interval});
  cost.product = {.cycles = cycles,
                  .cycles_alone = for_a + std::max(arithmetic, for_b),
                  .step_cycles = cycles,
                  .step_bank_cycles = for_a + for_b,
                  .arithmetic_cycles = arithmetic,
                  .bank_cycles = for_a + for_b};
  return cost;
}

MmaCost mma_cost(const Instruction& mma, const TensorConfig& tensor) {
  const MatrixShape& shape = mma.shape;
  const Cycle arithmetic =
      divide_up(tensor_steps(mma, shape.m, shape.k, tensor) * tensor_results(mma),
                std::max<Cycle>(1, Cycle{shape.m} * shape.n * tensor.units));
  const int operand_bytes = (shape.a_registers + shape.b_registers) * kWarpSize * 4;
  return {narrow<int>(arithmetic), divide_up(operand_bytes, tensor.operand_bytes_per_cycle)};
}

int pipe_occupancy(const Instruction& instruction, const Datapath& datapath) {
  if (only_joins_queue(instruction)) return 1;
  if (instruction.pipe != Pipe::tensor)
    return pass_cycles(instruction.pipe, datapath) * instruction.passes;
  const MmaCost cost = mma_cost(instruction, datapath.tensor);
  return std::max(cost.arithmetic_cycles, cost.operand_cycles);
}

int result_latency(const Instruction& instruction, const Datapath& datapath) {
  if (only_joins_queue(instruction)) return 1;
  if (instruction.pipe == Pipe::tensor)
    return narrow<int>(Cycle{datapath.tensor.pipeline_depth} +
                       pipe_occupancy(instruction, datapath));
  const PipeConfig& pipe = datapath.pipe(instruction.pipe);
  return pipe.latency + pass_cycles(instruction.pipe, datapath) * (instruction.passes - 1);
}

bool has_variable_latency(const Instruction& instruction) {
  switch (instruction.pipe) {
    case Pipe::memory:
    case Pipe::sfu:
    case Pipe::special:
    case Pipe::constant:
    case Pipe::fp64:
    case Pipe::tensor_memory:
      return true;
    default:
      return instruction.control.write_counter != kNoCounter;
  }
}

std::vector<int> derive_stalls(const Program& program, const Datapath& datapath, bool every_pipe) {
  const std::vector<Instruction>& code = program.instructions;
  std::vector<int> stalls(code.size(), 1);
  std::vector<Cycle> issued(code.size());

  Readiness straight(program, datapath, every_pipe);
  for (std::size_t i = 0; i < code.size(); ++i) {
    if (i > 0) {
      issued[i] = std::max(issued[i - 1] + stalls[i - 1], straight.earliest_issue(code[i]));
      stalls[i - 1] = narrow<int>(issued[i] - issued[i - 1]);
    }
    straight.issue(code[i], issued[i]);
    if (jumps(code[i])) stalls[i] = datapath.pipe(Pipe::branch).latency;
  }

  // A branch also waits for what the code at its target needs.
  Readiness at_branch(program, datapath, every_pipe);
  for (std::size_t i = 0; i < code.size(); ++i) {
    at_branch.issue(code[i], issued[i]);
    if (!jumps(code[i])) continue;
    for (std::size_t j = code[i].target; j < code.size(); ++j) {
      const Cycle without_stall = issued[i] + issued[j] - issued[code[i].target];
      if (without_stall >= at_branch.horizon()) break;
      stalls[i] = narrow<int>(
          std::max<Cycle>(stalls[i], at_branch.earliest_issue(code[j]) - without_stall));
      if (j == i) break;
    }
  }
  return stalls;
}

}  // namespace hgemmsim

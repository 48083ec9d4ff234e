#pragma once

#include <functional>
#include <string>
#include <vector>

#include "sim/config/instruction_cost.hpp"
#include "sim/config/load_config.hpp"
#include "sim/isa/assembly.hpp"
#include "sim/timing/device.hpp"

namespace hgemmsim::timing {

/// Which access an address is wanted for.
struct Site {
  std::uint64_t warp;  ///< Counted over the whole grid.
  std::uint64_t round, pc, lane;
};

/// A kernel for timing tests: every warp runs `body`, unrolled `unroll` times, for `rounds` rounds,
/// and then `tail`. No branch is issued between rounds.
struct Scripted {
  std::string body;
  std::string tail = "exit";
  int unroll = 1, rounds = 1, warps = 1, blocks = 1;
  std::function<std::uint64_t(const Site&)> address = [](const Site& at) { return at.lane * 4; };
  std::uint32_t registers = 32, shared_bytes = 0;
  Isa isa = Isa::ptx;
};

/// Plays a Scripted kernel, with the stall counts that the GPU's compiler would give it.
class ScriptedSource : public TraceSource {
 public:
  ScriptedSource(Scripted kernel, const GpuConfig& gpu) : kernel_(std::move(kernel)) {
    std::string body;
    for (int i = 0; i < kernel_.unroll; ++i) body += kernel_.body + "\n";
    program_ = parse_program(body + kernel_.tail);
    body_size_ = program_.instructions.size() - parse_program(kernel_.tail).instructions.size();
    program_.name = "scripted";
    program_.isa = kernel_.isa;
    program_.registers = kernel_.registers;
    const std::vector<int> stalls = derive_stalls(program_, gpu.compiler_datapath);
    for (std::size_t pc = 0; pc < stalls.size(); ++pc)
      program_.instructions[pc].control.stall = stalls[pc];
    launch_.grid.x = kernel_.blocks;
    launch_.block.x = kernel_.warps * kWarpSize;
    launch_.dynamic_shared_bytes = kernel_.shared_bytes;
  }

  const Program& program() const override { return program_; }
  const Launch& launch() const override { return launch_; }
  std::unique_ptr<BlockTrace> open_block(std::uint64_t block, int /*sm*/) override {
    return std::make_unique<Player>(*this, block);
  }
  void publish() override {}

 private:
  class Player : public BlockTrace {
   public:
    Player(const ScriptedSource& source, std::uint64_t block)
        : source_(source), block_(block), played_(source.kernel_.warps) {}

    void next(int warp, TraceChunk& chunk) override {
      chunk.clear();
      do {
        source_.play(block_ * played_.size() + warp, played_[warp]++, chunk);
      } while (!chunk.finished && chunk.events.size() < kChunkEvents &&
               (chunk.events.back().flags & TraceEvent::arrives) == 0);
    }
    void resolve(int /*warp*/, Cycle /*issued*/) override {}

   private:
    const ScriptedSource& source_;
    std::uint64_t block_;
    std::vector<std::uint64_t> played_;
  };

  void play(std::uint64_t warp, std::uint64_t count, TraceChunk& chunk) const {
    const std::uint64_t round = std::min<std::uint64_t>(count / body_size_, kernel_.rounds - 1);
    const auto pc = static_cast<std::uint32_t>(count - round * body_size_);
    const Instruction& instruction = program_.instructions[pc];
    TraceEvent event{pc, kAllLanes, kAllLanes};
    for (const Address& address : {instruction.address, instruction.copy_to}) {
      if (address.space == Space::none) continue;
      event.flags = TraceEvent::has_addresses;
      LaneAddresses& addresses = chunk.addresses.emplace_back();
      for (std::uint64_t lane = 0; lane < kWarpSize; ++lane)
        addresses[lane] = address.offset + kernel_.address({warp, round, pc, lane});
    }
    if (instruction.opcode == Opcode::bar_sync) {
      event.flags = TraceEvent::arrives;
      // bar.sync with a register: each warp goes to a barrier of its own.
      const Operand& barrier = instruction.sources[0];
      event.value = barrier.kind == Operand::Kind::reg ? warp : barrier.value;
    }
    chunk.events.push_back(event);
    chunk.finished = pc + 1 == program_.instructions.size();
  }

  Scripted kernel_;
  Program program_;
  Launch launch_;
  std::uint64_t body_size_;
};

/// The H100 with free instruction fetch and jumps and a steady clock, so that a unit's own cycles
/// stand out.
inline GpuConfig bare_gpu(std::vector<std::string> settings = {},
                          const std::string& name = "h100") {
  settings.insert(settings.begin(),
                  {"fetch.miss_latency=0", "fetch.miss_interval=0", "fetch.gpc_miss_interval=0",
                   "fetch.cold_latency=0", "fetch.cold_constant_latency=0", "clocks.pinned=true",
                   "sm.branch_latency=0"});
  return load_gpu(name, settings);
}

inline Statistics time_kernel(const Scripted& kernel, const GpuConfig& gpu, int threads = 1) {
  ScriptedSource source(kernel, gpu);
  return Device(gpu).run(source, {.threads = threads});
}

/// What one more copy of the body costs in the steady state: the time of twice as many, less
/// theirs.
inline double cycles_per_body(Scripted kernel, const GpuConfig& gpu) {
  constexpr int kCopies = 96;
  kernel.unroll = kCopies;
  const Cycle once = time_kernel(kernel, gpu).cycles;
  kernel.unroll = 2 * kCopies;
  return static_cast<double>(time_kernel(kernel, gpu).cycles - once) / kCopies / kernel.rounds;
}

inline std::uint64_t stall_cycles(const Statistics& statistics, Stall reason) {
  return statistics.warp_cycles[static_cast<int>(reason)];
}

}  // namespace hgemmsim::timing

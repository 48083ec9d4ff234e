#include "sim/sampling/address_stream.hpp"

#include <algorithm>

#include "sim/base/error.hpp"
#include "sim/sampling/global_accesses.hpp"

namespace hgemmsim::sampling {

AccessTable::AccessTable(const std::vector<AccessProfile>& accesses)
    : indices_(accesses.size(), kNone) {
  for (std::uint32_t pc = 0; pc < accesses.size(); ++pc) {
    const int warp = accesses[pc].warp;
    if (warp < 0) continue;
    indices_[pc] = static_cast<int>(pcs_.size());
    pcs_.push_back(pc);
    warp_of_.push_back(warp);
    if (std::ranges::count(warps_, warp) == 0) warps_.push_back(warp);
  }
}

std::vector<std::vector<functional::LoopJump>> find_jumps(functional::IndependentWarp& runner,
                                                          const AccessTable& table,
                                                          std::uint64_t block,
                                                          std::uint64_t max_instructions) {
  std::vector<std::vector<functional::LoopJump>> jumps(runner.slice().launch().warps_per_block());
  std::vector<double> executions(runner.slice().program().instructions.size());
  for (const int warp : table.warps()) {
    runner.start(block, warp);
    for (PeriodicLoop& loop : find_loops(runner, executions, max_instructions).loops) {
      if (loop.jump.periods > 0) jumps[warp].push_back(std::move(loop.jump));
    }
  }
  return jumps;
}

void record_addresses(functional::IndependentWarp& runner, const AccessTable& table,
                      std::uint64_t block, std::span<const std::vector<functional::LoopJump>> jumps,
                      std::uint64_t max_instructions, AddressStream& stream) {
  stream.addresses.resize(table.size());
  for (std::vector<std::uint64_t>& addresses : stream.addresses) addresses.clear();
  stream.is_complete = true;
  stream.instructions = 0;
  TraceChunk chunk;
  for (const int warp : table.warps()) {
    const auto record = [&](std::uint32_t pc, std::uint64_t address) {
      const int access = table.index_of(pc);
      if (access != AccessTable::kNone && table.warp_of(access) == warp)
        stream.addresses[access].push_back(address);
    };
    runner.start(block, warp,
                 jumps.empty() ? std::span<const functional::LoopJump>() : jumps[warp]);
    std::uint64_t instructions = 0;
    try {
      for (chunk.finished = false; !chunk.finished && instructions < max_instructions;) {
        runner.next(chunk);
        instructions += chunk.events.size();
        for_each_first_address(runner.slice().program(), chunk, record);
      }
    } catch (const KernelFault&) {
      // The jumps were made for another block, so this need not be a fault of the kernel.
      chunk.finished = false;
    }
    stream.is_complete &= chunk.finished;
    stream.instructions = std::max(stream.instructions, instructions);
  }
}

}  // namespace hgemmsim::sampling

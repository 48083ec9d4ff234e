#include "sim/config/keys.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "sim/isa/cluster.hpp"

namespace hgemmsim {
namespace {

constexpr double kMiB = 1 << 20;
constexpr double kLongWait = 1'000'000;

template <class Enum>
Choice one_of(Enum& field, std::vector<std::string> names) {
  return {std::move(names),
          [&field](const std::vector<int>& chosen) { field = static_cast<Enum>(chosen[0]); },
          [&field] { return std::vector{static_cast<int>(field)}; }};
}

template <class Enum>
Choice some_of(std::vector<Enum>& field, std::vector<std::string> names) {
  const auto assign = [&field](const std::vector<int>& chosen) {
    field.clear();
    for (const int index : chosen) field.push_back(static_cast<Enum>(index));
  };
  const auto chosen = [&field] {
    std::vector<int> indices(field.size());
    std::ranges::transform(field, indices.begin(), [](Enum one) { return static_cast<int>(one); });
    return indices;
  };
  return {std::move(names), assign, chosen, true};
}

// clang-format off
std::vector<Key> chip_keys(GpuConfig& g) {
  using enum Unit;
  return {
    {"isa.target", &g.isa.target, none, 0, 0, "What kernels are compiled for: sm_75, sm_80, sm_86, sm_89 or sm_90a, or compute_75 and the like for PTX alone"},
    {"isa.features", some_of(g.isa.features, {kFeatureNames.begin(), kFeatureNames.end()}), none, 0, 0, "Optional instructions that the hardware has"},
    {"isa.scheduled_for", &g.isa.scheduled_for, none, 0, 0, "The file of configs/compilers with the latencies that the compiler assumes for this target"},
    {"clocks.sm", &g.clocks.sm_mhz, mhz, 10, 100'000, "Clock of the SMs"},
    {"clocks.pinned", &g.clocks.pinned, none, 0, 0, "Whether the SMs keep that clock whatever they do"},
    {"clocks.tensor_drop", &g.clocks.tensor_drop, none, 0, 0.5, "Share by which a GPC steps its clock down while it uses tensor cores"},
    {"clocks.tensor_hold", &g.clocks.tensor_hold, cycles, 0, kLongWait, "Without tensor work, after which it steps up again"},
    {"clocks.switch_drop", &g.clocks.switch_drop, none, 0, 0.5, "Share by which the clock dips after each step"},
    {"clocks.switch_time", &g.clocks.switch_time, cycles, 0, kLongWait, "For which it dips"},
    {"clocks.load_drop", &g.clocks.load_drop, none, 0, 0.5, "Share by which all clocks sink at the tensor cores' peak; it goes with the square of their load"},
    {"clocks.load_time", &g.clocks.load_time, cycles, 0, kLongWait, "Over which that load is averaged"},
    {"clocks.l2", &g.clocks.l2_mhz, mhz, 10, 100'000, "Clock of L2 and the crossbar"},
    {"clocks.dram", &g.clocks.dram_mhz, mhz, 10, 100'000, "Memory clock; the bus carries two transfers a cycle"},
    {"launch.overhead", &g.launch.overhead, cycles, 0, kLongWait, "Time outside the blocks' run for a launch on its own"},
    {"launch.back_to_back_overhead", &g.launch.back_to_back_overhead, cycles, 0, kLongWait, "The same in a queue of launches"},
    {"launch.block_latency", &g.launch.block_latency, cycles, 1, kLongWait, "From a block's end until its successor can start"},
    {"launch.block_interval", &g.launch.block_interval, cycles, 0, kLongWait, "Between two blocks leaving the dispatcher"},
    {"launch.warp_interval", &g.launch.warp_interval, cycles, 0, 10'000, "Between two warps starting on one SM"},
  };
}

std::vector<Key> sm_keys(SmConfig& sm) {
  using enum Unit;
  return {
    {"sm.count", &sm.count, none, 1, 4096, "Streaming multiprocessors"},
    {"sm.gpcs", &sm.gpcs, none, 1, 256, "Groups of SMs that share a crossbar port and a clock"},
    {"sm.spare_count", &sm.spare_count, none, 0, 4096, "SMs of one GPC that take a grid's first blocks, and no cluster of more than two"},
    {"sm.sub_cores", &sm.sub_cores, none, 1, 16, "Warp schedulers in an SM, each with its own registers and pipes"},
    {"sm.max_warps", &sm.max_warps, none, 1, 1024, "Warps resident on an SM"},
    {"sm.max_blocks", &sm.max_blocks, none, 1, 256, "Blocks resident on an SM"},
    {"sm.max_block_threads", &sm.max_block_threads, none, 32, 1024, "Threads in a block"},
    {"sm.registers", &sm.registers, none, 256, 16 * kMiB, "32-bit registers in an SM"},
    {"sm.register_allocation", &sm.register_allocation, none, 1, 8192, "A warp's registers are rounded up to a multiple of this"},
    {"sm.register_banks", &sm.register_banks, none, 1, 8, "Banks of a sub-core's register file, each reading one register a cycle"},
    {"sm.register_read_window", &sm.register_read_window, cycles, 1, 64, "An instruction's reads must fit this window, or the next one waits"},
    {"sm.reuse_cache", &sm.reuse_cache, none, 0, 0, "Whether operands marked .reuse spare the next instruction a read"},
    {"sm.scheduler", one_of(sm.scheduler, {"loose_round_robin", "greedy_oldest", "greedy_youngest", "greedy_oldest_block", "two_level"}), none, 0, 0, "How a sub-core chooses among its ready warps"},
    {"sm.two_level_active_warps", &sm.two_level_active_warps, none, 1, 64, "Warps in the two_level scheduler's active set"},
    {"sm.divergence", one_of(sm.divergence, {"stack", "independent"}), none, 0, 0, "A reconvergence stack at post-dominators, or independent thread scheduling"},
    {"sm.branch_latency", &sm.branch_latency, cycles, 0, 10'000, "Added to the stall count when a warp jumps"},
    {"sm.barrier_latency", &sm.barrier_latency, cycles, 1, 10'000, "From the last arrival at a barrier until its warps may issue"},
    {"sm.barrier_interval", &sm.barrier_interval, cycles, 0, 10'000, "Between two warps' arrivals being counted"},
  };
}

std::vector<Key> datapath_keys(Datapath& path) {
  using enum Unit;
  struct Named { Pipe pipe; const char* name; const char* work; };
  std::vector<Key> keys;
  for (const auto& [pipe, name, work] : {
           Named{Pipe::alu, "alu", "integer and logic instructions"}, {Pipe::fp32, "fp32", "single-precision arithmetic"},
           {Pipe::imad, "imad", "integer multiply-adds"}, {Pipe::fp16, "fp16", "half-precision arithmetic"},
           {Pipe::fp16_mma, "fp16_mma", "HFMA2.MMA"}, {Pipe::fp64, "fp64", "double-precision arithmetic"},
           {Pipe::sfu, "sfu", "special functions and conversions"}, {Pipe::uniform, "uniform", "uniform instructions"},
           {Pipe::branch, "branch", "branches and barriers"}, {Pipe::special, "special", "special-register reads"},
           {Pipe::constant, "constant", "constant loads"}}) {
    PipeConfig& config = path.pipes[static_cast<int>(pipe)];
    keys.push_back({fmt::format("pipes.{}.interval", name), &config.interval, cycles, 1, 1000, fmt::format("Between two {} in a sub-core", work)});
    keys.push_back({fmt::format("pipes.{}.latency", name), &config.latency, cycles, 1, 1000, "From issue until a dependent instruction may issue"});
    keys.push_back({fmt::format("pipes.{}.port", name), &config.port, none, 0, kPortCount - 1, "Pipes on one port are not busy at once"});
  }
  TensorConfig& tensor = path.tensor;
  keys.insert(keys.end(), {
    {"pipes.cross_pipe_latency", &path.cross_pipe_latency, cycles, 0, 100, "Added to a latency when another pipe reads the result"},
    {"pipes.predicate_latency", &path.predicate_latency, cycles, 0, 100, "Added to a latency when the result guards an instruction"},
    {"tensor.units", &tensor.units, none, 0, 64, "Tensor cores in a sub-core"},
    {"tensor.m", &tensor.m, none, 1, 64, "Rows of the multiply-add that a tensor core does each cycle"},
    {"tensor.n", &tensor.n, none, 1, 64, "Its columns"},
    {"tensor.k", &tensor.k, none, 1, 64, "Its depth"},
    {"tensor.operand_bytes_per_cycle", &tensor.operand_bytes_per_cycle, bytes_per_cycle, 4, 65'536, "Rate at which A and B arrive from the registers"},
    {"tensor.pipeline_depth", &tensor.pipeline_depth, cycles, 1, 1000, "From an instruction's last step until its result can be used"},
    {"tensor.port", &path.pipes[static_cast<int>(Pipe::tensor)].port, none, 0, kPortCount - 1, "As for a pipe"},
    {"tensor.products_per_sum", &tensor.arithmetic.products_per_sum, none, 1, 16, "Products that are added exactly before one rounding"},
    {"tensor.fraction_bits", &tensor.arithmetic.fraction_bits, bits, 10, 25, "Bits kept of each term, below the largest term's exponent"},
    {"tensor.f16_exponent_floor", &tensor.arithmetic.f16_exponent_floor, none, -48, 0, "Least alignment exponent with a half-precision result"},
    {"lsu.interval", &path.pipes[static_cast<int>(Pipe::memory)].interval, cycles, 1, 1000, "Between two memory instructions leaving a sub-core's queue"},
  });
  return keys;
}

std::vector<Key> sm_memory_keys(GpuConfig& g) {
  using enum Unit;
  return {
    {"lsu.sub_core_queue", &g.lsu.sub_core_queue, none, 1, 1024, "Memory instructions waiting in a sub-core"},
    {"lsu.sm_queue", &g.lsu.sm_queue, none, 1, 1024, "Memory instructions waiting for the SM's banks and tags"},
    {"lsu.operand_bytes_per_cycle", &g.lsu.operand_bytes_per_cycle, bytes_per_cycle, 4, 65'536, "Rate at which a sub-core sends addresses and store data"},
    {"lsu.release_latency", &g.lsu.release_latency, cycles, 1, 10'000, "From sending operands until their registers may be written again"},
    {"lsu.wavefront_interval", &g.lsu.wavefront_interval, cycles, 1, 1000, "Between two wavefronts of one sub-core"},
    {"fetch.cache_size", &g.fetch.cache_bytes, bytes, 128, 16 * kMiB, "An SM's instruction cache"},
    {"fetch.miss_latency", &g.fetch.miss_latency, cycles, 0, kLongWait, "To fill one of its lines of 128 bytes"},
    {"fetch.miss_interval", &g.fetch.miss_interval, cycles, 0, 10'000, "Between two such fills"},
    {"fetch.gpc_miss_interval", &g.fetch.gpc_miss_interval, cycles, 0, 10'000, "The same over all of a GPC's SMs that hold blocks"},
    {"fetch.prefetch_lines", &g.fetch.prefetch_lines, none, 0, 256, "Lines fetched ahead of a warp"},
    {"fetch.constant_size", &g.fetch.constant_bytes, bytes, 128, 16 * kMiB, "An SM's constant cache"},
    {"fetch.constant_miss_latency", &g.fetch.constant_miss_latency, cycles, 0, kLongWait, "To fill one of its lines"},
    {"shared.banks", &g.shared.banks, none, 1, 256, "Banks of four bytes in the array that shared memory and L1 use"},
    {"shared.latency", &g.shared.latency, cycles, 1, 10'000, "From a load's last wavefront until its value can be used"},
    {"shared.carve_outs", &g.shared.carve_outs, bytes, 0, 16 * kMiB, "The sizes that shared memory may take out of l1.size"},
    {"shared.max_block_size", &g.shared.max_block_bytes, bytes, 0, 16 * kMiB, "Shared memory that one block may ask for"},
    {"shared.reserved_block_size", &g.shared.reserved_block_bytes, bytes, 0, 65'536, "Shared memory that the system takes for each block"},
    {"shared.allocation", &g.shared.allocation, bytes, 1, 65'536, "A block's shared memory is rounded up to a multiple of this"},
    {"l1.size", &g.l1.bytes, bytes, 1024, 32 * kMiB, "L1 and shared memory together"},
    {"l1.ways", &g.l1.ways, none, 1, 256, "Lines of 128 bytes in a set"},
    {"l1.latency", &g.l1.latency, cycles, 1, 10'000, "As shared.latency, for a global load"},
    {"l1.tags_per_cycle", &g.l1.tags_per_cycle, none, 1, 32, "Lines looked up in a cycle"},
    {"l1.max_miss_sectors", &g.l1.max_miss_sectors, none, 1, 65'536, "Sectors awaited from L2 at which lookups stop"},
    {"l1.max_store_sectors", &g.l1.max_store_sectors, none, 1, 65'536, "Sectors of unacknowledged stores at which lookups stop"},
  };
}

std::vector<Key> memory_keys(GpuConfig& g) {
  using enum Unit;
  return {
    {"crossbar.latency", &g.crossbar.latency, cycles, 1, kLongWait, "From an SM to its nearest L2 slice, and again back"},
    {"crossbar.latency_spread", &g.crossbar.latency_spread, cycles, 0, kLongWait, "Added to the round trip to the farthest slice of its partition"},
    {"crossbar.merged_reads", &g.crossbar.merged_reads, none, 1, 4096, "Reads of one line by SMs of one GPC that a single answer from L2 can serve"},
    {"crossbar.sm_queue", &g.crossbar.sm_queue, cycles, 0, kLongWait, "Backlog at an SM's outgoing port at which L1 stops"},
    {"crossbar.sm_read_bytes_per_cycle", &g.crossbar.sm_read_bytes_per_cycle, bytes_per_cycle, 1, 65'536, "Rate into one SM"},
    {"crossbar.sm_write_bytes_per_cycle", &g.crossbar.sm_write_bytes_per_cycle, bytes_per_cycle, 1, 65'536, "Rate out of one SM; a read request or a byte mask counts as 32 bytes"},
    {"crossbar.gpc_read_bytes_per_cycle", &g.crossbar.gpc_read_bytes_per_cycle, bytes_per_l2_cycle, 1, kMiB, "Rate into one GPC"},
    {"crossbar.gpc_write_bytes_per_cycle", &g.crossbar.gpc_write_bytes_per_cycle, bytes_per_l2_cycle, 1, kMiB, "Rate out of one GPC"},
    {"l2.size", &g.l2.bytes, bytes, 1024, 4096 * kMiB, "All slices together"},
    {"l2.partitions", &g.l2.partitions, none, 1, 16, "Parts of L2; each serves its own GPCs and keeps copies of the others' lines"},
    {"l2.slices", &g.l2.slices, none, 1, 4096, "Slices in all partitions together"},
    {"l2.ways", &g.l2.ways, none, 1, 64, "Lines of 128 bytes in a set"},
    {"l2.latency", &g.l2.latency, l2_cycles, 1, kLongWait, "Of a hit in a slice"},
    {"l2.slice_bytes_per_cycle", &g.l2.slice_bytes_per_cycle, bytes_per_l2_cycle, 1, 65'536, "Rate of one slice"},
    {"l2.link_latency", &g.l2.link_latency, l2_cycles, 0, kLongWait, "From one partition to another, and again back"},
    {"l2.link_bytes_per_cycle", &g.l2.link_bytes_per_cycle, bytes_per_l2_cycle, 1, kMiB, "Rate into one partition from the others"},
    {"dram.size", &g.dram.bytes, bytes, kMiB, kMiB * kMiB, "Memory that a whole program may allocate"},
    {"dram.channels", &g.dram.channels, none, 1, 4096, "Independent channels"},
    {"dram.bus_width", &g.dram.bus_bits, bits, 8, kMiB, "All channels together"},
    {"dram.banks", &g.dram.banks, none, 1, 1024, "Banks in a channel"},
    {"dram.row_size", &g.dram.row_bytes, bytes, 128, kMiB, "A bank's row buffer"},
    {"dram.interleave", &g.dram.interleave_bytes, bytes, 128, kMiB, "Consecutive bytes that lie in one channel"},
    {"dram.burst_size", &g.dram.burst_bytes, bytes, 32, 128, "The least that is read at once"},
    {"dram.queue", &g.dram.queue, none, 1, 4096, "Requests that a channel holds and may reorder"},
    {"dram.latency", &g.dram.latency, dram_cycles, 1, kLongWait, "Of a read from an open row, controller included"},
    {"dram.activate", &g.dram.activate, dram_cycles, 0, kLongWait, "To open a row"},
    {"dram.precharge", &g.dram.precharge, dram_cycles, 0, kLongWait, "To close a row"},
    {"dram.turnaround", &g.dram.turnaround, dram_cycles, 0, kLongWait, "Bus time lost each time a queue's worth of writes is drained"},
    {"dram.refresh_interval", &g.dram.refresh_interval, dram_cycles, 1, kLongWait, "Between two refreshes of a channel"},
    {"dram.refresh_time", &g.dram.refresh_time, dram_cycles, 0, kLongWait, "For which a refresh stops the channel"},
    {"dram.refresh_group", &g.dram.refresh_group, none, 1, 4096, "Channels that refresh together; the groups take turns"},
    {"dram.refresh_quiet", &g.dram.refresh_quiet, dram_cycles, 0, kLongWait, "Idle time for which a channel waits before it refreshes, until the next is due"},
  };
}

std::vector<Key> host_keys(HostConfig& host) {
  using enum Unit;
  return {
    {"host.to_device_rate", &host.to_device_gb_per_s, gb_per_s, 0.01, 100'000, "Of a whole program's copy from pinned host memory"},
    {"host.from_device_rate", &host.from_device_gb_per_s, gb_per_s, 0.01, 100'000, "Of its copy to pinned host memory"},
    {"host.duplex_rate", &host.duplex_gb_per_s, gb_per_s, 0.01, 200'000, "Of both directions together"},
    {"host.pageable_rate", &host.pageable_gb_per_s, gb_per_s, 0.01, 100'000, "Of a copy from or to host memory that is not pinned"},
    {"host.copy_latency", &host.copy_latency_ns, nanoseconds, 0, kLongWait, "Added to each copy over the link; the host takes as long to queue a copy or a fill"},
    {"host.event_time", &host.event_ns, nanoseconds, 0, kLongWait, "That the host takes to queue an event, and a stream to record one with a time"},
    {"host.call_time", &host.call_ns, nanoseconds, 0, kLongWait, "That the host takes to queue a kernel or a graph"},
    {"host.wake_latency", &host.wake_ns, nanoseconds, 0, kLongWait, "From the end of queued work until a host that waits for it goes on"},
  };
}

std::vector<Key> asynchronous_keys(GpuConfig& g) {
  using enum Unit;
  return {
    {"mbarrier.poll_interval", &g.mbarrier.poll_interval, cycles, 1, 10'000, "Between two looks that a sleeping try_wait takes at its barrier", Feature::mbarrier},
    {"mbarrier.time_limit", &g.mbarrier.time_limit, cycles, 1, kLongWait, "After which a try_wait gives up", Feature::mbarrier},
    {"tma.latency", &g.tma.latency, cycles, 1, kLongWait, "From a bulk copy's issue until its first line is asked for", Feature::tma},
    {"tma.interval", &g.tma.interval, cycles, 1, kLongWait, "From the start of a tensor copy until an SM can start another copy", Feature::tma},
    {"tma.lines_per_cycle", &g.tma.lines_per_cycle, none, 0.01, 64, "Rate at which it asks for the lines of 128 bytes that each row touches", Feature::tma},
    {"wgmma.latency", &g.wgmma.latency, cycles, 1, 10'000, "From a wgmma's last step until a warp that waits for it may issue", Feature::wgmma},
    {"wgmma.queue", &g.wgmma.queue, none, 1, 64, "Unfinished wgmma instructions in a sub-core at which a warp stalls", Feature::wgmma},
    {"cluster.max_blocks", &g.cluster.max_blocks, none, 1, kMostClusterBlocks, "Blocks in a cluster", Feature::clusters},
    {"cluster.latency", &g.cluster.latency, cycles, 1, 10'000, "Added to an access to another block's shared memory, and to the cluster barrier", Feature::clusters},
  };
}

std::vector<Key> energy_keys(EnergyConfig& e) {
  using enum Unit;
  std::vector<Key> keys = {
    {"energy.idle_power", &e.idle_watts, watts, 0, 100'000, "Drawn by the board at its full clocks with nothing to do"},
    {"energy.busy_cycle", &e.busy_cycle, picojoules, 0, 1'000'000, "For each cycle in which a sub-core holds a warp"},
    {"energy.instruction", &e.instruction, picojoules, 0, 1'000'000, "For each warp instruction"},
    {"energy.register_access", &e.register_access, picojoules, 0, 1'000'000, "For each register that a warp reads or writes, with the arithmetic on it"},
    {"energy.tensor_multiply_add", &e.tensor_multiply_add, picojoules, 0, 1'000'000, "For each multiply-add of the tensor cores"},
    {"energy.wavefront", &e.wavefront, picojoules, 0, 1'000'000, "For each cycle in which the banks of shared memory and L1 are busy"},
    {"energy.l2_sector", &e.l2_sector, picojoules, 0, 1'000'000, "For each sector that passes between an SM and L2"},
    {"energy.dram_byte", &e.dram_byte, picojoules, 0, 1'000'000, "For each byte read from DRAM or written to it"},
  };
  for (Key& key : keys) key.optional = true;
  return keys;
}
// clang-format on

}  // namespace

std::vector<Key> keys_of(GpuConfig& gpu) {
  std::vector<Key> keys;
  for (const auto& group :
       {chip_keys(gpu), sm_keys(gpu.sm), datapath_keys(gpu.datapath), sm_memory_keys(gpu),
        memory_keys(gpu), host_keys(gpu.host), asynchronous_keys(gpu)})
    keys.insert(keys.end(), group.begin(), group.end());
  std::ranges::move(energy_keys(gpu.energy), std::back_inserter(keys));
  return keys;
}

}  // namespace hgemmsim

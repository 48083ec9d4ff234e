// Launches, function attributes and occupancy.
#include <fmt/format.h>

#include "sim/cuda/calls/limits.hpp"
#include "sim/cuda/calls/work_of.hpp"
#include "sim/isa/launch_directives.hpp"

namespace hgemmsim::cuda {
namespace {

struct LaunchExtras {
  std::optional<Dim3> cluster;
  std::optional<int> priority;
  bool is_cooperative = false;
};

LaunchExtras read_attributes(Call& call, const LaunchRequest& request) {
  using Id = LaunchAttribute::Id;
  LaunchExtras extras;
  for (const auto& [id, value] :
       call.client.read_array<LaunchAttribute>(request.attributes, request.attribute_count)) {
    if (id == Id::cluster && (value[0] | value[1] | value[2]) != 0)
      extras.cluster = {value[0], value[1], value[2]};
    if (id == Id::priority)
      extras.priority = std::clamp(static_cast<int>(value[0]), kGreatestPriority, 0);
    if (id == Id::cooperative) extras.is_cooperative = value[0] != 0;
    // The other launch attributes are hints, or permit an overlap that need not happen.
    if (id == Id::programmatic_event || id == Id::completion_event || id == Id::updatable_node ||
        id > Id::preferred_carve_out)
      unsupported(fmt::format("launch attribute {}", static_cast<int>(id)));
  }
  return extras;
}

LaunchRequest read_request(Call& call, Address address) {
  auto request = call.client.read<LaunchRequest>(address);
  if (call.is_driver) request.shared_bytes &= UINT32_MAX;
  return request;
}

int dynamic_shared_limit(const GpuConfig& gpu, Function& function) {
  const int fixed = function.program().static_shared_bytes;
  return function.max_dynamic_shared_bytes.value_or(std::max(default_shared_limit(gpu) - fixed, 0));
}

int max_block_threads(const GpuConfig& gpu, const Program& program) {
  if (program.directives.block) {
    // The driver does not count .reqntid as a limit.
    return max_block_threads(gpu, {.registers = program.registers});
  }
  Launch launch{
      .block = {program.max_threads != 0 ? program.max_threads : gpu.sm.max_block_threads}};
  while (launch.block.x > 0 && resident_blocks(gpu, program, launch) == 0)
    launch.block.x = (launch.block.x - 1) / kWarpSize * kWarpSize;
  return launch.block.x;
}

/// The cluster shape that the code or the function's attributes require, if any.
std::optional<Dim3> required_cluster(Function& function) {
  if (function.program().directives.has_cluster_size) return function.program().cluster;
  if (function.required_cluster[0] == 0) return std::nullopt;
  return std::bit_cast<Dim3>(function.required_cluster);
}

std::uint32_t largest_cluster(const GpuConfig& gpu, const Function& function) {
  const std::uint32_t most = gpu.isa.has(Feature::clusters) ? gpu.cluster.max_blocks : 1;
  return function.allows_large_clusters ? most : std::min(most, kLargestPortableCluster);
}

Launch shape_of(Function& function, const LaunchRequest& request, const LaunchExtras& extras) {
  const std::optional<Dim3> required = required_cluster(function);
  if (required && extras.cluster && required != extras.cluster)
    throw Failure{Error::invalid_cluster_size, "the kernel requires another cluster size"};
  return {request.grid,
          request.block,
          static_cast<std::uint32_t>(std::min<std::uint64_t>(request.shared_bytes, INT32_MAX)),
          {},
          extras.cluster.value_or(required.value_or(Dim3{})),
          extras.is_cooperative};
}

/// Applies the kernel's launch directives to the grid and block from shape_of().
void apply_directives(Function& function, const LaunchExtras& extras, Launch& launch) try {
  const bool has_cluster = extras.cluster || required_cluster(function);
  apply_launch_directives(function.program(),
                          has_cluster ? std::optional(launch.cluster) : std::nullopt, launch);
} catch (const ClusterSizeError& error) {
  throw Failure{Error::invalid_cluster_size, error.what()};
} catch (const InputError& error) {
  throw Failure{Error::invalid_value, error.what()};
}

void check_shape(const GpuConfig& gpu, Function& function, const Launch& launch) {
  const auto demand = [&](bool holds, Error error, const std::string& rule) {
    if (!holds) throw Failure{error, fmt::format("{}: {}", short_kernel_name(function.name), rule)};
  };
  const Dim3& grid = launch.grid;
  const Dim3& block = launch.block;
  const Dim3& cluster = launch.cluster;
  const Program& program = function.program();
  demand(grid.x - 1 < kLargestGrid.x && grid.y - 1 < kLargestGrid.y && grid.z - 1 < kLargestGrid.z,
         Error::invalid_value,
         "a grid must have 1 to 2^31 - 1 blocks along x, and 1 to 65,535 along y and z");
  const std::uint32_t threads = std::min<std::uint32_t>(
      gpu.sm.max_block_threads, program.max_threads != 0 ? program.max_threads : UINT32_MAX);
  demand(block.x <= threads && block.y <= threads && block.z <= kLargestBlockDepth &&
             block.count() - 1 < threads,
         Error::invalid_value,
         fmt::format("a block must have 1 to {} threads, and at most {} along z", threads,
                     kLargestBlockDepth));
  demand(std::cmp_less_equal(launch.dynamic_shared_bytes, dynamic_shared_limit(gpu, function)),
         Error::invalid_value,
         fmt::format("{} bytes of dynamic shared memory are over its "
                     "cudaFuncAttributeMaxDynamicSharedMemorySize of {}",
                     launch.dynamic_shared_bytes, dynamic_shared_limit(gpu, function)));
  try {
    compute_occupancy(gpu, program, launch);
  } catch (const InputError& error) {
    throw Failure{Error::launch_out_of_resources, error.what()};
  }
  const bool divides = cluster.count() != 0 && grid.x % cluster.x == 0 && grid.y % cluster.y == 0 &&
                       grid.z % cluster.z == 0;
  demand(divides && cluster.count() <= largest_cluster(gpu, function) &&
             resident_blocks(gpu, program, launch) != 0,
         Error::invalid_cluster_size,
         fmt::format("a cluster must divide the grid, fit in a GPC and have at most {} blocks",
                     largest_cluster(gpu, function)));
  demand(!launch.is_cooperative || grid.count() <= resident_blocks(gpu, program, launch),
         Error::cooperative_launch_too_large, "the GPU cannot hold all its blocks at once");
}

/// `extra` is a list of pairs that ends at a 0. The key 1 gives the packed arguments, and 2 their
/// size.
void read_packed_arguments(Client& client, Address extra, std::vector<std::byte>& arguments) {
  std::array<Address, 3> values{};
  for (Word key = 0; (key = client.read<Word>(extra)) != 0; extra += 2 * sizeof key) {
    require(key < values.size());
    values[key] = client.read<Address>(extra + sizeof key);
  }
  require(client.read<std::uint64_t>(values[2]) >= arguments.size(),
          Error::launch_out_of_resources);
  client.read_bytes(values[1], arguments);
}

void read_kernel_arguments(Client& client, const Program& program, Address pointers, Address extra,
                           Launch& launch) {
  const std::vector<Parameter>& parameters = program.parameters;
  if (parameters.empty()) return;
  launch.arguments.resize(parameters.back().offset + parameters.back().bytes);
  require((pointers == 0) != (extra == 0));
  if (extra != 0) return read_packed_arguments(client, extra, launch.arguments);
  const std::vector<Address> places = client.read_array<Address>(pointers, parameters.size());
  for (std::size_t i = 0; i < places.size(); ++i)
    client.read_bytes(
        places[i], std::span(launch.arguments).subspan(parameters[i].offset, parameters[i].bytes));
}

void submit_kernel(Call& call, Stream& stream, KernelWork work, bool is_cooperative) {
  if (!call.is_driver && stream.gpu != call.device())
    throw Failure{Error::invalid_resource_handle,
                  "its stream belongs to another GPU than the current one"};
  work.launch.is_cooperative = is_cooperative;
  if (is_cooperative) check_shape(call.gpu, *work.function, work.launch);
  call.streams.submit(stream, std::move(work));
}

template <bool kCooperative>
void launch_by_driver(Call& call, Handle function, unsigned grid_x, unsigned grid_y,
                      unsigned grid_z, unsigned x, unsigned y, unsigned z, unsigned shared_bytes,
                      Stream& stream, Address arguments, Address extra) {
  const LaunchRequest request{{grid_x, grid_y, grid_z}, {x, y, z}, shared_bytes};
  // The cooperative call has no `extra`.
  submit_kernel(call, stream,
                kernel_of(call, function, request, arguments, kCooperative ? 0 : extra),
                kCooperative);
}

template <bool kCooperative>
void launch_kernel(Call& call, Handle function, Dim3 grid, Dim3 block, Address arguments,
                   std::uint64_t shared_bytes, Stream& stream) {
  submit_kernel(call, stream, kernel_of(call, function, {grid, block, shared_bytes}, arguments),
                kCooperative);
}

void launch_by_request(Call& call, Address address, Handle function, Address arguments,
                       Address extra) {
  const LaunchRequest request = read_request(call, address);
  call.streams.submit(call.stream(request.stream),
                      kernel_of(call, function, request, arguments, call.is_driver ? extra : 0));
}

FunctionAttributes function_attributes(const GpuConfig& gpu, Function& function) {
  const Program& program = function.program();
  const auto constants = program.constant_banks.find(kConstantVariableBank);
  const std::optional<Dim3> cluster = required_cluster(function);
  return {
      .shared_bytes = program.static_shared_bytes,
      .constant_bytes = constants == program.constant_banks.end() ? 0 : constants->second.size(),
      .local_bytes = program.local_bytes,
      .max_threads = max_block_threads(gpu, program),
      .registers = static_cast<int>(program.registers),
      .ptx_version = function.module->source_version(),
      .binary_version =
          program.isa == Isa::sass ? function.module->running().version : compute_capability(gpu),
      .max_dynamic_shared_bytes = dynamic_shared_limit(gpu, function),
      .preferred_carve_out = function.preferred_carve_out,
      .needs_cluster = program.directives.needs_cluster ? 1 : 0,
      .cluster = cluster ? std::bit_cast<std::array<int, 3>>(*cluster) : std::array<int, 3>{},
      .cluster_policy = function.cluster_policy,
      .allows_large_clusters = function.allows_large_clusters ? 1 : 0};
}

/// The value of a CUfunction_attribute.
void get_function_attribute(Call& call, Out<int> value, unsigned attribute, Function& function) {
  const FunctionAttributes f = function_attributes(call.gpu, function);
  const auto size = [](std::uint64_t bytes) { return static_cast<int>(bytes); };
  const std::array values = {
      f.max_threads,         size(f.shared_bytes), size(f.constant_bytes),
      size(f.local_bytes),   f.registers,          f.ptx_version,
      f.binary_version,      f.cache_mode,         f.max_dynamic_shared_bytes,
      f.preferred_carve_out, f.needs_cluster,      f.cluster[0],
      f.cluster[1],          f.cluster[2],         f.allows_large_clusters,
      f.cluster_policy};
  require(attribute < values.size());
  value.set(values[attribute]);
}

void set_function_attribute(Call& call, Function& function, int attribute, int value) {
  enum : std::uint8_t {
    dynamic_shared = 8,
    carve_out,
    cluster_x = 11,
    cluster_z = 13,
    large_clusters,
    policy
  };
  if (attribute == dynamic_shared) {
    const int most = call.gpu.shared.max_block_bytes - function.program().static_shared_bytes;
    if (value < 0 || value > most)
      throw Failure{
          Error::invalid_value,
          fmt::format("shared.max_block_size leaves {} bytes of dynamic shared memory, not {}",
                      most, value)};
    function.max_dynamic_shared_bytes = value;
  } else if (attribute == carve_out) {
    require(value >= -1 && value <= 100);
    function.preferred_carve_out = value;
  } else if (attribute >= cluster_x && attribute <= cluster_z) {
    require(value >= 0);
    function.required_cluster[attribute - cluster_x] = value;
  } else if (attribute == large_clusters) {
    function.allows_large_clusters = value != 0;
  } else {
    require(attribute == policy);
    function.cluster_policy = value;
  }
}

int blocks_on_sm(const GpuConfig& gpu, Function& function, int threads,
                 std::uint64_t shared_bytes) {
  require(threads > 0);
  if (std::cmp_greater(shared_bytes, dynamic_shared_limit(gpu, function))) return 0;
  const Launch launch{.block = {static_cast<std::uint32_t>(threads)},
                      .dynamic_shared_bytes = static_cast<std::uint32_t>(shared_bytes)};
  return resident_blocks(gpu, function.program(), launch) / gpu.sm.count;
}

/// The block size that keeps the most threads on an SM, and the grid that fills the GPU with it.
void best_block_size(Call& call, Out<int> grid, Out<int> block, Function& function,
                     Address shared_of_size, std::uint64_t shared_bytes, int limit) {
  if (shared_of_size != 0) unsupported("shared memory that depends on the block size");
  const int most = max_block_threads(call.gpu, function.program());
  int best = 0;
  int best_blocks = 0;
  for (int threads = limit > 0 ? std::min(limit, most) : most; threads > 0;
       threads = (threads - 1) / kWarpSize * kWarpSize) {
    const int blocks = blocks_on_sm(call.gpu, function, threads, shared_bytes);
    if (blocks * threads <= best_blocks * best) continue;
    best = threads;
    best_blocks = blocks;
  }
  grid.set(best_blocks * call.gpu.sm.count);
  block.set(best);
}

void available_shared(Call& call, Out<std::uint64_t> bytes, Function& function, int blocks,
                      int threads) {
  require(blocks > 0 && blocks_on_sm(call.gpu, function, threads, 0) >= blocks);
  int most = 0;
  for (int step = 1 << 24; step > 0; step /= 2) {
    if (blocks_on_sm(call.gpu, function, threads, most + step) >= blocks) most += step;
  }
  bytes.set(most);
}

/// The launch that an occupancy query describes.
Launch clustered_shape(Call& call, Function& function, Address address) {
  const LaunchRequest request = read_request(call, address);
  Launch launch = shape_of(function, request, read_attributes(call, request));
  require(launch.block.count() != 0);
  require(launch.cluster.count() - 1 < largest_cluster(call.gpu, function),
          Error::invalid_cluster_size);
  return launch;
}

void active_clusters(Call& call, Out<int> clusters, Function& function, Address address) {
  const Launch launch = clustered_shape(call, function, address);
  clusters.set(resident_blocks(call.gpu, function.program(), launch) / launch.cluster.count());
}

void potential_cluster(Call& call, Out<int> size, Function& function, Address address) {
  Launch launch = clustered_shape(call, function, address);
  if (required_cluster(function)) return size.set(launch.cluster.count());
  launch.cluster = {largest_cluster(call.gpu, function)};
  while (launch.cluster.x > 0 && resident_blocks(call.gpu, function.program(), launch) == 0)
    --launch.cluster.x;
  size.set(launch.cluster.x);
}

}  // namespace

KernelWork kernel_of(Call& call, Handle function, const LaunchRequest& request, Address arguments,
                     Address extra) {
  const LaunchExtras extras = read_attributes(call, request);
  KernelWork work{.function = call.context.functions.get(function), .priority = extras.priority};
  work.launch = shape_of(*work.function, request, extras);
  apply_directives(*work.function, extras, work.launch);
  check_shape(call.gpu, *work.function, work.launch);
  read_kernel_arguments(call.client, work.function->program(), arguments, extra, work.launch);
  return work;
}

void add_launch_calls(CallTable& table) {
  table.add_unfailing("__cudaPushCallConfiguration", [](Call& call, Dim3 grid, Dim3 block,
                                                        std::uint64_t shared_bytes, Handle stream) {
    call.thread.configurations.push_back({grid, block, shared_bytes, stream});
  });
  table.add_unfailing("__cudaPopCallConfiguration",
                      [](Call& call, Out<Dim3> grid, Out<Dim3> block,
                         Out<std::uint64_t> shared_bytes, Out<Handle> stream) {
                        std::vector<LaunchRequest>& stack = call.thread.configurations;
                        require(!stack.empty(), Error::missing_configuration);
                        grid.set(stack.back().grid);
                        block.set(stack.back().block);
                        shared_bytes.set(stack.back().shared_bytes);
                        stream.set(stack.back().stream);
                        stack.pop_back();
                      });
  table.add("__cudaLaunchKernel cudaLaunchKernel", launch_kernel<false>);
  table.add("cudaLaunchCooperativeKernel", launch_kernel<true>);
  table.add("cudaLaunchKernelExC cuLaunchKernelEx", launch_by_request);
  table.add("cuLaunchKernel", launch_by_driver<false>);
  table.add("cuLaunchCooperativeKernel", launch_by_driver<true>);

  table.add("cudaFuncGetAttributes",
            [](Call& call, Out<FunctionAttributes> attributes, Function& function) {
              attributes.set(function_attributes(call.gpu, function));
            });
  table.add("cuFuncGetAttribute cuKernelGetAttribute", get_function_attribute);
  table.add("cudaFuncSetAttribute cuFuncSetAttribute cudaKernelSetAttributeForDevice",
            set_function_attribute);
  table.add("cuKernelSetAttribute", [](Call& call, int attribute, int value, Function& function) {
    set_function_attribute(call, function, attribute, value);
  });
  table.add(
      "cudaFuncSetCacheConfig cuFuncSetCacheConfig",
      [](Call&, Function&, unsigned preference) { require(is_cache_preference(preference)); });
  table.add("cudaFuncSetSharedMemConfig", [](Call&, Function&) {});
  table.add("cudaFuncGetName cuFuncGetName", [](Call& call, Out<Address> name, Function& function) {
    name.set(call.client.keep_text(function.name));
  });
  table.add("cudaFuncGetParamInfo cuFuncGetParamInfo",
            [](Call&, Function& function, std::uint64_t index, Out<std::uint64_t> offset,
               Optional<std::uint64_t> bytes) {
              require(index < function.program().parameters.size());
              offset.set(function.program().parameters[index].offset);
              bytes.set(function.program().parameters[index].bytes);
            });

  table.add(
      "cudaOccupancyMaxActiveBlocksPerMultiprocessor cuOccupancyMaxActiveBlocksPerMultiprocessor "
      "cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags "
      "cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags",
      [](Call& call, Out<int> blocks, Function& function, int threads, std::uint64_t shared_bytes) {
        blocks.set(blocks_on_sm(call.gpu, function, threads, shared_bytes));
      });
  table.add("cudaOccupancyAvailableDynamicSMemPerBlock cuOccupancyAvailableDynamicSMemPerBlock",
            available_shared);
  table.add("cuOccupancyMaxPotentialBlockSize cuOccupancyMaxPotentialBlockSizeWithFlags",
            best_block_size);
  table.add("cudaOccupancyMaxActiveClusters cuOccupancyMaxActiveClusters", active_clusters);
  table.add("cudaOccupancyMaxPotentialClusterSize cuOccupancyMaxPotentialClusterSize",
            potential_cluster);
}

}  // namespace hgemmsim::cuda

// Error state, version queries and device properties.
#include <algorithm>

#include "sim/cuda/calls/call.hpp"
#include "sim/cuda/calls/limits.hpp"

namespace hgemmsim::cuda {
namespace {

std::string device_name(const GpuConfig& gpu) {
  return (gpu.description.empty() ? gpu.name : gpu.description) + " (hgemmsim)";
}

/// The 16 bytes of the device's UUID, and its address on the PCI bus, as the properties give it.
constexpr std::string_view kDeviceUuid = "hgemmsim-device0";
constexpr std::string_view kBusAddress = "0000:00:00.0";

void write_text(Call& call, Address to, int room, std::string_view text) {
  require(room > 0);
  const std::string fitting(text.substr(0, room - 1));
  call.client.write_bytes(to, std::as_bytes(std::span(fitting.c_str(), fitting.size() + 1)));
}

DeviceProperties properties_of(const GpuConfig& gpu) {
  DeviceProperties p{};
  kDeviceUuid.copy(p.identifiers.data(), kDeviceUuid.size());
  device_name(gpu).copy(p.name.data(), p.name.size() - 1);
  p.global_bytes = gpu.dram.bytes;
  p.block_shared_bytes = default_shared_limit(gpu);
  p.block_registers = p.sm_registers = gpu.sm.registers;
  p.warp_size = kWarpSize;
  p.pitch = kLargestPitch;
  p.block_threads = gpu.sm.max_block_threads;
  p.block_extents = {p.block_threads, p.block_threads,
                     std::min<int>(p.block_threads, kLargestBlockDepth)};
  p.grid_extents = {kLargestGrid.x, kLargestGrid.y, kLargestGrid.z};
  p.constant_bytes = 64 << 10;
  p.major = compute_capability(gpu) / 10;
  p.minor = compute_capability(gpu) % 10;
  p.texture_alignment = p.surface_alignment = kPitchUnit;
  p.pitch_alignment = 32;
  p.sms = gpu.sm.count;
  p.copy_engines = 2;
  p.bus_bits = gpu.dram.bus_bits;
  p.l2_bytes = std::min<std::int64_t>(gpu.l2.bytes, INT32_MAX);
  p.persisting_l2_bytes = std::min<std::uint64_t>(max_persisting_bytes(gpu), INT32_MAX);
  p.access_window_bytes = max_access_window(gpu);
  p.sm_threads = gpu.sm.max_warps * kWarpSize;
  p.sm_blocks = gpu.sm.max_blocks;
  p.sm_shared_bytes = gpu.shared.carve_outs.back();
  p.opt_in_shared_bytes = gpu.shared.max_block_bytes;
  p.reserved_shared_bytes = gpu.shared.reserved_block_bytes;
  p.cluster_launch = gpu.isa.has(Feature::clusters) ? 1 : 0;
  for (int* feature :
       {&p.maps_host_memory, &p.concurrent_kernels, &p.unified_addressing, &p.stream_priorities,
        &p.caches_globals, &p.caches_locals, &p.managed_memory, &p.concurrent_managed_access,
        &p.cooperative_launch, &p.registers_host_memory, &p.memory_pools})
    *feature = 1;
  return p;
}

/// The value of a cudaDeviceAttr. Attributes of features that are not simulated are 0.
int device_attribute(const GpuConfig& gpu, int attribute) {
  constexpr int kLastAttribute = 147;
  require(attribute >= 1 && attribute <= kLastAttribute);
  const DeviceProperties p = properties_of(gpu);
  const int fp64_ratio =
      gpu.datapath.pipe(Pipe::fp64).interval / gpu.datapath.pipe(Pipe::fp32).interval;
  const std::map<int, double> values = {{1, p.block_threads},
                                        {2, p.block_extents[0]},
                                        {3, p.block_extents[1]},
                                        {4, p.block_extents[2]},
                                        {5, p.grid_extents[0]},
                                        {6, p.grid_extents[1]},
                                        {7, p.grid_extents[2]},
                                        {8, p.block_shared_bytes},
                                        {9, p.constant_bytes},
                                        {10, p.warp_size},
                                        {11, p.pitch},
                                        {12, p.block_registers},
                                        {13, gpu.clocks.sm_mhz * 1000},
                                        {14, p.texture_alignment},
                                        {15, p.copy_engines > 0},
                                        {16, p.sms},
                                        {19, p.maps_host_memory},
                                        {30, p.surface_alignment},
                                        {31, p.concurrent_kernels},
                                        {36, gpu.clocks.dram_mhz * 1000},
                                        {37, p.bus_bits},
                                        {38, p.l2_bytes},
                                        {39, p.sm_threads},
                                        {40, p.copy_engines},
                                        {41, p.unified_addressing},
                                        {51, p.pitch_alignment},
                                        {75, p.major},
                                        {76, p.minor},
                                        {78, p.stream_priorities},
                                        {79, p.caches_globals},
                                        {80, p.caches_locals},
                                        {81, p.sm_shared_bytes},
                                        {82, p.sm_registers},
                                        {83, p.managed_memory},
                                        {87, fp64_ratio},
                                        {89, p.concurrent_managed_access},
                                        {95, p.cooperative_launch},
                                        {97, p.opt_in_shared_bytes},
                                        {99, p.registers_host_memory},
                                        {106, p.sm_blocks},
                                        {108, p.persisting_l2_bytes},
                                        {109, p.access_window_bytes},
                                        {111, p.reserved_shared_bytes},
                                        {115, p.memory_pools},
                                        {120, p.cluster_launch},
                                        {126, gpu.isa.target_traits().memory_sync_domains},
                                        {127, gpu.isa.has(Feature::tma)}};
  const auto found = values.find(attribute);
  return found == values.end() ? 0 : static_cast<int>(found->second);
}

/// The values of cudaLimit. Only the stack size has an effect.
std::uint64_t& device_limit(Context& context, unsigned limit) {
  constexpr std::array<std::uint64_t, 7> kDefaults = {1024, 8'650'752, 8 << 20, 2, 2048, 64, 0};
  require(limit < kDefaults.size());
  return context.limits.try_emplace(limit, kDefaults[limit]).first->second;
}

void set_limit(Call& call, unsigned limit, std::uint64_t value) {
  constexpr unsigned kStackSize = 0;
  constexpr unsigned kPersistingL2Size = 6;
  call.require_context();
  if (limit == kStackSize) {
    require(value <= kMaxStackBytes);
    value = round_up<std::uint64_t>(value, 16);
    call.context.command_processor.set_stack_limit(value);
  }
  require(limit != kPersistingL2Size || value <= max_persisting_bytes(call.gpu));
  device_limit(call.context, limit) = value;
}

void reset_device(Call& call) {
  Context& context = call.context;
  call.streams.reset();
  call.memory.release_all();
  context.stream_handles.clear();
  context.events.clear();
  context.graphs.clear();
  context.instances.clear();
  context.limits.clear();
  for (auto& [id, thread] : context.threads) thread = {.contexts = std::move(thread.contexts)};
  for (const auto& [handle, module] : context.modules) module->reset_variables();
}

Error last_error(Call& call) {
  const Error fault = call.streams.noticed_fault();
  return fault != Error::none ? fault : call.thread.last_error;
}

template <std::string_view ErrorNames::*kText>
void driver_text(Call& call, Error error, Out<Address> text) {
  const ErrorNames* names = find_error(error);
  const bool known = names != nullptr && !names->driver.empty();
  text.set(known ? call.client.keep_text(names->*kText) : 0);
  require(known);
}

}  // namespace

void add_device_calls(CallTable& table) {
  table.add_unfailing("cudaPeekAtLastError", last_error);
  table.add_unfailing("cudaGetLastError", [](Call& call) {
    const Error error = last_error(call);
    call.thread.last_error = Error::none;
    return error;
  });
  table.add_unfailing("cuGetErrorName", driver_text<&ErrorNames::driver>);
  table.add_unfailing("cuGetErrorString", driver_text<&ErrorNames::text>);

  table.add_unfailing("cudaRuntimeGetVersion cudaDriverGetVersion cuDriverGetVersion",
                      [](Call&, Out<int> version) { version.set(kCudaVersion); });
  table.add_unfailing("cudaGetDeviceCount cuDeviceGetCount",
                      [](Call&, Out<int> count) { count.set(1); });
  table.add_unfailing("cudaGetDevice cudaChooseDevice",
                      [](Call&, Out<int> device) { device.set(0); });
  table.add("cuDeviceGet", [](Call&, Out<int> device, TheDevice) { device.set(0); });
  table.add("cudaSetDevice cudaInitDevice", [](Call&, TheDevice) {});
  table.add_unfailing("cudaGetDeviceProperties",
                      [](Call& call, Out<DeviceProperties> properties, TheDevice) {
                        properties.set(properties_of(call.gpu));
                      });
  table.add_unfailing("cudaDeviceGetAttribute cuDeviceGetAttribute",
                      [](Call& call, Out<int> value, int attribute, TheDevice) {
                        value.set(device_attribute(call.gpu, attribute));
                      });
  table.add("cuDeviceGetName", [](Call& call, Address to, int room, TheDevice) {
    write_text(call, to, room, device_name(call.gpu));
  });
  table.add("cuDeviceGetUuid", [](Call& call, Address to, TheDevice) {
    call.client.write_bytes(to, std::as_bytes(std::span(kDeviceUuid)));
  });
  table.add(
      "cudaDeviceGetPCIBusId cuDeviceGetPCIBusId",
      [](Call& call, Address to, int room, TheDevice) { write_text(call, to, room, kBusAddress); });
  table.add("cudaDeviceGetByPCIBusId cuDeviceGetByPCIBusId",
            [](Call& call, Out<int> device, Address text) {
              require(call.client.read_text(text) == kBusAddress, Error::invalid_device);
              device.set(0);
            });
  // A device is not its own peer, and there is no other.
  table.add("cudaDeviceEnablePeerAccess",
            [](Call&, TheDevice) { throw Failure{Error::peer_access_unsupported}; });
  table.add("cuDeviceTotalMem", [](Call& call, Out<std::uint64_t> bytes, TheDevice) {
    bytes.set(call.gpu.dram.bytes);
  });
  table.add("cudaDeviceCanAccessPeer cuDeviceCanAccessPeer",
            [](Call&, Out<int> can, TheDevice, TheDevice) { can.set(0); });
  table.add("cudaDeviceGetStreamPriorityRange cuCtxGetStreamPriorityRange",
            [](Call&, Optional<int> least, Optional<int> greatest) {
              least.set(0);
              greatest.set(kGreatestPriority);
            });

  table.add("cudaDeviceGetLimit cuCtxGetLimit",
            [](Call& call, Out<std::uint64_t> value, unsigned limit) {
              call.require_context();
              value.set(device_limit(call.context, limit));
            });
  table.add("cudaDeviceSetLimit cuCtxSetLimit", set_limit);
  table.add("cudaDeviceSetCacheConfig cuCtxSetCacheConfig", [](Call& call, int preference) {
    require(is_cache_preference(preference));
    call.context.cache_preference = preference;
  });
  table.add("cudaDeviceGetCacheConfig cuCtxGetCacheConfig",
            [](Call& call, Out<int> preference) { preference.set(call.context.cache_preference); });
  table.add_hints(
      "cudaProfilerStart cudaProfilerStop cuProfilerStart cuProfilerStop "
      "cudaDeviceSetSharedMemConfig "
      "cudaCtxResetPersistingL2Cache");

  table.add("cudaDeviceSynchronize", [](Call& call) { call.streams.synchronise_all(); });
  table.add_unfailing("cudaDeviceReset cuDevicePrimaryCtxReset", reset_device);
}

}  // namespace hgemmsim::cuda

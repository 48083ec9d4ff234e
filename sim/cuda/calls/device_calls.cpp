// Error state, version queries and device properties.
#include <fmt/format.h>

#include <algorithm>

#include "sim/cuda/calls/call.hpp"
#include "sim/cuda/calls/limits.hpp"

namespace hgemmsim::cuda {
namespace {

std::string device_name(const GpuConfig& gpu) {
  return (gpu.description.empty() ? gpu.name : gpu.description) + " (hgemmsim)";
}

/// The 16 bytes of the device's UUID, and its address on the PCI bus, as the properties give it.
std::string uuid_of(Ordinal device) { return fmt::format("hgemmsim-device{:x}", device.gpu); }
std::string bus_address_of(Ordinal device) { return fmt::format("0000:{:02x}:00.0", device.gpu); }

void write_text(Call& call, Address to, int room, std::string_view text) {
  require(room > 0);
  const std::string fitting(text.substr(0, room - 1));
  call.client.write_bytes(to, std::as_bytes(std::span(fitting.c_str(), fitting.size() + 1)));
}

DeviceProperties properties_of(const GpuConfig& gpu, Ordinal device) {
  DeviceProperties p{};
  uuid_of(device).copy(p.identifiers.data(), p.identifiers.size());
  p.pci_bus = device.gpu;
  device_name(gpu).copy(p.name.data(), p.name.size() - 1);
  p.global_bytes = gpu.dram.bytes;
  p.block_shared_bytes = default_shared_limit(gpu);
  p.block_registers = p.sm_registers = gpu.sm.registers;
  p.warp_size = gpu.isa.warp_size;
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
  p.sm_threads = gpu.sm.max_warps * gpu.isa.warp_size;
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
int device_attribute(const GpuConfig& gpu, int attribute, Ordinal device) {
  constexpr int kLastAttribute = 147;
  require(attribute >= 1 && attribute <= kLastAttribute);
  const DeviceProperties p = properties_of(gpu, device);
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
                                        {33, p.pci_bus},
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

void reset_device(Call& call, Ordinal device) {
  Context& context = call.context;
  std::erase_if(context.stream_handles,
                [&](const auto& entry) { return entry.second->gpu == device.gpu; });
  std::erase_if(context.events, [&](const auto& entry) { return entry.second.gpu == device.gpu; });
  call.streams.reset(device.gpu);
  call.memory.release_all(device.gpu);
  for (auto& [id, thread] : context.threads) {
    thread.own_streams.erase(device.gpu);
    thread = {.own_streams = std::move(thread.own_streams), .contexts = std::move(thread.contexts)};
  }
  for (const auto& [handle, module] : context.modules) module->reset_variables(device.gpu);
  // The rest belongs to no one GPU, so it lasts while another GPU is in use.
  context.driver_contexts[primary_context(device.gpu)].is_active = context.options.gpus == 1;
  for (int gpu = 0; gpu < context.options.gpus; ++gpu) {
    if (gpu != device.gpu && context.driver_contexts[primary_context(gpu)].is_active) return;
  }
  context.graphs.clear();
  context.instances.clear();
  context.limits.clear();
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
                      [](Call& call, Out<int> count) { count.set(call.context.options.gpus); });
  table.add_unfailing("cudaGetDevice cudaChooseDevice",
                      [](Call& call, Out<int> device) { device.set(call.device()); });
  table.add("cuDeviceGet", [](Call&, Out<int> handle, Ordinal device) { handle.set(device.gpu); });
  table.add("cudaInitDevice", [](Call&, Ordinal) {});
  table.add_unfailing("cudaGetDeviceProperties",
                      [](Call& call, Out<DeviceProperties> properties, Ordinal device) {
                        properties.set(properties_of(call.gpu, device));
                      });
  table.add_unfailing("cudaDeviceGetAttribute cuDeviceGetAttribute",
                      [](Call& call, Out<int> value, int attribute, Ordinal device) {
                        value.set(device_attribute(call.gpu, attribute, device));
                      });
  table.add("cuDeviceGetName", [](Call& call, Address to, int room, Ordinal) {
    write_text(call, to, room, device_name(call.gpu));
  });
  table.add("cuDeviceGetUuid", [](Call& call, Address to, Ordinal device) {
    const std::string uuid = uuid_of(device);
    call.client.write_bytes(to, std::as_bytes(std::span(uuid)));
  });
  table.add("cudaDeviceGetPCIBusId cuDeviceGetPCIBusId",
            [](Call& call, Address to, int room, Ordinal device) {
              write_text(call, to, room, bus_address_of(device));
            });
  table.add("cudaDeviceGetByPCIBusId cuDeviceGetByPCIBusId",
            [](Call& call, Out<int> device, Address text) {
              const std::string wanted = call.client.read_text(text);
              int gpu = 0;
              while (bus_address_of({call.checked_device(gpu)}) != wanted) ++gpu;
              device.set(gpu);
            });
  table.add("cuDeviceTotalMem",
            [](Call& call, Out<std::uint64_t> bytes, Ordinal) { bytes.set(call.gpu.dram.bytes); });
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

  table.add("cudaDeviceSynchronize",
            [](Call& call) { call.streams.synchronise_all(call.device()); });
  table.add_unfailing("cudaDeviceReset", [](Call& call) { reset_device(call, {call.device()}); });
  table.add_unfailing("cuDevicePrimaryCtxReset", reset_device);
}

}  // namespace hgemmsim::cuda

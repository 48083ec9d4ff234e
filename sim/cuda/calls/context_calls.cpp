// Driver contexts: each thread's context stack, and the contexts' flags.
#include "sim/cuda/calls/call.hpp"

namespace hgemmsim::cuda {
namespace {

/// The primary context can always map host memory, and says so among its flags.
constexpr unsigned kMapHostFlag = 8;

void check_context_flags(unsigned flags) {
  constexpr unsigned kAllFlags = 0xff;
  constexpr unsigned kSchedulingFlags = 7;
  require(flags <= kAllFlags && std::popcount(flags & kSchedulingFlags) <= 1);
}

void set_primary_flags(Call& call, Ordinal device, unsigned flags) {
  check_context_flags(flags);
  call.context.driver_contexts[primary_context(device.gpu)].flags = flags & ~kMapHostFlag;
}

Handle current_context(const Call& call) {
  return call.thread.contexts.empty() ? 0 : call.thread.contexts.back();
}

void get_current_flags(Call& call, Out<unsigned> flags) {
  call.require_context();
  const Handle primary = primary_context(call.device());
  const Handle context = call.thread.contexts.empty() ? primary : current_context(call);
  require(call.context.driver_contexts.contains(context), Error::context_is_destroyed);
  flags.set(call.context.driver_contexts[context].flags | (context == primary ? kMapHostFlag : 0));
}

/// A null handle means the current context.
int gpu_of_context(Call& call, Handle context) {
  if (context == 0) {
    call.require_context();
    return call.device();
  }
  require(call.context.driver_contexts.contains(context), Error::device_uninitialized);
  return call.context.driver_contexts[context].gpu;
}

void set_device(Call& call, Ordinal device) {
  if (device.gpu == call.device()) return;
  call.thread.contexts.back() = primary_context(device.gpu);
  call.context.driver_contexts[primary_context(device.gpu)].is_active = true;
}

void create_context(Call& call, Out<Handle> handle, unsigned flags, Ordinal device) {
  check_context_flags(flags);
  const Handle context = call.context.new_handle();
  call.context.driver_contexts[context] = {device.gpu, flags, true};
  call.thread.contexts.push_back(context);
  handle.set(context);
}

void destroy_context(Call& call, Handle context) {
  require(context != 0);
  require(context >= primary_context(call.context.options.gpus) &&
              call.context.driver_contexts.erase(context) != 0,
          Error::device_uninitialized);
  call.context.hazards.complete_all();
  if (current_context(call) == context) call.thread.contexts.pop_back();
}

void set_current_context(Call& call, Handle context) {
  if (context != 0) gpu_of_context(call, context);
  if (!call.thread.contexts.empty()) call.thread.contexts.pop_back();
  if (context != 0) call.thread.contexts.push_back(context);
}

void synchronise_context(Call& call, Handle context) {
  call.streams.synchronise_all(gpu_of_context(call, context));
}

void get_context_device(Call& call, Out<int> device, Handle context) {
  device.set(gpu_of_context(call, context));
}

}  // namespace

void add_context_calls(CallTable& table) {
  table.add("cuInit", [](Call& call, unsigned flags) {
    require(flags == 0);
    call.context.is_initialised = true;
  });
  table.add("cuCtxCreate", create_context);
  table.add("cuCtxCreate_v3", [](Call& call, Out<Handle> handle, Address /*affinities*/, int count,
                                 unsigned flags, Ordinal device) {
    if (count != 0) unsupported("a context on a part of the GPU");
    create_context(call, handle, flags, device);
  });
  table.add("cuCtxCreate_v4",
            [](Call& call, Out<Handle> handle, Address parameters, unsigned flags, Ordinal device) {
              // The parameters start with a pointer to the affinities.
              if (parameters != 0 && call.client.read<Address>(parameters) != 0)
                unsupported("a context on a part of the GPU");
              create_context(call, handle, flags, device);
            });
  table.add_unfailing("cuCtxDestroy", destroy_context);

  table.add_unfailing("cuCtxGetCurrent",
                      [](Call& call, Out<Handle> context) { context.set(current_context(call)); });
  table.add_unfailing("cuCtxSetCurrent", set_current_context);
  table.add_unfailing("cuCtxPushCurrent", [](Call& call, Handle context) {
    require(context != 0);
    gpu_of_context(call, context);
    call.thread.contexts.push_back(context);
  });
  table.add_unfailing("cuCtxPopCurrent", [](Call& call, Optional<Handle> context) {
    require(!call.thread.contexts.empty(), Error::device_uninitialized);
    context.set(current_context(call));
    call.thread.contexts.pop_back();
  });
  table.add_unfailing("cuCtxGetDevice",
                      [](Call& call, Out<int> device) { get_context_device(call, device, 0); });
  table.add_unfailing("cuCtxGetDevice_v2", get_context_device);
  table.add("cuCtxSynchronize", [](Call& call) { synchronise_context(call, 0); });
  table.add("cuCtxSynchronize_v2", synchronise_context);

  table.add("cudaSetDevice", set_device);
  table.add("cuDevicePrimaryCtxRetain", [](Call& call, Out<Handle> context, Ordinal device) {
    call.context.driver_contexts[primary_context(device.gpu)].is_active = true;
    context.set(primary_context(device.gpu));
  });
  table.add_unfailing("cuDevicePrimaryCtxRelease", [](Call&, Ordinal) {});
  table.add("cuDevicePrimaryCtxGetState", [](Call& call, Ordinal device, Out<unsigned> flags,
                                             Out<int> active) {
    const DriverContext& primary = call.context.driver_contexts[primary_context(device.gpu)];
    flags.set(primary.flags);
    active.set(primary.is_active ? 1 : 0);
  });
  table.add_unfailing("cuDevicePrimaryCtxSetFlags", set_primary_flags);
  table.add("cudaSetDeviceFlags",
            [](Call& call, unsigned flags) { set_primary_flags(call, {call.device()}, flags); });
  table.add("cudaGetDeviceFlags cuCtxGetFlags", get_current_flags);
}

}  // namespace hgemmsim::cuda

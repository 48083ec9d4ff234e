// Access from one GPU to the memory of another, and copies between them.
#include "sim/cuda/calls/work_of.hpp"

namespace hgemmsim::cuda {
namespace {

template <bool kEnables>
void set_peer_access(Call& call, Ordinal peer, unsigned flags) {
  require(peer.gpu != call.device(), Error::peer_access_unsupported);
  require(!kEnables || flags == 0);
  call.memory.set_peer_access(call.device(), peer.gpu, kEnables);
}

Ordinal device_of(Call& call, Handle context) {
  require(call.context.driver_contexts.contains(context), Error::device_uninitialized);
  return {call.context.driver_contexts[context].gpu};
}

template <bool kEnables>
void set_context_access(Call& call, Handle peer, unsigned flags) {
  call.require_context();
  set_peer_access<kEnables>(call, device_of(call, peer), flags);
}

/// The synchronous form does not hold up the host, but is ordered with all work in the default
/// streams of both GPUs.
template <bool kAsync>
void copy_between_gpus(Call& call, Address to, Ordinal target, Address from, Ordinal source,
                       std::uint64_t bytes, Handle handle) {
  const CopyWork copy = copy_of(call, {{to, bytes}, {from, bytes}, bytes}, CopyKind::on_device);
  if (bytes == 0) return;
  Stream& stream = call.stream(kAsync ? handle : 0);
  const std::vector<int> ordered =
      kAsync ? std::vector<int>{} : std::vector{source.gpu, target.gpu};
  for (const int gpu : ordered) call.streams.order_after(stream, call.streams.legacy(gpu));
  call.streams.submit(stream, copy);
  for (const int gpu : ordered) call.streams.order_after(call.streams.legacy(gpu), stream);
}

template <bool kAsync>
void copy_between_contexts(Call& call, Address to, Handle target, Address from, Handle source,
                           std::uint64_t bytes, Handle handle) {
  copy_between_gpus<kAsync>(call, to, device_of(call, target), from, device_of(call, source), bytes,
                            handle);
}

/// cudaDeviceP2PAttr: the rank of the link, access, atomics, CUDA arrays and partial atomics.
void get_link_attribute(Call& call, Out<int> value, int attribute, Ordinal from, Ordinal to) {
  const std::array values = {0, 1, call.gpu.peer.link == PeerLink::nvlink ? 1 : 0, 0, 0};
  require(from.gpu != to.gpu, Error::invalid_device);
  require(attribute >= 1 && attribute <= std::ssize(values));
  value.set(values[attribute - 1]);
}

}  // namespace

void add_peer_calls(CallTable& table) {
  table.add("cudaDeviceCanAccessPeer cuDeviceCanAccessPeer",
            [](Call&, Out<int> can, Ordinal device, Ordinal peer) {
              can.set(device.gpu != peer.gpu ? 1 : 0);
            });
  table.add("cudaDeviceGetP2PAttribute cuDeviceGetP2PAttribute", get_link_attribute);
  table.add("cudaDeviceEnablePeerAccess", set_peer_access<true>);
  table.add("cudaDeviceDisablePeerAccess", set_peer_access<false>);
  table.add("cuCtxEnablePeerAccess", set_context_access<true>);
  table.add("cuCtxDisablePeerAccess", set_context_access<false>);
  table.add("cudaMemcpyPeer", copy_between_gpus<false>);
  table.add("cudaMemcpyPeerAsync", copy_between_gpus<true>);
  table.add("cuMemcpyPeer", copy_between_contexts<false>);
  table.add("cuMemcpyPeerAsync", copy_between_contexts<true>);
}

}  // namespace hgemmsim::cuda

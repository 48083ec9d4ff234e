// Streams and events.
#include "sim/cuda/calls/call.hpp"
#include "sim/cuda/calls/limits.hpp"

namespace hgemmsim::cuda {
namespace {

constexpr unsigned kNonBlocking = 1;

void create_stream(Call& call, Out<Handle> handle, unsigned flags, int priority) {
  call.require_context();
  require(flags <= kNonBlocking);
  Stream& stream = call.streams.create(flags != kNonBlocking,
                                       std::clamp(priority, kGreatestPriority, 0), call.device());
  handle.set(call.context.add(call.context.stream_handles, &stream));
}

void create_event(Call& call, Out<Handle> handle, unsigned flags) {
  constexpr unsigned kBlockingEvent = 1;
  constexpr unsigned kInterprocess = 4;
  call.require_context();
  require(flags <= (kBlockingEvent | Streams::kUntimedEvent | kInterprocess));
  if ((flags & kInterprocess) != 0 && (flags & Streams::kUntimedEvent) == 0)
    throw Failure{Error::invalid_value, "an interprocess event needs cudaEventDisableTiming"};
  handle.set(call.context.add(call.context.events, Event{flags, call.device()}));
}

/// Event-record and event-wait nodes of a graph are not simulated.
void refuse_external_event(const Stream& stream, unsigned flags) {
  require(flags <= 1);
  if (flags == 0) return;
  require(stream.end.is_captured(), Error::illegal_state);
  unsupported("an external event in a graph");
}

template <class Value, bool kWrites>
void queue_value(Call& call, Stream& stream, Address address, Value value, unsigned flags) {
  constexpr unsigned kLastTest = 3;
  constexpr unsigned kNoMemoryBarrier = 1;
  require(flags <= (kWrites ? kNoMemoryBarrier : kLastTest) && address % sizeof value == 0);
  if (const Allocation* registered = call.memory.find_registered(address))
    address += registered->address - registered->original;
  require(call.memory.find(address) != nullptr);
  using Operation = ValueWork::Operation;
  call.streams.submit(stream, ValueWork{kWrites ? Operation::write : static_cast<Operation>(flags),
                                        address, value, sizeof value});
}

}  // namespace

void add_stream_calls(CallTable& table) {
  table.add("cudaStreamCreate",
            [](Call& call, Out<Handle> handle) { create_stream(call, handle, 0, 0); });
  table.add("cudaStreamCreateWithFlags cuStreamCreate",
            [](Call& call, Out<Handle> handle, unsigned flags) {
              create_stream(call, handle, flags, 0);
            });
  table.add("cudaStreamCreateWithPriority cuStreamCreateWithPriority", create_stream);
  table.add("cudaStreamDestroy cuStreamDestroy", [](Call& call, Handle handle) {
    call.streams.destroy(*call.context.stream_handles.get(handle));
    call.context.stream_handles.remove(handle);
  });
  table.add("cudaStreamGetFlags cuStreamGetFlags", [](Call&, Stream& stream, Out<unsigned> flags) {
    flags.set(stream.blocks ? 0 : kNonBlocking);
  });
  table.add("cudaStreamGetPriority cuStreamGetPriority",
            [](Call&, Stream& stream, Out<int> priority) { priority.set(stream.priority); });
  table.add("cudaStreamGetId cuStreamGetId",
            [](Call&, Stream& stream, Out<std::uint64_t> id) { id.set(stream.number); });
  table.add("cudaStreamGetDevice cuStreamGetDevice",
            [](Call&, Stream& stream, Out<int> device) { device.set(stream.gpu); });
  table.add(
      "cudaStreamSetAttribute cuStreamSetAttribute",
      [](Call& call, Stream& stream, LaunchAttribute::Id id, Address value) {
        if (id == LaunchAttribute::Id::priority)
          stream.priority = std::clamp(call.client.read<int>(value), kGreatestPriority, 0);
        // An access policy window starts with its address and its size.
        if (id == LaunchAttribute::Id::access_policy_window)
          require(call.client.read<std::array<Word, 2>>(value)[1] <= max_access_window(call.gpu));
      });
  table.add("cudaStreamSynchronize cuStreamSynchronize", [](Call& call, Stream& stream) {
    call.streams.synchronise_only(call.streams.pending(stream));
  });
  table.add("cudaStreamQuery cuStreamQuery", [](Call& call, Stream& stream) {
    require(call.streams.query(call.streams.pending(stream)), Error::not_ready);
  });
  table.add("cudaStreamWaitEvent cuStreamWaitEvent",
            [](Call& call, Stream& stream, Event& event, unsigned flags) {
              refuse_external_event(stream, flags);
              call.streams.wait_for(stream, event);
            });
  table.add("cuStreamWaitValue32", queue_value<std::uint32_t, false>);
  table.add("cuStreamWaitValue64", queue_value<std::uint64_t, false>);
  table.add("cuStreamWriteValue32", queue_value<std::uint32_t, true>);
  table.add("cuStreamWriteValue64", queue_value<std::uint64_t, true>);
  table.add("cudaLaunchHostFunc cuLaunchHostFunc",
            [](Call& call, Stream& stream, Address function, Word data) {
              require(function != 0);
              call.streams.submit(stream, HostWork{function, {data}});
            });
  table.add("cudaStreamAddCallback cuStreamAddCallback",
            [](Call& call, Handle handle, Address function, Word data, unsigned flags) {
              require(function != 0 && flags == 0);
              require(!call.stream(handle).end.is_captured(), Error::stream_capture_unsupported);
              call.streams.submit(call.stream(handle), HostWork{function, {handle, 0, data}});
            });

  table.add("cudaEventCreate",
            [](Call& call, Out<Handle> handle) { create_event(call, handle, 0); });
  table.add("cudaEventCreateWithFlags cuEventCreate", create_event);
  table.add("cudaEventDestroy cuEventDestroy",
            [](Call& call, Handle handle) { call.context.events.remove(handle); });
  table.add("cudaEventRecord cuEventRecord",
            [](Call& call, Event& event, Stream& stream) { call.streams.record(event, stream); });
  table.add("cudaEventRecordWithFlags cuEventRecordWithFlags",
            [](Call& call, Event& event, Stream& stream, unsigned flags) {
              refuse_external_event(stream, flags);
              call.streams.record(event, stream);
            });
  table.add("cudaEventSynchronize cuEventSynchronize", [](Call& call, Event& event) {
    call.streams.synchronise_only(Streams::pending(event));
  });
  table.add("cudaEventQuery cuEventQuery", [](Call& call, Event& event) {
    require(call.streams.query(Streams::pending(event)), Error::not_ready);
  });
  table.add("cudaEventElapsedTime cuEventElapsedTime",
            [](Call& call, Out<float> milliseconds, Event& start, Event& stop) {
              milliseconds.set(static_cast<float>(call.streams.elapsed_us(start, stop) / 1000));
            });
}

}  // namespace hgemmsim::cuda

#pragma once

#include <bit>
#include <cstring>
#include <initializer_list>
#include <map>
#include <string_view>
#include <tuple>
#include <type_traits>

#include "sim/cuda/context.hpp"

// A handler takes a Call followed by the CUDA function's own parameters. It returns void, or the
// CUDA function's value if that is not an error code. It reports an error by throwing Failure.
namespace hgemmsim::cuda {

struct Call {
  Context& context;
  Word thread_id;
  bool is_driver;      ///< A cu... function, not a cuda... one.
  bool is_per_thread;  ///< Stream 0 means the thread's own.
  ThreadState& thread = context.threads[thread_id];
  Client& client = context.client;
  AddressSpace& memory = context.memory;
  Streams& streams = context.streams;
  const GpuConfig& gpu = context.gpu;

  /// The GPU of the thread's current context.
  int device() const;
  /// Fails unless the machine has a GPU with this number.
  int checked_device(int ordinal) const;
  Stream& stream(Handle handle);
  /// Fails a driver call if the thread has no current context.
  void require_context() const;
  /// Fails a call that is not allowed during a stream capture.
  void refuse_during_capture() const {
    streams.refuse_during_capture(thread_id, thread.capture_mode);
  }
};

/// An output parameter of a CUDA call. The pointer may be null.
template <class T>
struct Optional {
  Client& client;
  Address address;

  void set(const T& value) const {
    if (address != 0) client.write(address, value);
  }
};
/// An output parameter that must not be null.
template <class T>
struct Out : Optional<T> {};

/// The number of one of the GPUs.
struct Ordinal {
  int gpu = 0;
};

/// Decodes a call's parameters, in order, from its argument words.
class Parameters {
 public:
  Parameters(Call& call, const CallWords& words) : call_(call), words_(words) {}

  template <class T>
  T take(std::type_identity<T> /*type*/) {
    T value;
    std::memcpy(static_cast<void*>(&value), &words_[next_], sizeof value);
    next_ += divide_up(sizeof value, sizeof(Word));
    return value;
  }
  template <class T>
  Optional<T> take(std::type_identity<Optional<T>> /*type*/) {
    return {call_.client, words_[next_++]};
  }
  template <class T>
  Out<T> take(std::type_identity<Out<T>> /*type*/) {
    require(words_[next_] != 0);
    return {{call_.client, words_[next_++]}};
  }
  Ordinal take(std::type_identity<Ordinal> /*type*/) {
    return {call_.checked_device(static_cast<int>(words_[next_++]))};
  }
  Stream& take(std::type_identity<Stream&> /*type*/) { return call_.stream(words_[next_++]); }
  Event& take(std::type_identity<Event&> /*type*/) {
    return call_.context.events.get(words_[next_++]);
  }
  Graph& take(std::type_identity<Graph&> /*type*/) {
    return call_.context.graphs.get(words_[next_++]);
  }
  Function& take(std::type_identity<Function&> /*type*/) {
    return *call_.context.functions.get(words_[next_++]);
  }

 private:
  Call& call_;
  const CallWords& words_;
  std::size_t next_ = 0;
};

/// A type-erased handler.
class Handler {
 public:
  /// Wraps a function, or a lambda that captures nothing.
  template <class Lambda>
  Handler(Lambda lambda)
      : function_(std::bit_cast<Erased>(+lambda)), invoke_(invoker_for(+lambda)) {}

  Word operator()(Call& call, const CallWords& words) const {
    return invoke_(function_, call, words);
  }

 private:
  using Erased = void (*)();
  using Invoker = Word (*)(Erased, Call&, const CallWords&);

  template <class Result, class... Types>
  static Invoker invoker_for(Result (* /*function*/)(Call&, Types...)) {
    return [](Erased erased, Call& call, const CallWords& words) {
      // Braces evaluate their arguments in order.
      struct Invocation {
        Word result = 0;
        Invocation(Erased handler, Call& of, Types... values) {
          const auto function = std::bit_cast<Result (*)(Call&, Types...)>(handler);
          if constexpr (std::is_void_v<Result>) {
            function(of, values...);
          } else {
            result = static_cast<Word>(function(of, values...));
          }
        }
      };
      [[maybe_unused]] Parameters parameters(call, words);
      return Invocation{erased, call, parameters.take(std::type_identity<Types>())...}.result;
    };
  }

  Erased function_;
  Invoker invoke_;
};

/// Handlers by function name. A name also matches its forms with a _v2 or _ptsz suffix.
class CallTable {
 public:
  struct Entry {
    Handler handler;
    bool works_after_fault;
  };

  /// `names` are separated by spaces, and must outlive the table.
  void add(std::string_view names, Handler handler, bool works_after_fault = false);
  void add_unfailing(std::string_view names, Handler handler) { add(names, handler, true); }
  /// Registers calls that only give hints, and so change nothing that is simulated.
  void add_hints(std::string_view names) {
    add(names, [](Call& /*call*/) {});
  }
  /// The handler for this function; null if it is not supported.
  const Entry* find(std::string_view name) const;
  const std::map<std::string_view, Entry>& entries() const { return entries_; }

 private:
  std::map<std::string_view, Entry> entries_;
};

void add_device_calls(CallTable& table);
void add_peer_calls(CallTable& table);
void add_context_calls(CallTable& table);
void add_entry_point_calls(CallTable& table);
void add_tensor_map_calls(CallTable& table);
void add_memory_calls(CallTable& table);
void add_pointer_calls(CallTable& table);
void add_copy_calls(CallTable& table);
void add_module_calls(CallTable& table);
void add_launch_calls(CallTable& table);
void add_stream_calls(CallTable& table);
void add_graph_calls(CallTable& table);

/// The table of all supported calls.
const CallTable& call_table();

/// Executes a call, and returns the CUDA function's result.
Word perform_call(Context& context, const CallMessage& message);

}  // namespace hgemmsim::cuda

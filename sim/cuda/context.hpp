#pragma once

#include <map>
#include <memory>
#include <vector>

#include "sim/cuda/streams.hpp"

namespace hgemmsim::cuda {

/// Objects of one kind, by the handles that the program holds.
template <class T>
class Handles : public std::map<Handle, T> {
 public:
  explicit Handles(Error if_unknown = Error::invalid_resource_handle) : if_unknown_(if_unknown) {}

  T& get(Handle handle) {
    const auto found = this->find(handle);
    require(found != this->end(), if_unknown_);
    return found->second;
  }
  void remove(Handle handle) { require(this->erase(handle) != 0, if_unknown_); }

 private:
  Error if_unknown_;
};

constexpr Handle primary_context(int gpu) { return 0x100 + gpu; }

/// A context of the driver.
struct DriverContext {
  int gpu = 0;
  unsigned flags = 0;
  bool is_active = false;  ///< A primary context is not until it is first used.
};

struct ThreadState {
  Error last_error = Error::none;
  std::vector<LaunchRequest> configurations;  ///< Pushed by <<<...>>> launches.
  std::map<int, Stream*> own_streams;         ///< By GPU.
  CaptureMode capture_mode = CaptureMode::global;
  std::vector<Handle> contexts;  ///< A stack, with the current context last.
};

/// A __device__, __constant__ or __managed__ variable that nvcc's code has registered.
struct Symbol {
  std::shared_ptr<Module> module;
  std::string name;
  std::uint64_t bytes = 0;
  bool is_managed = false;
};

/// One process's CUDA state. The runtime and the driver share it, and so do all the driver's
/// contexts: they differ only in their handles, flags and GPUs.
struct Context {
  /// `shared_timeline` is null unless the process shares its GPUs with others.
  Context(const ExecOptions& exec_options, Journal& shared_journal, LocalConnection connection,
          Timeline* shared_timeline)
      : options(exec_options),
        journal(shared_journal),
        client(std::move(connection)),
        timeline(shared_timeline != nullptr ? *shared_timeline : own_timeline) {
    own_timeline.limit_power(gpu);
    for (int one = 0; one < options.gpus; ++one) driver_contexts[primary_context(one)].gpu = one;
  }

  template <class T>
  Handle add(Handles<T>& table, T object) {
    table.emplace(new_handle(), std::move(object));
    return last_handle;
  }
  Handle new_handle() { return last_handle += 16; }

  const ExecOptions& options;
  const GpuConfig& gpu = options.gpu;
  Journal& journal;
  Client client;
  Timeline own_timeline{options.gpus};
  Timeline& timeline;
  AddressSpace memory{client, gpu, options.gpus, options.run.checks};
  CommandProcessor command_processor{options, journal, client, memory};
  HostHazards hazards{options.run.checks, client, memory};
  Streams streams{options, timeline, command_processor, hazards, client, memory};

  /// The next handle. Handles lie above every address, since the host address of a kernel or a
  /// variable also serves as its handle.
  Handle last_handle = 0x4000'0000'0000'0000;
  Handles<std::shared_ptr<Module>> modules;
  Handles<std::shared_ptr<Function>> functions;
  Handles<Symbol> symbols{Error::invalid_symbol};
  Handles<Stream*> stream_handles;
  Handles<Event> events;
  Handles<Graph> graphs{Error::invalid_value};
  Handles<GraphInstance> instances{Error::invalid_value};
  std::map<Word, ThreadState> threads;
  std::map<int, std::uint64_t> limits;
  int modules_made = 0;
  std::map<Handle, DriverContext> driver_contexts;
  /// Until cuInit or the runtime has been called, driver calls need no current context.
  bool is_initialised = false;
  int cache_preference = 0;
};

}  // namespace hgemmsim::cuda

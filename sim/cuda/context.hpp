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

constexpr Handle kPrimaryContext = 0x100;

struct ThreadState {
  Error last_error = Error::none;
  std::vector<LaunchRequest> configurations;  ///< Pushed by <<<...>>> launches.
  Stream* own_stream = nullptr;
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
/// contexts: they differ only in their handles and flags.
struct Context {
  Context(const ExecOptions& exec_options, Journal& shared_journal, LocalConnection connection)
      : options(exec_options), journal(shared_journal), client(std::move(connection)) {}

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
  AddressSpace memory{client, static_cast<std::uint64_t>(gpu.dram.bytes), options.run.checks};
  CommandProcessor command_processor{options, journal, client, memory};
  HostHazards hazards{options.run.checks, client, memory};
  Streams streams{gpu, command_processor, hazards, client, memory};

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
  std::map<Handle, unsigned> context_flags = {{kPrimaryContext, 0}};
  /// Until cuInit or the runtime has been called, driver calls need no current context.
  bool is_initialised = false;
  bool primary_is_active = false;
  int cache_preference = 0;
};

}  // namespace hgemmsim::cuda

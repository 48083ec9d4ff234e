#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "sim/base/written_bytes.hpp"
#include "sim/cuda/client.hpp"
#include "sim/isa/launch.hpp"
#include "sim/streams/paging.hpp"

namespace hgemmsim::cuda {

/// A block of the simulator's own memory, initially zero.
using Storage = std::shared_ptr<std::byte>;

/// Memory that kernels can reach.
struct Allocation {
  enum class Kind : std::uint8_t { device, pinned, managed, registered };
  /// Whether the memory holds what kernels have written to it. See DeferredLaunches.
  enum class Results : std::uint8_t { present, deferred, lost };

  Kind kind = Kind::device;
  Address address = 0;
  std::uint64_t bytes = 0;
  Storage storage;
  std::string name;
  bool is_variable = false;
  /// For registered memory: its address in the program. `storage` is a copy for kernels, made only
  /// if the program has asked for its device pointer.
  Address original = 0;
  std::optional<std::size_t> known_digest;
  /// The bytes that have been written. Kept for allocated device memory, if hazards are checked.
  std::unique_ptr<WrittenBytes> written;
  /// A counter that changes whenever bytes become unwritten. It differs between allocations.
  std::uint64_t unwritten_epoch = 0;
  /// A graph's allocation keeps its address while it is freed, for the graph's next launch.
  bool belongs_to_graph = false, is_freed = false;
  std::uint64_t version = 0;  ///< Changes whenever a CUDA call writes or allocates the memory.
  Results results = Results::present;
  std::uint64_t number = 0;  ///< No two of a process's allocations share it.
  int gpu = 0;  ///< The GPU that holds device memory, or that was current at the allocation.
  /// With several GPUs, each has its own copy of a variable. `storage` holds that of `gpu`.
  std::vector<std::vector<std::byte>> copies;

  bool is_paged() const { return kind == Kind::managed && !is_variable; }
  std::span<std::byte> data() const {
    return {storage.get(), storage == nullptr || is_freed ? 0 : bytes};
  }
  /// A hash of the contents, and of which bytes are unwritten. Whoever writes the contents must
  /// reset `known_digest`.
  std::size_t digest();
};

/// The allocations as the executor takes them.
std::vector<MemoryRegion> regions_of(const std::vector<Allocation*>& allocations);

/// The program's allocations. Pinned and managed memory is also mapped into the program's process,
/// at the addresses that kernels use. Device memory is not, so a host access to it faults.
class AddressSpace {
 public:
  using Allocations = std::map<Address, Allocation>;

  AddressSpace(Client& client, const GpuConfig& gpu, int gpus, bool tracks_writes);

  Address allocate(Allocation::Kind kind, std::uint64_t bytes, int gpu);
  /// Frees the allocation that starts at `address`. Throws Failure unless it is of one of these
  /// kinds.
  void release(Address address, std::initializer_list<Allocation::Kind> kinds);
  /// Transfers a device allocation to a graph, and marks it freed until the graph runs. The graph
  /// owns it for as long as the returned token exists.
  std::shared_ptr<void> give_to_graph(Address address);
  /// Allocates a graph's memory again, with no byte written.
  void revive(Address address);
  /// Frees every allocation of this GPU except variables.
  void release_all(int gpu);
  /// While the result exists, freed allocations stay in the simulator's memory. A suspended kernel
  /// holds pointers into all of them.
  std::shared_ptr<void> keep_freed();
  /// What device allocations leave of a GPU's memory. Managed memory gives way to them.
  std::uint64_t free_bytes(int gpu) const { return gpu_.dram.bytes - used_[gpu]; }

  /// Peer access: whether kernels on `gpu` can reach the memory of `peer`.
  bool can_reach(int gpu, int peer) const { return gpu == peer || peers_.contains({gpu, peer}); }
  void set_peer_access(int gpu, int peer, bool enabled);
  /// Makes the variables' storage hold their copies on this GPU.
  void select_variables(int gpu);

  Paging& paging() { return paging_; }
  /// The pages of managed memory that the program's own code has touched since the last call.
  std::vector<Address> take_touched_pages();

  /// Reserves the base address for the variables of a new module.
  Address next_module_base();
  /// Allocates backing memory. With `shared`, it is also mapped into the program at `address`.
  Storage make_storage(Address address, std::uint64_t bytes, bool shared);
  void add_variable(Allocation variable);
  /// Sets a variable on every GPU.
  void reset_variable(Address address, std::span<const std::byte> initial);
  void remove_variable(Address address) { discard(allocations_.extract(address)); }

  void register_host(Address address, std::uint64_t bytes, int gpu);
  void unregister_host(Address address);
  /// The registered memory that holds this address of the program; null if there is none.
  Allocation* find_registered(Address address);
  /// Copy registered host memory to its device-side copy before a kernel, and back after it.
  void import_registered();
  void export_registered();

  /// The allocation that holds this address; null if there is none.
  Allocation* find(Address address);
  Allocations& allocations() { return allocations_; }
  /// Whether the address lies in the range for device memory, allocated or not.
  static bool is_device_range(Address address);

  /// Read and write any memory, including the program's own.
  void read(Address from, std::span<std::byte> to);
  std::uint64_t read_word(Address from, int bytes) {
    std::uint64_t word = 0;
    read(from, std::as_writable_bytes(std::span(&word, 1)).first(bytes));
    return word;
  }
  void write(Address to, std::span<const std::byte> from);
  /// Copies bytes. A destination in allocated device memory inherits the source's record of
  /// unwritten bytes. For any other destination, returns the address of the first unwritten byte
  /// that was copied.
  std::optional<Address> copy(Address to, Address from, std::uint64_t bytes);

 private:
  template <class Owner>
  void discard(Owner owner) {
    if (const auto kept = freed_.lock()) kept->push_back(std::make_shared<Owner>(std::move(owner)));
  }
  Address find_free_range(Address first, std::uint64_t bytes) const;
  void mark_unwritten(Allocation& allocation);
  void move_bytes(Address to, Address from, std::uint64_t bytes);
  void forget(Allocations::iterator allocation);
  /// The simulator's pointer to these bytes. Null if they are in the program's process; `address`
  /// is then set to their address there.
  std::byte* locate(Address& address, std::uint64_t bytes, bool writes);

  Client& client_;
  const GpuConfig& gpu_;
  std::vector<std::uint64_t> used_;  ///< For each GPU.
  std::set<std::pair<int, int>> peers_;
  int selected_gpu_ = 0;
  Paging paging_;
  bool tracks_writes_;
  std::uint64_t modules_ = 0, allocated_ = 0, numbered_ = 0, epochs_ = 0, versions_ = 0;
  Allocations allocations_;
  std::map<Address, std::vector<std::byte>> imported_;  ///< Registered memory as it was imported.
  std::weak_ptr<std::vector<std::shared_ptr<void>>> freed_;
};

}  // namespace hgemmsim::cuda

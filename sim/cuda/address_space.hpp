#pragma once

#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "sim/base/written_bytes.hpp"
#include "sim/cuda/client.hpp"
#include "sim/isa/launch.hpp"

namespace hgemmsim::cuda {

/// Host memory of the simulator, zero at first.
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
  /// Of registered memory: where the program has it. `storage` is a copy for kernels, made only if
  /// the program has asked for its device pointer.
  Address original = 0;
  std::optional<std::size_t> known_digest;
  /// Of device memory that the program allocated, if hazards are checked: its written bytes.
  std::unique_ptr<WrittenBytes> written;
  /// Changes whenever bytes become unwritten. No two allocations have the same.
  std::uint64_t unwritten_epoch = 0;
  /// A graph's allocation keeps its address while it is freed, for the graph's next launch.
  bool belongs_to_graph = false, is_freed = false;
  std::uint64_t version = 0;  ///< Changes whenever a CUDA call writes or allocates the memory.
  Results results = Results::present;

  std::span<std::byte> data() const {
    return {storage.get(), storage == nullptr || is_freed ? 0 : bytes};
  }
  /// A hash of the contents, and of which bytes are unwritten. Whoever writes the contents must
  /// reset `known_digest`.
  std::size_t digest();
};

/// The allocations as the executor takes them.
std::vector<MemoryRegion> regions_of(const std::vector<Allocation*>& allocations);

/// The program's allocations. Pinned and managed ones are mapped into its process too, at the
/// addresses that kernels use; device ones are not, so the host faults on them as it should.
class AddressSpace {
 public:
  using Allocations = std::map<Address, Allocation>;

  AddressSpace(Client& client, std::uint64_t device_bytes, bool tracks_writes)
      : client_(client), capacity_(device_bytes), tracks_writes_(tracks_writes) {}

  Address allocate(Allocation::Kind kind, std::uint64_t bytes);
  /// Fails unless an allocation of one of these kinds starts there.
  void release(Address address, std::initializer_list<Allocation::Kind> kinds);
  /// Makes a device allocation a graph's, and freed until the graph runs. It stays the graph's for
  /// as long as the result is held.
  std::shared_ptr<void> give_to_graph(Address address);
  /// Allocates a graph's memory again, with no byte written.
  void revive(Address address);
  /// Everything but variables.
  void release_all();
  std::uint64_t free_bytes() const { return capacity_ - used_; }

  /// Where the variables of one more module go.
  Address next_module_base();
  /// With `shared`, the program's process has it too, at `address`.
  Storage make_storage(Address address, std::uint64_t bytes, bool shared);
  void add_variable(Allocation variable);
  void remove_variable(Address address) { allocations_.erase(address); }

  void register_host(Address address, std::uint64_t bytes);
  void unregister_host(Address address);
  /// The registered memory that holds this address of the program; null if there is none.
  Allocation* find_registered(Address address);
  /// Before and after a kernel: brings the copies of registered memory up to date, and the
  /// originals.
  void import_registered();
  void export_registered();

  /// The allocation that holds this address; null if there is none.
  Allocation* find(Address address);
  Allocations& allocations() { return allocations_; }
  /// Whether the address is one for device memory, allocated or not.
  static bool is_device_range(Address address);

  /// These reach any memory, the program's own included.
  void read(Address from, std::span<std::byte> to);
  void write(Address to, std::span<const std::byte> from);
  /// Device memory that the program allocated takes over which bytes are unwritten. Other memory
  /// cannot, so the result is then the address of the first unwritten byte that was copied, if any.
  std::optional<Address> copy(Address to, Address from, std::uint64_t bytes);

 private:
  Address find_room(Address first, std::uint64_t bytes) const;
  void mark_unwritten(Allocation& allocation);
  void move_bytes(Address to, Address from, std::uint64_t bytes);
  void forget(Allocations::iterator allocation);
  /// Null if the bytes are in the program's process, where `address` is changed to point.
  std::byte* locate(Address& address, std::uint64_t bytes, bool writes);

  Client& client_;
  std::uint64_t capacity_, used_ = 0;
  bool tracks_writes_;
  std::uint64_t modules_ = 0, allocated_ = 0, epochs_ = 0, versions_ = 0;
  Allocations allocations_;
  std::map<Address, std::size_t> imported_;  ///< The digests of registered memory.
};

}  // namespace hgemmsim::cuda

#pragma once

#include <atomic>
#include <functional>
#include <map>
#include <mutex>
#include <optional>

#include "sim/base/platform/coroutine.hpp"
#include "sim/cuda/address_space.hpp"
#include "sim/driver/request.hpp"
#include "sim/streams/timeline.hpp"

namespace hgemmsim::cuda {

/// Whether the kernel has a load that could see another agent's write: a volatile, relaxed or
/// acquiring one, or an atomic with a result.
bool may_poll(const Program& program);

/// A launch that is suspended while it spins on a flag, so that the program can go on and set it.
///
/// A warp spins when one of its loads has found the same value at the same address many times in a
/// row. The launch is suspended between two windows of the simulation, when all of its writes are
/// visible. That moment depends only on simulated events.
class PollingKernel {
 public:
  /// Runs the launch with the adapter that it is given.
  using Run = std::function<Task(const ExecutorAdapter& adapter)>;

  /// `on_wait` is called before each suspension.
  PollingKernel(AddressSpace& memory, Run run, std::function<void()> on_wait);

  /// Runs the launch until it spins or ends, and returns its task if it has ended. If no flag has
  /// changed, the launch spins twice as long as before, so a true hang soon meets its limit.
  std::optional<Task> resume();
  /// Whether a flag that the suspended launch spins on has changed.
  bool is_released();
  /// Whether the program could change one of those flags without a CUDA call.
  bool awaits_host_memory() const;

 private:
  class Source;
  class Block;
  /// A polled word, as the kernel found it.
  struct Flag {
    std::uint64_t value = 0;
    int bytes = 0;
    bool is_on_device = false;
  };

  /// The flag at this address, and the polls that make a spin; none if the memory can hold no flag.
  std::optional<std::pair<Flag, std::uint64_t>> flag_at(Address address, int bytes) const;
  void add_flags(const LaneAddresses& addresses, LaneMask lanes, int bytes);
  void suspend_if_spinning();

  AddressSpace& memory_;
  std::function<void()> on_wait_;
  std::shared_ptr<void> freed_memory_ = memory_.keep_freed();
  std::mutex flags_mutex_;
  std::map<Address, Flag> flags_;
  std::atomic<bool> is_spinning_ = false;
  std::uint64_t round_ = 0;  ///< Counts the spins, each of which restarts the warps' counts.
  int doublings_ = 0;
  std::optional<Task> task_;
  Coroutine coroutine_;  ///< Last, so that the launch unwinds while the rest still exists.
};

}  // namespace hgemmsim::cuda

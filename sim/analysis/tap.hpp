#pragma once

#include <memory>
#include <vector>

#include "sim/driver/session.hpp"
#include "sim/isa/operand_access.hpp"

// How a view sees a launch: it stands between the trace and timing, and changes neither.
namespace hgemmsim::analysis {

/// Hears the chunks of one block. Each warp's come in program order, and the arrivals at a barrier
/// all come before anything that follows it.
class BlockWatcher {
 public:
  enum class Detail : std::uint8_t { none, spans, steps };

  virtual ~BlockWatcher() = default;
  virtual Detail wants(int /*warp*/) const { return Detail::none; }
  virtual void on_chunk(int warp, const TraceChunk& chunk, const ExecutionDetail& detail) = 0;
  /// The mbarrier wait that ended the warp's last chunk has given up.
  virtual void on_failed_wait(int /*warp*/) {}
};

/// As with a TraceSource, calls for different SMs or clusters may overlap.
class Watcher {
 public:
  virtual ~Watcher() = default;
  /// `source` lasts until the launch ends.
  virtual void on_source(const TraceSource& source) = 0;
  /// Null if it has no interest in this block.
  virtual std::unique_ptr<BlockWatcher> watch(std::uint64_t /*block*/, int /*sm*/) { return {}; }
};

/// A watcher throws this when it has seen enough.
struct SeenEnough {};

/// Session::run(), with the watchers seeing the launch's events.
RunResult run_watched(Session& session, const RunRequest& request,
                      const std::vector<Watcher*>& watchers);

/// Throws InputError unless the launch has this block, and its blocks this warp.
void require_warp(const Launch& launch, std::uint64_t block, int warp);

/// Calls `visit(event, instruction, addresses)`, the last being the event's entries or null.
template <class Visit>
void for_each_event(const Program& program, const TraceChunk& chunk, Visit visit) {
  const LaneAddresses* next = chunk.addresses.data();
  for (const TraceEvent& event : chunk.events) {
    const Instruction& instruction = program.instructions[event.pc];
    const bool has_addresses = (event.flags & TraceEvent::has_addresses) != 0;
    visit(event, instruction, has_addresses ? next : nullptr);
    if (has_addresses) next += address_entries(instruction.opcode);
  }
}

}  // namespace hgemmsim::analysis

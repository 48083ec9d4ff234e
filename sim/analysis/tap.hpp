#pragma once

#include <memory>
#include <vector>

#include "sim/driver/session.hpp"
#include "sim/isa/operand_access.hpp"

// Lets an analysis observe the trace on its way from execution to timing, without changing it.
namespace hgemmsim::analysis {

/// Receives the trace chunks of one block. Each warp's chunks come in program order, and all
/// arrivals at a barrier come before anything that follows the barrier.
class BlockWatcher {
 public:
  enum class Detail : std::uint8_t { none, spans, steps, values };

  virtual ~BlockWatcher() = default;
  virtual Detail wants(int /*warp*/) const { return Detail::none; }
  virtual void on_chunk(int warp, const TraceChunk& chunk, const ExecutionDetail& detail) = 0;
  /// Called when the mbarrier wait that ended the warp's last chunk has failed.
  virtual void on_failed_wait(int /*warp*/) {}
};

/// Observes a launch. As with a TraceSource, calls for different SMs or clusters may be concurrent.
class Watcher {
 public:
  virtual ~Watcher() = default;
  /// `source` lasts until the launch ends.
  virtual void on_source(const TraceSource& source) = 0;
  /// An observer for this block, or null to ignore it.
  virtual std::unique_ptr<BlockWatcher> watch(std::uint64_t /*block*/, int /*sm*/) { return {}; }
};

/// Thrown by a watcher to end the launch early.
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

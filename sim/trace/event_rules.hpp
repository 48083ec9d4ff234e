#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "sim/isa/operand_access.hpp"
#include "sim/isa/tcgen05.hpp"
#include "sim/sync/block_barriers.hpp"
#include "sim/sync/cluster_sync.hpp"
#include "sim/trace/trace_source.hpp"

// The invariants that the timing model assumes of a trace. The executor guarantees them; a trace
// file must be checked against them.
namespace hgemmsim {

/// The reason why the timing model cannot accept this instruction; null if it can.
const char* instruction_fault(const Instruction& instruction);

/// The static properties of one instruction, used to fill in and validate its trace events.
class EventRule {
 public:
  explicit EventRule(const Instruction& instruction);

  /// The entries of TraceChunk::addresses that an event with enabled lanes has.
  int address_count() const { return address_count_; }
  bool exits() const { return opcode_ == Opcode::exit; }
  bool sleeps() const { return opcode_ == Opcode::nanosleep; }
  bool has_shape() const { return opcode_ == Opcode::tcgen05_mma; }
  bool allocates() const { return opcode_ == Opcode::tmem_alloc; }
  bool has_mbarrier() const { return uses_mbarrier(opcode_); }
  /// The entries of TraceChunk::copies that an event has.
  int copy_count(const TraceEvent& event) const {
    return copies_in_bulk(opcode_) && event.enabled != 0 ? event.value : 0;
  }

  /// The event with these lane masks and the instruction's default flags and value.
  TraceEvent usual_event(std::uint32_t pc, LaneMask active, LaneMask enabled) const {
    if (enabled == 0) return {pc, active};
    return {pc, active, enabled, flags_, value_};
  }

  bool ends_chunk(const TraceEvent& event) const {
    return (event.flags & (TraceEvent::timed | TraceEvent::ordered)) != 0 ||
           ((event.flags & TraceEvent::signals) != 0 && awaits_others(opcode_)) ||
           ((event.flags & TraceEvent::arrives) != 0 && opcode_ != Opcode::bar_arrive);
  }

  /// The reason why the event is invalid for a warp with these lanes; null if it is valid.
  const char* event_fault(const TraceEvent& event, LaneMask warp_lanes) const;
  /// Checks the alignment of the event's last address entry. Returns the error, or an empty string.
  std::string address_fault(const TraceEvent& event, const LaneAddresses& addresses) const;
  /// Checks the mbarriers and bulk copies of a chunk's last event. Returns the error, or null.
  const char* signal_fault(const TraceChunk& chunk, const Launch& launch) const;

 private:
  Opcode opcode_;
  std::uint8_t address_count_ = 0;
  std::uint8_t alignment_;
  bool pair_, multicast_;
  std::uint16_t flags_ = 0;
  std::uint16_t value_ = 0;
  LaneMask addressing_lanes_ = kAllLanes;
};

/// Indexed by PC.
using EventRules = std::vector<EventRule>;

inline EventRules event_rules(const Program& program) {
  return {program.instructions.begin(), program.instructions.end()};
}

}  // namespace hgemmsim

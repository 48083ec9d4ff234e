#pragma once

#include <cstdint>
#include <exception>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "sim/trace/event_rules.hpp"

// The predictive code of one warp's events, which docs/traces.md lays out. Only what differs from
// the prediction is written, so each pass of a loop gives the same few bytes for zstd to remove.
namespace hgemmsim {

/// Numbers the address entries of a program's instructions.
class AccessSites {
 public:
  explicit AccessSites(const EventRules& rules);

  std::uint32_t first_of(std::uint32_t pc) const { return first_[pc]; }
  std::uint32_t count() const { return first_.back(); }

 private:
  std::vector<std::uint32_t> first_;
};

/// An access is a base, that of its first enabled lane, and a pattern of offsets from it. It is
/// expected to keep the pattern and the step that it last had at the same site.
class AddressPredictor {
 public:
  static constexpr std::uint32_t kPatterns = 32;

  struct Access {
    std::uint64_t base = 0;
    std::uint32_t pattern = 0;
  };

  explicit AddressPredictor(std::uint32_t sites) : sites_(sites) {}

  Access predict(std::uint32_t site) const;
  void learn(std::uint32_t site, Access access);

  const std::vector<LaneAddresses>& patterns() const { return patterns_; }
  /// Takes the place of the oldest once there are kPatterns. Returns its number.
  std::uint32_t add_pattern(const LaneAddresses& offsets);

 private:
  struct Site {
    std::uint64_t base = 0, step = 0;
    std::uint32_t pattern = 0;
    bool seen = false;
  };

  std::vector<Site> sites_;
  Access last_;
  std::vector<LaneAddresses> patterns_{1};
  std::uint32_t newest_ = 0;
};

/// By instruction. A bulk copy is written as its differences from the last one there.
using LastCopies = std::map<std::uint32_t, BulkCopy>;

class EventEncoder {
 public:
  EventEncoder(const EventRules& rules, const AccessSites& sites);

  /// Calls `take(records)` whenever they reach `batch_bytes`, and for the rest when the warp ends.
  template <class Take>
  void add(const TraceChunk& chunk, std::size_t batch_bytes, Take take) {
    const LaneAddresses* addresses = chunk.addresses.data();
    const BulkCopy* copies = chunk.copies.data();
    for (const TraceEvent& event : chunk.events) {
      addresses += add_event(event, addresses, copies);
      copies += rules_[event.pc].copy_count(event);
      if (bytes_.size() < batch_bytes) continue;
      take(std::string_view(bytes_));
      bytes_.clear();
    }
    if (chunk.finished && run_ > 0) end_run(0);
    if (chunk.finished && !bytes_.empty()) take(std::string_view(bytes_));
  }

 private:
  /// Returns how many entries of `addresses` were the event's.
  int add_event(const TraceEvent& event, const LaneAddresses* addresses, const BulkCopy* copies);
  bool add_access(std::uint32_t site, LaneMask enabled, const LaneAddresses& addresses);
  void add_copy(std::uint32_t pc, const BulkCopy& copy);
  void end_run(std::uint8_t surprises);

  const EventRules& rules_;
  const AccessSites& sites_;
  AddressPredictor predictor_;
  std::uint32_t next_pc_ = 0;
  LaneMask active_ = kAllLanes;
  std::uint64_t run_ = 0;
  LastCopies last_copies_;
  std::string fields_;
  std::string bytes_;
};

/// Bytes that no encoder wrote.
class BadEventCode : public std::exception {};

class EventDecoder {
 public:
  EventDecoder(const EventRules& rules, const AccessSites& sites);

  /// Whether every event in the records given so far has been taken.
  bool is_empty() const { return run_ == 0 && surprises_ == 0 && bytes_.empty(); }
  /// Gives it more records, which must last until it is empty again.
  void refill(std::string_view records) { bytes_ = records; }
  /// Adds one event and its addresses. Throws BadEventCode.
  void append(TraceChunk& chunk);

 private:
  std::uint64_t take();
  void append_access(std::uint32_t site, bool surprising, LaneAddresses& addresses);
  BulkCopy take_copy(std::uint32_t pc);

  const EventRules& rules_;
  const AccessSites& sites_;
  AddressPredictor predictor_;
  std::uint32_t next_pc_ = 0;
  LaneMask active_ = kAllLanes;
  std::uint64_t run_ = 0;
  std::uint64_t surprises_ = 0;  ///< Of the event that follows the run.
  LastCopies last_copies_;
  std::string_view bytes_;
};

}  // namespace hgemmsim

#pragma once

#include <cstdint>
#include <exception>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "sim/trace/event_rules.hpp"

// Predictive coding of one warp's events; docs/traces.md gives the format. Only mispredictions are
// written, so each loop iteration yields the same few bytes, which zstd then removes.
namespace hgemmsim {

/// Numbers the access sites of a program: one for each address entry of each instruction.
class AccessSites {
 public:
  explicit AccessSites(const EventRules& rules);

  std::uint32_t first_of(std::uint32_t pc) const { return first_[pc]; }
  std::uint32_t count() const { return first_.back(); }

 private:
  std::vector<std::uint32_t> first_;
};

/// A stride predictor for each access site. An access is a base (the address of its first enabled
/// lane) and a pattern of lane offsets. The prediction repeats the site's last stride and pattern.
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
  /// Adds a pattern, replacing the oldest (FIFO) when the table is full. Returns its index.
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

/// The previous bulk copy at each PC, against which the next one is delta-encoded.
using LastCopies = std::map<std::uint32_t, BulkCopy>;

/// Encodes one warp's events as records: a run of correctly predicted events, then a misprediction.
class EventEncoder {
 public:
  EventEncoder(const EventRules& rules, const AccessSites& sites);

  /// Encodes a chunk. Calls `take(records)` each time the output reaches `batch_bytes`, and with
  /// the remainder when the warp exits.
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
  /// Encodes one event. Returns the number of entries of `addresses` that it consumed.
  int add_event(const TraceEvent& event, const LaneAddresses* addresses, const BulkCopy* copies);
  bool add_access(std::uint32_t site, LaneMask enabled, const LaneAddresses& addresses);
  void add_copy(std::uint32_t pc, const BulkCopy& copy);
  void end_run(std::uint8_t mispredictions);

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

/// Thrown for bytes that are not a valid encoding.
class BadEventCode : public std::exception {};

/// Decodes EventEncoder's records, by making the same predictions.
class EventDecoder {
 public:
  EventDecoder(const EventRules& rules, const AccessSites& sites);

  /// Whether all records supplied so far have been decoded.
  bool is_empty() const { return run_ == 0 && mispredictions_ == 0 && bytes_.empty(); }
  /// Supplies more records, which must stay valid until is_empty().
  void refill(std::string_view records) { bytes_ = records; }
  /// Decodes one event and its addresses into `chunk`. Throws BadEventCode.
  void append(TraceChunk& chunk);

 private:
  std::uint64_t take();
  void append_access(std::uint32_t site, bool mispredicted, LaneAddresses& addresses);
  BulkCopy take_copy(std::uint32_t pc);

  const EventRules& rules_;
  const AccessSites& sites_;
  AddressPredictor predictor_;
  std::uint32_t next_pc_ = 0;
  LaneMask active_ = kAllLanes;
  std::uint64_t run_ = 0;
  std::uint64_t mispredictions_ = 0;  ///< Flags of the event after the current run.
  LastCopies last_copies_;
  std::string_view bytes_;
};

}  // namespace hgemmsim

#pragma once

#include <bit>
#include <vector>

#include "sim/timing/memory/l2_request.hpp"

namespace hgemmsim::timing {

/// The L2 request coalescer (LRC) of one memory partition. Reads of the same sectors from one GPC
/// share an access to L2 while it is under way. A response names one more SM for each sector that
/// it carries, and no SM twice, so the data is replayed for the reads that do not fit.
class ReadCoalescer {
 public:
  enum class Outcome : std::uint8_t { alone, multicast, replayed };

  /// An access to L2 that later reads can share.
  class Entry {
   public:
    /// When the data leaves L2.
    FineTime closes() const { return closes_; }

   private:
    friend ReadCoalescer;
    std::uint32_t key_ = 0;
    std::uint32_t sms_ = 0;  ///< A byte for each of the latest four reads: its SM's index plus 1.
    std::uint16_t reads_ = 0, responses_ = 0;
    std::uint8_t tag_ = 0;
    FineTime closes_ = 0;
  };

  explicit ReadCoalescer(const GpuConfig& gpu)
      : max_reads_(gpu.crossbar.merged_reads),
        entries_(std::bit_ceil<unsigned>(
            gpu.crossbar.merge_entries * gpu.sm.gpcs / AddressMap(gpu).memory_partitions() + 1)),
        mask_(entries_.size() - 1) {}

  static std::uint64_t hash_of(const L2Request& read) {
    return mix_bits(read.home.number << 12 | read.gpc << 4 | read.sectors);
  }
  Entry& entry(std::uint64_t hash) { return entries_[hash & mask_]; }

  /// Adds the read to the entry's access, if it can share that.
  Outcome join(Entry& open, std::uint64_t hash, const L2Request& read) const {
    if (open.key_ != hash >> 32 || open.reads_ >= max_reads_ || read.time >= open.closes_ ||
        (open.tag_ != 0 && (open.tag_ == read.merge_tag || open.tag_ == MemoryRequest::kMulticast)))
      return Outcome::alone;
    const auto sm = static_cast<std::uint8_t>(read.sm + 1);
    int for_this_sm = 1;
    for (int byte = 0; byte < 4; ++byte)
      for_this_sm += (open.sms_ >> 8 * byte & 0xff) == sm ? 1 : 0;
    open.sms_ = open.sms_ << 8 | sm;
    ++open.reads_;
    if (for_this_sm <= open.responses_ &&
        open.reads_ <= open.responses_ * sector_count(read.sectors))
      return Outcome::multicast;
    ++open.responses_;
    return Outcome::replayed;
  }

  /// Replaces the entry by the access of this read, whose data leaves L2 at `read.time`.
  static void open(Entry& entry, std::uint64_t hash, const L2Request& read) {
    entry.key_ = static_cast<std::uint32_t>(hash >> 32);
    entry.sms_ = static_cast<std::uint8_t>(read.sm + 1);
    entry.reads_ = entry.responses_ = 1;
    entry.tag_ = read.merge_tag;
    entry.closes_ = read.time;
  }

 private:
  int max_reads_;
  std::vector<Entry> entries_;  ///< Direct-mapped.
  std::uint64_t mask_;
};

}  // namespace hgemmsim::timing

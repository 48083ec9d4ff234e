#pragma once

#include <algorithm>
#include <array>
#include <deque>
#include <memory>
#include <optional>

#include "sim/timing/sm/l1_cache.hpp"

namespace hgemmsim::timing {

struct Cluster;

/// An SM's tensor memory accelerator (TMA). It takes bulk copies in order, and turns their rows
/// into requests, which bypass L1's tags and share its crossbar port. A load reads the rows that
/// lie outside its tensor as zeros from L2.
class CopyEngine {
 public:
  struct Job {
    const Instruction* instruction = nullptr;  ///< A bulk copy or a commit.
    BulkCopy copy;
    Warp* warp = nullptr;  ///< The issuing warp, which may have exited unless this is a commit.
    std::shared_ptr<Cluster> cluster;
    int rank = 0;
    Cycle time = 0;  ///< When the job may start; afterwards, when its data so far has arrived.
    Cycle issued = 0;
    std::uint32_t pc = 0;
    std::uint16_t block = 0;  ///< See Block::number.
  };

  class Listener {
   public:
    virtual ~Listener() = default;
    /// Every copy before this commit has been read.
    virtual void on_read(const Job& commit, Cycle time) = 0;
    /// The data of a copy into shared memory is there at `job.time`.
    virtual void on_landed(const Job& job) = 0;
  };

  CopyEngine(const GpuConfig& gpu, L1Cache& l1, Listener& listener)
      : config_(gpu.tma),
        geometry_(gpu.cache),
        min_line_time_(1 / gpu.tma.lines_per_cycle),
        byte_time_(1 / gpu.tma.bytes_per_cycle),
        l1_(l1),
        listener_(listener) {}

  void add(Job job, Cycle now);

  Cycle next_event() const { return next_event_; }
  /// Runs the cycle next_event().
  void step(Cycle now);

  bool awaits_responses() const { return sent_jobs_ > 0; }
  /// Reads the responses to bulk requests. It must be called before L1Cache::take_responses().
  void take_responses(Cycle now);
  Cycle stores_done() const { return stores_done_; }
  FineTime busy_time() const { return busy_time_; }

 private:
  /// How far the engine has come in a job.
  struct Cursor {
    std::uint64_t row = 0;         ///< The address of the current row.
    std::uint64_t sent_bytes = 0;  ///< The bytes of that row that have been sent.
    std::array<std::uint32_t, std::tuple_size_v<decltype(BulkCopy::repeats)>> indices{};
    bool at_end = false;  ///< Whether all rows inside the tensor have been sent.
    /// The rows of the box that lie outside the tensor and have yet to be handled, and their size.
    std::uint32_t outside_rows = 0, outside_row_bytes = 0;

    Cursor(const Job& job, std::uint32_t line_bytes);
    void next_row(const BulkCopy& copy);
  };

  /// Takes the engine's time for `lines` lines of so many bytes each.
  void spend(std::uint64_t bytes, std::uint32_t lines = 1) {
    const FineTime time = lines * std::max(min_line_time_, static_cast<double>(bytes) * byte_time_);
    free_ += time;
    busy_time_ += time;
  }
  /// Sends up to `tma.lines_per_step` lines of the job, and returns how many.
  int send_lines(const Job& job);
  void finish_sending(Job& job);
  void plan(Cycle earliest);

  Cycle next_event_ = kNever;
  const TmaConfig& config_;
  LineGeometry geometry_;
  FineTime min_line_time_, byte_time_;
  L1Cache& l1_;
  Listener& listener_;
  std::deque<Job> jobs_;
  std::size_t sent_jobs_ = 0;
  /// The sequence number of the oldest job. Requests carry their job's.
  std::uint32_t first_job_ = 0;
  std::optional<Cursor> cursor_;  ///< Empty between jobs.
  FineTime free_ = 0, busy_time_ = 0;
  std::uint32_t zero_reads_ = 0;
  bool has_map_ = false;
  Cycle next_start_ = 0, stores_done_ = 0;
};

}  // namespace hgemmsim::timing

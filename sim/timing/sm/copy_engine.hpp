#pragma once

#include <deque>
#include <memory>

#include "sim/timing/sm/l1_cache.hpp"

namespace hgemmsim::timing {

struct Cluster;

/// An SM's tensor memory accelerator (TMA). It takes bulk copies in order, and turns their rows
/// into requests, which bypass L1's tags and share its crossbar port.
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
      : config_(gpu.tma), l1_(l1), listener_(listener) {}

  void add(Job job, Cycle now);

  Cycle next_event() const { return next_event_; }
  /// Runs the cycle next_event().
  void step(Cycle now);

  bool awaits_responses() const { return sent_jobs_ > 0; }
  /// Reads the responses to bulk requests. It must be called before L1Cache::take_responses().
  void take_responses(Cycle now);
  Cycle stores_done() const { return stores_done_; }

 private:
  /// Sends the next line of the job. Returns false if it has none left.
  bool send_line(const Job& job);
  void finish_sending(Job& job);
  void plan(Cycle earliest);

  Cycle next_event_ = kNever;
  const TmaConfig& config_;
  L1Cache& l1_;
  Listener& listener_;
  std::deque<Job> jobs_;
  std::size_t sent_jobs_ = 0;
  /// The sequence number of the oldest job. Requests carry their job's.
  std::uint32_t first_job_ = 0;
  std::uint64_t row_ = 0, row_sent_ = 0;  ///< How far the next job has come: rows, then bytes.
  FineTime free_ = 0;
  bool has_map_ = false;
  Cycle next_start_ = 0, stores_done_ = 0;
};

}  // namespace hgemmsim::timing

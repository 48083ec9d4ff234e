#pragma once

#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "sim/views/tap.hpp"
#include "sim/views/words.hpp"

namespace hgemmsim::views {

/// A fault in the use of shared memory. All those of one kind between two source lines count as
/// one.
struct Hazard {
  enum class Kind : std::uint8_t {
    unawaited_copy,
    read_after_write,
    write_after_read,
    write_after_write,
    unwritten
  };
  struct Side {
    std::uint32_t pc = 0;
    std::uint64_t block = 0;
    int thread = 0;  ///< Linear, in its block.
  };

  Kind kind = Kind::unwritten;
  Side later, earlier;        ///< Of the first example. `unwritten` has no earlier.
  std::uint32_t address = 0;  ///< From the start of the block's own shared memory.
  std::uint64_t count = 0;    ///< Of threads' accesses.
};

inline constexpr std::array kHazardNames = {"unawaited_copy", "read_after_write",
                                            "write_after_read", "write_after_write", "unwritten"};

struct HazardWords {
  std::string title, detail, advice;
};
HazardWords hazard_words(const Hazard& hazard, const Report& report);
std::string hazards_text(const std::vector<Hazard>& hazards, const Report& report, Pen pen);

/// Finds accesses to shared memory that nothing puts in order, whichever came first in this run.
/// Lanes of one warp are taken to be in order. It needs an executor that computes all values.
class RaceChecker final : public Watcher {
 public:
  RaceChecker();
  ~RaceChecker() override;

  void on_source(const TraceSource& source) override;
  std::unique_ptr<BlockWatcher> watch(std::uint64_t block, int sm) override;

  /// For after the launch.
  std::vector<Hazard> hazards() const;

 private:
  class Cluster;
  class Block;
  /// The kind, and the first instruction of each side's line.
  using Key = std::tuple<Hazard::Kind, std::uint32_t, std::uint32_t>;

  void merge(const std::map<Key, Hazard>& found);

  const TraceSource* source_ = nullptr;
  std::uint32_t cell_bytes_ = 0;  ///< No access is narrower.
  std::vector<std::uint32_t> line_of_;
  std::vector<bool> is_atomic_;
  std::mutex mutex_;
  std::map<Key, Hazard> hazards_;
  /// Clusters of which some blocks have yet to start, and how many have.
  std::map<std::uint64_t, std::pair<std::shared_ptr<Cluster>, std::uint64_t>> starting_;
};

}  // namespace hgemmsim::views

#pragma once

#include <array>
#include <map>
#include <string>
#include <vector>

#include "sim/analysis/tap.hpp"
#include "sim/analysis/words.hpp"

namespace hgemmsim::analysis {

/// A half-open interval of cycles, counted from the end of the launch overhead.
struct Span {
  Cycle from = 0, until = 0;
  std::uint32_t pc = 0;
  Stall reason = Stall::selected;  ///< Meaningful only in a warp's track.
};

/// A warp, from its start to its end. Its spans leave no gap.
struct WarpTrack {
  WarpSlot slot;
  std::uint64_t block = 0;
  int index = 0;
  std::vector<Span> spans;
};

struct UnitTrack {
  std::string name;
  bool overlaps = false;  ///< The spans are operations in flight, not busy intervals.
  std::vector<Span> spans;
};

/// Warp cycles of each StallGroup.
using GroupCycles = std::array<std::uint64_t, kStallGroups.size()>;

/// What one SM did in a window. Spans are in order of their start.
struct Timeline {
  int sm = 0;
  Cycle from = 0, until = 0;
  Cycle end = 0;  ///< The cycle at which the SM's last warp ends.
  std::vector<WarpTrack> warps;
  std::vector<UnitTrack> units;  ///< Only the units that were used.

  /// The bin width of the overview, which covers the SM's whole run whatever the window.
  Cycle bin_cycles = 1;
  std::vector<GroupCycles> bins;
};

struct TimelineWindow {
  std::optional<int> sm;  ///< None: the SM that runs block 0, which a cluster may keep off SM 0.
  Cycle from = 0, cycles = kNever;
  std::size_t max_spans = 0;  ///< The window ends early at this many spans.
};

class TimelineRecorder final : public Watcher, public SmObserver {
 public:
  /// Makes itself the observer in `timing`. The run must also have it as a watcher.
  TimelineRecorder(const GpuConfig& gpu, TimingOptions& timing, const TimelineWindow& window);

  /// Returns the recorded timeline. Throws InputError if no warp was in the window.
  Timeline finish();

  void on_source(const TraceSource& source) override { program_ = &source.program(); }
  std::unique_ptr<BlockWatcher> watch(std::uint64_t block, int sm) override {
    if (block == 0 && follows_block_) timeline_.sm = sm;
    return nullptr;
  }
  void on_launch(Cycle start) override { start_ = start; }
  void on_warp_start(WarpSlot warp, std::uint64_t block, int index, Cycle start) override;
  void on_cycles(WarpSlot warp, std::uint32_t pc, Stall reason, Cycle from, Cycle until) override;
  void on_activity(WarpSlot warp, std::uint32_t pc, Activity activity, Cycle from,
                   Cycle until) override;

 private:
  struct Resident {
    WarpTrack track;
    Cycle heard_until = 0;
  };

  void add(std::vector<Span>& spans, Span span);
  void add_to_bins(Span span);
  void retire(Resident& warp);

  const Program* program_ = nullptr;  ///< Null during a launch that only warms the caches.
  bool follows_block_;
  int sub_cores_;
  std::size_t room_;
  Cycle start_ = 0;
  Timeline timeline_;
  std::map<std::pair<int, int>, Resident> residents_;
};

/// For each span, the lowest row in which it overlaps no earlier one.
std::vector<int> stack_spans(const std::vector<Span>& spans);

/// A row for each warp slot and unit, `columns` characters long.
std::string timeline_text(const Timeline& timeline, int columns, Pen pen);

/// A trace in the Trace Event Format, which Perfetto opens. A cycle is shown as a nanosecond.
std::string perfetto_trace(const Timeline& timeline, const Report& report);

}  // namespace hgemmsim::analysis

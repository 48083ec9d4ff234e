#include "sim/analysis/races.hpp"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <set>

#include "sim/analysis/access.hpp"
#include "sim/analysis/happens_before.hpp"
#include "sim/isa/source_place.hpp"

namespace hgemmsim::analysis {
namespace {

bool is_copy(Opcode opcode) { return opcode == Opcode::cp_async || copies_in_bulk(opcode); }

/// Whether a store needs a proxy fence. cp.async is excluded: Triton feeds wgmma from it without a
/// fence, and GPUs run that correctly.
bool is_ordinary_store(Opcode opcode) {
  return opcode == Opcode::st || opcode == Opcode::stmatrix || opcode == Opcode::atom;
}

/// Whether an atomic can be part of a lock, a flag or an mbarrier, and is not just arithmetic.
bool passes_a_message(const Instruction& instruction) {
  const Reduction reduction = instruction.modifiers.reduction;
  return instruction.opcode == Opcode::atom &&
         (reduction == Reduction::exchange || reduction == Reduction::compare_and_swap ||
          reduction == Reduction::arrive);
}

}  // namespace

/// Shadow memory: the latest accesses to each cell of a cluster's shared memory.
class RaceChecker::Cluster {
 public:
  Cluster(RaceChecker& checker, std::uint64_t index)
      : checker_(checker),
        program_(checker.source_->program()),
        launch_(checker.source_->launch()),
        index_(index),
        block_cells_(divide_up(program_.static_shared_bytes + launch_.dynamic_shared_bytes,
                               checker.cell_bytes_)),
        cells_(launch_.cluster.count() * block_cells_),
        order_(program_, launch_.cluster.count(), launch_.warps_per_block()) {}

  HappensBefore& order() { return order_; }
  const HazardLog& found() const { return found_; }

  void follow(int member, const TraceChunk& chunk, const ExecutionDetail& detail) {
    order_.resume(member);
    auto span = detail.spans.begin();
    const BulkCopy* copies = chunk.copies.data();
    for_each_event(
        program_, chunk,
        [&](const TraceEvent& event, const Instruction& instruction, const LaneAddresses* entries) {
          if (event.is_continued() && entries == nullptr) return;
          order_.begin(member, instruction, event);
          if (entries != nullptr)
            follow_lanes(member, event, access_in(Space::shared, event, instruction, entries));
          if (entries != nullptr && uses_mbarrier(instruction.opcode)) {
            for_each_bit(acting_lanes(instruction, event.enabled), [&](int lane) {
              use_mbarrier(event.pc, member * launch_.warp_size + lane, entries[0][lane]);
            });
          }
          for (; span != detail.spans.end() && &chunk.events[span->event] == &event; ++span) {
            const int thread = member * launch_.warp_size + std::countr_zero(event.enabled);
            if (span->barrier != 0) use_mbarrier(event.pc, thread, span->barrier);
            touch({order_.epoch(member, instruction, span->barrier), event.pc, thread},
                  span->address, span->bytes, span->written);
          }
          order_.end(member, instruction, event, entries, copies);
          if (copies_in_bulk(instruction.opcode)) copies += event.value;
        });
    if (chunk.finished) order_.exit(member);
  }

 private:
  struct Touch {
    Epoch epoch;
    std::uint32_t pc = 0;
    int thread = 0;  ///< Thread index within the cluster.
  };
  /// The last write and up to two unordered reads. Two are enough: a later write must either race
  /// with one or follow a barrier that both have passed.
  struct Cell {
    Touch write;
    std::array<Touch, 2> reads;
  };

  struct MbarrierUses {
    std::optional<Touch> init, use_before_init;
  };

  void use_mbarrier(std::uint32_t pc, int thread, std::uint32_t address) {
    const Touch now{order_.now(thread / launch_.warp_size), pc, thread};
    const std::uint32_t offset = (address & kSharedOffsetMask) - program_.shared_base;
    auto& [init, use_before_init] = mbarriers_[address];
    if (program_.instructions[pc].opcode == Opcode::mbarrier_init) {
      if (use_before_init)
        report(Hazard::Kind::uninitialised_mbarrier, *use_before_init, now, offset);
      init = now;
      use_before_init.reset();
    } else if (!init) {
      use_before_init = use_before_init.value_or(now);
    } else if (!order_.clock(thread / launch_.warp_size).follows(init->epoch)) {
      report(Hazard::Kind::uninitialised_mbarrier, now, *init, offset);
    }
  }

  void follow_lanes(int member, const TraceEvent& event, const WarpAccess& access) {
    const Instruction& instruction = program_.instructions[event.pc];
    const bool writes = instruction.opcode != Opcode::ld && instruction.opcode != Opcode::ldmatrix;
    for_each_bit(access.lanes, [&](int lane) {
      const auto raw = static_cast<std::uint32_t>(access.addresses[lane]);
      const std::uint32_t address =
          address_in_block(rank_named(raw, program_, member / launch_.warps_per_block()), raw);
      if (!writes || instruction.opcode == Opcode::atom) order_.acquire_at(member, address);
      touch({order_.epoch(member, instruction, 0), event.pc,
             member * launch_.warp_size + event.first_lane() + lane},
            address, access.bytes, writes);
      if (passes_a_message(instruction)) order_.release_at(member, address);
    });
  }

  void touch(const Touch& now, std::uint32_t address, std::uint32_t bytes, bool writes) {
    const std::uint32_t offset = (address & kSharedOffsetMask) - program_.shared_base;
    const std::uint64_t first = offset / checker_.cell_bytes_;
    const std::uint64_t end =
        std::min<std::uint64_t>(first + bytes / checker_.cell_bytes_, block_cells_);
    bool reported = false;
    for (std::uint64_t index = first; index < end; ++index) {
      Cell& cell = cells_.at((address >> kRankShift) * block_cells_ + index);
      reported = reported || check(cell, now, writes, index * checker_.cell_bytes_);
      const VectorClock& clock = order_.clock(now.thread / launch_.warp_size);
      if (writes) {
        cell = {now};
      } else {
        const Epoch kept = cell.reads[0].epoch;
        cell.reads[clock.follows(kept) || kept.agent == now.epoch.agent ? 0 : 1] = now;
      }
    }
  }

  bool check(const Cell& cell, const Touch& now, bool writes, std::uint32_t offset) {
    using enum Hazard::Kind;
    const VectorClock& clock = order_.clock(now.thread / launch_.warp_size);
    const auto races = [&](const Touch& other) {
      const bool one_instruction = other.pc == now.pc && other.epoch.agent == now.epoch.agent &&
                                   other.epoch.time == now.epoch.time;
      return !clock.follows(other.epoch) && !one_instruction &&
             !(checker_.is_atomic_[now.pc] && checker_.is_atomic_[other.pc]);
    };
    const auto opcode_of = [&](const Touch& touch) {
      return program_.instructions[touch.pc].opcode;
    };
    if (races(cell.write)) {
      const Hazard::Kind read = is_copy(opcode_of(cell.write)) ? unawaited_copy : read_after_write;
      return report(writes ? write_after_write : read, now, cell.write, offset);
    }
    if (cell.write.epoch.time == 0 && (!writes || opcode_of(now) == Opcode::atom))
      return report(unwritten, now, now, offset);
    if (!writes) {
      const bool by_async_proxy = is_asynchronous(opcode_of(now));
      return by_async_proxy && is_ordinary_store(opcode_of(cell.write)) &&
             !clock.follows(HappensBefore::fenced(cell.write.epoch)) &&
             report(missing_proxy_fence, now, cell.write, offset);
    }
    const auto reader = std::ranges::find_if(cell.reads, races);
    if (reader == cell.reads.end()) return false;
    // If the cell was never written, the fault is an early read and not an early write.
    if (cell.write.epoch.time != 0) return report(write_after_read, now, *reader, offset);
    return report(is_copy(opcode_of(now)) ? unawaited_copy : read_after_write, *reader, now,
                  offset);
  }

  bool report(Hazard::Kind kind, const Touch& later, const Touch& earlier, std::uint32_t offset) {
    const auto side = [&](const Touch& touch) {
      const int threads = launch_.warps_per_block() * launch_.warp_size;
      return Hazard::Side{touch.pc, block_at_place(launch_, {index_, touch.thread / threads}),
                          touch.thread % threads};
    };
    Hazard hazard{.kind = kind, .access = side(later), .address = offset};
    if (kind != Hazard::Kind::unwritten) hazard.other = side(earlier);
    found_.add(hazard);
    return true;
  }

  RaceChecker& checker_;
  const Program& program_;
  const Launch& launch_;
  std::uint64_t index_, block_cells_;
  std::vector<Cell> cells_;
  HappensBefore order_;
  std::map<std::uint32_t, MbarrierUses> mbarriers_;
  HazardLog found_;
};

class RaceChecker::Block final : public BlockWatcher {
 public:
  Block(RaceChecker& checker, std::shared_ptr<Cluster> cluster, int first_member)
      : checker_(checker), cluster_(std::move(cluster)), first_member_(first_member) {}
  ~Block() override {
    if (cluster_.use_count() == 1) checker_.merge(cluster_->found());
  }

  Detail wants(int /*warp*/) const override { return Detail::spans; }
  void on_chunk(int warp, const TraceChunk& chunk, const ExecutionDetail& detail) override {
    cluster_->follow(first_member_ + warp, chunk, detail);
  }
  void on_failed_wait(int warp) override { cluster_->order().give_up_wait(first_member_ + warp); }

 private:
  RaceChecker& checker_;
  std::shared_ptr<Cluster> cluster_;
  int first_member_;
};

RaceChecker::RaceChecker(std::uint64_t max_clusters) : max_clusters_(max_clusters) {}
RaceChecker::~RaceChecker() = default;

void RaceChecker::on_source(const TraceSource& source) {
  source_ = &source;
  const Program& program = source.program();
  cell_bytes_ = 16;
  std::set<std::string> atomic_lines;
  for (std::uint32_t pc = 0; pc < program.instructions.size(); ++pc) {
    const Instruction& instruction = program.instructions[pc];
    if (instruction.opcode == Opcode::atom) atomic_lines.insert(place_of(program, pc));
    const auto is_shared = [](const Address& form) {
      return form.space == Space::shared || form.space == Space::generic;
    };
    if (accesses_memory(instruction.opcode) &&
        (is_shared(instruction.address) || is_shared(instruction.copy_to)))
      cell_bytes_ = std::min<std::uint32_t>(cell_bytes_, instruction.access_bytes);
    if (uses_mbarrier(instruction.opcode) && is_shared(instruction.copy_to))
      cell_bytes_ = std::min<std::uint32_t>(cell_bytes_, kWordBytes);
  }
  // An atomic that shared memory lacks is compiled to a loop that starts with a plain load.
  for (std::uint32_t pc = 0; pc < program.instructions.size(); ++pc)
    is_atomic_.push_back(program.instructions[pc].opcode != Opcode::st &&
                         atomic_lines.contains(place_of(program, pc)));
}

std::unique_ptr<BlockWatcher> RaceChecker::watch(std::uint64_t block, int /*sm*/) {
  const Launch& launch = source_->launch();
  const ClusterPlace place = place_of_block(launch, block);
  const std::scoped_lock lock(mutex_);
  if (place.cluster >= max_clusters_) {
    if (finished_clusters_ == max_clusters_) throw SeenEnough{};
    return nullptr;
  }
  auto& [cluster, started] = starting_[place.cluster];
  if (started == 0) cluster = std::make_shared<Cluster>(*this, place.cluster);
  auto watcher = std::make_unique<Block>(*this, cluster, place.rank * launch.warps_per_block());
  if (++started == launch.cluster.count()) starting_.erase(place.cluster);
  return watcher;
}

void RaceChecker::merge(const HazardLog& found) {
  const std::scoped_lock lock(mutex_);
  hazards_.merge(found);
  ++finished_clusters_;
}

void RaceChecker::add_hazards(Report& report) const {
  using enum Hazard::Kind;
  std::vector<Hazard> hazards;
  // A race on the same source line explains an uninitialised read, which is then dropped.
  const auto add_unless_explained = [&](const Hazard& hazard, bool from_executor) {
    const auto explains = [&](const Hazard& known) {
      return (known.kind == hazard.kind
                  ? from_executor
                  : hazard.kind == unwritten && known.kind <= read_after_write) &&
             place_of(report.program, known.access.pc) ==
                 place_of(report.program, hazard.access.pc);
    };
    if (std::ranges::none_of(hazards, explains)) hazards.push_back(hazard);
  };
  for (const Hazard& race : hazards_.by_source_line(report.program))
    add_unless_explained(race, false);
  for (const Hazard& hazard : report.hazards.value_or(std::vector<Hazard>{}))
    add_unless_explained(hazard, true);
  report.set_hazards(std::move(hazards));
}

void explain_wrong_result(Session& session, RunRequest request, Report& report) {
  // Blocks run the same code, so a few show nearly every race.
  constexpr std::uint64_t kClusters = 16;
  spdlog::info("the result is wrong, so the first blocks run again under the race check");
  RaceChecker checker(kClusters);
  request.options.warm = request.options.checks = false;
  request.options.isa = report.program.isa;
  std::get<Workload>(request.input).gemm.reset();
  try {
    run_watched(session, request, {&checker});
  } catch (const SeenEnough&) {
  }
  checker.add_hazards(report);
}

}  // namespace hgemmsim::analysis

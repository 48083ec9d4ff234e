#include "sim/estimate/survey.hpp"

#include <algorithm>
#include <limits>
#include <numbers>
#include <numeric>
#include <unordered_set>
#include <utility>

#include "sim/functional/executor.hpp"
#include "sim/isa/operand_access.hpp"

namespace hgemmsim::estimate {
namespace {

/// The host's time for a line of global memory, against that for a warp instruction.
constexpr double kCostOfLine = 0.5;
/// A survey starts no further cluster once it has executed this many instructions.
constexpr double kSurveyInstructions = 1.5e6;

struct OverLimit {};

/// Counts what passes from a source to whoever drives it.
class Tally final : public TraceSource {
 public:
  Tally(std::unique_ptr<TraceSource> source, double limit)
      : executions(source->program().instructions.size()),
        source_(std::move(source)),
        limit_(limit) {}

  /// A warp may run as long as a survey can. The user's limit is for the timed runs to apply.
  void run() { run_untimed(*this, 1, static_cast<std::uint64_t>(kMaxClusterCost)); }

  const Program& program() const override { return source_->program(); }
  const Launch& launch() const override { return source_->launch(); }
  void publish() override { source_->publish(); }
  std::unique_ptr<BlockTrace> open_block(std::uint64_t block, int sm) override {
    return std::make_unique<Block>(*this, source_->open_block(block, sm));
  }

  double cost() const {
    return static_cast<double>(instructions) + kCostOfLine * static_cast<double>(lines_);
  }

  std::uint64_t instructions = 0;
  std::vector<std::uint64_t> executions;
  std::optional<std::unordered_set<std::uint64_t>> lines_read;

 private:
  class Block final : public BlockTrace {
   public:
    Block(Tally& tally, std::unique_ptr<BlockTrace> trace)
        : tally_(tally), trace_(std::move(trace)) {}

    void next(int warp, TraceChunk& chunk) override {
      trace_->next(warp, chunk);
      tally_.count(chunk);
    }
    void resolve(int warp, Cycle issued) override { trace_->resolve(warp, issued); }
    void fail_wait(int warp, LaneMask lanes) override { trace_->fail_wait(warp, lanes); }

   private:
    Tally& tally_;
    std::unique_ptr<BlockTrace> trace_;
  };

  void count(const TraceChunk& chunk) {
    const std::vector<Instruction>& code = program().instructions;
    const LaneAddresses* entries = chunk.addresses.data();
    const BulkCopy* copies = chunk.copies.data();
    for (const TraceEvent& event : chunk.events) {
      if (event.enabled != 0) ++executions[event.pc];
      if (event.flags == 0) continue;
      const Instruction& instruction = code[event.pc];
      if ((event.flags & TraceEvent::has_addresses) != 0) {
        count_access(instruction, event.enabled, *entries);
        entries += address_entries(instruction.opcode);
      }
      if ((event.flags & TraceEvent::signals) == 0 || !copies_in_bulk(instruction.opcode)) continue;
      for (int i = 0; i < event.value; ++i, ++copies)
        count_rows(*copies, copies->address, 0, instruction.copy_to.space == Space::shared);
    }
    instructions += chunk.events.size();
    if (cost() > limit_) throw OverLimit{};
  }

  void count_access(const Instruction& instruction, LaneMask lanes, const LaneAddresses& entry) {
    const Space space = instruction.address.space;
    if (space != Space::global && space != Space::generic) return;
    std::uint64_t last = 0;
    for_each_bit(lanes, [&](int lane) {
      if (entry[lane] == 0) return;  // A lane of cp.async that only writes zeros.
      const std::uint64_t line = entry[lane] / kLineBytes;
      if (std::exchange(last, line) != line) count_line(line, instruction.opcode != Opcode::st);
    });
  }

  void count_rows(const BulkCopy& copy, std::uint64_t address, std::size_t dimension, bool reads) {
    if (dimension < copy.repeats.size()) {
      const BulkCopy::Repeat& repeat = copy.repeats[copy.repeats.size() - 1 - dimension];
      for (std::uint32_t i = 0; i < repeat.count; ++i)
        count_rows(copy, address + i * repeat.pitch, dimension + 1, reads);
      return;
    }
    for (auto line = address / kLineBytes; line * kLineBytes < address + copy.row_bytes; ++line)
      count_line(line, reads);
  }

  void count_line(std::uint64_t line, bool reads) {
    ++lines_;
    if (reads && lines_read) lines_read->insert(line);
  }

  std::unique_ptr<TraceSource> source_;
  double limit_;
  std::uint64_t lines_ = 0;
};

/// A step near the golden section visits each of `count` places once, and soon covers them evenly.
std::uint64_t scattering_step(std::uint64_t count) {
  auto step = static_cast<std::uint64_t>(static_cast<double>(count) / std::numbers::phi);
  while (std::gcd(step, count) > 1) ++step;
  return step;
}

}  // namespace

std::optional<Survey> survey(const Problem& problem, std::uint64_t among, std::uint64_t most,
                             double limit) {
  return survey([&](std::uint64_t cluster) { return problem.source(cluster, 1); }, among, most,
                limit);
}

std::optional<Survey> survey(const ClusterSource& source, std::uint64_t among, std::uint64_t most,
                             double limit) try {
  Survey result;
  const std::uint64_t others = std::max<std::uint64_t>(among - 1, 1);
  const std::uint64_t step = scattering_step(others);
  std::uint64_t seen = 0;
  for (; seen < std::min(among, most) && result.instructions < kSurveyInstructions; ++seen) {
    const std::uint64_t cluster = seen == 0 ? 0 : others - (seen - 1) * step % others;
    Tally tally(source(cluster), limit);
    tally.run();
    result.executions.resize(tally.executions.size());
    result.most_executions.resize(tally.executions.size());
    result.instructions += static_cast<double>(tally.instructions);
    result.cost += tally.cost();
    for (std::size_t pc = 0; pc < tally.executions.size(); ++pc) {
      const auto executions = static_cast<double>(tally.executions[pc]);
      result.executions[pc] += executions;
      result.most_executions[pc] = std::max(result.most_executions[pc], executions);
    }
  }
  result.instructions /= static_cast<double>(seen);
  result.cost /= static_cast<double>(seen);
  for (double& sum : result.executions) sum /= static_cast<double>(seen);
  return result;
} catch (const OverLimit&) {
  return std::nullopt;
}

void try_last_cluster(const Problem& problem) try {
  Tally tally(problem.source(problem.clusters() - 1, 1), kSurveyInstructions);
  tally.run();
} catch (const OverLimit&) {
  return;
}

double bytes_read(const Problem& problem, std::uint64_t clusters) {
  Tally tally(problem.source(0, clusters), std::numeric_limits<double>::infinity());
  const auto& lines = tally.lines_read.emplace();
  tally.run();
  return static_cast<double>(lines.size()) * kLineBytes;
}

}  // namespace hgemmsim::estimate

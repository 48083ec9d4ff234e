#include "sim/cuda/path_digest.hpp"

#include "sim/functional/executor.hpp"
#include "sim/isa/operand_access.hpp"

namespace hgemmsim::cuda {
namespace {

class DigestedBlock final : public BlockTrace {
 public:
  DigestedBlock(std::unique_ptr<BlockTrace> trace, const Program& program, std::uint64_t& digest)
      : trace_(std::move(trace)), program_(program), digest_(digest) {}

  void next(int warp, TraceChunk& chunk) override {
    trace_->next(warp, chunk);
    auto addresses = chunk.addresses.begin();
    for (const TraceEvent& event : chunk.events) {
      add(std::uint64_t{event.pc} << 32 | event.value);
      add(std::uint64_t{event.active} << 32 | event.enabled);
      if ((event.flags & TraceEvent::has_addresses) == 0) continue;
      for (int i = address_entries(program_.instructions[event.pc].opcode); i > 0;
           --i, ++addresses) {
        // An inactive lane may hold arbitrary data in its address register.
        std::uint64_t sum = 0;
        for_each_bit(event.enabled,
                     [&](int lane) { sum += mix_bits((*addresses)[lane] << 5 | lane); });
        add(sum);
      }
    }
    for (const BulkCopy& copy : chunk.copies) {
      add(copy.address);
      add(std::uint64_t{copy.row_bytes} << 32 | copy.bytes);
    }
  }

  void resolve(int warp, Cycle issued) override { trace_->resolve(warp, issued); }
  void fail_wait(int warp, LaneMask lanes) override { trace_->fail_wait(warp, lanes); }

 private:
  void add(std::uint64_t word) { digest_ = mix_bits(digest_ + word + 1); }

  std::unique_ptr<BlockTrace> trace_;
  const Program& program_;
  std::uint64_t& digest_;
};

class DigestedSource final : public TraceSource {
 public:
  explicit DigestedSource(TraceSource& source) : source_(source) {}

  const Program& program() const override { return source_.program(); }
  const Launch& launch() const override { return source_.launch(); }
  std::unique_ptr<BlockTrace> open_block(std::uint64_t block, int sm) override {
    return std::make_unique<DigestedBlock>(source_.open_block(block, sm), program(), digest);
  }
  void publish() override { source_.publish(); }

  std::uint64_t digest = 0;

 private:
  TraceSource& source_;
};

}  // namespace

std::uint64_t run_and_digest_paths(TraceSource& source, int resident_blocks) {
  DigestedSource digested(source);
  run_untimed(digested, resident_blocks);
  return digested.digest;
}

}  // namespace hgemmsim::cuda

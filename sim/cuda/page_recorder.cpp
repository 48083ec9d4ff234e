#include "sim/cuda/page_recorder.hpp"

#include <map>

#include "sim/analysis/access.hpp"
#include "sim/analysis/tap.hpp"

namespace hgemmsim::cuda {
namespace {

class PageRecordingBlock final : public BlockTrace {
 public:
  PageRecordingBlock(std::unique_ptr<BlockTrace> trace, const Program& program,
                     const Paging& paging, std::uint64_t page_bytes, PageLog::value_type& log)
      : trace_(std::move(trace)),
        program_(program),
        paging_(paging),
        page_bytes_(page_bytes),
        log_(log),
        seen_(log.size()) {}

  void next(int warp, TraceChunk& chunk) override {
    trace_->next(warp, chunk);
    const BulkCopy* copy = chunk.copies.data();
    analysis::for_each_event(
        program_, chunk,
        [&](const TraceEvent& event, const Instruction& instruction, const LaneAddresses* entries) {
          first_of_instruction_ = log_[warp].size();
          for (int i = 0;
               copies_in_bulk(instruction.opcode) && event.enabled != 0 && i < event.value;
               ++i, ++copy)
            note_rows(warp, *copy, copy->address, copy->repeats.size(),
                      instruction.copy_to.space == Space::global);
          if (entries == nullptr || instruction.address.space == Space::shared) return;
          const analysis::WarpAccess access =
              analysis::access_in(Space::global, event, instruction, entries);
          const bool writes =
              instruction.opcode == Opcode::st || instruction.opcode == Opcode::atom;
          Address previous = 0;
          for_each_bit(access.lanes, [&](int lane) {
            const Address page = access.addresses[lane] & ~(page_bytes_ - 1);
            if (std::exchange(previous, page) != page) note(warp, page, writes);
          });
        });
  }
  void resolve(int warp, Cycle issued) override { trace_->resolve(warp, issued); }
  void fail_wait(int warp, LaneMask lanes) override { trace_->fail_wait(warp, lanes); }

 private:
  void note(int warp, Address page, bool writes) {
    if (!paging_.holds(page)) return;
    const auto [was_written, is_new] = seen_[warp].try_emplace(page, writes);
    if (!is_new && (was_written->second || !writes)) return;
    was_written->second = writes;
    log_[warp].push_back({page, writes, log_[warp].size() > first_of_instruction_});
  }

  void note_rows(int warp, const BulkCopy& copy, Address first, std::size_t dimensions,
                 bool writes) {
    if (dimensions == 0) {
      for (Address page = first & ~(page_bytes_ - 1); page < first + copy.row_bytes;
           page += page_bytes_)
        note(warp, page, writes);
      return;
    }
    const BulkCopy::Repeat& repeat = copy.repeats[dimensions - 1];
    for (std::uint32_t i = 0; i < repeat.count; ++i)
      note_rows(warp, copy, first + i * repeat.pitch, dimensions - 1, writes);
  }

  std::unique_ptr<BlockTrace> trace_;
  const Program& program_;
  const Paging& paging_;
  std::uint64_t page_bytes_;
  PageLog::value_type& log_;
  std::vector<std::map<Address, bool>>
      seen_;  ///< For each warp and page, whether it has been written.
  std::size_t first_of_instruction_ = 0;
};

class PageRecorder final : public TraceSource {
 public:
  PageRecorder(std::unique_ptr<TraceSource> source, const Paging& paging, int page_bytes,
               PageLog& log)
      : source_(std::move(source)), paging_(paging), page_bytes_(page_bytes), log_(log) {
    log.assign(source_->launch().grid.count(), {});
  }

  const Program& program() const override { return source_->program(); }
  const Launch& launch() const override { return source_->launch(); }
  void publish() override { source_->publish(); }

  std::unique_ptr<BlockTrace> open_block(std::uint64_t block, int sm) override {
    log_[block].resize(launch().warps_per_block());
    return std::make_unique<PageRecordingBlock>(source_->open_block(block, sm), program(), paging_,
                                                page_bytes_, log_[block]);
  }

 private:
  std::unique_ptr<TraceSource> source_;
  const Paging& paging_;
  int page_bytes_;
  PageLog& log_;
};

}  // namespace

std::unique_ptr<TraceSource> record_pages(std::unique_ptr<TraceSource> source, const Paging& paging,
                                          int page_bytes, PageLog& log) {
  return std::make_unique<PageRecorder>(std::move(source), paging, page_bytes, log);
}

PageLog sequential_pages(std::span<Allocation* const> allocations, int page_bytes,
                         std::uint64_t blocks) {
  PageLog log(blocks, PageLog::value_type(1));
  for (const Allocation* allocation : allocations) {
    for (std::uint64_t offset = 0; allocation->is_paged() && offset < allocation->bytes;
         offset += page_bytes) {
      const auto block = static_cast<std::size_t>(1.0 * offset / allocation->bytes * blocks);
      log[block][0].push_back({allocation->address + offset});
    }
  }
  return log;
}

}  // namespace hgemmsim::cuda

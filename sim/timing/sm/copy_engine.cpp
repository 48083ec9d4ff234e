#include "sim/timing/sm/copy_engine.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "sim/timing/sm/block.hpp"

namespace hgemmsim::timing {
namespace {

MemoryRequest::Kind request_kind(const Instruction& copy) {
  if (copy.copy_to.space != Space::global) return MemoryRequest::Kind::read;
  return copy.modifiers.accumulate ? MemoryRequest::Kind::reduction : MemoryRequest::Kind::write;
}

/// How many of these bytes of a line one request reads: whole sectors, or a part of one sector.
std::uint64_t bytes_of_read(std::uint64_t offset, std::uint64_t bytes, std::uint64_t sector_bytes) {
  const std::uint64_t in_sector = offset & (sector_bytes - 1);
  if (in_sector != 0 || bytes < sector_bytes) return std::min(bytes, sector_bytes - in_sector);
  return bytes & ~(sector_bytes - 1);
}

}  // namespace

void CopyEngine::add(Job job, Cycle now) {
  job.time = now + config_.latency;
  if (job.instruction->opcode == Opcode::cp_tensor && !std::exchange(has_map_, true))
    job.time += config_.map_latency;
  job.issued = now;
  job.pc = job.warp->last_pc;
  job.block = job.warp->block->number;
  jobs_.push_back(std::move(job));
  if (next_event_ == kNever) plan(now + 1);
}

void CopyEngine::step(Cycle now) {
  Job& job = jobs_[sent_jobs_];
  free_ = std::max(free_, static_cast<FineTime>(now));
  if (!cursor_) {
    if (job.instruction->opcode == Opcode::cp_tensor) next_start_ = now + config_.interval;
    cursor_.emplace(job, geometry_.line_bytes());
  }
  if (send_lines(job) < config_.lines_per_step) finish_sending(job);
  plan(now + 1);
}

CopyEngine::Cursor::Cursor(const Job& job, std::uint32_t line_bytes) : row(job.copy.address) {
  const BulkCopy& copy = job.copy;
  std::uint64_t inside = copy.row_bytes;
  for (const BulkCopy::Repeat& repeat : copy.repeats) inside *= repeat.count;
  at_end = inside == 0;
  if (job.instruction->opcode != Opcode::cp_tensor || inside >= copy.bytes) return;
  // A trace does not hold the width of the box, but only that of its part inside the tensor.
  constexpr std::uint32_t kMinRowBytes = 64;
  outside_row_bytes =
      at_end ? line_bytes
             : std::bit_ceil(std::min(std::max(copy.row_bytes, kMinRowBytes), line_bytes));
  outside_rows = divide_up(static_cast<std::uint32_t>(copy.bytes - inside), outside_row_bytes);
}

void CopyEngine::Cursor::next_row(const BulkCopy& copy) {
  sent_bytes = 0;
  for (std::size_t i = 0; i < indices.size(); ++i) {
    const auto& [count, pitch] = copy.repeats[i];
    row += pitch;
    if (++indices[i] < count) return;
    indices[i] = 0;
    row -= count * pitch;
  }
  at_end = true;
}

int CopyEngine::send_lines(const Job& job) {
  const MemoryRequest common{
      .kind = request_kind(*job.instruction),
      .merge_tag = job.copy.multicast != 0 ? MemoryRequest::kMulticast : std::uint8_t{0},
      .bulk = true,
      .block = job.block,
      .pc = job.pc,
      .access = static_cast<std::uint32_t>(first_job_ + sent_jobs_)};
  Cursor& cursor = *cursor_;
  const std::uint64_t line_bytes = geometry_.line_bytes();
  const std::uint64_t sector_bytes = geometry_.sector_bytes();
  int lines = 0;
  for (; lines < config_.lines_per_step && !cursor.at_end; ++lines) {
    const std::uint64_t address = cursor.row + cursor.sent_bytes;
    const std::uint64_t offset = address & (line_bytes - 1);
    std::uint64_t bytes = std::min(job.copy.row_bytes - cursor.sent_bytes, line_bytes - offset);
    if (common.kind == MemoryRequest::Kind::read)
      bytes = bytes_of_read(offset, bytes, sector_bytes);
    const unsigned below_end = (2U << geometry_.sector_of(offset + bytes - 1)) - 1;
    const unsigned below_start = (1U << geometry_.sector_of(offset)) - 1;
    const auto sectors = static_cast<SectorMask>(below_end & ~below_start);
    const std::uint8_t flits =
        common.kind == MemoryRequest::Kind::read
            ? 1
            : l1_.write_flits(sectors, ((offset | bytes) & (sector_bytes - 1)) != 0);
    l1_.send(common, {geometry_.line_of(address), sectors}, flits, static_cast<Cycle>(free_));
    spend(bytes);
    cursor.sent_bytes += bytes;
    if (cursor.sent_bytes == job.copy.row_bytes) cursor.next_row(job.copy);
  }
  for (; lines < config_.lines_per_step && cursor.outside_rows > 0;
       ++lines, --cursor.outside_rows) {
    if (common.kind == MemoryRequest::Kind::read) {
      const unsigned sectors = (2U << geometry_.sector_of(cursor.outside_row_bytes - 1)) - 1;
      l1_.send(common, {zero_reads_++, static_cast<SectorMask>(sectors)}, 1,
               static_cast<Cycle>(free_))
          .reads_zeros = true;
    }
    spend(cursor.outside_row_bytes);
  }
  return lines;
}

void CopyEngine::finish_sending(Job& job) {
  // A copy between shared memories takes the engine's time too.
  if (job.copy.row_bytes == 0 && job.instruction->opcode != Opcode::cp_tensor)
    spend(kLineBytes, divide_up<std::uint32_t>(job.copy.bytes, kLineBytes));
  job.time = std::max(job.time, static_cast<Cycle>(free_));
  cursor_.reset();
  ++sent_jobs_;
  if (job.instruction->opcode == Opcode::cp_bulk_commit)
    listener_.on_read(job, std::max(job.time, l1_.port_free()));
}

void CopyEngine::plan(Cycle earliest) {
  next_event_ = kNever;
  if (sent_jobs_ == jobs_.size()) return;
  next_event_ = std::max({earliest, static_cast<Cycle>(free_), l1_.port_opens()});
  if (!cursor_) next_event_ = std::max({next_event_, next_start_, jobs_[sent_jobs_].time});
}

void CopyEngine::take_responses(Cycle now) {
  if (jobs_.empty()) return;
  // The requests of a job are consecutive, so its entry in the queue is seldom looked up.
  std::uint32_t number = first_job_;
  Cycle* landed = &jobs_.front().time;
  for (const MemoryRequest& request : l1_.requests()) {
    if (!request.bulk) continue;
    if (std::exchange(number, request.access) != request.access)
      landed = &jobs_[number - first_job_].time;
    *landed = std::max(*landed, request.time);
  }
  for (; sent_jobs_ > 0; --sent_jobs_, ++first_job_, jobs_.pop_front()) {
    Job& job = jobs_.front();
    const Space destination = job.instruction->copy_to.space;
    if (destination == Space::global) stores_done_ = std::max(stores_done_, job.time);
    job.time = std::max(job.time, now);
    job.warp->tell(job.pc, Activity::bulk_copy, job.issued, job.time);
    if (destination == Space::shared) listener_.on_landed(job);
  }
}

}  // namespace hgemmsim::timing

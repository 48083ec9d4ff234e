#include "sim/timing/sm/copy_engine.hpp"

#include <algorithm>
#include <optional>
#include <utility>

#include "sim/timing/sm/block.hpp"

namespace hgemmsim::timing {
namespace {

std::optional<std::uint64_t> row_address(const BulkCopy& copy, std::uint64_t row) {
  if (copy.row_bytes == 0) return std::nullopt;
  std::uint64_t address = copy.address;
  for (const auto& [count, pitch] : copy.repeats) {
    address += row % count * pitch;
    row /= count;
  }
  return row == 0 ? std::optional(address) : std::nullopt;
}

MemoryRequest::Kind request_kind(const Instruction& copy) {
  if (copy.copy_to.space != Space::global) return MemoryRequest::Kind::read;
  return copy.modifiers.accumulate ? MemoryRequest::Kind::atomic : MemoryRequest::Kind::write;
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
  if (row_ == 0 && row_sent_ == 0 && job.instruction->opcode == Opcode::cp_tensor)
    next_start_ = now + config_.interval;
  for (int line = 0; line < config_.lines_per_step; ++line) {
    if (send_line(job)) continue;
    finish_sending(job);
    break;
  }
  plan(now + 1);
}

bool CopyEngine::send_line(const Job& job) {
  const std::optional<std::uint64_t> row = row_address(job.copy, row_);
  if (!row) return false;
  const std::uint64_t address = *row + row_sent_;
  const std::uint64_t offset = address % kLineBytes;
  const std::uint64_t bytes = std::min(job.copy.row_bytes - row_sent_, kLineBytes - offset);
  const unsigned below_end = (2U << (offset + bytes - 1) / kSectorBytes) - 1;
  const unsigned below_start = (1U << offset / kSectorBytes) - 1;
  MemoryRequest request{
      .line = address / kLineBytes,
      .kind = request_kind(*job.instruction),
      .sectors = static_cast<SectorMask>(below_end & ~below_start),
      .merge_tag = job.copy.multicast != 0 ? MemoryRequest::kMulticast : std::uint8_t{0},
      .bulk = true,
      .block = job.block,
      .pc = job.pc,
      .access = static_cast<std::uint32_t>(first_job_ + sent_jobs_)};
  if (request.kind != MemoryRequest::Kind::read)
    request.flits = l1_.write_flits(request.sectors, (offset | bytes) % kSectorBytes != 0);
  l1_.send(request, static_cast<Cycle>(free_));
  free_ += 1 / config_.lines_per_cycle;
  row_sent_ += bytes;
  if (row_sent_ == job.copy.row_bytes) {
    ++row_;
    row_sent_ = 0;
  }
  return true;
}

void CopyEngine::finish_sending(Job& job) {
  // Zeros, and copies between shared memories, take the engine's time too.
  if (job.copy.row_bytes == 0)
    free_ += divide_up<std::uint32_t>(job.copy.bytes, kLineBytes) / config_.lines_per_cycle;
  job.time = std::max(job.time, static_cast<Cycle>(free_));
  row_ = 0;
  ++sent_jobs_;
  if (job.instruction->opcode == Opcode::cp_bulk_commit)
    listener_.on_read(job, std::max(job.time, l1_.port_free()));
}

void CopyEngine::plan(Cycle earliest) {
  next_event_ = kNever;
  if (sent_jobs_ == jobs_.size()) return;
  next_event_ = std::max({earliest, static_cast<Cycle>(free_), l1_.port_opens()});
  if (row_ == 0 && row_sent_ == 0)
    next_event_ = std::max({next_event_, next_start_, jobs_[sent_jobs_].time});
}

void CopyEngine::take_responses(Cycle now) {
  if (jobs_.empty()) return;
  for (const MemoryRequest& request : l1_.requests()) {
    if (!request.bulk) continue;
    Cycle& landed = jobs_[request.access - first_job_].time;
    landed = std::max(landed, request.time);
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

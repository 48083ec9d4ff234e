// WarpChecker: follows undefined values through tensor memory, and tracks tcgen05 operations from
// their issue to the wait for the commit that covers them.
#include "sim/functional/checks/warp_checker.hpp"

namespace hgemmsim::functional {
namespace {

constexpr U32 kNoReader = ~0U;

/// An undefined cell's origin. If it was never written, its first reader is the one to blame.
Origin origin_of(const TensorMemoryChecks::Column& column, U32 index, const Hazard::Side& reader) {
  const bool is_unread = column.origin.kind == Hazard::Kind::unwritten_tensor_memory &&
                         column.origin.access.pc == kNoReader;
  return is_unread ? Origin{.kind = column.origin.kind, .access = reader, .address = index}
                   : column.origin;
}

}  // namespace

TensorMemoryChecks& WarpChecker::tensor_checks() const {
  return frame_->block->cluster->tensor_checks;
}

TensorMemoryChecks::Group WarpChecker::open_tcgen05_group() const {
  return {frame_->block->rank * frame_->block->launch->launch.warps_per_block() + frame_->warp,
          tcgen05_commits_ + 1};
}

void WarpChecker::check_tmem_operands(std::size_t sources) {
  const int lane = frame_->first_lane();
  for (std::size_t i = 0; watching_ && i < sources; ++i) {
    if (find_undefined(instruction().sources[i], 1U << lane) != 0)
      report(origin_, lane, Effect::address);
  }
}

void WarpChecker::on_tmem_allocation(int rank, U32 first_column, U32 columns) {
  for (U32 index = first_column; index < first_column + columns; ++index) {
    tensor_checks().column(rank, index) = {
        .undefined = TmemLanes().set(),
        .origin = {.kind = Hazard::Kind::unwritten_tensor_memory, .access = {.pc = kNoReader}}};
  }
}

bool WarpChecker::begin_tmem_load(U32 first_column, U32 end_column) {
  check_tmem_operands(2);
  bool may_be_undefined = false;
  for (U32 index = first_column; index < end_column; ++index) {
    TensorMemoryChecks::Column& column = tensor_checks().column(frame_->block->rank, index);
    if (column.in_flight.any() && tensor_checks().is_complete(column.group))
      column.in_flight.reset();
    may_be_undefined = may_be_undefined || column.in_flight.any() || column.undefined.any();
  }
  return may_be_undefined;
}

void WarpChecker::on_tmem_load(int lane, U32 word, TmemCell cell) {
  const TensorMemoryChecks::Column& column =
      tensor_checks().column(frame_->block->rank, cell.column);
  const bool in_flight = column.in_flight[cell.lane];
  if (!in_flight && !column.undefined[cell.lane]) return;
  if (product_.empty()) {
    product_.assign(instruction().destinations.size(), {});
    origin_ = in_flight ? Origin{Hazard::Kind::unawaited_tensor_memory, side(lane), column.writer,
                                 cell.column}
                        : origin_of(column, cell.column, side(lane));
  }
  for (LaneMask& half : product_[word]) half |= 1U << lane;
}

void WarpChecker::on_tmem_store(int lane, const Operand& source, TmemCell cell) {
  TensorMemoryChecks::Column& column = tensor_checks().column(frame_->block->rank, cell.column);
  const bool is_undefined = watching_ && find_undefined(source, 1U << lane) != 0;
  column.undefined[cell.lane] = is_undefined;
  if (is_undefined) column.origin = origin_;
}

TmemLines WarpChecker::on_tcgen05_read(int lane, int rank, const FactorLayout& factor) {
  const auto [first, end] = factor.bounds();
  const U32 base = std::min(first, code_->program().shared_base);
  const auto [warp, number] = open_tcgen05_group();
  shared_of(rank).begin_read(
      {AsyncKind::wgmma, warp, number, {first - base, end - first}, factor, side(lane)});
  TmemLines undefined;
  for_each_undefined_line(rank, factor, lane, [&](U32 line) { undefined.set(line); });
  return undefined;
}

TmemLanes WarpChecker::on_tcgen05_read(int lane, int rank, U32 first_column, U32 columns) {
  TmemLanes undefined;
  for (U32 index = first_column; index < first_column + columns; ++index) {
    const TensorMemoryChecks::Column& column = tensor_checks().column(rank, index);
    if (column.undefined.any()) origin_ = origin_of(column, index, side(lane));
    undefined |= column.undefined;
  }
  return undefined;
}

void WarpChecker::on_tcgen05_write(int lane, int rank, const TmemWrite& write) {
  const TensorMemoryChecks::Group group = open_tcgen05_group();
  const Hazard::Side writer = side(lane);
  for (U32 i = 0; i < write.columns; ++i) {
    TensorMemoryChecks::Column& column = tensor_checks().column(rank, write.first_column + i);
    if (!write.adds) column.undefined &= ~write.lanes;
    if ((column.undefined & write.lanes).any())
      column.origin = origin_of(column, write.first_column + i, writer);
    const TmemLanes poisoned =
        write.undefined_columns[i] ? write.lanes : write.undefined_lanes & write.lanes;
    // Cells that were undefined already keep their cause, which came first.
    if ((poisoned & ~column.undefined).any()) column.origin = origin_;
    column.undefined |= poisoned;
    if (column.group.warp != group.warp || column.group.number != group.number)
      column.in_flight.reset();
    column.in_flight |= write.lanes;
    column.group = group;
    column.writer = writer;
  }
}

void WarpChecker::end_tcgen05_groups(const Signal& wait) {
  for (const auto [warp, number] : tensor_checks().end_phase(wait.barrier, wait.count != 0)) {
    for (SharedMemoryChecks& memory : frame_->block->cluster->checks)
      memory.end_reads(AsyncKind::wgmma, warp, number);
  }
}

}  // namespace hgemmsim::functional

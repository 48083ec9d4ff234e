#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "sim/functional/asynchronous.hpp"
#include "sim/functional/checks/warp_checker.hpp"
#include "sim/functional/copy_rules.hpp"
#include "sim/functional/decoders.hpp"
#include "sim/functional/lane_math.hpp"
#include "sim/functional/memory_areas.hpp"
#include "sim/functional/tile.hpp"
#include "sim/trace/bulk_copy.hpp"

namespace hgemmsim::functional {
namespace {

/// The inputs of a bulk copy's step. The last is the size, or the first coordinate.
enum CopyInput : std::uint8_t { kCopyTo, kCopyFrom, kCopyBarrier, kCopyMask, kCopyExtent };

constexpr int kTileAlignment = 128;

/// The store or atomic instruction under which the write log records one element of a bulk store.
const Instruction& element_write(const TensorMap& map, const Modifiers& modifiers) {
  constexpr int kReductions = kArithmeticAndBitwise.size();
  static const auto writes = [] {
    std::vector<Instruction> all;
    for (int kind = 0; kind <= kReductions; ++kind) {
      for (const TensorElement& element : kTensorElements) {
        // Only loads round to tf32.
        all.push_back({.opcode = kind == kReductions ? Opcode::st : Opcode::atom,
                       .type = element.type == Type::tf32 ? Type::f32 : element.type,
                       .modifiers = {.reduction = kArithmeticAndBitwise[kind % kReductions],
                                     .flush_to_zero = element.flush_to_zero,
                                     .accumulate = true}});
        all.back().access_bytes = type_bytes(all.back().type);
      }
    }
    return all;
  }();
  const auto reduction = std::ranges::find(kArithmeticAndBitwise, modifiers.reduction);
  const std::size_t kind =
      modifiers.accumulate ? reduction - kArithmeticAndBitwise.begin() : kReductions;
  return writes[kind * kTensorElements.size() + element_index(map)];
}

/// The fill value for out-of-bounds elements: zero, or NaN if the tensor map asks for it.
Granule fill_of(const TensorMap& map) {
  constexpr U64 kNans = 0x7ff7'7ff7'7ff7'7ff7;
  return map.fill_nan ? std::bit_cast<Granule>(std::array{kNans, kNans}) : Granule{};
}

/// Performs the bulk (TMA) copy that one lane issues.
class BulkCopier {
 public:
  BulkCopier(const Step& step, Frame& frame, int lane, bool move_data)
      : step_(step), copy_(*step.instruction), frame_(frame), lane_(lane), move_data_(move_data) {}

  void run() {
    const bool stores = copy_.copy_to.space == Space::global;
    if (!stores && copy_.address.space == Space::shared) return between_blocks();
    const U64 global = wide_input(stores ? kCopyTo : kCopyFrom);
    const bool is_tensor = copy_.opcode == Opcode::cp_tensor;
    map_ = is_tensor ? read_map(global) : map_of_run(global);
    // A store is clipped to the end of a row only in units of 16 bytes, as measured on an H100.
    if (stores) map_.dims[0] = round_up<U64>(map_.dims[0], kGranuleBytes / type_bytes(map_.type));
    if (stores) pad_rows();
    std::array<S32, kMaxTensorRank> corner{};
    for (int dim = 0; is_tensor && dim < map_.rank; ++dim) corner[dim] = input(kCopyExtent + dim);
    check_corner(lane_, map_, corner, stores);
    const Tile tile(map_, corner);
    if (tile.footprint().row_bytes != 0) {
      global_ = find_bytes(frame_, Space::global,
                           {lane_, tile.footprint().address, tile.span_bytes(),
                            is_tensor ? 1 : kGranuleBytes, stores ? "writes" : "reads"});
    }
    alignment_ = is_tensor ? kTileAlignment : kGranuleBytes;
    stores ? store(tile) : load(tile);
  }

  void check_prefetch() const {
    const std::array corner = {static_cast<S32>(input(kCopyExtent))};
    check_corner(lane_, read_map(wide_input(kCopyFrom)), corner, false);
  }

 private:
  U32 input(int which) const { return frame_.row(step_.in[which])[lane_]; }
  U64 wide_input(int which) const {
    return join_words(input(which), frame_.row(next_row(step_.in[which]))[lane_]);
  }
  U32 run_bytes() const { return input(kCopyExtent) * kGranuleBytes; }
  [[noreturn]] void fail(std::string what) const { throw LaneFault{lane_, std::move(what)}; }

  TensorMap read_map(U64 address) const {
    check_map_space(lane_, find_area(frame_, {.space = Space::generic}, address));
    const Area area =
        find_bytes(frame_, Space::generic,
                   {lane_, address, kTensorMapBytes, kTensorMapAlignment, "reads a tensor map of"});
    if (area.data == nullptr) fail("reads a tensor map from a buffer, so its values are needed");
    TensorMapBytes bytes;
    read_run(area, area.place(lane_, address), bytes.data(), kTensorMapBytes, kGranuleBytes);
    return map_of_copy(lane_, copy_, address, bytes);
  }

  /// Describes a non-tensor bulk copy as a copy of a whole one-dimensional tensor.
  TensorMap map_of_run(U64 address) const {
    TensorMap map{.address = address, .type = copy_.modifiers.accumulate ? copy_.type : Type::u64};
    map.dims[0] = map.box[0] = run_bytes() / type_bytes(map.type);
    return map;
  }

  /// A store writes whole granules, even past the end of a row. The buffer must have room for that.
  void pad_rows() {
    const U64 padded = round_up<U64>(map_.dims[0], kGranuleBytes / type_bytes(map_.type));
    U64 end = map_.address + padded * type_bytes(map_.type);
    for (int dim = 1; dim < map_.rank; ++dim) end += (map_.dims[dim] - 1) * map_.strides[dim];
    const Area area = find_area(frame_, {.space = Space::global}, map_.address);
    if (end <= area.start + area.bytes) map_.dims[0] = padded;
  }

  /// Reads through the SM's write log, `piece` bytes at a time. `piece` divides address and size.
  void read_run(const Area& area, const std::byte* from, std::byte* to, U32 bytes,
                int piece) const {
    WriteLog* overlay = overlay_of(frame_, area);
    if (overlay == nullptr) return static_cast<void>(std::memcpy(to, from, bytes));
    for (U32 at = 0; at < bytes; at += piece) overlay->read(to + at, from + at, piece);
  }

  SharedBytes shared_tile(const Tile& tile, U32 address, const char* verb) const {
    const U64 bytes = U64{tile.rows()} * tile.row_pitch();
    return find_shared_bytes(frame_, {lane_, address, bytes, alignment_, verb});
  }

  /// Calls `visit(to_shared, first, end, to_global)` for each 16 bytes of the tile. Bytes [first,
  /// end) of the 16 are in bounds, and `to_global` points to byte `first` in global memory.
  template <class Visit>
  void for_each_granule(const Tile& tile, U32 address, std::byte* shared, Visit visit) const {
    tile.for_each_row([&](U32 row, U64 offset) {
      const U32 end_inside = offset == Tile::kOutside ? 0 : tile.end_inside();
      for (U32 at = 0; at < tile.row_bytes(); at += kGranuleBytes) {
        const U32 moved = swizzled(address + row * tile.row_pitch() + at, map_.swizzle);
        const U32 first = std::max(at, tile.first_inside());
        const U32 end = std::min(at + kGranuleBytes, end_inside);
        if (first >= end) {
          visit(shared + (moved - address), 0, 0, nullptr);
          continue;
        }
        const U64 global = tile.footprint().address + offset + (first - tile.first_inside());
        visit(shared + (moved - address), first - at, end - at, global_.place(lane_, global));
      }
    });
  }

  void load(const Tile& tile) {
    const U32 address = input(kCopyTo);
    const SharedBytes target = shared_tile(tile, address, "writes");
    const BulkCopy& copy = record(tile.footprint(), target.rank);
    const Granule fill = fill_of(map_);
    const bool checks_source = may_be_unwritten(frame_, global_);
    const auto load_granule = [&](std::byte* to, U32 first, U32 end, const std::byte* from) {
      if (end - first < kGranuleBytes) std::memcpy(to, fill.data(), kGranuleBytes);
      if (from == nullptr) return;
      read_run(global_, from, to + first, end - first, type_bytes(map_.type));
      if (map_.type == Type::tf32) round_to_tf32({to + first, end - first});
      if (checks_source)
        frame_.checker->on_copy_from_global(lane_, global_, from, to + first, end - first);
    };
    const auto offset = target.data - frame_.block->shared_of(target.rank).data();
    for_each_landing(copy_, copy, [&](const Signal& signal, int receiver) {
      const int rank = copy.multicast != 0 ? receiver : target.rank;
      std::byte* shared = frame_.block->shared_of(rank).data() + offset;
      land(rank, signal, address, tile.rows() * tile.row_pitch());
      if (move_data_) for_each_granule(tile, address, shared, load_granule);
    });
  }

  void store(const Tile& tile) {
    const U32 address = input(kCopyFrom);
    std::byte* shared = shared_tile(tile, address, "reads").data;
    const bool accumulates = copy_.modifiers.accumulate;
    frame_.chunk->copies.push_back(tile.footprint());
    frame_.chunk->note({.address = address_in_block(frame_.block->rank, address),
                        .bytes = tile.rows() * tile.row_pitch()});
    if (!move_data_) return;
    const Instruction& element = element_write(map_, copy_.modifiers);
    const bool aligned = (tile.footprint().address - tile.first_inside()) % kGranuleBytes == 0;
    const bool checks_bytes =
        frame_.checker != nullptr &&
        frame_.checker->on_bulk_store(lane_, shared, tile.rows() * tile.row_pitch(), global_);
    for_each_granule(
        tile, address, shared, [&](std::byte* from, U32 first, U32 end, std::byte* to) {
          if (checks_bytes && first != end)
            frame_.checker->on_bulk_store_bytes(lane_, from + first, global_, to, end - first);
          const bool whole = aligned && !accumulates && end - first == kGranuleBytes;
          const Instruction& write = whole ? granule_store() : element;
          for (U32 at = first; at < end; at += write.access_bytes) {
            Granule& data = log_for_writing(frame_, global_).add(to + (at - first), write);
            copy_access(data.data(), from + at, write.access_bytes);
          }
        });
  }

  void between_blocks() {
    const auto find = [&](int which, const char* verb) {
      return find_shared_bytes(frame_, {lane_, input(which), run_bytes(), kGranuleBytes, verb});
    };
    const SharedBytes target = find(kCopyTo, "writes");
    const SharedBytes source = find(kCopyFrom, "reads");
    if (move_data_) std::memmove(target.data, source.data, run_bytes());
    for_each_landing(
        copy_, record({.bytes = run_bytes()}, target.rank),
        [&](const Signal& signal, int rank) { land(rank, signal, input(kCopyTo), run_bytes()); });
    if (frame_.checker != nullptr)
      frame_.checker->on_copy_from_shared(lane_, source.data, target.data, run_bytes());
  }

  void land(int rank, const Signal& signal, U32 address, U32 bytes) const {
    require_running_block(frame_, lane_, rank);
    frame_.chunk->note({0, address_in_block(rank, address), bytes, true, signal.barrier});
    const U64 state = apply_signal(frame_, lane_, signal);
    if (frame_.checker != nullptr)
      frame_.checker->on_counted_write(lane_, rank, signal, state, address, bytes);
  }

  /// Adds the copy to the trace. Its mbarrier lies in the block that receives the data, or with
  /// .cta_group::2 in either block of its pair.
  const BulkCopy& record(BulkCopy copy, int rank) const {
    const U32 named = locate_mbarrier(frame_, lane_, input(kCopyBarrier));
    copy.barrier = address_in_block(
        copy_.modifiers.pair ? rank - rank % 2 + (named >> kRankShift) % 2 : rank, named);
    if (copy_.sources[1].present()) {
      copy.multicast = input(kCopyMask) & 0xffff;
      const U64 blocks = frame_.block->launch->launch.cluster.count();
      if (copy.multicast == 0 || copy.multicast >> blocks != 0)
        fail(fmt::format("multicasts to {:#x} in a cluster of {} blocks", copy.multicast, blocks));
    }
    return frame_.chunk->copies.emplace_back(copy);
  }

  const Step& step_;
  const Instruction& copy_;
  Frame& frame_;
  int lane_;
  bool move_data_;
  TensorMap map_;
  Area global_;
  int alignment_ = 0;
};

template <bool kMoveData>
void run_bulk_copy(const Step& step, Frame& frame) {
  for_each_bit(acting_lanes(*step.instruction, frame.enabled),
               [&](int lane) { BulkCopier(step, frame, lane, kMoveData).run(); });
}

void run_tensor_prefetch(const Step& step, Frame& frame) {
  for_each_bit(frame.enabled,
               [&](int lane) { BulkCopier(step, frame, lane, false).check_prefetch(); });
}

}  // namespace

void decode_tensor_prefetch(StepBuilder& b) {
  const Slot unused = b.constant(0);
  b.emit(run_tensor_prefetch, {},
         {unused, b.source(0, Type::u64), unused, unused, b.source(2, Type::u32)});
}

void decode_bulk_copy(StepBuilder& b, bool move_data) {
  const Instruction& copy = b.instruction;
  const bool is_tensor = copy.opcode == Opcode::cp_tensor;
  const char* fault = bulk_copy_fault(copy);
  require(fault == nullptr, fault);
  require(copy.sources.size() > 2 && copy.sources.size() <= (is_tensor ? 2 + kMaxTensorRank : 3),
          "it has the wrong number of operands");
  require(!b.modifiers.accumulate ||
              (is_arithmetic_or_bitwise(b.modifiers.reduction) &&
               (is_tensor || can_reduce_in_bulk(b.modifiers.reduction, copy.type))),
          kWrongType);
  const bool stores = copy.copy_to.space == Space::global;
  std::vector<Slot> in = {address_value(b, copy.copy_to), address_value(b, copy.address),
                          stores ? b.constant(0) : b.source(0, Type::u32),
                          b.has_source(1) ? b.source(1, Type::u32) : b.constant(0)};
  for (std::size_t i = 2; i < copy.sources.size(); ++i) in.push_back(b.source(i, Type::u32));
  if (!is_tensor) in.back() = b.compute(LaneOp::and32, {in.back(), b.constant(0xffff)});
  b.emit(move_data ? run_bulk_copy<true> : run_bulk_copy<false>, {}, in);
}

}  // namespace hgemmsim::functional

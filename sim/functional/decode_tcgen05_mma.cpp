// A tcgen05.mma is executed as a grid of m16n8 products on the fragments of mma.sync, so that all
// three matrix instructions share the tensor-core arithmetic.
#include <fmt/format.h>

#include "sim/functional/asynchronous.hpp"
#include "sim/functional/checks/warp_checker.hpp"
#include "sim/functional/decoders.hpp"
#include "sim/functional/lane_math.hpp"
#include "sim/functional/shared_factor.hpp"
#include "sim/functional/typed_mma.hpp"

namespace hgemmsim::functional {
namespace {

constexpr U32 kTileLanes = TensorMemory::kTileLanes;
constexpr U32 kTileColumns = TensorMemory::kTileColumns;

[[noreturn]] void refuse_product(int lane, const std::string& cause) {
  throw LaneFault{lane, "gives tcgen05.mma " + cause, KernelFault::Kind::illegal_instruction};
}

ProductDescriptor descriptor_of(const Step& step, const Frame& frame, int lane) {
  ProductDescriptor product =
      decode_product_descriptor(*step.instruction, frame.row(step.in[kProductDescriptor])[lane]);
  if (!product.fault.empty()) refuse_product(lane, product.fault);
  return product;
}

/// One block's share of the product that one lane issues: its own rows of A by all of B.
class BlockProduct {
 public:
  BlockProduct(const Step& step, Frame& frame, int lane, const ProductDescriptor& product, int rank)
      : step_(step),
        frame_(frame),
        lane_(lane),
        rank_(rank),
        product_(product),
        memory_(tensor_memory_of(frame, rank)),
        blocks_(step.instruction->modifiers.pair ? 2 : 1),
        rows_(product.m / blocks_),
        splits_(blocks_ == 2 && rows_ == 64),
        start_(TmemCell::at(input(kProductD))),
        adds_((frame.predicate(step.in[kProductAdds]) >> lane & 1) != 0),
        tile_(*frame.block->launch,
              {.input = product.a,
               .sum = product.sum,
               .modifiers = {.saturate = product.saturates, .mixed = product.a != product.b}}) {
    const std::size_t masks = step.instruction->sources.size() - kProductLaneMasks;
    for (U32 word = 0; masks != 0 && word < 4; ++word) {
      const Operand& mask =
          step.instruction->sources[kProductLaneMasks + rank % blocks_ * 4 + word];
      const U32 bits =
          mask.kind == Operand::Kind::reg ? frame.registers[mask.index][lane] : mask.value;
      kept_ |= TmemLanes(bits) << word * kWarpSize;
    }
  }

  void run() {
    require_start(start_, "D");
    memory_.require_allocated(start_.column, columns(), lane_);
    std::array<std::array<Row, 4>, kTmemLanes / kTileLanes> a;
    for (U32 half = 0; half < blocks_; ++half) {
      // With A in tensor memory, each half of a split product has a copy in its own lanes.
      if (half == 0 || (splits_ && !a_is_shared())) read_a(half, a);
      const SharedFactor right(frame_, b_layout(), rank_ - rank_ % blocks_ + half);
      for (U32 group = 0; group < half_n() / kTileColumns; ++group) {
        const std::array b = {right.fragment(group, 0), right.fragment(group, 1)};
        for (U32 row = 0; row < rows_; row += kTileLanes)
          multiply_tile(a[row / kTileLanes].data(), b.data(),
                        cell_of(row, half, group * kTileColumns));
      }
    }
    if (frame_.checker != nullptr) check();
  }

 private:
  U32 input(int which) const { return frame_.row(step_.in[which])[lane_]; }
  U64 wide_input(int which) const {
    return join_words(input(which), frame_.row(next_row(step_.in[which]))[lane_]);
  }
  bool a_is_shared() const { return step_.instruction->sources[kProductA].words == 2; }
  /// The columns of B that each block supplies, and those of tensor memory that D takes.
  U32 half_n() const { return product_.n / blocks_; }
  U32 columns() const { return splits_ ? half_n() : product_.n; }

  FactorLayout a_layout() const {
    const U32 bytes = type_bytes(product_.a);
    return tcgen05_layout(wide_input(kProductA), {0, rows_, product_.transposes_a, bytes}, lane_);
  }
  FactorLayout b_layout() const {
    const U32 bytes = type_bytes(product_.b);
    return tcgen05_layout(wide_input(kProductB), {0, half_n(), product_.transposes_b, bytes},
                          lane_);
  }

  /// 64 rows of one block take 16 lanes of each sub-core's 32, so they may start at lane 16.
  void require_start(TmemCell start, const char* matrix) const {
    if (start.lane == 0 || (start.lane == kTileLanes && rows_ == 64 && !splits_)) return;
    refuse_product(lane_, fmt::format("a matrix {} that starts at lane {} of tensor memory", matrix,
                                      start.lane));
  }

  /// The lane of a row, relative to its matrix's address. `half` is the block that supplies B.
  U32 lane_of(U32 row, U32 half) const {
    if (splits_) return 64 * half + row;
    return rows_ == 64 ? row / kTileLanes * kWarpSize + row % kTileLanes : row;
  }
  TmemCell cell_of(U32 row, U32 half, U32 column) const {
    return {start_.lane + lane_of(row, half),
            start_.column + column + (splits_ ? 0 : half * half_n())};
  }

  void read_a(U32 half, std::span<std::array<Row, 4>> a) const {
    for (U32 row = 0; row < rows_; row += kTileLanes) {
      std::array<Row, 4>& tile = a[row / kTileLanes];
      if (a_is_shared()) {
        const SharedFactor left(frame_, a_layout(), rank_);
        for (U32 i = 0; i < 4; ++i) tile[i] = left.fragment(row / kCoreRows + i % 2, i / 2);
      } else {
        read_a_from_tensor_memory(lane_of(row, half), tile);
      }
      if (!product_.negates) continue;
      for (Row& fragment : tile) negate_fragment(fragment, product_.a);
    }
  }

  void read_a_from_tensor_memory(U32 first_lane, std::array<Row, 4>& tile) const {
    const TmemCell start = TmemCell::at(input(kProductA));
    require_start(start, "A");
    if (product_.transposes_a) refuse_product(lane_, "a transposed A in tensor memory");
    memory_.require_allocated(start.column, kProductDepthBytes / 4, lane_);
    for (U32 i = 0; i < 4; ++i) {
      for (U32 lane = 0; lane < kWarpSize; ++lane) {
        tile[i][lane] = memory_.at(
            {start.lane + first_lane + i % 2 * 8 + lane / 4, start.column + i / 2 * 4 + lane % 4});
      }
    }
  }

  void multiply_tile(const Row* a, const Row* b, TmemCell corner) const {
    static constexpr Row kZeros{};
    const U32 scale = step_.instruction->sources[kProductScale].value;
    if (product_.sum == Type::f16 || corner.column % kTileColumns != 0 || scale != 0 || kept_.any())
      return multiply_cell_by_cell(a, b, corner, scale);
    const std::span<Row, 4> d = memory_.tile(corner);
    tile_.multiply(a, b,
                   adds_ ? std::array<const Row*, 4>{d.data(), &d[1], &d[2], &d[3]}
                         : std::array{&kZeros, &kZeros, &kZeros, &kZeros},
                   d);
  }

  /// The general case. An f16 sum has a cell of its own, whereas a fragment packs two.
  void multiply_cell_by_cell(const Row* a, const Row* b, TmemCell corner, U32 scale) const {
    const bool packs = product_.sum == Type::f16;
    const auto for_each_sum = [&](auto visit) {
      for (U32 v = 0; v < 4; ++v) {
        for (U32 lane = 0; lane < kWarpSize; ++lane) {
          visit(TmemCell{corner.lane + v / 2 * 8 + lane / 4, corner.column + lane % 4 * 2 + v % 2},
                packs ? v / 2 : v, lane, packs ? 16 * (v % 2) : 0);
        }
      }
    };
    const U32 mask = packs ? 0xffff : ~0U;
    MmaResult c{};
    for_each_sum([&](TmemCell cell, U32 word, U32 lane, U32 shift) {
      if (adds_) c[word][lane] |= scaled(memory_.at(cell) & mask, scale) << shift;
    });
    MmaResult d;
    tile_.multiply(a, b, {c.data(), &c[1], &c[2], &c[3]}, d);
    for_each_sum([&](TmemCell cell, U32 word, U32 lane, U32 shift) {
      if (!kept_[cell.lane]) memory_.at(cell) = d[word][lane] >> shift & mask;
    });
  }

  U32 scaled(U32 sum, U32 scale) const {
    if (scale == 0) return sum;
    Number number = unpack(sum, product_.sum);
    number.exponent -= static_cast<int>(scale);
    return pack(number, product_.sum, Rounding::zero);
  }

  /// Tells the hazard checks what was read and written.
  void check() const {
    WarpChecker& checker = *frame_.checker;
    const TmemCell a_start = TmemCell::at(input(kProductA));
    const TmemLines undefined_rows =
        a_is_shared() ? checker.on_tcgen05_read(lane_, rank_, a_layout()) : TmemLines();
    const TmemLanes undefined_a =
        a_is_shared()
            ? TmemLanes()
            : checker.on_tcgen05_read(lane_, rank_, a_start.column, kProductDepthBytes / 4);
    for (U32 half = 0; half < blocks_; ++half) {
      TmemWrite write{
          .first_column = cell_of(0, half, 0).column, .columns = half_n(), .adds = adds_};
      write.undefined_columns =
          checker.on_tcgen05_read(lane_, rank_ - rank_ % blocks_ + half, b_layout());
      for (U32 row = 0; row < rows_; ++row) {
        const U32 lane = cell_of(row, half, 0).lane;
        write.lanes[lane] = !kept_[lane];
        write.undefined_lanes[lane] =
            a_is_shared() ? undefined_rows[row] : undefined_a[a_start.lane + lane_of(row, half)];
      }
      checker.on_tcgen05_write(lane_, rank_, write);
    }
  }

  const Step& step_;
  Frame& frame_;
  int lane_, rank_;
  const ProductDescriptor& product_;
  TensorMemory& memory_;
  U32 blocks_, rows_;
  bool splits_;  ///< Whether the upper 64 lanes hold the second half of N, and not further rows.
  TmemCell start_;
  bool adds_;
  TmemLanes kept_;
  TileProduct tile_;
};

template <bool kMultiplies>
void run_tcgen05_mma(const Step& step, Frame& frame) {
  const Instruction& mma = *step.instruction;
  const LaneMask lanes = acting_lanes(mma, frame.enabled);
  frame.chunk->events.back().value =
      ProductWork::of(descriptor_of(step, frame, frame.first_lane()), std::popcount(lanes)).pack();
  if (!kMultiplies) return;
  if (frame.checker != nullptr) frame.checker->check_tmem_operands(mma.sources.size());
  for_each_bit(lanes, [&](int lane) {
    const ProductDescriptor product = descriptor_of(step, frame, lane);
    const auto [first_rank, end_rank] = acting_ranks(mma, frame);
    for (int rank = first_rank; rank < end_rank; ++rank)
      BlockProduct(step, frame, lane, product, rank).run();
  });
}

}  // namespace

void decode_tcgen05_mma(StepBuilder& b, bool needed) {
  const Instruction& mma = b.instruction;
  const Type kind = mma.source_type;
  require(kind == Type::f16 || kind == Type::e4m3 || kind == Type::s8, kWrongType);
  const std::size_t masks = mma.sources.size() - kProductLaneMasks;
  require(masks == 0 || masks == (b.modifiers.pair ? 8U : 4U),
          "it has the wrong number of operands");
  require(b.immediate(kProductScale) < (kind == Type::f16 ? 16U : 1U),
          "its scale of D is out of range");
  // The step reads the masks from the instruction.
  for (const Operand& mask : std::span(mma.sources).last(masks)) {
    require(mask == Operand::immediate(mask.value) || b.value(mask, Type::u32) == 2 * mask.index,
            "its lane masks must be plain registers or numbers");
  }
  b.emit(needed ? run_tcgen05_mma<true> : run_tcgen05_mma<false>, {},
         {b.source(kProductD, Type::u32),
          b.source(kProductA, b.operand(kProductA).words == 2 ? Type::u64 : Type::u32),
          b.source(kProductB, Type::u64), b.source(kProductDescriptor, Type::u32),
          b.predicate(b.operand(kProductAdds))});
}

}  // namespace hgemmsim::functional

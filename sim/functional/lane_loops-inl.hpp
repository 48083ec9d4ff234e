// Plain loops over 32 lanes, which the compiler vectorises. Highway includes this file once for
// each instruction set, hence the guard that toggles.
#if defined(HGEMMSIM_LANE_LOOPS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef HGEMMSIM_LANE_LOOPS_INL
#undef HGEMMSIM_LANE_LOOPS_INL
#else
#define HGEMMSIM_LANE_LOOPS_INL
#endif

#include <hwy/highway.h>

#include <utility>

#include "sim/functional/lane_math.hpp"
#include "sim/functional/lane_meanings.hpp"

HWY_BEFORE_NAMESPACE();
namespace hgemmsim::functional::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

// Rows are written in vectors as wide as those that read them, so that the host can forward each
// store to the next load. The compiler's own copies use narrower ones.
using RowPart = hn::CappedTag<U32, kWarpSize>;

inline void write_row(const Frame& frame, Slot slot, const Row& value) {
  if (frame.enabled != kAllLanes) return frame.write(slot, value);
  Row& target = frame.target(slot);
  for (std::size_t i = 0; i < kWarpSize; i += hn::Lanes(RowPart{}))
    hn::Store(hn::Load(RowPart{}, &value[i]), RowPart{}, &target[i]);
}

inline void fill_row(Row& row, U32 value) {
  for (std::size_t i = 0; i < kWarpSize; i += hn::Lanes(RowPart{}))
    hn::Store(hn::Set(RowPart{}, value), RowPart{}, &row[i]);
}

/// An input of a step, as one value of T a lane.
template <class T>
class Input {
 public:
  Input(const Frame& frame, Slot slot) : rows_(&frame.row(slot)) {}

  T operator[](int lane) const {
    if constexpr (sizeof(T) == 8) {
      return std::bit_cast<T>(join_words(rows_[0][lane], rows_[1][lane]));
    } else {
      return std::bit_cast<T>(rows_[0][lane]);
    }
  }

 private:
  const Row* rows_;
};

template <>
class Input<bool> {
 public:
  Input(const Frame& frame, Slot slot) : mask_(frame.predicate(slot)) {}

  bool operator[](int lane) const { return (mask_ >> lane & 1) != 0; }

 private:
  LaneMask mask_;
};

inline LaneMask lanes_at_least(const Row& row, U32 least) {
  LaneMask mask = 0;
  for (int lane = 0; lane < kWarpSize; ++lane) mask |= (row[lane] >= least ? 1U : 0U) << lane;
  return mask;
}

template <class T>
void split_into_words(T value, U32& low, U32& high) {
  if constexpr (std::is_same_v<T, CarriedSum>) {
    low = value.value;
    high = value.carries;
  } else if constexpr (std::is_same_v<T, float>) {
    low = canonical_bits(value);
  } else if constexpr (sizeof(T) == 8) {
    low = std::bit_cast<U64>(value);
    high = std::bit_cast<U64>(value) >> 32;
  } else {
    low = value;
  }
}

template <class T>
void write_result(const Step& step, const Frame& frame, const Row& low, const Row& high) {
  if constexpr (std::is_same_v<T, bool>) {
    frame.write_predicate(step.out[0], lanes_at_least(low, 1));
  } else {
    write_row(frame, step.out[0], low);
  }
  if constexpr (std::is_same_v<T, CarriedSum>) {
    for (const U32 carry : {1, 2}) {
      if (step.out[carry] == kDiscardedPredicate) continue;
      frame.write_predicate(step.out[carry], lanes_at_least(high, carry));
    }
  } else if constexpr (sizeof(T) == 8) {
    write_row(frame, next_row(step.out[0]), high);
  }
}

template <auto kMeaning>
struct Lanewise;

/// The step that applies a function of one lane to all of them.
template <class Result, class... Parameters, Result (*kMeaning)(Parameters...)>
struct Lanewise<kMeaning> {
  HWY_FLATTEN static void run(const Step& step, Frame& frame) {
    bind(step, frame, std::index_sequence_for<Parameters...>{});
  }

  template <std::size_t... kIndex>
  static void bind(const Step& step, const Frame& frame, std::index_sequence<kIndex...> /*all*/) {
    loop(step, frame, Input<Parameters>(frame, step.in[kIndex])...);
  }

  static void loop(const Step& step, const Frame& frame, Input<Parameters>... inputs) {
    Row low;
    Row high;
    for (int lane = 0; lane < kWarpSize; ++lane) {
      split_into_words(kMeaning(inputs[lane]...), low[lane], high[lane]);
    }
    write_result<Result>(step, frame, low, high);
  }
};

/// The compiler would turn a move's loop into a copy of its own.
template <>
struct Lanewise<&meaning::move32> {
  static void run(const Step& step, Frame& frame) {
    write_row(frame, step.out[0], frame.row(step.in[0]));
  }
};

HWY_FLATTEN inline void transpose(const Step& step, Frame& frame) {
  using Halves = std::array<std::uint16_t, 64>;
  const auto matrix = std::bit_cast<Halves>(frame.row(step.in[0]));
  Halves transposed;
  for (int row = 0; row < 8; ++row) {
    for (int column = 0; column < 8; ++column)
      transposed[row * 8 + column] = matrix[column * 8 + row];
  }
  write_row(frame, step.out[0], std::bit_cast<Row>(transposed));
}

inline void form_addresses(const Frame& frame, const Slot* rows, const Address& address,
                           LaneAddresses& HWY_RESTRICT addresses) {
  const Row& base_low = frame.row(rows[0]);
  const Row& base_high = frame.row(rows[1]);
  const Row& index_low = frame.row(rows[2]);
  const Row& index_high = frame.row(rows[3]);
  const int shift = std::countr_zero(address.scale);
  const U64 offset = address.offset;
  if (address.space == Space::global || address.space == Space::generic) {
    for (int lane = 0; lane < kWarpSize; ++lane) {
      addresses[lane] = (join_words(base_low[lane], base_high[lane]) << shift) +
                        join_words(index_low[lane], index_high[lane]) + offset;
    }
  } else {
    for (int lane = 0; lane < kWarpSize; ++lane) {
      addresses[lane] = (base_low[lane] << shift) + index_low[lane] + static_cast<U32>(offset);
    }
  }
  for (LaneMask idle = ~frame.enabled; idle != 0; idle &= idle - 1) {
    addresses[std::countr_zero(idle)] = 0;
  }
}

inline LaneMask lanes_within(const LaneAddresses& addresses, U64 first, U64 last, U64 alignment) {
  // Usually all lanes are within. Below 2^63, the sign of a difference shows one that is not.
  U64 outside = first | last;
  U64 all_bits = 0;
  for (const U64 address : addresses) {
    outside |= (address - first) | (last - address);
    all_bits |= address;
  }
  if (((outside | all_bits) >> 63 | (all_bits & (alignment - 1))) == 0) return kAllLanes;
  U64 mask = 0;
  for (U64 lane = 0; lane < kWarpSize; ++lane) {
    const U64 inside = addresses[lane] - first <= last - first ? 1 : 0;
    const U64 aligned = (addresses[lane] & (alignment - 1)) == 0 ? 1 : 0;
    mask |= (inside & aligned) << lane;
  }
  return mask;
}

}  // namespace hgemmsim::functional::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif

#include "sim/workload/panel_product.hpp"

// More SIMD targets would lengthen the build and hardly speed up the product.
#define HWY_DISABLED_TARGETS (~(HWY_AVX3 | HWY_AVX2 | HWY_NEON | HWY_EMU128 | HWY_SCALAR))
#define HWY_TARGET_INCLUDE "sim/workload/panel_product.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace hgemmsim::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

/// The sums of a register block are this many vectors wide: 24 of 32 registers, or 12 of 16.
constexpr std::size_t kBlockVectors = HWY_TARGET == HWY_AVX3 || HWY_TARGET == HWY_NEON ? 4 : 2;

/// Adds to kPanelRowMultiple rows of `c`, kBlockVectors vectors wide.
template <class T>
HWY_INLINE void multiply_register_block(const T* a, const T* b, T* c, std::size_t depth) {
  const hn::ScalableTag<T> tag;
  const std::size_t lanes = hn::Lanes(tag);
  hn::Vec<decltype(tag)> sums[kPanelRowMultiple * kBlockVectors];  // NOLINT(*-avoid-c-arrays)
  const auto place = [=](std::size_t i) {
    return c + i / kBlockVectors * kPanelColumns + i % kBlockVectors * lanes;
  };
#pragma GCC unroll 24
  for (std::size_t i = 0; i < kPanelRowMultiple * kBlockVectors; ++i) {
    sums[i] = hn::Zero(tag);
    __builtin_prefetch(place(i));
  }
  for (std::size_t k = 0; k < depth; ++k) {
#pragma GCC unroll 24
    for (std::size_t i = 0; i < kPanelRowMultiple * kBlockVectors; ++i) {
      sums[i] =
          hn::MulAdd(hn::Set(tag, a[i / kBlockVectors * depth + k]),
                     hn::LoadU(tag, b + k * kPanelColumns + i % kBlockVectors * lanes), sums[i]);
    }
  }
#pragma GCC unroll 24
  for (std::size_t i = 0; i < kPanelRowMultiple * kBlockVectors; ++i)
    hn::StoreU(hn::Add(hn::LoadU(tag, place(i)), sums[i]), tag, place(i));
}

template <class T>
HWY_INLINE void multiply_blocks(const PanelProduct<T>& product) {
  const auto [a, b, c, rows, depth] = product;
  const std::size_t width = kBlockVectors * hn::Lanes(hn::ScalableTag<T>());
  for (std::size_t column = 0; column < kPanelColumns; column += width) {
    for (std::size_t row = 0; row < rows; row += kPanelRowMultiple)
      multiply_register_block(a + row * depth, b + column, c + row * kPanelColumns + column, depth);
  }
}

void multiply_floats(const PanelProduct<float>& product) { multiply_blocks(product); }
void multiply_doubles(const PanelProduct<double>& product) { multiply_blocks(product); }

}  // namespace hgemmsim::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace hgemmsim {

HWY_EXPORT(multiply_floats);
HWY_EXPORT(multiply_doubles);

void multiply_panel(const PanelProduct<float>& product) {
  HWY_DYNAMIC_DISPATCH(multiply_floats)(product);
}

void multiply_panel(const PanelProduct<double>& product) {
  HWY_DYNAMIC_DISPATCH(multiply_doubles)(product);
}

}  // namespace hgemmsim
#endif

#include "validate/gpu/driver_tensor_map.hpp"

#include <algorithm>
#include <bit>

namespace hgemmsim {
namespace {

/// In the order of CUtensorMapDataType.
constexpr std::array kDriverDataTypes = {Type::u8,  Type::u16, Type::u32, Type::s32, Type::u64,
                                         Type::s64, Type::f16, Type::f32, Type::f64, Type::bf16};
constexpr int kNoInterleave = 0;
constexpr int kNoL2Promotion = 0;

}  // namespace

TensorMapBytes encode_with_driver(const RealGpu& gpu, const TensorMap& map) {
  const int type = std::ranges::find(kDriverDataTypes, map.type) - kDriverDataTypes.begin();
  const int swizzle = std::bit_width(static_cast<unsigned>(map.swizzle) / 32);
  alignas(kTensorMapBytes) TensorMapBytes encoded{};
  gpu.call("cuTensorMapEncodeTiled", encoded.data(), type, static_cast<unsigned>(map.rank),
           map.address, map.dims.data(), &map.strides[1], map.box.data(),
           map.element_strides.data(), kNoInterleave, swizzle, kNoL2Promotion,
           static_cast<int>(map.fill_nan));
  return encoded;
}

}  // namespace hgemmsim

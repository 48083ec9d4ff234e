#include "validate/gpu/driver_tensor_map.hpp"

#include <bit>

namespace hgemmsim {
namespace {

constexpr int kNoInterleave = 0;
constexpr int kNoL2Promotion = 0;

}  // namespace

TensorMapBytes encode_with_driver(const RealGpu& gpu, const TensorMap& map) {
  const auto type = static_cast<int>(element_index(map));
  const int swizzle = std::bit_width(static_cast<unsigned>(map.swizzle) / 32);
  alignas(kTensorMapBytes) TensorMapBytes encoded{};
  gpu.call("cuTensorMapEncodeTiled", encoded.data(), type, static_cast<unsigned>(map.rank),
           map.address, map.dims.data(), &map.strides[1], map.box.data(),
           map.element_strides.data(), kNoInterleave, swizzle, kNoL2Promotion,
           static_cast<int>(map.fill_nan));
  return encoded;
}

}  // namespace hgemmsim

#include "sim/functional/lane_kernels.hpp"

#include "sim/functional/lane_meanings.hpp"

// Every further target would add to the build time and hardly to the speed.
#define HWY_DISABLED_TARGETS (~(HWY_AVX3 | HWY_AVX2 | HWY_NEON | HWY_EMU128 | HWY_SCALAR))
#define HWY_TARGET_INCLUDE "sim/functional/lane_kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "sim/functional/lane_loops-inl.hpp"
#include "sim/functional/tensor_float8-inl.hpp"
#include "sim/functional/tensor_vector-inl.hpp"

namespace hgemmsim::functional::HWY_NAMESPACE {

const LaneKernels* target_kernels() {
  static constexpr LaneKernels kKernels = {{
#define HGEMMSIM_LANE_OP(result, name, parameters, expression) &Lanewise<&meaning::name>::run,
#include "sim/functional/lane_ops.def"
#undef HGEMMSIM_LANE_OP
                                           },
                                           &transpose,
                                           &fill_row,
                                           &form_addresses,
                                           &lanes_within,
                                           &try_mma,
                                           &try_float8_mma};
  return &kKernels;
}

}  // namespace hgemmsim::functional::HWY_NAMESPACE

#if HWY_ONCE
namespace hgemmsim::functional {

HWY_EXPORT(target_kernels);

const LaneKernels& lane_kernels() { return *HWY_DYNAMIC_DISPATCH(target_kernels)(); }

}  // namespace hgemmsim::functional
#endif

#include <gmock/gmock.h>

#include "sim/isa/assembly.hpp"
#include "sim/isa/cluster.hpp"
#include "sim/isa/tensor_map.hpp"
#include "tests/expect_error.hpp"

namespace hgemmsim {
namespace {

using testing::HasSubstr;

TEST(TensorMapBytes, KeepEveryFieldAtItsLimit) {
  const TensorMap map{.address = 0x7fff'ffff'fff0,
                      .type = Type::bf16,
                      .rank = 5,
                      .dims = {std::uint64_t{1} << 32, 1, 3, 5, 7},
                      .strides = {0, 16, (std::uint64_t{1} << 40) - 16, 0x12'3456'7890, 0},
                      .box = {64, 256, 1, 2, 255},
                      .element_strides = {1, 8, 2, 3, 7},
                      .swizzle = 128,
                      .fill_nan = true};
  ASSERT_EQ(tensor_map_fault(map), "");
  EXPECT_EQ(decode_tensor_map(encode_tensor_map(map)), map);
  EXPECT_EQ(decode_tensor_map({}), std::nullopt);
}

TEST(TensorMapBytes, AreRefusedAsTheDriverDoes) {
  EXPECT_THAT(tensor_map_fault({.box = {4}}), HasSubstr("multiple of 16 bytes, not 8"));
  EXPECT_THAT(tensor_map_fault({.box = {64}, .swizzle = 64}), HasSubstr("over the swizzle's 64"));
  EXPECT_THAT(tensor_map_fault({.box = {264}}), HasSubstr("1 to 256"));
  EXPECT_THAT(tensor_map_fault({.rank = 2, .strides = {0, 24}, .box = {8, 1}}),
              HasSubstr("not 24"));
}

TEST(ClusterPlaces, NumberEveryBlockOnce) {
  const Launch launch{.grid = {6, 4, 2}, .cluster = {3, 2, 2}};
  EXPECT_EQ(place_of_block(launch, 4 + 6 * 3), (ClusterPlace{3, 4}));
  for (std::uint64_t block = 0; block < launch.grid.count(); ++block)
    EXPECT_EQ(block_at_place(launch, place_of_block(launch, block)), block);
  EXPECT_THAT(message_of([] { check_cluster({.grid = {5}, .cluster = {2}}); }),
              HasSubstr("do not fill a grid of 5 x 1 x 1"));
}

TEST(AsynchronousInstructions, ReadAsTheyArePrinted) {
  for (const char* text :
       {"wgmma.m64n256k16.commits.b_row.f32.f16 {r0, r1}, -ur8.b64, ur10.b64, {r0, r1, p0}",
        "cp.tensor.shared.global.once [r0], [r2.b64], r1, _, r4, r5",
        "mbarrier.arrive.shared.drop [r0 + 8], 1, -r1", "mbarrier.try_wait.shared p0, [r0], r1",
        "stmatrix.shared.trans.u16 [r0], r4, r5", "wgmma.wait_group 1", "cluster.arrive"}) {
    EXPECT_EQ(instruction_text(parse_instruction(text)), text);
  }
}

}  // namespace
}  // namespace hgemmsim

#include "sim/base/error.hpp"
#include "tests/functional/machine.hpp"

namespace hgemmsim::test {
namespace {

/// Element (0, 0) of a product whose registers of A all hold `a`, and those of B `b`.
std::uint32_t first_sum(const std::string& a, const std::string& b, const std::string& product) {
  return Machine("mov.u32 r0, " + a + "\n mov.u32 r1, " + b + "\n" + product +
                 "\n st.global.u32 [r104.b64], r4")
      .run()[0];
}

TEST(TypedMma, IntegerFactorsKeepTheirOwnSignedness) {
  const std::string operands = " {r4..r7}, {r0, r0}, r1, {r4..r7}";
  EXPECT_EQ(first_sum("0xffffffff", "0xfefefefe", "mma.m16n8k16.s32.s8" + operands), 16U * 2);
  EXPECT_EQ(first_sum("0xffffffff", "0xfefefefe", "mma.m16n8k16.mixed.s32.s8" + operands),
            16U * -254);
}

TEST(TypedMma, SparseMetadataSelectsTheElementsOfB) {
  // B is 1, 2, 1, 2 along each group of four.
  const auto with_metadata = [](const std::string& metadata) {
    return std::bit_cast<float>(first_sum(
        "0x3c003c00", "0x40003c00",
        "mma.m16n8k16.sp.f32.f16 {r4..r7}, {r0, r0}, {r1, r1}, {r4..r7}, " + metadata + ", 0"));
  };
  EXPECT_EQ(with_metadata("0x88888888"), 8);
  EXPECT_EQ(with_metadata("0xdddddddd"), 16);
}

TEST(TypedMma, ASumThatIsTooLargeIsInfinite) {
  EXPECT_EQ(first_sum("0x7f007f00", "0x40004000",
                      "mma.m16n8k8.f32.bf16 {r4..r7}, {r0, r0}, r1, {r4..r7}"),
            0x7f800000U);
}

TEST(TypedMma, RefusesWhatNoGpuHas) {
  for (const auto& [product, why] : std::vector<std::pair<std::string, std::string>>{
           {"mma.m16n8k128.s32.s8 {r4..r7}, {r0, r0}, r1, {r4..r7}", "its shape is unknown"},
           {"mma.m16n8k16.f32.bf16 {r4..r7}, {r0, r0}, r1, {r4..r7}", "do not fit its shape"},
           {"mma.m16n8k16.f32.s8 {r4..r7}, {r0, r0}, r1, {r4..r7}", "does not take this type"},
           {"mma.m16n8k16.sp.f32.f16 {r4..r7}, {r0, r0}, {r1, r1}, {r4..r7}, r2, 4",
            "selector is out of range"}}) {
    const std::string text = product;
    EXPECT_THAT([&] { Machine(text).run(); },
                testing::ThrowsMessage<InputError>(testing::HasSubstr(why)));
  }
}

}  // namespace
}  // namespace hgemmsim::test

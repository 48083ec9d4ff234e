#include <random>

#include "sim/base/half.hpp"
#include "sim/functional/lane_kernels.hpp"
#include "sim/functional/number_formats.hpp"
#include "tests/functional/machine.hpp"

namespace hgemmsim::test {
namespace {

struct Meaning {
  const char* code;
  std::uint64_t result;  ///< r1:r0
};

// The forms that only PTX has. tests/sass compares the machine's own with a real GPU.
constexpr auto kMeanings = std::to_array<Meaning>({
    {"add.sat.s32 r0, 0x7fffffff, 5", 0x7fffffff},
    {"sub.sat.s32 r0, 0x80000001, 5", 0x80000000},
    {"sub.u64 r0.b64, 0x100000000, 1", 0xffffffff},
    {"mul.hi.s32 r0, 0xfffffffe, 3", 0xffffffff},
    {"mad.hi.u32 r0, 0x80000000, 6, 1", 4},
    {"mul.wide.s16 r0, 0x1234ffff, 2", 0xfffffffe},
    {"mul.hi.u16 r0, 0x8000, 6", 3},
    {"mul.hi.u64 r0.b64, 0xffffffffffffffff, 0xffffffffffffffff", 0xfffffffffffffffe},
    {"mul.hi.s64 r0.b64, 0xffffffffffffffff, 2", 0xffffffffffffffff},
    {"div.s32 r0, 0xfffffff9, 2", 0xfffffffd},
    {"div.s32 r0, 0x80000000, 0xffffffff", 0x80000000},
    {"div.u32 r0, 7, 0", 0xffffffff},
    {"rem.s64 r0.b64, 0xfffffffffffffff9, 4", 0xfffffffffffffffd},
    {"min.s16 r0, 0x8000, 1", 0xffff8000},
    {"max.u64 r0.b64, 0x100000000, 5", 0x100000000},
    {"shl.u32 r0, 1, 32", 0},
    {"shr.s32 r0, 0x80000000, 99", 0xffffffff},
    {"shr.u16 r0, 0xffff0100, 4", 0x10},
    {"shf.l.wrap.u32 r0, 0x80000000, 1, 33", 3},
    {"shf.r.u32 r0, 1, 2, 40", 2},
    {"bfe.s32 r0, 0xf80, 7, 4", 0xffffffff},
    {"bfe.u32 r0, 0xf0000000, 28, 9", 0xf},
    {"bfi.u32 r0, 0xff, 0x10001, 4, 4", 0x100f1},
    {"bfind.s32 r0, 0xffffff00", 7},
    {"bfind.u32 r0, 0", 0xffffffff},
    {"bfind.shiftamt.u64 r0, 2", 62},
    {"bmsk.u32 r0, 4, 40", 0xfffffff0},
    {"szext.s32 r0, 0x1f0, 8", 0xfffffff0},
    {"brev.u64 r0.b64, 3", 0xc000000000000000},
    {"clz.u64 r0, 0", 64},
    {"not.u64 r0.b64, 1", 0xfffffffffffffffe},
    {"prmt.u32 r0, 0x33221180, 0x77665544, 0x7480", 0x7744ff80},
    {"cvt.s64.s8 r0.b64, 0x180", 0xffffffffffffff80},
    {"cvt.sat.u8.s32 r0, 300", 255},
    {"cvt.sat.s8.s32 r0, 0xffffff00", 0xffffff80},
    {"cvt.rna.tf32.f32 r0, 0x3f801000", 0x3f802000},
    {"cvt.rz.relu.f16x2.f32 r0, 0x7f000000, 0xbf800000", 0x7bff0000},
    {"add.ftz.f32 r0, 0x80000001, 0x80000000", 0x80000000},
    {"mul.ftz.f32 r0, 0x00800000, 0x3f000000", 0},
    {"mul.f32 r0, 0x826c6abf, 0x33000000, 0x40000000", 0x80000007},
    {"sub.f32 r0, 0x7f800000, 0x7f800000", 0x7fffffff},
    {"div.rz.f32 r0, 0x3f800000, 0x40400000\ndiv.f32 r1, 0x3f800000, 0x40400000",
     0x3eaaaaab3eaaaaaa},
    {"sin.wrap.f32 r0, 0x3e800000", 0x3f800000},
    {"ex2.f16x2 r0, 0x4000bc00", 0x44003800},
    {"add.ftz.f16x2 r0, 0x00010400, 0x00018001", 0x00000400},
    // 1.5 * 683 lies halfway between two halves, and the addend is too small to survive in f32.
    {"fma.f16 r0, 0x3e00, 0x6156, 0x0001", 0x6401},
    {"setp.ltu.f32 {p0, p1}, 0x7fc00000, 0\nselp.u32 r0, 1, 2, p0\nselp.u32 r1, 1, 2, p1",
     0x200000001},
    {"setp.lt.s16 p0, 0xffff, 0\nnot.pred p1, p0\nxor.pred p2, p0, p1\nselp.u32 r0, 1, 2, p2", 1},
    {"set.lt.f32.s32 r0, 1, 2", 0x3f800000},
});

TEST(Arithmetic, EachOperationMeansWhatPtxSays) {
  for_each_host_target([] {
    for (const auto& [code, result] : kMeanings) {
      Machine machine(std::string(code) + "\nst.global.u32 [r102.b64], {r0, r1}");
      machine.run();
      EXPECT_EQ(machine.data[0] | std::uint64_t{machine.data[1]} << 32, result) << code;
    }
  });
}

TEST(Arithmetic, AGuardKeepsOtherLanesAndAUniformResultReachesAll) {
  Machine machine(R"(
    setp.ge.u32 p0, r100, 5
    @p0 mov.u32 r0, 100
    @p0 mov.u32 ur1, r100
    add.u32 r0, r0, ur1
    st.global.u32 [r104.b64], {r0})");
  machine.run();
  EXPECT_EQ(machine.data[4], 5U);
  EXPECT_EQ(machine.data[31], 105U);
}

TEST(Arithmetic, TheGeneralAndTheFastConversionsOfHalvesAgree) {
  std::mt19937 random(1);
  for (std::uint32_t half = 0; half < 0x7c00; ++half) {
    const auto wide = std::bit_cast<std::uint32_t>(half_to_float(half));
    ASSERT_EQ(functional::convert(half, Type::f16, Type::f32, {}), wide);
    for (const std::uint32_t near :
         {wide + 0x1000, wide + static_cast<std::uint32_t>(random() % 0x4000)}) {
      ASSERT_EQ(functional::convert(near, Type::f32, Type::f16, {}),
                float_to_half(std::bit_cast<float>(near)));
    }
  }
}

/// What every lane operation makes of the same random rows, under a partial mask.
std::vector<std::vector<std::uint32_t>> results_of_all_lane_operations() {
  std::vector<std::vector<std::uint32_t>> results;
  for (const functional::StepFunction operation : functional::lane_kernels().operations) {
    std::mt19937 random(2);
    std::vector<std::uint32_t>& result = results.emplace_back();
    for (int round = 0; round < 20; ++round) {
      std::array<functional::Row, 14> rows;
      std::array<LaneMask, 14> predicates{};
      for (functional::Row& row : rows) {
        for (std::uint32_t& lane : row) lane = round % 2 == 0 ? random() : random() % 17;
      }
      for (LaneMask& predicate : predicates) predicate = random();
      functional::Frame frame{
          .registers = rows.data(), .predicates = predicates.data(), .enabled = 0xfff7fffe};
      // Bit positions within a word are always 0 or 16.
      const bool picks = results.size() - 1 == static_cast<int>(functional::LaneOp::pick_halves) ||
                         results.size() - 1 == static_cast<int>(functional::LaneOp::from_f16) ||
                         results.size() - 1 == static_cast<int>(functional::LaneOp::from_bf16);
      for (int lane = 0; lane < kWarpSize && picks; ++lane) rows[4][lane] = rows[2][lane] &= 16;
      operation({.out = {24, 22, 26}, .in = {0, 4, 8, 12, 16, 20}}, frame);
      for (const int row : {12, 13})
        result.insert(result.end(), rows[row].begin(), rows[row].end());
      result.insert(result.end(), predicates.begin(), predicates.end());
    }
  }
  return results;
}

TEST(Arithmetic, EveryHostInstructionSetGivesTheSameBits) {
  const auto best = results_of_all_lane_operations();
  for_each_host_target([&] {
    const auto results = results_of_all_lane_operations();
    for (std::size_t i = 0; i < best.size(); ++i) EXPECT_EQ(results[i], best[i]) << "LaneOp " << i;
  });
}

}  // namespace
}  // namespace hgemmsim::test

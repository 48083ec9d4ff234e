#include <fmt/format.h>
#include <gmock/gmock.h>

#include <random>

#include "tests/ptx/ptx_harness.hpp"

namespace hgemmsim::ptx_test {
namespace {

using testing::Each;
using testing::ElementsAre;

struct Example {
  std::string body;
  Words inputs;
  std::uint32_t result;
};

void check_examples(const std::vector<Example>& examples) {
  for (const auto& [body, inputs, result] : examples) {
    EXPECT_EQ(result_of(body, inputs), result) << body;
  }
}

TEST(PtxInstructions, Integers) {
  check_examples({
      {"add.sat.s32 %r0, %r1, %r2;", {0x7fffffff, 1}, 0x7fffffff},
      {"mad.hi.s32 %r0, %r1, %r2, %r3;", {~0U, 2, 5}, 4},
      {"mul.wide.s32 %rd0, %r1, %r2; mov.b64 {_, %r0}, %rd0;", {~0U, 2}, ~0U},
      {"cvt.u16.u32 %h0, %r1; mul.wide.u16 %r0, %h0, 3;", {0x1ffff}, 0x2fffd},
      {"mov.b64 %rd0, {%r1, %r2}; div.u64 %rd0, %rd0, 2; cvt.u32.u64 %r0, %rd0;",
       {4, 1},
       0x80000002},
      {"cvt.s8.s32 %r0, %r1;", {0x180}, 0xffffff80},
      {"cvt.sat.u8.s32 %r0, %r1;", {300}, 255},
      {"shf.r.wrap.b32 %r0, %r1, %r2, 36;", {0x10, 3}, 0x30000001},
      {"bfe.s32 %r0, %r1, 4, 4;", {0x80}, 0xfffffff8},
      {"bfi.b32 %r0, %r1, %r2, 8, 4;", {0xff, 1}, 0xf01},
      {"bfind.shiftamt.u32 %r0, %r1;", {4}, 29},
      {"lop3.b32 %r0, %r1, %r2, %r3, 0x96;", {1, 3, 6}, 4},
      {"cnot.b32 %r0, %r1;", {0}, 1},
      {"setp.hi.u32 %p0|%p1, %r1, %r2; selp.u32 %r0, 1, 2, %p1;", {~0U, 1}, 2},
      {"set.lt.u32.s32 %r0, %r1, %r2;", {~0U, 1}, ~0U},
  });
}

TEST(PtxInstructions, CarryChains) {
  check_examples({
      {"add.cc.u32 %r4, %r1, %r2; addc.u32 %r0, %r3, 0;", {~0U, 1, 5}, 6},
      {"sub.cc.u32 %r4, %r1, %r2; subc.u32 %r0, %r3, 0;", {0, 1, 5}, 4},
      {"sub.cc.u32 %r4, %r1, %r2; subc.u32 %r0, %r3, 0;", {0, 0, 5}, 5},
      {"mad.hi.cc.u32 %r4, %r1, %r1, 2; madc.lo.u32 %r0, %r2, %r3, 0;", {~0U, 3, 5}, 16},
      {"mov.b64 %rd0, {%r1, %r2}; add.cc.u64 %rd0, %rd0, 1; addc.u32 %r0, 0, 0;", {~0U, ~0U}, 1},
      {"add.cc.u32 %r4, %r1, 1; @%p0 add.cc.u32 %r4, 0, 0; addc.u32 %r0, 0, 0;", {~0U}, 1},
  });
}

TEST(PtxInstructions, LessCommonOnes) {
  check_examples({
      {"fns.b32 %r0, %r1, 3, 1;", {0xaaaaaaaa}, 3},
      {"fns.b32 %r0, %r1, 2, 3;", {0xaaaaaaaa}, 7},
      {"fns.b32 %r0, %r1, 6, -2;", {0xaaaaaaaa}, 3},
      {"fns.b32 %r0, %r1, 2, 0;", {0xaaaaaaaa}, ~0U},
      {"fns.b32 %r0, %r1, 30, 2;", {0xaaaaaaaa}, ~0U},
      {"mul24.hi.s32 %r0, %r1, %r2;", {0x01ffffff, 0x20000}, 0xfffffffe},
      {"prmt.b32.b4e %r0, %r1, %r2, 1;", {0x03020100, 0x07060504}, 0x06070001},
      {"dp4a.s32.u32 %r0, %r1, %r2, 1;", {0x02ff, 0x03ff}, static_cast<std::uint32_t>(-248)},
      {"slct.u32.f32 %r0, 1, 2, %r1;", {0x80000000}, 1},
      {"testp.subnormal.f32 %p0, %r1; selp.u32 %r0, 1, 0, %p0;", {0x80000001}, 1},
      {"testp.finite.f32 %p0, %r1; selp.u32 %r0, 1, 0, %p0;", {0xff800000}, 0},
      {"cvt.rn.satfinite.e4m3x2.f32 %h0, %r1, %r2; cvt.u32.u16 %r0, %h0;",
       {0x7f800000, 0x3f800000},
       0x7e38},
      {"createpolicy.fractional.L2::evict_last.b64 %rd0, 1.0; prefetch.global.L2 [%buffer];"
       "ld.global.L2::cache_hint.u32 %r0, [%buffer+4], %rd0;",
       {1, 2},
       2},
      {"mov.u64 %rd0, buffer; cvta.param.u64 %rd0, %rd0; ld.u32 %r0, [%rd0+4];", {}, 2},
      {"mapa.shared::cluster.u32 %r4, %r1, 5; getctarank.shared::cluster.u32 %r0, %r4;", {1024}, 5},
  });
}

TEST(PtxInstructions, GroupsOfLanesReduceAtOnce) {
  const Program program = read_body(
      "and.b32 %r1, %thread, 2; shl.b32 %r1, 3, %r1; redux.sync.add.u32 %r0, %thread, %r1;"
      "mad.wide.u32 %rd0, %thread, 4, %buffer; st.global.u32 [%rd0], %r0;");
  EXPECT_THAT(run_program(program, Words(4), 4), ElementsAre(1, 1, 5, 5));
}

TEST(PtxInstructions, FloatingPoint) {
  check_examples({
      {"add.rp.f32 %r0, %r1, %r2;", {0x3f800000, 1}, 0x3f800001},
      {"mul.ftz.f32 %r0, %r1, %r2;", {0x3f800000, 1}, 0},
      {"div.rn.f32 %r0, %r1, %r2;", {0x3f800000, 0x40400000}, 0x3eaaaaab},
      {"copysign.f32 %r0, %r1, %r2;", {0x80000000, 0x3f800000}, 0xbf800000},
      {"cvt.rmi.s32.f32 %r0, %r1;", {0xbfc00000}, 0xfffffffe},
      {"cvt.rni.f32.f32 %r0, %r1;", {0x40200000}, 0x40000000},
      {"cvt.rn.f16x2.f32 %r0, %r1, %r2;", {0x3f800000, 0x40000000}, 0x3c004000},
      {"cvt.f64.f32 %fd0, %r1; mul.f64 %fd0, %fd0, 0.5; cvt.rn.f32.f64 %r0, %fd0;",
       {0x40000000},
       0x3f800000},
      {"fma.rn.relu.bf16x2 %r0, %r1, %r2, %r3;", {0x4000c000, 0x40004000, 0}, 0x40800000},
      {"mov.b32 {%h0, %h1}, %r1; sub.f16 %h2, %h1, %h0; mov.b32 %r0, {%h2, %h0};",
       {0x42003c00},
       0x3c004000},
      {"setp.lt.f16x2 %p0|%p1, %r1, %r2; selp.u32 %r0, 1, 0, %p1;", {0x4000, 0x3c003c00}, 1},
      {"setp.neu.f32 %p0, %r1, %r1; selp.u32 %r0, 1, 0, %p0;", {0x7fc00000}, 1},
  });
}

TEST(PtxInstructions, Memory) {
  check_examples({
      {"ld.global.s8 %rd0, [%buffer+1]; mov.b64 {_, %r0}, %rd0;", {0x8000}, ~0U},
      {"ld.global.v4.s8 {%h0, %h1, %h2, %h3}, [%buffer]; mov.b32 %r0, {%h3, %h1};",
       {0x017f8002},
       0xff800001},
      {"st.global.v4.u8 [%buffer], {%r2, %r1, 3, 4}; ld.u32 %r0, [%buffer];",
       {0x101, 2},
       0x04030102},
      {"ld.global.nc.L2::128B.v2.u64 {%rd0, %rd1}, [%buffer]; cvt.u32.u64 %r0, %rd1;",
       {1, 2, 3},
       3},
      {".local .u32 a[4]; mov.u64 %rd0, a; cvta.local.u64 %rd1, %rd0; st.u32 [%rd1+4], %r1;"
       "ld.local.u32 %r0, [a+4];",
       {7},
       7},
      {".shared .u32 s[4]; cvta.shared.u64 %rd0, s; st.u32 [%rd0+8], %r1;"
       "cvta.to.shared.u64 %rd1, %rd0; isspacep.shared %p0, %rd0; @%p0 ld.shared.u32 %r0, "
       "[%rd1+8];",
       {7},
       7},
      {"red.global.max.s32 [%buffer], %r2; atom.acquire.gpu.global.cas.b32 %r3, [%buffer], 9, 4;"
       "membar.gl; ld.volatile.global.u32 %r0, [%buffer]; add.u32 %r0, %r0, %r3;",
       {1, 9},
       13},
      {".shared .align 16 .u32 s[4]; cp.async.cg.shared.global [s], [%buffer], 16, 4;"
       "cp.async.wait_all; ld.shared.v2.u32 {%r4, %r5}, [s]; add.u32 %r0, %r4, %r5;",
       {5, 6},
       5},
  });
}

TEST(PtxInstructions, IntegerDivisionIsExact) {
  Words values = {0, 1, 2, 3, 7, 0x7fffffff, 0x80000000, 0x80000001, 0xfffffffe, 0xffffffff};
  std::mt19937 random(2);
  while (values.size() < 32) values.push_back(random() >> random() % 32);
  Words buffer;
  Words expected;
  for (const std::uint32_t a : values) {
    for (const std::uint32_t b : values) {
      const std::int64_t x = static_cast<std::int32_t>(a);
      const std::int64_t y = static_cast<std::int32_t>(b);
      buffer.insert(buffer.end(), {a, b, 0, 0});
      const Words results = b == 0 ? Words(4, ~0U)
                                   : Words{a / b, a % b, static_cast<std::uint32_t>(x / y),
                                           static_cast<std::uint32_t>(x % y)};
      expected.insert(expected.end(), results.begin(), results.end());
    }
  }
  const Program program = read_body(
      "mad.wide.u32 %rd0, %thread, 16, %buffer; ld.global.v2.u32 {%r0, %r1}, [%rd0];"
      "div.u32 %r2, %r0, %r1; rem.u32 %r3, %r0, %r1; div.s32 %r4, %r0, %r1; rem.s32 %r5, %r0, %r1;"
      "st.global.v4.u32 [%rd0], {%r2, %r3, %r4, %r5};");
  EXPECT_EQ(run_program(program, buffer, 1024), expected);
}

Words per_lane(const std::string& body, std::uint32_t threads = 32) {
  return run_program(
      read_body(body + "mad.wide.u32 %rd0, %thread, 4, %buffer; st.global.u32 [%rd0], %r0;"),
      Words(threads), threads);
}

TEST(PtxInstructions, AcrossLanes) {
  EXPECT_EQ(per_lane("shfl.sync.bfly.b32 %r0, %thread, 5, 31, -1;")[3], 6);
  EXPECT_EQ(per_lane("shfl.sync.up.b32 %r1|%p0, %thread, 2, 0, -1; selp.u32 %r0, %r1, 99, %p0;")[1],
            99);
  EXPECT_EQ(per_lane("shr.u32 %r1, %thread, 2; match.any.sync.b32 %r0, %r1, -1;")[5], 0xf0);
  EXPECT_THAT(per_lane("activemask.b32 %r0;", 3), Each(7));
  EXPECT_THAT(per_lane("setp.lt.u32 %p0, %thread, 40; bar.red.popc.u32 %r0, 0, !%p0;", 64),
              Each(24));
}

TEST(PtxInstructions, EachGroupOfAVoteSeesItsOwnLanes) {
  const std::string groups =
      "setp.lt.u32 %p0, %thread, 2; selp.b32 %r1, 3, 12, %p0;"
      "setp.ne.u32 %p1, %thread, 3;";
  EXPECT_THAT(per_lane(groups + "vote.sync.ballot.b32 %r0, %p1, %r1;", 4), ElementsAre(3, 3, 4, 4));
  for (const std::string mode : {"all", "uni"}) {
    EXPECT_THAT(per_lane(fmt::format("{} vote.sync.{}.pred %p2, %p1, %r1; selp.u32 %r0, 1, 0, %p2;",
                                     groups, mode),
                         4),
                ElementsAre(1, 1, 0, 0));
  }
}

TEST(PtxInstructions, LanesOfOneWarpCanShareALock) {
  const Program program = read_body(
      "spin: atom.global.cas.b32 %r0, [%buffer], 0, 1; setp.ne.u32 %p0, %r0, 0; @%p0 bra spin;"
      "ld.volatile.global.u32 %r1, [%buffer+4]; add.u32 %r1, %r1, 1;"
      "st.volatile.global.u32 [%buffer+4], %r1; atom.global.exch.b32 %r2, [%buffer], 0;");
  EXPECT_EQ(count_of(program, Opcode::yield), 1);
  EXPECT_THAT(run_program(program, Words(2), 32), ElementsAre(0, 32));
}

}  // namespace
}  // namespace hgemmsim::ptx_test

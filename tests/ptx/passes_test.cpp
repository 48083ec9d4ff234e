#include <fmt/format.h>
#include <gmock/gmock.h>

#include "sim/frontend/ptx/read_ptx.hpp"
#include "tests/ptx/ptx_harness.hpp"

namespace hgemmsim::ptx_test {
namespace {

TEST(PtxContraction, FollowsPtxas) {
  // (1 + 2^-12)^2 - 1 keeps its last bit only if the product is not rounded.
  const Words inputs = {0x3f800800, 0xbf800000};
  constexpr std::uint32_t kFused = 0x3a000400;
  constexpr std::uint32_t kRounded = 0x3a000000;
  constexpr std::uint32_t kSign = 0x80000000;
  const std::vector<std::pair<std::string, std::uint32_t>> cases = {
      {"add.f32 %r0, %f0, %r2;", kFused},
      {"add.rn.f32 %r0, %f0, %r2;", kRounded},
      {"sub.f32 %r0, %f0, 1.0;", kFused},
      {"sub.f32 %r0, 1.0, %f0;", kFused | kSign},
      {"neg.f32 %f1, %f0; sub.f32 %r0, %f1, %r2;", kFused | kSign},
      {"mul.f32 %f1, %r2, -1.0; sub.f32 %r0, %f0, %f1;", kFused},
      {"mul.f32 %f1, %r2, %r2; sub.f32 %r0, %f1, %f0;", kRounded | kSign},
      {"mul.f32 %f1, %r2, 1.0; add.f32 %r0, %f1, %f0;", kFused},
      {"mul.f32 %f1, %r2, %r2; sub.f32 %r0, %f0, %f1; add.f32 %f2, %f0, %r3;"
       "st.global.f32 [%buffer+4], %f2;",
       kRounded},
      {"setp.eq.u32 %p0, %r2, 0; @%p0 ret; add.f32 %r0, %f0, %r2;", kRounded},
      {"st.global.f32 [%buffer+4], %f0; add.f32 %r0, %f0, %r2;", kRounded},
      {"top: add.f32 %r0, %f0, %r2; setp.eq.u32 %p0, %r0, 0; @%p0 bra top;", kRounded},
  };
  for (const auto& [rest, bits] : cases) {
    EXPECT_EQ(result_of("mul.f32 %f0, %r1, %r1;" + rest, inputs), bits) << rest;
  }
}

TEST(PtxContraction, HalvesToo) {
  const Words inputs = {0x3c103c10, 0xbc00bc00};
  EXPECT_EQ(result_of("mul.f16x2 %r4, %r1, %r1; add.f16x2 %r0, %r2, %r4;", inputs), 0x28082808);
  EXPECT_EQ(result_of("mul.rn.f16x2 %r4, %r1, %r1; add.f16x2 %r0, %r2, %r4;", inputs), 0x28002800);
}

TEST(PtxFolding, AnApproximateDivisionByAConstantUsesItsExactReciprocal) {
  for (const std::string form : {"approx", "approx.ftz", "full"}) {
    EXPECT_EQ(result_of("mov.f32 %f0, 16.5; div." + form + ".f32 %r0, %r1, %f0;", {0x3f800000}),
              std::bit_cast<std::uint32_t>(1 / 16.5F))
        << form;
  }
}

TEST(PtxFolding, AnIndexedAccessIsOneMultiplyAdd) {
  const Program program = read_body(
      "cvta.to.global.u64 %rd0, %buffer; cvt.s64.s32 %rd1, %thread; shl.b64 %rd2, %rd1, 2;"
      "add.s64 %rd3, %rd0, %rd2; add.s64 %rd4, %rd3, 64; mov.u32 %r0, 7; xor.b32 %r1, %r0, %thread;"
      "st.global.u32 [%rd4+4], %r0;");
  ASSERT_EQ(program.instructions.size(), 4);
  EXPECT_EQ(first_of(program, Opcode::mad).passes, 2);
  EXPECT_EQ(first_of(program, Opcode::mad).sources[2],
            Operand::constant(0, program.parameter_base, 2));
  EXPECT_EQ(first_of(program, Opcode::st).address.offset, 68);
}

TEST(PtxFolding, HalvesAreSelectedNotMoved) {
  const Program program = read_body(
      "ld.global.u32 %r0, [%buffer]; mov.b32 {%h0, %h1}, %r0; mov.b32 %r1, {%h1, %h1};"
      "mov.b32 %r2, {%h0, %h1}; mul.f16x2 %r3, %r1, %r2; st.global.u32 [%buffer], %r3;");
  EXPECT_EQ(count_of(program, Opcode::prmt), 0);
  EXPECT_THAT(run_program(program, {0x40004200}), testing::ElementsAre(0x44004600));
}

TEST(PtxFolding, ABoundsCheckIsTwoComparisonsAndAGuardedExit) {
  const Program program = read_body(
      "setp.gt.u32 %p0, %thread, 9; setp.eq.u32 %p1, %thread, 3; or.pred %p2, %p0, %p1;"
      "@%p2 bra done; st.global.u32 [%buffer], 1; done:");
  EXPECT_EQ(count_of(program, Opcode::bit_or) + count_of(program, Opcode::bra), 0);
  EXPECT_TRUE(first_of(program, Opcode::exit).guard.present());
}

TEST(PtxPasses, InvariantsLeaveLoopsAndAreComputedOnce) {
  const Program program = read_body(
      "top: popc.b32 %r1, %thread; popc.b32 %r2, %thread; add.u32 %r0, %r0, %r1; add.u32 %r0, %r0, "
      "%r2;"
      "setp.lt.u32 %p0, %r0, 99; @%p0 bra top; st.global.u32 [%buffer], %r0;");
  EXPECT_EQ(count_of(program, Opcode::popc), 1);
  EXPECT_LT(index_of(program, Opcode::popc), first_of(program, Opcode::bra).target);
  EXPECT_EQ(index_of(program, Opcode::bra) - first_of(program, Opcode::bra).target, 3);
}

TEST(PtxPasses, ALoopMayHaveTwoEntries) {
  const std::string body =
      "mov.u32 %r0, 1; setp.ne.u32 %p0, %r1, 0; @%p0 bra second;"
      "first: mul.lo.u32 %r4, %r2, 2; add.u32 %r0, %r0, %r4;"
      "second: mul.lo.u32 %r5, %r2, 2; mul.lo.u32 %r0, %r0, %r5;"
      "setp.lt.u32 %p1, %r0, 50; @%p1 bra first;";
  EXPECT_EQ(result_of(body, {0, 2}), 96);
  EXPECT_EQ(result_of(body, {1, 2}), 144);
}

TEST(PtxPasses, OnlyShortBranchesBecomeGuards) {
  const auto branches = [](int stores) {
    std::string arm;
    for (int i = 0; i < stores; ++i) arm += fmt::format("st.shared.u32 [%thread+{}], 1;", 4 * i);
    return count_of(
        read_body(fmt::format("setp.eq.u32 %p0, %thread, 0; @%p0 bra other; {0} bra done;"
                              "other: {0} done: bar.sync 0;",
                              arm)),
        Opcode::bra);
  };
  EXPECT_EQ(branches(7), 0);
  EXPECT_EQ(branches(8), 2);
}

TEST(PtxPasses, SharedLoadsMergeAsFarAsTheirAlignmentIsKnown) {
  const auto loads = [](int shift, std::string_view between) {
    return count_of(
        read_body(fmt::format(
            ".shared .align 4 .b8 s[999]; shl.b32 %r4, %thread, {}; mov.u32 %r5, s;"
            "add.u32 %r5, %r5, %r4; ld.shared.u32 %r0, [%r5]; ld.shared.u32 %r1, [%r5+4];"
            "{} ld.shared.u32 %r3, [%r5+12]; ld.shared.u32 %r2, [%r5+8];"
            "st.global.v4.u32 [%buffer], {{%r0, %r1, %r2, %r3}};",
            shift, between)),
        Opcode::ld);
  };
  EXPECT_EQ(loads(4, ""), 1);
  EXPECT_EQ(loads(3, ""), 2);
  EXPECT_EQ(loads(2, ""), 4);
  EXPECT_EQ(loads(4, "bar.sync 0;"), 2);
}

std::string load_then_store(int times, std::string_view load) {
  std::string body = "mad.wide.u32 %rd0, %thread, 4, %buffer;";
  for (int i = 0; i < times; ++i) {
    body += fmt::format("{} %r0, [%rd0+{}]; st.global.u32 [%buffer+{}], %r0;", load, 4 * i, 4 * i);
  }
  return body;
}

TEST(PtxScheduling, LoadsRiseOverStoresOnlyIfTheyCannotAlias) {
  const Program read_only = read_body(load_then_store(4, "ld.global.nc.u32"));
  EXPECT_LT(index_of(read_only, Opcode::ld, 3), index_of(read_only, Opcode::st));
  const Program plain = read_body(load_then_store(4, "ld.global.u32"));
  EXPECT_GT(index_of(plain, Opcode::ld, 1), index_of(plain, Opcode::st));
}

TEST(PtxScheduling, HoistingStaysWithinTheRegisterCount) {
  const std::string text = module_text(load_then_store(200, "ld.global.nc.u32"));
  const Program given = read_ptx(text, "k.ptx", "k", gpu_named("h100"), 64);
  EXPECT_EQ(given.registers, 64);
  EXPECT_FALSE(given.registers_estimated);
  EXPECT_THAT(given.register_slots, testing::AllOf(testing::Gt(48), testing::Le(64)));
  const Program estimated = read_module(text);
  EXPECT_TRUE(estimated.registers_estimated);
  EXPECT_THAT(estimated.registers,
              testing::AllOf(testing::Ge(estimated.register_slots), testing::Le(32)));
}

TEST(PtxScheduling, DependentArithmeticIsSpacedByItsLatency) {
  const Program program = read_body(
      "mul.rn.f32 %f0, %thread, 3.0; add.rn.f32 %f0, %f0, 1.0;"
      "st.shared.f32 [0], %f0;");
  EXPECT_EQ(first_of(program, Opcode::mul).control.stall,
            gpu_named("h100").compiler_datapath.pipe(Pipe::fp32).latency);
}

TEST(PtxScheduling, ArithmeticForABulkCopyAloneIsUniform) {
  const std::string copy =
      "mov.u32 %r0, %ctaid.x; xor.b32 %r1, %r0, 48;"
      "cp.async.bulk.global.shared::cta.bulk_group [%buffer], [%r1], 16;";
  EXPECT_EQ(first_of(read_body(copy), Opcode::bit_xor).pipe, Pipe::uniform);
  EXPECT_EQ(first_of(read_body(copy + "st.global.u32 [%buffer], %r1;"), Opcode::bit_xor).pipe,
            Pipe::alu);
}

TEST(PtxScheduling, CopyGroupsHaveACounterOfTheirOwn) {
  const Program program =
      read_body("cp.async.ca.shared.global [%thread], [%buffer], 4; cp.async.commit_group;" +
                load_then_store(8, "ld.global.nc.u32") + "cp.async.wait_group 1;");
  const std::uint8_t counter = first_of(program, Opcode::cp_async_commit).control.write_counter;
  EXPECT_THAT(first_of(program, Opcode::wait_counter).sources,
              testing::ElementsAre(Operand::immediate(counter), Operand::immediate(1)));
  for (int i = 0; i < 8; ++i)
    EXPECT_NE(first_of(program, Opcode::ld, i).control.write_counter, counter);
}

TEST(PtxScheduling, APrefetchHoldsUpOnlyItsReader) {
  const Program program = read_body(
      "ld.global.u32 %r0, [%buffer]; top: ld.shared.u32 %r1, [%r1]; setp.ne.u32 %p0, %r1, 0;"
      "@%p0 bra top; st.shared.u32 [0], %r0;");
  const unsigned prefetch = 1U << first_of(program, Opcode::ld).control.write_counter;
  for (const Instruction& instruction : program.instructions) {
    EXPECT_EQ((instruction.control.wait_mask & prefetch) != 0, instruction.opcode == Opcode::st);
  }
}

}  // namespace
}  // namespace hgemmsim::ptx_test

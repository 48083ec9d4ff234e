#include <fmt/format.h>
#include <gmock/gmock.h>

#include "sim/base/error.hpp"
#include "tests/ptx/ptx_harness.hpp"

namespace hgemmsim::ptx_test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

/// What each thread's body leaves in %r0.
Words thread_results(std::string_view functions, std::string_view body, std::uint32_t threads) {
  const std::string whole =
      fmt::format("{}\nmad.wide.u32 %rd63, %thread, 4, %buffer; st.global.u32 [%rd63], %r0;", body);
  return run_program(read_module(module_text(whole, functions)), Words(threads), threads);
}

/// f(n) = n for n < 2, else f(n - 1) + f(n - 2), with n kept in a local array across the calls.
constexpr std::string_view kFibonacci = R"(
.func (.param .b32 result) fibonacci(.param .b32 n) {
  .reg .b32 %r<4>; .reg .pred %p; .local .b32 kept[2];
  ld.param.u32 %r0, [n]; setp.lt.u32 %p, %r0, 2; st.param.b32 [result], %r0; @%p ret;
  st.local.u32 [kept+4], %r0; sub.u32 %r1, %r0, 1;
  { .param .b32 a, b; st.param.b32 [a], %r1; call (b), fibonacci, (a); ld.param.b32 %r2, [b]; }
  ld.local.u32 %r0, [kept+4]; sub.u32 %r1, %r0, 2;
  { .param .b32 a, b; st.param.b32 [a], %r1; call (b), fibonacci, (a); ld.param.b32 %r3, [b]; }
  @!%p add.u32 %r3, %r3, %r2; st.param.b32 [result], %r3; ret;
})";
constexpr std::string_view kCallFibonacci =
    ".param .b32 a, b; st.param.b32 [a], %r1; call.uni (b), fibonacci, (a); ld.param.b32 %r0, [b];";

TEST(PtxCalls, PassRegistersByValueAndHonourAGuard) {
  EXPECT_THAT(thread_results(".func (.reg .b32 %y) twice(.reg .b32 %x) {"
                             "add.u32 %x, %x, %x; mov.u32 %y, %x; ret; }",
                             "setp.ne.u32 %p0, %thread, 2; mov.u32 %r1, 100;"
                             "@%p0 call (%r1), twice, (%thread); call (%r2), twice, (5);"
                             "add.u32 %r0, %r1, %r2; add.u32 %r0, %r0, %thread;",
                             4),
              ElementsAre(10, 13, 112, 19));
}

TEST(PtxCalls, IndexAStructParameterThroughItsAddress) {
  EXPECT_THAT(
      thread_results(".func (.param .b32 y) at(.param .align 4 .b8 s[8], .param .b32 i) {"
                     ".reg .b64 %a; .reg .b32 %r; ld.param.u32 %r, [i]; mov.u64 %a, s;"
                     "mad.wide.u32 %a, %r, 2, %a; ld.param.u16 %r, [%a]; st.param.b32 [y], %r; }",
                     ".param .align 4 .b8 s[8]; .param .b32 i, y; st.param.b32 [s], 0x00020001;"
                     "st.param.b16 [s+6], 4; st.param.b8 [s+5], 1; st.param.b8 [s+4], 3;"
                     "st.param.b32 [i], %thread; call (y), at, (s, i); ld.param.b32 %r0, [y];",
                     4),
      ElementsAre(1, 2, 0x103, 4));
}

TEST(PtxCalls, RecurseToADifferentDepthInEachLane) {
  EXPECT_THAT(
      thread_results(kFibonacci, fmt::format("mov.u32 %r1, %thread; {}", kCallFibonacci), 10),
      ElementsAre(0, 1, 1, 2, 3, 5, 8, 13, 21, 34));
}

TEST(PtxCalls, FaultWhenTheStackIsFull) {
  EXPECT_THROW(thread_results(kFibonacci, fmt::format("mov.u32 %r1, 500; {}", kCallFibonacci), 1),
               KernelFault);
}

TEST(PtxCalls, GoThroughATableOfFunctions) {
  EXPECT_THAT(thread_results(".func (.reg .b32 %y) f(.reg .b32 %x) { add.u32 %y, %x, 10; }"
                             ".func (.reg .b32 %y) g(.reg .b32 %x) { add.u32 %y, %x, 20; }"
                             ".global .u64 table[3] = {g, f, g};",
                             "mov.u64 %rd0, table; mad.wide.u32 %rd0, %thread, 8, %rd0;"
                             "ld.global.u64 %rd1, [%rd0];"
                             "form: .callprototype (.reg .b32 _) _ (.reg .b32 _);"
                             "call (%r0), %rd1, (%thread), form;",
                             3),
              ElementsAre(20, 11, 22));
}

TEST(PtxCalls, ShareAFunctionsSharedVariable) {
  EXPECT_THAT(thread_results(".func (.reg .b32 %y) swap(.reg .b32 %x) {"
                             ".shared .b32 held; atom.shared.exch.b32 %y, [held], %x; }",
                             "call (%r0), swap, (7); call (%r0), swap, (8);", 1),
              ElementsAre(7));
}

TEST(PtxCalls, RefuseWhatDoesNotMatch) {
  const auto refusal = [](std::string_view body) {
    return refusal_of(module_text(body, ".func f(.param .b64 x) { ret; }"));
  };
  EXPECT_THAT(refusal("call f;"), HasSubstr("'f' takes 1 arguments"));
  EXPECT_THAT(refusal(".param .b32 a; call f, (a);"), HasSubstr("does not match"));
  EXPECT_THAT(refusal("call malloc, (%rd0);"), HasSubstr("'malloc' is not defined"));
}

TEST(PtxJumpTables, TakeEachLaneToItsTarget) {
  EXPECT_THAT(thread_results("",
                             "table: .branchtargets c, a, b, a; brx.idx %thread, table;"
                             "a: add.u32 %r0, %r0, 1; b: add.u32 %r0, %r0, 10;"
                             "c: add.u32 %r0, %r0, 100;",
                             4),
              ElementsAre(100, 111, 110, 111));
}

}  // namespace
}  // namespace hgemmsim::ptx_test

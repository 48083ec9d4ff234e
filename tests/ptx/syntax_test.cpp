#include <fmt/format.h>
#include <gmock/gmock.h>

#include <random>

#include "sim/frontend/ptx/read_ptx.hpp"
#include "tests/ptx/ptx_harness.hpp"

namespace hgemmsim::ptx_test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

std::string repeated(std::string_view piece, int times) {
  std::string text;
  for (int i = 0; i < times; ++i) text += piece;
  return text;
}

constexpr std::string_view kWholeModule = R"(// As compilers write it.
.version 8.4
.target sm_80, debug
.address_size 64
.extern .func (.param .b32 result) vprintf(.param .b64 format, .param .b64 values);
.func helper() { tex.2d.v4.f32.s32 {a, b, c, d}, [t, {x, y}]; ret; }
.global .attribute(.managed) .align 8 .u64 unused[2] = {helper, 0xff(generic(unused))};
.visible .entry other() { wgmma.fence.sync.aligned; }
.visible .entry k(.param .u64 .ptr .global .align 1 out, .param .u8 flag,
                  .param .align 16 .b8 record[24])
.reqntid 32, 4, 1 .minnctapersm 2
{
  .reg .b32 %r<3>; .reg .b64 %rd1;
  .loc 1 7 3
$L__tmp0: ld.param.u64 %rd1, [out];
  .loc 2 40 1, function_name $L__info0, inlined_at 1 9 5
  .loc 2 80 1, function_name $L__info0+4, inlined_at 2 40 1
  ld.param.u16 %r1, [record+18];
  st.global.b32   [ %rd1 + 0 ], /* one */ { %r1 };
  .pragma "nounroll";
}
.file 1 "C:\\mine\\k.cu", 1700000000, 321
.file 2 "/cuda/include/cuda_fp16.hpp"
.section .debug_str { $L__info0: .b8 95,90,0 }
)";

TEST(PtxSyntax, ListsKernels) {
  EXPECT_THAT(ptx_kernel_names(kWholeModule, "k.ptx"), ElementsAre("other", "k"));
}

TEST(PtxSyntax, ReadsOneKernelWhateverTheRestHolds) {
  const Program program = read_module(kWholeModule);
  EXPECT_EQ(program.target, "sm_80");
  EXPECT_EQ(program.max_threads, 128);
  ASSERT_EQ(program.parameters.size(), 3);
  EXPECT_EQ(program.parameters[1].offset, 8);
  EXPECT_EQ(program.parameters[2].offset, 16);
  EXPECT_EQ(program.parameters[2].bytes, 24);
  EXPECT_TRUE(program.device_variables.empty());
}

TEST(PtxSyntax, BlamesTheUsersLineForInlinedLibraryCode) {
  const Program program = read_module(kWholeModule);
  const Instruction& store = first_of(program, Opcode::st);
  EXPECT_EQ(program.files.at(store.source.file), "C:\\mine\\k.cu");
  EXPECT_EQ(store.source.line, 9);
  EXPECT_EQ(store.listing_line, 19);
  EXPECT_EQ(store.original, "st.global.b32 [ %rd1 + 0 ], { %r1 }");
}

TEST(PtxSyntax, HowAFileWasSavedChangesNothing) {
  std::string saved = "\xEF\xBB\xBF";
  for (const char c : kWholeModule) saved += c == '\n' ? "\t\r\n" : std::string(1, c);
  EXPECT_EQ(read_module(saved).instructions, read_module(kWholeModule).instructions);
  EXPECT_EQ(read_module(saved).code_hash, read_module(kWholeModule).code_hash);
}

TEST(PtxSyntax, HashFollowsCodeButNotLines) {
  const std::string hash = read_body("st.global.u32 [%buffer], 1;").code_hash;
  EXPECT_EQ(read_body(".loc 1 2 3\n\nst.global.u32 [%buffer], 1;", "t4").code_hash, hash);
  EXPECT_NE(read_body("st.global.u32 [%buffer], 2;").code_hash, hash);
}

TEST(PtxSyntax, Literals) {
  const std::vector<std::pair<std::string, std::uint32_t>> cases = {
      {"u32 %r0, 0x1F", 31},
      {"u32 %r0, 017", 15},
      {"u32 %r0, 0b101U", 5},
      {"s32 %r0, -2", 0xfffffffe},
      {"u32 %r0, (1+2)*4<<1|1", 25},
      {"u32 %r0, ~0 ^ WARP_SZ", ~32U},
      {"f32 %r0, 1.5", 0x3fc00000},
      {"f32 %r0, -25e-2", 0xbe800000},
      {"f32 %r0, .5", 0x3f000000},
      {"b32 %r0, 0F7fc00001", 0x7fc00001},
      {"f32 %r0, 0d4000000000000000", 0x40000000},
  };
  for (const auto& [text, bits] : cases) EXPECT_EQ(result_of("mov." + text + ";"), bits) << text;
}

TEST(PtxSyntax, InnerScopesHideRegistersAndLabels) {
  const std::string counts_to_three =
      "{ .reg .b32 %r1; .reg .pred p; mov.u32 %r1, 0; again: add.u32 %r1, %r1, 1;"
      "  setp.lt.u32 p, %r1, 3; @p bra again; add.u32 %r0, %r0, %r1; }";
  EXPECT_EQ(result_of(repeated(counts_to_three, 2) + "add.u32 %r0, %r0, %r1;", {100}), 106);
}

TEST(PtxSyntax, VectorRegisters) {
  EXPECT_EQ(result_of(".reg .v4 .u32 v; ld.global.v4.u32 v, [%buffer]; sub.u32 %r0, v.z, v.x;",
                      {1, 2, 10}),
            9);
}

TEST(PtxVariables, SharedMemoryIsLaidOutAsPtxasDoes) {
  const Program program = read_module(
      module_text(".shared .align 2 .b8 a[6]; .shared .b8 idle[99]; .shared .align 16 .b8 b[100];"
                  "mov.u32 %r3, dynamic; mov.u32 %r2, outer; mov.u32 %r1, b; mov.u32 %r0, a+2;"
                  "st.global.v4.u32 [%buffer], {%r0, %r1, %r2, %r3};",
                  ".shared .u32 outer[5]; .extern .shared .align 4 .b8 dynamic[];"));
  const std::uint32_t base = gpu_named("h100").shared.reserved_block_bytes;
  EXPECT_THAT(run_program(program, Words(4)),
              ElementsAre(base + 2, base + 0x10, base + 0x74, base + 0x90));
  EXPECT_EQ(program.static_shared_bytes, 0x90);
}

TEST(PtxVariables, Initialisers) {
  const Program program = read_module(
      module_text("ld.const.u32 %r0, [table+12]; mov.u64 %rd0, table; cvt.u64.u32 %rd1, %r0;"
                  "add.u64 %rd0, %rd0, %rd1; ld.const.u32 %r1, [%rd0];"
                  "ld.global.u64 %rd2, [pointer]; ld.u32 %r2, [%rd2]; ld.const.u32 %r3, [table+8];"
                  "st.global.v4.u32 [%buffer], {%r0, %r1, %r2, %r3};",
                  ".const .u32 table[][3] = {{1, 2}, {4, 5, 6}}; .global .f32 real[2] = {0.0, 1.0};"
                  ".global .u64 pointer = generic(real)+4;"));
  EXPECT_THAT(run_program(program, Words(4)), ElementsAre(4, 2, 0x3f800000, 0));
}

TEST(PtxSyntax, ReadsTheExtentsOfACluster) {
  EXPECT_EQ(read_module(".version 8.0 .target sm_90 .entry k() .reqnctapercluster 2, 4 {}").cluster,
            (Dim3{2, 4, 1}));
}

TEST(PtxRefusals, ListsEveryUnsupportedInstructionWithItsLine) {
  const std::string message = refusal_of(
      module_text("frobnicate.u32 %r0;\nxor.cc.b32 %r0, %r1, %r2;\nadd.u32 %r0, %r1, %r2;\n"
                  "wgmma.fence;\ncall.uni (a), f, (b, c);\n"
                  "cp.async.bulk.tensor.2d.shared::cluster.global [%r0], [%rd0, {%r1, %r2}];\n"
                  "mbarrier.pending_count.b64 %r0, %rd0;\nmov.u32 %r0, %envreg3;"));
  const auto line = [](int i, std::string_view text) {
    return HasSubstr(fmt::format("k.ptx:{}: {}", kFirstBodyLine + i, text));
  };
  EXPECT_THAT(message, AllOf(line(0, "frobnicate.u32: this instruction is not supported"),
                             line(1, "xor.cc.b32: .cc is not"), Not(line(2, "")), line(3, "wgmma"),
                             line(4, "call.uni: function 'f'"), line(5, "cp.async.bulk"),
                             line(6, "mbarrier"), line(7, "mov.u32: '%envreg3'")));
}

TEST(PtxRefusals, NamesTheFeatureThatTheGpuLacks) {
  const std::string text = module_text(
      "ldmatrix.sync.aligned.m8n8.x1.shared.b16 {%r0}, [%r1];\ncp.async.commit_group;\n"
      "mma.sync.aligned.m16n8k8.row.col.f16.f16.f16.f16 {%r0,%r1}, {%r2,%r3}, {%r4}, {%r0,%r1};");
  EXPECT_THAT(refusal_of(text, "v100"),
              AllOf(HasSubstr("lacks ldmatrix"), HasSubstr("lacks cp_async"),
                    HasSubstr("lacks mma_m16n8k8")));
  EXPECT_EQ(refusal_of(text, "a100"), "");
  EXPECT_THAT(refusal_of(kWholeModule, "t4"), HasSubstr("k.ptx:3: .target sm_80"));
}

TEST(PtxRefusals, GivesTheLineAndCauseOfAMistake) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"add.u32 %r0, %r1, %r64;", "'%r64' is neither declared"},
      {"add.u32 %r0, %r1;", "takes 3 operands, not 2"},
      {"add.u64 %r0, %rd1, %rd2;", "'%r0' is not a register that holds a .u64"},
      {"add.u32 %r0, %r1, %r2\nret;", "';' is missing"},
      {"add.rn.u32 %r0, %r1, %r2;", ".rn is not supported"},
      {"mul.u32 %r0, %r1, %r2;", "needs .lo"},
      {"@%r0 ret;", "guard"},
      {"bra nowhere;", "'nowhere' is no label"},
      {"a: a: ret;", "defined twice"},
      {".reg .b32 %thread;", "declared twice"},
      {"ld.param.u32 %r0, [buffer+8];", "outside parameter"},
      {"ld.global.v4.u32 {%r0, %r1}, [%buffer];", "needs 4 elements"},
      {"mov.u64 %rd0, 0x10000000000000000;", "at most 64 bits"},
      {"mov.u32 %r0, 1/0;", "division by zero"},
      {"bar.sync 16;", "from 0 to 15"},
      {"/* open", "never closed"},
      {".local .b8 big[1<<40]; mov.u64 %rd0, big;", "beyond 524,288 bytes"},
      {"mov.u32 %r0, " + repeated("(", 99) + "1;", "more than 64 deep"},
      {repeated("{", 999) + repeated("}", 999), "more than 256 deep"},
  };
  for (const auto& [body, cause] : cases) {
    EXPECT_THAT(refusal_of(module_text(body)),
                AllOf(HasSubstr(fmt::format("k.ptx:{}:", kFirstBodyLine)), HasSubstr(cause)));
  }
  EXPECT_THAT(refusal_of("__global__ void k() {}"), HasSubstr("k.ptx:1: expected PTX"));
  EXPECT_THAT(refusal_of(".version 8.0 .target sm_75 .entry kk() {}"), HasSubstr("kk"));
}

TEST(PtxRefusals, KernelsPastTheLimits) {
  EXPECT_THAT(refusal_of(module_text(repeated("ret;", 200'001))),
              HasSubstr("200,000 instructions"));
  std::string loads = ".reg .b32 v<5000>;";
  std::string stores;
  for (int i = 0; i < 5000; ++i) {
    loads += fmt::format("ld.global.u32 v{}, [%buffer];", i);
    stores += fmt::format("st.global.u32 [%buffer], v{};", i);
  }
  EXPECT_THAT(refusal_of(module_text(loads + stores)), HasSubstr("4,096 registers"));
}

TEST(PtxRefusals, ADamagedFileIsReadOrRefusedWithItsName) {
  const std::string whole = module_text(
      "ld.global.v2.u16 {%h0, %h1}, [%buffer+4]; mov.b32 %r1, {%h1, %h0};\n"
      "top: setp.lt.and.s32 %p0|%p1, %r1, 9, !%p2; @%p0 div.s32 %r1, %r1, 3; @!%p1 bra top;\n"
      "shfl.sync.up.b32 %r2|%p3, %r1, 1, 0, -1; st.shared.u32 [s+4], %r2; ld.const.u8 %r3, [c];"
      "atom.global.cas.b32 %r4, [%buffer], %r3, %r2;",
      ".shared .u32 s[2]; .const .b8 c[2][2] = {{1}, {2, 3}};");
  std::mt19937 random(1);
  int refused = 0;
  for (int i = 0; i < 3000; ++i) {
    std::string text = whole;
    const std::string piece = whole.substr(random() % whole.size(), random() % 4);
    text.replace(random() % text.size(), i % 10 == 0 ? text.size() : random() % 4, piece);
    const std::string message = refusal_of(text);
    refused += message.empty() ? 0 : 1;
    EXPECT_TRUE(message.empty() || message.starts_with("k.ptx")) << message;
  }
  EXPECT_GT(refused, 1000);
}

}  // namespace
}  // namespace hgemmsim::ptx_test

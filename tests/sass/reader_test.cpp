#include <fmt/format.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstring>
#include <random>

#include "sim/base/error.hpp"
#include "sim/config/load_config.hpp"
#include "sim/frontend/sass/read_sass.hpp"
#include "sim/functional/executor.hpp"
#include "sim/isa/assembly.hpp"

namespace hgemmsim {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

constexpr std::string_view kDataSections = R"(
 .section .nv.info,"",@"SHT_CUDA_INFO"
 /*0000*/ .byte 0x04, 0x2f
 /*0002*/ .short (.L_1 - .L_0)
.L_0:
 /*0004*/ .word index@(k)
 /*0008*/ .word 0x00000020
.L_1:
 /*000c*/ .byte 0x04, 0x12, 0x08, 0x00
 /*0010*/ .word index@(k), 0x00000050
 .section .nv.info.k,"",@"SHT_CUDA_INFO"
 /*0000*/ .byte 0x04, 0x17, 0x0c, 0x00
 /*0004*/ .word 0x00000000, 0x00080001, 0x0011f000
 /*0010*/ .byte 0x04, 0x17, 0x0c, 0x00
 /*0014*/ .word 0x00000000, 0x00000000, 0x0021f000
 /*0020*/ .byte 0x04, 0x05, 0x0c, 0x00
 /*0024*/ .word 0x00000080, 0x00000002, 0x00000001
 .section .nv.constant4,"a",@progbits
 /*0000*/ .dword fun@R_CUDA_G64((table + 0x4))
 .section .nv.global.init,"aw",@progbits
table:
 /*0000*/ .byte 0x01, 0x00, 0x00, 0x00, 0x02, 0x00, 0x00, 0x00
 .section .nv.shared.k,"aw",@nobits
 .zero 1280
)";

/// Lines that start with a slash or a dot are copied. The first instruction is on line 4.
std::string listing_of(const std::vector<std::string>& lines, std::string_view target = "sm_90a") {
  std::string text = fmt::format(
      " .target {}\n .section .text.k,\"ax\",@progbits\n .other k,@\"STO_CUDA_ENTRY\"\n", target);
  int offset = 0;
  for (const std::string& line : lines) {
    if (line[0] == '/' || line[0] == '.') {
      text += line + "\n";
      continue;
    }
    text += fmt::format(" /*{:04x}*/ {} ; /* 0x0000000000000000 */\n /* 0x0154480000000000 */\n",
                        16 * offset++, line);
  }
  return text + std::string(kDataSections);
}

Program read_listing(const std::string& text, const std::string& gpu = "h100") {
  return read_sass(text, "k.sass", "k", load_gpu(gpu));
}

TEST(SassReader, ReadsResources) {
  const Program program = read_listing(listing_of({"EXIT"}));
  EXPECT_EQ(program.registers, 32U);
  EXPECT_EQ(program.local_bytes, 80U);
  EXPECT_EQ(program.max_threads, 256U);
  EXPECT_EQ(program.shared_base, 1024U);
  EXPECT_EQ(program.static_shared_bytes, 256U);
  EXPECT_THAT(program.parameters, ElementsAre(testing::FieldsAre(0, 8), testing::FieldsAre(8, 4)));
  ASSERT_EQ(program.device_variables.size(), 1U);
  EXPECT_EQ(program.device_variables[0].initial[4], std::byte{2});
  std::uint64_t pointer = 0;
  std::memcpy(&pointer, program.constant_banks.at(4).data(), sizeof pointer);
  EXPECT_EQ(pointer, program.device_variables[0].address + 4);
  EXPECT_THAT(sass_kernel_names(listing_of({"EXIT"}), "k.sass"), ElementsAre("k"));
}

TEST(SassReader, ReadsControlBitsAndPipes) {
  const Program program =
      read_listing(listing_of({"IMAD.WIDE R2, R0.reuse, 0x4, R2", "UIADD3 URZ, URZ, URZ, URZ",
                               "HFMA2.MMA R0, R0, R1, R2"}));
  const Instruction& imad = program.instructions[0];
  EXPECT_EQ(imad.control, (Control{4, true, 1, 2, 0x15}));
  EXPECT_TRUE(imad.sources[0].reuse);
  EXPECT_EQ(imad.passes, 2);
  EXPECT_EQ(imad.pipe, Pipe::imad);
  EXPECT_EQ(program.instructions[1].pipe, Pipe::uniform);
  EXPECT_EQ(program.instructions[2].pipe, Pipe::fp16_mma);
}

TEST(SassReader, TranslatesOperandForms) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"@!P1 LDG.E.64.STRONG.GPU R2, desc[UR4][R4.64+-0x8]",
       "@!p1 ld.global.strong.cg.u32 {r2, r3}, [r4.b64 - 8]"},
      {"LDS.U.U16 R0, [R1.X4+UR4+0x10]", "ld.shared.u16 r0, [r1*4 + ur6 + 16]"},
      {"HMUL2 R0, -|R1|.H1_H1, 1, -2", "mul.f16x2 r0, -|r1|.high, 0x3c00c000"},
      {"HADD2.F32 R0, -RZ, c[0x0] [0x210].H1_H1", "cvt.f32.f16 r0, c[0][0x210].high"},
      {"PRMT R0, R1, 0x5410, R2", "prmt.u32 r0, r1, r2, 0x5410"},
      {"LDSM.16.MT88.2 R0, [R2]", "ldmatrix.shared.trans.u16 {r0, r1}, [r2]"},
      {"@P0 EXIT !P1", "@p0 exit !p1"},
      {"DEPBAR.LE SB1, 0x2", "wait_counter 1, 2"},
  };
  for (const auto& [sass, expected] : cases) {
    EXPECT_EQ(instruction_text(read_listing(listing_of({sass})).instructions[0]),
              instruction_text(parse_instruction(expected)));
  }
}

TEST(SassReader, PrefersTheInnermostLineOfTheKernelsOwnFile) {
  const Program program = read_listing(
      listing_of({R"(//## File "/x/mma.hpp", line 708 inlined at "/my dir/k.cu", line 4)",
                  R"(//## File "/my dir/k.cu", line 4 inlined at "/my dir/k.cu", line 9)",
                  R"(//## File "/my dir/k.cu", line 9)", "NOP", "EXIT"}));
  EXPECT_THAT(program.files, ElementsAre("/my dir/k.cu"));
  EXPECT_EQ(program.instructions[1].source.line, 4U);
  EXPECT_EQ(program.code_hash, read_listing(listing_of({"NOP", "EXIT"})).code_hash);
  EXPECT_NE(program.code_hash, read_listing(listing_of({"EXIT"})).code_hash);
}

TEST(SassReader, TakesAnySpacingAndLineEnding) {
  const std::string clean = listing_of({"IADD3 R0, P0, -R1, 0x4, RZ"});
  std::string messy = "\xef\xbb\xbf";
  for (const char c : clean) messy += c == ' ' ? " \t" : c == '\n' ? "\r\n" : std::string(1, c);
  EXPECT_EQ(annotated_text(read_listing(messy).instructions[0]),
            annotated_text(read_listing(clean).instructions[0]));
}

TEST(SassReader, ListsEveryUnsupportedInstructionWithItsLine) {
  const std::string text = listing_of(
      {"FROB R0", "FADD.D2 R0, R1, R2", "MOV R0, R1, R2", "TLD.LZ R0, R2, 1D", "BRA `(.L_gone)"});
  EXPECT_THAT([&] { read_listing(text); },
              ThrowsMessage<InputError>(
                  AllOf(HasSubstr("k.sass:4: FROB R0: FROB is not supported"),
                        HasSubstr("k.sass:6: FADD.D2 R0, R1, R2: the modifier .D2"),
                        HasSubstr("the operand 'R2'"), HasSubstr("TLD is not supported"),
                        HasSubstr(".L_gone is not a label"))));
}

TEST(SassReader, RefusesCodeForAnotherGpu) {
  EXPECT_THAT([] { read_listing(listing_of({"EXIT"}, "sm_80")); },
              ThrowsMessage<InputError>(HasSubstr("SASS for sm_80, but")));
  EXPECT_THROW(read_listing(listing_of({"EXIT"}, "sm_86"), "a100"), InputError);
  EXPECT_THROW(read_listing(listing_of({"EXIT"}, "sm_75"), "v100"), InputError);
  EXPECT_THAT([] { read_listing(listing_of({"HMMA.16816.F32 R0, R4, R8, R0"}, "sm_75"), "t4"); },
              ThrowsMessage<InputError>(HasSubstr("mma_m16n8k16")));
  GpuConfig later = load_gpu("a100");
  later.isa.target = "sm_89";
  EXPECT_EQ(read_sass(listing_of({"EXIT"}, "sm_80"), "k.sass", "k", later).target, "sm_80");
}

TEST(SassReader, ADamagedListingIsReadOrRefusedButNeverCrashes) {
  const GpuConfig gpu = load_gpu("h100");
  const std::string clean =
      listing_of({"LDG.E.128 R4, desc[UR4][R2.64+0x10]",
                  "LEA.HI.X R5, R6, c[0x0][0x210], R7, 0x1, P3", "DEPBAR.LE SB0, 0x1, {2,1}",
                  ".L_x_0:", "@P0 BRA `(.L_x_0)", "P2R R0, PR, RZ, 0x7f", "EXIT"});
  std::mt19937 random(4);
  int refused = 0;
  for (int round = 0; round < 3000; ++round) {
    std::string text = clean;
    const std::size_t at = random() % text.size();
    text.replace(at, round % 10 == 0 ? text.size() : random() % 4, random() % 2,
                 clean[random() % clean.size()]);
    try {
      const Program program = read_sass(text, "k.sass", "k", gpu);
      make_executor(program, {.arguments = std::vector<std::byte>(12)}, {}, gpu,
                    Values::for_timing);
    } catch (const InputError&) {
      ++refused;
    }
  }
  EXPECT_THAT(refused, AllOf(testing::Gt(500), testing::Lt(3000)));
}

}  // namespace
}  // namespace hgemmsim

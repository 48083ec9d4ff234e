#include <fmt/format.h>

#include <random>

#include "sim/base/written_bytes.hpp"
#include "sim/functional/checks/undefined.hpp"
#include "tests/expect_error.hpp"
#include "tests/functional/machine.hpp"

namespace hgemmsim::test {
namespace {

using Found = std::vector<std::string>;

/// Each hazard as "kind@instruction", with instructions counted from the first line of the text.
Found hazards_of(Machine& machine, WrittenBytes* written = nullptr) {
  LaunchEffects effects;
  const MemoryRegion region{"data", kDataAddress, machine.data.size() * 4,
                            reinterpret_cast<std::byte*>(machine.data.data()), written};
  run_untimed(*make_executor(machine.program, machine.launch, {region}, machine.gpu,
                             Values::checked, &effects),
              4);
  Found found;
  for (const Hazard& hazard : effects.hazards) {
    found.push_back(
        fmt::format("{}@{}", hazard_name(hazard.kind), hazard.access.pc - Machine::kFirstPc));
  }
  return found;
}

struct HazardCase {
  std::string text;
  Found expected;
};

/// Each program ends by storing r0 in global memory.
void expect_hazards(const std::vector<HazardCase>& cases, std::uint32_t threads = 32,
                    Isa isa = Isa::ptx) {
  for (const auto& [text, expected] : cases) {
    Machine machine(text + "\nst.global.u32 [r104.b64], r0", isa);
    machine.launch.block = {threads};
    machine.program.static_shared_bytes = 4096;
    Machine unchecked = machine;
    EXPECT_EQ(hazards_of(machine), expected) << text;
    EXPECT_EQ(machine.data, unchecked.run()) << text;
  }
}

TEST(UnwrittenRegister, IsReportedWhereItReachesTheResult) {
  expect_hazards({
      {"add.u32 r0, r1, 1", {"unwritten_register@0"}},
      {"mul.f32 r0, r1, 0", {"unwritten_register@0"}},
      {"max.f32 r0, r1, 0x3f800000", {"unwritten_register@0"}},
      {"setp.lt.u32 p0, r100, 31\n@p0 mov.u32 r1, 5\nmov.u32 r0, r1", {"unwritten_register@2"}},
      {"selp.u32 r0, 1, 2, p3", {"unwritten_register@0"}},
      {"mov.u32 r0, 1\n@p3 mov.u32 r0, 2", {"unwritten_register@1"}},
      {"mov.u32 r0, 1\n@p3 exit", {"unwritten_register@1"}},
      {"mov.u32 r0, 1\nst.shared.u32 [r1], r0", {"unwritten_register@1"}},
      {"st.shared.u32 [r101], r1\nxor.u32 r2, r101, 4\nld.shared.u32 r0, [r2]",
       {"unwritten_register@0"}},
      {"st.local.u32 [4], r1\nld.local.u32 r0, [4]", {"unwritten_register@0"}},
      {"mov.u32 r0, 1\natom.global.add.u32 {}, [r102.b64 + 512], r1", {"unwritten_register@1"}},
  });
}

TEST(UnwrittenRegister, IsHarmlessIfMaskedUnselectedOrUnused) {
  expect_hazards({
      {"add.u32 r2, r1, 1\nmov.u32 r0, 3", {}},
      {"and.u32 r0, r1, 0", {}},
      {"prmt.u32 r1, r100, r1, 0x7610\nprmt.u32 r0, r1, r100, 0x5410", {}},
      {"setp.lt.u32 p0, r100, 99\nselp.u32 r0, r100, r1, p0", {}},
      {"setp.lt.u32 p0, r100, 7\n@p0 mov.u32 r1, 5\nshfl.idx.u32 r0, r1, 3, 31", {}},
      {"setp.lt.u32 p0, r100, 7\n@p0 mov.u32 r1, 5\nadd.u32 r0, r1, 1\n@!p0 exit", {}},
      {"st.local.u32 [4], r1\nld.local.u32 r1, [4]\nmov.u32 r0, 1", {}},
  });
}

TEST(InactiveLane, MakesAShuffleUndefinedInTheLanesThatReadIt) {
  const std::string twenty = "setp.ge.u32 p0, r100, 20\n@p0 exit\nshfl.down.u32 r0, r100, 4, 31\n";
  expect_hazards({
      {twenty, {"inactive_lane@2"}},
      {twenty + "setp.ge.u32 p0, r100, 17\n@p0 exit", {"inactive_lane@2"}},
      {twenty + "setp.ge.u32 p0, r100, 16\n@p0 exit", {}},
      {twenty + "setp.lt.u32 p0, r100, 16\nselp.u32 r0, r0, 0, p0", {}},
      {twenty + "shfl.idx.u32 r0, r0, 15, 31", {}},
  });
  expect_hazards({{"shfl.bfly.u32 r0, r100, 16, 31", {"inactive_lane@0"}}}, 16);
}

TEST(UndefinedBranch, MattersOnlyIfWhatItsPathsWriteDoes) {
  const std::string branch = "setp.ne.u32 p0, r1, 0\nmov.u32 r0, 1\n@!p0 bra on\n";
  expect_hazards({
      {branch + "mov.u32 r2, 2\non: nop", {}},
      {branch + "mov.u32 r0, 2\non: nop", {"unwritten_register@0"}},
      {branch + "st.shared.u32 [0], 1\non: nop", {"unwritten_register@0"}},
  });
}

TEST(UndefinedAddress, IsNamedWithTheFaultThatItCauses) {
  Machine machine("ld.global.u32 r0, [r2.b64]");
  EXPECT_THAT(message_of<KernelFault>([&] { hazards_of(machine); }),
              testing::AllOf(testing::HasSubstr("out of bounds"),
                             testing::HasSubstr("A register is read before it is written")));
}

TEST(UnwrittenMemory, IsFollowedByteByByte) {
  const std::string clear_bits =
      "atom.shared.bit_and.u32 {}, [0], 0xfffffffc\natom.shared.bit_or.u32 r1, [0], 1\n";
  expect_hazards({
      {"ld.shared.u32 r0, [r101]", {"unwritten@0"}},
      {"ld.local.u32 r0, [8]", {"unwritten_local@0"}},
      {"st.shared.u16 [r101], r100\nld.shared.u32 r0, [r101]", {"unwritten@1"}},
      {"st.shared.u16 [r101], r100\nld.shared.u32 r0, [r101]\nand.u32 r0, r0, 0xffff", {}},
      {"atom.shared.add.u32 {}, [0], 1\nld.shared.u32 r0, [0]", {"unwritten@0"}},
      {clear_bits + "and.u32 r0, r1, 3", {}},
      {clear_bits + "and.u32 r0, r1, 7", {"unwritten@0"}},
      {"atom.shared.exch.u32 r1, [r101], 1\nld.shared.u32 r0, [r101]", {}},
  });
}

TEST(UnwrittenDeviceMemory, IsDefinedByStoresOfThisLaunchAndRemembered) {
  const auto run = [](const std::string& text, WrittenBytes& written) {
    Machine machine(text);
    return hazards_of(machine, &written);
  };
  const std::string copy = "ld.global.u32 r0, [r104.b64]\nst.global.u32 [r104.b64 + 512], r0";
  for (const std::string& text :
       {copy, std::string("atom.global.add.u32 {}, [r104.b64], 1"),
        std::string("cp.async.shared.global [0], [r102.b64]\ncp.async.commit_group; write=0\n"
                    "wait_counter 0, 0\nld.shared.u32 r0, [0]\nst.global.u32 [r104.b64], r0")}) {
    WrittenBytes fresh(1024);
    EXPECT_EQ(run(text, fresh), Found{"unwritten_global@0"}) << text;
  }
  WrittenBytes written(1024);
  EXPECT_EQ(run("st.global.u32 [r104.b64], 1\n" + copy, written), Found{});
  EXPECT_EQ(written.first_unwritten(0, 1024), 128);
  EXPECT_EQ(run(copy, written), Found{});
}

TEST(AsynchronousCopy, IsUndefinedUntilAWaitCoversItsGroup) {
  const std::string copy = "cp.async.shared.global [0], [r102.b64 + 512]\n";
  const std::string commit = "cp.async.commit_group; write=0\n";
  const std::string read = "ld.shared.u32 r0, [0]";
  expect_hazards({
      {copy + commit + "wait_counter 0, 0\n" + read, {}},
      {copy + commit + commit + "wait_counter 0, 1\n" + read, {}},
      {copy + commit + "nop; wait=0\n" + read, {}},
      {copy + commit + read + "\nmov.u32 r0, 0", {}},
      {copy + commit + read, {"unawaited_copy@2"}},
      {copy + commit + "wait_counter 0, 1\n" + read, {"unawaited_copy@3"}},
      {copy + "wait_counter 0, 0\n" + commit + read, {"unawaited_copy@3"}},
      {copy + commit + "st.shared.u32 [0], 1\nwait_counter 0, 0\n" + read, {"write_after_write@2"}},
  });
}

TEST(BulkCopy, IsUndefinedUntilAWaitForItsPhaseSucceeds) {
  const std::string init = "setp.eq.u32 p0, r100, 0\n@p0 mbarrier.init.shared [0], 1\n";
  const std::string load = init +
                           "@p0 mbarrier.arrive.shared [0], 1, 128\n"
                           "@p0 cp.bulk.shared.global [128], [r102.b64 + 512], 0, _, 8\n";
  const std::string arriving = init +
                               "@p0 cp.async.shared.global [128], [r102.b64 + 512]\n"
                               "@p0 mbarrier.arrive.shared.after_copies [0], 1\n";
  const std::string read = "ld.shared.u32 r0, [128]";
  const std::string wait_and_read = "mbarrier.try_wait.shared p1, [0], 0\n" + read;
  for (const std::string& start : {load, arriving}) {
    expect_hazards({
        {start + wait_and_read, {}},
        {start + read, {"unawaited_copy@4"}},
    });
  }
  expect_hazards({
      {init + "@p0 cp.bulk.shared.global [128], [r102.b64 + 512], 0, _, 8\n" +
           "mbarrier.try_wait.shared p1, [0], 0x80000000\n" + read,
       {"unawaited_copy@4"}},
  });
}

TEST(UninitialisedMbarrier, IsAHazardWithTheChecksAndAFaultWithoutThem) {
  Machine machine("mbarrier.arrive.shared.once [0], 1");
  machine.program.static_shared_bytes = 8;
  Machine unchecked = machine;
  EXPECT_EQ(hazards_of(machine), Found{"uninitialised_mbarrier@0"});
  EXPECT_THAT(message_of<KernelFault>([&] { unchecked.run(); }),
              testing::HasSubstr("was not initialised"));
}

TEST(BulkStore, NeedsItsSourceWrittenAndLeftAloneUntilItsWait) {
  const std::string store =
      "mov.u32 r0, 0\ncp.bulk.global.shared.once [r102.b64 + 512], [0], _, _, 8\n"
      "cp.bulk.commit_group\n";
  const std::string fill = "st.shared.u32 [r101], r100\n";
  expect_hazards({
      {fill + store + "cp.bulk.wait_group 0\n" + fill, {}},
      {fill + store + "st.shared.u32 [r101 + 128], 1", {}},
      {store, {"unwritten@1"}},
      {fill + store + "cp.bulk.wait_group 1\n" + fill, {"write_after_read@5"}},
  });
}

TEST(Mma, SpoilsTheRowsAndColumnsOfUndefinedElements) {
  // The lanes in p0 leave register `reg` unwritten; the lanes in p1 store result `result`.
  const auto text = [](int reg, int result, const char* storing) {
    std::string lines = "setp.eq.u32 p0, r100, 9\n";
    for (int i = 10; i < 20; ++i)
      lines += fmt::format("{}mov.u32 r{}, 0\n", i == reg ? "@!p0 " : "", i);
    return lines + "mma.m16n8k16.f32.f16 {r20..r23}, {r10..r13}, {r14, r15}, {r16..r19}\n" +
           fmt::format("mov.u32 r0, r{}\n{}\n@!p1 exit", 20 + result, storing);
  };
  const char* row_2 = "shr.u32 r1, r100, 2\nsetp.eq.u32 p1, r1, 2";
  const char* other_rows = "shr.u32 r1, r100, 2\nsetp.ne.u32 p1, r1, 2";
  const char* columns_2_and_3 = "and.u32 r1, r100, 3\nsetp.eq.u32 p1, r1, 1";
  const char* other_columns = "and.u32 r1, r100, 3\nsetp.ne.u32 p1, r1, 1";
  const Found found = {"unwritten_register@11"};
  expect_hazards({{text(12, 0, row_2), found},
                  {text(12, 0, other_rows), {}},
                  {text(12, 2, row_2), {}},
                  {text(11, 3, row_2), found},
                  {text(15, 2, columns_2_and_3), found},
                  {text(15, 1, columns_2_and_3), {}},
                  {text(15, 0, other_columns), {}},
                  {text(17, 1, row_2), found},
                  {text(17, 0, row_2), {}}});
}

TEST(Wgmma, HoldsItsResultAndItsOperandsUntilItsWait) {
  // B's two core matrices are the first 256 bytes.
  const std::string start =
      "st.shared.u32 [r101], 0\nmov.u32 r4, 0\nbar.sync 0\n"
      "wgmma.m64n8k16.f32.f16 {r8..r11}, {r4, r4, r4, r4}, 0x80000.b64, {r8..r11, 0}\n"
      "wgmma.commit_group\n";
  const std::string wait = "wgmma.wait_group 0\nbar.sync 0\n";
  const std::string read = "add.f32 r0, r9, 0\n";
  expect_hazards(
      {
          {start + wait + read + "st.shared.u32 [r101], 1\nmov.u32 r4, 1", {}},
          {start + "add.f32 r1, r9, 0\nst.shared.u32 [256], 1\n" + wait + read, {}},
          {start + read + wait, {"unawaited_product@5"}},
          {start + "wgmma.wait_group 1\n" + read, {"unawaited_product@6"}},
          {start + "st.shared.u32 [16], 1\n" + wait + read, {"write_after_read@5"}},
          {start + "mov.u32 r4, 1\n" + wait + read, {"overwritten_register@5"}},
          {"nop" + start.substr(start.find('\n')) + wait + read, {"unwritten@3"}},
      },
      128, Isa::sass);
  // PTX may move, unpack and pack an accumulator before the wait, as Triton does with halves.
  const std::string repack = "prmt.u32 r1, r9, r9, 0x3232\nprmt.u32 r2, r4, r1, 0x5410\n";
  expect_hazards({{start + "mov.u32 r1, r9\n" + wait + "add.f32 r0, r1, 0", {}},
                  {start + repack + wait + "add.f32 r0, r2, 0", {}},
                  {start + repack + "add.f32 r0, r2, 0\n" + wait, {"unawaited_product@7"}},
                  {start + "mov.u32 r1, r9\nadd.f32 r0, r1, 0\n" + wait, {"unawaited_product@6"}}},
                 128);
}

/// An instruction on r0 to r5, of which the last two start unwritten.
std::string random_instruction(std::mt19937& random) {
  constexpr std::array kForms = {"add.u32 r{0}, r{1}, r{2}",
                                 "and.u32 r{0}, r{1}, 0xff",
                                 "shr.u32 r{0}, r{1}, 24",
                                 "shl.u32 r{0}, r{1}, 16",
                                 "mul.f32 r{0}, r{1}, r{2}",
                                 "min.u32 r{0}, r{1}, r{2}",
                                 "prmt.u32 r{0}, r{1}, r{2}, 0x5410",
                                 "selp.u32 r{0}, r{1}, r{2}, p0",
                                 "@p0 mov.u32 r{0}, r{1}",
                                 "shfl.bfly.u32 r{0}, r{1}, 16, 31",
                                 "st.shared.u16 [r101], r{1}",
                                 "ld.shared.u8 r{0}, [r101 + 1]",
                                 "st.local.u32 [0], r{1}",
                                 "ld.local.s16 r{0}, [2]"};
  return fmt::format(fmt::runtime(kForms[random() % kForms.size()]), random() % 6, random() % 6,
                     random() % 6) +
         "\n";
}

TEST(HazardChecks, ReportExactlyTheProgramsWhoseResultChangesWithUnwrittenRegisters) {
  std::mt19937 random(7);
  const std::string start =
      "setp.lt.u32 p0, r100, 16\nst.shared.u32 [r101], 0\nst.local.u32 [0], 0\n"
      "mov.u32 r0, 0\nmov.u32 r1, 1\nmov.u32 r2, r100\nmov.u32 r3, 0xffff\n";
  const std::string poison = "ld.global.u32 r4, [r104.b64 + 512]\nmov.u32 r5, r4\n";
  int reported = 0;
  for (int round = 0; round < 300; ++round) {
    std::string body = start;
    for (int i = 0; i < 12; ++i) body += random_instruction(random);
    body += "st.global.u32 [r104.b64], r0";
    Machine zeros(body);
    Machine poisoned(poison + body);
    for (int lane = 0; lane < kWarpSize; ++lane)
      zeros.data[128 + lane] = poisoned.data[128 + lane] = functional::poison_word(lane);
    const bool has_hazard = !hazards_of(zeros).empty();
    EXPECT_EQ(has_hazard, zeros.data != poisoned.run()) << body;
    reported += has_hazard ? 1 : 0;
  }
  EXPECT_GT(reported, 30);
  EXPECT_LT(reported, 270);
}

}  // namespace
}  // namespace hgemmsim::test

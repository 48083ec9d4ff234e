#include <fmt/format.h>
#include <gmock/gmock.h>

#include <random>

#include "sim/base/platform/files.hpp"
#include "sim/config/load_config.hpp"
#include "sim/driver/fit_program.hpp"
#include "sim/driver/session.hpp"
#include "sim/isa/assembly.hpp"
#include "sim/isa/assembly_names.hpp"

namespace hgemmsim {
namespace {

/// Traces that pass the reader's checks more often than not, but that no compiler would write.
class OddTraces {
 public:
  std::string next() {
    with_control_ = below(2) == 0;
    std::string text =
        fmt::format("hgemmsim trace 1\nisa {}\ngrid {}\nblock {}\nwarp all\nrepeat 3\n",
                    one_of({"sass", "ptx"}), 1 + below(5), 1 + below(100));
    for (int lines = 1 + below(6); lines > 0; --lines) text += instruction() + annotations() + "\n";
    return text + "end\n";
  }

 private:
  int below(int limit) { return engine_() % limit; }
  std::string one_of(std::initializer_list<const char*> texts) {
    return std::data(texts)[below(texts.size())];
  }
  std::string operand() {
    return one_of(
        {"r0", "r1", "r2.b64", "{r4..r7}", "p0", "ur8", "3", "_", "c[3][0xfff0]", "%clock"});
  }
  std::string addresses() {
    return one_of({"0", "16*lane", "0x7f0000000000+4096*lane*3", "0x7f0100000000+16*i", "-16*lane",
                   "0xfffffffffff0*lane + 16*block"});
  }

  std::string instruction() {
    const std::string space = one_of({"global", "shared", "local", "generic", "const"});
    switch (below(8)) {
      case 0:
        return fmt::format("ld.{}.u32 {}, [r1]; at={}", space, operand(), addresses());
      case 1:
        return fmt::format("st.{}.u32 [r1], {}; at={}", space, operand(), addresses());
      case 2:
        return fmt::format("atom.{}.u32 {}, [r1], r0; at={} {}", space, operand(), addresses(),
                           one_of({"", "ordered"}));
      case 3:
        return fmt::format("cp.async.shared.global [r0], [r2]; at={} to={}", addresses(),
                           addresses());
      case 4:
        return one_of({"cp.async.commit_group;", "wait_counter 0, 1;", "wait_counter 2, 300;",
                       "fence;", "bar.sync 1, 64;", "bar.arrive 1, 64;", "@p0 bra 0;",
                       "nanosleep 99999;", "mma.m255n1k255.f16.f16 {}, r0, r1;", "exit; mask=2"});
      default:
        return any_operation();
    }
  }

  std::string any_operation() {
    const auto opcode = static_cast<Opcode>(below(spelling::kOpcodes.size()));
    const std::string first = operand();
    return fmt::format("{}.{} {}, {};", spelling::name_of(opcode, spelling::kOpcodes),
                       one_of({"u32", "f64", "f16x2"}), first, operand());
  }

  std::string annotations() {
    std::string text =
        below(8) == 0 ? one_of({" timed", " on=1", " passes=255", " pipe=constant"}) : "";
    if (!with_control_) return text;
    for (const char* key : {"write", "read", "wait"})
      if (below(2) == 0) text += fmt::format(" {}={}", key, below(3));
    return text + one_of({"", " stall=0", " stall=65535", " yield"});
  }

  std::mt19937 engine_{5};
  bool with_control_ = false;
};

TEST(AnyTrace, IsTimedOrRefusedWithAMessage) {
  const GpuConfig gpu = load_gpu("h100", {"sm.count=2", "sm.gpcs=2", "l2.size=640KiB"});
  const ScratchFolder folder;
  OddTraces traces;
  int timed = 0;
  for (int trial = 0; trial < 1500; ++trial) {
    const std::string text = traces.next();
    write_file(folder.path() / "a.trace", text);
    try {
      timed +=
          Session(gpu).run({TraceInput{folder.path() / "a.trace"}}).report.statistics.cycles > 0;
    } catch (const InputError&) {
    } catch (const KernelFault&) {
    } catch (const std::exception& error) {
      FAIL() << error.what() << "\n" << text;
    }
  }
  EXPECT_GT(timed, 500);
}

TEST(DerivedControl, GuardsEachWordOfALoadAndItsAddress) {
  Program program = parse_program(R"(
      ld.global.u64 r0.b64, [r2.b64]
      mov.u32 r3, 0
      add.u32 r4, r1, 1
      exit)");
  derive_control(program, load_gpu("h100").datapath);
  const Control& load = program.instructions[0].control;
  ASSERT_NE(load.write_counter, load.read_counter);
  EXPECT_EQ(program.instructions[1].control.wait_mask, 1 << load.read_counter);
  EXPECT_EQ(program.instructions[2].control.wait_mask, 1 << load.write_counter);
}

}  // namespace
}  // namespace hgemmsim

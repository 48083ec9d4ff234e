#include "sim/isa/assembly.hpp"

#include <gmock/gmock.h>

#include <random>

#include "sim/isa/assembly_names.hpp"
#include "sim/isa/operand_access.hpp"

namespace hgemmsim {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

// If one of these fails, a field was added: give it a spelling, and a random value below.
static_assert(sizeof(Modifiers) == 45 && sizeof(MatrixShape) == 10 && sizeof(Control) == 6);

class RandomInstructions {
 public:
  Instruction next() {
    Instruction made;
    made.opcode = pick<Opcode>(spelling::kOpcodes);
    made.type = pick<Type>(spelling::kTypes);
    if (rarely()) made.source_type = pick<Type>(spelling::kTypes);
    spelling::for_each_choice(made, [&]<class Enum>(Enum& field, spelling::Names names, bool) {
      if (rarely()) field = pick<Enum>(names);
    });
    spelling::for_each_switch(made, [&](bool& field, const char*) { field = rarely(); });
    if (rarely()) made.guard = operand();
    for (auto* list : {&made.destinations, &made.sources})
      std::generate_n(std::back_inserter(*list), below(5), [&] { return operand(); });
    if (rarely()) made.address = address();
    if (made.address.space != Space::none && rarely()) made.copy_to = address();
    if (multiplies_matrices(made.opcode)) {
      made.shape.a_registers = below(made.sources.size() + 1);
      made.shape.b_registers = below(made.sources.size() + 1 - made.shape.a_registers);
    }
    for (auto* field :
         {&made.shape.m, &made.shape.k, &made.shape.step, &made.access_bytes, &made.passes})
      if (rarely()) *field = below(256);
    if (rarely()) made.shape.n = below(257);
    for (auto* field : {&made.target, &made.source.file, &made.source.line, &made.listing_line})
      if (rarely()) *field = any_width();
    made.pipe = pick<Pipe>(spelling::kPipes);
    made.control = control();
    std::generate_n(std::back_inserter(made.original), below(12), [&] { return below(256); });
    return made;
  }

 private:
  std::uint64_t below(std::uint64_t limit) { return engine_() % limit; }
  std::uint64_t any_width() {
    const int shift = below(64);
    return engine_() >> shift;
  }
  bool rarely() { return below(4) == 0; }
  template <class Enum>
  Enum pick(spelling::Names names) {
    return static_cast<Enum>(below(names.size()));
  }

  Operand operand() {
    const std::array<Operand, 6> kinds = {
        Operand{},
        Operand::reg(below(300)),
        Operand::predicate(below(20)),
        Operand::immediate(any_width()),
        Operand::constant(3, below(65536)),
        Operand::special(pick<SpecialRegister>(spelling::kSpecialRegisters))};
    Operand made = kinds[below(kinds.size())];
    for (bool* field : {&made.uniform, &made.negate, &made.invert, &made.absolute, &made.reuse})
      *field = rarely();
    if (rarely()) made.words = 1 + below(4);
    if (rarely()) made.halves = pick<HalfSelect>(spelling::kHalves);
    return made;
  }

  Address address() {
    Address made{.space = static_cast<Space>(1 + below(spelling::kSpaces.size() - 1))};
    if (rarely()) made.scale = below(17);
    if (rarely()) made.bank = below(18);
    if (!rarely()) made.base = operand();
    if (rarely()) made.index = operand();
    if (!rarely()) made.offset = rarely() ? -any_width() : any_width();
    return made;
  }

  Control control() {
    Control made{.yield = rarely()};
    made.stall = any_width();
    made.wait_mask = below(1 << kScoreboards);
    if (rarely()) made.write_counter = below(kScoreboards);
    if (rarely()) made.read_counter = below(kScoreboards);
    return made;
  }

  std::mt19937_64 engine_{1};
};

TEST(Assembly, AWordOfStoredTracesSetsTheFieldThatItMeansForItsOperation) {
  const std::vector<std::pair<std::string, Modifiers>> cases = {
      {"bra.eq 3, 0", {.branch_test = BranchTest::converged}},
      {"bra.ne 3, 0", {.branch_test = BranchTest::divergent}},
      {"bra.any 0", {.any_lane = true}},
      {"bar.warp.sync.eq r0", {.splits_by_mask = true}},
      {"atom.shared.cas.eq.u32 r0, [r1], r2, r3",
       {.reduction = Reduction::compare_and_swap, .reports_success = true}},
      {"atom.shared.popc.u64 {}, [r1], 1", {.reduction = Reduction::arrive}},
      {"bar.red.popc 0, p0", {.reduction = Reduction::count}},
      {"setmaxnreg.inc 232", {.register_change = RegisterChange::increase}},
      {"setmaxnreg.dec 40", {.register_change = RegisterChange::decrease}},
      {"mul.hi.u32 r0, r1, r2", {.product = Product::high}},
      {"lea.hi.u32 r0, r1, r2, r3, 4", {.shifted_word = LowOrHigh::high}},
      {"dp2a.hi.u32 r0, r1, r2, r3", {.byte_pair = LowOrHigh::high}},
      {"rcp.hi.approx.f64 r0, r1", {.approximate = true, .upper_word_only = true}},
      {"sin.wrap.f32 r0, r1", {.in_turns = true}},
      {"fence.strong", {.beyond_block = true}},
      {"nop.strong", {.reloads_tensor_map = true}}};
  for (const auto& [text, modifiers] : cases) {
    const Instruction instruction = parse_instruction(text);
    EXPECT_TRUE(instruction.modifiers == modifiers) << text;
    EXPECT_EQ(instruction_text(instruction), text);
  }
}

TEST(Assembly, AnyInstructionIsReadBackAsItWasPrinted) {
  RandomInstructions instructions;
  for (int i = 0; i < 20'000; ++i) {
    const Instruction instruction = instructions.next();
    const std::string text = annotated_text(instruction);
    ASSERT_TRUE(parse_instruction(text) == instruction) << text;
  }
}

TEST(Assembly, CommonInstructionsKeepTheirSpelling) {
  for (const char* text : {
           "@!p1 fma.rz.ftz.f32 r0, -|r1|, c[0][0x210], r3.reuse",
           "setp.lt.s32 p0, r1, ur4",
           "mad.wide.s32 r2.b64, r1, 2, r4.b64",
           "mov.u32 r0, %tid.x",
           "ld.global.cg.u32 {r0, r1}, [r2.b64 - 16]",
           "ld.const.u32 r0, [3: r1 + 8]",
           "st.shared.u16 [r1*4 + ur2 + 0x400], r0",
           "atom.global.add.f32 {}, [r2.b64], r0",
           "cp.async.shared.global.cg [r0], [r2.b64], p0",
           "mma.m16n8k8.f32.f16 {r0, r1, r2, r3}, {r4, r5}, r6, {r0, r1, r2, r3}",
           "bar.sync 0",
           "@p0 bra 12",
           "exit",
       }) {
    EXPECT_EQ(instruction_text(parse_instruction(text)), text);
  }
}

TEST(Assembly, ShorthandsMeanTheSame) {
  EXPECT_EQ(instruction_text(parse_instruction("\tLD.Shared.B32 {%r4..%r6},[R0+-4] ; // note\r")),
            "ld.shared.u32 {r4, r5, r6}, [r0 - 4]");
  EXPECT_EQ(parse_instruction("add.s32 r0, r0, -1").sources[1], Operand::immediate(0xffffffff));
}

TEST(Assembly, AnnotationsHaveDefaults) {
  const Instruction load = parse_instruction("ld.shared.u32 {r0..r3}, [r4]");
  EXPECT_EQ(load.access_bytes, 16);
  EXPECT_EQ(load.pipe, Pipe::memory);
  EXPECT_EQ(load.control, Control{});
  EXPECT_EQ(parse_instruction("st.global.u8 [r2.b64], r0").access_bytes, 1);

  const Instruction move = parse_instruction("mov.u32 r0, r1; pipe=imad stall=4 wait=0,2 read=1");
  EXPECT_EQ(move.pipe, Pipe::imad);
  EXPECT_EQ(move.control, (Control{.stall = 4, .read_counter = 1, .wait_mask = 5}));
}

TEST(Assembly, AProgramResolvesLabelsAndCountsRegisters) {
  const Program program = parse_program(R"(
      bra test  # forwards
    loop:
      1: mma.m16n8k16.f16.f16 {r8, r9}, {r0..r3}, {r4, r5}, {r8, r9}
    test: @p2 bra loop
      exit)");
  ASSERT_EQ(program.instructions.size(), 4);
  EXPECT_EQ(program.instructions[0].target, 2);
  EXPECT_EQ(program.instructions[2].target, 1);
  const MatrixShape& shape = program.instructions[1].shape;
  EXPECT_THAT((std::array<int, 5>{shape.m, shape.n, shape.k, shape.a_registers, shape.b_registers}),
              ElementsAre(16, 8, 16, 4, 2));
  EXPECT_EQ(program.register_slots, 10);
  EXPECT_EQ(program.predicate_slots, 3);
}

TEST(Assembly, MistakesAreNamedWithTheirLine) {
  for (const auto& [text, message] : std::vector<std::pair<std::string, std::string>>{
           {"ldmatrx r0, [r1]", "unknown operation 'ldmatrx'; did you mean 'ldmatrix'?"},
           {"ld.globl.f32 r0, [r1]", "unknown modifier 'globl'; did you mean 'global'?"},
           {"ld.f32 r0, [r1]", "an address needs a memory space"},
           {"add.rz.rm.f32 r0, r1, r2", ".rm clashes with an earlier modifier"},
           {"add.f32 r0, x1", "'x1' is not an operand"},
           {"add.f32 r0 r1", "expected ','"},
           {"mov.u32 r70000, 0", "'r70000' is past the last"},
           {"mov.u32 {r3..r0}, 0", "a range goes from a register to a later one"},
           {"nop; wait=6", "expected a number from 0 to 5"},
           {"nop; stal=2", "unknown annotation 'stal'; did you mean 'stall'?"},
           {"nop; from=\"open", "the closing quote is missing"},
           {"bra nowhere", "there is no label 'nowhere'"},
           {"bra 2", "the target lies past the last instruction"},
           {"bra", "expected a target"},
           {"5: nop", "this is instruction 1, not 5"},
           {"top: nop", "the label 'top' is defined twice"},
       }) {
    const std::string program = "top: nop\n" + text;
    EXPECT_THAT([&] { parse_program(program, "a.txt"); },
                ThrowsMessage<InputError>(HasSubstr("a.txt:2: " + message)));
  }
}

}  // namespace
}  // namespace hgemmsim

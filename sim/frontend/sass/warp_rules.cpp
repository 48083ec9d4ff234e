// Control flow, barriers, and operations across the lanes of a warp.
#include <array>

#include "sim/base/lanes.hpp"
#include "sim/frontend/sass/translation.hpp"

namespace hgemmsim::sass {
namespace {

void no_operands(Translation& /*t*/) {}

/// `@P0 EXIT P1` acts where both hold.
void second_guard(Translation& t) {
  if (t.predicate_is_next()) t.predicate_source();
}

void bra(Translation& t) {
  // .U promises that the branch is uniform.
  t.ignore({"U"});
  t.out.modifiers.any_lane = t.take("ANY");
  const auto test =
      t.choose<BranchTest>({{"CONV", BranchTest::converged}, {"DIV", BranchTest::divergent}});
  if (test) {
    t.out.modifiers.branch_test = *test;
    t.out.sources = {t.peek().starts_with('`') ? Operand::immediate(kAllLanes)
                                               : t.take_value(Type::u32)};
    // A lane whose guard is false sends the whole path to the code for a divergent warp.
    if (*test == BranchTest::divergent && t.out.guard.present())
      t.out.sources.push_back(std::exchange(t.out.guard, {}));
  } else {
    second_guard(t);
  }
  t.out.target = t.take_label();
}

/// `BRX R6 -0xd60`: the offset counts from the next instruction.
void brx(Translation& t) {
  const std::string_view text = t.take_operand();
  const std::size_t number = std::min(text.find("0x"), text.find('-'));
  if (number == std::string_view::npos) refuse_operand(text);
  const std::uint32_t base =
      t.byte_offset() + kInstructionBytes + parse_value(text.substr(number), Type::u32).value;
  t.out.sources = {parse_value(text.substr(0, number), Type::u32), Operand::immediate(base)};
  for (const std::uint32_t to : t.branch_targets()) t.out.sources.push_back(Operand::immediate(to));
}

/// The kernel's code is taken to start at address 0.
void lepc(Translation& t) {
  t.result();
  const std::uint32_t at = t.has_operand() ? t.take_label() * kInstructionBytes : t.byte_offset();
  t.out.sources = {Operand::immediate(at, 2)};
}

void call(Translation& t) {
  t.expect("NOINC");
  // Only the driver's routines lie outside the kernel's own code.
  if (t.take("ABS")) {
    t.out.opcode = Opcode::system_call;
    t.sources(1, Type::u32);
    // Arguments start at R4, with pointers in even pairs, and the result comes back there.
    for (const std::uint32_t index : {4, 5, 6, 7, 8, 10, 11})
      t.out.sources.push_back(Operand::reg(index));
    return t.out.destinations.push_back(Operand::reg(4));
  }
  t.expect("REL");
  second_guard(t);
  const bool has_second_guard = !t.out.sources.empty();
  if (!t.peek().starts_with('`')) t.sources(1, Type::u32);
  // ptxas leaves some long loops by a call to a plain label, from which nothing returns.
  if (t.peek().starts_with("`(.L")) t.out.opcode = Opcode::bra;
  if (has_second_guard && t.out.opcode != Opcode::bra) t.refuse_form();
  t.out.target = t.take_label();
}

void ret(Translation& t) {
  t.expect("REL");
  t.expect("NODEC");
  t.sources(1, Type::u32);
  if (t.take_label() != 0) t.refuse_form();
}

void bpt(Translation& t) {
  t.expect("TRAP");
  if (t.has_operand()) t.take_value(Type::u32);
}

void convergence_barrier(Translation& t) {
  // These say why the compiler wants the lanes together, and change nothing about the barrier.
  t.ignore({"RECONVERGENT", "RELIABLE"});
  std::string_view name = t.take_operand();
  const auto number = consume_prefix(name, "B") ? parse_digits(name, 10) : std::nullopt;
  if (!number || *number >= 16) refuse_operand(name);
  t.out.sources = {Operand::immediate(*number)};
}

/// The label of BSSY is the instruction after its BSYNC, so it is not needed.
void bssy(Translation& t) {
  convergence_barrier(t);
  t.take_label();
}

void leave(Translation& t) {
  const Operand condition = t.predicate_is_next() ? t.take_predicate() : Operand{};
  convergence_barrier(t);
  if (condition.present()) t.out.sources.push_back(condition);
}

/// BMOV saves a caller's convergence barrier in a register, which nothing else reads, or restores
/// it.
void bmov(Translation& t) {
  t.expect("32");
  if (t.take("CLEAR")) {
    if (t.take_result().present()) t.out.opcode = Opcode::converge_save;
    return convergence_barrier(t);
  }
  t.out.opcode = Opcode::converge_restore;
  convergence_barrier(t);
  if (t.take_value(Type::u32).kind != Operand::Kind::reg) t.refuse_form();
}

void warpsync(Translation& t) {
  const bool collective = t.take("COLLECTIVE");
  t.out.modifiers.splits_by_mask = collective || t.take("EXCLUSIVE");
  t.out.sources = {t.take("ALL") ? Operand::immediate(kAllLanes) : t.take_value(Type::u32)};
  if (collective) t.take_label();
}

void nanosleep(Translation& t) {
  t.ignore({"WARP"});
  // NANOSLEEP.SYNCS ends when an mbarrier changes. The try_wait after it already waits for that.
  if (t.take("SYNCS")) t.out.opcode = Opcode::nop;
  t.sources(1, Type::u32);
}

void bar(Translation& t) {
  t.ignore({"DEFER_BLOCKING"});
  t.out.opcode = t.must_choose<Opcode>(
      {{"SYNC", Opcode::bar_sync}, {"ARV", Opcode::bar_arrive}, {"RED", Opcode::bar_red}});
  t.sources(1, Type::u32);
  if (t.has_operand() && !t.predicate_is_next()) t.sources(1, Type::u32);
  // One register for both has the barrier in its low half and the count in its high half.
  std::vector<Operand>& sources = t.out.sources;
  if (sources.size() == 2 && sources[0].kind == Operand::Kind::reg && sources[0] == sources[1]) {
    sources[0].halves = HalfSelect::low;
    sources[1].halves = HalfSelect::high;
  }
  if (t.out.opcode != Opcode::bar_red) return;
  t.out.modifiers.reduction = t.must_choose<Reduction>(
      {{"POPC", Reduction::count}, {"AND", Reduction::all}, {"OR", Reduction::any}});
  t.predicate_source();
}

void b2r(Translation& t) {
  t.expect("RESULT");
  t.result();
  if (t.has_operand()) t.predicate_result();
}

void shfl(Translation& t) {
  using enum Shuffle;
  t.out.modifiers.shuffle =
      t.must_choose<Shuffle>({{"IDX", index}, {"UP", up}, {"DOWN", down}, {"BFLY", butterfly}});
  const Operand in_range = t.take_predicate_result();
  t.out.destinations = {t.take_result(), in_range};
  t.sources(3);
}

void vote(Translation& t) {
  t.out.modifiers.reduction = t.must_choose<Reduction>(
      {{"ANY", Reduction::any}, {"ALL", Reduction::all}, {"EQ", Reduction::uniform}});
  if (!t.predicate_is_next()) t.result();
  t.predicate_result();
  t.predicate_source();
}

void match(Translation& t) {
  t.out.modifiers.reduction =
      t.must_choose<Reduction>({{"ANY", Reduction::any}, {"ALL", Reduction::all}});
  const Operand all_match = t.predicate_is_next() ? t.take_predicate_result() : Operand{};
  t.out.destinations = {t.take_result(), all_match};
  if (t.take("U64")) t.out.type = Type::u64;
  t.sources(1);
}

void redux(Translation& t) {
  using enum Reduction;
  t.out.modifiers.reduction =
      t.choose<Reduction>(
           {{"SUM", add}, {"MIN", min}, {"MAX", max}, {"OR", bit_or}, {"XOR", bit_xor}})
          .value_or(bit_and);
  if (t.take("S32")) t.out.type = Type::s32;
  t.result();
  t.sources(1);
}

constexpr std::array kWarpRules = {
    Rule{"NOP", Opcode::nop, Type::none, no_operands},
    // These wait for pending errors to be reported. The simulator reports a fault at once.
    Rule{"ERRBAR", Opcode::nop, Type::none, no_operands},
    Rule{"CGAERRBAR", Opcode::nop, Type::none, no_operands},
    Rule{"BRA", Opcode::bra, Type::none, bra},
    Rule{"BRX", Opcode::brx, Type::none, brx},
    Rule{"BRXU", Opcode::brx, Type::none, brx},
    Rule{"LEPC", Opcode::mov, Type::u64, lepc},
    Rule{"CALL", Opcode::call, Type::none, call},
    Rule{"RET", Opcode::ret, Type::none, ret},
    Rule{"EXIT", Opcode::exit, Type::none, second_guard},
    Rule{"BPT", Opcode::trap, Type::none, bpt},
    Rule{"BSSY", Opcode::converge_begin, Type::none, bssy},
    Rule{"BSYNC", Opcode::converge_wait, Type::none, convergence_barrier},
    Rule{"BREAK", Opcode::converge_leave, Type::none, leave},
    Rule{"BMOV", Opcode::converge_leave, Type::none, bmov},
    Rule{"WARPSYNC", Opcode::warp_sync, Type::none, warpsync},
    Rule{"ENDCOLLECTIVE", Opcode::nop, Type::none, no_operands},
    Rule{"YIELD", Opcode::yield, Type::none, no_operands},
    Rule{"NANOSLEEP", Opcode::nanosleep, Type::none, nanosleep},
    Rule{"BAR", Opcode::bar_sync, Type::none, bar},
    Rule{"B2R", Opcode::bar_result, Type::u32, b2r},
    Rule{"SHFL", Opcode::shfl, Type::u32, shfl},
    Rule{"VOTE", Opcode::vote, Type::u32, vote},
    Rule{"VOTEU", Opcode::vote, Type::u32, vote},
    Rule{"MATCH", Opcode::match, Type::u32, match},
    Rule{"REDUX", Opcode::redux, Type::u32, redux},
    Rule{"CREDUX", Opcode::redux, Type::u32, redux},
};

}  // namespace

std::span<const Rule> warp_rules() { return kWarpRules; }

}  // namespace hgemmsim::sass

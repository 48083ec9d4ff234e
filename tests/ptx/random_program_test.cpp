// Random kernels with branches, loops and guards must give what their text says, whatever the
// passes make of them.
#include <fmt/format.h>
#include <gtest/gtest.h>

#include <array>
#include <functional>
#include <map>
#include <random>

#include "sim/config/instruction_cost.hpp"
#include "sim/isa/operand_access.hpp"
#include "tests/ptx/ptx_harness.hpp"

namespace hgemmsim::ptx_test {
namespace {

using U32 = std::uint32_t;
constexpr int kVariables = 8;
constexpr int kPredicates = 3;

struct ThreadState {
  std::array<U32, kVariables> r{};
  std::array<bool, kPredicates> p{};
  std::array<U32, 8> shared{};
  std::array<U32, 8> global{};
};

/// PTX, and what it does.
struct Piece {
  std::string text;
  std::function<void(ThreadState&)> run = [](ThreadState& /*state*/) {};
};

/// Result {0} from {1}, {2} and {3}.
struct Formula {
  std::string_view text;
  U32 (*value)(U32, U32, U32);
};

constexpr auto kFormulas = std::to_array<Formula>({
    {"mov.u32 {0}, {1};", [](U32 a, U32, U32) { return a; }},
    {"mov.u32 {0}, {2};", [](U32, U32 b, U32) { return b; }},
    {"add.u32 {0}, {1}, {2};", [](U32 a, U32 b, U32) { return a + b; }},
    {"sub.s32 {0}, {1}, {2};", [](U32 a, U32 b, U32) { return a - b; }},
    {"mul.lo.s32 {0}, {1}, {2};", [](U32 a, U32 b, U32) { return a * b; }},
    {"mad.lo.u32 {0}, {1}, {2}, {3};", [](U32 a, U32 b, U32 c) { return a * b + c; }},
    {"and.b32 {0}, {1}, {2};", [](U32 a, U32 b, U32) { return a & b; }},
    {"or.b32 {0}, {1}, {2};", [](U32 a, U32 b, U32) { return a | b; }},
    {"xor.b32 {0}, {1}, {2};", [](U32 a, U32 b, U32) { return a ^ b; }},
    {"shl.b32 {0}, {1}, {2};", [](U32 a, U32 b, U32) { return b < 32 ? a << b : 0; }},
    {"shr.u32 {0}, {1}, {2};", [](U32 a, U32 b, U32) { return b < 32 ? a >> b : 0; }},
    {"rem.u32 {0}, {1}, {2};", [](U32 a, U32 b, U32) { return b == 0 ? ~0U : a % b; }},
    {"mov.b32 {{%h0, %h1}}, {1}; mov.b32 {{%h2, %h3}}, {3}; mov.b32 {0}, {{%h1, %h2}};",
     [](U32 a, U32, U32 c) { return a >> 16 | c << 16; }},
    {"cvt.s64.s32 %rd1, {1}; shl.b64 %rd1, %rd1, 3; mov.b64 %rd2, {{{2}, {3}}};"
     "add.s64 %rd1, %rd1, %rd2; mov.b64 {{_, {0}}}, %rd1;",
     [](U32 a, U32 b, U32 c) -> U32 {
       return (std::uint64_t{8} * static_cast<std::int32_t>(a) + (std::uint64_t{c} << 32 | b)) >>
              32;
     }},
});

class Generator {
 public:
  explicit Generator(int seed) : random_(seed) {}

  Piece sequence(int depth) {
    std::vector<Piece> pieces(1 + pick(depth == 0 ? 20 : 5));
    std::string text;
    for (Piece& piece : pieces) {
      piece = depth < 3 && pick(5) == 0 ? structure(depth + 1) : maybe_guarded(simple());
      text += piece.text + "\n";
    }
    return {text, [=](ThreadState& state) {
              for (const Piece& piece : pieces) piece.run(state);
            }};
  }

 private:
  int pick(int choices) { return random_() % choices; }

  Piece simple() {
    const int kind = pick(10);
    if (kind < 5) return arithmetic();
    return kind < 7 ? comparison() : access();
  }

  Piece arithmetic() {
    const Formula& formula = kFormulas[pick(kFormulas.size())];
    const std::array r = {pick(kVariables), pick(kVariables), pick(kVariables), pick(kVariables)};
    const bool is_literal = pick(2) == 0;
    const U32 literal = std::array{0U, 1U, 2U, 4U, 7U, 33U, ~0U}[pick(7)];
    const auto name = [&](int i) { return fmt::format("%r{}", r[i]); };
    return {fmt::format(fmt::runtime(formula.text), name(0), name(1),
                        is_literal ? std::to_string(literal) : name(2), name(3)),
            [=](ThreadState& s) {
              s.r[r[0]] = formula.value(s.r[r[1]], is_literal ? literal : s.r[r[2]], s.r[r[3]]);
            }};
  }

  Piece comparison() {
    const std::array p = {pick(kPredicates), pick(kPredicates)};
    const std::array r = {pick(kVariables), pick(kVariables)};
    if (pick(4) == 0) {
      return {fmt::format("not.pred %p{}, %p{};", p[0], p[1]),
              [=](ThreadState& s) { s.p[p[0]] = !s.p[p[1]]; }};
    }
    return {fmt::format("setp.lt.u32 %p9, %r{}, %r{}; xor.pred %p{}, %p9, %p{};", r[0], r[1], p[0],
                        p[1]),
            [=](ThreadState& s) { s.p[p[0]] = (s.r[r[0]] < s.r[r[1]]) != s.p[p[1]]; }};
  }

  /// Each thread has eight words at %r20 in shared memory and at %rd0 in global memory.
  Piece access() {
    const std::array r = {pick(kVariables), pick(kVariables)};
    const U32 word = pick(4);
    const U32 index_mask = pick(3) == 0 ? 3 : 0;
    const bool shared = pick(3) != 0;
    const bool loads = pick(3) != 0;
    std::string text =
        fmt::format("and.b32 %r21, %r{}, {}; add.u32 %r21, %r21, {};", r[1], index_mask, word);
    text += shared ? "mad.lo.u32 %r22, %r21, 4, %r20;" : "mad.wide.u32 %rd3, %r21, 4, %rd0;";
    text +=
        fmt::format(fmt::runtime(loads ? "ld.{0}.u32 %r{1}, [{2}];" : "st.{0}.u32 [{2}], %r{1};"),
                    shared ? "shared" : "global", r[0], shared ? "%r22" : "%rd3");
    return {text, [=](ThreadState& s) {
              U32& cell = (shared ? s.shared : s.global)[(s.r[r[1]] & index_mask) + word];
              (loads ? s.r[r[0]] : cell) = loads ? cell : s.r[r[0]];
            }};
  }

  /// Guards the last statement, which is the only one with a lasting effect.
  Piece maybe_guarded(Piece piece) {
    if (pick(4) != 0) return piece;
    const int p = pick(kPredicates);
    piece.text.insert(piece.text.rfind(';', piece.text.size() - 2) + 1, fmt::format("@!%p{} ", p));
    return {piece.text, [=](ThreadState& s) {
              if (!s.p[p]) piece.run(s);
            }};
  }

  Piece structure(int depth) {
    const int label = labels_++;
    const Piece first = sequence(depth);
    if (pick(3) == 0) {
      const int r = pick(kVariables);
      return {fmt::format("and.b32 %r3{0}, %r{1}, 3; top{2}: {3} sub.s32 %r3{0}, %r3{0}, 1;"
                          "setp.ge.s32 %p8, %r3{0}, 0; @%p8 bra top{2};",
                          depth, r, label, first.text),
              [=](ThreadState& s) {
                for (int left = s.r[r] & 3; left >= 0; --left) first.run(s);
              }};
    }
    const int p = pick(kPredicates);
    const Piece second = pick(2) == 0 ? sequence(depth) : Piece();
    return {fmt::format("@%p{0} bra else{1}; {2} bra end{1}; else{1}: {3} end{1}:", p, label,
                        first.text, second.text),
            [=](ThreadState& s) { (s.p[p] ? second : first).run(s); }};
  }

  std::mt19937 random_;
  int labels_ = 0;
};

Program random_kernel(const Piece& piece) {
  return read_body(fmt::format(
      ".shared .align 16 .b8 s[1024]; mov.u32 %r20, s; mad.lo.u32 %r20, %thread, 32, %r20;"
      "st.shared.v4.u32 [%r20], {{0, 0, 0, 0}}; st.shared.v4.u32 [%r20+16], {{0, 0, 0, 0}};"
      "mad.wide.u32 %rd0, %thread, 64, %buffer; ld.global.v4.u32 {0}, [%rd0+32];"
      "ld.global.v4.u32 {1}, [%rd0+48]; setp.lt.u32 %p0, %r0, %r1; setp.lt.u32 %p1, %r2, %r3;\n{2}"
      "st.global.v4.u32 [%rd0+32], {0}; st.global.v4.u32 [%rd0+48], {1};",
      "{%r0, %r1, %r2, %r3}", "{%r4, %r5, %r6, %r7}", piece.text));
}

TEST(PtxRandomKernels, ComputeWhatTheirTextSays) {
  std::mt19937 random(4);
  for (int seed = 0; seed < 400; ++seed) {
    const Piece piece = Generator(seed).sequence(0);
    Words buffer;
    Words expected;
    const auto append = [](Words& words, const ThreadState& state) {
      words.insert(words.end(), state.global.begin(), state.global.end());
      words.insert(words.end(), state.r.begin(), state.r.end());
    };
    for (int thread = 0; thread < 32; ++thread) {
      ThreadState state;
      for (U32& word : state.r) word = random() >> random() % 32;
      for (U32& word : state.global) word = random();
      state.p = {state.r[0] < state.r[1], state.r[2] < state.r[3], false};
      append(buffer, state);
      piece.run(state);
      append(expected, state);
    }
    ASSERT_TRUE(run_program(random_kernel(piece), buffer, 32) == expected) << seed << piece.text;
  }
}

/// Follows one path, and counts reads of registers whose counter was not waited for.
int unprotected_reads(const Program& program, std::mt19937& random) {
  std::map<U32, int> pending;
  int unprotected = 0;
  for (std::size_t pc = 0; pc < program.instructions.size();) {
    const Instruction& instruction = program.instructions[pc++];
    std::erase_if(pending, [&](const auto& entry) {
      return (instruction.control.wait_mask >> entry.second & 1) != 0;
    });
    for_each_read(instruction, [&](const Operand& read) {
      if (read.kind == Operand::Kind::reg) unprotected += pending.count(read.index);
    });
    for (const Operand& result : instruction.destinations) {
      if (result.kind != Operand::Kind::reg) continue;
      for (int word = 0; word < result.words; ++word) pending.erase(result.index + word);
      if (has_variable_latency(instruction))
        pending[result.index] = instruction.control.write_counter;
    }
    const bool taken = !instruction.guard.present() || random() % 2 == 0;
    if (instruction.opcode == Opcode::bra && taken) pc = instruction.target;
  }
  return unprotected;
}

TEST(PtxRandomKernels, WaitForEveryVariableLatencyResultOnEveryPath) {
  std::mt19937 random(5);
  for (int seed = 0; seed < 100; ++seed) {
    const Program program = random_kernel(Generator(seed).sequence(0));
    for (int path = 0; path < 8; ++path) ASSERT_EQ(unprotected_reads(program, random), 0) << seed;
  }
}

}  // namespace
}  // namespace hgemmsim::ptx_test

// Runs the commands of docs/lessons, and checks what each page says they show.
#include <map>
#include <regex>
#include <set>

#include "sim/base/text.hpp"
#include "sim/lab/challenge.hpp"
#include "tests/analysis/views_test.hpp"

namespace hgemmsim {
namespace {

/// A test names commands as its page spells them. Those that it leaves must succeed too.
class Lesson : public Cli {
 protected:
  void open(const std::string& page) {
    file_ = source("docs/lessons/" + page + ".md");
    const std::string text = read_text_file(file_);
    for (const std::string_view line : split(text, '\n')) {
      if (!line.starts_with(kProgram)) continue;
      in_order_.emplace_back(split(line.substr(kProgram.size()), '#')[0]);
      commands_[in_order_.back()] = line.ends_with("exits with 1.") ? 1 : 0;
    }
  }

  void TearDown() override {
    while (!commands_.empty()) shown(std::string(commands_.begin()->first));
    check_figures();
    check_challenge();
  }

  std::string shown(const std::string& command, const std::string& more = "") {
    const auto found = commands_.extract(command);
    if (found.empty()) throw std::runtime_error("the page lacks: " + command);
    const Outcome outcome = without_toolkit(command + more);
    EXPECT_EQ(outcome.status, found.mapped()) << command << "\n" << outcome.errors;
    return outcome.output;
  }

  /// Expects these replacements in a challenge's code to solve it.
  void expect_solution(const std::string& challenge,
                       const std::vector<std::pair<std::string, std::string>>& edits) {
    std::string code = output_of({"challenge", challenge, "--print-code"});
    for (const auto& [from, to] : edits) code.replace(code.find(from), from.size(), to);
    write_file(path("answer.ptx"), code);
    EXPECT_THAT(output_of({"challenge", challenge, "--code", "answer.ptx"}), HasSubstr("Solved."));
  }

  /// The report, with a profile's keys beside its own.
  Json figures(const std::string& command) {
    shown(command, " --json figures.json");
    Json json = Json::parse(read_file(path("figures.json")));
    if (json.contains("report")) json.update(Json(json["report"]));
    return reports_[command] = json;
  }

 private:
  Outcome without_toolkit(const std::string& command) const {
    return start({"HGEMMSIM_NVCC=none", "HGEMMSIM_PTXAS=none", "HGEMMSIM_NVDISASM=none", "sh", "-c",
                  "hgemmsim " + command});
  }

  /// A measure, or a JSON pointer, of the page's command with this number, counted from 1.
  double measure(const std::string& name, int number) {
    const std::string& command = in_order_.at(number - 1);
    if (!reports_.contains(command)) {
      const std::string run =
          std::regex_replace(command, std::regex("^timeline(.*) --from.*"), "run$1 --timing-only");
      reports_[command] = Json::parse(without_toolkit(run + " --json -").output);
      reports_[command].update(reports_[command].value("report", Json::object()));
    }
    const lab::Measure* known = lab::find_measure(name);
    return (known != nullptr ? *known : lab::Measure{.pointer = name})
        .in(reports_[command])
        .value();
  }

  /// A figure is followed by <!--MEASURE 1--> or <!--MEASURE 1/2-->, which name the commands that
  /// it comes from. HGEMMSIM_UPDATE_GOLDEN=1 rewrites each, with as many decimals as it had.
  void check_figures() {
    const std::regex figure(R"(\d[\d,]*(?:\.(\d+))?(e-\d+)?(%?)(<!--(\S+) (\d+)(?:/(\d+))?-->))");
    std::string rest = read_text_file(file_);
    std::string current;
    for (std::smatch found; std::regex_search(rest, found, figure); rest = found.suffix()) {
      double value = measure(found[5], std::stoi(found[6])) * (found[3].length() > 0 ? 100 : 1);
      if (found[7].matched) value /= measure(found[5], std::stoi(found[7]));
      const int decimals = found[1].length();
      const std::string text = found[2].matched ? fmt::format("{:.{}e}", value, decimals)
                               : decimals > 0   ? fmt::format("{:.{}f}", value, decimals)
                                                : with_commas(std::llround(value));
      current += found.prefix().str() + text + found[3].str() + found[4].str();
    }
    if (std::getenv("HGEMMSIM_UPDATE_GOLDEN") != nullptr) write_file(file_, current + rest);
    EXPECT_EQ(read_text_file(file_), current + rest) << "HGEMMSIM_UPDATE_GOLDEN=1 rewrites it";
  }

  /// The page must state the goals that its challenge has.
  void check_challenge() {
    const std::string text = read_text_file(file_);
    std::smatch found;
    ASSERT_TRUE(std::regex_search(text, found, std::regex("hgemmsim challenge (\\S+)  #")));
    for (const lab::Goal& goal : lab::load_challenge(found[1]).goals) {
      const std::string bound =
          goal.bound < 1 ? fmt::format("{}", goal.bound) : with_commas(goal.bound);
      EXPECT_THAT(text.substr(text.find("## Challenge")), HasSubstr(bound));
    }
  }

  static constexpr std::string_view kProgram = "hgemmsim ";
  std::string file_;
  std::map<std::string, int> commands_;
  Words in_order_;
  std::map<std::string, Json> reports_;
};

double ratio(const Json& first, const Json& second, const std::string& key) {
  const Json::json_pointer pointer("/" + key);
  return first.at(pointer).get<double>() / second.at(pointer).get<double>();
}

/// The number that follows the first `label` in `text`.
double number_after(const std::string& text, const std::string& label) {
  return std::stod(text.substr(text.find(label)).substr(label.size()));
}

int instructions_named(const Json& profile, int line, const std::string& start) {
  return std::ranges::count_if(line_of(profile, line)["instructions"], [&](const Json& one) {
    return one["code"].get<std::string>().starts_with(start);
  });
}

constexpr const char* kIssued = "counters/warp_instructions";

TEST_F(Lesson, Coalescing) {
  open("01-coalescing");
  const Json naive = figures("profile naive --mnk 256,128,64");
  const Json coalesced = figures("profile coalesced --mnk 256,128,64");
  EXPECT_EQ(ratio(naive, coalesced, kIssued), 1);
  EXPECT_EQ(ratio(naive, coalesced, "counters/global_load_sectors"), 11);
  EXPECT_GT(ratio(naive, coalesced, "cycles"), 1.5);
  EXPECT_EQ(first_finding(naive), "uncoalesced at naive.cu:17");
  EXPECT_THAT(naive["findings"][0]["detail"].dump(), HasSubstr("128 bytes apart"));
  EXPECT_THAT(shown("banks naive --mnk 256,128,64 --global"), HasSubstr("64 of the 1024 bytes"));
  EXPECT_THAT(shown("banks lessons/copy --param N=4096 --param STRIDE=8"), HasSubstr("32 sectors"));
  EXPECT_THAT(shown("banks --global --address 'lane * 4 + 4'"),
              HasSubstr("5 sectors in 2 lines, 4 ideal"));
  expect_solution("coalescing", {{"mad.lo.s32 %r2, %r23", "mad.lo.s32 %r1, %r23"},
                                 {"mad.lo.s32 %r1, %r20", "mad.lo.s32 %r2, %r20"}});
}

TEST_F(Lesson, Tiling) {
  open("02-tiling");
  const Json coalesced = figures("run coalesced --mnk 256,256,64");
  const Json tiled = figures("run tiled --mnk 256,256,64");
  const Json registers = figures("run register-tiled --mnk 256,256,64");
  EXPECT_EQ(ratio(coalesced, tiled, "counters/global_load_sectors"), 12);
  EXPECT_GT(ratio(coalesced, tiled, "warp_stalls/long_scoreboard"), 2);
  EXPECT_LT(ratio(coalesced, tiled, kIssued), 1);
  EXPECT_GT(ratio(coalesced, tiled, "cycles"), 1);
  EXPECT_GT(ratio(tiled, registers, "counters/shared_wavefronts"), 4);
  EXPECT_EQ(registers["launch"]["grid"], Json({2, 2, 1}));
}

TEST_F(Lesson, BankConflicts) {
  open("03-bank-conflicts");
  const Json plain = figures("profile lessons/transpose");
  EXPECT_EQ(first_finding(plain), "bank_conflict at transpose.cu:15");
  EXPECT_THAT(plain["findings"][0]["advice"].dump(),
              AllOf(HasSubstr("128 bytes to 132"), HasSubstr("c ^ (row % 32)")));
  for (const std::string remedy : {"PITCH=33", "SWIZZLE=31"}) {
    const Json mended = figures("profile lessons/transpose --param " + remedy);
    EXPECT_EQ(line_of(mended, 15)["wavefronts"]["actual"],
              line_of(plain, 15)["wavefronts"]["ideal"]);
    EXPECT_GT(ratio(plain, mended, "cycles"), 1.25);
  }
  const std::map<std::string, int> wavefronts = {
      {"lessons/transpose", 32},
      {"lessons/transpose --param PITCH=33 --line 15", 1},
      {"--ldmatrix 128", 32},
      {"--ldmatrix 144", 4},
      {"--ldmatrix 128 --swizzle 128", 4},
      {"--address 'lane * 34 * 4'", 2},
      {"--address 'lane / 4 * 4'", 1},
      {"--address 'lane * 16' --bytes 16", 4}};
  for (const auto& [access, count] : wavefronts)
    EXPECT_EQ(number_after(shown("banks " + access), "a lane:"), count) << access;
  EXPECT_GT(ratio(figures("profile lessons/ldmatrix"),
                  figures("profile lessons/ldmatrix --param SWIZZLE=7"), "cycles"),
            2);
}

TEST_F(Lesson, Divergence) {
  open("04-divergence");
  EXPECT_THAT(shown("diverge lessons/textbook --as-written"),
              ContainsRegex("run #6[^\n]*\n[^\n]*run #8 later[^\n]*\n[^\n]*meet at #9[^\n]*\n"
                            "[^\n]*run #11 later[^\n]*\n[^\n]*meet at #12"));
  EXPECT_THAT(shown("diverge lessons/exchange --as-written"),
              ContainsRegex(R"(first], 1.*x, .second.*second], 2.*x, .first.*Independent.*)"
                            R"(first], 1.*second], 2.*x, .first.*x, .second)"));
  expect_solution("divergence", {{"@!%q bra D;", ""},
                                 {"bra E;", ""},
                                 {"add.u32 %x, %x, 10", "@%q add.u32 %x, %x, 10"},
                                 {"add.u32 %x, %x, 20", "@!%q add.u32 %x, %x, 20"}});
  const Json lanes = figures("run lessons/if-else --param BIT=0");
  const Json warps = figures("run lessons/if-else --param BIT=5");
  EXPECT_EQ(lanes["counters"]["divergent_branches"], lanes["params"]["BLOCKS"].get<int>() * 8);
  EXPECT_EQ(warps["counters"]["divergent_branches"], 0);
  EXPECT_NEAR(ratio(lanes, warps, kIssued), 1.9, 0.1);
  EXPECT_EQ(ratio(lanes, figures("run lessons/if-else --param BIT=4"), kIssued), 1);
  EXPECT_THAT(
      shown("diverge lessons/if-else --param ROUNDS=2 --model stack"),
      ContainsRegex(
          "push: all lanes, to meet.*push: the even lanes.*pop: the even lanes.*pop: all lanes"));
  EXPECT_THAT(shown("diverge lessons/predicated --model stack"),
              AllOf(ContainsRegex("@P0 FFMA[^\n]* 16\n"), Not(HasSubstr("push:"))));

  const Json interleaved = figures("profile lessons/sum-interleaved");
  EXPECT_EQ(first_finding(interleaved), "divergence at sum.cu:14");
  const Json sequential = figures("profile lessons/sum-sequential");
  EXPECT_GT(ratio(interleaved, sequential, kIssued), 2);

  const Json by_thread = figures("run lessons/sparse-threads");
  const Json by_warp = figures("run lessons/sparse-warps");
  EXPECT_NEAR(by_thread["counters"]["thread_instructions"].get<double>() /
                  by_thread["counters"]["warp_instructions"].get<double>(),
              16, 2);
  EXPECT_LT(ratio(by_thread, by_warp, kIssued), 1);
  EXPECT_GT(ratio(by_thread, by_warp, "counters/global_load_sectors"), 2);
  EXPECT_GT(ratio(by_thread, by_warp, "cycles"), 1);

  EXPECT_THAT(shown("diverge lessons/lock --model stack --max-warp-instructions 1000"),
              AllOf(HasSubstr("wait: lane 0"), HasSubstr("does not finish")));
  EXPECT_THAT(shown("diverge lessons/lock --model independent"),
              ContainsRegex("YIELD.*exit: lane 0.*exits after"));
}

TEST_F(Lesson, Occupancy) {
  open("05-occupancy");
  EXPECT_THAT(shown("occupancy lessons/copy --param SHARED=200000"),
              AllOf(HasSubstr("8 of 64 warps"), ContainsRegex("shared memory[^\n]*the limit")));
  const Json few = figures("profile lessons/copy --param SHARED=200000");
  const Json many = figures("profile lessons/copy");
  EXPECT_EQ(few["findings"][0]["kind"], "occupancy");
  EXPECT_LE(ratio(few, many, "warp_stalls/long_scoreboard"), 1);
  EXPECT_GT(ratio(few, many, "cycles"), 2);
  EXPECT_LT(few["utilisation"]["dram"], 0.2);
  EXPECT_GT(number_after(shown("timeline lessons/copy --param SHARED=200000 --cycles 5000"),
                         "G global memory"),
            50);
  EXPECT_THAT(shown("occupancy --block-threads 256 --registers 64"),
              HasSubstr("32 of 64 warps an SM, in 4 blocks"));
  EXPECT_THAT(shown("occupancy --block-threads 256 --registers 65"), HasSubstr("24 of 64 warps"));
}

TEST_F(Lesson, Unrolling) {
  open("06-unrolling");
  const Json rolled = figures("profile tiled --mnk 256,256,128 --line 28");
  const Json unrolled = figures("profile unrolled --mnk 256,256,128 --line 29");
  EXPECT_EQ(instructions_named(rolled, 28, "FFMA"), 1);
  EXPECT_EQ(instructions_named(rolled, 28, "LDS"), 2);
  EXPECT_EQ(instructions_named(unrolled, 29, "LDS"), 20);
  EXPECT_EQ(instructions_named(unrolled, 29, "LDS.128"), 4);
  EXPECT_GT(ratio(line_of(rolled, 28), line_of(unrolled, 29), "executions"), 3);
  EXPECT_GT(ratio(rolled, unrolled, "cycles"), 1);
}

/// The cycles of a Perfetto trace in which its process of this name does something.
std::set<int> busy_cycles(const Json& trace, const std::string& name) {
  std::set<int> cycles;
  for (const Slice& slice : slices_of(trace)) {
    for (int cycle = slice.from; slice.process == name && cycle < slice.until; ++cycle)
      cycles.insert(cycle);
  }
  return cycles;
}

TEST_F(Lesson, DoubleBuffering) {
  open("07-double-buffering");
  struct Seen {
    double tensor, overlapped, waiting;
  };
  const auto look = [&](const std::string& launch) {
    const std::string text =
        shown("timeline " + launch + " --from 4000 --cycles 6000", " --perfetto trace.json");
    const Json trace = Json::parse(read_file(path("trace.json")));
    const std::set<int> tensor = busy_cycles(trace, "tensor cores 0");
    const std::set<int> loads = busy_cycles(trace, "global loads");
    const double both =
        std::ranges::count_if(tensor, [&](int cycle) { return loads.contains(cycle); });
    return Seen{1.0 * tensor.size(), both / tensor.size(), number_after(text, "G global memory")};
  };
  const Seen staged = look("wmma-staged --mnk 128,128,512");
  const Seen buffered = look("double-buffered --mnk 128,128,512");
  EXPECT_LT(staged.overlapped, 0.1);
  EXPECT_GT(buffered.overlapped, 0.5);
  EXPECT_GT(buffered.tensor / staged.tensor, 1.5);
  EXPECT_LT(look("mma-pipelined --mnk 128,128,1024").waiting / buffered.waiting, 0.5);
}

TEST_F(Lesson, TensorCore) {
  open("08-tensor-core");
  EXPECT_THAT(shown("tensor lessons/tile-f32 --gpu v100 --row 3 --column 5"),
              AllOf(HasSubstr("64 parts. D[3][5] takes 4 fused sums"), HasSubstr("4 x 4 x 4"),
                    HasSubstr("   0,8   0,8")));
  EXPECT_THAT(shown("tensor lessons/gemm --mnk 64"), HasSubstr("takes 1 fused sum,"));
  EXPECT_THAT(shown("tensor lessons/gemm --mnk 64 --operation 0"), HasSubstr("Matrix 3"));
  EXPECT_THAT(shown("tensor wgmma --mnk 128,128,64"), ContainsRegex("No lane holds A or.B"));
  // The challenge's reference is an H100 with other keys, which must give the V100's bits.
  const Words product = {"run", "lessons/tile-f32", "--param", "K=64", "--dump"};
  output_of(product + Words{"C=v100.bin", "--gpu", "v100"});
  output_of(product + Words{"C=h100.bin", "--set", "tensor.products_per_sum=4", "--set",
                            "tensor.fraction_bits=23"});
  EXPECT_EQ(read_file(path("v100.bin")), read_file(path("h100.bin")));
  EXPECT_EQ(instructions_named(figures("profile lessons/tile-f32 --gpu v100 --line 16"), 16,
                               "mma.m8n8k4"),
            16);
  EXPECT_EQ(instructions_named(figures("profile lessons/tile-f16 --gpu v100 --line 16"), 16,
                               "mma.m8n8k4"),
            8);
  EXPECT_EQ(instructions_named(figures("profile lessons/tile-f32 --line 16"), 16, "HMMA.16816"), 2);
  const auto tensor_cycles = [&](const std::string& setting) {
    shown("timeline lessons/tile-f32 --gpu v100 --columns 100" + setting, " --perfetto trace.json");
    return busy_cycles(Json::parse(read_file(path("trace.json"))), "tensor cores 0").size();
  };
  EXPECT_EQ(tensor_cycles(""), 32);
  EXPECT_EQ(tensor_cycles(" --set tensor.units=1"), 64);
}

TEST_F(Lesson, Accumulation) {
  open("09-accumulation");
  constexpr const char* kError = "check/relative_error";
  const Json narrow = figures("run lessons/tile-f16 --param K=4096");
  const Json wide = figures("run lessons/tile-f32 --param K=4096");
  EXPECT_NEAR(ratio(narrow, figures("run lessons/tile-f16 --param K=16"), kError), 10, 2.5);
  EXPECT_GT(ratio(narrow, wide, kError), 100);
  EXPECT_NEAR(ratio(narrow, wide, "cycles"), 1, 0.05);
  EXPECT_GT(ratio(wide, figures("run lessons/tile-f32 --param K=256"), kError), 8);
}

TEST_F(Lesson, Roofline) {
  open("10-roofline");
  const auto dram_intensity = [](const Json& profile) {
    return profile["roofline"]["operations"].get<double>() /
           profile["roofline"]["levels"][0]["bytes"].get<double>();
  };
  const Json stencil = figures("profile lessons/stencil --gpu v100 --html stencil.html");
  const Json& roofline = stencil["roofline"];
  EXPECT_EQ(roofline["operations"], 5 * 1024 * 1024);
  EXPECT_NEAR(roofline["ceilings"][2]["peak_tflops"], 15.7, 0.05);
  EXPECT_NEAR(dram_intensity(stencil), 1, 0.3);
  EXPECT_EQ(roofline["bound"]["name"], "DRAM");
  EXPECT_LT(roofline["bound"]["tflops"], 1.57);
  EXPECT_GT(ratio(roofline, roofline["bound"], "tflops"), 0.5);
  const Json product =
      figures("profile double-buffered --gpu v100 --mnk 1024,1280,256 --html product.html");
  EXPECT_GT(dram_intensity(product), 200);
  EXPECT_NE(product["roofline"]["bound"]["name"], "DRAM");
  EXPECT_LT(ratio(figures("profile lessons/stencil --gpu v100 --set clocks.dram=1754MHz"), stencil,
                  "cycles"),
            0.9);
  EXPECT_NEAR(ratio(figures("profile lessons/stencil --gpu v100 --set pipes.fp32.interval=1"),
                    stencil, "cycles"),
              1, 0.05);
}

TEST_F(Lesson, Races) {
  open("11-races");
  const auto hazards = [&](const std::string& change) {
    return hazards_of(figures("run lessons/reverse --check-races" + change));
  };
  EXPECT_THAT(hazards(""), ElementsAre());
  for (const char* change : {" --param WAIT=0", " --param BARRIER=0"})
    EXPECT_THAT(hazards(change), ElementsAre("unawaited_copy reverse.cu:12 reverse.cu:8"));
  EXPECT_THAT(hazards(" --param THREADS=64"), ElementsAre("unwritten reverse.cu:12"));
  expect_solution("races", {{"@%p1 bra $L__BB0_2;", ""}});
}

TEST_F(Lesson, Tuning) {
  open("12-tuning");
  const Json whole = figures("run library --mnk 256,1024,4096 --warm --timing-only");
  const Json split = figures(
      "run library --mnk 256,1024,4096 --warm --timing-only --param CLUSTER=1 --param SPLITS=4");
  EXPECT_NEAR(ratio(split, whole, "utilisation/tensor"), 2.7, 0.4);
  EXPECT_GT(ratio(figures("run library --mnk 256,1024,128 --warm --timing-only --param CLUSTER=1 "
                          "--param SPLITS=2"),
                  figures("run library --mnk 256,1024,128 --warm --timing-only --param CLUSTER=1"),
                  "cycles"),
            1);
}

TEST_F(Lesson, Streams) {
  open("13-streams");
  const std::string overlap = "streams lessons/schedules/overlap";
  const Json one = figures(overlap);
  const Json three = figures(overlap + " --param STREAMS=3");
  EXPECT_THAT(ratio(one, three, "time_us"), AllOf(testing::Gt(1.2), testing::Lt(2)));
  EXPECT_GT(three["time_us"], 189);
  EXPECT_GT(ratio(figures(overlap + " --param STREAMS=3 --param PINNED=0"), one, "time_us"), 1);
  const Json calls = figures("streams lessons/schedules/small-kernels");
  EXPECT_GT(calls["queued_us"].get<double>() / calls["time_us"].get<double>(), 0.9);
  EXPECT_GT(
      ratio(calls, figures("streams lessons/schedules/small-kernels --param GRAPH=1"), "time_us"),
      1.5);
}

TEST_F(Lesson, Spills) {
  open("14-spills");
  const Json spilling = figures("profile lessons/spills --param ROUNDS=4 --param REGISTERS=32");
  const Json roomy = figures("profile lessons/spills --param ROUNDS=4 --param REGISTERS=64");
  EXPECT_EQ(first_finding(spilling), "local_memory at spills.cu:12");
  EXPECT_EQ(spilling["occupancy"]["warps_per_sm"], 64);
  EXPECT_EQ(roomy["occupancy"]["warps_per_sm"], 32);
  EXPECT_EQ(roomy["launch"]["local_bytes"], 0);
  EXPECT_GT(
      figures(
          "profile lessons/spills --param ROUNDS=4 --param REGISTERS=48")["launch"]["local_bytes"],
      0);
}

TEST_F(Lesson, Sparsity) {
  open("15-sparsity");
  const std::string sparse = "lessons/two-of-four --param SPARSE=1";
  const Json skipping = figures("profile " + sparse);
  EXPECT_THAT(ratio(figures("profile lessons/two-of-four"), skipping, "cycles"),
              AllOf(testing::Gt(1.2), testing::Lt(2)));
  EXPECT_EQ(ratio(figures("profile " + sparse + " --param METADATA=14"), skipping, "cycles"), 1);
  EXPECT_THAT(shown("tensor " + sparse + " --param ROUNDS=1"),
              AllOf(HasSubstr("A[0][2] x"), Not(HasSubstr("A[0][1] x")), HasSubstr("16 x 8 x 16")));
  EXPECT_THAT(shown("tensor " + sparse + " --param ROUNDS=1 --param METADATA=14"),
              AllOf(HasSubstr("A[0][3] x"), Not(HasSubstr("A[0][0] x"))));
}

TEST_F(Cli, EveryLessonIsInTheIndexAndHasATest) {
  const std::string index = read_text_file(source("docs/lessons/README.md"));
  const std::string tests = read_text_file(source("tests/analysis/lessons_test.cpp"));
  for (const auto& page : std::filesystem::directory_iterator(source("docs/lessons"))) {
    const std::string name = page.path().stem();
    if (name == "README") continue;
    EXPECT_THAT(index, HasSubstr("(" + name + ".md)"));
    EXPECT_THAT(tests, HasSubstr("open(\"" + name + "\")"));
    EXPECT_THAT(read_text_file(page), AllOf(HasSubstr("# Predict"), HasSubstr("images/lessons/")));
  }
}

}  // namespace
}  // namespace hgemmsim

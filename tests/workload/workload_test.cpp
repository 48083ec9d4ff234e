#include "tests/workload/workload_test.hpp"

#include <cstring>

#include "sim/workload/make_launch.hpp"

namespace hgemmsim {
namespace {

using testing::ElementsAre;
using WorkloadFile = WorkloadFolder;

constexpr const char* kFullWorkload = R"(version: 1
description: Everything at once
source: k.cu
kernel: scale
flags: [-DSTAGES=3]
features: [cp_async]
params: {M: 256, N: 2 * M, K: 64, alpha: 0.5}
requires: [M % 128 == 0, K > 0]
grid: [N / 128, SM_COUNT]
block: [32, 4]
cluster: [2]
shared_bytes: 3 * 16384
buffers:
  A: {type: f16, shape: [M, K], init: random, seed: 1}
  B: {type: bf16, shape: [N, K]}
  C: {type: f32, shape: [M, N]}
tensor_maps:
  mapA: {buffer: A, box: [128, 64], swizzle: 128}
args: [mapA, B, C, M - 1, alpha]
gemm: C = alpha * A * B^T - 2 * C
)";

TEST_F(WorkloadFile, GivesEveryKeyItsMeaning) {
  const Workload workload = load(kFullWorkload);
  EXPECT_EQ(workload.params_text(), "M=256 N=512 K=64 alpha=0.5");
  EXPECT_EQ(workload.source, path("k.cu"));
  EXPECT_EQ(workload.grid, (Dim3{4, kSmCount, 1}));
  EXPECT_EQ(workload.block, (Dim3{32, 4, 1}));
  EXPECT_EQ(workload.cluster, (Dim3{2, 1, 1}));
  EXPECT_EQ(workload.shared_bytes, 49152U);
  EXPECT_THAT(workload.features, ElementsAre(Feature::cp_async));
  EXPECT_EQ(workload.buffers[2].bytes(), 256U * 512 * 4);
  EXPECT_THAT(workload.tensor_maps[0].map.box, ElementsAre(64, 128, 1, 1, 1));
  EXPECT_EQ(workload.args[0].kind, Argument::Kind::tensor_map);
  EXPECT_EQ(workload.args[3].number, Number{std::int64_t{255}});
  const Gemm& gemm = *workload.gemm;
  EXPECT_EQ(std::tuple(gemm.m, gemm.n, gemm.k, gemm.alpha, gemm.beta),
            std::tuple(256U, 512U, 64U, 0.5, -2.0));
  EXPECT_TRUE(gemm.b.transposed);
  EXPECT_FALSE(gemm.a.transposed);
}

TEST_F(WorkloadFile, AppliesOverridesBeforeAnythingThatUsesThem) {
  EXPECT_EQ(load(kFullWorkload, {"M=128", "m = 1_024", "alpha=2"}).params_text(),
            "M=1024 N=2048 K=64 alpha=2.0");
  EXPECT_THAT([&] { load(kFullWorkload, {"M=1.5"}); }, refuses_with("M is an integer"));
  EXPECT_THAT([&] { load(kFullWorkload, {"alpa=1"}); }, refuses_with("did you mean 'alpha'"));
  EXPECT_THAT([&] { load(kFullWorkload, {"M"}); }, refuses_with("expected NAME=VALUE"));
}

TEST_F(WorkloadFile, QuotesTheRuleThatASizeBreaks) {
  EXPECT_THAT([&] { load(kFullWorkload, {"M=100"}); },
              refuses_with("w.yaml:8: w requires M % 128 == 0, which is false with M=100"));
}

TEST_F(WorkloadFile, ReadsTheSameHoweverItWasSaved) {
  const Workload workload = load(
      "\xEF\xBB\xBFSource:\tk.cu\r\nPARAMS: {N: 1_024}\r\nGrid: N / 32\r\nblock: [32]\r\nflags:\r\n"
      "buffers:\r\n  A: {Type: F16, shape: N, init: Random}\r\n");
  EXPECT_EQ(workload.grid.x, 32U);
  EXPECT_EQ(workload.buffers[0].init, BufferSpec::Init::random);
  EXPECT_EQ(workload.buffers[0].bytes(), 2048U);
}

TEST_F(WorkloadFile, RefusesMistakesWithLineAndCause) {
  const std::string square =
      "buffers: {A: {type: f16, shape: [8, 8]}, W: {type: f16, shape: [4, 8]}}\n";
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"version: 2", "w.yaml:4: this program reads workloads of version 1, not 2"},
      {"shared_byte: 1", "w.yaml:4: unknown key 'shared_byte'; did you mean 'shared_bytes'?"},
      {"shared_bytes: 1 - 2", "'1 - 2' is -1"},
      {"params: {SM_COUNT: 1}", "comes from the GPU"},
      {"params: {2x: 1}", "cannot be a name"},
      {"features: [cp_asinc]", "did you mean 'cp_async'"},
      {"cluster: [2]", "must divide the grid"},
      {"buffers: {A: {type: half, shape: 1}}", "unknown type 'half'"},
      {"buffers: {A: {type: f16}}", "'shape' is missing"},
      {"buffers: {A: {type: f16, shape: [0]}}", "an extent of A must be an integer from 1"},
      {"buffers: {A: {type: f16, shape: [0x100000000, 0x100000000]}}", "the limit is 256 GiB"},
      {"buffers: {A: {type: f16, shape: 1, init: ones}}", "zero, random or a .npy file"},
      {"buffers: {A: {type: f16, shape: 1, seed: 1}}", "'seed' has no effect"},
      {square + "args: [a]", "w.yaml:5: there is no buffer or parameter 'a'; did you mean 'A'?"},
      {square + "gemm: A = A * W", "W is 4 x 8, but the others need 8 x 8"},
      {square + "gemm: A = A x A", "expected a form such as"},
      {square + "gemm: A = A * A^H", "expected a form such as"},
      {square + "gemm: A = A * Z", "there is no buffer 'Z'"},
      {square + "tensor_maps: {m: {buffer: A, box: [8]}}", "'box' needs 2 values"},
      {square + "tensor_maps: {m: {buffer: A, box: 8, shape: 64, offset: 8}}",
       "it reaches element 71 of A, which has 64"},
      {square + "tensor_maps: {m: {buffer: A, box: 8, shape: 8, offset: 4}}",
       "starts at a multiple of 16"},
      {square + "tensor_maps: {m: {buffer: A, box: [8, 8], strides: [8]}}", "needs 2 values"},
      {square + "tensor_maps: {m: {buffer: A, box: [8, 8], strides: [4, 1]}}", "below 2^40, not 8"},
      {square + "tensor_maps: {m: {buffer: A, box: [8, 8], element_strides: 2}}", "needs 2 values"},
      {square + "tensor_maps: {m: {buffer: A, box: [8, 8], fill: one}}", "zero or nan"},
      {"args: [{i32: 1.5}]", "'1.5' is not an integer"},
      {"args: [{i32: 1, f32: 2}]", "a struct is written as a list"},
      {"args: [[{align: 3}]]", "a power of two"},
      {"args: [{address: 1}]", "takes a buffer or a tensor map"},
      {square + "tensor_maps: {m: {buffer: A, box: [8, 4]}}", "multiple of 16 bytes"},
      {square + "tensor_maps: {m: {buffer: A, box: [8, 32], swizzle: 32}}",
       "over the swizzle's 32"}};
  for (const auto& next : cases)
    EXPECT_THAT([&] { load_launch(next.first); }, refuses_with(next.second));
  EXPECT_THAT([&] { load("source: none.cu"); }, refuses_with("w.yaml:1: there is no file"));
  EXPECT_THAT([&] { load("source: k.cpp"); }, refuses_with("must end in one of"));
  EXPECT_THAT([&] { load("source: k.cu\nparams: {N: 8}\nblock: 1\ngrid: [N / 16]"); },
              refuses_with("'N / 16' is 0 with N=8"));
}

TEST_F(WorkloadFile, LeavesUnmappedSpaceBetweenAlignedBuffers) {
  const auto buffers = load(kFullWorkload).buffers;
  for (std::size_t i = 1; i < buffers.size(); ++i) {
    EXPECT_EQ(buffers[i].address % 256, 0U);
    EXPECT_GT(buffers[i].address, buffers[i - 1].address + 2 * buffers[i - 1].bytes());
  }
}

TEST_F(WorkloadFile, JoinsFlagsToTheirValues) {
  EXPECT_THAT(
      load_launch(
          "flags: [-D, X=1, --maxrregcount 64, -Xptxas, -O1, --use_fast_math, -Imy headers]")
          .flags,
      ElementsAre("-DX=1", "-maxrregcount=64", "-Xptxas=-O1", "-use_fast_math",
                  "-I" + path("my headers").string()));
}

TEST_F(WorkloadFile, RefusesFlagsThatCouldRunAProgramOrWriteAFile) {
  for (const std::string flag :
       {"-ccbin=sh", "-run", "-Xcompiler=-wrapper", "--options-file=x", "-o x", "@x", "-DX=$(id)",
        "-DX=`id`", "-DX=1;id", "-DX=1 -run", "-Xptxas=-O1,-o,x", "-Xptxas -o", "-D", "-wrapper"})
    EXPECT_THAT([&] { load_launch("flags: ['" + flag + "']"); }, refuses_with("is not allowed"))
        << flag;
  EXPECT_THAT([&] { load_launch("flags: ['-I$(id)']"); }, refuses_with("cannot safely take"));
}

template <class T>
T packed_at(const Launch& launch, std::size_t offset) {
  T value;
  std::memcpy(&value, &launch.arguments.at(offset), sizeof value);
  return value;
}

TEST_F(WorkloadFile, PacksArgumentsAtTheSizesOfTheParameters) {
  const Workload workload =
      load_launch("buffers: {A: {type: u8, shape: 1}}\nargs: [-2, A, 1.5, 1.5, 255, 1.5]");
  const Launch launch = make_launch(workload, {{0, 4}, {8, 8}, {16, 4}, {20, 2}, {22, 1}, {24, 8}});
  EXPECT_EQ(launch.arguments.size(), 32U);
  EXPECT_EQ(packed_at<std::int32_t>(launch, 0), -2);
  EXPECT_EQ(packed_at<std::int32_t>(launch, 4), 0);
  EXPECT_EQ(packed_at<std::uint64_t>(launch, 8), workload.buffers[0].address);
  EXPECT_EQ(packed_at<float>(launch, 16), 1.5F);
  EXPECT_EQ(packed_at<std::uint16_t>(launch, 20), 0x3e00);
  EXPECT_EQ(packed_at<std::uint8_t>(launch, 22), 255);
  EXPECT_EQ(packed_at<double>(launch, 24), 1.5);
}

TEST_F(WorkloadFile, RefusesLaunchesThatDoNotFit) {
  const auto pack = [&](const std::string& text, std::uint32_t bytes) {
    return [=, this] {
      make_launch(load_launch("buffers: {A: {type: u8, shape: 16}}\n" + text),
                  std::vector<Parameter>{{0, bytes}});
    };
  };
  EXPECT_THAT(pack("args: [1, 2]", 4), refuses_with("takes 1 arguments, but 'args' has 2"));
  EXPECT_THAT(pack("args: [A]", 4), refuses_with("'A' is an address"));
  EXPECT_THAT(pack("args: [0x100000000]", 4), refuses_with("parameter of 4 bytes"));
  EXPECT_THAT(pack("args: [1]", 128), refuses_with("parameter of 128 bytes"));
  EXPECT_THAT(pack("tensor_maps: {m: {buffer: A, box: 16}}\nargs: [m]", 4),
              refuses_with("'m' is 128 bytes long"));
  EXPECT_THAT(pack("args: [[A, 1]]", 12), refuses_with("is 16 bytes long"));
  EXPECT_THAT(pack("args: [{i64: 1}]", 4), refuses_with("is 8 bytes long"));
  EXPECT_THAT(pack("args: [[{u8: 256}]]", 1), refuses_with("is 256, which does not fit"));
}

TEST_F(WorkloadFile, LaysOutAStructAsCDoes) {
  struct Inner {
    std::int8_t flag;
    double scale;
  };
  struct Outer {
    int count;
    std::uint64_t pointer;
    std::uint16_t half;
    Inner inner;
    std::array<char, 3> gap;
    alignas(16) float alpha;
  };
  const Workload workload = load_launch(
      "buffers: {A: {type: u8, shape: 1}}\nargs:\n- []\n"
      "- [7, A, {f16: 2}, [{i8: -1}, {f64: 0.1}], {pad: 3}, {align: 16}, 1.5]");
  const auto outer = packed_at<Outer>(make_launch(workload, {{0, 1}, {16, sizeof(Outer)}}), 16);
  EXPECT_EQ(std::tuple(outer.count, outer.pointer, outer.half, outer.inner.flag, outer.inner.scale,
                       outer.alpha),
            std::tuple(7, workload.buffers[0].address, 0x4000, -1, 0.1, 1.5F));
}

TEST_F(WorkloadFile, PassesATensorMapByValueOrByAddress) {
  const Workload workload = load_launch(
      "buffers: {A: {type: u8, shape: 16}}\ntensor_maps: {m: {buffer: A, box: 16}}\n"
      "args: [m, m, [{address: m}, m], [1, m]]");
  TensorMapBytes map{};
  map.fill(std::byte{0x5a});
  const Launch launch = make_launch(workload, {{0, 128}, {128, 8}, {256, 256}, {512, 192}}, {map});
  for (const int offset : {0, 256 + 128, 512 + 64})
    EXPECT_EQ(packed_at<TensorMapBytes>(launch, offset), map) << offset;
  for (const int offset : {128, 256})
    EXPECT_EQ(packed_at<std::uint64_t>(launch, offset), workload.tensor_maps[0].address);
}

}  // namespace
}  // namespace hgemmsim

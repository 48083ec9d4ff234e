// The data of the lab's views, against the buffers that the kernels read and write.
#include <cstring>

#include "sim/analysis/matrices.hpp"
#include "sim/frontend/toolchain/find_tool.hpp"
#include "tests/lab/lab_test.hpp"

namespace hgemmsim {
namespace {

using analysis::MatrixOperation;

class Matrices : public testing::Test {
 protected:
  void follow(const std::string& gpu, const InputChoice& input, int warp = 0) {
    const WithoutTools without_tools;
    Session session = Session::open(gpu);
    const RunRequest request{session.load(input), {.isa = gpu == "h100" ? Isa::sass : Isa::ptx}};
    buffers = session.run(request).buffers;
    log = analysis::follow_matrices(session, request, {0, warp});
  }

  const MatrixOperation& product() const { return log.operations[log.choose({})]; }

  std::uint64_t stored(int buffer, int row, int column) const {
    const BufferSpec& spec = buffers[buffer].spec();
    const std::size_t size = element_traits(spec.type).bytes;
    std::uint64_t bits = 0;
    std::memcpy(&bits, &buffers[buffer].bytes()[(row * spec.shape.back() + column) * size], size);
    return bits;
  }

  /// Expects a matrix of the first product to be the corner of a buffer, from `first_row`.
  void expect_corner(MatrixOperation::Matrix which, int buffer, bool transposed,
                     int first_row = 0) const {
    const analysis::ViewedMatrix& matrix = product().matrices[which];
    for (int i = 0; i < matrix.rows * matrix.columns; ++i) {
      const int row = i / matrix.columns;
      const int column = i % matrix.columns;
      ASSERT_EQ(matrix.at(row, column).bits,
                stored(buffer, transposed ? column : first_row + row, transposed ? row : column))
          << matrix.name << "[" << row << "][" << column << "]";
    }
  }

  /// The sums that the view explains must end in the bits that the executor computed, and the steps
  /// must cover each of them once.
  void expect_sums_to_give_d() const {
    const analysis::ViewedMatrix& d = product().matrices[MatrixOperation::kD];
    for (int i = 0; i < d.rows * d.columns; ++i) {
      const auto sums = explain_element(product(), i / d.columns, i % d.columns, log.arithmetic);
      ASSERT_EQ(sums.back().result, d.elements[i].bits) << i;
      ASSERT_EQ(std::ranges::count_if(product().steps,
                                      [&](const analysis::ProductStep& step) {
                                        return std::ranges::count(step.rows, i / d.columns) *
                                                   std::ranges::count(step.columns, i % d.columns) >
                                               0;
                                      }),
                std::ssize(sums));
    }
  }

  std::vector<Buffer> buffers;
  analysis::MatrixLog log;
};

TEST_F(Matrices, OfVoltaAreTheBuffersInSixtyFourProductsOfFourByFour) {
  for (const char* kernel : {"lessons/tile-f32", "lessons/tile-f16"}) {
    follow("v100", {kernel});
    expect_corner(MatrixOperation::kA, 0, false);
    expect_corner(MatrixOperation::kB, 1, true);
    expect_corner(MatrixOperation::kD, 2, false);
    expect_sums_to_give_d();
    ASSERT_EQ(product().steps.size(), 64);
    for (const analysis::ProductStep& step : product().steps)
      EXPECT_EQ(std::pair(step.rows.size(), step.columns.size()), std::pair(4UL, 4UL));
    EXPECT_EQ(std::popcount(product().matrices[MatrixOperation::kA].at(9, 9).lanes), 2);
  }
}

TEST_F(Matrices, OfMmaSyncAreTheBuffers) {
  for (const auto& [gpu, sums] : {std::pair{"h100", 1}, {"a100", 2}}) {
    follow(gpu, {"lessons/tile-f32"});
    expect_corner(MatrixOperation::kA, 0, false);
    expect_corner(MatrixOperation::kB, 1, true);
    expect_corner(MatrixOperation::kD, 2, false);
    expect_sums_to_give_d();
    EXPECT_EQ(product().steps.size(), sums);
    // The PTX manual's figure: lane 5 holds rows 1 and 9, and of each the columns 2, 3, 10 and 11.
    const analysis::MatrixElement& element = product().matrices[MatrixOperation::kA].at(9, 11);
    EXPECT_EQ(std::pair(element.lanes, element.index), std::pair(1U << 5, 7));
  }
}

TEST_F(Matrices, OfWgmmaAreTheBuffersInSwizzledSharedMemory) {
  follow("h100", {"wgmma", {"M=128", "N=128", "K=64"}}, 1);
  expect_corner(MatrixOperation::kA, 0, false, 16);
  expect_corner(MatrixOperation::kB, 1, false);
  expect_sums_to_give_d();
  const analysis::ViewedMatrix& a = product().matrices[MatrixOperation::kA];
  const analysis::ViewedMatrix& b = product().matrices[MatrixOperation::kB];
  EXPECT_EQ(a.at(0, 0).lanes, 0);
  EXPECT_EQ(*a.at(3, 9).address - *a.at(0, 0).address, 3 * 128 + (1 ^ 3) * 16 + 2);
  EXPECT_EQ(*b.at(5, 17).address - *b.at(0, 0).address, 5 * 128 + (2 ^ 5) * 16 + 2);
}

TEST_F(Matrices, OfASparseProductLackTheElementsThatTheMetadataLeavesOut) {
  follow("h100", {"lessons/two-of-four", {"SPARSE=1", "ROUNDS=2", "METADATA=13"}});
  expect_sums_to_give_d();
  for (int k = 0; k < 32; ++k)
    EXPECT_EQ(product().matrices[MatrixOperation::kA].at(7, k).is_stored, k % 2 == 1);
}

TEST_F(Matrices, OfLdmatrixAreTheRowsThatTheLanesName) {
  follow("h100", {"lessons/ldmatrix", {"BLOCKS=1", "PITCH=144"}});
  const std::uint32_t base = *log.operations[0].matrices[0].at(0, 0).address / 1024 * 1024;
  for (const analysis::ViewedMatrix& matrix : log.operations[3].matrices) {
    for (const analysis::MatrixElement& element : matrix.elements) {
      const std::uint32_t offset = *element.address - base;
      ASSERT_EQ(element.bits, stored(0, offset / 144, offset % 144 / 2));
    }
    EXPECT_EQ(matrix.at(2, 5).lanes, 1U << 10);
  }
}

TEST(TileCopy, PairsEachLanesGlobalBytesWithItsSharedAddress) {
  const Json swizzled =
      ask("run", R"({"input": "lessons/gemm", "params": {"SWIZZLE": "1"}})")["tile_copy"];
  ASSERT_EQ(swizzled.size(), 32);
  for (const Json& step : swizzled) {
    for (const Json& lane : step["lanes"]) {
      const int row = lane[2];
      EXPECT_EQ((lane[4].get<int>() - 1024) % 8192,
                row * 128 + (lane[3].get<int>() / 16 ^ row % 8) * 16);
    }
  }
  // Its halves pass through registers, and are converted to floats.
  const Json converted =
      ask("run", R"({"input": "tiled", "params": {"M": "32", "N": "32", "K": "32"}})")["tile_copy"];
  ASSERT_EQ(converted.size(), 16);
  EXPECT_EQ(converted[0]["bytes"], Json({2, 4}));
  EXPECT_EQ(converted[0]["lanes"][17][2], 1);
  EXPECT_EQ(converted[0]["lanes"][17][3], 2);
}

TEST(Paths, HoldTheTextbooksTable) {
  const Json log =
      ask("paths", R"({"input": "lessons/textbook", "isa": "as-written"})")["paths"][0];
  EXPECT_EQ(log["stacks"][log["steps"][6][3].get<int>()],
            Json::parse(R"([["", "#12", 15, "reconverges"], ["#12", "#11", 8, "ready"],
                            ["#12", "#9", 7, "reconverges"], ["#9", "#8", 6, "ready"], ["#9", null, 1, "runs"]])"));
  EXPECT_EQ(log["code"]["6"][1], "textbook.ptx:23");
}

TEST(LabTimeline, IsOfTheSmThatRunsBlockZero) {
  const Json timeline = ask("run", R"({"input": "library",
      "params": {"M": "256", "N": "256", "K": "512", "CLUSTER": "1", "SPLITS": "4"}})")["timeline"];
  EXPECT_GT(timeline["sm"], 0);
  EXPECT_EQ(timeline["warps"][0]["block"], 0);
}

}  // namespace
}  // namespace hgemmsim

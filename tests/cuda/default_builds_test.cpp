// Builds that run under `hgemmsim exec`, and the libraries that a program's processes load.
#include "tests/cuda/whole_program.hpp"

namespace hgemmsim {
namespace {

class DefaultBuild : public WholeProgram {
 protected:
  void copy_project() const {
    std::filesystem::copy(source("tests/cuda/programs/project"), path(""));
  }
  bool has_program(const std::string& name) const {
    return start({"sh", "-c", "command -v " + name}).status == 0;
  }
};

TEST_F(DefaultBuild, MakeLinksTheSharedRuntime) {
  if (!has_program("make")) GTEST_SKIP() << "there is no make";
  copy_project();
  Words flags = {"", "-cudart static", "-Xcompiler=-fsanitize=address"};
  for (const std::string linker : {"gold", "lld", "mold"}) {
    if (has_program("ld." + linker)) flags.push_back("-Xcompiler=-fuse-ld=" + linker);
  }
  for (const std::string& flag : flags) {
    std::filesystem::remove(path("program"));
    const Outcome outcome = exec(
        {"--", "make", "-s", "run", "NVCC=" + find_tool("nvcc")->string(), "LINK_FLAGS=" + flag});
    EXPECT_EQ(outcome.status, 0) << flag << outcome.errors;
    EXPECT_EQ(outcome.output, "the square is 144\n") << flag;
  }
}

TEST_F(DefaultBuild, CMakeLinksTheSharedRuntime) {
  copy_project();
  const Outcome outcome =
      exec({"--", "sh", "-c",
            R"("$0" -B b -G "$1" -DCMAKE_CUDA_COMPILER="$2" -DCMAKE_CUDA_ARCHITECTURES=90 >&2 &&
          "$0" --build b >&2 && b/by_default && b/by_target)",
            CMAKE_PROGRAM, GENERATOR, *find_tool("nvcc")});
  EXPECT_EQ(outcome.status, 0) << outcome.errors;
  EXPECT_EQ(outcome.output, "the square is 144\nthe square is 144\n");
}

TEST_F(Cli, OnlyALinkerIsGivenTheSharedRuntime) {
  write_file(path("libcudart_static.a"), "static\n");
  write_file(path("libcudart.so.13"), "shared\n");
  EXPECT_EQ(output_of({"exec", "--", "cat", "libcudart_static.a"}), "static\n");
  EXPECT_EQ(
      output_of({"exec", "--", "bash", "-c", "read -r text < libcudart_static.a; echo $text"}),
      "static\n");
  EXPECT_EQ(output_of({"exec", "--", "bash", "-c",
                       "exec -a ld.bfd bash -c 'read -r text < libcudart_static.a; echo $text'"}),
            "shared\n");
}

TEST_F(Cli, ADescendantGetsTheShimsWhateverPathItNames) {
  const std::string script = R"(import ctypes, os
for name in ["/nowhere/libcudart.so.13.0.96", "libcuda.so", "libcuda.so.1", "./libcublas.so.13"]:
    ctypes.CDLL(name)
files = {line.split()[-1] for line in open("/proc/self/maps") if "/libcu" in line}
print(*sorted(os.path.relpath(file, os.path.dirname(file) + "/..") for file in files)))";
  write_file(path("libcublas.so.13"), "not a library");
  EXPECT_EQ(output_of({"exec", "--", "env", "-u", "LD_LIBRARY_PATH", "python3", "-c", script}),
            "hgemmsim/libcublas.so.13 hgemmsim/libcublasLt.so.13 hgemmsim/libcuda.so.1 "
            "hgemmsim/libcudart.so.13\n");
}

TEST_F(DefaultBuild, AProgramLinksWithEitherCublas) {
  write_file(path("version.cu"), R"(#include <cstdio>
extern "C" int cublasCreate_v2(void**);
int main() { void* handle; std::printf("%d\n", cublasCreate_v2(&handle)); })");
  EXPECT_EQ(exec({"--flag=-lcublas", "version.cu"}).output, "0\n");
  EXPECT_THAT(exec({"version.cu"}).errors, testing::HasSubstr("--flag=-lcublas"));
  const auto toolkit = std::filesystem::canonical(*find_tool("nvcc")).parent_path().parent_path();
  if (!std::filesystem::exists(toolkit / "lib64/libcublas.so")) return;
  const Outcome outcome = exec(
      {"--", "sh", "-c", R"(c++ -x c++ version.cu -L"$0" -lcublas && ./a.out)", toolkit / "lib64"});
  EXPECT_EQ(outcome.output, "0\n") << outcome.errors;
}

TEST_F(WholeProgram, AStaticCublasIsRefused) {
  const Outcome outcome = exec({"--flag=-lcublas_static", source("tests/cuda/programs/plain.cu")});
  EXPECT_EQ(outcome.status, 2);
  EXPECT_THAT(outcome.errors, testing::HasSubstr("only the shared cuBLAS"));
}

}  // namespace
}  // namespace hgemmsim

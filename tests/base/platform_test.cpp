#include <gmock/gmock.h>

#include <csignal>

#include "sim/base/elf_file.hpp"
#include "sim/base/platform/child_process.hpp"
#include "sim/base/platform/environment.hpp"
#include "sim/base/platform/files.hpp"
#include "sim/base/platform/memory.hpp"
#include "tests/expect_error.hpp"

namespace hgemmsim {
namespace {

ProcessExit exit_of_script(const std::string& script, const Descriptor* output = nullptr) {
  return ChildProcess(
             {.program = "/bin/sh", .arguments = {"sh", "-c", script}, .open_output = output})
      .wait();
}

TEST(ChildProcesses, ReportTheirStatusSignalAndProcessorTime) {
  EXPECT_EQ(exit_of_script("exit 3").code, 3);
  EXPECT_EQ(exit_of_script("kill -TERM $$").signal, SIGTERM);
  EXPECT_TRUE(exit_of_script("kill -KILL $$").was_killed());
  const ProcessExit busy = exit_of_script("i=0; while [ $i -lt 50000 ]; do i=$((i + 1)); done");
  EXPECT_TRUE(busy.succeeded());
  EXPECT_GT(busy.cpu_seconds, 0);
}

TEST(ChildProcesses, CanWriteToAFileInMemory) {
  const MemoryFile output;
  exit_of_script("echo one; echo two", &output.descriptor());
  EXPECT_EQ(output.contents(), "one\ntwo\n");
}

TEST(ChildProcesses, ThatCannotStartSayWhy) {
  EXPECT_EQ(
      message_of([] { ChildProcess({.program = "/no/such/file", .arguments = {"x"}}).wait(); }),
      "x: cannot start it: No such file or directory");
}

TEST(Elf, ReadsThisProgramAndRefusesItWhenCutShort) {
  const std::string bytes = read_file(kThisProgram);
  const std::optional<ElfFile> elf = read_elf(bytes);
  ASSERT_TRUE(elf);
  const auto symbols = std::ranges::find(elf->sections, ".dynsym", &ElfSection::name);
  ASSERT_NE(symbols, elf->sections.end());
  const ElfSection& strings = elf->sections.at(symbols->header.sh_link);
  std::vector<std::string_view> names;
  for (const Elf64_Sym& symbol : symbols->entries<Elf64_Sym>())
    names.push_back(strings.string_at(symbol.st_name).value());
  EXPECT_THAT(names, testing::Contains("execve"));
  EXPECT_FALSE(strings.string_at(strings.bytes.size()));
  for (const std::size_t length : {std::size_t{0}, sizeof(Elf64_Ehdr), elf->header.e_shoff + 1})
    EXPECT_FALSE(read_elf(std::string_view(bytes).substr(0, length))) << length;
}

}  // namespace
}  // namespace hgemmsim

// Every form of PTX's scalar arithmetic, on corner values, against the results of a real GPU.
#include <fmt/format.h>
#include <gtest/gtest.h>

#include <array>
#include <span>

#include "sim/base/platform/data_folder.hpp"
#include "sim/base/platform/files.hpp"
#include "sim/base/platform/sha256.hpp"
#include "sim/base/text.hpp"
#include "sim/config/load_config.hpp"
#include "sim/frontend/ptx/read_ptx.hpp"
#include "sim/frontend/sass/read_sass.hpp"
#include "sim/frontend/toolchain/toolkit.hpp"
#include "sim/functional/executor.hpp"

namespace hgemmsim {
namespace {

class InstructionForms : public testing::Test {
 protected:
  struct Form {
    std::string hash, statement;
  };

  InstructionForms() {
    const std::string record = read_text_file(folder_ / "hashes.txt");
    for (const std::string_view line : split(record, '\n')) {
      if (line.empty() || line.starts_with("version ")) continue;
      const std::size_t blank = line.find(' ');
      forms.push_back({std::string(line.substr(0, blank)), std::string(line.substr(blank + 1))});
    }
  }

  /// Kernel number i is called form_i.
  std::string module_of(std::span<const Form> some) const {
    const std::size_t entry = frame_.find(".visible");
    std::string ptx = frame_.substr(0, entry);
    for (std::size_t i = 0; i < some.size(); ++i) {
      std::string kernel = frame_.substr(entry);
      kernel.replace(kernel.find("NAME"), 4, fmt::format("form_{}", i));
      ptx += kernel.replace(kernel.find("STATEMENT"), 9, some[i].statement);
    }
    return ptx;
  }

  template <class Read>
  void expect_recorded_bits(const Form& form, Read read) const try {
    constexpr std::uint64_t kAddress = 0x1'0000'0000;
    const std::array addresses = {kAddress};
    const auto arguments = std::as_bytes(std::span(addresses));
    const Launch launch{{16}, {256}, 0, {arguments.begin(), arguments.end()}};
    std::string out(std::size_t{16} * 4096, '\0');
    const MemoryRegion region{"out", kAddress, out.size(),
                              reinterpret_cast<std::byte*>(out.data())};
    const Program program = read();
    run_untimed(*make_executor(program, launch, {region}, gpu, Values::all), 2);
    EXPECT_TRUE(sha256(out).starts_with(form.hash)) << "other bits: " << form.statement;
  } catch (const InputError& error) {
    ADD_FAILURE() << form.statement << ": " << error.what();
  }

  const GpuConfig gpu = load_gpu("h100");
  std::vector<Form> forms;

 private:
  const std::filesystem::path folder_ = data_folder() / "validate/instruction_forms";
  const std::string frame_ = read_text_file(folder_ / "frame.ptx");
};

TEST_F(InstructionForms, GiveTheBitsOfARealGpuFromPtx) {
  ASSERT_GT(forms.size(), 1500);
  for (const Form& form : forms) {
    expect_recorded_bits(form, [&] {
      return read_ptx(module_of({&form, 1}), "forms.ptx", "form_0", gpu, std::nullopt);
    });
  }
}

TEST_F(InstructionForms, GiveTheBitsOfARealGpuFromSass) {
  if (!tool_version("ptxas") || !tool_version("nvdisasm"))
    GTEST_SKIP() << "ptxas or nvdisasm is not installed";
  // The reader goes through the whole listing for each kernel, and nvdisasm is slow to start.
  constexpr std::size_t kFormsPerModule = 128;
  for (std::size_t first = 0; first < forms.size(); first += kFormsPerModule) {
    const auto some =
        std::span(forms).subspan(first, std::min(kFormsPerModule, forms.size() - first));
    const std::string sass =
        disassemble(assemble_ptx(module_of(some), "forms.ptx", {}, gpu.isa.target), "forms");
    for (std::size_t i = 0; i < some.size(); ++i) {
      expect_recorded_bits(
          some[i], [&] { return read_sass(sass, "forms.sass", fmt::format("form_{}", i), gpu); });
    }
  }
}

}  // namespace
}  // namespace hgemmsim

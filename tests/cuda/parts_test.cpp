#include <fmt/format.h>
#include <gmock/gmock.h>
#include <lz4.h>
#include <zstd.h>

#include <set>
#include <sstream>

#include "sim/base/platform/data_folder.hpp"
#include "sim/base/platform/files.hpp"
#include "sim/base/text.hpp"
#include "sim/cuda/calls/call.hpp"
#include "sim/cuda/executable.hpp"
#include "sim/functional/print_format.hpp"
#include "sim/report/figures.hpp"
#include "tests/expect_error.hpp"

namespace hgemmsim::cuda {
namespace {

template <class... Fields>
std::string packed_fields(Fields... fields) {
  std::string bytes;
  (bytes.append(reinterpret_cast<const char*>(&fields), sizeof fields), ...);
  return bytes;
}

/// With one entry, of PTX for compute_80.
std::string fat_binary_of(const std::string& payload, std::uint64_t flags, std::uint64_t expanded) {
  const std::string entry = packed_fields(1U, 64U, payload.size(), std::uint64_t{payload.size()},
                                          0U, 80U, 0UL, flags, 0UL, expanded) +
                            payload;
  return packed_fields(0xba55ed50U, 0x100001U, entry.size()) + entry;
}

TEST(FatBinary, ExpandsBothCompressions) {
  const std::string text = "abcabcabcabcabcabcabcabcabc!";
  std::string zstd(100, '\0');
  zstd.resize(ZSTD_compress(zstd.data(), zstd.size(), text.data(), text.size(), 1));
  std::string lz4(100, '\0');
  lz4.resize(LZ4_compress_default(text.data(), lz4.data(), text.size(), lz4.size()));
  for (const std::string& binary :
       {fat_binary_of(text + '\0', 0, 0), fat_binary_of(zstd, 0x8000, text.size()),
        fat_binary_of(lz4, 0x2000, text.size())}) {
    const std::vector<CodeImage> images = unpack_images(binary);
    ASSERT_EQ(images.size(), 1);
    EXPECT_EQ(images[0].bytes, text);
    EXPECT_EQ(images[0].target(), "compute_80");
    EXPECT_EQ(image_bytes(binary), binary.size());
    for (std::size_t length = 0; length < binary.size(); ++length)
      EXPECT_THROW(unpack_images(binary.substr(0, length)), InputError);
  }
  const IsaConfig older{"sm_75"};
  EXPECT_EQ(unpack_images(fat_binary_of(zstd, 0x8000, text.size()), &older).at(0).bytes, "");
  EXPECT_THROW(unpack_images(fat_binary_of(lz4, 0x2000, 500)), InputError);
  EXPECT_THROW(unpack_images(fat_binary_of(lz4, 0x8000, text.size())), InputError);
}

TEST(FatBinary, TheNewestImageThatRunsIsChosen) {
  const std::vector<CodeImage> images = {{Isa::sass, 80}, {Isa::sass, 86},
                                         {Isa::sass, 90}, {Isa::sass, 90, true},
                                         {Isa::ptx, 75},  {Isa::ptx, 90, true}};
  const auto choice = [&](Isa isa, const std::string& target) {
    const CodeImage* image = choose_image(images, isa, {target});
    return image == nullptr ? "none" : image->target();
  };
  EXPECT_EQ(choice(Isa::sass, "sm_80"), "sm_80");
  EXPECT_EQ(choice(Isa::sass, "sm_89"), "sm_86");
  EXPECT_EQ(choice(Isa::sass, "sm_90a"), "sm_90a");
  EXPECT_EQ(choice(Isa::sass, "sm_75"), "none");
  EXPECT_EQ(choice(Isa::sass, "compute_80"), "none");
  EXPECT_EQ(choice(Isa::ptx, "sm_89"), "compute_75");
  EXPECT_EQ(choice(Isa::ptx, "sm_90a"), "compute_90a");
}

TEST(CallTable, EveryHandlerIsExportedAndDocumented) {
  std::set<std::string> exported;
  for (const char* list : {"driver-functions.txt", "runtime-functions.txt"}) {
    std::istringstream names(read_file(data_folder() / "sim/cuda/shim" / list));
    for (std::string name; names >> name;) {
      EXPECT_LT(name.size(), CallMessage{}.function.size());
      exported.insert(name);
    }
  }
  std::string documented;
  for (const auto& [name, entry] : call_table().entries()) {
    EXPECT_TRUE(exported.contains(std::string(name))) << name;
    if (name.starts_with("cu"))
      documented += fmt::format("{}`{}`", documented.empty() ? "" : " ", name);
  }
  // HGEMMSIM_UPDATE_GOLDEN=1 rewrites the list.
  const auto path = data_folder() / "docs/cuda-calls.md";
  const std::string page = read_text_file(path);
  const std::string start = page.substr(0, page.find("test.\n\n") + 7);
  std::string list;
  const std::string wrapped = hanging_row("", documented, 1, 100);
  for (const std::string_view line : split(trim(wrapped), '\n')) list += std::string(line) + '\n';
  if (std::getenv("HGEMMSIM_UPDATE_GOLDEN") != nullptr) return write_file(path, start + list);
  EXPECT_EQ(page, start + list);
}

TEST(Linkage, WhatCannotBeServedSaysWhatToDo) {
  const auto refusal = [](const Linkage& linkage) {
    return message_of([&] { require_servable(linkage, "gemm"); });
  };
  EXPECT_THAT(refusal({{"libc.so.6"}, true}), testing::HasSubstr("nvcc -cudart shared"));
  EXPECT_THAT(refusal({{"libcudart.so.13", "libcudnn.so.9"}}),
              testing::HasSubstr("libcudnn.so.9. Of NVIDIA's closed libraries"));
  for (const std::string old : {"libcudart.so.12", "libcublas.so.12", "libcublasLt.so.11"})
    EXPECT_THAT(refusal({{old}}), testing::HasSubstr(old + ". Build it with CUDA 13"));
  require_servable({{"libcudart.so.13", "libcublas.so.13", "libcublasLt.so.13"}, true}, "gemm");
  require_servable({}, "script.sh");
}

TEST(LaunchNames, AreShortAndSafeForFiles) {
  EXPECT_EQ(short_kernel_name("_Z5scaleILi4EEvPf"), "scale<4>");
  EXPECT_EQ(launch_name(3, "_Z5scaleILi4EEvPf"), "0003-scale");
  EXPECT_EQ(launch_name(12345, "../a b"), "12345-ab");
  EXPECT_EQ(short_kernel_name("_ZN7cutlass6KernelI" + std::string(2000, 'P')),
            "cutlass::Kernel<...>");
  // at::native::vectorized_elementwise_kernel<8, at::native::CUDAFunctor_add<c10::Half>, ...>
  const std::string add =
      "_ZN2at6native29vectorized_elementwise_kernelILi8ENS0_15CUDAFunctor_addIN3c104HalfEEESt5array"
      "IPcLm3EEEEviT0_T1_";
  EXPECT_EQ(short_kernel_name(add), "vectorized_elementwise_kernel<CUDAFunctor_add, Half>");
  EXPECT_EQ(launch_name(1, add), "0001-vectorized_elementwise_kernel");
}

TEST(DevicePrintf, ReadsEachArgumentAtItsAlignment) {
  struct Values : functional::PrintMemory {
    std::uint64_t number(std::uint64_t address, int bytes) const override {
      std::uint64_t value = 0;
      std::memcpy(&value, &data.at(address), bytes);
      return value;
    }
    std::string text(std::uint64_t /*address*/) const override { return "text"; }
    std::string data = packed_fields(-1, 0, 2.5, 4, 0x1ff, -2L, 1L);
  };
  const functional::PrintFormat format("%u %.2f %*hhx %lld %.2s 100%% %n %");
  EXPECT_EQ(format.fill(Values(), 0), "4294967295 2.50   ff -2 te 100% %n %");
  EXPECT_EQ(format.arguments(), 6);
}

}  // namespace
}  // namespace hgemmsim::cuda

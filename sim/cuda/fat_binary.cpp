#include "sim/cuda/fat_binary.hpp"

#include <fmt/format.h>
#include <lz4.h>
#include <zstd.h>

#include <algorithm>
#include <charconv>
#include <cstring>
#include <limits>

#include "sim/base/elf_file.hpp"
#include "sim/base/error.hpp"

namespace hgemmsim::cuda {
namespace {

constexpr std::string_view kFatMagic = "\x50\xed\x55\xba";
constexpr std::uint64_t kLargestImage = std::numeric_limits<int>::max();

/// The headers of a fat binary and of each of its entries.
struct FatHeader {
  std::uint32_t magic;
  std::uint16_t version, header_bytes;
  std::uint64_t payload_bytes;
};
struct FatEntry {
  static constexpr std::uint16_t kPtx = 1, kCubin = 2;
  static constexpr std::uint64_t kLz4 = 0x2000, kZstd = 0x8000, kSpecific = 0x10'0000;

  std::uint16_t kind, version;
  std::uint32_t header_bytes;
  std::uint64_t payload_bytes;
  std::uint32_t compressed_bytes, unused_1, code_version, target;
  std::uint64_t unused_2, flags, unused_3, uncompressed_bytes;
};

void require_sound(bool sound) {
  if (!sound) throw InputError("the program's GPU code is damaged, or in an unknown format");
}

std::string_view take_bytes(std::string_view& bytes, std::uint64_t count) {
  require_sound(count <= bytes.size());
  const std::string_view taken = bytes.substr(0, count);
  bytes.remove_prefix(count);
  return taken;
}

template <class Record>
Record required_record(const std::optional<Record>& record) {
  require_sound(record.has_value());
  return *record;
}

std::string expand(const FatEntry& entry, std::string_view payload) {
  if ((entry.flags & (FatEntry::kLz4 | FatEntry::kZstd)) == 0) return std::string(payload);
  require_sound(entry.uncompressed_bytes <= kLargestImage &&
                entry.compressed_bytes <= kLargestImage);
  payload = take_bytes(payload, entry.compressed_bytes);
  std::string output(entry.uncompressed_bytes, '\0');
  const std::size_t size =
      (entry.flags & FatEntry::kLz4) != 0
          ? LZ4_decompress_safe_partial(payload.data(), output.data(), payload.size(),
                                        output.size(), output.size())
          : ZSTD_decompress(output.data(), output.size(), payload.data(), payload.size());
  require_sound(size == output.size());
  return output;
}

std::vector<CodeImage> unpack_fat_binary(std::string_view bytes, const IsaConfig* gpu) {
  const auto header = required_record(read_record<FatHeader>(bytes));
  take_bytes(bytes, header.header_bytes);
  bytes = take_bytes(bytes, header.payload_bytes);
  std::vector<CodeImage> images;
  while (!bytes.empty()) {
    const auto entry = required_record(read_record<FatEntry>(bytes));
    require_sound(entry.header_bytes >= sizeof entry);
    take_bytes(bytes, entry.header_bytes);
    const std::string_view payload = take_bytes(bytes, entry.payload_bytes);
    if (entry.kind != FatEntry::kPtx && entry.kind != FatEntry::kCubin) continue;
    CodeImage& image = images.emplace_back(
        CodeImage{entry.kind == FatEntry::kPtx ? Isa::ptx : Isa::sass,
                  static_cast<int>(entry.target), (entry.flags & FatEntry::kSpecific) != 0});
    if (gpu != nullptr && !image.runs_on(*gpu)) continue;
    image.bytes = expand(entry, payload);
    if (image.isa == Isa::ptx) image.bytes.resize(std::strlen(image.bytes.c_str()));
  }
  return images;
}

/// Describes a bare cubin. The SASS reader checks whether its target is architecture-specific.
CodeImage describe_cubin(std::string_view cubin) {
  constexpr int kFirstAbiOfCuda13 = 8;
  const auto header = required_record(read_elf_header(cubin));
  const int shift = header.e_ident[EI_ABIVERSION] >= kFirstAbiOfCuda13 ? 8 : 0;
  return {Isa::sass, static_cast<int>(header.e_flags >> shift & 0xff), false, std::string(cubin)};
}

CodeImage describe_ptx(std::string_view text) {
  CodeImage image{.isa = Isa::ptx, .bytes = std::string(text)};
  const std::size_t at = text.find("sm_", text.find(".target"));
  require_sound(at != std::string_view::npos);
  const char* end = text.data() + text.size();
  const char* after = std::from_chars(text.data() + at + 3, end, image.version).ptr;
  image.specific = after != end && *after == 'a';
  return image;
}

}  // namespace

std::string CodeImage::target() const {
  return fmt::format("{}_{}{}", isa == Isa::sass ? "sm" : "compute", version, specific ? "a" : "");
}

bool CodeImage::runs_on(const IsaConfig& gpu) const {
  const int own = gpu.version();
  if (isa == Isa::sass && (!gpu.takes_sass() || version / 10 != own / 10)) return false;
  return specific ? version == own : version <= own;
}

bool is_binary_image(std::string_view first_four_bytes) {
  return first_four_bytes.starts_with(kFatMagic) || first_four_bytes.starts_with(ELFMAG);
}

std::size_t image_bytes(std::string_view header) {
  if (header.starts_with(kFatMagic)) {
    const auto fat = required_record(read_record<FatHeader>(header));
    return fat.header_bytes + fat.payload_bytes;
  }
  const auto elf = required_record(read_elf_header(header));
  return std::max(elf.e_shoff + elf.e_shnum * elf.e_shentsize,
                  elf.e_phoff + elf.e_phnum * elf.e_phentsize);
}

std::vector<CodeImage> unpack_images(std::string_view bytes, const IsaConfig* gpu) {
  if (bytes.starts_with(kFatMagic)) return unpack_fat_binary(bytes, gpu);
  return {bytes.starts_with(ELFMAG) ? describe_cubin(bytes) : describe_ptx(bytes)};
}

const CodeImage* choose_image(const std::vector<CodeImage>& images, Isa isa, const IsaConfig& gpu) {
  const CodeImage* best = nullptr;
  for (const CodeImage& image : images) {
    if (image.isa != isa || !image.runs_on(gpu)) continue;
    if (best == nullptr ||
        std::pair(image.version, image.specific) > std::pair(best->version, best->specific))
      best = &image;
  }
  return best;
}

}  // namespace hgemmsim::cuda

#include "sim/workload/npy.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "sim/base/platform/files.hpp"
#include "sim/base/text.hpp"

namespace hgemmsim {
namespace {

constexpr std::string_view kNpyMagic = "\x93NUMPY";
constexpr std::size_t kLongestNpyHeader = 1 << 16;

struct NpyHeader {
  std::string_view type;
  bool column_major = false;
  std::vector<std::uint64_t> shape;
  std::size_t bytes = 0;
};

/// What follows `'key':` in the header's dictionary, up to the first of `ends`.
std::string_view npy_field(std::string_view dictionary, std::string_view key,
                           std::string_view ends) {
  const std::size_t colon = dictionary.find(':', dictionary.find(key));
  const std::size_t first = dictionary.find_first_not_of(": '\"(", colon);
  if (first == std::string_view::npos) return {};
  return dictionary.substr(first, dictionary.find_first_of(ends, first) - first);
}

NpyHeader read_npy_header(std::string_view file, const Location& where) {
  if (!file.starts_with(kNpyMagic) || file.size() < 12)
    throw InputError(where, "this is not a .npy file");
  const std::size_t length_bytes = file[6] == 1 ? 2 : 4;
  std::uint32_t length = 0;
  std::memcpy(&length, &file[8], length_bytes);
  const std::string_view dictionary = file.substr(8 + length_bytes, length);
  NpyHeader header{.type = npy_field(dictionary, "descr", "'\""),
                   .column_major = npy_field(dictionary, "fortran_order", ",} ") == "True",
                   .bytes = 8 + length_bytes + length};
  if (header.bytes > file.size() || header.type.empty())
    throw InputError(where, "the .npy header is damaged");
  for (const std::string_view extent : split(npy_field(dictionary, "shape", ")"), ','))
    if (!extent.empty()) header.shape.push_back(parse_integer(extent).value_or(0));
  return header;
}

void copy_from_column_major(const char* from, const BufferSpec& buffer, std::byte* to) {
  const int bytes = element_traits(buffer.type).bytes;
  const std::uint64_t elements = buffer.elements();
  for (std::uint64_t source = 0; source < elements; ++source) {
    std::uint64_t target = 0;
    std::uint64_t rest = source;
    for (const std::uint64_t extent : buffer.shape) {
      target = target * extent + rest % extent;
      rest /= extent;
    }
    std::memcpy(to + target * bytes, from + source * bytes, bytes);
  }
}

}  // namespace

void read_npy(const BufferSpec& buffer, std::span<std::byte> data) {
  const Location where{buffer.file};
  const ElementTraits& traits = element_traits(buffer.type);
  const std::string file =
      read_file(buffer.file, std::max(data.size() + kLongestNpyHeader, kDefaultFileLimit));
  const NpyHeader header = read_npy_header(file, where);
  // Packages that add bf16 and 8-bit floats to NumPy save them as opaque bytes, or e5m2 as "f1".
  const bool holds_bits = traits.precision != 0 && traits.numpy[1] == 'u';
  const bool is_opaque =
      holds_bits && (header.type.substr(1) == fmt::format("V{}", traits.bytes) ||
                     (buffer.type == ElementType::e5m2 && header.type.substr(1) == "f1"));
  if (header.type.substr(1) != traits.numpy.substr(1) && !is_opaque) {
    throw InputError(where, fmt::format("its type is '{}', but {} is {}, which is '{}'",
                                        header.type, buffer.name, traits.name, traits.numpy));
  }
  if (header.shape != buffer.shape) {
    throw InputError(where,
                     fmt::format("its shape is [{}], but {} is [{}]", fmt::join(header.shape, ", "),
                                 buffer.name, fmt::join(buffer.shape, ", ")));
  }
  if (file.size() - header.bytes != data.size()) {
    throw InputError(where, fmt::format("it holds {} bytes of data, but its shape needs {}",
                                        file.size() - header.bytes, data.size()));
  }
  if (header.column_major)
    copy_from_column_major(&file[header.bytes], buffer, data.data());
  else
    std::memcpy(data.data(), &file[header.bytes], data.size());
  if (header.type[0] == '>') {
    for (std::size_t at = 0; at < data.size(); at += traits.bytes)
      std::ranges::reverse(data.subspan(at, traits.bytes));
  }
}

void write_npy(const std::filesystem::path& path, const BufferSpec& buffer,
               std::span<const std::byte> data) {
  constexpr std::size_t kPreambleBytes = 10;
  std::string dictionary =
      fmt::format("{{'descr': '{}', 'fortran_order': False, 'shape': ({},), }}",
                  element_traits(buffer.type).numpy, fmt::join(buffer.shape, ", "));
  const auto length =
      round_up<std::size_t>(kPreambleBytes + dictionary.size() + 1, 64) - kPreambleBytes;
  dictionary.resize(length - 1, ' ');
  OutputFile file(path);
  file.write(kNpyMagic);
  file.write(std::string{1, 0, static_cast<char>(length), static_cast<char>(length >> 8)});
  file.write(dictionary + "\n");
  file.write({reinterpret_cast<const char*>(data.data()), data.size()});
  file.commit();
}

}  // namespace hgemmsim

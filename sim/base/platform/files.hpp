#pragma once

#include <cstddef>
#include <cstdio>
#include <filesystem>
#include <string>
#include <string_view>

namespace hgemmsim {

constexpr std::size_t kDefaultFileLimit = std::size_t{256} << 20;

/// The file's bytes. Throws InputError if it cannot be read or is larger than `limit`.
std::string read_file(const std::filesystem::path& path, std::size_t limit = kDefaultFileLimit);

/// The file as UTF-8 with "\n" line ends, however it was saved: with CRLF or CR, a byte-order
/// mark, no-break spaces, or as UTF-16.
std::string read_text_file(const std::filesystem::path& path,
                           std::size_t limit = kDefaultFileLimit);

/// As read_text_file(), for bytes in memory. `path` names them in an InputError.
std::string decode_text(std::string text, const std::filesystem::path& path);

/// A file that appears whole on commit(), or not at all. A device or a pipe is written directly.
/// Every failure throws InputError.
class OutputFile {
 public:
  explicit OutputFile(std::filesystem::path path);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  void write(std::string_view bytes);
  void commit();

 private:
  [[noreturn]] void fail() const;

  std::filesystem::path path_;
  std::filesystem::path draft_;  ///< The temporary name; empty if `path_` is written directly.
  bool is_unnamed_ = false;      ///< The file has no name at all before commit().
  std::FILE* file_ = nullptr;
};

/// Writes `bytes` whole or not at all.
void write_file(const std::filesystem::path& path, std::string_view bytes);

/// A new folder under the system's temporary folder, removed with its contents on destruction.
class ScratchFolder {
 public:
  ScratchFolder();
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder();

  const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

}  // namespace hgemmsim

#include "sim/base/platform/files.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <iconv.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstring>
#include <memory>
#include <random>
#include <utility>

#include "sim/base/error.hpp"

namespace hgemmsim {
namespace {

namespace fs = std::filesystem;

std::string utf16_to_utf8(std::string bytes, const fs::path& path) {
  std::string text(2 * bytes.size(), '\0');
  char* from = bytes.data();
  char* to = text.data();
  std::size_t from_left = bytes.size();
  std::size_t to_left = text.size();
  iconv_t converter = iconv_open("UTF-8", "UTF-16");
  iconv(converter, &from, &from_left, &to, &to_left);
  iconv_close(converter);
  if (from_left != 0) throw InputError({path}, "the file starts as UTF-16 but is not valid UTF-16");
  text.resize(text.size() - to_left);
  return text;
}

std::string with_plain_white_space(std::string_view text) {
  // Line ends; no-break, narrow and thin spaces; the zero-width space and the byte-order mark.
  constexpr auto kOddSpaces =
      std::to_array<std::pair<std::string_view, std::string_view>>({{"\r\n", "\n"},
                                                                    {"\r", "\n"},
                                                                    {"\u00A0", " "},
                                                                    {"\u202F", " "},
                                                                    {"\u2009", " "},
                                                                    {"\u200B", ""},
                                                                    {"\uFEFF", ""}});
  const auto may_be_odd = [](char letter) { return letter == '\r' || (letter & 0x80) != 0; };
  std::string plain;
  plain.reserve(text.size());
  while (true) {
    const std::size_t usual = std::ranges::find_if(text, may_be_odd) - text.begin();
    plain += text.substr(0, usual);
    text.remove_prefix(usual);
    if (text.empty()) return plain;
    const auto odd = std::ranges::find_if(
        kOddSpaces, [&](const auto& one) { return text.starts_with(one.first); });
    const bool is_space = odd != kOddSpaces.end();
    plain += is_space ? odd->second : text.substr(0, 1);
    text.remove_prefix(is_space ? odd->first.size() : 1);
  }
}

/// Opens an unnamed file in the folder, which vanishes however the process ends. Returns null if
/// the file system does not support that.
std::FILE* open_unnamed(const fs::path& folder) {
  const int descriptor =
      open(folder.empty() ? "." : folder.c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666);
  return descriptor >= 0 ? fdopen(descriptor, "wb") : nullptr;
}

bool give_name(std::FILE* unnamed, const fs::path& name) {
  const std::string link = fmt::format("/proc/self/fd/{}", fileno(unnamed));
  return linkat(AT_FDCWD, link.c_str(), AT_FDCWD, name.c_str(), AT_SYMLINK_FOLLOW) == 0;
}

}  // namespace

std::string read_file(const fs::path& path, std::size_t limit) {
  const auto close = [](std::FILE* file) { std::fclose(file); };
  const std::unique_ptr<std::FILE, decltype(close)> file(std::fopen(path.c_str(), "rb"), close);
  const auto require_within_limit = [&](std::uintmax_t bytes) {
    if (bytes <= limit) return;
    const bool in_mib = limit >> 20 != 0;
    throw InputError({path}, fmt::format("the file is over the limit of {} {}",
                                         limit >> (in_mib ? 20 : 10), in_mib ? "MiB" : "KiB"));
  };
  if (struct stat status{};
      file != nullptr && fstat(fileno(file.get()), &status) == 0 && S_ISREG(status.st_mode))
    require_within_limit(status.st_size);
  std::string bytes;
  std::array<char, 1 << 16> block;
  while (file != nullptr && std::ferror(file.get()) == 0) {
    if (std::feof(file.get()) != 0) return bytes;
    bytes.append(block.data(), std::fread(block.data(), 1, block.size(), file.get()));
    require_within_limit(bytes.size());
  }
  throw InputError({path}, fmt::format("cannot read it: {}", std::strerror(errno)));
}

std::string read_text_file(const fs::path& path, std::size_t limit) {
  return decode_text(read_file(path, limit), path);
}

std::string decode_text(std::string text, const fs::path& path) {
  // Windows PowerShell redirects output as UTF-16, and DOS tools end a file with Ctrl-Z.
  if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF"))
    text = utf16_to_utf8(std::move(text), path);
  while (text.ends_with('\0') || text.ends_with('\x1A')) text.pop_back();
  if (text.find('\0') != std::string::npos) throw InputError({path}, "this is not a text file");
  return with_plain_white_space(text);
}

OutputFile::OutputFile(fs::path path) : path_(std::move(path)) {
  constexpr int kMaxLinks = 40;
  std::error_code ignored;
  if (!fs::exists(path_, ignored) || fs::is_regular_file(path_, ignored)) {
    for (int links = 0; links < kMaxLinks && fs::is_symlink(path_, ignored); ++links)
      path_ = path_.parent_path() / fs::read_symlink(path_, ignored);
    // Processes on several machines may share a folder, and have the same process ID.
    draft_ = path_.parent_path() /
             fmt::format(".hgemmsim-{}-{:x}.part", getpid(), std::random_device()());
    file_ = open_unnamed(path_.parent_path());
  }
  is_unnamed_ = file_ != nullptr;
  if (!is_unnamed_) file_ = std::fopen((draft_.empty() ? path_ : draft_).c_str(), "wb");
  if (file_ == nullptr) fail();
  if (struct stat old{}; !draft_.empty() && stat(path_.c_str(), &old) == 0)
    fchmod(fileno(file_), old.st_mode & (S_IRWXU | S_IRWXG | S_IRWXO));
}

OutputFile::~OutputFile() {
  if (file_ != nullptr) std::fclose(file_);
  std::error_code ignored;
  if (!draft_.empty()) fs::remove(draft_, ignored);
}

void OutputFile::write(std::string_view bytes) {
  if (std::fwrite(bytes.data(), 1, bytes.size(), file_) != bytes.size()) fail();
}

void OutputFile::commit() {
  if (std::fflush(file_) != 0 || (is_unnamed_ && !give_name(file_, draft_))) fail();
  if (std::fclose(std::exchange(file_, nullptr)) != 0) fail();
  if (!draft_.empty() && std::rename(draft_.c_str(), path_.c_str()) != 0) fail();
  draft_.clear();
}

void OutputFile::fail() const {
  throw InputError({path_}, fmt::format("cannot write it: {}", std::strerror(errno)));
}

void write_file(const fs::path& path, std::string_view bytes) {
  OutputFile file(path);
  file.write(bytes);
  file.commit();
}

ScratchFolder::ScratchFolder() {
  std::error_code ignored;
  std::string name = fs::temp_directory_path(ignored) / "hgemmsim-XXXXXX";
  if (mkdtemp(name.data()) == nullptr)
    throw InputError({name}, fmt::format("cannot make a folder: {}", std::strerror(errno)));
  path_ = name;
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

}  // namespace hgemmsim

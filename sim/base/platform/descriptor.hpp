#pragma once

#include <cstdint>
#include <filesystem>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

namespace hgemmsim {

/// Owns a file descriptor, and closes it on destruction.
class Descriptor {
 public:
  /// Takes the result of a system call. If it is negative, throws InputError with the text
  /// "cannot PURPOSE: " and the description of errno.
  Descriptor(int number, std::string_view purpose);
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  ~Descriptor();

  int number() const { return number_; }

  /// Fills `bytes` from a position in the file. Returns false if the file ends first. Threads may
  /// call this concurrently.
  bool read_at(std::uint64_t offset, std::span<char> bytes) const;

 private:
  int number_;
};

/// A regular file, open for reading.
struct InputFile {
  /// Throws InputError if the file cannot be opened.
  static InputFile open(const std::filesystem::path& path);

  Descriptor descriptor;
  std::uint64_t size = 0;
};

/// Waits until a descriptor has input or has been closed by its peer, and says which ones have. A
/// negative timeout means no limit.
std::vector<bool> wait_for_input(std::span<const Descriptor* const> descriptors, int timeout_ms);

}  // namespace hgemmsim

#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>

#include "sim/base/platform/descriptor.hpp"

// Memory mappings. Each function that maps returns null if the operating system refuses.
namespace hgemmsim {

struct Unmap {
  std::size_t bytes = 0;
  void operator()(std::byte* data) const;
};
using MappedMemory = std::unique_ptr<std::byte, Unmap>;

struct MapOptions {
  /// Most pages will stay untouched, so the size may exceed the host's memory.
  bool sparse = false;
  bool huge_pages = false;
};

/// Private memory that reads as zero. A page takes physical memory only once it is written.
MappedMemory map_zeroed(std::uint64_t bytes, MapOptions options);

/// Asks for huge pages for the process's heap, which saves most page faults and TLB misses. It
/// changes the allocator's settings, so only a program's main() may call it, before any thread
/// starts.
void use_huge_pages_for_heap();

/// The whole file, read-only.
MappedMemory map_file(const InputFile& file);

/// An unnamed file in memory, which can be shared with another process.
class MemoryFile {
 public:
  /// Throws InputError.
  MemoryFile();

  const Descriptor& descriptor() const { return descriptor_; }
  /// Sets the file's size, and maps it for reading and writing.
  MappedMemory resize_and_map(std::size_t bytes) const;
  std::string contents() const;

 private:
  Descriptor descriptor_;
};

}  // namespace hgemmsim

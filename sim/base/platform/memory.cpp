#include "sim/base/platform/memory.hpp"

#include <malloc.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdlib>

namespace hgemmsim {
namespace {

MappedMemory map_pages(std::size_t bytes, int protection, int flags, int file) {
  void* data = mmap(nullptr, bytes, protection, flags, file, 0);
  if (data == MAP_FAILED) return nullptr;  // NOLINT(*-int-to-ptr)
  return {static_cast<std::byte*>(data), Unmap{bytes}};
}

}  // namespace

void Unmap::operator()(std::byte* data) const { munmap(data, bytes); }

MappedMemory map_zeroed(std::uint64_t bytes, MapOptions options) {
  const int flags = MAP_PRIVATE | MAP_ANONYMOUS | (options.sparse ? MAP_NORESERVE : 0);
  MappedMemory memory = map_pages(bytes, PROT_READ | PROT_WRITE, flags, -1);
  if (memory != nullptr && options.huge_pages) madvise(memory.get(), bytes, MADV_HUGEPAGE);
  return memory;
}

void use_huge_pages_for_heap() {
  // All threads use the main arena, and it grows once, by as much as a large run needs.
  constexpr int kHeapBytes = 192 << 20;
  constexpr int kMaxHeapBlock = 16 << 20;
  mallopt(M_ARENA_MAX, 1);
  mallopt(M_MMAP_THRESHOLD, kMaxHeapBlock);
  mallopt(M_TRIM_THRESHOLD, 2 * kHeapBytes);
  mallopt(M_TOP_PAD, kHeapBytes);
  auto* const start = static_cast<std::byte*>(sbrk(0));
  void* volatile block = std::malloc(kMaxHeapBlock / 2);  // NOLINT(*-no-malloc)
  std::free(block);                                       // NOLINT(*-no-malloc)
  mallopt(M_TOP_PAD, kMaxHeapBlock);
  madvise(start, static_cast<std::byte*>(sbrk(0)) - start, MADV_HUGEPAGE);
}

MappedMemory map_file(const InputFile& file) {
  return map_pages(file.size, PROT_READ, MAP_PRIVATE, file.descriptor.number());
}

MemoryFile::MemoryFile()
    : descriptor_(memfd_create("hgemmsim", MFD_CLOEXEC), "make memory to share") {}

MappedMemory MemoryFile::resize_and_map(std::size_t bytes) const {
  if (ftruncate(descriptor_.number(), bytes) != 0) return nullptr;
  return map_pages(bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_NORESERVE, descriptor_.number());
}

std::string MemoryFile::contents() const {
  struct stat status {};
  fstat(descriptor_.number(), &status);
  std::string bytes(status.st_size, '\0');
  return descriptor_.read_at(0, bytes) ? bytes : "";
}

}  // namespace hgemmsim

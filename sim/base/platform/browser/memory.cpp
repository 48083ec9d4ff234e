// WebAssembly has no virtual memory, so a mapping is an allocation, and takes its whole size.
#include "sim/base/platform/memory.hpp"

#include <algorithm>
#include <new>

namespace hgemmsim {
namespace {

constexpr std::align_val_t kPageAlignment{4096};

}  // namespace

void Unmap::operator()(std::byte* data) const { operator delete(data, kPageAlignment); }

MappedMemory map_zeroed(std::uint64_t bytes, MapOptions /*options*/) {
  if (bytes > PTRDIFF_MAX) return nullptr;
  auto* data = static_cast<std::byte*>(operator new(bytes, kPageAlignment, std::nothrow));
  if (data != nullptr) std::fill_n(data, bytes, std::byte{0});
  return {data, Unmap{static_cast<std::size_t>(bytes)}};
}

MappedMemory map_file(const InputFile& file) {
  MappedMemory memory = map_zeroed(file.size, {});
  if (memory == nullptr) return nullptr;
  const std::span bytes(reinterpret_cast<char*>(memory.get()), file.size);
  return file.descriptor.read_at(0, bytes) ? std::move(memory) : nullptr;
}

}  // namespace hgemmsim

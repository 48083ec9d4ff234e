#include "sim/workload/buffers.hpp"

#include <fmt/format.h>

#include <cstring>
#include <utility>

#include "sim/base/platform/files.hpp"
#include "sim/base/platform/host.hpp"
#include "sim/base/platform/sha256.hpp"
#include "sim/base/text.hpp"
#include "sim/workload/npy.hpp"
#include "sim/workload/read_buffers.hpp"

namespace hgemmsim {
namespace {

[[noreturn]] void refuse_memory(const Location& where, std::uint64_t bytes) {
  throw InputError(where, fmt::format("this machine cannot hold {} MiB of buffers; --timing-only "
                                      "usually needs none",
                                      with_commas(bytes >> 20)));
}

std::string_view as_text(std::span<const std::byte> bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

}  // namespace

Buffer::Buffer(BufferSpec spec, bool sparse)
    : spec_(std::move(spec)),
      data_(map_zeroed(spec_.bytes(), {.sparse = sparse, .huge_pages = true})) {
  if (data_ == nullptr) refuse_memory(spec_.where, spec_.bytes());
}

Buffer Buffer::reserve(BufferSpec spec) { return {std::move(spec), /*sparse=*/true}; }

Buffer::Buffer(BufferSpec spec) : Buffer(std::move(spec), /*sparse=*/false) {
  if (spec_.init != BufferSpec::Init::zero) reset();
}

void Buffer::reset() {
  switch (spec_.init) {
    case BufferSpec::Init::zero:
      std::memset(data_.get(), 0, spec_.bytes());
      return;
    case BufferSpec::Init::random:
      return fill_random(spec_.type, spec_.seed, bytes());
    case BufferSpec::Init::file:
      return read_npy(spec_, bytes());
    case BufferSpec::Init::memory:
      std::memcpy(data_.get(), spec_.contents.data(), spec_.bytes());
      return;
  }
}

std::string Buffer::hash() const { return sha256(as_text(bytes())); }

void Buffer::dump(const std::filesystem::path& path) const {
  if (to_lower(path.extension().string()) == ".npy")
    write_npy(path, spec_, bytes());
  else
    write_file(path, as_text(bytes()));
}

void require_host_memory(const Workload& workload, std::uint64_t bytes) {
  if (bytes > physical_memory_bytes()) refuse_memory({workload.file}, bytes);
}

std::vector<Buffer> make_buffers(const Workload& workload) {
  std::uint64_t total = 0;
  for (const BufferSpec& spec : workload.buffers) total += spec.bytes();
  require_host_memory(workload, total);
  return {workload.buffers.begin(), workload.buffers.end()};
}

std::vector<MemoryRegion> memory_regions(std::vector<Buffer>& buffers) {
  std::vector<MemoryRegion> regions;
  for (Buffer& buffer : buffers) {
    const BufferSpec& spec = buffer.spec();
    regions.push_back({spec.name, spec.address, spec.bytes(), buffer.bytes().data()});
  }
  return regions;
}

std::vector<MemoryRegion> memory_regions_without_data(const Workload& workload) {
  std::vector<MemoryRegion> regions;
  regions.reserve(workload.buffers.size());
  for (const BufferSpec& spec : workload.buffers)
    regions.push_back({spec.name, spec.address, spec.bytes()});
  return regions;
}

DumpRequest parse_dump_request(const Workload& workload, std::string_view text) {
  const Location where{fmt::format("--dump {}", text)};
  const std::size_t equals = text.find('=');
  if (equals == std::string_view::npos || equals + 1 == text.size())
    throw InputError(where, "expected BUFFER=FILE");
  return {find_buffer(workload.buffers, trim(text.substr(0, equals)), where),
          text.substr(equals + 1)};
}

}  // namespace hgemmsim

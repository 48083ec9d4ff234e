#pragma once

#include <cstddef>
#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "sim/base/platform/memory.hpp"
#include "sim/isa/launch.hpp"
#include "sim/workload/workload.hpp"

namespace hgemmsim {

/// The contents of one buffer, in host memory.
class Buffer {
 public:
  /// Allocates it and gives it its initial values. Throws InputError if the host lacks the memory
  /// or its .npy file does not fit it.
  explicit Buffer(BufferSpec spec);
  /// Only reserves addresses: it takes no memory, and lacks its initial values, until reset().
  static Buffer reserve(BufferSpec spec);

  const BufferSpec& spec() const { return spec_; }
  std::span<std::byte> bytes() { return {data_.get(), data_.get_deleter().bytes}; }
  std::span<const std::byte> bytes() const { return {data_.get(), data_.get_deleter().bytes}; }
  /// Restores the initial values in place, as before a second launch.
  void reset();

  std::string hash() const;  ///< SHA-256 of the raw bytes.
  /// Writes a .npy file if the path ends so, else the raw bytes.
  void dump(const std::filesystem::path& path) const;

 private:
  Buffer(BufferSpec spec, bool sparse);

  BufferSpec spec_;
  MappedMemory data_;
};

/// Throws InputError if the host cannot hold so many bytes of the workload's buffers.
void require_host_memory(const Workload& workload, std::uint64_t bytes);

/// Every buffer of the workload, in the order of Workload::buffers.
std::vector<Buffer> make_buffers(const Workload& workload);

/// The buffers as the executor sees them: with their data, or with none and nothing allocated.
std::vector<MemoryRegion> memory_regions(std::vector<Buffer>& buffers);
std::vector<MemoryRegion> memory_regions_without_data(const Workload& workload);

/// A parsed `--dump BUFFER=FILE`.
struct DumpRequest {
  std::size_t buffer = 0;
  std::filesystem::path file;
};
DumpRequest parse_dump_request(const Workload& workload, std::string_view text);

}  // namespace hgemmsim

#pragma once

#include <cstdint>
#include <filesystem>
#include <fstream>
#include <memory>
#include <mutex>
#include <string_view>
#include <vector>

#include "sim/base/platform/files.hpp"
#include "sim/trace/event_codec.hpp"
#include "sim/trace/trace_file.hpp"

namespace hgemmsim {

/// Whether the file name ends in .zst.
bool has_compressed_name(const std::filesystem::path& path);
bool starts_as_compressed_trace(std::string_view bytes);

/// Opens a compressed trace and verifies every frame. Only the header and the index stay in memory.
std::unique_ptr<TraceFile> open_compressed_trace(const std::filesystem::path& path);

/// Writes a compressed trace. Frames are buffered in a scratch file and sorted at the end, so the
/// output depends only on the events, not on host threads or chunk boundaries.
class CompressedWriter {
 public:
  /// Encodes the chunks of one warp, up to its last. Different warps may use different threads.
  class Warp {
   public:
    Warp(CompressedWriter& writer, WarpId id);
    void add(const TraceChunk& chunk);

   private:
    CompressedWriter& writer_;
    std::uint64_t number_;
    EventEncoder encoder_;
  };

  CompressedWriter(const Program& program, const Launch& launch);

  /// Writes the file, once every warp has finished. Throws InputError if it cannot.
  void save(const TraceHeader& header, const std::filesystem::path& path);

 private:
  struct Frame {
    std::uint64_t warp;
    std::uint64_t offset;
    std::uint32_t bytes;
  };

  void add_frame(std::uint64_t warp, std::string_view records);
  std::string index_bytes() const;
  void check_scratch() const;

  EventRules rules_;
  AccessSites sites_;
  int warps_per_block_;
  std::filesystem::path scratch_folder_;  ///< For messages; the open file outlives it.
  std::mutex mutex_;                      ///< Guards the members below.
  std::fstream scratch_;
  std::uint64_t scratch_bytes_ = 0;
  std::vector<Frame> frames_;
};

/// Writes any trace in the compressed form.
void save_compressed(const TraceFile& trace, const std::filesystem::path& path);

}  // namespace hgemmsim

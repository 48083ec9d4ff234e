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

/// Whether it ends in .zst.
bool has_compressed_name(const std::filesystem::path& path);
bool starts_as_compressed_trace(std::string_view bytes);

/// Checks every frame, and keeps only the header and the index in memory.
std::unique_ptr<TraceFile> open_compressed_trace(const std::filesystem::path& path);

/// Writes the compressed form. Frames wait in a scratch file and are put in order at the end, so
/// the bytes depend on the events alone: not on threads, and not on how they were cut into chunks.
class CompressedWriter {
 public:
  /// Takes the chunks of one warp, up to the one that is finished. Warps may be on several threads.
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

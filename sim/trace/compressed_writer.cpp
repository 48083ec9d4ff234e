#include <fmt/format.h>
#include <zstd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <new>

#include "sim/base/text.hpp"
#include "sim/trace/compressed_layout.hpp"
#include "sim/trace/compressed_trace.hpp"
#include "sim/trace/varint.hpp"

namespace hgemmsim {
namespace {

std::string zstd_frame(std::string_view content) {
  thread_local const std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context(ZSTD_createCCtx(),
                                                                                  ZSTD_freeCCtx);
  if (context == nullptr) throw std::bad_alloc();
  ZSTD_CCtx_setParameter(context.get(), ZSTD_c_checksumFlag, 1);
  std::string frame(ZSTD_compressBound(content.size()), '\0');
  const std::size_t bytes =
      ZSTD_compress2(context.get(), frame.data(), frame.size(), content.data(), content.size());
  // The buffer fits the worst case, so the only possible error is lack of memory.
  if (ZSTD_isError(bytes) != 0) throw std::bad_alloc();
  frame.resize(bytes);
  return frame;
}

}  // namespace

CompressedWriter::Warp::Warp(CompressedWriter& writer, WarpId id)
    : writer_(writer),
      number_(id.block * writer.warps_per_block_ + id.warp),
      encoder_(writer.rules_, writer.sites_) {}

void CompressedWriter::Warp::add(const TraceChunk& chunk) {
  encoder_.add(chunk, kFrameRecordBytes,
               [&](std::string_view records) { writer_.add_frame(number_, records); });
}

CompressedWriter::CompressedWriter(const Program& program, const Launch& launch)
    : rules_(event_rules(program)), sites_(rules_), warps_per_block_(launch.warps_per_block()) {
  // Each warp has an entry in the index, which is held in memory.
  constexpr std::uint64_t kMaxWarps = 1 << 25;
  if (launch.grid.count() > kMaxWarps / warps_per_block_)
    throw InputError(
        fmt::format("a compressed trace holds at most {} warps", with_commas(kMaxWarps)));
  const ScratchFolder folder;
  scratch_folder_ = folder.path().parent_path();
  scratch_.open(folder.path() / "frames",
                std::ios::binary | std::ios::in | std::ios::out | std::ios::trunc);
  check_scratch();
}

void CompressedWriter::add_frame(std::uint64_t warp, std::string_view records) {
  const std::string frame = zstd_frame(records);
  const std::scoped_lock lock(mutex_);
  frames_.push_back({warp, scratch_bytes_, static_cast<std::uint32_t>(frame.size())});
  scratch_.write(frame.data(), frame.size());
  scratch_bytes_ += frame.size();
  check_scratch();
}

std::string CompressedWriter::index_bytes() const {
  std::string index;
  for (std::size_t i = 0; i < frames_.size(); ++i) {
    const bool last = i + 1 == frames_.size() || frames_[i + 1].warp != frames_[i].warp;
    put_varint(index, 2 * frames_[i].bytes + (last ? 1 : 0));
  }
  return index;
}

void CompressedWriter::save(const TraceHeader& header, const std::filesystem::path& path) {
  std::ranges::stable_sort(frames_, {}, &Frame::warp);
  const std::string header_frame = zstd_frame(header_text(header));
  const std::string index_frame = zstd_frame(index_bytes());
  TracePreamble preamble;
  preamble.header_bytes = header_frame.size();
  preamble.index_bytes = index_frame.size();

  OutputFile file(path);
  file.write({reinterpret_cast<const char*>(&preamble), sizeof preamble});
  file.write(header_frame);
  file.write(index_frame);
  std::string bytes;
  for (const Frame& frame : frames_) {
    bytes.resize(frame.bytes);
    scratch_.seekg(frame.offset).read(bytes.data(), bytes.size());
    check_scratch();
    file.write(bytes);
  }
  file.commit();
}

void CompressedWriter::check_scratch() const {
  if (scratch_.good()) return;
  throw InputError({scratch_folder_},
                   fmt::format("cannot keep the trace here: {}", std::strerror(errno)));
}

void save_compressed(const TraceFile& trace, const std::filesystem::path& path) {
  const TraceHeader& header = trace.header();
  CompressedWriter writer(header.program, header.launch);
  TraceChunk chunk;
  for (std::uint64_t block = 0; block < header.launch.grid.count(); ++block) {
    for (int warp = 0; warp < header.launch.warps_per_block(); ++warp) {
      const std::unique_ptr<WarpReader> reader = trace.open_warp({block, warp});
      CompressedWriter::Warp copy(writer, {block, warp});
      do {
        reader->next(chunk);
        copy.add(chunk);
      } while (!chunk.finished);
    }
  }
  writer.save(header, path);
}

}  // namespace hgemmsim

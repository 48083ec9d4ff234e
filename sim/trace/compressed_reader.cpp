#include <fmt/format.h>
#include <zstd.h>

#include <cstring>
#include <new>

#include "sim/base/platform/descriptor.hpp"
#include "sim/base/text.hpp"
#include "sim/trace/compressed_layout.hpp"
#include "sim/trace/compressed_trace.hpp"
#include "sim/trace/varint.hpp"

namespace hgemmsim {
namespace {

/// A file of zstd frames. Any thread may read from it.
class FrameFile {
 public:
  explicit FrameFile(const std::filesystem::path& path)
      : name_(path), file_(InputFile::open(path)) {}

  const std::string& name() const { return name_; }
  std::uint64_t size() const { return file_.size; }

  std::string read(std::uint64_t offset, std::uint64_t count) const {
    if (offset + count > file_.size) cut_short();
    std::string bytes(count, '\0');
    if (!file_.descriptor.read_at(offset, bytes)) cut_short();
    return bytes;
  }

  /// Decompresses the frame of `count` bytes at `offset`, to at most `limit` bytes.
  std::string content(std::uint64_t offset, std::uint64_t count, std::uint64_t limit) const {
    thread_local const std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context(
        ZSTD_createDCtx(), ZSTD_freeDCtx);
    if (context == nullptr) throw std::bad_alloc();
    const std::string frame = read(offset, count);
    const std::uint64_t length = ZSTD_getFrameContentSize(frame.data(), frame.size());
    if (length == 0 || length > limit) damaged(offset);
    std::string bytes(length, '\0');
    if (ZSTD_decompressDCtx(context.get(), bytes.data(), length, frame.data(), count) != length)
      damaged(offset);
    return bytes;
  }

  [[noreturn]] void damaged(std::uint64_t offset) const {
    throw InputError({name_},
                     fmt::format("the trace is damaged, from byte {}", with_commas(offset)));
  }

  [[noreturn]] void cut_short() const {
    throw InputError({name_},
                     fmt::format("the trace is cut short, at {} bytes", with_commas(file_.size)));
  }

 private:
  std::string name_;
  InputFile file_;
};

/// A compressed trace file, whose frames are decompressed on demand.
class CompressedTrace final : public TraceFile {
 public:
  explicit CompressedTrace(const std::filesystem::path& path) : file_(path) {
    const TracePreamble preamble = read_preamble();
    read_header(preamble);
    sites_.emplace(rules());
    read_index(preamble);
    for (std::size_t frame = 0; frame + 1 < frame_offsets_.size(); ++frame) records(frame);
  }

  std::unique_ptr<WarpReader> open_warp(WarpId id) const override {
    return std::make_unique<Reader>(*this, id);
  }

 private:
  class Reader final : public WarpReader {
   public:
    Reader(const CompressedTrace& trace, WarpId id)
        : WarpReader(trace.rules(), trace.header().launch, id),
          trace_(trace),
          decoder_(trace.rules(), *trace.sites_) {
      const std::uint64_t number = id.block * trace.header().launch.warps_per_block() + id.warp;
      next_frame_ = trace.first_frames_[number];
      end_frame_ = trace.first_frames_[number + 1];
    }

   private:
    void append(TraceChunk& chunk) override {
      if (decoder_.is_empty()) {
        records_ = trace_.records(next_frame_++);
        decoder_.refill(records_);
      }
      try {
        decoder_.append(chunk);
      } catch (const BadEventCode&) {
        trace_.file_.damaged(trace_.frame_offsets_[next_frame_ - 1]);
      }
    }

    bool at_end() const override { return decoder_.is_empty() && next_frame_ == end_frame_; }
    Location where() const override { return {trace_.file_.name()}; }

    const CompressedTrace& trace_;
    EventDecoder decoder_;
    std::string records_;
    std::size_t next_frame_ = 0;
    std::size_t end_frame_ = 0;
  };

  TracePreamble read_preamble() const {
    const std::string bytes = file_.read(0, sizeof(TracePreamble));
    if (!starts_as_compressed_trace(bytes))
      throw InputError({file_.name()},
                       "this is not a compressed trace that 'hgemmsim trace' wrote");
    TracePreamble preamble;
    std::memcpy(&preamble, bytes.data(), sizeof preamble);
    check_trace_version(preamble.version, {file_.name()});
    return preamble;
  }

  void read_header(const TracePreamble& preamble) {
    const std::string text =
        file_.content(sizeof preamble, preamble.header_bytes, kDefaultFileLimit);
    HeaderReader reader;
    scan_lines(text, file_.name(), [&](Scanner& line) { reader.add_line(line); });
    set_header(reader.finish(file_.name()));
  }

  void read_index(const TracePreamble& preamble) {
    const std::uint64_t offset = sizeof preamble + preamble.header_bytes;
    const std::string index = file_.content(offset, preamble.index_bytes, kDefaultFileLimit);
    frame_offsets_ = {offset + preamble.index_bytes};
    first_frames_ = {0};
    for (std::string_view rest = index; !rest.empty();) {
      const std::uint64_t entry = take_varint(rest).value_or(0);
      if (entry < 2) file_.damaged(offset);
      frame_offsets_.push_back(frame_offsets_.back() + entry / 2);
      if (frame_offsets_.back() > file_.size()) file_.cut_short();
      if (entry % 2 == 1) first_frames_.push_back(frame_offsets_.size() - 1);
    }
    const Launch& launch = header().launch;
    if (first_frames_.size() - 1 != launch.grid.count() * launch.warps_per_block())
      file_.damaged(offset);
    if (frame_offsets_.back() != file_.size()) file_.damaged(frame_offsets_.back());
  }

  std::string records(std::size_t frame) const {
    return file_.content(frame_offsets_[frame], frame_offsets_[frame + 1] - frame_offsets_[frame],
                         2 * kFrameRecordBytes);
  }

  FrameFile file_;
  std::optional<AccessSites> sites_;
  // Both vectors end with a sentinel entry.
  std::vector<std::uint64_t> frame_offsets_;
  std::vector<std::size_t> first_frames_;  ///< The index of each warp's first frame.
};

}  // namespace

bool has_compressed_name(const std::filesystem::path& path) {
  return to_lower(path.extension().string()) == ".zst";
}

bool starts_as_compressed_trace(std::string_view bytes) {
  const TracePreamble preamble;
  return bytes.starts_with(
      {reinterpret_cast<const char*>(&preamble), offsetof(TracePreamble, version)});
}

std::unique_ptr<TraceFile> open_compressed_trace(const std::filesystem::path& path) {
  return std::make_unique<CompressedTrace>(path);
}

}  // namespace hgemmsim

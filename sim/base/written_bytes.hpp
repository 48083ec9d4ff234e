#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

namespace hgemmsim {

/// Records which bytes of an allocation have been written. Only a page that is partly written
/// holds a bitmap, so the record of a large allocation is small. Ranges must lie inside it.
class WrittenBytes {
 public:
  /// No byte is written at first.
  explicit WrittenBytes(std::uint64_t bytes);

  /// Whether every byte of the allocation is written.
  bool complete() const { return unwritten_ == 0; }
  /// The offset of the first unwritten byte in a range, if it has one.
  std::optional<std::uint64_t> first_unwritten(std::uint64_t offset, std::uint64_t bytes) const;
  /// Bit i says that byte `offset + i` is unwritten. `bytes` is at most 32.
  std::uint32_t unwritten_mask(std::uint64_t offset, std::uint32_t bytes) const;

  void mark(std::uint64_t offset, std::uint64_t bytes) { assign(offset, bytes, true); }
  /// Gives a range the state of a range of `source`, which may be this record.
  void copy(std::uint64_t offset, const WrittenBytes& source, std::uint64_t source_offset,
            std::uint64_t bytes);

 private:
  static constexpr std::uint32_t kPageBytes = 1 << 14;

  using Bitmap = std::array<std::uint64_t, kPageBytes / 64>;

  struct Page {
    std::uint32_t unwritten = 0;
    /// The written bytes. Null if the page's bytes are all written or all unwritten.
    std::unique_ptr<Bitmap> bitmap;

    bool is_written(std::uint32_t byte) const {
      return bitmap ? ((*bitmap)[byte / 64] >> byte % 64 & 1) != 0 : unwritten == 0;
    }
  };

  void assign(std::uint64_t offset, std::uint64_t bytes, bool written);
  void assign_in_page(std::uint64_t index, std::uint32_t first, std::uint32_t end, bool written);
  /// The first offset from `offset` on, and below `end`, whose state is not `written`; else `end`.
  std::uint64_t end_of_run(std::uint64_t offset, std::uint64_t end, bool written) const;

  std::uint64_t bytes_;
  std::uint64_t unwritten_;
  std::vector<Page> pages_;
};

}  // namespace hgemmsim

#include "sim/base/written_bytes.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "sim/base/numbers.hpp"

namespace hgemmsim {

WrittenBytes::WrittenBytes(std::uint64_t bytes)
    : bytes_(bytes), unwritten_(bytes), pages_(divide_up<std::uint64_t>(bytes, kPageBytes)) {
  for (Page& page : pages_) {
    page.unwritten = std::min<std::uint64_t>(bytes, kPageBytes);
    bytes -= page.unwritten;
  }
}

std::uint64_t WrittenBytes::end_of_run(std::uint64_t offset, std::uint64_t end,
                                       bool written) const {
  while (offset < end) {
    const Page& page = pages_[offset / kPageBytes];
    if (page.is_written(offset % kPageBytes) != written) return offset;
    if (!page.bitmap) {
      offset += kPageBytes - offset % kPageBytes;
      continue;
    }
    const std::uint64_t word = (*page.bitmap)[offset % kPageBytes / 64];
    offset += std::countr_one((written ? word : ~word) >> offset % 64);
  }
  return end;
}

std::optional<std::uint64_t> WrittenBytes::first_unwritten(std::uint64_t offset,
                                                           std::uint64_t bytes) const {
  const std::uint64_t found = end_of_run(offset, offset + bytes, true);
  return found == offset + bytes ? std::nullopt : std::optional(found);
}

std::uint32_t WrittenBytes::unwritten_mask(std::uint64_t offset, std::uint32_t bytes) const {
  std::uint32_t mask = 0;
  for (std::uint64_t at = end_of_run(offset, offset + bytes, true); at < offset + bytes; ++at) {
    if (!pages_[at / kPageBytes].is_written(at % kPageBytes)) mask |= 1U << (at - offset);
  }
  return mask;
}

void WrittenBytes::copy(std::uint64_t offset, const WrittenBytes& source,
                        std::uint64_t source_offset, std::uint64_t bytes) {
  // The unwritten runs are collected first, because the two ranges may overlap.
  std::vector<std::pair<std::uint64_t, std::uint64_t>> unwritten_runs;
  const std::uint64_t end = source_offset + bytes;
  for (std::uint64_t at = source.end_of_run(source_offset, end, true); at < end;) {
    const std::uint64_t run_end = source.end_of_run(at, end, false);
    unwritten_runs.emplace_back(at - source_offset, run_end - at);
    at = source.end_of_run(run_end, end, true);
  }
  mark(offset, bytes);
  for (const auto& [start, length] : unwritten_runs) assign(offset + start, length, false);
}

void WrittenBytes::assign(std::uint64_t offset, std::uint64_t bytes, bool written) {
  while (bytes != 0) {
    const std::uint32_t first = offset % kPageBytes;
    const std::uint32_t length = std::min<std::uint64_t>(bytes, kPageBytes - first);
    assign_in_page(offset / kPageBytes, first, first + length, written);
    offset += length;
    bytes -= length;
  }
}

void WrittenBytes::assign_in_page(std::uint64_t index, std::uint32_t first, std::uint32_t end,
                                  bool written) {
  Page& page = pages_[index];
  const std::uint32_t size = std::min<std::uint64_t>(bytes_ - index * kPageBytes, kPageBytes);
  const std::uint32_t uniform = written ? 0 : size;
  if (page.unwritten == uniform) return;
  unwritten_ -= page.unwritten;
  if (end - first == size) {
    page.unwritten = uniform;
  } else {
    if (!page.bitmap) {
      page.bitmap = std::make_unique<Bitmap>();
      if (!written) page.bitmap->fill(UINT64_MAX);
    }
    for (std::uint32_t byte = first; byte < end; byte += 64 - byte % 64) {
      std::uint64_t& word = (*page.bitmap)[byte / 64];
      const std::uint64_t range = UINT64_MAX >> (64 - std::min(end - byte, 64U)) << byte % 64;
      const std::uint64_t changing = range & (written ? ~word : word);
      word ^= changing;
      page.unwritten += written ? -std::popcount(changing) : std::popcount(changing);
    }
  }
  if (page.unwritten == uniform) page.bitmap.reset();
  unwritten_ += page.unwritten;
}

}  // namespace hgemmsim

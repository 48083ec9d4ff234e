#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string_view>

#include "sim/trace/trace_file.hpp"

namespace hgemmsim {

/// A text trace is held in memory while it is read.
constexpr std::size_t kTextTraceLimit = std::size_t{1} << 30;

std::unique_ptr<TraceFile> open_text_trace(const std::filesystem::path& path);
std::unique_ptr<TraceFile> parse_text_trace(std::string_view text, const std::string& file);

struct TraceFilter {
  std::optional<std::uint64_t> block;
  std::optional<int> warp;  ///< Within a block.
};

/// Throws InputError if the launch has no such block or warp.
void check_filter(const TraceFilter& filter, const Launch& launch);

/// Gives `write` the trace as text, piece by piece, with an event a line.
void print_trace(const TraceFile& trace, const TraceFilter& filter,
                 const std::function<void(std::string_view)>& write);

/// Writes that to a file. Throws InputError if it would be too large to be read back.
void save_text(const TraceFile& trace, const TraceFilter& filter,
               const std::filesystem::path& path);

}  // namespace hgemmsim

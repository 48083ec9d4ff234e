#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string_view>

#include "sim/trace/trace_file.hpp"

namespace hgemmsim {

/// The size limit of a text trace, which is held in memory while it is read.
constexpr std::size_t kTextTraceLimit = std::size_t{1} << 30;

std::unique_ptr<TraceFile> open_text_trace(const std::filesystem::path& path);
std::unique_ptr<TraceFile> parse_text_trace(std::string_view text, const std::string& file);

/// Selects the block and the warp to print. An empty field selects all.
struct TraceFilter {
  std::optional<std::uint64_t> block;
  std::optional<int> warp;  ///< Index within a block.
};

/// Throws InputError if the launch has no such block or warp.
void check_filter(const TraceFilter& filter, const Launch& launch);

/// Formats the trace as text, one event per line, and passes it to `write` in pieces.
void print_trace(const TraceFile& trace, const TraceFilter& filter,
                 const std::function<void(std::string_view)>& write);

/// Writes the text form to a file. Throws InputError if it would exceed kTextTraceLimit.
void save_text(const TraceFile& trace, const TraceFilter& filter,
               const std::filesystem::path& path);

}  // namespace hgemmsim

#include "sim/trace/trace_file.hpp"

#include <fmt/format.h>

#include <fstream>
#include <utility>

#include "sim/base/text.hpp"
#include "sim/trace/compressed_trace.hpp"
#include "sim/trace/regrouped_warps.hpp"
#include "sim/trace/text_trace.hpp"

namespace hgemmsim {
namespace {

/// The start of a regular file. Empty for a pipe, whose bytes can be read only once.
std::string first_bytes(const std::filesystem::path& path) {
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(path, ignored)) return "";
  std::string bytes(4096, '\0');
  std::ifstream file(path, std::ios::binary);
  file.read(bytes.data(), bytes.size());
  bytes.resize(file.gcount());
  return bytes;
}

bool starts_as_text_trace(std::string_view bytes) {
  if (bytes.starts_with("\xEF\xBB\xBF")) bytes.remove_prefix(3);
  for (const std::string_view text : split(bytes, '\n')) {
    Scanner line(text, "", 0);
    if (!line.at_end()) return line.accept_word("hgemmsim") && line.accept_word("trace");
  }
  return false;
}

class ReplayedBlock final : public BlockTrace {
 public:
  ReplayedBlock(const TraceFile& file, std::uint64_t block) {
    for (int warp = 0; warp < file.header().launch.warps_per_block(); ++warp)
      warps_.push_back(file.open_warp({block, warp}));
  }

  void next(int warp, TraceChunk& chunk) override { warps_[warp]->next(chunk); }
  /// Nothing to do: the file already holds the event's consequences.
  void resolve(int /*warp*/, Cycle /*issued*/) override {}

 private:
  std::vector<std::unique_ptr<WarpReader>> warps_;
};

/// The trace source for trace-driven simulation.
class Replay final : public TraceSource {
 public:
  Replay(const TraceFile& file, const Program& program, int warp_size)
      : file_(file), program_(program), launch_(file.header().launch) {
    launch_.warp_size = warp_size;
  }

  const Program& program() const override { return program_; }
  const Launch& launch() const override { return launch_; }
  std::unique_ptr<BlockTrace> open_block(std::uint64_t block, int /*sm*/) override {
    if (launch_.warp_size != kWarpSize)
      return open_regrouped_block(file_, block, launch_.warp_size);
    return std::make_unique<ReplayedBlock>(file_, block);
  }
  void publish() override {}

 private:
  const TraceFile& file_;
  const Program& program_;
  Launch launch_;
};

}  // namespace

WarpReader::WarpReader(const EventRules& rules, const Launch& launch, WarpId id)
    : rules_(rules),
      launch_(launch),
      id_(id),
      lanes_(static_cast<LaneMask>(launch.lanes_of(id.warp))) {}

void WarpReader::next(TraceChunk& chunk) {
  chunk.clear();
  while (true) {
    append(chunk);
    const TraceEvent& event = chunk.events.back();
    const EventRule& rule = rules_[event.pc];
    if (const char* fault = rule.event_fault(event, lanes_)) fail(fault);
    if ((event.flags & TraceEvent::has_addresses) != 0) {
      const std::string fault = rule.address_fault(event, chunk.addresses.back());
      if (!fault.empty()) fail(fault);
    }
    if ((event.flags & TraceEvent::signals) != 0) {
      if (const char* fault = rule.signal_fault(chunk, launch_)) fail(fault);
    }
    chunk.finished = at_end();
    if (chunk.finished && !rule.exits()) fail("the warp's last event is not an exit");
    if (chunk.finished || rule.ends_chunk(event) || chunk.events.size() == kChunkEvents) return;
  }
}

void WarpReader::fail(std::string_view cause) const {
  throw InputError(where(), fmt::format("warp {} of block {}: {}", id_.warp, id_.block, cause));
}

void TraceFile::set_header(TraceHeader header) {
  header_ = std::move(header);
  rules_ = event_rules(header_.program);
}

bool is_trace_file(const std::filesystem::path& path) {
  if (to_lower(path.extension().string()) == ".trace" || has_compressed_name(path)) return true;
  const std::string bytes = first_bytes(path);
  return starts_as_compressed_trace(bytes) || starts_as_text_trace(bytes);
}

std::unique_ptr<TraceFile> open_trace(const std::filesystem::path& path) {
  const std::string bytes = first_bytes(path);
  const bool compressed = starts_as_compressed_trace(bytes) ||
                          (has_compressed_name(path) && !starts_as_text_trace(bytes));
  return compressed ? open_compressed_trace(path) : open_text_trace(path);
}

std::unique_ptr<TraceSource> make_replay(const TraceFile& file, const Program& program,
                                         int warp_size) {
  return std::make_unique<Replay>(file, program, warp_size);
}

}  // namespace hgemmsim

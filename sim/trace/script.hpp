#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "sim/trace/copy_text.hpp"
#include "sim/trace/trace_header.hpp"
#include "sim/trace/trace_source.hpp"

namespace hgemmsim {

/// A parsed text trace, with its loops (`repeat`) and multi-warp sections not expanded.
struct Script {
  /// One event, or the end of a repeat.
  struct Step {
    enum class Kind : std::uint8_t {
      event,
      loop_branch,  ///< A loop's backward branch, taken in all but the last iteration.
      repeat_end,
    };

    Kind kind = Kind::event;
    std::uint8_t depth = 0;  ///< Loop nesting depth, not counting a loop that this step ends.
    int line = 0;
    TraceEvent event;  ///< Its masks are ANDed with each warp's lanes on replay.
    /// For an event, the index of its first formula or copy. For repeat_end, the loop's first step.
    std::uint32_t link = 0;
    std::uint32_t passes = 0;  ///< The loop's trip count.
  };

  /// The range of steps that one warp executes in each block of a range of blocks.
  struct Section {
    std::uint64_t first_block = 0, last_block = 0;
    std::uint32_t first_step = 0, end_step = 0;
    int line = 0;
  };

  TraceHeader header;
  std::vector<Step> steps;
  std::vector<AddressFormula> formulas;
  std::vector<ScriptedCopy> copies;
  /// Indexed by warp. Each list is sorted by block, and covers every block exactly once.
  std::vector<std::vector<Section>> sections;
};

/// Throws InputError, naming the line.
Script parse_script(std::string_view text, const std::string& file);

}  // namespace hgemmsim

#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "sim/trace/copy_text.hpp"
#include "sim/trace/trace_header.hpp"
#include "sim/trace/trace_source.hpp"

namespace hgemmsim {

/// A text trace as it was written, with its repeats and shared sections not unfolded.
struct Script {
  /// One event, or the end of a repeat.
  struct Step {
    enum class Kind : std::uint8_t {
      event,
      loop_branch,  ///< An event that is on, except in the last pass of its repeat.
      repeat_end,
    };

    Kind kind = Kind::event;
    std::uint8_t depth = 0;  ///< The repeats around it, without the one that it ends.
    int line = 0;
    TraceEvent event;  ///< Its masks are cut to the lanes of each warp.
    /// An event's first formula or copy, or the step at which a repeat starts.
    std::uint32_t link = 0;
    std::uint32_t passes = 0;  ///< Of a repeat.
  };

  /// The steps that one warp of each of these blocks takes.
  struct Section {
    std::uint64_t first_block = 0, last_block = 0;
    std::uint32_t first_step = 0, end_step = 0;
    int line = 0;
  };

  TraceHeader header;
  std::vector<Step> steps;
  std::vector<AddressFormula> formulas;
  std::vector<ScriptedCopy> copies;
  /// For each warp of a block, in order, covering each block once.
  std::vector<std::vector<Section>> sections;
};

/// Throws InputError, naming the line.
Script parse_script(std::string_view text, const std::string& file);

}  // namespace hgemmsim

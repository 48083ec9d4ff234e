#pragma once

#include <array>
#include <string>
#include <string_view>

#include "sim/isa/program.hpp"
#include "sim/report/figures.hpp"
#include "sim/timing/statistics.hpp"

// Names and descriptions shared by the analysis outputs.
namespace hgemmsim::analysis {

constexpr std::size_t kProseWidth = 100;

/// Stall reasons with a common cause, few enough to tell apart by colour.
enum class StallGroup : std::uint8_t {
  issued,
  ready,
  dependence,
  global,
  shared,
  pipe,
  barrier,
  fetch
};
struct StallGroupWords {
  std::string_view name;
  std::string_view mark;  ///< A character one column wide.
  Ink ink;
};
constexpr std::array<StallGroupWords, 8> kStallGroups = {{
    {"issuing", "█", Ink::green},
    {"ready", "+", Ink::green},
    {"dependence", "-", Ink::faint},
    {"global memory", "G", Ink::red},
    {"shared memory", "S", Ink::yellow},
    {"busy pipe", "P", Ink::blue},
    {"barrier", "B", Ink::magenta},
    {"fetch", "F", Ink::cyan},
}};

struct StallWords {
  StallGroup group;
  std::string_view waits_for;  ///< Follows "the warp waits for".
  std::string_view remedy;     ///< Advice; empty if the stall is harmless.
};
StallWords stall_words(Stall reason);

/// The instruction's text in the listing, or its decoded form if a PTX wmma was expanded into it.
std::string code_of(const Instruction& instruction);
/// "shared load", "matrix load", "global store", "asynchronous copy".
std::string access_name(const Instruction& instruction, Space space);

/// At most five columns: "512", "8,192", "65.5k", "1.05M".
std::string short_count(std::uint64_t count);
/// `text`, wrapped to kProseWidth, with every line indented.
std::string paragraph(std::string_view text, std::size_t indent = 0);

}  // namespace hgemmsim::analysis

#include "sim/frontend/sass/code_section.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "sim/base/text.hpp"

namespace hgemmsim::sass {
namespace {

/// What lies between the next `open` and the `close` after it; `text` moves past both.
std::optional<std::string_view> take_between(std::string_view& text, std::string_view open,
                                             std::string_view close) {
  const std::size_t start = text.find(open);
  if (start == std::string_view::npos) return std::nullopt;
  const std::size_t end = text.find(close, start + open.size());
  if (end == std::string_view::npos) return std::nullopt;
  const std::string_view inside = text.substr(start + open.size(), end - start - open.size());
  text.remove_prefix(end + close.size());
  return inside;
}

/// Parses the lines of a .text section.
class CodeReader {
 public:
  CodeReader(const Listing& listing, const Section& section)
      : listing_(listing), lines_(section.lines) {}

  CodeSection read() {
    // The labels that mark the ends of the section's functions.
    std::vector<std::string_view> ends;
    for (; at_ < lines_.size(); ++at_) {
      const Line& line = lines_[at_];
      if (line.text.starts_with("//## File")) {
        note_frames(line.text);
      } else if (line.text.starts_with("/*")) {
        read_instruction();
      } else if (!line.label().empty()) {
        code_.labels[line.label()] = code_.instructions.size();
      } else if (std::string_view size = line.text; take_word(size) == ".size") {
        if (const auto end = take_between(size, "(", " -")) ends.push_back(*end);
      } else if (!line.text.starts_with('.') && !line.text.starts_with("//")) {
        fail("this is neither an instruction nor a label");
      }
    }
    for (const std::string_view end : ends) {
      if (code_.labels.contains(end)) continue;
      throw InputError(listing_.at(lines_.back().number),
                       fmt::format("the listing is cut short: its code should end at {}", end));
    }
    return std::move(code_);
  }

 private:
  struct SourceFrame {
    std::string_view file;
    std::uint32_t line;
  };

  /// `File "a.h", line 7 inlined at "b.cu", line 9`: the innermost comes first.
  void note_frames(std::string_view text) {
    while (const auto file = take_between(text, "\"", "\", line ")) {
      frames_.push_back(
          {*file, static_cast<std::uint32_t>(parse_digits(take_word(text), 10).value_or(0))});
    }
  }

  /// Chooses the next instruction's source line: the innermost one in the kernel's own file, which
  /// is more useful than one in a header.
  void settle_source() {
    if (frames_.empty()) return;
    const SourceFrame own = *std::ranges::find(frames_, frames_.back().file, &SourceFrame::file);
    frames_.clear();
    const auto known = std::ranges::find(code_.files, own.file);
    source_ = {static_cast<std::uint32_t>(known - code_.files.begin()), own.line};
    if (known == code_.files.end()) code_.files.emplace_back(own.file);
  }

  std::uint64_t read_encoding(std::string_view text) const {
    const std::string_view word = trim(take_between(text, "/*", "*/").value_or(""));
    const auto value = word.starts_with("0x") ? parse_digits(word.substr(2), 16) : std::nullopt;
    if (!value) fail("an encoding is missing; a listing is the output of nvdisasm -hex -gi");
    return *value;
  }

  void read_instruction() {
    settle_source();
    RawInstruction raw{.line = lines_[at_].number, .source = source_};
    std::string_view rest = lines_[at_].text;
    const std::size_t offset = code_.instructions.size() * kInstructionBytes;
    if (parse_digits(take_between(rest, "/*", "*/").value_or(""), 16) != offset) {
      fail(fmt::format("the instruction at {:#x} should be here", offset));
    }
    std::string_view words = trim(take_between(rest, "", ";").value_or(""));
    if (words.empty()) fail("an instruction should end with a semicolon");
    raw.offset = offset;
    std::string_view noted = words;
    raw.note = take_between(noted, "(*\"", "\"*)").value_or("");
    if (!raw.note.empty()) words = trim(words.substr(0, words.find("(*")));
    while (!words.empty()) {
      raw.text += take_word(words);
      if (!words.empty()) raw.text += ' ';
    }
    raw.encoding[0] = read_encoding(rest);
    if (at_ + 1 == lines_.size()) fail("the listing ends inside an instruction");
    raw.encoding[1] = read_encoding(lines_[++at_].text);
    code_.instructions.push_back(std::move(raw));
  }

  [[noreturn]] void fail(const std::string& cause) const {
    throw InputError(listing_.at(lines_[at_].number), cause);
  }

  const Listing& listing_;
  const std::vector<Line>& lines_;
  std::size_t at_ = 0;
  CodeSection code_;
  std::vector<SourceFrame> frames_;
  SourceLine source_;
};

}  // namespace

Control RawInstruction::control() const {
  const auto field = [&](int first_bit, int bits) -> std::uint8_t {
    return encoding[1] >> (first_bit - 64) & ((1U << bits) - 1);
  };
  const auto scoreboard = [&](int first_bit) {
    return field(first_bit, 3) < kScoreboards ? field(first_bit, 3) : kNoCounter;
  };
  return {.stall = field(105, 4),
          .yield = field(109, 1) == 0,
          .write_counter = scoreboard(110),
          .read_counter = scoreboard(113),
          .wait_mask = field(116, 6)};
}

CodeSection read_code_section(const Listing& listing, const Section& section) {
  return CodeReader(listing, section).read();
}

}  // namespace hgemmsim::sass

#include "tools/study/axis_names.hpp"

#include <algorithm>
#include <cctype>
#include <string>
#include <vector>

#include "sim/base/text.hpp"

namespace hgemmsim::study {
namespace {

constexpr std::string_view kAxisLetters = "mnk";

/// The runs of letters in lower case, and without the "dim", "size" and "x" that surround the names
/// of axes. "Mdim" gives "m", "MxKxN" gives "m", "k" and "n", and "gemmN" gives "gemm" and "n".
std::vector<std::string> heading_words(std::string_view text) {
  std::string spaced;
  unsigned char before = ' ';
  for (const unsigned char letter : text) {
    if (std::islower(before) != 0 && std::isupper(letter) != 0) spaced += ' ';
    spaced += std::isalpha(letter) != 0 ? static_cast<char>(std::tolower(letter)) : ' ';
    before = letter;
  }
  std::vector<std::string> words;
  for (std::string_view word : split(spaced, ' ')) {
    for (const std::string_view affix : {"dimension", "dim", "size"}) {
      if (word.starts_with(affix)) word.remove_prefix(affix.size());
      if (word.ends_with(affix)) word.remove_suffix(affix.size());
    }
    if (word.find_first_not_of("mnkx") != std::string_view::npos) {
      if (word != "by" && word != "and") words.emplace_back(word);
      continue;
    }
    for (const char letter : word)
      if (letter != 'x') words.emplace_back(1, letter);
  }
  return words;
}

bool is_axis_word(const std::string& word) {
  return word.size() == 1 && kAxisLetters.find(word[0]) != std::string_view::npos;
}

}  // namespace

std::optional<std::size_t> axis_named_by(std::string_view heading) {
  const std::vector<std::string> words = heading_words(heading);
  if (std::ranges::count_if(words, is_axis_word) != 1) return std::nullopt;
  return kAxisLetters.find(*std::ranges::find_if(words, is_axis_word));
}

std::optional<AxisOrder> axis_order_in(std::string_view text) {
  const std::vector<std::string> words = heading_words(text);
  std::string letters;
  std::vector<std::size_t> places;
  for (std::size_t i = 0; i < words.size(); ++i) {
    if (!is_axis_word(words[i])) continue;
    letters += words[i];
    places.push_back(i);
  }
  // In a list, the same number of words lies between the names; in a sentence, seldom.
  if (!std::ranges::is_permutation(letters, kAxisLetters) ||
      places[1] - places[0] != places[2] - places[1])
    return std::nullopt;
  return AxisOrder{letters.find('m'), letters.find('n'), letters.find('k')};
}

bool mentions_extent(std::string_view text) {
  constexpr std::array<std::string_view, 14> kExtents = {
      "m",       "n",     "k",     "row",   "rows",   "col",   "cols",
      "columns", "inner", "depth", "width", "height", "batch", "tokens"};
  const std::vector<std::string> words = heading_words(text);
  return std::ranges::find_first_of(words, kExtents) != words.end();
}

}  // namespace hgemmsim::study

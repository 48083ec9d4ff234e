#include "sim/config/key_terms.hpp"

#include <algorithm>
#include <cctype>
#include <map>
#include <string>
#include <vector>

#include "sim/base/text.hpp"

namespace hgemmsim {
namespace {

/// The words of a text in lower case, each without a plural's s.
std::vector<std::string> singular_words(std::string_view text) {
  std::string spaced = to_lower(text);
  std::ranges::replace_if(
      spaced, [](unsigned char letter) { return std::isalnum(letter) == 0; }, ' ');
  std::vector<std::string> words;
  for (std::string_view word : split(spaced, ' ')) {
    if (word.size() > 2 && word.ends_with('s')) word.remove_suffix(1);
    if (!word.empty()) words.emplace_back(word);
  }
  return words;
}

}  // namespace

std::string_view standard_terms(std::string_view key_name) {
  static const std::map<std::string_view, std::string_view> terms = {
#define HGEMMSIM_TERMS(key, text) {key, text},
#include "sim/config/key_terms.def"
#undef HGEMMSIM_TERMS
  };
  const auto found = terms.find(key_name);
  return found == terms.end() ? "" : found->second;
}

bool key_matches(const Key& key, std::string_view query) {
  if (to_lower(key.name + " " + key.meaning).find(to_lower(query)) != std::string::npos)
    return true;
  // The name's words count too, so that "L2 associativity" finds l2.ways.
  const std::vector<std::string> known =
      singular_words(key.name + " " + std::string(standard_terms(key.name)));
  const std::vector<std::string> wanted = singular_words(query);
  return !wanted.empty() && std::ranges::all_of(wanted, [&](const std::string& word) {
    return std::ranges::find(known, word) != known.end();
  });
}

}  // namespace hgemmsim

#include "tools/study/cost.hpp"

#include <fmt/format.h>

#include "sim/base/text.hpp"
#include "sim/config/key_value.hpp"
#include "tools/study/gpu_description.hpp"

namespace hgemmsim::study {
namespace {

double cost_factor(std::string_view word, const std::vector<Key>& keys) {
  if (const std::optional<double> number = parse_real(word)) return *number;
  const Location where{"cost"};
  if (word.empty() || word.find_first_of("()- ") != std::string_view::npos) {
    throw InputError(where, fmt::format("expected a number or a key, not '{}'; only +, * and / may "
                                        "join them",
                                        word));
  }
  if (const auto value = number_in(find_key(keys, std::string(word), where))) return *value;
  throw InputError(where, fmt::format("{} is not a number", word));
}

}  // namespace

double evaluate_cost(const std::string& formula, const std::vector<Key>& keys) {
  double sum = 0;
  for (const std::string_view term : split(formula, '+')) {
    double product = 1;
    for (const std::string_view quotient : split(term, '*')) {
      const std::vector<std::string_view> words = split(quotient, '/');
      product *= cost_factor(words[0], keys);
      for (std::size_t i = 1; i < words.size(); ++i) product /= cost_factor(words[i], keys);
    }
    sum += product;
  }
  return sum;
}

}  // namespace hgemmsim::study

#pragma once

#include <string_view>

#include "sim/config/keys.hpp"

// Finds keys by the terms that textbooks, datasheets and other simulators use.
namespace hgemmsim {

/// The other names of what a key sets, separated by commas; empty if there are none.
std::string_view standard_terms(std::string_view key_name);

/// Whether `query` is part of the key's name or meaning, or its words are those of a standard term.
/// Letter case does not matter; for a term, neither do punctuation and a plural's s.
bool key_matches(const Key& key, std::string_view query);

}  // namespace hgemmsim

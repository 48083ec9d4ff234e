#pragma once

#include "sim/analysis/json_text.hpp"

// For this folder's sources alone: its other headers stay free of the JSON library.
namespace hgemmsim::study {

using views::Json;
using views::json_text;

}  // namespace hgemmsim::study

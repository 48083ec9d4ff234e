#pragma once

#include "sim/analysis/json_text.hpp"

// For this folder's sources alone: its other headers stay free of the JSON library.
namespace hgemmsim::study {

using analysis::Json;
using analysis::json_text;

}  // namespace hgemmsim::study

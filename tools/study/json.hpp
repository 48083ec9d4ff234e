#pragma once

#include "sim/report/json_text.hpp"

// Private to this folder's sources, so that its other headers do not include the JSON library.
namespace hgemmsim::study {

using hgemmsim::Json;
using hgemmsim::json_text;

}  // namespace hgemmsim::study

#pragma once

#include "sim/lab/answer.hpp"
#include "sim/report/json_text.hpp"
#include "tests/cli/cli_test.hpp"

namespace hgemmsim {

using testing::AllOf;
using testing::HasSubstr;

/// The answer to a request about an experiment, which is given as JSON text.
inline Json ask(const std::string& what, const std::string& experiment,
                Json more = Json::object()) {
  more.update({{"ask", what}, {"experiment", Json::parse(experiment)}});
  return Json::parse(lab::answer(more.dump()));
}

}  // namespace hgemmsim

#pragma once

#include <filesystem>
#include <map>
#include <string>

#include "sim/lab/experiment.hpp"

namespace hgemmsim::lab {

/// A student's answers, as the lab's page and `challenge --save` write them.
struct Submission {
  std::string student;
  Json attempts = Json::object();  ///< An experiment for each challenge, by the challenge's name.
};

/// Throws InputError if the file is not a submission. The attempts are not checked.
Submission read_submission(const std::filesystem::path& file);
std::string submission_text(const Submission& submission);

}  // namespace hgemmsim::lab

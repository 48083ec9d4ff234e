#include "sim/lab/submission.hpp"

namespace hgemmsim::lab {
namespace {

constexpr const char* kSubmissionFormat = "hgemmsim submission";
constexpr int kSubmissionVersion = 1;

}  // namespace

Submission read_submission(const std::filesystem::path& file) {
  const Json json = parse_shallow_json(read_text_file(file, 16 * kMaxTextBytes), file);
  if (!json.is_object() || json.value("format", Json()) != kSubmissionFormat)
    throw InputError({file}, "this is not a submission: its 'format' must say so");
  if (json.value("format_version", Json()) != kSubmissionVersion)
    throw InputError({file}, "this program reads submissions of version 1");
  const Json student = json.value("student", Json(""));
  const Json attempts = json.value("attempts", Json());
  if (!student.is_string() || !attempts.is_object())
    throw InputError({file}, "'student' must be text, and 'attempts' must name challenges");
  return {student, attempts};
}

std::string submission_text(const Submission& submission) {
  const Json json = {{"format", kSubmissionFormat},
                     {"format_version", kSubmissionVersion},
                     {"student", submission.student},
                     {"attempts", submission.attempts}};
  return json_text(json, 2) + "\n";
}

}  // namespace hgemmsim::lab

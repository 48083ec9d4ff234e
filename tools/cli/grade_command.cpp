#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include <algorithm>

#include "sim/base/csv.hpp"
#include "sim/lab/challenge.hpp"
#include "sim/lab/submission.hpp"
#include "tools/cli/commands.hpp"
#include "tools/cli/run_arguments.hpp"

namespace hgemmsim {
namespace {

/// The files in a folder and its subfolders, as a course's download has them, but no hidden ones.
std::vector<std::filesystem::path> submitted_files(const std::filesystem::path& folder) {
  std::error_code error;
  std::vector<std::filesystem::path> files;
  using Walk = std::filesystem::recursive_directory_iterator;
  for (Walk entry(folder, error); !error && entry != Walk(); entry.increment(error)) {
    if (entry->path().filename().string().starts_with('.')) {
      entry.disable_recursion_pending();
    } else if (entry->is_regular_file()) {
      files.push_back(entry->path());
    }
  }
  if (error) throw InputError({folder}, "cannot read the folder: " + error.message());
  if (files.empty()) throw InputError({folder}, "the folder holds no files");
  std::ranges::sort(files);
  return files;
}

class Grader {
 public:
  explicit Grader(const std::vector<std::string>& names) {
    for (const std::string& name : names) challenges_.push_back(lab::load_challenge(name));
  }

  std::vector<std::string> heading() const {
    std::vector<std::string> cells = {"file", "student", "solved", "of"};
    for (const lab::Challenge& challenge : challenges_) cells.push_back(challenge.name);
    cells.emplace_back("notes");
    return cells;
  }

  /// A challenge's cell is 1 if it is solved, 0 if it is not, and empty if it was not attempted.
  std::vector<std::string> row(const std::filesystem::path& file, const std::string& shown_name) {
    std::vector<std::string> notes;
    lab::Submission submission;
    try {
      submission = lab::read_submission(file);
    } catch (const InputError& error) {
      spdlog::warn("{}", error.what());
      notes.emplace_back(error.what());
    }
    std::vector<std::string> marks;
    for (const lab::Challenge& challenge : challenges_) {
      std::string& mark = marks.emplace_back();
      if (!submission.attempts.contains(challenge.name)) continue;
      const lab::Verdict& verdict = verdict_on(challenge, submission.attempts[challenge.name]);
      mark = verdict.passed() ? "1" : "0";
      if (!verdict.passed()) notes.push_back(challenge.name + ": " + verdict.summary());
    }
    for (const auto& [name, attempt] : submission.attempts.items()) {
      if (std::ranges::count(challenges_, name, &lab::Challenge::name) == 0 &&
          std::ranges::count(built_in_, name) == 0)
        notes.push_back(name + ": not graded, since no challenge has this name");
    }
    std::vector<std::string> cells = {printable(shown_name), submission.student,
                                      std::to_string(std::ranges::count(marks, "1")),
                                      std::to_string(challenges_.size())};
    cells.insert(cells.end(), marks.begin(), marks.end());
    cells.push_back(printable(fmt::format("{}", fmt::join(notes, " | "))));
    return cells;
  }

 private:
  /// Many students give the same answer, which is simulated once.
  const lab::Verdict& verdict_on(const lab::Challenge& challenge, const Json& attempt) {
    const auto [entry, is_new] = verdicts_.try_emplace(challenge.name + json_text(attempt));
    if (is_new) entry->second = check_submitted(challenge, attempt);
    return entry->second;
  }

  std::vector<std::string> built_in_ = lab::built_in_challenges();
  std::vector<lab::Challenge> challenges_;
  std::map<std::string, lab::Verdict> verdicts_;
};

std::string csv_line(std::vector<std::string> cells) {
  std::ranges::transform(cells, cells.begin(), csv_cell);
  // A file's name may hold bytes that are not UTF-8, which json_text() replaces.
  return Json::parse(json_text(fmt::format("{}\n", fmt::join(cells, ","))));
}

}  // namespace

ExitStatus grade_command(CommandLine& line) {
  std::string folder;
  std::string output = "-";
  std::vector<std::string> challenges;
  line.operand("FOLDER", "The submissions, as the lab or 'challenge --save' wrote them", folder);
  line.option("challenge", "NAME|FILE", "Grade this challenge (default: all the built-in ones)",
              challenges);
  line.option("output", "FILE|-", "The CSV file to write (default: standard output)", output);
  line.also('o');
  line.example("submissions --challenge transpose --challenge races -o grades.csv");
  if (!line.parse()) return ExitStatus::done;

  std::vector<std::filesystem::path> files = submitted_files(folder);
  // The grades of an earlier run may lie among the submissions.
  std::erase_if(files, [&](const std::filesystem::path& file) {
    std::error_code ignored;
    return file.extension() == ".csv" && equivalent(file, output, ignored);
  });
  check_outputs({output}, files);
  Grader grader(challenges.empty() ? lab::built_in_challenges() : challenges);
  std::string csv = csv_line(grader.heading());
  for (const std::filesystem::path& file : files)
    csv += csv_line(grader.row(file, file.lexically_relative(folder)));
  if (output == "-") {
    print_result(csv);
  } else {
    write_file(output, csv);
    spdlog::info("graded {} into {}", counted(files.size(), "file"), output);
  }
  return ExitStatus::done;
}

}  // namespace hgemmsim

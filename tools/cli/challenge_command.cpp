#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include "sim/base/text.hpp"
#include "sim/frontend/toolchain/find_tool.hpp"
#include "sim/lab/challenge.hpp"
#include "sim/lab/submission.hpp"
#include "sim/lab/texts.hpp"
#include "tools/cli/commands.hpp"
#include "tools/cli/run_arguments.hpp"

namespace hgemmsim {
namespace {

void assign_each(const std::vector<std::string>& texts, const std::string& option,
                 std::map<std::string, std::string>& values) {
  for (const std::string& text : texts) {
    const std::size_t equals = text.find('=');
    if (equals == std::string::npos)
      throw InputError({fmt::format("{} {}", option, text)}, "expected NAME=VALUE");
    values[std::string(trim(text.substr(0, equals)))] = trim(text.substr(equals + 1));
  }
}

std::string challenge_list() {
  std::string text;
  for (const std::string& name : lab::built_in_challenges())
    text += fmt::format("{:<18}{}\n", name, lab::load_challenge(name).title);
  return text;
}

std::string verdict_text(const lab::Challenge& challenge, const lab::Verdict& verdict, Pen pen) {
  std::string text =
      fmt::format("{}\nOn {}, you may change: {}.\n\n", pen(Ink::bold, printable(challenge.title)),
                  challenge.start.input.name,
                  printable(fmt::format("{}", fmt::join(challenge.may_change, ", "))));
  for (const auto& [wanted, found, is_met] : verdict.items) {
    text += hanging_row(is_met ? pen(Ink::green, "met") : pen(Ink::red, "not met"),
                        fmt::format("{}. Found: {}", wanted, found), 9, 100);
  }
  return text + (verdict.passed() ? "\nSolved.\n" : "\nNot solved yet.\n");
}

}  // namespace

ExitStatus challenge_command(CommandLine& line) {
  std::string name;
  std::string code;
  std::string save;
  std::string student;
  std::vector<std::string> params;
  std::vector<std::string> settings;
  bool prints_code = false;
  line.operand("[CHALLENGE]", "A built-in challenge or a YAML file; without one, list them", name);
  line.option("param", "NAME=VALUE", "Change a parameter", params);
  line.option("set", "KEY=VALUE", "Change one key of the GPU", settings);
  line.flag("print-code", "Print the code to edit, and check nothing", prints_code);
  line.option("code", "FILE", "Run this edited code", code);
  line.option("save", "FILE", "Add the answer to this submission, for 'hgemmsim grade'", save);
  line.option("student", "NAME", "The name to put in the submission", student);
  line.example("transpose --param SWIZZLE=31 --save answers.json --student 'A. Student'");
  line.example("races --print-code");
  if (!line.parse()) return ExitStatus::done;
  if (name.empty()) {
    refuse_options(line, {"param", "set", "print-code", "code", "save"}, "it needs a challenge");
    print_result(challenge_list());
    return ExitStatus::done;
  }
  if (save.empty()) refuse_options(line, {"student"}, "this needs --save");

  const lab::Challenge challenge = lab::load_challenge(name);
  lab::Experiment attempt = challenge.start;
  assign_each(params, "--param", attempt.params);
  assign_each(settings, "--set", attempt.settings);
  if (prints_code) {
    const WithoutTools without_tools;
    print_result(lab::describe_input(attempt, {}).value(Json::json_pointer("/code/text"), ""));
    return ExitStatus::done;
  }
  if (!code.empty()) attempt.code = read_text_file(code, lab::kMaxTextBytes);
  if (!code.empty() && attempt.code.empty()) throw InputError({code}, "the file is empty");
  lab::Submission submission;
  if (!save.empty()) {
    check_outputs({save}, {code, name});
    if (std::filesystem::exists(save)) submission = lab::read_submission(save);
  }
  const lab::Verdict verdict = check_attempt(challenge, attempt);
  print_result(verdict_text(challenge, verdict, {results_in_colour()}));
  if (!save.empty()) {
    if (line.given("student")) submission.student = student;
    Json& saved = submission.attempts[challenge.name];
    if (!verdict.passed() && check_submitted(challenge, saved).passed()) {
      spdlog::warn("{} keeps its earlier answer, which solves the challenge", save);
    } else {
      saved = experiment_json(attempt);
    }
    write_file(save, submission_text(submission));
  }
  return verdict.passed() ? ExitStatus::done : ExitStatus::failed;
}

}  // namespace hgemmsim

#include "tools/cli/command_line.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <boost/program_options/options_description.hpp>
#include <boost/program_options/parsers.hpp>
#include <utility>

#include "sim/base/error.hpp"
#include "sim/base/text.hpp"
#include "sim/report/figures.hpp"
#include "tools/cli/console.hpp"

namespace hgemmsim {
namespace {

namespace po = boost::program_options;

std::string help_row(const std::string& term, const std::string& meaning) {
  return hanging_row("  " + term, meaning, 30, 80);
}

}  // namespace

CommandLine::CommandLine(std::string command, std::string summary, std::vector<std::string> words)
    : command_(std::move(command)), summary_(std::move(summary)), words_(std::move(words)) {}

std::vector<CommandLine::Declared> CommandLine::declared_by(
    const std::function<void(CommandLine&)>& subcommand) {
  CommandLine line("", "", {});
  line.only_declares_ = true;
  subcommand(line);
  return {line.arguments_.begin(), line.arguments_.end()};
}

void CommandLine::operand(const std::string& metavar, const std::string& help, std::string& into) {
  option("", metavar, help, into);
}

void CommandLine::operands(const std::string& metavar, const std::string& help,
                           std::vector<std::string>& into) {
  option("", metavar, help, into);
}

void CommandLine::take_words_after_dashes(std::vector<std::string>& into) {
  const auto dashes = std::ranges::find(words_, "--");
  if (dashes != words_.end()) into.assign(dashes + 1, words_.end());
  words_.erase(dashes, words_.end());
}

void CommandLine::other_command(const std::string& metavar, const std::string& help,
                                std::vector<std::string>& into) {
  if (!words_.empty() && std::ranges::find(words_, "--") == words_.end() - 1)
    throw InputError(fmt::format("expected {} after '--'", metavar));
  take_words_after_dashes(into);
  other_command_ = {"", metavar, help};
}

void CommandLine::command(const std::string& metavar, const std::string& help,
                          std::vector<std::string>& into) {
  take_words_after_dashes(into);
  option("", metavar, help, [&into, count = 0](const std::string& word) mutable {
    into.insert(into.begin() + count++, word);
  });
  arguments_.back().repeats = arguments_.back().is_command = true;
}

void CommandLine::flag(const std::string& name, const std::string& help, bool& into) {
  option(name, "", help, [&into](const std::string& /*value*/) { into = true; });
}

void CommandLine::option(const std::string& name, const std::string& metavar,
                         const std::string& help, std::string& into) {
  option(name, metavar, help, [&into](const std::string& value) { into = value; });
}

void CommandLine::option(const std::string& name, const std::string& metavar,
                         const std::string& help, std::optional<double>& into) {
  option(name, metavar, help, [&into](const std::string& value) {
    into = parse_real(value);
    if (!into || *into < 0) throw InputError(fmt::format("'{}' is not a number from 0 up", value));
  });
}

void CommandLine::option(const std::string& name, const std::string& metavar,
                         const std::string& help, std::vector<std::string>& into) {
  option(name, metavar, help, [&into](const std::string& value) { into.push_back(value); });
  arguments_.back().repeats = true;
}

void CommandLine::option(const std::string& name, const std::string& metavar,
                         const std::string& help, Take take) {
  arguments_.push_back({{name, metavar, help}, std::move(take)});
}

void CommandLine::also(char letter) { arguments_.back().letter = letter; }

void CommandLine::example(const std::string& arguments) { examples_.push_back(arguments); }

bool CommandLine::parse() {
  if (only_declares_) return false;
  if (std::ranges::any_of(words_, [](auto& word) { return word == "--help" || word == "-h"; })) {
    print_result(help());
    return false;
  }
  po::options_description known;
  std::vector<std::string> names;
  for (const Argument& argument : arguments_) {
    if (argument.name.empty()) continue;
    const std::string both =
        argument.name + (argument.letter ? std::string{',', argument.letter} : "");
    known.add_options()(both.c_str(), new po::untyped_value(argument.metavar.empty()));
    names.push_back("--" + argument.name);
  }
  try {
    // An abbreviation would break as soon as a new option shared its prefix.
    constexpr int kStyle =
        po::command_line_style::unix_style ^ po::command_line_style::allow_guessing;
    const auto parsed = po::command_line_parser(words_).options(known).style(kStyle).run();
    for (const po::option& word : parsed.options)
      accept(word.string_key, word.value.empty() ? "" : word.value.front());
  } catch (const po::unknown_option& error) {
    const std::string word = error.get_option_name();
    const std::string name = word.substr(0, word.find('='));
    throw InputError(fmt::format("unknown option '{}'{}", name, suggest(name, names)));
  } catch (const po::error& error) {
    throw InputError(error.what());
  }
  for (const Argument& argument : arguments_) {
    if (argument.name.empty() && !argument.repeats && !argument.given &&
        !argument.metavar.starts_with('['))
      throw InputError(
          fmt::format("{} is missing; see 'hgemmsim {} --help'", argument.metavar, command_));
  }
  return true;
}

bool CommandLine::given(const std::string& name) const {
  return std::ranges::any_of(arguments_, [&](const Argument& argument) {
    return argument.name == name && argument.given;
  });
}

void CommandLine::accept(const std::string& name, const std::string& value) {
  const auto argument = std::ranges::find_if(arguments_, [&](const Argument& candidate) {
    return candidate.name == name && (candidate.repeats || !candidate.given);
  });
  if (argument == arguments_.end()) {
    throw InputError(name.empty() ? fmt::format("unexpected argument '{}'", value)
                                  : fmt::format("--{} is given twice", name));
  }
  const Location where{name.empty() ? argument->metavar : "--" + name};
  if (!argument->metavar.empty() && (value.empty() || value.starts_with("--")))
    throw InputError(where, fmt::format("expected {}, not '{}'", argument->metavar, value));
  argument->given = true;
  try {
    argument->take(value);
  } catch (const InputError& error) {
    throw InputError(where, error.what());
  }
}

std::string CommandLine::help() const {
  std::string usage;
  std::string operands;
  std::string options;
  for (const Argument& argument : arguments_) {
    if (argument.name.empty()) {
      usage += " " + (argument.repeats ? "[" + argument.metavar + "...]" : argument.metavar);
      if (argument.is_command) usage = " [OPTION...] -- " + argument.metavar;
      operands += help_row(argument.metavar, argument.help);
    } else {
      const std::string letter = argument.letter ? fmt::format("-{}, ", argument.letter) : "";
      options += help_row(fmt::format("{}--{} {}", letter, argument.name, argument.metavar),
                          argument.help + (argument.repeats ? "; may be repeated" : ""));
    }
  }
  if (!usage.starts_with(" [OPTION")) usage += " [OPTION...]";
  std::string text = fmt::format("{}.\n\nUsage: hgemmsim {}{}\n", summary_, command_, usage);
  if (other_command_) {
    text +=
        fmt::format("       hgemmsim {} [OPTION...] -- {}\n", command_, other_command_->metavar);
    operands += help_row(other_command_->metavar, other_command_->help);
  }
  if (!operands.empty()) text += "\n" + operands;
  text += "\nOptions:\n" + options + help_row("-h, --help", "Show this help");
  if (!examples_.empty()) text += "\nExamples:\n";
  for (const std::string& arguments : examples_)
    text += fmt::format("  hgemmsim {} {}\n", command_, arguments);
  return text;
}

std::int64_t CommandLine::integer_between(const std::string& text, std::int64_t min,
                                          std::int64_t max) {
  const std::optional<std::int64_t> value = parse_integer(text);
  if (!value || *value < min || *value > max)
    throw InputError(fmt::format("'{}' is not a whole number from {} to {}", text, min, max));
  return *value;
}

int CommandLine::position_among(const std::string& text, const std::vector<std::string>& choices) {
  const auto found = std::ranges::find(choices, to_lower(trim(text)));
  if (found == choices.end())
    throw InputError(fmt::format("'{}' is not a choice{}", text, suggest(text, choices)));
  return found - choices.begin();
}

std::string CommandLine::alternatives(const std::vector<std::string>& choices) {
  return fmt::format("{}", fmt::join(choices, "|"));
}

}  // namespace hgemmsim

#include "tools/cli/completions.hpp"

#include <algorithm>
#include <filesystem>
#include <span>
#include <utility>

#include "sim/base/text.hpp"
#include "sim/config/keys.hpp"
#include "sim/config/load_config.hpp"
#include "sim/lab/challenge.hpp"
#include "sim/streams/schedule.hpp"
#include "sim/workload/workload.hpp"
#include "tools/cli/commands.hpp"

namespace hgemmsim {
namespace {

using Names = std::vector<std::string>;
using Declared = CommandLine::Declared;

Names both(Names first, const Names& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

/// Adds matching file names, since a shell offers files itself only if there is no other
/// completion.
Names with_own_files(Names names) {
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator(".", ignored)) {
    const std::string name = entry.path().filename();
    const bool is_plain = name.find_first_of(" \t\n'\"\\$&;|<>()`*?") == std::string::npos;
    if (is_plain && (name.ends_with(".yaml") || name.ends_with(".trace") || name.ends_with(".zst")))
      names.push_back(name);
  }
  return names;
}

Names gpu_names() { return with_own_files(both(built_in_gpus(), what_if_gpus())); }

/// Each key followed by '=', and by each of its choices once the '=' has been typed.
Names setting_names(std::string_view typed) {
  GpuConfig gpu;
  Names names;
  for (const Key& key : keys_of(gpu)) {
    const std::string start = key.name + "=";
    const auto* choice = std::get_if<Choice>(&key.field);
    if (!typed.starts_with(start)) {
      names.push_back(start);
    } else if (std::holds_alternative<bool*>(key.field)) {
      return {start + "true", start + "false"};
    } else if (choice != nullptr && !choice->is_list) {
      for (const std::string& value : choice->names) names.push_back(start + value);
    }
  }
  return names;
}

Names values_of(const Declared& argument, std::string_view typed) {
  const std::string& form = argument.metavar;
  if (argument.name == "gpu" || form == "ARGUMENT") return gpu_names();
  if (argument.name == "set" || argument.name == "vary") return setting_names(typed);
  if (form == "ACTION") return {"show", "diff", "keys", "schema"};
  if (form == "SCHEDULE") return with_own_files(cuda::built_in_schedules());
  if (form == "[CHALLENGE]" || argument.name == "challenge")
    return with_own_files(lab::built_in_challenges());
  if (form == "[SHELL]") return shell_names();
  if (form == to_lower(form)) {
    const std::vector<std::string_view> choices = split(form, '|');
    return {choices.begin(), choices.end()};
  }
  const bool takes_kernel =
      std::ranges::count(Names{"INPUT", "[INPUT]", "WORKLOAD", "KERNEL", "A", "B"}, form) != 0;
  return argument.name.empty() && takes_kernel
             ? with_own_files(both(built_in_kernels(), collection_kernels()))
             : Names{};
}

/// `words` follow the subcommand's name, and the last is unfinished.
Names arguments_after(const std::vector<Declared>& declared, const Names& words) {
  std::vector<const Declared*> operands;
  Names options = {"--help"};
  for (const Declared& argument : declared) {
    if (argument.name.empty()) {
      operands.push_back(&argument);
    } else {
      options.push_back("--" + argument.name);
    }
  }
  const Declared* awaits_value = nullptr;
  std::size_t given = 0;
  for (const std::string& word : std::span(words).first(words.size() - 1)) {
    if (word == "--") return {};
    if (std::exchange(awaits_value, nullptr) != nullptr) continue;
    const auto option = std::ranges::find_if(declared, [&](const Declared& one) {
      return word == "--" + one.name || word == std::string{'-', one.letter};
    });
    if (option != declared.end() && !option->metavar.empty()) awaits_value = &*option;
    if (!word.starts_with('-')) ++given;
  }
  if (awaits_value != nullptr) return values_of(*awaits_value, words.back());
  for (const Declared& option : declared) {
    const std::string start = "--" + option.name + "=";
    if (!words.back().starts_with(start)) continue;
    Names values = values_of(option, words.back().substr(start.size()));
    for (std::string& value : values) value.insert(0, start);
    return values;
  }
  if (words.back().starts_with('-') || operands.empty()) return options;
  return values_of(*operands[std::min(given, operands.size() - 1)], words.back());
}

}  // namespace

Names shell_names() { return {"bash", "zsh", "fish"}; }

Names completions_of(std::string_view line) {
  Names words;
  for (const std::string_view word : split(line, ' '))
    if (!word.empty()) words.emplace_back(word);
  if (line.ends_with(' ')) words.emplace_back();

  Names names;
  if (words.size() == 2 && words[1].starts_with('-')) names = {"--help", "--version"};
  for (const Command& command : kCommands) {
    if (words.size() == 2) names.emplace_back(command.name);
    if (words.size() > 2 && words[1] == command.name)
      names = arguments_after(CommandLine::declared_by(command.perform),
                              {words.begin() + 2, words.end()});
  }
  std::erase_if(names, [&](const std::string& name) { return !name.starts_with(words.back()); });
  return names;
}

}  // namespace hgemmsim

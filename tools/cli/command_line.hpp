#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace hgemmsim {

/// The arguments of one subcommand. Declare each, with the variable that receives it, then parse().
/// Names are given without dashes. Help is printed in the order of declaration.
class CommandLine {
 public:
  using Take = std::function<void(const std::string& value)>;

  CommandLine(std::string command, std::string summary, std::vector<std::string> words);

  struct Declared {
    std::string name;     ///< Empty for an operand.
    std::string metavar;  ///< Empty for a flag.
    std::string help;
    char letter = 0;
  };
  /// Collects a subcommand's declarations without running it: its call of parse() returns false.
  static std::vector<Declared> declared_by(const std::function<void(CommandLine&)>& subcommand);

  /// An argument without a name, such as "FILE". It is required, unless it is like "[FILE]".
  void operand(const std::string& metavar, const std::string& help, std::string& into);
  /// Any number of further operands.
  void operands(const std::string& metavar, const std::string& help,
                std::vector<std::string>& into);
  /// A required program and its arguments: the operands, and every word after "--" unchanged.
  void command(const std::string& metavar, const std::string& help, std::vector<std::string>& into);
  /// An optional program and its arguments, in place of the operands: every word after "--".
  void other_command(const std::string& metavar, const std::string& help,
                     std::vector<std::string>& into);

  void flag(const std::string& name, const std::string& help, bool& into);
  /// An option that may be given once. `into` keeps its value if it is not.
  void option(const std::string& name, const std::string& metavar, const std::string& help,
              std::string& into);
  /// An option that takes a non-negative number, and may be given once.
  void option(const std::string& name, const std::string& metavar, const std::string& help,
              std::optional<double>& into);
  /// An option that may be repeated.
  void option(const std::string& name, const std::string& metavar, const std::string& help,
              std::vector<std::string>& into);
  /// An option that may be given once. An InputError from `take` is prefixed with its name.
  void option(const std::string& name, const std::string& metavar, const std::string& help,
              Take take);
  /// An option that takes an integer within the given bounds.
  template <class Integer>
  void integer(const std::string& name, const std::string& help, Integer& into, std::int64_t min,
               std::int64_t max) {
    option(name, "N", help, [=, &into](const std::string& text) {
      into = static_cast<Integer>(integer_between(text, min, max));
    });
  }
  /// One of `choices`, in any letter case, stored as the enumerator with the same position.
  template <class Enum>
  void choice(const std::string& name, const std::vector<std::string>& choices,
              const std::string& help, Enum& into) {
    option(name, alternatives(choices), help, [=, &into](const std::string& text) {
      into = static_cast<Enum>(position_among(text, choices));
    });
  }
  /// Gives the option that was declared last a short form.
  void also(char letter);
  /// Adds an example to the help, written without the leading "hgemmsim COMMAND".
  void example(const std::string& arguments);

  /// Fills the variables. Returns false if it printed the help instead. Throws InputError.
  [[nodiscard]] bool parse();
  /// Whether this option was on the command line.
  bool given(const std::string& name) const;

 private:
  struct Argument : Declared {
    Take take;
    bool repeats = false;
    bool given = false;
    bool is_command = false;
  };

  static std::int64_t integer_between(const std::string& text, std::int64_t min, std::int64_t max);
  static int position_among(const std::string& text, const std::vector<std::string>& choices);
  static std::string alternatives(const std::vector<std::string>& choices);

  void take_words_after_dashes(std::vector<std::string>& into);
  void accept(const std::string& name, const std::string& value);
  std::string help() const;

  std::string command_;
  std::string summary_;
  std::vector<std::string> words_;
  std::vector<Argument> arguments_;
  std::vector<std::string> examples_;
  std::optional<Declared> other_command_;
  bool only_declares_ = false;
};

}  // namespace hgemmsim

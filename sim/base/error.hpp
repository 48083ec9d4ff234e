#pragma once

#include <stdexcept>
#include <string>

namespace hgemmsim {

/// A line of a user's file, or a command-line option such as "--set" with line 0.
struct Location {
  std::string file;
  int line = 0;

  std::string text() const { return line > 0 ? file + ":" + std::to_string(line) : file; }
};

/// The user's input cannot be used. Exit status 2.
class InputError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
  InputError(const Location& where, const std::string& cause)
      : std::runtime_error(where.text() + ": " + cause) {}
};

/// The simulated kernel faulted or hung. Exit status 1.
class KernelFault : public std::runtime_error {
 public:
  enum class Kind { other, out_of_bounds, misaligned, assertion, hang, illegal_instruction };

  explicit KernelFault(const std::string& message, Kind kind = Kind::other)
      : std::runtime_error(message), kind_(kind) {}
  Kind kind() const { return kind_; }

 private:
  Kind kind_;
};

/// The simulated kernel has deadlocked, or seems to loop for ever.
class KernelHang : public KernelFault {
 public:
  explicit KernelHang(const std::string& message) : KernelFault(message, Kind::hang) {}
};

}  // namespace hgemmsim

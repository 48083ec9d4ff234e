#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace hgemmsim::functional {

/// The simulated memory from which printf reads its arguments.
class PrintMemory {
 public:
  virtual ~PrintMemory() = default;
  virtual std::uint64_t number(std::uint64_t address, int bytes) const = 0;
  virtual std::string text(std::uint64_t address) const = 0;
};

/// A parsed format string of a device printf. A conversion that CUDA does not know is printed as
/// is.
class PrintFormat {
 public:
  explicit PrintFormat(std::string_view format);

  int arguments() const;
  /// Formats the arguments, which lie from `address` on, each aligned to its size.
  std::string fill(const PrintMemory& memory, std::uint64_t address) const;

 private:
  struct Piece {
    std::string text;  ///< Literal text, or a conversion's %, flags, width and precision.
    char conversion = 0;
    int bits = 32;  ///< The width of an integer argument.
  };

  std::vector<Piece> pieces_;
};

}  // namespace hgemmsim::functional

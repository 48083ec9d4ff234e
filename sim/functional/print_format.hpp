#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace hgemmsim::functional {

/// Where a printf finds its arguments.
class PrintMemory {
 public:
  virtual ~PrintMemory() = default;
  virtual std::uint64_t number(std::uint64_t address, int bytes) const = 0;
  virtual std::string text(std::uint64_t address) const = 0;
};

/// The format of a device printf. What is not a conversion that CUDA knows is printed as it stands.
class PrintFormat {
 public:
  explicit PrintFormat(std::string_view format);

  int arguments() const;
  /// The arguments lie from `address` on, each aligned to its size.
  std::string fill(const PrintMemory& memory, std::uint64_t address) const;

 private:
  struct Piece {
    std::string text;  ///< Literal; or of a conversion, its %, flags, width and precision.
    char conversion = 0;
    int bits = 32;  ///< Of an integer.
  };

  std::vector<Piece> pieces_;
};

}  // namespace hgemmsim::functional

#include "sim/base/platform/descriptor.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "sim/base/error.hpp"

namespace hgemmsim {

Descriptor::Descriptor(int number, std::string_view purpose) : number_(number) {
  if (number < 0) throw InputError(fmt::format("cannot {}: {}", purpose, std::strerror(errno)));
}

Descriptor::~Descriptor() {
  if (number_ >= 0) close(number_);
}

bool Descriptor::read_at(std::uint64_t offset, std::span<char> bytes) const {
  return pread(number_, bytes.data(), bytes.size(), offset) == std::ssize(bytes);
}

InputFile InputFile::open(const std::filesystem::path& path) {
  std::error_code error;
  const std::uint64_t size = std::filesystem::file_size(path, error);
  const int number = error ? -1 : ::open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (number < 0)
    throw InputError({path}, "cannot read it: " + (error ? error.message() : std::strerror(errno)));
  return {{number, "read a file"}, size};
}

std::vector<bool> wait_for_input(std::span<const Descriptor* const> descriptors, int timeout_ms) {
  std::vector<pollfd> polled;
  for (const Descriptor* descriptor : descriptors) polled.push_back({descriptor->number(), POLLIN});
  poll(polled.data(), polled.size(), timeout_ms);
  std::vector<bool> ready(polled.size());
  for (std::size_t i = 0; i < polled.size(); ++i) ready[i] = polled[i].revents != 0;
  return ready;
}

}  // namespace hgemmsim

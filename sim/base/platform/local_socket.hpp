#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>
#include <span>
#include <string>

#include "sim/base/platform/descriptor.hpp"

namespace hgemmsim {

/// A stream connection to another process on this machine. Transfers block until they are complete,
/// and return false if the peer has gone.
class LocalConnection {
 public:
  explicit LocalConnection(Descriptor socket) : socket_(std::move(socket)) {}

  const Descriptor& descriptor() const { return socket_; }

  bool send(std::span<const std::byte> bytes) const;
  bool receive(std::span<std::byte> bytes) const;
  /// Gives the peer its own descriptor for an open file.
  bool send_descriptor(const Descriptor& file) const;

  std::filesystem::path peer_working_folder() const;
  /// The number of threads in the peer's process.
  int peer_threads() const;

 private:
  Descriptor socket_;
};

/// A listening Unix-domain socket. Its name is in Linux's abstract namespace, so it leaves no file.
class LocalListener {
 public:
  /// Throws InputError.
  LocalListener();

  const Descriptor& descriptor() const { return socket_; }
  /// The name that the kernel chose, without the leading zero byte.
  const std::string& name() const { return name_; }

  /// Waits for a connection. An abstract socket has no permissions, so this closes one that comes
  /// from another user and returns none. Throws InputError.
  std::optional<LocalConnection> accept() const;

 private:
  Descriptor socket_;
  std::string name_;
};

}  // namespace hgemmsim

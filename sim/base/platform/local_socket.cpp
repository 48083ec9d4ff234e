#include "sim/base/platform/local_socket.hpp"

#include <fmt/format.h>
#include <sys/un.h>

#include "sim/base/error.hpp"
#include "sim/base/platform/socket_io.hpp"

namespace hgemmsim {
namespace {

ucred peer_credentials(const Descriptor& socket) {
  ucred credentials{.uid = ~0U};
  socklen_t length = sizeof credentials;
  getsockopt(socket.number(), SOL_SOCKET, SO_PEERCRED, &credentials, &length);
  return credentials;
}

std::filesystem::path peer_entry(const Descriptor& socket, std::string_view name) {
  return fmt::format("/proc/{}/{}", peer_credentials(socket).pid, name);
}

}  // namespace

bool LocalConnection::send(std::span<const std::byte> bytes) const {
  return send_all(socket_.number(), bytes.data(), bytes.size());
}

bool LocalConnection::receive(std::span<std::byte> bytes) const {
  return receive_all(socket_.number(), bytes.data(), bytes.size());
}

bool LocalConnection::send_descriptor(const Descriptor& file) const {
  return send_file(socket_.number(), file.number());
}

std::filesystem::path LocalConnection::peer_working_folder() const {
  std::error_code ignored;
  return std::filesystem::read_symlink(peer_entry(socket_, "cwd"), ignored);
}

int LocalConnection::peer_threads() const {
  std::error_code error;
  int threads = 0;
  for (std::filesystem::directory_iterator task(peer_entry(socket_, "task"), error), end;
       !error && task != end; task.increment(error))
    ++threads;
  return threads;
}

LocalListener::LocalListener()
    : socket_(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0), "open a socket") {
  sockaddr_un address{.sun_family = AF_UNIX};
  auto* const general = reinterpret_cast<sockaddr*>(&address);
  socklen_t length = sizeof address;
  // Binding to an address without a path makes the kernel choose a free abstract name.
  if (bind(socket_.number(), general, sizeof address.sun_family) != 0 ||
      getsockname(socket_.number(), general, &length) != 0 ||
      listen(socket_.number(), SOMAXCONN) != 0)
    throw InputError(fmt::format("cannot listen for the program: {}", std::strerror(errno)));
  name_.assign(&address.sun_path[1], length - offsetof(sockaddr_un, sun_path) - 1);
}

std::optional<LocalConnection> LocalListener::accept() const {
  Descriptor peer(accept4(socket_.number(), nullptr, nullptr, SOCK_CLOEXEC),
                  "accept the program's connection");
  if (peer_credentials(peer).uid != geteuid()) return std::nullopt;
  return LocalConnection(std::move(peer));
}

}  // namespace hgemmsim

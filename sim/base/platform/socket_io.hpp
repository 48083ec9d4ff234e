#pragma once

#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstddef>
#include <cstring>

// Transfers over a Unix-domain socket. They are inline because the CUDA shims, which link none of
// the simulator's libraries, use them too. The simulator itself uses local_socket.hpp.
namespace hgemmsim {

/// Repeats `move(done)` until all the bytes are transferred. Returns false if the peer has gone.
template <class Move>
bool move_all(std::size_t bytes, Move move) {
  for (std::size_t done = 0; done < bytes;) {
    errno = 0;
    const ssize_t moved = move(done);
    if (moved <= 0 && errno != EINTR) return false;
    if (moved > 0) done += moved;
  }
  return true;
}

inline bool send_all(int socket, const void* data, std::size_t bytes) {
  return move_all(bytes, [=](std::size_t done) {
    return send(socket, static_cast<const char*>(data) + done, bytes - done, MSG_NOSIGNAL);
  });
}

inline bool receive_all(int socket, void* data, std::size_t bytes) {
  return move_all(bytes, [=](std::size_t done) {
    return recv(socket, static_cast<char*>(data) + done, bytes - done, 0);
  });
}

/// One byte, with a file descriptor attached.
struct FileMessage {
  char byte = 0;
  iovec data{&byte, 1};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> control{};
  msghdr header{.msg_iov = &data,
                .msg_iovlen = 1,
                .msg_control = control.data(),
                .msg_controllen = control.size()};
};

inline bool send_file(int socket, int file) {
  FileMessage message;
  const cmsghdr rights{
      .cmsg_len = CMSG_LEN(sizeof file), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
  std::memcpy(message.control.data(), &rights, sizeof rights);
  std::memcpy(&message.control[CMSG_LEN(0)], &file, sizeof file);
  return move_all(1, [&](std::size_t) { return sendmsg(socket, &message.header, MSG_NOSIGNAL); });
}

/// Returns the descriptor, or a negative number if none came.
inline int receive_file(int socket) {
  FileMessage message;
  int file = -1;
  if (move_all(1, [&](std::size_t) { return recvmsg(socket, &message.header, 0); }) &&
      message.header.msg_controllen != 0)
    std::memcpy(&file, &message.control[CMSG_LEN(0)], sizeof file);
  return file;
}

}  // namespace hgemmsim

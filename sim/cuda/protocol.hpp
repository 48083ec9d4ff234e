#pragma once

#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <cstring>

// What passes between the shim libraries and the simulator. The program sends a CallMessage,
// and then obeys Orders until one finishes the call.
namespace hgemmsim::cuda {

/// Holds the socket's name in the abstract namespace.
constexpr const char* kSocketVariable = "HGEMMSIM_SOCKET";

using Word = std::uint64_t;
/// A call's arguments as they lay in registers and on the stack. A dim3 takes two.
using CallWords = std::array<Word, 12>;

struct CallMessage {
  std::array<char, 80> function{};
  Word thread = 0;
  CallWords words{};
};

/// `value` is an address in the program unless said otherwise. An answer is one Word.
struct Order {
  enum class Kind : Word {
    finish,         ///< The call returns `value`.
    read,           ///< Send the bytes.
    write,          ///< The bytes follow.
    measure_text,   ///< Answer with the string's length.
    keep_text,      ///< A text follows; answer with the address of a lasting copy.
    print,          ///< A text follows, for the program's stdout.
    find_function,  ///< A name follows; answer with that driver function's address, or 0.
    map,            ///< A file follows; map it here, and answer with where it went.
    unmap,
    watch,      ///< WatchedRanges follow, which replace the earlier ones.
    call_back,  ///< Call this function with `arguments`, then answer.
  };

  Kind kind = Kind::finish;
  Word value = 0;
  Word bytes = 0;
  std::array<Word, 3> arguments{};
};

/// Host memory that queued work is still using, so that the program must leave it alone.
struct WatchedRange {
  Word begin = 0, end = 0;
  Word pages_begin = 0, pages_end = 0;  ///< The pages to protect for it.
  Word forbids_reads = 0;               ///< 0 if only writes are hazards.
  Word warning = 0;                     ///< The address of the text to print at a hazard.

  bool operator==(const WatchedRange&) const = default;
};

/// Repeats `move(done)` until it has moved all the bytes. False if the other side has gone.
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

/// Negative if none came.
inline int receive_file(int socket) {
  FileMessage message;
  int file = -1;
  if (move_all(1, [&](std::size_t) { return recvmsg(socket, &message.header, 0); }) &&
      message.header.msg_controllen != 0)
    std::memcpy(&file, &message.control[CMSG_LEN(0)], sizeof file);
  return file;
}

}  // namespace hgemmsim::cuda

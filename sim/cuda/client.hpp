#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "sim/base/platform/local_socket.hpp"
#include "sim/cuda/abi.hpp"
#include "sim/cuda/error.hpp"
#include "sim/cuda/protocol.hpp"

namespace hgemmsim::cuda {

/// Thrown when the program has died in the middle of a call.
struct Disconnected {};

/// A process of the program, as the simulator reaches into it during a call. A null address fails
/// the call.
class Client {
 public:
  explicit Client(LocalConnection connection) : connection_(std::move(connection)) {}

  const Descriptor& socket() const { return connection_.descriptor(); }
  /// A path as the process means it, from its own working folder.
  std::filesystem::path resolve(const std::string& path) const;
  /// Waits for the next call; none if the process has ended.
  std::optional<CallMessage> receive_call() const;
  void finish_call(Word result);

  void read_bytes(Address from, std::span<std::byte> to);
  void write_bytes(Address to, std::span<const std::byte> from);
  std::string read_text(Address from);
  std::string read_image(Address from, std::size_t bytes);

  template <class T>
  std::vector<T> read_array(Address from, std::size_t count) {
    constexpr std::size_t kLongestArray = 1 << 20;
    require(count <= kLongestArray);
    std::vector<T> values(count);
    read_bytes(from, std::as_writable_bytes(std::span(values)));
    return values;
  }
  template <class T>
  T read(Address from) {
    return read_array<T>(from, 1)[0];
  }
  template <class T>
  void write(Address to, const T& value) {
    write_bytes(to, std::as_bytes(std::span(&value, 1)));
  }

  /// The address of a copy that lasts as long as the process.
  Address keep_text(std::string_view text);
  /// To the process's own stdout, so that it is in order with what the host code prints.
  void print(std::string_view text);
  /// The address of a function of the shim driver; 0 if there is none.
  Address find_function(std::string_view name);
  /// Whether the file could be mapped at exactly this address.
  bool map(Address at, std::uint64_t bytes, const Descriptor& file);
  void unmap(Address at, std::uint64_t bytes);
  void watch(std::span<const WatchedRange> ranges);
  void call_back(Address function, const std::array<Word, 3>& arguments);

 private:
  /// Orders that need no answer wait here, to leave in one piece.
  void queue(const Order& order, std::span<const std::byte> payload = {});
  void queue_text(Order::Kind kind, std::string_view text);
  void flush();
  void receive(std::span<std::byte> to);
  Word answer();

  LocalConnection connection_;
  std::vector<std::byte> outgoing_;
  std::map<std::string, Address, std::less<>> kept_;
};

}  // namespace hgemmsim::cuda

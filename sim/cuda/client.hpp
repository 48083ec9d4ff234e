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

/// The simulator's connection to one process of the program, through which it accesses that process
/// during a call. A null address fails the call.
class Client {
 public:
  explicit Client(LocalConnection connection) : connection_(std::move(connection)) {}

  const Descriptor& socket() const { return connection_.descriptor(); }
  /// Resolves a path against the process's working folder.
  std::filesystem::path resolve(const std::string& path) const;
  /// Whether the program has a thread besides the one that is in a call.
  bool has_other_threads() const { return connection_.peer_threads() > (has_poller_ ? 2 : 1); }
  /// Waits for the next call; none if the process has ended.
  std::optional<CallMessage> receive_call() const;
  void finish_call(Word result, const GpuStatus& status);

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

  /// Copies a string into the process, for the rest of its life, and returns its address there.
  Address keep_text(std::string_view text);
  /// Prints through the process's own stdout, to stay in order with the host code's output.
  void print(std::string_view text);
  /// The address of a function of the shim driver; 0 if there is none.
  Address find_function(std::string_view name);
  /// Maps the file into the process at exactly this address. Returns false if that fails.
  bool map(Address at, std::uint64_t bytes, const Descriptor& file);
  void unmap(Address at, std::uint64_t bytes);
  /// As ShimCommand::Kind::take_touched.
  std::vector<std::byte> take_touched(Address at, std::uint64_t bytes, std::uint64_t page_bytes);
  void watch(std::span<const WatchedRange> ranges);
  void call_back(Address function, const std::array<Word, 3>& arguments);

 private:
  /// Commands that need no reply are buffered here, and sent together.
  void queue(const ShimCommand& command, std::span<const std::byte> payload = {});
  void queue_text(ShimCommand::Kind kind, std::string_view text);
  void flush();
  void receive(std::span<std::byte> to);
  Word receive_response();

  LocalConnection connection_;
  bool has_poller_ = false;  ///< The shim has started its thread for kPollFunction.
  std::vector<std::byte> outgoing_;
  std::map<std::string, Address, std::less<>> kept_;
};

}  // namespace hgemmsim::cuda

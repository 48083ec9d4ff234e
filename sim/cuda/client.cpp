#include "sim/cuda/client.hpp"

namespace hgemmsim::cuda {

std::filesystem::path Client::resolve(const std::string& path) const {
  return connection_.peer_working_folder() / path;
}

std::optional<CallMessage> Client::receive_call() const {
  CallMessage message;
  if (!connection_.receive(std::as_writable_bytes(std::span(&message, 1)))) return std::nullopt;
  message.function.back() = '\0';
  return message;
}

void Client::finish_call(Word result, const GpuStatus& status) {
  has_poller_ |= status.holds_work != 0;
  queue({ShimCommand::Kind::finish, result}, std::as_bytes(std::span(&status, 1)));
  flush();
}

void Client::read_bytes(Address from, std::span<std::byte> to) {
  if (to.empty()) return;
  require(from != 0);
  queue({ShimCommand::Kind::read, from, to.size()});
  receive(to);
}

void Client::write_bytes(Address to, std::span<const std::byte> from) {
  require(to != 0);
  queue({ShimCommand::Kind::write, to, from.size()}, from);
}

std::string Client::read_text(Address from) {
  require(from != 0);
  queue({ShimCommand::Kind::measure_text, from});
  return read_image(from, receive_response());
}

std::string Client::read_image(Address from, std::size_t bytes) {
  require(bytes >> 32 == 0, Error::invalid_kernel_image);
  std::string image(bytes, '\0');
  read_bytes(from, std::as_writable_bytes(std::span(image)));
  return image;
}

Address Client::keep_text(std::string_view text) {
  if (const auto found = kept_.find(text); found != kept_.end()) return found->second;
  queue_text(ShimCommand::Kind::keep_text, text);
  return kept_[std::string(text)] = receive_response();
}

void Client::print(std::string_view text) {
  if (!text.empty()) queue_text(ShimCommand::Kind::print, text);
}

Address Client::find_function(std::string_view name) {
  queue_text(ShimCommand::Kind::find_function, name);
  return receive_response();
}

bool Client::map(Address at, std::uint64_t bytes, const Descriptor& file) {
  queue({ShimCommand::Kind::map, at, bytes});
  flush();
  if (!connection_.send_descriptor(file)) throw Disconnected{};
  return receive_response() == at;
}

void Client::unmap(Address at, std::uint64_t bytes) {
  queue({ShimCommand::Kind::unmap, at, bytes});
}

std::vector<std::byte> Client::take_touched(Address at, std::uint64_t bytes,
                                            std::uint64_t page_bytes) {
  queue({ShimCommand::Kind::take_touched, at, bytes, {page_bytes}});
  std::vector<std::byte> touched((bytes + page_bytes - 1) / page_bytes);
  receive(touched);
  return touched;
}

void Client::watch(std::span<const WatchedRange> ranges) {
  queue({ShimCommand::Kind::watch, 0, ranges.size_bytes()}, std::as_bytes(ranges));
}

void Client::call_back(Address function, const std::array<Word, 3>& arguments) {
  queue({ShimCommand::Kind::call_back, function, 0, arguments});
  receive_response();
}

void Client::queue(const ShimCommand& command, std::span<const std::byte> payload) {
  constexpr std::size_t kWorthCopying = 1 << 16;
  const auto header = std::as_bytes(std::span(&command, 1));
  outgoing_.insert(outgoing_.end(), header.begin(), header.end());
  if (outgoing_.size() + payload.size() <= kWorthCopying) {
    outgoing_.insert(outgoing_.end(), payload.begin(), payload.end());
    return;
  }
  flush();
  if (!connection_.send(payload)) throw Disconnected{};
}

void Client::queue_text(ShimCommand::Kind kind, std::string_view text) {
  queue({kind, 0, text.size()}, std::as_bytes(std::span(text)));
}

void Client::flush() {
  if (!connection_.send(outgoing_)) throw Disconnected{};
  outgoing_.clear();
}

void Client::receive(std::span<std::byte> to) {
  flush();
  if (!connection_.receive(to)) throw Disconnected{};
}

Word Client::receive_response() {
  Word word = 0;
  receive(std::as_writable_bytes(std::span(&word, 1)));
  return word;
}

}  // namespace hgemmsim::cuda

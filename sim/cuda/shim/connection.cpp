#include "sim/cuda/shim/connection.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/un.h>

#include <atomic>
#include <bit>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <list>
#include <mutex>
#include <optional>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "sim/base/platform/socket_io.hpp"
#include "sim/cuda/error.hpp"
#include "sim/cuda/shim/host_clock.hpp"
#include "sim/cuda/shim/page_guard.hpp"

// They are null in a process that has dropped LD_PRELOAD.
#pragma weak hgemmsim_begin_call
#pragma weak hgemmsim_end_call

namespace hgemmsim::cuda {
namespace {

/// Answers cudaGetErrorName and cudaGetErrorString locally. They cannot return an error, so they
/// must work even where no other call does.
std::optional<Word> describe_error(std::string_view function, Word code) {
  const bool wants_name = function == "cudaGetErrorName";
  if (!wants_name && function != "cudaGetErrorString") return std::nullopt;
  const ErrorNames* names = find_error(static_cast<Error>(static_cast<std::uint32_t>(code)));
  if (names == nullptr || names->runtime.empty())
    return std::bit_cast<Word>(+"unrecognized error code");
  return std::bit_cast<Word>((wants_name ? names->runtime : names->text).data());
}

[[noreturn]] void give_up(const char* why) {
  std::fprintf(stderr, "hgemmsim: %s\n", why);
  std::fflush(nullptr);
  _exit(3);
}

/// Waits for a millisecond. Unlike a sleep, this leaves the simulated clocks alone.
void pause_briefly() { poll(nullptr, 0, 1); }

/// A touched page of a shared mapping is in the process's page table, which /proc shows. Dropping
/// the entries keeps the data, and makes the next touch visible too. A page whose entry cannot be
/// read counts as touched.
std::vector<char> take_touched_pages(Word address, Word bytes, Word page_bytes) {
  constexpr Word kPresent = Word{1} << 63;
  const auto host_page = static_cast<Word>(getpagesize());
  std::vector<Word> entries((bytes + host_page - 1) / host_page, kPresent);
  const int file = open("/proc/self/pagemap", O_RDONLY | O_CLOEXEC);
  std::ignore = pread(file, entries.data(), entries.size() * sizeof(Word),
                      static_cast<off_t>(address / host_page * sizeof(Word)));
  close(file);
  madvise(std::bit_cast<void*>(address), bytes, MADV_DONTNEED);
  std::vector<char> touched((bytes + page_bytes - 1) / page_bytes);
  for (std::size_t i = 0; i < entries.size(); ++i) {
    if ((entries[i] & kPresent) != 0) touched[i * host_page / page_bytes] = 1;
  }
  return touched;
}

/// The connection has no destructor, since a program may call CUDA while it exits.
class Connection {
 public:
  Connection() {
    const char* name = std::getenv(kSocketVariable);
    if (name == nullptr) give_up("this CUDA library works only under 'hgemmsim exec'");
    sockaddr_un address{.sun_family = AF_UNIX};
    const std::size_t length = std::string_view(name).copy(&address.sun_path[1], 100);
    if (connect(socket_, reinterpret_cast<sockaddr*>(&address),
                offsetof(sockaddr_un, sun_path) + 1 + length) != 0)
      give_up("the simulator cannot be reached");
  }

  bool is_inherited() const { return getpid() != owner_; }

  Word call(const CallMessage& message) {
    const std::scoped_lock lock(mutex_);
    const bool is_timed = hgemmsim_begin_call != nullptr &&
                          std::string_view(message.function.data()) != kPollFunction;
    if (is_timed) hgemmsim_begin_call();
    send(&message, sizeof message);
    ShimCommand command;
    do {
      receive(&command, sizeof command);
      execute(command);
    } while (command.kind != ShimCommand::Kind::finish);
    GpuStatus status;
    receive(&status, sizeof status);
    if (is_timed) hgemmsim_end_call(status);
    set_polling(status.holds_work != 0);
    return command.value;
  }

 private:
  /// The polling thread starts when it is first needed, and never ends.
  void set_polling(bool wanted) {
    if (!wanted) return wants_polls_.store(false);
    if (!wants_polls_.exchange(true)) wants_polls_.notify_one();
    if (std::exchange(has_poller_, true)) return;
    std::thread([this] {
      sigset_t signals;
      sigfillset(&signals);
      sigdelset(&signals, SIGSEGV);  // A host function may touch a guarded page.
      pthread_sigmask(SIG_BLOCK, &signals, nullptr);
      while (true) {
        wants_polls_.wait(false);
        pause_briefly();
        hgemmsim_forward(kPollFunction, {});
      }
    }).detach();
  }

  static void require(bool transferred) {
    if (transferred) return;
    // A wild pointer would have crashed the program inside NVIDIA's library too.
    if (errno == EFAULT) std::raise(SIGSEGV);
    give_up("the simulator has stopped");
  }
  void send(const void* data, std::size_t bytes) const { require(send_all(socket_, data, bytes)); }
  void receive(void* data, std::size_t bytes) const { require(receive_all(socket_, data, bytes)); }
  void respond(Word word) const { send(&word, sizeof word); }

  std::string receive_text(std::size_t bytes) const {
    std::string text(bytes, '\0');
    receive(text.data(), bytes);
    return text;
  }

  void execute(const ShimCommand& command) const {
    auto* const place = std::bit_cast<char*>(command.value);
    switch (command.kind) {
      case ShimCommand::Kind::read:
        open_pages(command.value, command.bytes);
        return send(place, command.bytes);
      case ShimCommand::Kind::write:
        open_pages(command.value, command.bytes);
        return receive(place, command.bytes);
      case ShimCommand::Kind::measure_text:
        return respond(std::strlen(place));
      case ShimCommand::Kind::keep_text: {
        static auto* const kept = new std::list<std::string>();  // A leak checker can reach it.
        return respond(std::bit_cast<Word>(kept->emplace_back(receive_text(command.bytes)).data()));
      }
      case ShimCommand::Kind::print:
        std::fwrite(receive_text(command.bytes).data(), 1, command.bytes, stdout);
        return;
      case ShimCommand::Kind::find_function: {
        void* driver = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
        return respond(std::bit_cast<Word>(dlsym(driver, receive_text(command.bytes).c_str())));
      }
      case ShimCommand::Kind::map: {
        const int file = receive_file(socket_);
        const void* mapped = mmap(place, command.bytes, PROT_READ | PROT_WRITE,
                                  MAP_SHARED | MAP_FIXED_NOREPLACE, file, 0);
        close(file);
        return respond(std::bit_cast<Word>(mapped));
      }
      case ShimCommand::Kind::unmap:
        munmap(place, command.bytes);
        return;
      case ShimCommand::Kind::watch: {
        std::vector<WatchedRange> ranges(command.bytes / sizeof(WatchedRange));
        receive(ranges.data(), command.bytes);
        return watch_ranges(std::move(ranges));
      }
      case ShimCommand::Kind::take_touched: {
        const std::vector<char> touched =
            take_touched_pages(command.value, command.bytes, command.arguments[0]);
        return send(touched.data(), touched.size());
      }
      case ShimCommand::Kind::call_back: {
        close_pages();
        const auto& [a, b, c] = command.arguments;
        std::bit_cast<void (*)(Word, Word, Word)>(command.value)(a, b, c);
        return respond(0);
      }
      case ShimCommand::Kind::finish:
        return close_pages();
    }
  }

  int socket_ = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
  pid_t owner_ = getpid();
  std::mutex mutex_;
  std::atomic<bool> wants_polls_ = false;
  bool has_poller_ = false;
};

}  // namespace
}  // namespace hgemmsim::cuda

extern "C" hgemmsim::cuda::Word hgemmsim_forward(const char* function,
                                                 const hgemmsim::cuda::CallWords& words) {
  using namespace hgemmsim::cuda;
  if (const std::optional<Word> text = describe_error(function, words[0])) return *text;
  static Connection connection;
  static std::atomic<Word> threads = 0;
  thread_local const Word thread = ++threads;
  thread_local bool inside = false;
  if (inside || connection.is_inherited()) {
    if (!std::string_view(function).starts_with("__cuda")) {
      std::fprintf(stderr, "hgemmsim: %s cannot be called from %s\n", function,
                   inside ? "a host function" : "a forked process");
    }
    return static_cast<Word>(inside ? Error::not_permitted : Error::initialization_error);
  }
  CallMessage message{.thread = thread, .words = words};
  std::string_view(function).copy(message.function.data(), message.function.size() - 1);
  inside = true;
  Word result = 0;
  while ((result = connection.call(message)) == kRepeatCall) pause_briefly();
  inside = false;
  return result;
}

#include "sim/cuda/shim/page_guard.hpp"

#include <sched.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <bit>
#include <csignal>
#include <cstring>
#include <span>
#include <utility>

namespace hgemmsim::cuda {
namespace {

/// The guard's state. It has no constructor or destructor, since the program may do I/O before and
/// after those run.
struct GuardState {
  std::span<WatchedRange> ranges;
  Word generation = 0;  ///< Counts the changes of `ranges`.
  struct sigaction programs_action = {};
  std::atomic_flag is_locked;
  std::atomic<bool> is_watching = false, has_open_pages = false;
};
constinit GuardState state;

/// A lock on `state` that a signal handler may take, since its holder receives no signals.
class StateLock {
 public:
  StateLock() {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &mask_);
    while (state.is_locked.test_and_set()) sched_yield();
  }
  StateLock(const StateLock&) = delete;
  StateLock& operator=(const StateLock&) = delete;
  ~StateLock() {
    state.is_locked.clear();
    pthread_sigmask(SIG_SETMASK, &mask_, nullptr);
    errno = errno_;
  }

 private:
  sigset_t mask_{};
  int errno_ = errno;
};

void protect(Word begin, Word end, int protection) {
  mprotect(std::bit_cast<void*>(begin), end - begin, protection);
}

/// Where ranges of both kinds share a page, the stricter protection is set last.
void protect_ranges() {
  for (const int protection : {PROT_READ, PROT_NONE}) {
    for (const WatchedRange& range : state.ranges) {
      if ((range.forbids_reads != 0) == (protection == PROT_NONE))
        protect(range.pages_begin, range.pages_end, protection);
    }
  }
  state.has_open_pages = false;
}

/// Returns whether any of the bytes is on a watched page.
bool open_locked(Word begin, Word end) {
  const auto page = static_cast<Word>(getpagesize());
  bool found = false;
  for (const WatchedRange& range : state.ranges) {
    if (begin >= range.pages_end || end <= range.pages_begin) continue;
    protect(std::max(range.pages_begin, begin / page * page), std::min(range.pages_end, end),
            PROT_READ | PROT_WRITE);
    state.has_open_pages = found = true;
  }
  return found;
}

/// Prints each warning once, by emptying its text.
void warn_locked(Word begin, Word end, bool writes) {
  for (const WatchedRange& range : state.ranges) {
    if (begin >= range.end || end <= range.begin || (range.forbids_reads == 0 && !writes)) continue;
    char* const text = std::bit_cast<char*>(range.warning);
    if (*text != '\0') syscall(SYS_write, STDERR_FILENO, text, std::strlen(text));
    *text = '\0';
  }
}

/// Returns whether the access should be tried again.
bool handle_access(Word address) {
  [[gnu::tls_model("initial-exec")]] static thread_local Word retried_in_generation = 0;
  const StateLock lock;
  // Only a write faults on a page that may be read.
  const bool writes = std::ranges::none_of(state.ranges, [&](const WatchedRange& range) {
    return range.forbids_reads != 0 && address >= range.pages_begin && address < range.pages_end;
  });
  warn_locked(address, address + 1, writes);
  if (open_locked(address, address + 1)) return true;
  // Another thread's call may have ended the watch since the fault.
  return std::exchange(retried_in_generation, state.generation) != state.generation;
}

void on_segmentation_fault(int signal, siginfo_t* cause, void* context) {
  if (cause->si_code == SEGV_ACCERR && handle_access(std::bit_cast<Word>(cause->si_addr))) return;
  const struct sigaction& own = state.programs_action;
  if (own.sa_handler == SIG_DFL || own.sa_handler == SIG_IGN ||
      (own.sa_flags & SA_RESETHAND) != 0) {
    sigaction(signal, &own, nullptr);
    if (cause->si_code <= 0) std::raise(signal);  // A real fault repeats by itself.
  } else if ((own.sa_flags & SA_SIGINFO) != 0) {
    own.sa_sigaction(signal, cause, context);
  } else {
    own.sa_handler(signal);
  }
}

/// The program may have installed a handler of its own since the last time.
void install_handler() {
  struct sigaction ours = {};
  ours.sa_sigaction = on_segmentation_fault;
  ours.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_RESTART;
  struct sigaction before = {};
  sigaction(SIGSEGV, &ours, &before);
  if (before.sa_sigaction != on_segmentation_fault) state.programs_action = before;
}

}  // namespace

void watch_ranges(std::vector<WatchedRange> ranges) {
  static auto* const storage = new std::vector<WatchedRange>();
  const StateLock lock;
  for (const WatchedRange& old : state.ranges)
    protect(old.pages_begin, old.pages_end, PROT_READ | PROT_WRITE);
  storage->swap(ranges);
  state.ranges = *storage;
  state.is_watching = !storage->empty();
  ++state.generation;
  if (state.is_watching) install_handler();
  protect_ranges();
}

void open_pages(Word begin, Word bytes) {
  if (!state.is_watching) return;
  const StateLock lock;
  open_locked(begin, begin + bytes);
}

void close_pages() {
  if (!state.has_open_pages) return;
  const StateLock lock;
  install_handler();
  protect_ranges();
}

}  // namespace hgemmsim::cuda

extern "C" void hgemmsim_access(hgemmsim::cuda::Word begin, hgemmsim::cuda::Word bytes,
                                bool writes) {
  using namespace hgemmsim::cuda;
  if (!state.is_watching || bytes == 0) return;
  const StateLock lock;
  warn_locked(begin, begin + bytes, writes);
  open_locked(begin, begin + bytes);
}

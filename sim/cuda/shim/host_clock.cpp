// The program's clocks. They read real time, with a warning if they seem to time a kernel, or else
// simulated time.
//
// Simulated time passes by one rule. Between two readings that have a CUDA call between them, the
// clocks advance as the timeline's host does, and so agree with CUDA events. Between any other two,
// they advance by real time, so sleeps, polling loops and the timing of host code still work.
//
// Nothing here takes a lock, since a signal handler may read a clock.
#include "sim/cuda/shim/host_clock.hpp"

#include <execinfo.h>
#include <sys/time.h>
#include <unistd.h>

#include <array>
#include <cstdlib>
#include <cstring>
#include <ctime>
#include <string_view>

#include "sim/cuda/shim/interpose.hpp"

using hgemmsim::cuda::Word;

namespace {

enum class Mode : std::uint8_t { unknown, warn, real, simulated };

constexpr std::int64_t kSecond = 1'000'000'000, kMicrosecond = 1000;
constexpr std::int64_t kAfterCall = -1;

// All times are in nanoseconds.
std::atomic<Mode> known_mode;
std::atomic<std::int64_t> simulated_now;  ///< CLOCK_MONOTONIC, as the program sees it.
std::atomic<std::int64_t> last_reading;   ///< The real CLOCK_MONOTONIC then, or kAfterCall.
std::atomic<std::int64_t> first_reading;
std::atomic<std::int64_t> last_wait;  ///< When the program last finished waiting for a kernel.
/// For each clock that has been read, its distance from CLOCK_MONOTONIC.
std::array<std::atomic<std::int64_t>, CLOCK_TAI + 1> origins;
std::atomic<bool> is_in_call, has_warned;
std::atomic<Word> host_ns, kernels, awaited_kernels;

Mode mode() {
  if (known_mode != Mode::unknown) return known_mode;
  if (environ == nullptr) return Mode::real;  // The C library has not started yet.
  const char* text = std::getenv(hgemmsim::cuda::kHostClockVariable);
  const std::string_view name = text == nullptr ? "" : text;
  return known_mode = name == "simulated" ? Mode::simulated
                      : name == "real"    ? Mode::real
                                          : Mode::warn;
}

std::int64_t real_time(clockid_t clock) {
  static std::atomic<void*> found;
  timespec time{};
  hgemmsim::cuda::hidden_function(found, "clock_gettime")(clock, std::bit_cast<Word>(&time), 0, 0,
                                                          0, 0, 0);
  return time.tv_sec * kSecond + time.tv_nsec;
}

std::int64_t read_simulated() {
  const bool is_stopped = is_in_call;
  const std::int64_t real = real_time(CLOCK_MONOTONIC);
  const std::int64_t before = last_reading.exchange(real);
  if (before == 0) first_reading = real;
  if (is_stopped || before == kAfterCall || before > real) return simulated_now;
  return simulated_now += real - before;
}

/// Whether the clock measures elapsed time, and not the use of the processor.
bool is_wall_clock(clockid_t clock) {
  return clock >= 0 && clock <= CLOCK_TAI && clock != CLOCK_PROCESS_CPUTIME_ID &&
         clock != CLOCK_THREAD_CPUTIME_ID;
}

std::int64_t simulated_time(clockid_t clock) {
  if (clock == CLOCK_REALTIME_COARSE) clock = CLOCK_REALTIME;
  if (clock == CLOCK_MONOTONIC || clock == CLOCK_MONOTONIC_COARSE) return read_simulated();
  if (origins[clock] == 0) origins[clock] = real_time(clock) - real_time(CLOCK_MONOTONIC);
  return origins[clock] + read_simulated();
}

/// CPython reads a clock whenever it takes a lock, which is no reading by the program.
bool is_in_python_lock() {
  std::array<void*, 6> callers{};
  const int count = backtrace(callers.data(), callers.size());
  for (int i = 0; i < count; ++i) {
    Dl_info place{};
    if (dladdr(callers[i], &place) != 0 && place.dli_sname != nullptr &&
        std::string_view(place.dli_sname).starts_with("PyThread_"))
      return true;
  }
  return false;
}

/// Warns if this thread has read a clock before a kernel was launched, and now reads one just
/// after waiting for it. Interpreters and libraries read clocks at other times too.
void warn_if_timing() {
  constexpr std::int64_t kJustAfter = 2000 * kMicrosecond;
  constexpr Word kNever = ~Word{0};
  [[gnu::tls_model("initial-exec")]] static thread_local Word kernels_at_start = kNever;
  const Word launched = kernels;
  const bool is_settled = awaited_kernels == launched;
  if (is_settled && kernels_at_start < launched && !has_warned &&
      real_time(CLOCK_MONOTONIC) - last_wait < kJustAfter) {
    if (is_in_python_lock() || has_warned.exchange(true)) return;
    constexpr std::string_view kWarning =
        "hgemmsim: warning: the program reads a clock before and after a kernel. That clock shows "
        "how long the simulation took, not the GPU's time. CUDA events read simulated time, and so "
        "do the clocks with --host-clock simulated\n";
    [[maybe_unused]] const auto written = write(STDERR_FILENO, kWarning.data(), kWarning.size());
  }
  if (is_settled || kernels_at_start == kNever) kernels_at_start = launched;
}

/// Notes a reading of a clock that is fine enough to time a kernel. Returns whether to simulate it.
bool simulates_reading() {
  if (mode() == Mode::warn) warn_if_timing();
  return mode() == Mode::simulated;
}

bool has_succeeded(Word result) { return static_cast<int>(result) == 0; }

void set_time(Word place, clockid_t clock) {
  const std::int64_t time = simulated_time(clock);
  *std::bit_cast<timespec*>(place) = {time / kSecond, time % kSecond};
}

}  // namespace

void hgemmsim_begin_call() {
  if (mode() == Mode::simulated && last_reading == 0) read_simulated();
  // The first backtrace allocates memory, which a reading must not: an allocator may be its caller.
  if (mode() == Mode::warn && last_reading == 0) is_in_python_lock();
  is_in_call = true;
}

void hgemmsim_end_call(const hgemmsim::cuda::GpuStatus& status) {
  simulated_now += status.host_ns - host_ns.exchange(status.host_ns);
  kernels = status.kernels;
  if (awaited_kernels.exchange(status.awaited_kernels) != status.awaited_kernels)
    last_wait = real_time(CLOCK_MONOTONIC);
  last_reading = kAfterCall;
  is_in_call = false;
}

std::int64_t hgemmsim_clock_lead() {
  return mode() == Mode::simulated ? read_simulated() - real_time(CLOCK_MONOTONIC) : 0;
}

HGEMMSIM_INTERPOSE(clock_gettime) {
  const Word result = next(a, b, c, d, e, f, g);
  const auto clock = static_cast<clockid_t>(a);
  if (has_succeeded(result) && is_wall_clock(clock) && simulates_reading()) set_time(b, clock);
  return result;
}

HGEMMSIM_INTERPOSE(timespec_get) {
  const Word result = next(a, b, c, d, e, f, g);
  if (static_cast<int>(result) == TIME_UTC && simulates_reading()) set_time(a, CLOCK_REALTIME);
  return result;
}

HGEMMSIM_INTERPOSE(gettimeofday) {
  const Word result = next(a, b, c, d, e, f, g);
  if (has_succeeded(result) && a != 0 && simulates_reading()) {
    const std::int64_t time = simulated_time(CLOCK_REALTIME);
    *std::bit_cast<timeval*>(a) = {time / kSecond, time % kSecond / kMicrosecond};
  }
  return result;
}

HGEMMSIM_INTERPOSE(time) {
  if (mode() != Mode::simulated) return next(a, b, c, d, e, f, g);
  const std::time_t seconds = simulated_time(CLOCK_REALTIME) / kSecond;
  if (a != 0) *std::bit_cast<std::time_t*>(a) = seconds;
  return seconds;
}

// Programs time kernels with clock() because CUDA spins while it waits, so that the processor's
// time equals the elapsed time.
HGEMMSIM_INTERPOSE(clock) {
  if (!simulates_reading()) return next(a, b, c, d, e, f, g);
  const std::int64_t now = read_simulated();
  return (now - first_reading) / (kSecond / CLOCKS_PER_SEC);
}

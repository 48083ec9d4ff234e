// Sleeps and timed waits under `--host-clock simulated`. The program computes a deadline from the
// simulated clocks, but the operating system compares it with the real ones, so it is converted.
// The clocks are read before and after each wait, which makes the wait count as time that passed.
#include <linux/futex.h>
#include <sys/syscall.h>
#include <sys/timerfd.h>

#include <cerrno>
#include <ctime>

#include "sim/cuda/shim/host_clock.hpp"
#include "sim/cuda/shim/interpose.hpp"

using hgemmsim::cuda::Word;

namespace {

constexpr std::int64_t kSecond = 1'000'000'000;

/// Invalid and very distant deadlines stay as they are.
timespec real_deadline(const timespec& deadline) {
  const std::int64_t lead = hgemmsim_clock_lead();
  if (deadline.tv_sec < 0 || deadline.tv_sec > INT64_MAX / kSecond / 2 || deadline.tv_nsec < 0 ||
      deadline.tv_nsec >= kSecond)
    return deadline;
  const std::int64_t time = deadline.tv_sec * kSecond + deadline.tv_nsec - lead;
  return time <= 0 ? timespec{0, 1} : timespec{time / kSecond, time % kSecond};
}

/// Calls `wait`, after pointing `deadline`, unless it is null, to the real deadline.
template <class Wait>
Word timed_wait(Word& deadline, Wait wait) {
  timespec real{};
  if (deadline != 0) {
    real = real_deadline(*std::bit_cast<const timespec*>(deadline));
    deadline = std::bit_cast<Word>(&real);
  } else {
    hgemmsim_clock_lead();
  }
  const Word result = wait();
  hgemmsim_clock_lead();
  return result;
}

/// Calls `set` with the real form of a timer's setting. A time of zero disarms the timer.
template <class Set>
Word set_timer(bool is_absolute, Word setting, Set set) {
  if (!is_absolute || setting == 0) return set(setting);
  itimerspec real = *std::bit_cast<const itimerspec*>(setting);
  if (real.it_value.tv_sec != 0 || real.it_value.tv_nsec != 0)
    real.it_value = real_deadline(real.it_value);
  return set(std::bit_cast<Word>(&real));
}

}  // namespace

// `deadline` names the argument that holds one, or is `none`.
#define HGEMMSIM_WRAP_WAIT(name, deadline)                                  \
  HGEMMSIM_INTERPOSE(name) {                                                \
    [[maybe_unused]] Word none = 0;                                         \
    return timed_wait(deadline, [&] { return next(a, b, c, d, e, f, g); }); \
  }

HGEMMSIM_WRAP_WAIT(sleep, none)
HGEMMSIM_WRAP_WAIT(usleep, none)
HGEMMSIM_WRAP_WAIT(nanosleep, none)
HGEMMSIM_WRAP_WAIT(clock_nanosleep, (b & TIMER_ABSTIME) != 0 ? c : none)
HGEMMSIM_WRAP_WAIT(sem_timedwait, b)
HGEMMSIM_WRAP_WAIT(sem_clockwait, c)
HGEMMSIM_WRAP_WAIT(pthread_cond_timedwait, c)
HGEMMSIM_WRAP_WAIT(pthread_cond_clockwait, d)
HGEMMSIM_WRAP_WAIT(pthread_mutex_timedlock, b)
HGEMMSIM_WRAP_WAIT(pthread_mutex_clocklock, c)
HGEMMSIM_WRAP_WAIT(pthread_rwlock_timedrdlock, b)
HGEMMSIM_WRAP_WAIT(pthread_rwlock_timedwrlock, b)
HGEMMSIM_WRAP_WAIT(pthread_rwlock_clockrdlock, c)
HGEMMSIM_WRAP_WAIT(pthread_rwlock_clockwrlock, c)
HGEMMSIM_WRAP_WAIT(pthread_timedjoin_np, c)
HGEMMSIM_WRAP_WAIT(pthread_clockjoin_np, d)
HGEMMSIM_WRAP_WAIT(cnd_timedwait, c)
HGEMMSIM_WRAP_WAIT(mtx_timedlock, b)

// std::future and the semaphores of C++20 wait on a futex themselves.
HGEMMSIM_INTERPOSE(syscall) {
  const auto call = [&] { return next(a, b, c, d, e, f, g); };
  const bool has_deadline =
      a == SYS_futex && (static_cast<int>(c) & FUTEX_CMD_MASK) == FUTEX_WAIT_BITSET && e != 0;
  return has_deadline ? timed_wait(e, call) : call();
}

HGEMMSIM_INTERPOSE(timerfd_settime) {
  return set_timer((b & TFD_TIMER_ABSTIME) != 0, c,
                   [&](Word real) { return next(a, b, real, d, e, f, g); });
}

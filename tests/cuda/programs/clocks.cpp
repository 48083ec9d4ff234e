// A driver-API program that reads the host's clocks. Its first argument is kernels.ptx, and its
// second says what to print, as lines with a name and a number of microseconds.
#include <dlfcn.h>
#include <semaphore.h>
#include <sys/time.h>
#include <unistd.h>

#include <array>
#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <cstdio>
#include <ctime>
#include <functional>
#include <future>
#include <map>
#include <string>
#include <thread>

namespace {

using Word = std::uint64_t;
using std::chrono::steady_clock;
using std::chrono::system_clock;

template <class... Arguments>
void call(const char* name, Arguments... arguments) {
  static void* const driver = dlopen("libcuda.so.1", RTLD_NOW);
  reinterpret_cast<int (*)(Arguments...)>(dlsym(driver, name))(arguments...);
}

template <class Clock>
double microseconds() {
  static const auto start = Clock::now();
  return std::chrono::duration<double, std::micro>(Clock::now() - start).count();
}

/// Runs a kernel of this many cycles, and returns its microseconds by events.
double run_kernel(const char* file, unsigned cycles) {
  Word module = 0;
  Word kernel = 0;
  std::array<Word, 2> events{};
  call("cuModuleLoad", &module, file);
  call("cuModuleGetFunction", &kernel, module, "spin");
  for (Word& event : events) call("cuEventCreate", &event, 0);
  std::array<void*, 3> arguments = {&module, &cycles, &module};
  call("cuEventRecord", events[0], Word{0});
  call("cuLaunchKernel", kernel, 1, 1, 1, 1, 1, 1, 0, Word{0}, arguments.data(), nullptr);
  call("cuEventRecord", events[1], Word{0});
  call("cuCtxSynchronize");
  float milliseconds = 0;
  call("cuEventElapsedTime_v2", &milliseconds, events[0], events[1]);
  return 1000 * milliseconds;
}

void time_kernel(const char* file) {
  const std::map<std::string, std::function<double()>> clocks = {
      {"steady", microseconds<steady_clock>},
      {"system", microseconds<system_clock>},
      {"clock", [] { return 1e6 * std::clock() / CLOCKS_PER_SEC; }},
      {"raw",
       [] {
         timespec time{};
         clock_gettime(CLOCK_MONOTONIC_RAW, &time);
         return time.tv_sec * 1e6 + time.tv_nsec / 1e3;
       }},
      {"gettimeofday", [] {
         timeval time{};
         gettimeofday(&time, nullptr);
         return time.tv_sec * 1e6 + time.tv_usec;
       }}};
  for (const auto& [name, now] : clocks) {
    const double start = now();
    const double by_events = run_kernel(file, 200'000);
    std::printf("%s %.3f\n", name.c_str(), now() - start - by_events);
  }
}

/// Real time, which the simulated clocks do not touch.
double uptime_us() {
  double seconds = 0;
  std::FILE* file = std::fopen("/proc/uptime", "r");
  const bool is_read = std::fscanf(file, "%lf", &seconds) == 1;
  std::fclose(file);
  return is_read ? seconds * 1e6 : 0;
}

/// Each way to wait for 50 ms, once the clocks are far behind real time.
void time_waits(const char* file) {
  constexpr std::chrono::milliseconds kWait(50);
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable never;
  std::promise<void> promise;
  const std::future<void> future = promise.get_future();
  const std::map<std::string, std::function<void()>> waits = {
      {"sleep_for", [&] { std::this_thread::sleep_for(kWait); }},
      {"usleep", [&] { call("cuCtxSynchronize"), usleep(50'000); }},
      {"wait_for", [&] { never.wait_for(lock, kWait); }},
      {"wait_until", [&] { never.wait_until(lock, system_clock::now() + kWait); }},
      {"future", [&] { future.wait_for(kWait); }},
      {"semaphore",
       [] {
         sem_t semaphore;
         sem_init(&semaphore, 0, 0);
         timespec end{};
         clock_gettime(CLOCK_REALTIME, &end);
         end = {end.tv_sec + (end.tv_nsec + 50'000'000) / 1'000'000'000,
                (end.tv_nsec + 50'000'000) % 1'000'000'000};
         sem_timedwait(&semaphore, &end);
       }},
      {"polling", [&] {
         for (const auto end = steady_clock::now() + kWait; steady_clock::now() < end;) {
         }
       }}};
  run_kernel(file, 1);
  call(
      "cuLaunchHostFunc", Word{0}, +[](void* /*data*/) { usleep(200'000); }, nullptr);
  for (const auto& [name, wait] : waits) {
    const double real = uptime_us();
    const double start = microseconds<steady_clock>();
    wait();
    std::printf("%s %.0f\n", name.c_str(), microseconds<steady_clock>() - start);
    std::printf("real_%s %.0f\n", name.c_str(), uptime_us() - real);
  }
}

}  // namespace

int main(int /*argc*/, char** argv) {
  const std::string what = argv[2];
  if (what == "kernel") time_kernel(argv[1]);
  if (what == "waits") time_waits(argv[1]);
  if (what == "host") {
    run_kernel(argv[1], 1);
    const double start = microseconds<steady_clock>();
    std::printf("host %.0f\n", microseconds<steady_clock>() - start);
  }
}

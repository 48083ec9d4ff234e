#include "validate/gpu/power_meter.hpp"

#include <fmt/format.h>

#include <array>
#include <chrono>
#include <cmath>
#include <future>
#include <thread>

#include "sim/base/platform/environment.hpp"
#include "sim/base/stopwatch.hpp"

namespace hgemmsim {
namespace {

constexpr int kSmClock = 1;  // nvmlClockType_t.
constexpr double kSettlingSeconds = 0.25;
constexpr double kLongestCounterStep = 3;
/// Batches are long enough that the host's pause after each costs under 1% of the time.
constexpr int kLaunchesInBatch = 100, kBatchesInFlight = 4;

std::string nvml_name() {
  const std::string_view chosen = environment_value("HGEMMSIM_LIBNVML");
  return std::string(chosen.empty() ? "libnvidia-ml.so.1" : chosen);
}

double seconds_now() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

double to_thousandths(double value) { return std::round(value * 1000) / 1000; }

}  // namespace

template <class... Arguments>
void PowerMeter::call(const char* function, Arguments... arguments) const {
  if (const int status = nvml_.call(function, arguments...); status != 0)
    throw InputError(fmt::format("power cannot be read: {} gave error {}", function, status));
}

PowerMeter::PowerMeter(const RealGpu& gpu, double seconds)
    : gpu_(gpu), seconds_(seconds), nvml_({nvml_name()}) {
  if (!nvml_.loaded())
    throw InputError(fmt::format("power cannot be read: {} is not installed", nvml_name()));
  std::array<char, 64> bus{};
  gpu.call("cuDeviceGetPCIBusId", bus.data(), static_cast<int>(bus.size() - 1), gpu.ordinal());
  call("nvmlInit_v2");
  // In some containers, NVML shows the one board under another address.
  if (nvml_.call("nvmlDeviceGetHandleByPciBusId_v2", bus.data(), &device_) != 0)
    call("nvmlDeviceGetHandleByIndex_v2", 0U, &device_);
}

/// Waits for the energy counter's next update, which comes only about ten times a second.
PowerMeter::Step PowerMeter::next_step() const {
  const auto millijoules = [this] {
    std::uint64_t count = 0;
    call("nvmlDeviceGetTotalEnergyConsumption", device_, &count);
    return count;
  };
  const std::uint64_t before = millijoules();
  for (const Stopwatch wait; wait.seconds() < kLongestCounterStep;) {
    if (const std::uint64_t now = millijoules(); now != before) return {seconds_now(), now / 1e3};
  }
  throw InputError("power cannot be read: the energy counter stands still");
}

double PowerMeter::read_watts() const {
  std::this_thread::sleep_for(std::chrono::duration<double>(kSettlingSeconds));
  const Step first = next_step();
  std::this_thread::sleep_for(std::chrono::duration<double>(seconds_));
  const Step last = next_step();
  return to_thousandths((last.joules - first.joules) / (last.seconds - first.seconds));
}

double PowerMeter::idle_watts() const { return read_watts(); }

PowerReading PowerMeter::under_load(const std::function<void()>& enqueue) const {
  const DriverObject batch = gpu_.capture(enqueue, kLaunchesInBatch);
  std::future<PowerReading> meter = std::async(std::launch::async, [this] {
    const double watts = read_watts();
    unsigned mhz = 0;
    call("nvmlDeviceGetClockInfo", device_, kSmClock, &mhz);
    return PowerReading{.watts = watts, .sm_clock_mhz = static_cast<double>(mhz)};
  });
  const auto run_batches = [&] {
    for (int i = 0; i < kBatchesInFlight; ++i)
      gpu_.call("cuGraphLaunch", batch.get(), gpu_.stream());
    gpu_.synchronise();
  };
  for (const Stopwatch settling; settling.seconds() < kSettlingSeconds;) run_batches();
  const Stopwatch start;
  double launches = 0;
  do {
    run_batches();
    launches += kLaunchesInBatch * kBatchesInFlight;
  } while (meter.wait_for(std::chrono::seconds(0)) != std::future_status::ready);
  const double launch_us = to_thousandths(start.seconds() * 1e6 / launches);
  PowerReading reading = meter.get();
  reading.launch_us = launch_us;
  return reading;
}

}  // namespace hgemmsim

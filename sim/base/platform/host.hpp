#pragma once

#include <cstdint>

// The resources of the machine that runs the simulator.
namespace hgemmsim {

constexpr int kMaxHostThreads = 1024;

/// The number of cores that this process may use.
int available_threads();

std::uint64_t physical_memory_bytes();

/// The largest resident set that this process has had.
std::uint64_t peak_memory_bytes();

}  // namespace hgemmsim

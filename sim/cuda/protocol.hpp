#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

// The protocol between the shim libraries and the simulator. The program sends a CallMessage, and
// then executes the simulator's commands until one finishes the call.
namespace hgemmsim::cuda {

/// The environment variable that holds the socket's name in the abstract namespace.
constexpr const char* kSocketVariable = "HGEMMSIM_SOCKET";

/// "real" or "simulated": what the program's clocks read. Any other value stands for real time,
/// with a warning if the program times a kernel by it.
constexpr const char* kHostClockVariable = "HGEMMSIM_HOST_CLOCK";
/// A call that does nothing. The shim repeats it while work is held, since the simulator can reach
/// the program's memory and functions only during a call.
constexpr const char* kPollFunction = "hgemmsimPoll";

using Word = std::uint64_t;
/// A call's argument words, from registers and the stack. A dim3 takes two words.
using CallWords = std::array<Word, 12>;

/// The result of a call that the shim must make again, after other threads have had their turn.
constexpr Word kRepeatCall = ~Word{0};

struct CallMessage {
  std::array<char, 80> function{};
  Word thread = 0;
  CallWords words{};
};

/// A command from the simulator to the shim. `value` is an address in the program unless stated
/// otherwise. A reply is one Word.
struct ShimCommand {
  enum class Kind : Word {
    finish,         ///< The call returns `value`. A GpuStatus follows.
    read,           ///< Send the bytes.
    write,          ///< The bytes follow.
    measure_text,   ///< Respond with the string's length.
    keep_text,      ///< A text follows; respond with the address of a lasting copy.
    print,          ///< A text follows, for the program's stdout.
    find_function,  ///< A name follows; respond with that driver function's address, or 0.
    map,            ///< A file follows; map it here, and respond with where it went.
    unmap,
    watch,  ///< WatchedRanges follow, which replace the earlier ones.
    /// Send a byte for each page of `arguments[0]` bytes: whether the program has touched it since
    /// it was mapped or last asked.
    take_touched,
    call_back,  ///< Call this function with `arguments`, then respond.
  };

  Kind kind = Kind::finish;
  Word value = 0;
  Word bytes = 0;
  std::array<Word, 3> arguments{};
};

/// The state of a process's GPU at the end of a call.
struct GpuStatus {
  Word host_ns = 0;          ///< The host's simulated time.
  Word kernels = 0;          ///< The kernels that the process has queued.
  Word awaited_kernels = 0;  ///< Their number when it last waited for the GPU.
  Word holds_work = 0;       ///< Not 0 while work waits for the host.
};

/// A range of host memory that queued work is still using, so the program must not access it.
struct WatchedRange {
  Word begin = 0, end = 0;
  Word pages_begin = 0, pages_end = 0;  ///< The pages to protect for it.
  Word forbids_reads = 0;               ///< 0 if only writes are hazards.
  Word warning = 0;                     ///< The address of the text to print at a hazard.

  bool operator==(const WatchedRange&) const = default;
};

}  // namespace hgemmsim::cuda

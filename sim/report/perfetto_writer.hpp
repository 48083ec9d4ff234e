#pragma once

#include <string>
#include <string_view>

#include "sim/report/json_text.hpp"

namespace hgemmsim {

/// Writes the JSON Trace Event Format, which Perfetto and chrome://tracing open. A trace holds
/// processes, each process holds threads, and a thread is one row of slices.
class PerfettoWriter {
 public:
  /// Later threads and slices belong to this process.
  void begin_process(std::string_view name);
  /// Returns the thread's ID.
  int add_thread(std::string_view name);
  /// The name and the arguments are JSON text, so that a caller with many slices can serialise
  /// each distinct value once.
  void add_slice(int thread, double start_us, double duration_us, std::string_view name_json,
                 std::string_view arguments_json);

  /// The whole file. `metadata` becomes its "otherData", unless it is null.
  std::string document(const Json& metadata = {}) const;

 private:
  void add_name(const char* kind, int thread, std::string_view name);
  std::string& begin_event();

  std::string events_;
  int process_ = 0;
  int last_thread_ = 1000;  ///< Perfetto takes a thread with its process's ID for the main thread.
};

}  // namespace hgemmsim
